"""Resolves the overlay against what Conda provides.

The resolver first sees every sdist as needing nothing. Only one that it then chooses is read, and the
resolver is asked again. That way no code runs for a release that ends up unused.

It is the same with a requirement by URL or path, which is read once the package that has it is chosen. Until then the
resolver is shown no requirement on that name, since it would ask an index for it.
"""

from __future__ import annotations

import dataclasses
import datetime
from collections import deque
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from pathlib import Path

from packaging.version import Version

from envgen.backends.problems import NoSolution, PipProblem
from envgen.errors import EnvgenError, naming_source
from envgen.formats.metadata import Dependencies
from envgen.frameworks import indexes
from envgen.model.conflicts import (
    AlsoInConda,
    GaveUp,
    Located,
    OnlyOlderWheels,
    ResolverFailure,
)
from envgen.model.interpreter import Interpreter
from envgen.model.packages import PipPackage
from envgen.model.requirements import PipSpec, is_url
from envgen.model.versions import pip_version
from envgen.redaction import holds_secret
from envgen.solve import candidate_index, pip_failure, placeholder_releases, resolutions, source_reader, stub_releases
from envgen.solve.as_of.late_releases import LateReleases, PipState
from envgen.solve.engine import Engine
from envgen.solve.messages import as_error
from envgen.solve.overlay import Overlay, OverlayRequest, ProvidedByChoice, ResolutionFailed
from envgen.solve.overriding import Overrides, overridden
from envgen.solve.releases import Release, Releases
from envgen.solve.source_reader import Source, SourceMetadata, SourceReader

MAX_PASSES = 60


