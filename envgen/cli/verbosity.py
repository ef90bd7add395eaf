"""`-v` and `-vv`: shows the `envgen` logger on stderr, and reports an unexpected error."""

from __future__ import annotations

import logging
import sys
import traceback

from envgen.cli.display import PlainConsole
from envgen.log import LOGGER_NAME
from envgen.version import __version__


class Verbosity(logging.Handler):
    def __init__(self, console: PlainConsole) -> None:
        super().__init__()
        self.count = 0
        self._console = console
        self._logger = logging.getLogger(LOGGER_NAME)
        self._level_before = self._logger.level

    def increase(self, by: int) -> None:
        """The option may stand both before and after the command."""
        is_first, self.count = not self.count, self.count + by
        self._logger.setLevel(logging.INFO if self.count == 1 else logging.DEBUG)
        if is_first:
            self._logger.addHandler(self)
            python = sys.version.split()[0]
            self._logger.info("envgen %s, on Python %s for %s", __version__, python, sys.platform)

    def reset(self) -> None:
        self._logger.removeHandler(self)
        self._logger.setLevel(self._level_before)

    def emit(self, record: logging.LogRecord) -> None:
        self._console.echo(f"[{record.relativeCreated / 1000:7.2f}] {record.getMessage()}", "bright_black")

    def report_bug(self, error: Exception) -> None:
        """The error's own text may hold a secret, so it is shown only through the log, which knows them."""
        hint = "this is a bug in envgen. Run the command again with -vv, and send all that it prints with your report"
        if self.count:
            self._console.echo(
                "Traceback (most recent call last):\n" + "".join(traceback.format_tb(error.__traceback__)).rstrip()
            )
            hint = (
                "this is a bug in envgen. Send all that is printed above with your report; known secrets are left out"
            )
        self._console.echo(f"error: unexpected {type(error).__name__}\n  hint: {hint}")
