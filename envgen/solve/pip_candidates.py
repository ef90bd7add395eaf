"""What the pip resolver is shown: each name's versions and their requirements, as far as they have been read.

An sdist that has not been read needs nothing. A name that may come from a URL or path is left out of all requirements
until that is settled, since the resolver would ask an index for it.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator, Mapping

from packaging.version import Version

from envgen.formats.metadata import Dependencies
from envgen.model.packages import PipPackage
from envgen.model.requirements import PipSpec
from envgen.solve.overlay import OverlayRequest
from envgen.solve.overriding import Overrides, overridden
from envgen.solve.releases import Release, Releases
from envgen.solve.source_reader import SourceMetadata

# Who asks, under which of its extras, and for what.
Edge = tuple[str, str, PipSpec]


class PipCandidates:
    """`pip_half.py` adds to it between the resolver's runs."""

    def __init__(self, releases: Releases) -> None:
        self.releases = releases
        self.overrides = Overrides.of(releases.recipe, releases.target)
        self.request = OverlayRequest(())
        self.owned: dict[str, str] = {}
        self.sources: dict[str, SourceMetadata] = {}
        self.located: dict[str, PipPackage] = {}
        self.passed_over: dict[str, Version] = {}
        self.asked_for: set[str] = set()
        self.ruled_out = False
        self.known_needs: dict[tuple[str, str], Dependencies] = {}
        # The names that the recipe or some candidate gives a location, and those of them that no chosen package does.
        self.with_location = {name for name in self.overrides.replacements if self.override_location(name)}
        self.from_index_after_all: set[str] = set()
        self._forgotten: set[str] = set()

    def start(self, request: OverlayRequest) -> None:
        self.request, self.owned = request, request.provided.current()
        self.passed_over.clear()
        self.asked_for.clear()
        self.with_location.update(spec.name for spec in request.roots if spec.location)

    def direct(self, name: str) -> PipPackage | None:
        return next((package for package in self.located.values() if package.name == name), None)

    def override_location(self, name: str) -> PipSpec | None:
        return next((spec for spec in self.overrides.replacements.get(name, ()) if spec.location), None)

    def note_locations(self, needs: Dependencies) -> None:
        declared = (spec for specs in (needs.requires, *needs.extras.values()) for spec in specs)
        self.with_location.update([spec.name for spec in declared if spec.location])

    def is_hidden(self, name: str) -> bool:
        """Whether it may yet come from a location that has not been read."""
        if name not in self.with_location or name in self.from_index_after_all:
            return False
        return not (self.direct(name) or name in self.owned or name in self.request.held_by_conda)

    def versions(self, name: str) -> dict[str, bool]:
        if name in self.owned:
            return dict.fromkeys(self.request.provided.versions(name), False)
        if direct := self.direct(name):
            return {direct.version: False}
        self.asked_for.add(name)
        wheel = self.passed_over.get(name)
        return {
            str(release.version): release.link.yanked
            for release in self.releases.project(name).newest_first()
            if release.is_wheel or wheel is None or release.version < wheel
        }

    def declared_needs(self, name: str, version: str) -> Dependencies | None:
        if name in self.owned:
            return self.request.provided.needs(name, version)
        if direct := self.direct(name):
            return self.sources[direct.location].metadata.needs(self.releases.target.markers)
        if (name, version) not in self.known_needs:
            release = self.releases.project(name).releases.get(Version(version))
            if release and not release.is_wheel:
                if (source := self.sources.get(release.link.file)) is None:
                    return Dependencies()
                self.known_needs[name, version] = source.metadata.needs(self.releases.target.markers)
            elif needs := release and self.releases.declared_needs(release):
                self.known_needs[name, version] = needs
            else:
                self.ruled_out = True
                return None
        return self.known_needs[name, version]

    def overridden_needs(self, name: str, version: str) -> Dependencies | None:
        declared = self.declared_needs(name, version)
        return declared and overridden(declared, self.overrides)

    def needs(self, name: str, version: str) -> Dependencies | None:
        if (needs := self.overridden_needs(name, version)) is None:
            return None
        self.note_locations(needs)

        def known(specs: tuple[PipSpec, ...]) -> tuple[PipSpec, ...]:
            return tuple(
                spec for spec in specs if (self.direct(spec.name) if spec.location else not self.is_hidden(spec.name))
            )

        return Dependencies(known(needs.requires), {extra: known(specs) for extra, specs in needs.extras.items()})

    def forget_hidden(self) -> bool:
        """Whether the resolver was shown an index's releases of a name before it met that name's location."""
        hidden = set(filter(self.is_hidden, self.asked_for)) - self._forgotten
        self.asked_for -= hidden
        self._forgotten |= hidden
        return bool(hidden)

    def roots(self) -> list[PipSpec]:
        return [
            PipSpec(self.located[spec.location].name, spec.extras) if spec.location else spec.plain
            for spec in self.request.roots
            if not spec.location or spec.location in self.located
        ]

    def shown_roots(self) -> list[PipSpec]:
        return [spec for spec in self.roots() if not self.is_hidden(spec.name)]

    def edges(self, chosen: Mapping[str, str]) -> Iterator[Edge]:
        """Who asks for what, and under which of its extras. Conda sees to what its own packages need."""
        queue = deque(("", "", spec) for spec in self.roots())
        seen = set()
        while queue:
            yield (edge := queue.popleft())
            name = edge[2].name
            for extra in ("", *edge[2].extras):
                if name in chosen and (name, extra) not in seen and (extra or name not in self.owned):
                    seen.add((name, extra))
                    needs = self.overridden_needs(name, chosen[name]) or Dependencies()
                    queue.extend((name, extra, spec) for spec in needs.of(extra))

    def release(self, name: str, chosen: Mapping[str, str]) -> Release | None:
        if name in self.owned or name not in chosen or self.direct(name):
            return None
        return self.releases.project(name).releases.get(Version(chosen[name]))

    def is_isolated(self, name: str) -> bool:
        return name not in self.releases.recipe.no_build_isolation
