"""`pins-from`: locks a recipe at the versions of another recipe's lock, as far as it can have them.

The other lock may be for another platform, or have other builds, so only its versions count. They are found by trial
solves with those versions required. The lock then comes from the recipe as it is, with the last trial as its pins.
"""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Collection, Mapping, Sequence

from envgen.context import Context
from envgen.errors import InputError, SourceFailed, Unsolvable, did_you_mean
from envgen.fix.muting import muted
from envgen.lock import drift
from envgen.lock.graph import Graph
from envgen.model.lock import Lock, Solution
from envgen.model.recipe import Recipe
from envgen.model.requirements import CondaSpec, PipSpec, Request, Requirement
from envgen.model.versions import series
from envgen.operations.freshness import warn_of_pins_not_taken
from envgen.operations.lock_files import read_lock
from envgen.reporting import Reporter, listed
from envgen.sources.channels import Channels
from envgen.sources.faults import Unreachable

_MAX_TRIALS = 60

# Takes a recipe, its platforms, the pins to stay close to, and the packages to update.
Solve = Callable[[Recipe, Sequence[str], Mapping[str, Solution], Sequence[str]], Lock]


def other_lock(context: Context, recipe: Recipe) -> Lock:
    project, name = context.project, recipe.pins_from
    if not project.has_lock(name):
        hint = did_you_mean(name, project.recipes(), "name another recipe of this project")
        if project.find_recipe(name):
            hint = f"run `{project.command_line('lock', name)}` first, or `envgen lock --all`"
        raise InputError(f"`{name}` has no lock to take pins from", hint, where=recipe.where("pins-from"))
    return read_lock(context, name)


class _Trials:
    """For one platform. `refused` has the other lock's versions that cannot be had, under each package's name."""

    def __init__(
        self, context: Context, recipe: Recipe, platform: str, solve: Solve, start: Solution, report: Reporter
    ) -> None:
        self._report = report
        self._context, self._recipe, self._platform, self._solve = context, recipe, platform, solve
        self._required: list[Requirement] = []
        self._left = _MAX_TRIALS
        self.solution = start
        self.refused: dict[str, str] = {}

    def _try(self, specs: Sequence[Requirement]) -> bool:
        recipe, wanted = self._recipe, [*self._required, *specs]
        if not any(spec.name == "python" for spec in wanted):
            # Else a version that cannot be had is looked for on every Python.
            wanted.append(CondaSpec("python", f"={series(self.solution.python.version)}"))
        origin = f"the lock of {recipe.pins_from}"
        conda = tuple(Request(spec, origin=origin) for spec in wanted if isinstance(spec, CondaSpec))
        pip = tuple(Request(spec, origin=origin) for spec in wanted if isinstance(spec, PipSpec))
        trial = dataclasses.replace(recipe, conda=recipe.conda + conda, constraints=recipe.constraints + pip)
        self._left -= 1
        try:
            self.solution = self._solve(trial, [self._platform], {self._platform: self.solution}, ()).on(self._platform)
        except Unreachable:
            raise
        except (Unsolvable, InputError, SourceFailed) as error:
            self._context.log.info(f"{listed(specs)} cannot be had: {error.message}")
            return False
        self._required += specs
        return True

    def _exists(self, spec: Requirement) -> bool:
        channels = Channels(self._context.sources, self._recipe)
        return isinstance(spec, PipSpec) or bool(channels.records(self._platform, [spec]))

    def _take(self, wanted: Sequence[drift.Difference]) -> None:
        """As many as can be had together, the earlier ones first."""
        if not wanted or self._left <= 0 or self._try([each.spec for each in wanted]):
            return
        if len(wanted) > 1:
            self._take(wanted[: len(wanted) // 2])
            self._take(wanted[len(wanted) // 2 :])
            return
        self.refused[wanted[0].name] = wanted[0].other_version

    def _rank(self, difference: drift.Difference) -> int:
        return drift.importance(difference, self._recipe, self.solution)

    def run(self, other: Solution, previous: Solution, left_alone: Collection[str]) -> None:
        seen = set(left_alone)
        while differing := [each for each in drift.differences(self.solution, other) if each.name not in seen]:
            rank = min(map(self._rank, differing))
            wanted = [each for each in differing if self._rank(each) == rank]
            seen.update(each.name for each in wanted)
            # What agrees already must not move for the sake of something less important.
            apart = drift.differences(self.solution, other)
            agreeing = (each for each in drift.shared(self.solution, other) if each not in apart)
            held = (each.spec for each in agreeing if self._rank(each) <= min(rank, drift.DEPENDENCY - 1))
            self._required = list(dict.fromkeys([*self._required, *held]))
            missing = [each for each in wanted if each.is_known(previous) or not self._exists(each.spec)]
            self.refused |= {each.name: each.other_version for each in missing}
            if possible := [each for each in wanted if each not in missing]:
                self._report.note(f"trying the versions of {listed([each.name for each in possible], 5)}")
                self._take(possible)
            for each in wanted if rank < drift.DEPENDENCY else ():
                self._take_series(each, previous)

    def _take_series(self, difference: drift.Difference, previous: Solution) -> None:
        """Where the version itself cannot be had, the nearest thing is another of its series."""
        is_new = difference.name in self.refused and not difference.is_known(previous)
        if (
            is_new
            and series(difference.version) != series(difference.other_version)
            and self._exists(difference.series_spec)
        ):
            self._try([difference.series_spec])


def _names_of(solution: Solution, packages: Sequence[str]) -> set[str]:
    found = [each for name in packages for each in Graph(solution).find(name)]
    return {*(each.name for each in found), *(name for name, owner in solution.owners.items() if owner in found)}


def lock_following(
    context: Context,
    recipe: Recipe,
    other: Lock,
    platforms: Sequence[str],
    previous: Mapping[str, Solution],
    update: Sequence[str],
    solve: Solve,
) -> Lock:
    """The packages under `update` move, whatever the other lock has."""
    pins, trials = {}, {}
    context.report.step(f"Taking pins from {recipe.pins_from}")
    with muted(context) as report:
        start = solve(recipe, platforms, previous, update)
        for platform, solution in start.platforms.items():
            trials[platform] = _Trials(context, recipe, platform, solve, solution, report)
            before = previous.get(platform, Solution())
            trials[platform].run(drift.counterpart(other, platform), before, _names_of(solution, update))
            # A decision is shown if the earlier lock lacks it, which a trial's must not stand in for.
            pins[platform] = dataclasses.replace(trials[platform].solution, choices=before.choices)
    solutions = {}
    for platform, solution in solve(recipe, platforms, pins, ()).platforms.items():
        theirs = drift.counterpart(other, platform)
        # A trial may let a version past `as-of`, which the recipe itself does not.
        in_trial = {each.name for each in drift.differences(pins[platform], theirs)} - trials[platform].refused.keys()
        not_taken = {
            each.name: each.other_version for each in drift.differences(solution, theirs) if each.name not in in_trial
        }
        solutions[platform] = dataclasses.replace(solution, pins_not_taken=not_taken)
    made = Lock(recipe, solutions)
    warn_of_pins_not_taken(context, made, other, recipe.pins_from)
    if apart := drift.between(made, other):
        context.report.warn(f"{drift.described(apart, recipe.pins_from)}. `lock --check` fails until the two agree")
    return made
