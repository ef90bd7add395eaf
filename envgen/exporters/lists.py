"""The exports that are one text file."""

from __future__ import annotations

import graphlib
import hashlib
import json
from pathlib import Path
from urllib.parse import quote

import tomli_w

from envgen import __version__
from envgen.exporters.export import Export, named, variables_in
from envgen.files import digest
from envgen.formats import requirements, yamldoc
from envgen.lock import generated
from envgen.lock.graph import Graph
from envgen.model.packages import CondaPackage, Package, PipPackage
from envgen.model.platforms import PLATFORMS
from envgen.model.recipe import DEFAULT_INDEX
from envgen.model.versions import series


def _md5(export: Export, package: CondaPackage) -> str:
    if package.md5:
        return package.md5
    found = hashlib.md5(usedforsecurity=False)
    with export.context.sources.packages.fetch(package).open("rb") as file:
        while chunk := file.read(1 << 20):
            found.update(chunk)
    return found.hexdigest()


def _conda_lock_entry(export: Export, package: Package, urls: dict[str, str]) -> dict[str, object]:
    if isinstance(package, CondaPackage):
        needs = {spec.name: spec.constraint.partition(" ")[0] for spec in package.depends}
        hashes = {"md5": _md5(export, package), "sha256": package.sha256}
        return {"dependencies": needs, "url": urls[package.sha256], "hash": hashes}
    wanted = (*package.requires, *(spec for specs in package.extras.values() for spec in specs))
    needs = {spec.name: spec.specifier or "*" for spec in wanted if spec.name != package.name}
    url = generated.pinned_location(package) if package.commit else urls[package.sha256]
    source = {"source": {"type": "url", "url": url}} if package.location else {}
    return {"dependencies": needs, "url": url, "hash": {"sha256": package.sha256 or package.commit}, **source}


def conda_lock(export: Export, path: Path) -> str:
    solutions = {platform: export.lock.on(platform) for platform in export.platforms}
    urls = export.urls([package for solution in solutions.values() for package in solution.packages])
    overlay = [package for solution in solutions.values() for package in solution.pip]
    export.cannot_carry(export.lost_activation(), named([p for p in overlay if p.is_folder], "folders, left out"))
    if not path.name.endswith(("-lock.yml", "-lock.yaml")):
        export.context.report.warn("micromamba reads this format only under a name that ends in -lock.yml")
    entries = [
        {
            **{"name": package.name, "version": package.version, "manager": package.manager, "platform": platform},
            **_conda_lock_entry(export, package, urls),
            **{"category": category, "optional": category != "main"},
        }
        for platform, solution in solutions.items()
        for package in solution.packages
        if package.sha256 or (isinstance(package, PipPackage) and package.commit)
        for category in package.groups or ("main",)
    ]
    channels = dict.fromkeys(
        [*export.lock.recipe.channel_order, *(p.channel for s in solutions.values() for p in s.conda)]
    )
    metadata = {
        # conda-lock only copies this. Here it is a digest of the platform's packages.
        "content_hash": {name: digest(*(p.sha256 for p in each.packages)) for name, each in solutions.items()},
        "channels": [{"url": channel, "used_env_vars": variables_in(channel)} for channel in channels],
        "platforms": list(solutions),
        "sources": [f"recipes/{export.name}.yml"],
    }
    return yamldoc.dump({"version": 1, "metadata": metadata, "package": entries})


def environment(export: Export, path: Path) -> str:
    solution, recipe = export.solution, export.lock.recipe
    export.cannot_carry("hashes", export.lost_activation(variables=False))
    base = generated.way_back(path.absolute().parent, export.context.project.root)
    conda = [
        f"{'' if p.channel in recipe.channel_order else f'{p.channel}::'}{p.name}={p.version}={p.build}"
        for p in solution.conda
    ]
    pip = [generated.pinned_line(package, base) for package in solution.pip]
    return generated.environment_yml(
        export.name, recipe, conda, (generated.pip_options(recipe, base) + pip) * bool(pip), base
    )


