"""The search for a set of bounds under which everything passes.

An attempt is the recipe with some bounds, and what then fails. A scan goes through one suspect's releases in one
direction. The scans of all attempts wait in one queue, the most promising first, and each trial that changes nothing
makes its scan less so. Once a release changes the failure, bisection finds the nearest that does, and that bound
starts a new attempt. The earlier scans stay in the queue, since another failure need not be progress.
"""

from __future__ import annotations

import dataclasses
import functools
import heapq
import itertools
from collections.abc import Callable
from dataclasses import dataclass

from envgen.context import Context
from envgen.errors import EnvgenError
from envgen.fix.bounds import Bound, asking_for, combined, with_bounds
from envgen.fix.candidates import Candidates
from envgen.fix.placing import group_for, placed
from envgen.fix.scanning import Scan
from envgen.fix.suspects import Suspect, rank_suspects
from envgen.fix.trials import Trial, Trials, compiled_wheels, identity
from envgen.lock.graph import Graph
from envgen.model.lock import Lock
from envgen.recipe.editing import RecipeFile
from envgen.sources.channels import Channels
from envgen.system.platform import host_platform
from envgen.verify.requested import marker_variables, requests

# A scan's cost starts at its suspect's rank. This much more if it is of newer releases, or of sources. The newest
# release alone goes before the older ones, since a fault that has been mended since calls for no downgrade.
_NEWER, _SOURCES = 0.5, 5
# A scan that changes Python has this share of the rank added, and as much of 1: it takes good evidence.
_OLDER_PYTHON = 0.5
# Added for a trial that does not help: one of the first sample, a later one, or a source that does not build.
_COARSE, _FINE, _UNBUILT = 0.2, 1, 3
# Added for an attempt whose failure comes later than before, blames the package just bounded, or comes earlier.
_LATER, _SAME_PACKAGE, _EARLIER = -3, 1.5, 3


@dataclass(frozen=True)
class Attempt:
    bounds: tuple[Bound, ...]
    trial: Trial


def _position(before: Trial, after: Trial) -> int:
    """1 if the second trial got further than the first, -1 if less far, and 0 if that cannot be told."""
    old, new = before.failures[0], after.failures[0]
    if old.stage != new.stage:
        return 1 if new.stage.number > old.stage.number else -1
    if old.subject not in (each.subject for each in after.failures):
        return 1 if len(after.failures) <= len(before.failures) else 0
    frames = next(each.frames for each in after.failures if each.subject == old.subject)
    for was, now in zip(old.frames, frames, strict=False):
        if was != now:
            return 0 if (was.file, was.size) != (now.file, now.size) else 1 if now.line > was.line else -1
    return 0