class PipHalf:
    """Keeps what it has read from one problem to the next."""

    def __init__(
        self,
        engine: Engine,
        releases: Releases,
        reader: SourceReader,
        previous: Sequence[PipPackage] = (),
        install_rest: Callable[[Overlay, Path], Interpreter] | None = None,
        late: LateReleases | None = None,
    ) -> None:
        self.context = releases.context
        self.late = late
        self.engine = engine
        self.releases = releases
        self.reader = reader
        self.overrides = Overrides.of(releases.recipe, releases.target)
        self.previous = {package.location: package for package in previous if package.location}
        self.install_rest = install_rest
        self.request = OverlayRequest(())
        self.owned: dict[str, str] = {}
        self.sources: dict[str, SourceMetadata] = {}
        self.located: dict[str, PipPackage] = {}
        self.passed_over: dict[str, Version] = {}
        self.must_build: set[str] = set()
        self.asked_for: set[str] = set()
        self.ruled_out = False
        # The names that the recipe or some candidate gives a location, and those of them that no chosen package does.
        self._with_location = {name for name in self.overrides.replacements if self._override_location(name)}
        self._from_index_after_all: set[str] = set()
        self._forgotten: set[str] = set()
        self._needs: dict[tuple[str, str], Dependencies] = {}

    # What the candidate index shows

    def _direct(self, name: str) -> PipPackage | None:
        return next((package for package in self.located.values() if package.name == name), None)

    def _override_location(self, name: str) -> PipSpec | None:
        return next((spec for spec in self.overrides.replacements.get(name, ()) if spec.location), None)

    def _note_locations(self, needs: Dependencies) -> None:
        declared = (spec for specs in (needs.requires, *needs.extras.values()) for spec in specs)
        self._with_location.update([spec.name for spec in declared if spec.location])

    def _is_hidden(self, name: str) -> bool:
        """Whether it may yet come from a location that has not been read."""
        if name not in self._with_location or name in self._from_index_after_all:
            return False
        return not (self._direct(name) or name in self.owned or name in self.request.held_by_conda)

    def versions(self, name: str) -> dict[str, bool]:
        if name in self.owned:
            return dict.fromkeys(self.request.provided.versions(name), False)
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
            return self.request.provided.needs(name, version)
        if direct := self._direct(name):
            return self.sources[direct.location].metadata.needs(self.releases.target.markers)
        if (name, version) not in self._needs:
            release = self.releases.project(name).releases.get(Version(version))
            if release and not release.is_wheel:
                if (source := self.sources.get(release.link.file)) is None:
                    return Dependencies()
                self._needs[name, version] = source.metadata.needs(self.releases.target.markers)
            elif needs := release and self.releases.declared_needs(release):
                self._needs[name, version] = needs
            else:
                self.ruled_out = True
                return None
        return self._needs[name, version]

    def _overridden_needs(self, name: str, version: str) -> Dependencies | None:
        declared = self._declared_needs(name, version)
        return declared and overridden(declared, self.overrides)

    def needs(self, name: str, version: str) -> Dependencies | None:
        if (needs := self._overridden_needs(name, version)) is None:
            return None
        self._note_locations(needs)

        def known(specs: tuple[PipSpec, ...]) -> tuple[PipSpec, ...]:
            return tuple(
                spec for spec in specs if (self._direct(spec.name) if spec.location else not self._is_hidden(spec.name))
            )

        return Dependencies(known(needs.requires), {extra: known(specs) for extra, specs in needs.extras.items()})

    # The passes

    def resolve(self, request: OverlayRequest) -> Overlay:
        self.request, self.owned = request, request.provided.current()
        self.passed_over.clear()
        self.asked_for.clear()
        self._with_location.update(spec.name for spec in request.roots if spec.location)
        for spec in request.roots:
            if spec.location and self._isolated(spec.name):
                self._read_location(spec)
        self._let_through(())
        for _ in range(MAX_PASSES):
            try:
                chosen = self._choose()
            except NoSolution as error:
                if self._forget_hidden():
                    continue
                if not (self._let_through(error.names, has_failed=True) or self._reconsider(error)):
                    raise ResolutionFailed(self._failure(error)) from None
                continue
            edges = list(self._edges(chosen))
            if self._forget_hidden() or self._settle_hidden(edges):
                continue
            edges = [edge for edge in edges if edge[2].location or not self._is_hidden(edge[2].name)]
            if self._let_through(chosen) or self._steer_to_date(chosen, edges):
                continue
            if not self._read_chosen(chosen, edges):
                return self._overlay(chosen, edges)
        raise as_error(GaveUp(self.releases.target.platform, f"the pip half did not settle in {MAX_PASSES} passes"))

    def _forget_hidden(self) -> bool:
        """Whether the resolver was shown an index's releases of a name before it met that name's location."""
        hidden = set(filter(self._is_hidden, self.asked_for)) - self._forgotten
        self.asked_for -= hidden
        self._forgotten |= hidden
        return bool(hidden)

    def _settle_hidden(self, edges: list[tuple[str, str, PipSpec]]) -> bool:
        """Find the source of each hidden name that is asked for only by name. Says whether there was any."""
        specs = [spec for _, _, spec in edges]
        if any(spec.location and not self._direct(spec.name) for spec in specs):
            return False  # Those are read first, and may require others by URL.
        names = {spec.name for spec in specs if self._is_hidden(spec.name)}
        names -= {spec.name for spec in self.request.roots if spec.location}
        for name in sorted(names):
            if override := self._override_location(name):
                self._read_location(override)
            else:
                self._from_index_after_all.add(name)
        return bool(names)

    def _let_through(self, names: Collection[str], *, has_failed: bool = False) -> bool:
        """Offer what pins need from after `as-of`, now that the resolver has met these names. True if it is more."""
        if self.late is None:
            return False
        located = {package.name: package.version for package in self.located.values()}
        present = PipState(self._shown_roots(), located, self.owned, self.needs)
        return self.late.widen(present, names, has_failed=has_failed)

    def _steer_to_date(self, chosen: Mapping[str, str], edges: list[tuple[str, str, PipSpec]]) -> bool:
        if self.late is None:
            return False
        releases = filter(None, (self._release(name, chosen) for name in sorted({edge[2].name for edge in edges})))
        return self.late.steer(releases, [*(edge[2] for edge in edges), *self.request.constraints])

    def _roots(self) -> list[PipSpec]:
        return [
            PipSpec(self.located[spec.location].name, spec.extras) if spec.location else spec.plain
            for spec in self.request.roots
            if not spec.location or spec.location in self.located
        ]

    def _shown_roots(self) -> list[PipSpec]:
        return [spec for spec in self._roots() if not self._is_hidden(spec.name)]

    def _choose(self) -> dict[str, str]:
        self.ruled_out = False
        provided, by_location = self.request.provided, [package.name for package in self.located.values()]
        if isinstance(provided, ProvidedByChoice):
            self.owned = {}
            chosen = provided.choose(self, by_location, self._run_resolver)
            self.owned = provided.current()
            return chosen
        if taken := [name for name in by_location if name in self.owned]:
            raise ResolutionFailed(ResolverFailure((taken[0],), obstacles=(AlsoInConda(taken[0]),)))
        return self._run_resolver(self, ())

    def _run_resolver(self, candidates: candidate_index.Candidates, more: Sequence[PipSpec]) -> dict[str, str]:
        if not (roots := (*self._shown_roots(), *more)):
            return {}
        timely = self.late.preferred if self.late else {}
        problem = PipProblem(
            "",
            roots,
            tuple(spec.plain for spec in self.request.constraints if spec.specifier),
            {**timely, **self.request.preferred, **self.request.held_by_conda, **self.owned},
            self.releases.recipe.prereleases,
        )

        def resolve(shown: candidate_index.Candidates) -> dict[str, str]:
            with candidate_index.serving(shown, self.context.secrets) as url:
                served = dataclasses.replace(problem, index_url=url)
                return self.engine.resolve_pip(served, self.releases.target.python, self.reader.python_with)

        return resolutions.stored_or_resolved(self.context, self.engine.pip_resolver, problem, candidates, resolve)

    def _reconsider(self, error: NoSolution) -> bool:
        """Whether the resolver failed on a set of candidates that has since changed, or that was narrowed by choice."""
        narrowed = (self.passed_over.keys() & error.names) or set(self.passed_over)
        if self.ruled_out:
            return True
        self.must_build |= narrowed
        for name in narrowed:
            self.context.log.info(f"no wheel of {name} fits the rest, so its sdists are candidates again")
            del self.passed_over[name]
        return bool(narrowed)

    def _edges(self, chosen: Mapping[str, str]) -> Iterator[tuple[str, str, PipSpec]]:
        """Who asks for what, and under which of its extras. Conda sees to what its own packages need."""
        queue = deque(("", "", spec) for spec in self._roots())
        seen = set()
        while queue:
            yield (edge := queue.popleft())
            name = edge[2].name
            for extra in ("", *edge[2].extras):
                if name in chosen and (name, extra) not in seen and (extra or name not in self.owned):
                    seen.add((name, extra))
                    needs = self._overridden_needs(name, chosen[name]) or Dependencies()
                    queue.extend((name, extra, spec) for spec in needs.of(extra))

    def _release(self, name: str, chosen: Mapping[str, str]) -> Release | None:
        if name in self.owned or name not in chosen or self._direct(name):
            return None
        return self.releases.project(name).releases.get(Version(chosen[name]))

    def _read_chosen(self, chosen: Mapping[str, str], edges: list[tuple[str, str, PipSpec]]) -> bool:
        """Look into what was chosen unread. Says whether that calls for another pass."""
        specs = [spec for _, _, spec in edges]
        for name in sorted(self.asked_for - self.owned.keys()) if self.request.may_step_down else ():
            # The resolver may have fallen back on ancient releases to do without this one.
            project = self.releases.project(name)
            if not (project.releases or all(self.releases.is_cut_off(name, v) for v in project.for_older_python)):
                raise self._only_for_older_python(name)
        with_extras = {spec.name for spec in specs if spec.extras and spec.name in self.owned}
        again = any([self.request.provided.read_extras(name) for name in sorted(with_extras)])  # noqa: C419
        for asker, _, spec in edges:
            if spec.location and not self._direct(spec.name):
                is_private = not is_url(spec.location) or "${" in spec.location or holds_secret(spec.location)
                if is_private and spec.name not in self.overrides.replacements:
                    raise EnvgenError(f"{asker} asks for {spec.name} by path or login", f"add {spec.name} to `pip`")
                self._read_location(spec)
                again = True
        releases = filter(None, (self._release(name, chosen) for name in sorted({spec.name for spec in specs})))
        sdists = [release for release in releases if not release.is_wheel]
        demands = (*specs, *self.request.constraints)
        if any(placeholder_releases.avoid(self.releases, release, demands) for release in sdists):
            return True
        unread = [release for release in sdists if release.link.file not in self.sources]
        # Any other sdist is not even fetched if a wheel takes its place.
        if self._replace_stubs([release for release in unread if indexes.often_has_stubs(release.name)]):
            return True
        if any([self._pass_over(release, specs) for release in sdists]) or again:  # noqa: C419
            return True
        if self._replace_stubs(unread):
            return True
        first = [release for release in unread if self._isolated(release.name)]
        if any(self.context.sources.workers.map(self._read_sdist, first, workers=4)):
            return True
        pending = [spec for spec in self.request.roots if spec.location and spec.location not in self.located]
        late = [release for release in unread if release not in first]
        if not (pending or late):
            return False
        rest = self._overlay(chosen, edges)
        for release in late:
            self._read_sdist(release, rest)
        for spec in pending:
            self._read_location(spec, rest)
        return True

    def _replace_stubs(self, sdists: Sequence[Release]) -> bool:
        return any([stub_releases.replace(self.releases, sdist) for sdist in sdists])  # noqa: C419

    def _only_for_older_python(self, name: str) -> ResolutionFailed:
        obstacle = OnlyOlderWheels(name, str(self.releases.target))
        return ResolutionFailed(ResolverFailure((name,), obstacles=(obstacle,), older_python_may_help=True))

    def _pass_over(self, sdist: Release, specs: list[PipSpec]) -> bool:
        """Steer from an sdist to the newest wheel that fits. An sdist that is locked already stays."""
        name, project = sdist.name, self.releases.project(sdist.name)
        if self.request.preferred.get(name) == str(sdist.version):
            return False
        demands = [spec for spec in (*specs, *self.request.constraints) if spec.name == name]
        for release in () if name in self.must_build or name in self.passed_over else project.newest_first():
            fits = all(spec.allows(str(release.version)) for spec in demands) and not release.version.is_prerelease
            if release.is_wheel and fits and not release.link.yanked and self.releases.wheel_metadata(release):
                if self._is_outdated(release, sdist):
                    break
                self.context.log.info(
                    f"trying the wheel of {name} {release.version} before the sdist of {sdist.version}"
                )
                self.passed_over[name] = release.version
                return True
        if self.request.may_step_down and sdist.version in project.for_older_python:
            raise self._only_for_older_python(name)
        return False

    def _is_outdated(self, wheel: Release, sdist: Release) -> bool:
        """A wheel from another era is no stand-in for an sdist that has nothing to compile."""
        if not self.releases.project(sdist.name).is_compiled:
            return _years_apart(wheel, sdist)
        is_apart = _years_apart(wheel, sdist) or indexes.often_has_stubs(sdist.name)
        return is_apart and stub_releases.has_nothing_to_compile(self.releases, sdist)

    def _isolated(self, name: str) -> bool:
        return name not in self.releases.recipe.no_build_isolation

    def _read(self, package: PipPackage, rest: Overlay | None, release: Release | None = None) -> SourceMetadata:
        def install(folder: Path) -> Interpreter:
            if self.install_rest is None or rest is None:
                raise EnvgenError(f"{package.name} is needed to build another package, and must build in isolation")
            return self.install_rest(rest, folder)

        return self.reader.read(Source(package, release), install)

    def _read_sdist(self, release: Release, rest: Overlay | None = None) -> bool:
        """Says whether it turned out to be anything other than usable and free of requirements."""
        package = dataclasses.replace(self.releases.package(release), isolated=self._isolated(release.name))
        with naming_source(package.name, package.version, ""):
            source = self.sources[release.link.file] = self._read(package, rest, release)
        usable = self.releases.admit(release, source.metadata)
        return not usable or source.metadata.needs(self.releases.target.markers) != Dependencies()

    def _read_location(self, spec: PipSpec, rest: Overlay | None = None) -> None:
        if spec.location in self.located:
            return
        with naming_source(spec.name, "", spec.location):
            package = source_reader.pin(self.context.sources, spec, self.previous.get(spec.location))
            package = dataclasses.replace(package, isolated=package.is_wheel or self._isolated(spec.name))
            source = self.sources[spec.location] = self._read(package, rest)
            source_reader.check_fit(spec, package, source.metadata, self.releases.target)
        if twin := self._direct(source.metadata.name):
            raise EnvgenError(f"{twin.location} and {spec.location} are both {twin.name}", "keep one of them")
        version = pip_version(source.metadata.version)
        self.located[spec.location] = dataclasses.replace(package, name=source.metadata.name, version=version)
        self._note_locations(overridden(source.metadata.needs(self.releases.target.markers), self.overrides))

    # The outcome

    def _changed(self, name: str, version: str, extras: set[str]) -> dict[str, str]:
        """What a chosen distribution declares, itself or in these extras, that the recipe overrides or leaves out."""
        declared = (self.overrides.replacements and self._declared_needs(name, version)) or Dependencies()
        return self.overrides.changed_among(spec for extra in ("", *extras) for spec in declared.of(extra))

    def _overlay(self, chosen: Mapping[str, str], edges: list[tuple[str, str, PipSpec]]) -> Overlay:
        used: dict[str, dict[str, list[PipSpec]]] = {}
        demands: dict[str, list[PipSpec]] = {}
        for asker, extra, spec in edges:
            demands.setdefault(spec.name, []).append(spec.plain)
            used.setdefault(asker, {}).setdefault(extra, []).append(spec.plain)
        listed = {name: {extra: tuple(specs) for extra, specs in by.items()} for name, by in used.items()}
        changed = {
            name: self._changed(name, chosen[name], {extra for spec in demands[name] for extra in spec.extras})
            for name in demands.keys() & chosen.keys()
        }
        packages, builds, notes, undated = [], {}, [], []
        for name in sorted(demands.keys() - self.owned.keys()):
            if release := self._release(name, chosen):
                package = self.releases.package(release)
                package = dataclasses.replace(package, isolated=package.is_wheel or self._isolated(name))
                notes += self._notes_on(release)
                if not release.link.uploaded:
                    undated.append(name)
            elif direct := self._direct(name):
                package = direct
            else:
                raise EnvgenError(f"the resolver left out {name}", "try the other --engine")
            extras = dict(listed.get(name, {}))
            requires = extras.pop("", ())
            packages.append(
                dataclasses.replace(package, requires=requires, extras=extras, overridden=changed.get(name, {}))
            )
            if not package.is_wheel and (source := self.sources.get(package.location or package.file)):
                builds[name] = source.build_requires
        provided = {name: extras for name, extras in listed.items() if name in self.owned}
        of_conda = {name: found for name, found in changed.items() if name in self.owned}
        return Overlay(tuple(packages), builds, provided, demands, tuple(notes), tuple(undated), of_conda)

    def _notes_on(self, release: Release) -> list[str]:
        notes = [*placeholder_releases.notes_on(self.releases, release), *stub_releases.notes_on(release)]
        if release.link.yanked:
            notes.append(f"{release.name} {release.version} is yanked, and kept because it is pinned")
        if self.passed_over.get(release.name) == release.version:
            notes.append(f"{release.name} {release.version} has a wheel; newer releases would have to be built")
        return notes

    def _failure(self, error: NoSolution) -> ResolverFailure:
        """The resolver's reasoning, and why releases that exist were never shown to it."""
        names = sorted(error.names & {*self.asked_for, *self.owned, *(p.name for p in self.located.values())})
        asked = (*self.request.roots, *self.request.constraints)
        from_indexes = [name for name in names if name in self.asked_for]
        obstacles, older = pip_failure.obstacles(self.releases, from_indexes, asked)
        located = tuple(self._located(spec) for spec in self.request.roots if spec.location in self.located)
        involved = tuple(each for each in located if each.name in names)
        read = [*self._needs, *((package.name, package.version) for package in self.located.values())]
        needs = {key: found for key in read if key[0] in names and (found := self._overridden_needs(*key))}
        of_conda = {name: self.request.provided.versions(name) for name in names if name in self.owned}
        trace = pip_failure.Trace(self._roots(), self.request.constraints, names, needs)
        unmet = trace.unmet(self.releases, from_indexes, of_conda)
        return ResolverFailure(tuple(names), error.message, obstacles, older, involved, trace.dependencies, unmet)

    def _located(self, spec: PipSpec) -> Located:
        package = self.located[spec.location]
        needs = self._overridden_needs(package.name, package.version) or Dependencies()
        return Located(package.name, spec.location, tuple(s for extra in ("", *spec.extras) for s in needs.of(extra)))


def _years_apart(older: Release, newer: Release) -> bool:
    try:
        first, last = (datetime.date.fromisoformat(release.link.uploaded[:10]) for release in (older, newer))
    except ValueError:
        return False
    return (last - first).days > 365
