"""Builds during locking: the target's Python on this machine, and what each source needs in order to build."""

from __future__ import annotations

import dataclasses
import datetime
import threading
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from envgen.backends.problems import CondaProblem
from envgen.errors import EnvgenError, SourceFailed, Unsolvable
from envgen.formats import matchspec
from envgen.lock.graph import Graph
from envgen.model.conflicts import PipConflict
from envgen.model.interpreter import Interpreter
from envgen.model.lock import Solution
from envgen.model.packages import CondaPackage, PipPackage
from envgen.model.release_days import parse_day
from envgen.model.requirements import CondaSpec, PipRequest, PipSpec, Request
from envgen.model.versions import series
from envgen.plan.virtual import virtual_packages
from envgen.solve.dating import build_tools
from envgen.solve.dating.rules import rules
from envgen.solve.engine import RattlerEngine
from envgen.solve.located_names import without_locations
from envgen.solve.messages import describe_requests
from envgen.solve.overlay import Overlay, OverlayRequest, ResolutionFailed
from envgen.solve.pip_half import PipHalf
from envgen.solve.releases import Releases
from envgen.solve.solver_context import SolverContext
from envgen.solve.source_reader import Source, SourceReader
from envgen.solve.target import Target
from envgen.system.platform import host_platform

_MAX_NESTING = 4


