"""Paths that several packages ship. A wheel's file replaces Conda's, and of two wheels, the last by name wins."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence

from envgen.files import sha256_of
from envgen.install.contents import CondaRecord, Distribution
from envgen.reporting import count

CLASH_HINT = "if that breaks one, take the other out of the recipe; a dependency goes under `without`"


def owners(overlay: Sequence[Distribution], conda_files: Collection[str] = ()) -> dict[str, list[Distribution]]:
    """Each shared path, and the wheels that ship it, with the winner last."""
    seen: set[str] = set()
    shared: set[str] = set()
    for present in overlay:
        shared |= present.recorded.keys() & seen
        seen.update(present.recorded)
    shared |= seen.intersection(conda_files)
    in_order = sorted(overlay, key=lambda present: present.name)
    paths = sorted(path for path in shared if not path.endswith(".pyc"))
    return {path: [present for present in in_order if path in present.recorded] for path in paths}


def overwritten(
    overlay: Sequence[Distribution], conda_files: Collection[str], as_shipped: Mapping[str, str]
) -> list[Distribution]:
    """The wheels, in order, that win a path which now has other contents."""
    found = {}
    for path, (*_, winner) in owners(overlay, conda_files).items():
        file, expected = winner.prefix / path, as_shipped.get(path) or winner.sha256(path)
        if winner.name not in found and expected and not (file.is_file() and sha256_of(file) == expected):
            found[winner.name] = winner
    return [found[name] for name in sorted(found)]


def clashes(overlay: Sequence[Distribution], conda_files: Mapping[str, CondaRecord]) -> list[str]:
    """A sentence for each two packages that ship a path with different contents."""
    differing = defaultdict(list)
    for path, (*losers, winner) in owners(overlay, conda_files).items():
        hashes = {loser.name: loser.sha256(path) for loser in losers}
        if record := conda_files.get(path):
            hashes[f"Conda's {record.name}"] = record.files[path]
        for loser, sha256 in hashes.items():
            if sha256 != winner.sha256(path):
                differing[loser, winner.name].append(path)
    return [
        f"{loser} and {name} ship different contents for {paths[0]}"
        + (f" and {count(len(paths) - 1, 'more file')}" if paths[1:] else "")
        + f", and those of {name} are used"
        for (loser, name), paths in sorted(differing.items())
    ]
