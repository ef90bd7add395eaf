"""From a recipe that fails to one that passes, with its lock. It writes nothing outside the cache."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from envgen.context import Context
from envgen.errors import EnvgenError, InputError, Unsolvable
from envgen.fix.bounds import Bound
from envgen.fix.failures import Failure
from envgen.fix.muting import muted
from envgen.fix.rules import rules
from envgen.fix.search import Attempt, Search
from envgen.fix.stages import Stages
from envgen.fix.trials import Budget, Locker, OutOfBudget, Trial, Trials
from envgen.model.lock import Lock
from envgen.recipe.editing import RecipeFile
from envgen.reporting import count
from envgen.system.platform import host_platform

_MOST_LISTED = 12


@dataclass(frozen=True)
class Finding:
    failure: Failure
    bounds: tuple[Bound, ...]
    file: RecipeFile
    lock: Lock


def _listed(items: list[str]) -> str:
    more = f" and {len(items) - _MOST_LISTED} more" if len(items) > _MOST_LISTED else ""
    return ", ".join(items[:_MOST_LISTED]) + more


def _advice_on_missing(failure: Failure) -> str:
    module = failure.missing_module
    if not module or rules().knows(module):
        return ""
    return f"no package here has the module `{module}`: if it has a package of its own, add that to the recipe"


def _not_found(search: Search, trials: Trials, start: Trial, budget: Budget, *, is_spent: bool) -> EnvgenError:
    spent = f"{count(budget.trials, 'trial')} and {budget.seconds / 60:.1f} minutes"
    lines = [f"{'the budget ran out after' if is_spent else 'no bound was found in'} {spent}, and nothing was changed"]
    lines.append(str(start.failures[0]))
    lines += [f"tried {name} {_listed(versions)}" for name, versions in trials.tried.items()]
    if search.immovable:
        lines.append(f"no older release is allowed by the recipe's pins, or to be had: {_listed(search.immovable)}")
    if search.furthest:
        lines.append(
            f"with {', '.join(map(str, search.furthest.bounds))} it gets further: {search.furthest.trial.outcome}"
        )
    hint = "raise --trials or --minutes" if is_spent else "loosen a pin, or look for a cause other than versions"
    if is_spent and search.furthest:
        hint += ", or add a bound that got further to the recipe and start from there"
    last = search.furthest.trial if search.furthest else start
    return EnvgenError(
        "\n    ".join(lines), f"{_advice_on_missing(last.failures[0]) or hint}; -v shows each trial's output"
    )


def check_runnable(failures: list[Failure]) -> None:
    if failure := next((each for each in failures if each.is_unrunnable), None):
        raise InputError(
            f"{failure.subject} cannot be run: {failure.summary}",
            "it is shell code that runs in the environment, from the project's root; check its words and paths",
        )


class Finder:
    def __init__(self, context: Context, locker: Locker, budget: Budget, groups: tuple[str, ...]) -> None:
        self._context, self._locker, self._budget, self._groups = context, locker, budget, groups

    def find(
        self, file: RecipeFile, lock: Lock, command: str | None, seconds: float, own_checks: Mapping[str, str]
    ) -> Finding | None:
        """None if nothing fails. `lock` answers the recipe in `file`. `own_checks` are commands, each with a label."""
        context = self._context
        commands = {**own_checks, **dict.fromkeys([*file.recipe.checks, *filter(None, [command])], "")}
        with context.cache.scratch() as folder:
            prefix = folder.resolve() / "env"
            stages = Stages(context, prefix, prefix.parent, commands, seconds, file.recipe.variables)
            trials = Trials(context, self._locker, self._budget, stages, self._groups)
            context.report.step("Trying the lock in a scratch environment")
            with muted(context) as report:
                start = trials.run(file.recipe, lock.on(host_platform()))
                if not start.failures:
                    return None
                if command:
                    # Even where something else fails first, since the search could never get past it.
                    check_runnable(trials.failures_at(trials.stages.of(command), start))
                check_runnable(list(start.failures))
                for failure in start.failures:
                    report.note(str(failure))
                if advice := _advice_on_missing(start.failures[0]):
                    report.warn(f"{advice}; the search can only look for a release of another package that had it")
                budget = self._budget
                report.step(
                    f"Searching, for at most {count(budget.most_trials, 'trial')} or {budget.minutes:g} minutes"
                )
                search = Search(context, trials, file, lock)
                passing = self._search(search, trials, start)
            return self._confirmed(trials, search.edited, start, passing, lock)

    def _search(self, search: Search, trials: Trials, start: Trial) -> Attempt:
        try:
            passing = search.run(start)
        except OutOfBudget:
            raise _not_found(search, trials, start, self._budget, is_spent=True) from None
        if passing is None:
            raise _not_found(search, trials, start, self._budget, is_spent=False)
        return search.without_needless(passing)

    def _confirmed(
        self,
        trials: Trials,
        edited: Callable[[tuple[Bound, ...]], RecipeFile],
        start: Trial,
        passing: Attempt,
        lock: Lock,
    ) -> Finding:
        """Lock every platform. Then see that the old lock still fails, and that this very one passes."""
        here, bounds = host_platform(), passing.bounds
        platforms, pins = list(lock.platforms), {**lock.platforms, here: passing.trial.solution}
        try:
            made = self._locker(edited(bounds).recipe, platforms, pins)
        except Unsolvable:
            if platforms == [here]:
                raise
            self._context.report.note(f"another platform has no solution with the bounds, so they hold on {here} alone")
            bounds = tuple(dataclasses.replace(bound, platforms=(here,), is_separate=True) for bound in bounds)
            made = self._locker(edited(bounds).recipe, platforms, pins)
        self._context.report.step("Confirming that the old lock fails and the new one passes")
        with muted(self._context):
            before = trials.run(start.recipe, start.solution, start.failures[0], again=True)
            after = trials.run(made.recipe, made.on(here), again=True)
        if after.failures or not before.failures:
            what = f"with the new lock, {after.outcome}" if after.failures else "the old lock passes"
            raise EnvgenError(
                f"the outcome is not repeatable, so nothing was changed\n    on a second run, {what}",
                "make the check give the same result each time: set its seeds, and let it keep no state",
            )
        return Finding(start.failures[0], bounds, edited(bounds), made)
