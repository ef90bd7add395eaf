"""The overlay as `pylock.toml` (PEP 751)."""

from __future__ import annotations

from pathlib import Path

import tomli_w

from envgen.exporters.export import Export
from envgen.exporters.table import TextFormat
from envgen.formats import requirements
from envgen.lock import generated
from envgen.model.packages import PipPackage
from envgen.model.platforms import PLATFORMS
from envgen.model.versions import series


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


def render(export: Export, path: Path) -> str:
    solution, known = export.solution, PLATFORMS[export.platform]
    export.cannot_carry(
        "the Conda half: install this over it",
        export.lost_activation(),
        export.lost_build_constraints(),
        export.lost_python_path(),
    )
    if not (path.name.startswith("pylock.") and path.suffix == ".toml" and path.name.count(".") <= 2):
        export.context.report.warn("installers read this format only as pylock.toml or pylock.NAME.toml")
    urls, base = (
        export.urls(list(solution.pip)),
        generated.path_to_root(path.absolute().parent, export.context.project.root),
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


FORMAT = TextFormat(render)
