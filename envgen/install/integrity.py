"""How a prefix differs from a lock: package by package, and on request file by file."""

from __future__ import annotations

import csv
import os
import zipfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from envgen.files import sha256_of
from envgen.install.contents import CondaRecord, Contents, Distribution
from envgen.install.stamp import Stamp
from envgen.model.lock import Solution
from envgen.model.requirements import Manager

_REWRITTEN = ("RECORD", "INSTALLER", "REQUESTED", "direct_url.json")


class Difference(NamedTuple):
    manager: Manager
    name: str
    problem: str
    replaced_by_pip: bool = False

    def __str__(self) -> str:
        return f"{self.name} ({self.manager}) {self.problem}"


def package_differences(prefix: Path, contents: Contents, solution: Solution, stamp: Stamp) -> list[Difference]:
    found = []
    for package in solution.conda:
        if (record := contents.conda.get(package.name)) is None:
            found.append(Difference("conda", package.name, "is missing"))
        elif record.data.get("sha256") != package.sha256:
            has = f"{record.data.get('version')} {record.data.get('build')}"
            found.append(Difference("conda", package.name, f"is {has}, not the locked {package.file}"))
        elif not all((prefix / entry).exists() for entry in record.metadata_entries):
            found.append(Difference("conda", package.name, "was removed or replaced by pip", replaced_by_pip=True))
    strays = contents.conda.keys() - {package.name for package in solution.conda}
    found += [Difference("conda", name, "is not in the lock") for name in sorted(strays)]

    locked = {package.name: package for package in solution.pip}
    for present in contents.overlay:
        if present.name not in locked:
            found.append(Difference("pip", present.name, f"{present.version} is not in the lock".strip()))
        elif stamp.overlay.get(present.name) != [locked[present.name].identity, present.record_sha256]:
            problem = f"{present.version} is not the locked build of {locked[present.name].version}"
            found.append(Difference("pip", present.name, problem))
    absent = locked.keys() - {present.name for present in contents.overlay}
    return found + [Difference("pip", name, "is missing") for name in sorted(absent)]


def _fault(path: str, accepted: set[str]) -> str:
    if not os.path.lexists(path):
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


def _size(path: str) -> int:
    try:
        return os.lstat(path).st_size
    except OSError:
        return -1


def wrong_sizes(prefix: Path, record: CondaRecord) -> list[str]:
    """A Conda package's files that are gone or have another size: far cheaper to find than another hash."""
    found = []
    for entry in (record.data.get("paths_data") or {}).get("paths", ()):
        size = _size(f"{prefix}/{entry['_path']}")
        sized = entry.get("path_type") == "hardlink" and "size_in_bytes" in entry
        if size < 0 or (sized and size != entry["size_in_bytes"]):
            found.append(entry["_path"])
    return found


def against_wheel(installed: Distribution, wheel: Path) -> tuple[list[str], dict[str, str]]:
    """Its files that differ in size from the wheel's; and the true sha256 of any that RECORD misstates.

    Some published wheels, PyTorch 1.8 to 1.12 among them, were edited after their RECORD was written.
    """
    site, wrong, misstated = installed.path.parent, [], {}
    base, folder, info = str(site.relative_to(installed.prefix)), str(site), installed.path.name
    with zipfile.ZipFile(wheel) as archive:
        rows = csv.reader(archive.read(f"{installed.path.name}/RECORD").decode("utf-8", "replace").splitlines())
        stated = {row[0]: row[2] for row in rows if len(row) == 3}
        for member in archive.infolist():
            top, _, rest = member.filename.partition("/")
            if member.is_dir() or top.endswith(".data") or (top == info and rest in _REWRITTEN):
                continue
            if _size(f"{folder}/{member.filename}") != member.file_size:
                wrong.append(f"{base}/{member.filename}")
            elif stated.get(member.filename) != str(member.file_size) or top == info:
                misstated[f"{base}/{member.filename}"] = sha256_of(site / member.filename)
    return wrong, misstated


class Damage(NamedTuple):
    damaged: list[Difference]
    overwritten: list[Difference]


def _summary(files: list[str]) -> str:
    return files[0] + (f", and {len(files) - 1} more files" if len(files) > 1 else "")


def file_damage(prefix: Path, contents: Contents, stamp: Stamp) -> Damage:
    """Hash every file. Where two packages of one half ship the same path, either one's content is right."""
    halves: dict[Manager, dict[str, dict[str, str]]] = {
        "conda": {name: record.files for name, record in contents.conda.items()},
        "pip": {present.name: present.files for present in contents.overlay},
    }
    written_by_pip = {path: name for name, files in halves["pip"].items() for path in files}
    damage = Damage([], [])
    for manager, packages in halves.items():
        accepted: dict[str, set[str]] = defaultdict(set)
        for files in packages.values():
            for path in files.keys() - set(stamp.scripted):
                accepted[path].add(stamp.as_shipped.get(path, files[path]) if manager == "pip" else files[path])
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
