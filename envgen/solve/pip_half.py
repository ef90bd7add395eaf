"""Runs the pip resolver against what Conda provides, until all that it has chosen has been read.

An sdist, or a requirement by URL or path, is read only once it is chosen, and the resolver is then asked again. That
way no code runs for a release that ends up unused.
"""

from __future__ import annotations

import dataclasses
import datetime
from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path

from envgen.backends.problems import NoSolution, PipProblem
from envgen.errors import EnvgenError, naming_source
from envgen.formats.metadata import Dependencies
from envgen.frameworks import indexes
from envgen.model.conflicts import (
    AlsoInConda,
    GaveUp,
    OnlyOlderWheels,
    ResolverFailure,
)
from envgen.model.interpreter import Interpreter
from envgen.model.packages import PipPackage
from envgen.model.requirements import PipSpec, is_url
from envgen.model.versions import pip_version
from envgen.redaction import holds_secret
from envgen.solve import (
    candidate_index,
    pip_outcome,
    placeholder_releases,
    resolutions,
    source_reader,
    stub_releases,
)
from envgen.solve.as_of.late_releases import LateReleases, PipState
from envgen.solve.engine import Engine
from envgen.solve.messages import as_error
from envgen.solve.overlay import Overlay, OverlayRequest, ProvidedByChoice, ResolutionFailed
from envgen.solve.overriding import overridden
from envgen.solve.pip_candidates import Edge, PipCandidates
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
        self.previous = {package.location: package for package in previous if package.location}
        self.install_rest = install_rest
        self.candidates = PipCandidates(releases)
        self.must_build: set[str] = set()

    def resolve(self, request: OverlayRequest) -> Overlay:
        self.candidates.start(request)
        for spec in request.roots:
            if spec.location and self.candidates.is_isolated(spec.name):
                self._read_location(spec)
        self._let_through(())
        for _ in range(MAX_PASSES):
            try:
                chosen = self._choose()
            except NoSolution as error:
                if self.candidates.forget_hidden():
                    continue
                if not (self._let_through(error.names, has_failed=True) or self._reconsider(error)):
                    raise ResolutionFailed(pip_outcome.failure_of(self.candidates, error)) from None
                continue
            edges = list(self.candidates.edges(chosen))
            if self.candidates.forget_hidden() or self._settle_hidden(edges):
                continue
            edges = [edge for edge in edges if edge[2].location or not self.candidates.is_hidden(edge[2].name)]
            if self._let_through(chosen) or self._steer_to_date(chosen, edges):
                continue
            if not self._read_chosen(chosen, edges):
                return pip_outcome.overlay_of(self.candidates, chosen, edges)
        raise as_error(GaveUp(self.releases.target.platform, f"the pip half did not settle in {MAX_PASSES} passes"))

    def _settle_hidden(self, edges: list[Edge]) -> bool:
        """Find the source of each hidden name that is asked for only by name. Says whether there was any."""
        specs = [spec for _, _, spec in edges]
        if any(spec.location and not self.candidates.direct(spec.name) for spec in specs):
            return False  # Those are read first, and may require others by URL.
        names = {spec.name for spec in specs if self.candidates.is_hidden(spec.name)}
        names -= {spec.name for spec in self.candidates.request.roots if spec.location}
        for name in sorted(names):
            if override := self.candidates.override_location(name):
                self._read_location(override)
            else:
                self.candidates.from_index_after_all.add(name)
        return bool(names)

    def _let_through(self, names: Collection[str], *, has_failed: bool = False) -> bool:
        """Offer what pins need from after `as-of`, now that the resolver has met these names. True if it is more."""
        if self.late is None:
            return False
        located = {package.name: package.version for package in self.candidates.located.values()}
        present = PipState(self.candidates.shown_roots(), located, self.candidates.owned, self.candidates.needs)
        return self.late.widen(present, names, has_failed=has_failed)

    def _steer_to_date(self, chosen: Mapping[str, str], edges: list[Edge]) -> bool:
        if self.late is None:
            return False
        specs = [spec for _, _, spec in edges]
        releases = filter(None, (self.candidates.release(name, chosen) for name in sorted({s.name for s in specs})))
        return self.late.steer(releases, [*specs, *self.candidates.request.constraints])

    def _choose(self) -> dict[str, str]:
        self.candidates.ruled_out = False
        provided, by_location = (
            self.candidates.request.provided,
            [package.name for package in self.candidates.located.values()],
        )
        if isinstance(provided, ProvidedByChoice):
            self.candidates.owned = {}
            chosen = provided.choose(self.candidates, by_location, self._run_resolver)
            self.candidates.owned = provided.current()
            return chosen
        if taken := [name for name in by_location if name in self.candidates.owned]:
            raise ResolutionFailed(ResolverFailure((taken[0],), obstacles=(AlsoInConda(taken[0]),)))
        return self._run_resolver(self.candidates, ())

    def _run_resolver(self, candidates: candidate_index.Candidates, more: Sequence[PipSpec]) -> dict[str, str]:
        if not (roots := (*self.candidates.shown_roots(), *more)):
            return {}
        timely = self.late.preferred if self.late else {}
        problem = PipProblem(
            "",
            roots,
            tuple(spec.plain for spec in self.candidates.request.constraints if spec.specifier),
            {
                **timely,
                **self.candidates.request.preferred,
                **self.candidates.request.held_by_conda,
                **self.candidates.owned,
            },
            self.releases.recipe.prereleases,
        )

        def resolve(shown: candidate_index.Candidates) -> dict[str, str]:
            with candidate_index.serving(shown, self.context.secrets) as url:
                served = dataclasses.replace(problem, index_url=url)
                return self.engine.resolve_pip(served, self.releases.target.python, self.reader.python_with)

        return resolutions.stored_or_resolved(self.context, self.engine.pip_resolver, problem, candidates, resolve)

    def _reconsider(self, error: NoSolution) -> bool:
        """Whether the resolver failed on a set of candidates that has since changed, or that was narrowed by choice."""
        narrowed = (self.candidates.passed_over.keys() & error.names) or set(self.candidates.passed_over)
        if self.candidates.ruled_out:
            return True
        self.must_build |= narrowed
        for name in narrowed:
            self.context.log.info(f"no wheel of {name} fits the rest, so its sdists are candidates again")
            del self.candidates.passed_over[name]
        return bool(narrowed)

    def _read_chosen(self, chosen: Mapping[str, str], edges: list[Edge]) -> bool:
        """Look into what was chosen unread. Says whether that calls for another pass."""
        specs = [spec for _, _, spec in edges]
        for name in (
            sorted(self.candidates.asked_for - self.candidates.owned.keys())
            if self.candidates.request.may_step_down
            else ()
        ):
            # The resolver may have fallen back on ancient releases to do without this one.
            project = self.releases.project(name)
            if not (project.releases or all(self.releases.is_cut_off(name, v) for v in project.for_older_python)):
                raise self._only_for_older_python(name)
        with_extras = {spec.name for spec in specs if spec.extras and spec.name in self.candidates.owned}
        again = any([self.candidates.request.provided.read_extras(name) for name in sorted(with_extras)])  # noqa: C419
        for asker, _, spec in edges:
            if spec.location and not self.candidates.direct(spec.name):
                is_private = not is_url(spec.location) or "${" in spec.location or holds_secret(spec.location)
                if is_private and spec.name not in self.candidates.overrides.replacements:
                    raise EnvgenError(f"{asker} asks for {spec.name} by path or login", f"add {spec.name} to `pip`")
                self._read_location(spec)
                again = True
        releases = filter(
            None, (self.candidates.release(name, chosen) for name in sorted({spec.name for spec in specs}))
        )
        sdists = [release for release in releases if not release.is_wheel]
        demands = (*specs, *self.candidates.request.constraints)
        if any(placeholder_releases.avoid(self.releases, release, demands) for release in sdists):
            return True
        unread = [release for release in sdists if release.link.file not in self.candidates.sources]
        # Any other sdist is not even fetched if a wheel takes its place.
        if self._replace_stubs([release for release in unread if indexes.often_has_stubs(release.name)]):
            return True
        if any([self._pass_over(release, specs) for release in sdists]) or again:  # noqa: C419
            return True
        if self._replace_stubs(unread):
            return True
        first = [release for release in unread if self.candidates.is_isolated(release.name)]
        if any(self.context.sources.workers.map(self._read_sdist, first, workers=4)):
            return True
        pending = [
            spec
            for spec in self.candidates.request.roots
            if spec.location and spec.location not in self.candidates.located
        ]
        late = [release for release in unread if release not in first]
        if not (pending or late):
            return False
        rest = pip_outcome.overlay_of(self.candidates, chosen, edges)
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
        if self.candidates.request.preferred.get(name) == str(sdist.version):
            return False
        demands = [spec for spec in (*specs, *self.candidates.request.constraints) if spec.name == name]
        for release in () if name in self.must_build or name in self.candidates.passed_over else project.newest_first():
            fits = all(spec.allows(str(release.version)) for spec in demands) and not release.version.is_prerelease
            if release.is_wheel and fits and not release.link.yanked and self.releases.wheel_metadata(release):
                if self._is_outdated(release, sdist):
                    break
                self.context.log.info(
                    f"trying the wheel of {name} {release.version} before the sdist of {sdist.version}"
                )
                self.candidates.passed_over[name] = release.version
                return True
        if self.candidates.request.may_step_down and sdist.version in project.for_older_python:
            raise self._only_for_older_python(name)
        return False

    def _is_outdated(self, wheel: Release, sdist: Release) -> bool:
        """A wheel from another era is no stand-in for an sdist that has nothing to compile."""
        if not self.releases.project(sdist.name).is_compiled:
            return _years_apart(wheel, sdist)
        is_apart = _years_apart(wheel, sdist) or indexes.often_has_stubs(sdist.name)
        return is_apart and stub_releases.has_nothing_to_compile(self.releases, sdist)

    def _read(self, package: PipPackage, rest: Overlay | None, release: Release | None = None) -> SourceMetadata:
        def install(folder: Path) -> Interpreter:
            if self.install_rest is None or rest is None:
                raise EnvgenError(f"{package.name} is needed to build another package, and must build in isolation")
            return self.install_rest(rest, folder)

        return self.reader.read(Source(package, release), install)

    def _read_sdist(self, release: Release, rest: Overlay | None = None) -> bool:
        """Says whether it turned out to be anything other than usable and free of requirements."""
        package = dataclasses.replace(
            self.releases.package(release), isolated=self.candidates.is_isolated(release.name)
        )
        with naming_source(package.name, package.version, ""):
            source = self.candidates.sources[release.link.file] = self._read(package, rest, release)
        usable = self.releases.admit(release, source.metadata)
        return not usable or source.metadata.needs(self.releases.target.markers) != Dependencies()

    def _read_location(self, spec: PipSpec, rest: Overlay | None = None) -> None:
        if spec.location in self.candidates.located:
            return
        with naming_source(spec.name, "", spec.location):
            package = source_reader.pin(self.context.sources, spec, self.previous.get(spec.location))
            package = dataclasses.replace(package, isolated=package.is_wheel or self.candidates.is_isolated(spec.name))
            source = self.candidates.sources[spec.location] = self._read(package, rest)
            source_reader.check_fit(spec, package, source.metadata, self.releases.target)
        if twin := self.candidates.direct(source.metadata.name):
            raise EnvgenError(f"{twin.location} and {spec.location} are both {twin.name}", "keep one of them")
        version = pip_version(source.metadata.version)
        self.candidates.located[spec.location] = dataclasses.replace(
            package, name=source.metadata.name, version=version
        )
        self.candidates.note_locations(
            overridden(source.metadata.needs(self.releases.target.markers), self.candidates.overrides)
        )


def _years_apart(older: Release, newer: Release) -> bool:
    try:
        first, last = (datetime.date.fromisoformat(release.link.uploaded[:10]) for release in (older, newer))
    except ValueError:
        return False
    return (last - first).days > 365
