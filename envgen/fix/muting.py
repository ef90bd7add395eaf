"""Keeps the steps of a trial out of the user's sight."""

from __future__ import annotations

import contextlib
import math
import time
from collections.abc import Iterator

from envgen.context import Context
from envgen.reporting import RedactingReporter, Reporter


class _Muted(RedactingReporter):
    """Of a trial's locking and restoring, only downloads are shown. The rest goes to the log."""

    def __init__(self, context: Context, steps_after: float) -> None:
        super().__init__(context.report, context.secrets)
        self._log = context.log
        self._steps_from = time.monotonic() + steps_after

    def step(self, message: str) -> None:
        if time.monotonic() < self._steps_from:
            self._log.info(message)
        else:
            super().step(message)

    def note(self, message: str) -> None:
        self._log.info(message)

    warn = note


@contextlib.contextmanager
def muted(context: Context, steps_after: float = math.inf) -> Iterator[Reporter]:
    """Yields the reporter that is not muted. Steps are shown again once `steps_after` seconds have passed."""
    report = context.report
    context.report = _Muted(context, steps_after)
    try:
        yield report
    finally:
        context.report = report
