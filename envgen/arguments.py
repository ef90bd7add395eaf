"""Checks the arguments of the API's methods, for callers that use no type checker."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from envgen.errors import InputError

StrPath = str | os.PathLike[str]
Names = str | Iterable[str]


def text(given: object, argument: str) -> str:
    """A number is refused rather than converted, since 3.10 has by now become 3.1."""
    value = os.fspath(given) if isinstance(given, os.PathLike) else given
    if not isinstance(value, str):
        raise InputError(f"`{argument}` takes text, not {type(given).__name__}", "put the value in quotes")
    return value


def optional_text(given: object, argument: str) -> str | None:
    return None if given is None else text(given, argument)


def names(given: object, argument: str) -> tuple[str, ...]:
    if given is None:
        return ()
    if isinstance(given, str | os.PathLike):
        return (text(given, argument),)
    if isinstance(given, Mapping) or not isinstance(given, Iterable):
        raise InputError(f"`{argument}` takes a list, not {type(given).__name__}", 'write it like ["a", "b"]')
    return tuple(text(item, argument) for item in given)


def path(given: StrPath | None) -> Path | None:
    return None if given is None else Path(given)


def resolved(given: StrPath | None) -> Path | None:
    # For a loop of links, `Path.resolve` raises RuntimeError. This leaves it to whatever opens the path.
    return None if given is None else Path(os.path.realpath(given))
