"""How a prefix differs from a lock: package by package, and on request file by file."""

from __future__ import annotations

import os
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from envgen.files import sha256_of
from envgen.install import shared_files
from envgen.install.contents import CondaRecord, Contents, Distribution
from envgen.install.stamp import Stamp
from envgen.model.lock import Solution
from envgen.model.packages import PipPackage
from envgen.model.requirements import Manager
from envgen.operating_system import OS


class Difference(NamedTuple):
    manager: Manager
    name: str
    problem: str
    replaced_by_pip: bool = False

    def __str__(self) -> str:
        return f"{self.name} ({self.manager}) {self.problem}"


def _is_as_locked(present: Distribution, package: PipPackage, noted: list[str]) -> bool:
    """The stamp notes a package's identity and its RECORD's hash. For a source, all but older ones add more parts."""
    identity = package.identity if len(noted) > 2 else package.former_identity
    return noted[:2] == [identity, present.record_sha256]


def package_differences(prefix: Path, contents: Contents, solution: Solution, stamp: Stamp) -> list[Difference]:
    found = []
    for package in solution.conda:
        if (record := contents.conda.get(package.name)) is None:
            found.append(Difference("conda", package.name, "is missing"))
        elif record.summary.get("sha256") != package.sha256:
            has = f"{record.summary.get('version')} {record.summary.get('build')}"
            found.append(Difference("conda", package.name, f"is {has}, not the locked {package.file}"))
        elif not all((prefix / entry).exists() for entry in record.metadata_entries):
            found.append(Difference("conda", package.name, "was removed or replaced by pip", replaced_by_pip=True))
    strays = contents.conda.keys() - {package.name for package in solution.conda}
    found += [Difference("conda", name, "is not in the lock") for name in sorted(strays)]

    locked = {package.name: package for package in solution.pip}
    for present in contents.overlay:
        if present.name not in locked:
            found.append(Difference("pip", present.name, f"{present.version} is not in the lock".strip()))
        elif not _is_as_locked(present, locked[present.name], stamp.overlay.get(present.name, [])):
            problem = f"{present.version} is not the locked build of {locked[present.name].version}"
            found.append(Difference("pip", present.name, problem))
    absent = locked.keys() - {present.name for present in contents.overlay}
    return found + [Difference("pip", name, "is missing") for name in sorted(absent)]


def _fault(path: str, accepted: set[str]) -> str:
    if not os.path.lexists(OS.long_path(path)):
        return "is missing"
    try:
        return "" if "" in accepted or sha256_of(Path(path)) in accepted else "has changed"
    except OSError:
        return "cannot be read"


def _faults(prefix: Path, accepted: dict[str, set[str]]) -> dict[str, str]:
    paths = [path for path in accepted if not path.endswith(".pyc")]

    def share(start: int) -> dict[str, str]:
        return {path: fault for path in paths[start::8] if (fault := _fault(f"{prefix}/{path}", accepted[path]))}

    with ThreadPoolExecutor(min(8, os.cpu_count() or 1)) as pool:
        return {path: fault for found in pool.map(share, range(8)) for path, fault in found.items()}


def wrong_sizes(prefix: Path, record: CondaRecord) -> list[str]:
    """A Conda package's files that are gone or have another size: far cheaper to find than another hash."""
    found, top = [], str(prefix)
    for entry in (record.data.get("paths_data") or {}).get("paths", ()):
        try:
            size = os.lstat(OS.long_path(f"{top}/{entry['_path']}")).st_size
        except OSError:
            found.append(entry["_path"])
            continue
        if size != entry.get("size_in_bytes", size) and entry.get("path_type") == "hardlink":
            found.append(entry["_path"])
    return found


class Damage(NamedTuple):
    damaged: list[Difference]
    overwritten: list[Difference]
    # Wheels that ship one path with different contents.
    clashes: list[str]


def _summary(files: list[str]) -> str:
    return files[0] + (f", and {len(files) - 1} more files" if len(files) > 1 else "")


def file_damage(prefix: Path, contents: Contents, stamp: Stamp) -> Damage:
    """Hash every file. Where two wheels ship the same path, only the content of the one that comes last is right."""
    halves: dict[Manager, dict[str, dict[str, str]]] = {
        "conda": {name: record.files for name, record in contents.conda.items()},
        "pip": {present.name: present.files for present in contents.overlay},
    }
    written_by_pip = {path: name for name, files in halves["pip"].items() for path in files}
    damage = Damage([], [], shared_files.clashes(contents.overlay, {}))
    for manager, packages in halves.items():
        accepted: dict[str, set[str]] = defaultdict(set)
        for files in packages.values():
            for path in files.keys() - set(stamp.scripted):
                accepted[path].add(stamp.as_shipped.get(path, files[path]) if manager == "pip" else files[path])
        for path, owners in shared_files.owners(contents.overlay).items() if manager == "pip" else ():
            accepted[path] = {stamp.as_shipped.get(path, owners[-1].sha256(path))}
        faults = _faults(prefix, accepted)
        for name, files in packages.items():
            bad = sorted(files.keys() & faults.keys())
            taken = [path for path in bad if manager == "conda" and path in written_by_pip]
            if taken:
                problem = f"was overwritten by pip's {written_by_pip[taken[0]]}: {_summary(taken)}"
                damage.overwritten.append(Difference(manager, name, problem))
            elif bad:
                problem = _summary([f"{path} {faults[path]}" for path in bad])
                damage.damaged.append(Difference(manager, name, f"is damaged: {problem}"))
    return damage
