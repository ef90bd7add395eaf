"""What an earlier lock, or the two sides of a merge, passes on to the next."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence
from typing import TypeVar

from packaging.version import Version

from envgen.backends.rattler import specs as conda_specs
from envgen.model.lock import Lock, Solution
from envgen.model.packages import CondaPackage, PipPackage

P = TypeVar("P", CondaPackage, PipPackage)


def _pin(package: CondaPackage | PipPackage) -> tuple[str, ...]:
    return package.name, package.sha256 if isinstance(package, CondaPackage) else package.identity


def _moved(own: Sequence[P], other: Sequence[P], base: Sequence[P]) -> tuple[P, ...]:
    unmoved, others = set(map(_pin, base)), {package.name: package for package in other}
    return tuple(others.get(package.name, package) if _pin(package) in unmoved else package for package in own)


def _following(own: Solution, other: Solution, base: Solution) -> Solution:
    # A package that the other side took from Conda and gave to pip.
    passed = {package.name for package in other.pip} & base.owners.keys()
    conda = tuple(each for each in _moved(own.conda, other.conda, base.conda) if passed.isdisjoint(each.provides))
    owned = {name for package in conda for name in package.provides}
    pip = tuple(each for each in _moved(own.pip, other.pip, base.pip) if each.name not in owned)
    return dataclasses.replace(own, conda=conda, pip=pip)


def with_moves_of(other: Lock, own: Lock, base: Lock) -> Lock:
    """One side of a merge, with each pin that only the other side has moved, whether up or down."""
    shared = own.platforms.keys() & other.platforms.keys() & base.platforms.keys()
    followed = {name: _following(own.platforms[name], other.platforms[name], base.platforms[name]) for name in shared}
    return dataclasses.replace(own, platforms=own.platforms | followed)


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
        choices = tuple(dict.fromkeys(choice for side in reversed(sides) for choice in side.choices))
        merged[platform] = dataclasses.replace(sides[-1], conda=tuple(conda.values()), pip=overlay, choices=choices)
    return merged
