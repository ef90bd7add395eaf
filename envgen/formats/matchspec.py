"""Splits Conda's match specs into their parts. Whether one is valid, and what it admits, is for rattler to say."""

from __future__ import annotations

import functools
import re

from envgen.errors import InputError
from envgen.model.requirements import CondaSpec

_PARTS = re.compile(r"(?:(?P<channel>\S+?)::)?(?P<name>\w[\w.+-]*)\s*(?P<rest>[=<>!~\[(*].*|(?<=\s).*|)", re.ASCII)
_SUBDIR = re.compile(r"/(noarch|(linux|osx|win)-\w+)$")


@functools.lru_cache(maxsize=1 << 15)  # A channel repeats the same dependencies in thousands of builds.
def parse(text: str) -> CondaSpec:
    found = _PARTS.fullmatch(" ".join(text.split()))
    if not found:
        raise InputError(f"`{text}` is not a Conda spec", "write it like `numpy=1.18.5` or `scipy>=1.4,<2`")
    constraint = re.sub(r"\s*(,|\|)\s*", r"\1", re.sub(r"(?<=[=<>])\s+", "", found["rest"]))
    return CondaSpec(found["name"].lower(), constraint, _SUBDIR.sub("", found["channel"] or ""), verbatim=text)


def with_version(name: str, version: str) -> CondaSpec:
    """The spec for a recipe key such as `python: "3.6"` or `python: ">=3.8"`."""
    return CondaSpec(name, f"={version}" if version[:1].isdigit() else version)