def explicit(export: Export, path: Path) -> str:
    solution = export.solution
    export.cannot_carry(
        "the pip half, which `--format requirements` gives" * bool(solution.pip), export.lost_activation()
    )
    urls, packages = export.urls(list(solution.conda)), {package.name: package for package in solution.conda}
    needs = {p.name: sorted({spec.name for spec in p.depends} & packages.keys()) for p in solution.conda}
    while True:
        try:
            order = [packages[name] for name in graphlib.TopologicalSorter(needs).static_order()]
            break
        except graphlib.CycleError as error:
            cycle = error.args[1]
            step = cycle.index("python", 1) if "python" in cycle else 1
            needs[cycle[step]].remove(cycle[step - 1])
    # md5, since conda before 24.9 refuses a sha256 here.
    lines = (f"{urls[package.sha256]}#{_md5(export, package)}\n" for package in order)
    return f"# platform: {export.platform}\n@EXPLICIT\n{''.join(lines)}"


def requirements_txt(export: Export, path: Path) -> str:
    export.cannot_carry(
        "the Conda half: install this over it with --no-deps; pip-sync would remove what Conda provides"
    )
    return generated.requirements_txt(export.lock.recipe, export.solution)


def _pylock_entry(package: PipPackage, urls: dict[str, str], base: str) -> dict[str, object]:
    entry: dict[str, object] = {"name": package.name}
    part = {"subdirectory": found} if (found := requirements.fragment(package.location, "subdirectory")) else {}
    if package.is_folder:
        return {**entry, "directory": {"path": f"{base}/{package.location}", "editable": package.editable}}
    if package.commit:
        url = requirements.split_git(package.location)[0]
        return {**entry, "vcs": {"type": "git", "url": url, "commit-id": package.commit, **part}}
    place = (
        {"path": f"{base}/{package.location}"} if package.location.startswith(".") else {"url": urls[package.sha256]}
    )
    file = {**place, **({"size": package.size} if package.size else {}), "hashes": {"sha256": package.sha256}}
    entry["version"] = package.version
    if package.location:
        return {**entry, "archive": {**file, **part}}
    file = {"name": package.file, **file}
    return {**entry, "wheels": [file]} if package.is_wheel else {**entry, "sdist": file}


def pylock(export: Export, path: Path) -> str:
    solution, known = export.solution, PLATFORMS[export.platform]
    export.cannot_carry("the Conda half: install this over it")
    if not (path.name.startswith("pylock.") and path.suffix == ".toml" and path.name.count(".") <= 2):
        export.context.report.warn("installers read this format only as pylock.toml or pylock.NAME.toml")
    urls, base = (
        export.urls(list(solution.pip)),
        generated.way_back(path.absolute().parent, export.context.project.root),
    )
    return tomli_w.dumps(
        {
            "lock-version": "1.0",
            "environments": [f"sys_platform == '{known.sys_platform}' and platform_machine == '{known.machine}'"],
            "requires-python": f"=={series(solution.python.version)}.*",
            "created-by": "envgen",
            "packages": [_pylock_entry(package, urls, base) for package in solution.pip],
        }
    )


def _purl(package: Package) -> str:
    if isinstance(package, CondaPackage):
        kind = "conda" if package.file.endswith(".conda") else "tar.bz2"
        qualifiers = {"build": package.build, "channel": package.channel, "subdir": package.subdir, "type": kind}
    elif package.location:
        qualifiers = {"vcs_url" if package.commit else "download_url": generated.pinned_location(package)}
    else:
        own = {} if package.index == DEFAULT_INDEX else {"repository_url": package.index}
        qualifiers = {"file_name": package.file, **own}
    query = "&".join(f"{key}={quote(value, safe='')}" for key, value in qualifiers.items())
    return f"pkg:{'conda' if package.manager == 'conda' else 'pypi'}/{package.name}@{quote(package.version)}?{query}"


def cyclonedx(export: Export, path: Path) -> str:
    solution = export.solution
    graph = Graph(solution)
    export.cannot_carry("the overlay's licences, which the lock does not hold" * bool(solution.pip))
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
    }
    head = {"bomFormat": "CycloneDX", "specVersion": "1.6", "version": 1, "metadata": metadata}
    return json.dumps({**head, "components": components, "dependencies": dependencies}, indent=2) + "\n"
