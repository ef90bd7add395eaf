"""Which Python distributions a Conda package holds, read from its own list of files."""

from __future__ import annotations

import dataclasses
import functools
import re
from collections.abc import Sequence

from envgen.context import Context
from envgen.formats.metadata import Metadata
from envgen.formats.metadata_names import split_metadata_name
from envgen.model.packages import CondaPackage
from envgen.model.versions import pip_version
from envgen.sources import conda_archives

_ENTRY = re.compile(r"(?:(?:lib/python[^/]+|Lib|lib)/)?site-packages/[^/]+\.(?:dist-info|egg-info|egg)(?=/|$)")
# Packages that hold a distribution's modules but, in some builds, no metadata for it.
_UNDECLARED = {"py-opencv": ("opencv-python", "opencv-python-headless")}


def _holds_python_code(package: CondaPackage) -> bool:
    return package.noarch == "python" or any(spec.name in ("python", "python_abi") for spec in package.depends)


def metadata_folders(context: Context, package: CondaPackage) -> list[str]:
    def read() -> list[str]:
        found: list[str] | None = context.cache.get("entries", package.sha256)
        if found is None:
            # Most paths are not metadata, which this tells faster than the pattern.
            paths = (
                path
                for path in conda_archives.listed_paths(context.sources, package)
                if "-info" in path or ".egg" in path
            )
            found = sorted({entry[0] for path in paths if (entry := _ENTRY.match(path))})
            context.cache.put(found, "entries", package.sha256)
        return found

    return context.sources.conda_entries.get(package.sha256, read)


def provided_by(context: Context, packages: Sequence[CondaPackage]) -> list[dict[str, str]]:
    found = []
    folders = {package.sha256: context.cache.get("entries", package.sha256) for package in packages}
    if unread := [package for package in packages if folders[package.sha256] is None]:
        read = context.sources.workers.map(functools.partial(metadata_folders, context), unread, workers=16)
        folders.update(zip((package.sha256 for package in unread), read, strict=True))
    for package in packages:
        entries = folders[package.sha256]
        named = [split_metadata_name(entry.rpartition("/")[2]) for entry in entries]
        named = named or [(name, "") for name in _UNDECLARED.get(package.name, ())]
        valid = (pair for pair in named if re.fullmatch(r"[a-z0-9][a-z0-9-]*", pair[0]))
        found.append({name: pip_version(version, package.version) for name, version in valid})
    return found


def held_by(context: Context, packages: Sequence[CondaPackage]) -> list[dict[str, str]]:
    """Opens only those that depend on Python."""
    found = iter(provided_by(context, list(filter(_holds_python_code, packages))))
    return [next(found) if _holds_python_code(package) else {} for package in packages]


def with_provides(context: Context, packages: Sequence[CondaPackage]) -> tuple[CondaPackage, ...]:
    """Where two packages hold one distribution, the one that is named after it counts as its owner."""
    provided = dict(zip((package.name for package in packages), held_by(context, packages), strict=True))
    owner: dict[str, str] = {}
    for name, distributions in provided.items():
        for distribution in distributions:
            if distribution not in owner or name == distribution:
                owner[distribution] = name
    return tuple(
        dataclasses.replace(p, provides={d: v for d, v in provided[p.name].items() if owner[d] == p.name})
        for p in packages
    )


def metadata_of(context: Context, package: CondaPackage, distribution: str) -> Metadata:
    """Needed only to know what a distribution's extras require."""
    cache, key = context.cache, ("conda-metadata", package.sha256, distribution)
    if (text := cache.get(*key)) is None:
        text = ""
        for entry in metadata_folders(context, package):
            if split_metadata_name(entry.rpartition("/")[2])[0] == distribution:
                names = ["METADATA"] if entry.endswith(".dist-info") else ["PKG-INFO", "requires.txt"]
                texts = [conda_archives.read_file(context.sources, package, f"{entry}/{name}") for name in names]
                text = str(Metadata(texts[0]).with_egg_requirements("".join(texts[1:])))
        cache.put(text, *key)
    return Metadata(text)
