"""Moves a Conda solution to the dated versions, as far as Conda allows."""

from __future__ import annotations

import dataclasses
import itertools
from collections.abc import Callable, Sequence

from packaging.version import Version

from envgen.backends.problems import CondaProblem, NoSolution
from envgen.model.packages import CondaPackage
from envgen.model.requirements import CondaSpec
from envgen.model.versions import series
from envgen.solve.dating.forecast import Dating
from envgen.solve.dating.history import series_of
from envgen.solve.dating.project import Project, version_of
from envgen.solve.dating.rules import rules

# How many later series are tried in place of one that Conda cannot give.
_MOST_SUBSTITUTES = 4


def _staying(problem: CondaProblem, newest: Sequence[CondaPackage], dating: Dating) -> list[CondaSpec]:
    """What no date may take back: Python, the earlier lock, and what has no need to be old."""
    free = {*rules().yielding, *(project.name for project in dating.preferred if project.manager == "conda")}
    requested = {spec.name for spec in problem.specs}
    locked = {package.file for package in problem.preferred}
    specs = []
    for package in newest:
        if package.file in locked or package.name == "python":
            specs.append(package.exact_spec)
        elif package.name in requested or rules().is_never_dated(package.name):
            specs += [] if package.name in free else [CondaSpec(package.name, f">={package.version}")]
    return specs


def _up_to(project: Project, version: Version) -> CondaSpec:
    """Within its series, or Conda might fall back on a far earlier one to meet the limit."""
    spelling = project.spelling(version)
    is_lower_anyway = project.solved_version is not None and project.solved_version < version
    return CondaSpec(project.name, f"<={spelling}" if is_lower_anyway else f">={series(spelling)},<={spelling}")


class _Narrowing:
    def __init__(self, solve: Callable[[CondaProblem], object], problem: CondaProblem) -> None:
        self.solve = solve
        self.problem = problem
        self.caps: list[CondaSpec] = []

    def _accept(self, *caps: CondaSpec) -> bool:
        problem = dataclasses.replace(self.problem, constraints=(*self.problem.constraints, *caps))
        try:
            self.solve(problem)
        except NoSolution:
            return False
        self.problem = problem
        self.caps += caps
        return True

    def add(self, wanted: Sequence[tuple[Project, Version]]) -> None:
        """All at once if that can be, and else by halves, the earlier ones first."""
        if self._accept(*itertools.starmap(_up_to, wanted)):
            return
        if len(wanted) > 1:
            self.add(wanted[: len(wanted) // 2])
            self.add(wanted[len(wanted) // 2 :])
            return
        project, version = wanted[0]
        later = (each for each in reversed(project.history.versions) if each > version and project.is_built(each))
        last_patches = [max(versions) for _, versions in itertools.groupby(later, series_of)]
        for substitute in last_patches[:_MOST_SUBSTITUTES]:
            if self._accept(_up_to(project, substitute)):
                return


def dated_problem(
    solve: Callable[[CondaProblem], object], problem: CondaProblem, newest: Sequence[CondaPackage], dating: Dating
) -> CondaProblem | None:
    """A problem whose solution has the dated versions. None if `newest`, the plain solution, will do."""
    wanted = [(project, version) for project, version in dating.preferred.items() if project.manager == "conda"]
    present = {package.name: version_of(package) for package in newest}
    if all(present.get(project.name, version) <= version for project, version in wanted):
        return None
    constraints = (*problem.constraints, *_staying(problem, newest, dating))
    narrowing = _Narrowing(solve, dataclasses.replace(problem, constraints=constraints))
    narrowing.add(wanted)
    return narrowing.problem if narrowing.caps else None