class BuildEnvironments:
    def __init__(self, solver: SolverContext, target: Target, conda: tuple[CondaPackage, ...]) -> None:
        self.context = solver.context
        self.channels = solver.channels
        self.installer = solver.installer
        self.run_code = solver.run_code
        # As with pip, a build requirement comes from an index even if the environment has that name from elsewhere.
        recipe = without_locations(solver.recipe)
        self.recipe = dataclasses.replace(
            recipe, no_binary=(), only_binary=(), no_build_isolation=(), overrides=(), without=(), as_of=""
        )
        self._as_of, self._is_dated = parse_day(solver.recipe.as_of), solver.recipe.dates_build_tools
        self.target = target
        self.conda = conda
        self._releases: dict[Target, Releases] = {}
        self._tools: dict[object, tuple[PipPackage, ...]] = {}
        # The packages that are held back, or dated for one that is. Their sources get the tools of their time.
        self.old_names: Collection[str] = ()
        # The day of the tools that each file was read with. None for the newest.
        self._days: dict[str, datetime.date | None] = {}
        self._python: tuple[Interpreter, Target] | None = None
        self._lock = threading.Lock()

    def reader(self, nesting: int = 0) -> SourceReader:
        def tools_for(requires: Sequence[PipSpec], source: Source) -> tuple[PipPackage, ...]:
            target = self.python()[1]
            if source.package.file not in self._days:
                is_old = self._as_of or source.package.name in self.old_names
                self._days[source.package.file] = self._day_of_tools(source) if is_old else None
            return self.build_set(
                source.package, requires, target, self._dated(source.package, requires, target), nesting + 1
            )

        def change_tools(source: Source) -> bool:
            day, file = self._day_of_tools(source), source.package.file
            if day:
                self._days[file] = None if self._days.get(file) else day
                tools = f"the tools of {day}" if self._days[file] else "the newest tools"
                self.context.report.note(f"{file} did not build; trying {tools}")
            return bool(day)

        def install(tools: Sequence[PipPackage], folder: Path) -> Interpreter:
            return self.installer.isolated(self.python()[0], tools, folder)

        def python_with(requires: Sequence[PipSpec], folder: Path) -> Interpreter:
            """envgen's own tools are free of `build-constraints`."""
            return install(self._resolve("envgen's helper", requires, (), self.python()[1], {}, nesting + 1), folder)

        variables = self.recipe.variables
        return SourceReader(
            self.context, self.target, tools_for, change_tools, install, python_with, self.run_code, variables
        )

    def _releases_for(self, target: Target) -> Releases:
        hashes = {r.spec.name: r.spec.hashes for r in self._constraints(target) if r.spec.hashes}
        return self._releases.setdefault(target, Releases(self.context, self.recipe, target, (), hashes))

    def _day_of_tools(self, source: Source) -> datetime.date | None:
        if not (source.package.isolated and self._is_dated):
            return None
        return build_tools.day_of_tools(self._releases_for(self.target), source.release, self._as_of)

    def _dated(self, package: PipPackage, requires: Sequence[PipSpec], target: Target) -> dict[str, str]:
        if (day := self._days.get(package.file)) is None:
            return {}
        constraints = [request.spec for request in self._constraints(target)]
        return build_tools.versions_on(day, self._releases_for(target), requires, constraints)

    def python(self) -> tuple[Interpreter, Target]:
        """Python alone, in the cache. For another platform's lock it is this platform's build."""
        with self._lock:
            if self._python is None:
                platform = host_platform()
                virtual = virtual_packages(self.recipe, platform)
                packages = self.conda if platform == self.target.platform else self._solve_for_host(platform, virtual)
                needed = {e.target.name for e in Graph(Solution(conda=packages)).walk([CondaSpec("python")])}
                solution = Solution(conda=tuple(package for package in packages if package.name in needed))
                self._python = self.installer.shared_python(solution), Target.of(platform, solution.python, virtual)
            return self._python

    def _solve_for_host(self, platform: str, virtual: Mapping[str, str]) -> tuple[CondaPackage, ...]:
        python = matchspec.with_version("python", series(self.target.python))
        try:
            return self.channels.packages(
                self.channels.solve(CondaProblem(platform, (python, CondaSpec("pip")), (), virtual))
            )
        except Unsolvable:
            raise EnvgenError(
                f"reading an sdist takes {python} on this machine, and the channels have none for {platform}",
                f"lock on {self.target.platform}, or take that package from Conda",
            ) from None

    def build_set(
        self,
        source: PipPackage,
        requires: Sequence[PipSpec],
        target: Target,
        preferred: Mapping[str, str],
        nesting: int = 0,
    ) -> tuple[PipPackage, ...]:
        """The packages that meet a source's build requirements, within the recipe's `build-constraints`."""
        key = (tuple(requires), target, tuple(sorted(preferred.items())))
        if key not in self._tools:
            what = source.location or f"{source.name} {source.version}"
            self._tools[key] = self._resolve(what, requires, self._constraints(target), target, preferred, nesting)
        return self._tools[key]

    def _constraints(self, target: Target) -> list[PipRequest]:
        return [r for r in self.recipe.build_constraints if r.on(target.platform) and r.spec.applies(target.markers)]

    def _resolve(
        self,
        what: str,
        requires: Sequence[PipSpec],
        constraints: Sequence[PipRequest],
        target: Target,
        preferred: Mapping[str, str],
        nesting: int,
    ) -> tuple[PipPackage, ...]:
        if nesting > _MAX_NESTING:
            raise SourceFailed(
                f"the build requirements {', '.join(map(str, requires))} need one another in order to build"
            )
        roots = tuple(spec for spec in requires if spec.applies(target.markers))
        bounds = tuple(dataclasses.replace(request.spec, extras=()) for request in constraints)
        releases = self._releases_for(target)
        try:
            found = PipHalf(RattlerEngine(self.context), releases, self.reader(nesting)).resolve(
                OverlayRequest(roots, bounds, preferred)
            )
        except Unsolvable as error:
            raise self._unmet(what, roots, constraints, error) from None
        packages = self.with_build_sets(found, target, preferred, (), nesting + 1)
        return tuple(dataclasses.replace(package, requires=(), extras={}) for package in packages)

    def _unmet(
        self, what: str, roots: Sequence[PipSpec], constraints: Sequence[PipRequest], error: Unsolvable
    ) -> SourceFailed:
        lead = f"the build requirements of {what} cannot be met"
        hint = "pin a release that has a wheel, or take the package from Conda"
        if not isinstance(error, ResolutionFailed):
            return SourceFailed(f"{lead}: {error.message}", hint)
        failure = error.failure
        self.context.log.info(f"the solver says:\n{failure.solver_text.strip()}")
        own = [Request(spec, origin="a build requirement") for spec in roots]
        bounds = [each for each in constraints if each.spec.name in failure.names]
        requests = (*([each for each in own if each.spec.name in failure.names] or own), *bounds)
        if blamed := ", ".join(f"`{each.spec}` ({each.origin})" for each in bounds):
            hint = f"`build-constraints` holds for every build: loosen {blamed}, {hint}"
        return SourceFailed(f"{lead}. {describe_requests(PipConflict(self.target.platform, requests, failure))}", hint)

    def with_build_sets(
        self,
        overlay: Overlay,
        target: Target,
        preferred: Mapping[str, str],
        previous: Sequence[PipPackage],
        nesting: int = 0,
    ) -> tuple[PipPackage, ...]:
        """Lock what each source builds with, so that a restore has nothing to resolve."""
        kept = {package.name: {tool.name: tool.version for tool in package.build_with} for package in previous}

        def completed(package: PipPackage) -> PipPackage:
            if not (requires := overlay.build_requires.get(package.name)):
                return package
            # A library is built against in the version that it will run in. A tool need not be.
            dated = self._dated(package, requires, target).items()
            of_tools = {name: version for name, version in dated if name not in preferred or rules().is_tool(name)}
            versions = {**preferred, **of_tools, **kept.get(package.name, {})}
            tools = self.build_set(package, requires, target, versions, nesting)
            return dataclasses.replace(package, build_with=tools)

        return tuple(map(completed, overlay.packages))

    def notes_on(self, packages: Sequence[PipPackage], previous: Sequence[PipPackage]) -> list[str]:
        """On the sources that are new to the lock, and build with dated tools."""
        known = {package.file for package in previous}
        dated = (package for package in packages if self._days.get(package.file) and package.file not in known)
        names = [f"{package.name} {package.version}" for package in dated if package.build_with]
        return [f"built with the tools of their time: {', '.join(names)}"] if names else []

    def install_rest(self, overlay: Overlay, folder: Path) -> Interpreter:
        if self.target.platform != host_platform():
            raise EnvgenError(
                "a source under `no-build-isolation` declares no metadata, so it can only be read on its own platform",
                f"lock on {self.target.platform}",
            )
        rest = tuple(package for package in self.with_build_sets(overlay, self.target, {}, ()) if package.isolated)
        solution = Solution(conda=self.conda, pip=rest)
        return self.installer.environment(solution, self.recipe.variables, folder)
