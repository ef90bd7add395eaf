"""Locks variants of a recipe, and tries each in one scratch environment that is updated in place."""

from __future__ import annotations

import dataclasses
import textwrap
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from envgen.context import Context
from envgen.errors import EnvgenError
from envgen.fix.failures import Failure, Stage
from envgen.fix.stages import Stages
from envgen.install import restore
from envgen.install.restore_plan import RestoreRequest
from envgen.lock.graph import select_groups
from envgen.model.lock import Lock, Solution
from envgen.model.recipe import Recipe
from envgen.model.versions import series
from envgen.plan.constraints import RecipeConstraints
from envgen.reporting import Reporter
from envgen.system.platform import host_platform

_LONGEST_OUTCOME = 200
# Locks a recipe for these platforms, keeping the given pins where they fit.
Locker = Callable[[Recipe, Sequence[str], Mapping[str, Solution]], Lock]


class OutOfBudget(Exception):
    pass


class Budget:
    def __init__(self, trials: int, minutes: float) -> None:
        self.most_trials, self.minutes = trials, minutes
        self.trials = 0
        self._start = time.monotonic()

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._start

    def check(self) -> None:
        if self.trials >= self.most_trials or self.seconds >= self.minutes * 60:
            raise OutOfBudget


@dataclass(frozen=True)
class Trial:
    """`failures` are those of the first stage that had any."""

    recipe: Recipe
    solution: Solution
    failures: tuple[Failure, ...]

    @property
    def outcome(self) -> str:
        return (
            textwrap.shorten(str(self.failures[0]), _LONGEST_OUTCOME, placeholder="...") if self.failures else "passes"
        )

    def has(self, failure: Failure) -> bool:
        return any(each.signature == failure.signature for each in self.failures)


def identity(solution: Solution) -> tuple[str, ...]:
    return (*(each.sha256 for each in solution.conda), *(each.identity for each in solution.pip))


def compiled_wheels(solution: Solution) -> list[str]:
    return [each.name for each in solution.pip if each.is_wheel and not each.file.endswith("-any.whl")]


class Trials:
    def __init__(self, context: Context, locker: Locker, budget: Budget, stages: Stages, groups: Sequence[str]) -> None:
        self._context, self._locker, self._budget = context, locker, budget
        self.stages, self.prefix, self.groups = stages, stages.prefix, tuple(groups)
        # Progress still goes here while the context's reporter is muted.
        self._report: Reporter = context.report
        self._known: dict[tuple[object, ...], list[Failure]] = {}
        self._installed: tuple[str, ...] = ()
        # The versions of each package, in the order of their first trials.
        self.tried: dict[str, list[str]] = {}

    def begin(self, name: str, version: str) -> None:
        """Raises `OutOfBudget`."""
        self._budget.check()
        if version not in self.tried.setdefault(name, []):
            self.tried[name].append(version)

    def show(self, label: str, outcome: str) -> None:
        self._budget.trials += 1
        self._report.note(f"trial {self._budget.trials}, {label}: {outcome}")

    def show_skipped(self, label: str, why: str, error: EnvgenError) -> None:
        self._context.log.info(str(error))
        self.show(label, f"skipped: {why}")

    def lock(self, recipe: Recipe, pins: Solution, wheels_only: Sequence[str]) -> Solution:
        """For this machine. Building an old release of a compiled package can take an hour, hence `wheels_only`."""
        platform = host_platform()
        if not RecipeConstraints(recipe, platform).python.allows(series(pins.python.version)):
            # On another Python, the locked version of a compiled package may have no wheel.
            compiled = compiled_wheels(pins)
            pins = dataclasses.replace(pins, pip=tuple(each for each in pins.pip if each.name not in compiled))
        recipe = dataclasses.replace(recipe, only_binary=(*recipe.only_binary, *wheels_only))
        return self._locker(recipe, [platform], {platform: pins}).on(platform)

    def install(self, recipe: Recipe, solution: Solution) -> Solution:
        """Returns the part of the solution that is installed."""
        selected = select_groups(solution, self.groups, recipe.groups)
        if identity(selected) != self._installed:
            self._installed = ()
            request = RestoreRequest(
                self.prefix,
                selected,
                recipe.variables_at(self._context.project.root.resolve(), self.prefix),
                groups=self.groups,
                python_path=recipe.python_path,
            )
            restore.restore(self._context, request)
            self._installed = identity(selected)
        return selected

    def run(self, recipe: Recipe, solution: Solution, expected: Failure | None = None, *, again: bool = False) -> Trial:
        """The stage of the `expected` failure goes first, and is the only one if it fails like that."""
        trial = Trial(recipe, solution, ())
        if again:
            self._known.clear()
        if expected:
            first = Trial(recipe, solution, tuple(self.failures_at(expected.stage, trial)))
            if first.has(expected):
                return first
        found = (self.failures_at(stage, trial) for stage in self.stages.all)
        return Trial(recipe, solution, tuple(next(filter(None, found), [])))

    def failures_at(self, stage: Stage, trial: Trial) -> list[Failure]:
        recipe = trial.recipe
        # What the recipe names is imported.
        named = {each.spec.name for each in recipe.conda} | {each.spec.name for each in recipe.pip}
        key = (stage, identity(trial.solution), frozenset(named - {"python"}))
        if key not in self._known:
            self._known[key] = self.stages.run(stage, self.install(recipe, trial.solution), recipe)
        return self._known[key]
