"""Tries to lock a draft. Only the trial that is kept gets to report its decisions."""

from __future__ import annotations

import contextlib
import dataclasses
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from envgen.context import Context
from envgen.errors import CodeNotAllowed, InputError, SourceFailed, Unsolvable
from envgen.importers.recipe_text import read_back
from envgen.importers.relaxing.draft import Draft
from envgen.install.scratch import ScratchInstaller
from envgen.model.conflicts import GaveUp
from envgen.model.lock import Lock
from envgen.model.recipe import Recipe
from envgen.reporting import RedactingReporter, Reporter
from envgen.solve.lock_request import LockRequest
from envgen.solve.locking import make_lock


class _Deferring(Reporter):
    """Passes on downloads and each step once, and keeps notes and warnings for later."""

    def __init__(self, reporter: Reporter, steps: set[str]) -> None:
        self._reporter, self._steps = reporter, steps
        self.deferred: list[tuple[Callable[[str], None], str]] = []

    def step(self, message: str) -> None:
        if message not in self._steps:
            self._steps.add(message)
            self._reporter.step(message)

    def note(self, message: str) -> None:
        self.deferred.append((self._reporter.note, message))

    def warn(self, message: str) -> None:
        self.deferred.append((self._reporter.warn, message))

    @contextlib.contextmanager
    def transfer(self, name: str, size: int) -> Iterator[Callable[[int], None]]:
        with self._reporter.transfer(name, size) as advance:
            yield advance


@dataclass(frozen=True)
class Success:
    lock: Lock
    messages: list[tuple[Callable[[str], None], str]]

    def report(self) -> None:
        for say, message in self.messages:
            say(message)


class Trials:
    def __init__(self, context: Context, draft: Draft, *, run_code: bool, tries_dates: bool) -> None:
        self.context, self.draft, self.run_code, self.tries_dates = context, draft, run_code, tries_dates
        self._steps: set[str] = set()
        self._expects_conflict = False

    def recipe(self) -> Recipe:
        self.draft.write()
        return read_back(self.draft.imported)

    def run(self) -> Success:
        if self._expects_conflict:
            self.locks_undated()
        return self._lock(self.recipe(), tries_dates=self.tries_dates)

    def run_unexplained(self) -> Success:
        """For when the cause of a failure is of no interest."""
        return self._lock(self.recipe(), tries_dates=False)

    def expect_conflicts(self) -> None:
        """From now on, look for one without dating first. Dating takes most of a solve, and never causes one."""
        self._expects_conflict = True

    def locks_undated(self) -> bool:
        """Raises `Unsolvable` for a conflict. False if only a full trial can tell."""
        if not (recipe := self.recipe()).is_dated:
            return False
        try:
            self._lock(dataclasses.replace(recipe, unpinned="newest"))
        except Unsolvable as error:
            if not isinstance(error.reason, GaveUp):
                raise
            return False
        except (SourceFailed, InputError, CodeNotAllowed):
            return False  # Dating may choose another release, or other tools to build it with.
        return True

    def _lock(self, recipe: Recipe, *, tries_dates: bool = True) -> Success:
        context, draft = self.context, self.draft
        request = LockRequest(
            recipe,
            draft.platforms,
            draft.imported.pins,
            run_code=self.run_code,
            stop_at_source=True,
            tries_dates=tries_dates,
        )
        reporter = context.report
        deferring = _Deferring(reporter, self._steps)
        context.report = RedactingReporter(deferring, context.secrets)
        try:
            return Success(make_lock(context, ScratchInstaller(context), request), deferring.deferred)
        finally:
            context.report = reporter
