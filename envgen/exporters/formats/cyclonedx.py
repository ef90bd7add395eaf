"""A CycloneDX bill of materials."""

from __future__ import annotations

import json
from pathlib import Path
from urllib.parse import quote

from envgen.exporters import checksum
from envgen.exporters.export import Export
from envgen.exporters.table import TextFormat
from envgen.frameworks import indexes
from envgen.lock import generated
from envgen.lock.graph import Graph
from envgen.model.packages import CondaPackage, Package
from envgen.model.recipe import DEFAULT_INDEX
from envgen.version import __version__


def _purl(package: Package) -> str:
    if isinstance(package, CondaPackage):
        kind = "conda" if package.file.endswith(".conda") else "tar.bz2"
        qualifiers = {"build": package.build, "channel": package.channel, "subdir": package.subdir, "type": kind}
    elif package.location:
        qualifiers = {"vcs_url" if package.commit else "download_url": generated.pinned_location(package)}
    else:
        own = {} if package.index == DEFAULT_INDEX else {"repository_url": indexes.public_url(package.index)}
        qualifiers = {"file_name": package.file, **own}
    query = "&".join(f"{key}={quote(value, safe='')}" for key, value in qualifiers.items())
    return f"pkg:{'conda' if package.manager == 'conda' else 'pypi'}/{package.name}@{quote(package.version)}?{query}"


def render(export: Export, path: Path) -> str:
    solution = export.solution
    graph = Graph(solution)
    export.cannot_carry("pip packages' licences, which the lock does not hold" if solution.pip else "")
    components, dependencies = [], []
    for package in solution.packages:
        component: dict[str, object] = {"type": "library", "bom-ref": _purl(package), "name": package.name}
        component |= {"version": package.version, "purl": _purl(package)}
        if package.sha256:
            component["hashes"] = [{"alg": "SHA-256", "content": package.sha256}]
        if isinstance(package, CondaPackage) and package.license:
            component["licenses"] = [{"license": {"name": package.license}}]
        components.append(component)
        dependencies.append({"ref": _purl(package), "dependsOn": sorted(set(map(_purl, graph.needed_by(package))))})
    metadata = {
        "tools": {"components": [{"type": "application", "name": "envgen", "version": __version__}]},
        "component": {
            "type": "application",
            "name": export.name,
            "description": f"environment for {export.platform}",
        },
        "properties": [{"name": "envgen:checksum", "value": checksum.PLACEHOLDER}],
    }
    head = {"bomFormat": "CycloneDX", "specVersion": "1.6", "version": 1, "metadata": metadata}
    return json.dumps({**head, "components": components, "dependencies": dependencies}, indent=2) + "\n"


FORMAT = TextFormat(render)
