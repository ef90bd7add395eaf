"""Resolves the overlay against what Conda provides.

The resolver first sees every sdist as needing nothing. Only one that it then chooses is read, and the
resolver is asked again. That way no code runs for a release that ends up unused.
"""

from __future__ import annotations

import dataclasses
import datetime
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from packaging.version import Version

from envgen.errors import EnvgenError, Unsolvable
from envgen.formats.metadata import Dependencies
from envgen.install.overlay import Interpreter
from envgen.model.packages import PipPackage
from envgen.model.requirements import PipSpec, is_url
from envgen.model.versions import pip_version
from envgen.redaction import holds_secret
from envgen.solve import candidate_index, source_reader
from envgen.solve.engine import Engine, PipProblem
from envgen.solve.releases import Release, Releases
from envgen.solve.source_reader import Reading, SourceReader

MAX_PASSES = 60


class Provided(Protocol):
    """The distributions that Conda owns, as the resolver is to see them."""

    def current(self) -> dict[str, str]: ...

    def versions(self, name: str) -> list[str]: ...

    def needs(self, name: str, version: str) -> Dependencies: ...

    def read_extras(self, name: str) -> bool:
        """Learn what its extras require. False if that was known."""


class NothingProvided:
    def current(self) -> dict[str, str]:
        return {}

    def versions(self, name: str) -> list[str]:
        return []

    def needs(self, name: str, version: str) -> Dependencies:
        return Dependencies()

    def read_extras(self, name: str) -> bool:
        return False


class PipConflict(Unsolvable):
    def __init__(self, message: str, names: Sequence[str], *, older_python_may_do: bool = False) -> None:
        super().__init__(message)
        self.names = tuple(names)
        self.older_python_may_do = older_python_may_do


@dataclass(frozen=True)
class Overlay:
    packages: tuple[PipPackage, ...] = ()
    build_requires: dict[str, tuple[str, ...]] = field(default_factory=dict)
    # For each distribution that Conda provides, the extras asked of it and what they require.
    provided_extras: dict[str, dict[str, tuple[PipSpec, ...]]] = field(default_factory=dict)
    # Every requirement in the result, under the name that it is on.
    demands: dict[str, list[PipSpec]] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    undated: tuple[str, ...] = ()


@dataclass(frozen=True)
class Ask:
    roots: tuple[PipSpec, ...]
    constraints: tuple[PipSpec, ...] = ()
    preferred: Mapping[str, str] = field(default_factory=dict)
    provided: Provided = field(default_factory=NothingProvided)
    # Give up, rather than compile a release that has wheels for an older Python.
    may_step_down: bool = False


