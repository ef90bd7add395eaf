"""Part of the Conda graph, written as projects that uv can resolve.

Each Conda package is a placeholder project. Its versions number the classes of builds that the slice cannot tell
apart, and the last one means that the package is absent. Dependencies on packages outside the slice are dropped.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from packaging.version import Version

from envgen.backends.rattler.records import ChannelRecord
from envgen.files import digest
from envgen.formats.metadata import Dependencies
from envgen.model.requirements import CondaSpec, PipSpec
from envgen.solve.conda_contents import CondaContents


@dataclass(frozen=True)
class Route:
    """Conda has `package` only if one of `entries` depends on one of `through`."""

    package: str
    through: frozenset[str]
    entries: tuple[str, ...]

    def is_taken_by(self, record: ChannelRecord) -> bool:
        return any(spec.name in self.through for spec in record.depends)


@dataclass
class Extent:
    """How much of the Conda graph a slice has. It only grows."""

    packages: set[str] = field(default_factory=set)
    # Those that are tied to their owners' builds. Any other may have every version that some build holds.
    distributions: set[str] = field(default_factory=set)
    routes: list[Route] = field(default_factory=list)

    @property
    def size(self) -> int:
        return len(self.packages) + len(self.distributions) + len(self.routes)


def placeholder(*key: object) -> str:
    """A project name that no real one has."""
    return f"envgen-{digest(repr(key))[:24]}"


class CondaSlice:
    def __init__(self, contents: CondaContents, builds: Mapping[str, Sequence[ChannelRecord]], extent: Extent) -> None:
        self.contents = contents
        self.builds = builds
        self.extent = extent
        self._tied = {name: contents.owners(name) for name in sorted(extent.distributions)}
        self._classes = self._classify()
        # What each version of each placeholder requires, from version 1 up.
        self.projects: dict[str, Sequence[Callable[[], Dependencies | None]]] = {}
        for name, classes in self._classes.items():
            needs = [functools.partial(self._class_needs, record) for record in classes]
            self.projects[placeholder(name)] = [*needs, Dependencies]
        for number, route in enumerate(extent.routes):
            entries = (self._among(name, route.is_taken_by) for name in route.entries)
            self.projects[placeholder(number)] = [functools.partial(Dependencies, (spec,)) for spec in entries]

    def _inside(self, specs: Sequence[CondaSpec]) -> tuple[CondaSpec, ...]:
        return tuple(spec for spec in specs if spec.name in self.extent.packages)

    def _classify(self) -> dict[str, list[ChannelRecord]]:
        """One build of each class, oldest first."""
        asked: dict[str, set[CondaSpec]] = {name: set() for name in sorted(self.extent.packages)}
        for record in (record for name in asked for record in self.builds[name]):
            for spec in self._inside(record.depends + record.constrains):
                asked[spec.name].add(spec)

        def traits(record: ChannelRecord) -> tuple[object, ...]:
            return (
                self._inside(record.depends),
                self._inside(record.constrains),
                *(record.matches(spec) for spec in asked[record.name]),
                *(self.contents.version(record, name) for name, owners in self._tied.items() if record.name in owners),
                *(route.is_taken_by(record) for route in self.extent.routes if record.name in route.entries),
            )

        return {name: list({traits(each): each for each in self.builds[name]}.values()) for name in asked}

    def _among(self, name: str, test: Callable[[ChannelRecord], bool], *, or_absent: bool = False) -> PipSpec:
        allowed = [*map(test, self._classes[name]), or_absent]
        numbers = [number for number, passed in enumerate(allowed, 1) if passed] or [0]
        gaps = sorted(set(range(numbers[0], numbers[-1])) - set(numbers))
        limits = [f">={numbers[0]}", f"<={numbers[-1]}", *(f"!={number}" for number in gaps)]
        return PipSpec(placeholder(name), specifier=",".join(limits))

    def _class_needs(self, record: ChannelRecord) -> Dependencies:
        def matching(spec: CondaSpec, *, or_absent: bool) -> PipSpec:
            return self._among(spec.name, lambda other: other.matches(spec), or_absent=or_absent)

        return Dependencies(
            (
                *(matching(spec, or_absent=False) for spec in self._inside(record.depends)),
                *(matching(spec, or_absent=True) for spec in self._inside(record.constrains)),
            )
        )

    def roots(self) -> list[PipSpec]:
        return [self._among(name, lambda _: True) for name in self._classes if name in self.contents.graph.required]

    def owners(self, distribution: str) -> list[str]:
        return self._tied[distribution] if distribution in self._tied else self.contents.owners(distribution)

    def conditions(self, distribution: str, owner: str | None, version: Version) -> list[PipSpec]:
        """What Conda must have for this version to come from this package, or from pip if `owner` is None."""
        held, specs = functools.partial(self.contents.version, distribution=distribution), []
        for name in filter(self._classes.__contains__, self._tied.get(distribution, ())):
            if name == owner:
                specs.append(self._among(name, lambda record: held(record) == version))
                specs += [
                    PipSpec(placeholder(n)) for n, route in enumerate(self.extent.routes) if route.package == name
                ]
                break
            specs.append(self._among(name, lambda record: held(record) is None, or_absent=True))
        return specs

    def entries(self, chosen: Mapping[str, str]) -> dict[Route, str]:
        """The entry that uv chose for each route that it needed."""
        numbers = ((route, chosen.get(placeholder(number))) for number, route in enumerate(self.extent.routes))
        return {route: route.entries[int(number) - 1] for route, number in numbers if number}
