"""Runs the forecast before a joint solve, and after it where the solution shows more."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Protocol, TypeVar

from packaging.version import Version

from envgen.lock.graph import Graph
from envgen.model.lock import Solution
from envgen.model.packages import Package
from envgen.model.requirements import PipSpec, Requirement
from envgen.solve.dating import choosing
from envgen.solve.dating.eras import HeldRelease, held_by_recipe, is_held_long
from envgen.solve.dating.forecast import Dating, Forecast
from envgen.solve.dating.needs import Asked, Needs, has_upper_limit
from envgen.solve.dating.project import Project, version_of
from envgen.solve.dating.projects import Projects

_MOST_SOLVES = 3


def requested_and_held(projects: Projects, asked: Asked) -> list[HeldRelease]:
    """The requests that are held back, whether or not the target can use the release."""
    needs = Needs(projects, asked, {})
    limited = [project for project in needs.demands if any(map(has_upper_limit, needs.own_specs(project)))]

    def held(project: Project) -> HeldRelease | None:
        specs, history = needs.own_specs(project), project.history
        fitting = (
            each for each in (*history.versions, *history.all_versions) if choosing.allowed(project, specs, each)
        )
        version = next(fitting, None)
        return held_by_recipe(project, version, specs) if version else None

    return list(filter(None, projects.solver.context.sources.workers.map(held, limited, workers=16)))


class Solved(Protocol):
    @property
    def solution(self) -> Solution: ...


S = TypeVar("S", bound=Solved)


class Dater:
    def __init__(self, projects: Projects, asked: Asked, locked: Sequence[Package], *, may_build: bool) -> None:
        """`projects` have learnt Conda's half, solved with no regard to dates."""
        self._projects = projects
        self._asked = asked
        self._locked = locked
        self._may_build = may_build
        self._sources_read: set[tuple[str, str]] = set()
        # The latest forecast, and whether one was begun that has not come out empty.
        self.dating = Dating()
        self.has_had_effect = False

    def read_ahead(self, conda_half: Solution) -> None:
        """Look up the releases of Conda's packages while its solver works, since the solution will call for that."""

        def read() -> None:
            for package in conda_half.conda if self._holds_back(conda_half) else ():
                if project := self._projects.of_package(package):
                    project.requires(version_of(package))

        # What `as-of` leaves of a channel is worked out on one thread.
        if not self._projects.solver.recipe.as_of:
            self._projects.solver.context.sources.ahead.start(read)

    def solve(self, preferring: Callable[[Dating], S]) -> tuple[S, Dating]:
        """Solve with the dated versions preferred, and again if the solution shows more of them."""
        if requested_and_held(self._projects, self._asked):
            self._forecast()
        for _ in range(_MOST_SOLVES):
            used = self.dating
            solved = preferring(used)
            self._projects.learn(solved.solution)
            if self._shows_more(solved.solution) if used.eras else self._holds_back(solved.solution):
                self._forecast()
            if self.dating.preferred == used.preferred or self.dating.is_met_by(solved.solution):
                break
        return solved, self.dating

    def _forecast(self) -> None:
        self.has_had_effect = True
        locked: dict[Project, Version] = {}
        for package in self._locked:
            project = self._projects.of_package(package)
            if project and project.manager == package.manager:
                locked[project] = version_of(package)
        self.dating = Forecast(self._projects, self._asked, locked, may_build=self._may_build).run()
        self.has_had_effect = bool(self.dating.preferred)

    def _shows_more(self, solution: Solution) -> bool:
        """Whether a source's real requirements have been read, or a dated package has changed halves."""
        read = {(p.name, p.version) for p in solution.pip if (p.location or not p.is_wheel) and p.requires}
        is_newly_read, self._sources_read = not read <= self._sources_read, self._sources_read | read
        moved = (each for each in self.dating.preferred if self._projects.of(PipSpec(each.distribution)) is not each)
        return is_newly_read or any(Graph(solution).find(each.distribution) for each in moved)

    def _holds_back(self, solution: Solution) -> bool:
        for spec, package in self._limits(solution):
            if project := self._projects.of_package(package):
                version = version_of(package)
                if is_held_long(project, version, spec) or (
                    spec in self._asked.bounds and held_by_recipe(project, version, [spec])
                ):
                    return True
        return False

    def _limits(self, solution: Solution) -> Iterator[tuple[Requirement, Package]]:
        graph = Graph(solution)
        specs = (*self._asked.bounds, *(edge.spec for edge in graph.walk(self._asked.requests) if edge.source))
        for spec in dict.fromkeys(specs):
            if (package := graph.target(spec)) and has_upper_limit(spec):
                yield spec, package
