"""The `envgen` logger, with secrets removed. INFO has decisions, solve rounds and subprocesses; DEBUG has HTTP."""

from __future__ import annotations

import logging

from envgen.redaction import Secrets

LOGGER_NAME = "envgen"


class Log:
    def __init__(self, secrets: Secrets) -> None:
        self._secrets = secrets
        self._logger = logging.getLogger(LOGGER_NAME)

    def _write(self, level: int, message: str) -> None:
        if self._logger.isEnabledFor(level):
            self._logger.log(level, "%s", self._secrets.redact(message), stacklevel=3)

    def info(self, message: str) -> None:
        self._write(logging.INFO, message)

    def debug(self, message: str) -> None:
        self._write(logging.DEBUG, message)