class Search:
    def __init__(self, context: Context, trials: Trials, file: RecipeFile, lock: Lock) -> None:
        """`lock` answers the recipe in `file`."""
        self._context, self._trials = context, trials
        self._file, self._lock, self._pins = file, lock, lock.on(host_platform())
        # Each step takes its cost, and returns an attempt if that passes.
        self._queue: list[tuple[float, int, Callable[[float], Attempt | None]]] = []
        self._numbers = itertools.count()
        self._seen: set[tuple[str, ...]] = set()
        self.furthest: Attempt | None = None
        # The first failure's suspects that have no older release to try.
        self.immovable: list[str] = []

    def edited(self, bounds: tuple[Bound, ...]) -> RecipeFile:
        return with_bounds(self._file, bounds, marker_variables(self._pins))

    def run(self, start: Trial) -> Attempt | None:
        """An attempt that passes, or None if no release is left to try. Raises `OutOfBudget`."""
        self._add_suspects(Attempt((), start), 0)
        while self._queue:
            cost, _, step = heapq.heappop(self._queue)
            if passing := step(cost):
                return passing
        return None

    def without_needless(self, attempt: Attempt) -> Attempt:
        """A later bound may have done what an earlier one was for."""
        for bound in attempt.bounds:
            if bound.name == "python" and len(self._lock.platforms) > 1:
                continue  # The other platforms may need it to move with this one, and they cannot be tried.
            rest = tuple(each for each in attempt.bounds if each != bound)
            if rest and (trial := self._try_bounds(rest, attempt.trial)):
                self._trials.show(f"without writing {bound}", trial.outcome)
                attempt = attempt if trial.failures else Attempt(rest, trial)
        return attempt

    def _push(
        self, cost: float, step: Callable[[Attempt, Scan, float], Attempt | None], attempt: Attempt, scan: Scan
    ) -> None:
        bound_step: Callable[[float], Attempt | None] = functools.partial(step, attempt, scan)
        heapq.heappush(self._queue, (cost, next(self._numbers), bound_step))

    def _add_suspects(self, attempt: Attempt, cost: float, bounded: Suspect | None = None) -> None:
        trial, trials, failure = attempt.trial, self._trials, attempt.trial.failures[0]
        self._seen.add(identity(trial.solution))
        installed = trials.install(trial.recipe, trial.solution)
        requested = filter(None, map(Graph(installed).target, requests(trials.prefix, installed, trial.recipe)))
        suspects = rank_suspects(failure, trials.prefix, self._context.project.root, installed, list(requested))
        self._context.log.info(f"suspects: {', '.join(f'{each.name} ({each.rank:g})' for each in suspects)}")
        if bounded and bounded.package and suspects[0].name == bounded.name:
            cost += _SAME_PACKAGE
        for suspect in suspects:
            group = group_for(suspect.package, failure, installed, trials.groups)
            for older in (False, True):
                self._push(cost + suspect.rank, self._open, attempt, Scan(trials, trial, suspect, group, older))

    def _open(self, attempt: Attempt, scan: Scan, cost: float) -> None:
        """A suspect's releases are listed only when its turn comes, since that takes requests."""
        context, trial = self._context, attempt.trial
        candidates = Candidates(context, Channels(context.sources, trial.recipe), trial.recipe, trial.solution)
        offer = candidates.of(scan.suspect, older=scan.older)
        scan = dataclasses.replace(scan, prereleases=candidates.conda_prereleases(scan.suspect))
        if scan.older and not any(offer) and not attempt.bounds:
            self.immovable.append(scan.suspect.name)
        self._push(cost, self._advance, attempt, dataclasses.replace(scan, candidates=offer.here, own=offer.here))
        older_python = _OLDER_PYTHON * (scan.suspect.rank + 1)
        for found, more in ((offer.with_older_python, older_python), (offer.with_sources, _SOURCES)):
            wider = dataclasses.replace(scan, candidates=found, own=[each for each in found if each not in offer.here])
            self._push(cost + more + (0 if scan.older else _NEWER), self._advance, attempt, wider)

    def _advance(self, attempt: Attempt, scan: Scan, cost: float) -> Attempt | None:
        """Make the scan's next trial, and follow up a change."""
        if (step := scan.next_candidate()) is None:
            return None
        candidate, is_coarse = step
        is_first_look = not scan.older and not scan.results
        trial = scan.probe(candidate)
        more = _UNBUILT if candidate.is_source and not trial else _COARSE if is_coarse else _FINE
        # Beyond a release that fails in another way, older ones seldom pass.
        more += _FINE * sum(map(scan.changes_failure, scan.results.values()))
        self._push(cost + more + _NEWER * is_first_look, self._advance, attempt, scan)
        if trial is None or not scan.changes_failure(trial):
            return None
        if trial.failures and is_first_look and _position(attempt.trial, trial) <= 0:
            self._push(cost + _NEWER, self._follow, attempt, scan)
            return None
        return self._follow(attempt, scan, cost)

    def _follow(self, before: Attempt, scan: Scan, cost: float) -> Attempt | None:
        bad, good = scan.bisect()
        probed = scan.results[good]
        assert probed
        if probed.failures and identity(probed.solution) in self._seen:
            return None
        bound = placed(scan.bound(bad, good), scan.suspect.package, scan.group, self._lock)
        bounds = functools.reduce(combined, [bound, *scan.python_bounds(good)], before.bounds)
        trial = Trial(self.edited(bounds).recipe, probed.solution, probed.failures)
        # A lower bound admits the newest release too, which a later lock will take.
        newest = None if scan.older else self._try_bounds(bounds, probed, free=bound.name)
        if newest and identity(newest.solution) != identity(probed.solution):
            self._trials.show(f"the newest within {bound}", newest.outcome)
            trial = newest if scan.changes_failure(newest) else trial
        attempt = Attempt(bounds, trial)
        if not trial.failures:
            return attempt
        if identity(trial.solution) not in self._seen:
            position = _position(before.trial, trial)
            if position > 0 and before.bounds == (self.furthest.bounds if self.furthest else ()):
                self.furthest = attempt
            self._add_suspects(attempt, cost + {1: _LATER, 0: 0, -1: _EARLIER}[position], scan.suspect)
        self._seen.add(identity(probed.solution))
        return None

    def _try_bounds(self, bounds: tuple[Bound, ...], like: Trial, free: str = "") -> Trial | None:
        """Locked from the pins of before the search, with each bounded package but `free` at its version in `like`.

        Left to itself, the solver would sooner take a far older release of one than move another package's pin.
        """
        recipe = exact = self.edited(bounds).recipe
        for bound in (each for each in bounds if each.name not in (free, "python")):
            for package in Graph(like.solution).find(bound.name)[:1]:
                exact = asking_for(exact, package.name, package.manager, f"=={package.version}", bound.group)
        try:
            return self._trials.run(recipe, self._trials.lock(exact, self._pins, compiled_wheels(like.solution)))
        except EnvgenError as error:
            self._context.log.info(f"with {', '.join(map(str, bounds))}: {error}")
            return None
