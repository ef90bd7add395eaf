"""The `envgen` logger, with secrets removed. INFO has decisions, solve rounds and subprocesses; DEBUG has HTTP."""

from __future__ import annotations

import sys

from envgen.redaction import Secrets

LOGGER_NAME = "envgen"


class Log:
    def __init__(self, secrets: Secrets) -> None:
        self._secrets = secrets

    def _write(self, level_name: str, message: str) -> None:
        # Nothing can be listening before `logging` is loaded, and loading it would slow `run` by a twentieth.
        if "logging" not in sys.modules:
            return
        import logging  # noqa: PLC0415

        logger, level = logging.getLogger(LOGGER_NAME), getattr(logging, level_name)
        if logger.isEnabledFor(level):
            logger.log(level, "%s", self._secrets.redact(message), stacklevel=3)

    def info(self, message: str) -> None:
        self._write("INFO", message)

    def debug(self, message: str) -> None:
        self._write("DEBUG", message)