class PipHalf:
    """Keeps what it has read from one problem to the next."""

    def __init__(
        self,
        engine: Engine,
        releases: Releases,
        reader: SourceReader,
        previous: Sequence[PipPackage] = (),
        install_rest: Callable[[Overlay, Path], Interpreter] | None = None,
    ) -> None:
        self.engine = engine
        self.releases = releases
        self.reader = reader
        self.previous = {package.location: package for package in previous if package.location}
        self.install_rest = install_rest
        self.ask = Ask(())
        self.owned: dict[str, str] = {}
        self.readings: dict[str, Reading] = {}
        self.located: dict[str, PipPackage] = {}
        self.passed_over: dict[str, Version] = {}
        self.must_build: set[str] = set()
        self.asked_for: set[str] = set()
        self.ruled_out = False
        self._needs: dict[tuple[str, str], Dependencies] = {}

    # What the view shows

    def _direct(self, name: str) -> PipPackage | None:
        return next((package for package in self.located.values() if package.name == name), None)

    def versions(self, name: str) -> dict[str, bool]:
        if name in self.owned:
            return dict.fromkeys(self.ask.provided.versions(name), False)
        if direct := self._direct(name):
            return {direct.version: False}
        self.asked_for.add(name)
        wheel = self.passed_over.get(name)
        return {
            str(release.version): release.link.yanked
            for release in self.releases.project(name).newest_first()
            if release.is_wheel or wheel is None or release.version < wheel
        }

    def _declared_needs(self, name: str, version: str) -> Dependencies | None:
        if name in self.owned:
            return self.ask.provided.needs(name, version)
        if direct := self._direct(name):
            return self.readings[direct.location].metadata.needs(self.releases.target.markers)
        if (name, version) not in self._needs:
            release = self.releases.project(name).releases.get(Version(version))
            if release and not release.is_wheel and release.link.file not in self.readings:
                return Dependencies()
            metadata = release and (
                self.releases.wheel_metadata(release) if release.is_wheel else self.readings[release.link.file].metadata
            )
            if not metadata:
                self.ruled_out = True
                return None
            self._needs[name, version] = metadata.needs(self.releases.target.markers)
        return self._needs[name, version]

    def needs(self, name: str, version: str) -> Dependencies | None:
        """A requirement by address stays hidden until the package that has it is chosen, and it is read."""
        if (declared := self._declared_needs(name, version)) is None:
            return None

        def known(specs: tuple[PipSpec, ...]) -> tuple[PipSpec, ...]:
            return tuple(spec for spec in specs if not spec.location or self._direct(spec.name))

        return Dependencies(known(declared.requires), {extra: known(specs) for extra, specs in declared.extras.items()})

    # The passes

    def resolve(self, ask: Ask) -> Overlay:
        self.ask, self.owned = ask, ask.provided.current()
        self.passed_over.clear()
        self.asked_for.clear()
        for spec in ask.roots:
            if spec.location and self._isolated(spec.name):
                self._read_location(spec)
        for _ in range(MAX_PASSES):
            try:
                chosen = self._choose()
            except Unsolvable as error:
                if not self._reconsider(error.message):
                    raise self._conflict(error.message) from None
                continue
            edges = list(self._edges(chosen))
            if not self._read_chosen(chosen, edges):
                return self._overlay(chosen, edges)
        raise EnvgenError(f"the pip half did not settle in {MAX_PASSES} passes", "pin the packages that you care about")

    def _roots(self) -> list[PipSpec]:
        return [
            PipSpec(self.located[spec.location].name, spec.extras) if spec.location else spec.plain
            for spec in self.ask.roots
            if not spec.location or spec.location in self.located
        ]

    def _choose(self) -> dict[str, str]:
        self.ruled_out = False
        if taken := [package.name for package in self.located.values() if package.name in self.owned]:
            raise PipConflict(f"{taken[0]} is asked for by address or path, but Conda also brings it.", taken)
        if not (roots := self._roots()):
            return {}
        with candidate_index.serving(self) as url:
            problem = PipProblem(
                url,
                tuple(map(str, roots)),
                tuple(str(spec.plain) for spec in self.ask.constraints if spec.specifier),
                {**self.ask.preferred, **self.owned},
                self.releases.recipe.prereleases,
                self.releases.target.python,
                self.reader.python_with,
            )
            return self.engine.resolve_pip(self.releases.fetcher, problem)

    def _reconsider(self, complaint: str) -> bool:
        """Whether the resolver failed on a picture that has since changed, or that was narrowed by choice."""
        narrowed = set(mentioned(self.passed_over, complaint)) or set(self.passed_over)
        if self.ruled_out:
            return True
        self.must_build |= narrowed
        for name in narrowed:
            del self.passed_over[name]
        return bool(narrowed)

    def _edges(self, chosen: Mapping[str, str]) -> Iterator[tuple[str, str, PipSpec]]:
        """Who asks for what, and under which of its extras. What Conda's packages need is Conda's affair."""
        queue = deque(("", "", spec) for spec in self._roots())
        seen = set()
        while queue:
            yield (edge := queue.popleft())
            name = edge[2].name
            for extra in ("", *edge[2].extras):
                if name in chosen and (name, extra) not in seen and (extra or name not in self.owned):
                    seen.add((name, extra))
                    needs = self._declared_needs(name, chosen[name]) or Dependencies()
                    queue.extend((name, extra, spec) for spec in needs.of(extra))

    def _release(self, name: str, chosen: Mapping[str, str]) -> Release | None:
        if name in self.owned or name not in chosen or self._direct(name):
            return None
        return self.releases.project(name).releases.get(Version(chosen[name]))

    def _read_chosen(self, chosen: Mapping[str, str], edges: list[tuple[str, str, PipSpec]]) -> bool:
        """Look into what was chosen unread. Says whether that calls for another pass."""
        specs = [spec for _, _, spec in edges]
        for name in sorted(self.asked_for) if self.ask.may_step_down else ():
            # The resolver may have fallen back on ancient releases to do without this one.
            if (project := self.releases.project(name)).for_older_python and not project.releases:
                raise self._only_for_older_python(name)
        with_extras = {spec.name for spec in specs if spec.extras and spec.name in self.owned}
        again = any([self.ask.provided.read_extras(name) for name in sorted(with_extras)])  # noqa: C419
        for asker, _, spec in edges:
            if spec.location and not self._direct(spec.name):
                if not is_url(spec.location) or "${" in spec.location or holds_secret(spec.location):
                    raise EnvgenError(f"{asker} asks for {spec.name} by path or login", f"add {spec.name} to `pip`")
                self._read_location(spec)
                again = True
        releases = filter(None, (self._release(name, chosen) for name in sorted({spec.name for spec in specs})))
        sdists = [release for release in releases if not release.is_wheel]
        if any([self._pass_over(release, specs) for release in sdists]) or again:  # noqa: C419
            return True
        unread = [release for release in sdists if release.link.file not in self.readings]
        first = [release for release in unread if self._isolated(release.name)]
        if any(self.releases.fetcher.in_parallel(self._read_sdist, first, workers=4)):
            return True
        pending = [spec for spec in self.ask.roots if spec.location and spec.location not in self.located]
        late = [release for release in unread if release not in first]
        if not (pending or late):
            return False
        rest = self._overlay(chosen, edges)
        for release in late:
            self._read_sdist(release, rest)
        for spec in pending:
            self._read_location(spec, rest)
        return True

    def _only_for_older_python(self, name: str) -> PipConflict:
        return PipConflict(f"{name} has no wheel for {self.releases.target}.", [name], older_python_may_do=True)

    def _pass_over(self, sdist: Release, specs: list[PipSpec]) -> bool:
        """Steer from an sdist to the newest wheel that fits. An sdist that is locked already stays."""
        name, project = sdist.name, self.releases.project(sdist.name)
        if self.ask.preferred.get(name) == str(sdist.version):
            return False
        demands = [spec for spec in (*specs, *self.ask.constraints) if spec.name == name]
        for release in () if name in self.must_build or name in self.passed_over else project.newest_first():
            fits = all(spec.allows(str(release.version)) for spec in demands) and not release.version.is_prerelease
            if release.is_wheel and fits and not release.link.yanked and self.releases.wheel_metadata(release):
                if not project.is_compiled and _years_apart(release, sdist):
                    break
                self.passed_over[name] = release.version
                return True
        if self.ask.may_step_down and sdist.version in project.for_older_python:
            raise self._only_for_older_python(name)
        return False

    def _isolated(self, name: str) -> bool:
        return name not in self.releases.recipe.no_build_isolation

    def _read(self, package: PipPackage, rest: Overlay | None = None) -> Reading:
        def install(folder: Path) -> Interpreter:
            if self.install_rest is None or rest is None:
                raise EnvgenError(f"{package.name} is needed to build another package, and must build in isolation")
            return self.install_rest(rest, folder)

        return self.reader.read(package, install)

    def _read_sdist(self, release: Release, rest: Overlay | None = None) -> bool:
        """Says whether it turned out to be anything other than usable and free of requirements."""
        package = dataclasses.replace(self.releases.package(release), isolated=self._isolated(release.name))
        reading = self.readings[release.link.file] = self._read(package, rest)
        usable = self.releases.admit(release, reading.metadata)
        return not usable or reading.metadata.needs(self.releases.target.markers) != Dependencies()

    def _read_location(self, spec: PipSpec, rest: Overlay | None = None) -> None:
        if spec.location in self.located:
            return
        package = source_reader.pin(self.releases.fetcher, spec, self.previous.get(spec.location))
        package = dataclasses.replace(package, isolated=package.is_wheel or self._isolated(spec.name))
        reading = self.readings[spec.location] = self._read(package, rest)
        source_reader.check_fit(spec, package, reading.metadata, self.releases.target)
        if twin := self._direct(reading.metadata.name):
            raise EnvgenError(f"{twin.location} and {spec.location} are both {twin.name}", "keep one of them")
        version = pip_version(reading.metadata.version)
        self.located[spec.location] = dataclasses.replace(package, name=reading.metadata.name, version=version)

    # The outcome

    def _overlay(self, chosen: Mapping[str, str], edges: list[tuple[str, str, PipSpec]]) -> Overlay:
        used: dict[str, dict[str, list[PipSpec]]] = {}
        demands: dict[str, list[PipSpec]] = {}
        for asker, extra, spec in edges:
            demands.setdefault(spec.name, []).append(spec.plain)
            used.setdefault(asker, {}).setdefault(extra, []).append(spec.plain)
        listed = {name: {extra: tuple(specs) for extra, specs in by.items()} for name, by in used.items()}
        packages, builds, notes, undated = [], {}, [], []
        for name in sorted(demands.keys() - self.owned.keys()):
            if release := self._release(name, chosen):
                package = self.releases.package(release)
                package = dataclasses.replace(package, isolated=package.is_wheel or self._isolated(name))
                notes += self._notes_on(release)
                undated += [name] * (not release.link.uploaded)
            elif direct := self._direct(name):
                package = direct
            else:
                raise EnvgenError(f"the resolver left out {name}", "try the other --engine")
            extras = dict(listed.get(name, {}))
            packages.append(dataclasses.replace(package, requires=extras.pop("", ()), extras=extras))
            if not package.is_wheel and (reading := self.readings.get(package.location or package.file)):
                builds[name] = reading.build_requires
        provided = {name: extras for name, extras in listed.items() if name in self.owned}
        return Overlay(tuple(packages), builds, provided, demands, tuple(notes), tuple(undated))

    def _notes_on(self, release: Release) -> list[str]:
        notes = [f"{release.name} {release.version} is yanked, and kept because it is pinned"] * release.link.yanked
        if self.passed_over.get(release.name) == release.version:
            notes.append(f"{release.name} {release.version} has a wheel; newer releases would have to be built")
        return notes

    def _conflict(self, complaint: str) -> PipConflict:
        """The resolver's reasoning, and why releases that exist were never shown to it."""
        names = mentioned({*self.asked_for, *self.owned, *(p.name for p in self.located.values())}, complaint)
        lines, older = [complaint.strip()], False
        for name in (name for name in names if name in self.asked_for):
            project = self.releases.project(name)
            wanted = [spec for spec in (*self.ask.roots, *self.ask.constraints) if spec.name == name]
            unusable = [v for v in project.unusable if all(spec.allows(str(v)) for spec in wanted)]
            if not project.index:
                lines.append(f"No index has {name}; tried {', '.join(self.releases.recipe.index_order) or 'none'}.")
            elif unusable and not any(all(spec.allows(str(v)) for spec in wanted) for v in project.releases):
                lines.append(f"{name} {max(unusable)} {project.unusable[max(unusable)]}.")
            if project.index not in ("", *self.releases.recipe.index_order[-1:]):
                lines.append(f"{name} comes only from {project.index}, the first source that has it.")
            older = older or any(v in project.for_older_python or "<" in project.unusable[v] for v in unusable)
        return PipConflict("\n".join(lines), names, older_python_may_do=older)


def mentioned(names: Iterable[str], text: str) -> list[str]:
    words = set(re.findall(r"[a-z0-9][a-z0-9-]*", text.lower().replace("_", "-")))
    return sorted(name for name in names if name in words)


def _years_apart(older: Release, newer: Release) -> bool:
    """A wheel from another era is no stand-in for an sdist that has nothing to compile."""
    try:
        first, last = (datetime.date.fromisoformat(release.link.uploaded[:10]) for release in (older, newer))
    except ValueError:
        return False
    return (last - first).days > 365
