"""What differs between two locks."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from envgen.lock.graph import Key, key_of
from envgen.model.lock import Lock, Solution
from envgen.model.packages import CondaPackage, Package


@dataclass(frozen=True)
class PackageChange:
    platform: str
    name: str
    old: Package | None
    new: Package | None

    @property
    def kind(self) -> Literal["added", "removed", "changed"]:
        return "added" if self.old is None else "removed" if self.new is None else "changed"

    @property
    def labels(self) -> tuple[str, str]:
        """Both sides, in just enough detail to tell them apart."""
        if self.old is None or self.new is None:
            return (self.old.version if self.old else "", self.new.version if self.new else "")
        for old, new in zip(_details(self.old), _details(self.new), strict=True):
            if self.old.version == self.new.version and old != new:
                return f"{self.old.version} ({old})", f"{self.new.version} ({new})"
        return self.old.version, self.new.version


def _details(package: Package) -> tuple[str, ...]:
    groups = ", ".join(package.groups) or "no group"
    if isinstance(package, CondaPackage):
        return package.manager, package.build, package.channel, package.sha256[:12], groups
    form = package.file or package.commit[:12] or ("editable" if package.editable else "folder")
    return package.manager, form, package.index or package.location, package.sha256[:12], groups


def _changes(platform: str, old: Solution, new: Solution) -> list[PackageChange]:
    before, after = ({key_of(p): p for p in side.packages} for side in (old, new))
    for manager, name in list(before):
        other: Key = ("pip" if manager == "conda" else "conda", name)
        if (manager, name) not in after and other in after and other not in before:
            before[other] = before.pop((manager, name))
    keys = sorted({*before, *after}, key=lambda key: key[::-1])
    pairs = ((key[1], before.get(key), after.get(key)) for key in keys)
    return [
        PackageChange(platform, name, was, now)
        for name, was, now in pairs
        if was is None or now is None or (was.version, _details(was)) != (now.version, _details(now))
    ]


def changes(old: Lock | None, new: Lock) -> list[PackageChange]:
    before = old.platforms if old else {}
    return [
        change
        for platform in sorted({*before, *new.platforms})
        for change in _changes(platform, before.get(platform, Solution()), new.platforms.get(platform, Solution()))
    ]
