"""A project on an index, as dating sees it."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence

from packaging.version import Version

from envgen.formats.metadata import Dependencies
from envgen.model.packages import PipPackage
from envgen.model.requirements import PipSpec, Requirement
from envgen.parallel import unlocked_property
from envgen.solve.dating.history import History, history_of
from envgen.solve.dating.project import Project, for_users
from envgen.solve.overriding import Overrides, overridden
from envgen.solve.releases import Release, Releases


class PipProject(Project):
    manager = "pip"

    def __init__(self, name: str, releases: Releases, read: Mapping[str, PipPackage]) -> None:
        """`read` has the packages of the last solve, which has read what each sdist really requires."""
        super().__init__(name, name)
        self._releases = releases
        self._read = read
        self._known: dict[Version, Dependencies] = {}

    @unlocked_property
    def history(self) -> History:
        return history_of(self._releases.project(self.name).listed)

    @property
    def is_compiled(self) -> bool:
        return self._releases.project(self.name).is_compiled

    def is_offered(self, version: Version) -> bool:
        return version in self._releases.project(self.name).releases

    def is_built(self, version: Version) -> bool:
        release = self._releases.project(self.name).releases.get(version)
        return bool(release and release.is_wheel and self._releases.wheel_metadata(release))

    def has_source(self, version: Version) -> bool:
        release = self._releases.project(self.name).releases.get(version)
        return bool(release and not release.is_wheel)

    def is_yanked(self, version: Version) -> bool:
        release = self._releases.project(self.name).releases.get(version)
        return bool(release and release.link.yanked)

    def lacks_library(self, version: Version) -> bool:
        for_any_target = self._releases.project(self.name).listed.with_library
        return bool(self._with_library) and version in for_any_target and version not in self._with_library

    @unlocked_property
    def _with_library(self) -> set[Version]:
        """The releases that bring their native library to the target."""
        project = self._releases.project(self.name)
        offered = filter(None, map(project.releases.get, project.listed.with_library))
        return {release.version for release in offered if re.search(r"-none-(?!any)", release.link.file)}

    def _needs(self, version: Version) -> Dependencies:
        release, read = self._releases.project(self.name).releases.get(version), self._read.get(self.name)
        if read and not read.is_wheel and Version(read.version) == version:
            declared = self._declared(release) if release else Dependencies()
            return Dependencies(read.requires, declared.extras | read.extras)
        return self._declared(release) if release else Dependencies()

    def _declared(self, release: Release) -> Dependencies:
        if release.version not in self._known:
            declared = self._releases.declared_needs(release) or Dependencies()
            self._known[release.version] = overridden(
                declared, Overrides.of(self._releases.recipe, self._releases.target)
            )
        return self._known[release.version]

    def requires(self, version: Version, extra: str = "") -> Sequence[Requirement]:
        return self._needs(version).of(extra)

    def extras(self, version: Version) -> Mapping[str, Sequence[PipSpec]]:
        return self._needs(version).extras

    def _latest_optional(self) -> Iterable[str]:
        return for_users(self._releases.latest_needs(self.name).extras)
