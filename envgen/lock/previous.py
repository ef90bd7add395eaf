"""What an earlier lock, or the two sides of a merge, passes on to the next."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence

from packaging.version import Version

from envgen.backends.rattler import specs as conda_specs
from envgen.model.lock import Lock, Solution


def merged_pins(locks: Sequence[Lock]) -> dict[str, Solution]:
    """The pins of both sides of a merge. Where they differ, the newer version is the one that was moved."""
    merged = {}
    for platform in {platform for lock in locks for platform in lock.platforms}:
        sides = [lock.platforms[platform] for lock in reversed(locks) if platform in lock.platforms]
        conda = {
            p.name: p
            for p in sorted((p for s in sides for p in s.conda), key=lambda p: conda_specs.version_key(p.version))
        }
        pip = {p.name: p for p in sorted((p for s in sides for p in s.pip), key=lambda p: Version(p.version))}
        owned = {name for package in conda.values() for name in package.provides}
        overlay = tuple(package for package in pip.values() if package.name not in owned)
        merged[platform] = dataclasses.replace(sides[-1], conda=tuple(conda.values()), pip=overlay)
    return merged
