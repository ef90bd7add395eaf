"""The failures that envgen expects. Each says what happened, where, and what to do next."""

from __future__ import annotations

from collections.abc import Iterable, Sequence


class EnvgenError(Exception):
    """The job failed, or a check found a problem."""

    exit_code = 1

    def __init__(self, message: str, hint: str = "", *, where: str = "") -> None:
        super().__init__(message)
        self.message = message
        self.hint = hint
        self.where = where

    def __str__(self) -> str:
        text = f"{self.where}: {self.message}" if self.where else self.message
        return f"{text}\n  hint: {self.hint}" if self.hint else text


class InputError(EnvgenError):
    """The call or an input file is wrong."""

    exit_code = 2


class InputErrors(InputError):
    """Every mistake found in one pass over the input."""

    def __init__(self, errors: Sequence[InputError]) -> None:
        super().__init__("\nerror: ".join(map(str, errors)))
        self.errors = tuple(errors)


class Unsolvable(EnvgenError):
    """No set of packages meets the requirements."""


class Cancelled(EnvgenError):
    """Other work failed, so this is no longer wanted."""


def did_you_mean(word: str, known: Iterable[str], otherwise: str = "") -> str:
    import difflib

    close = difflib.get_close_matches(word.lower(), sorted(known), n=1)
    return f"did you mean `{close[0]}`?" if close else otherwise
