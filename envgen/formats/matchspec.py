"""Conda's package specs. rattler judges them; this module only tidies their spelling."""

from __future__ import annotations

import functools
import re
from typing import NamedTuple

from envgen.errors import InputError

_PARTS = re.compile(r"(?:(?P<channel>\S+?)::)?(?P<name>\w[\w.+-]*)\s*(?P<rest>[=<>!~\[(*].*|(?<=\s).*|)", re.ASCII)
_SUBDIR = re.compile(r"/(noarch|(linux|osx|win)-\w+)$")


class CondaSpec(NamedTuple):
    channel: str
    name: str
    rest: str

    @property
    def bare(self) -> str:
        """The spec without its channel."""
        return f"{self.name}{' ' if self.rest[:1].isalnum() or self.rest[:1] == '*' else ''}{self.rest}"

    def __str__(self) -> str:
        return f"{self.channel}::{self.bare}" if self.channel else self.bare


@functools.cache
def split(text: str) -> CondaSpec:
    found = _PARTS.fullmatch(" ".join(text.split()))
    if not found:
        raise InputError(f"`{text}` is not a Conda spec", "write it like `numpy=1.18.5` or `scipy>=1.4,<2`")
    rest = re.sub(r"\s*(,|\|)\s*", r"\1", re.sub(r"(?<=[=<>])\s+", "", found["rest"]))
    return CondaSpec(_SUBDIR.sub("", found["channel"] or ""), found["name"].lower(), rest)


def parse(text: str) -> CondaSpec:
    from rattler import MatchSpec
    from rattler.exceptions import InvalidMatchSpecError

    spec = split(text)
    if ";" in spec.rest or re.fullmatch(r"\[[\w,-]+\].*", spec.rest):
        raise InputError(
            f"`{text}` has pip's markers or extras",
            f"move it to `pip`, or limit it to one system with `sel(linux): {spec.name}`",
        )
    try:
        parsed = MatchSpec(spec.bare)
    except InvalidMatchSpecError as error:
        raise InputError(
            f"`{text}` is not a Conda spec: {error}",
            f"write it like `{spec.name}=1.2` or `{spec.name}>=1.2,<2`",
        ) from None
    if (
        re.search(r"[^\w.*+^$|()\[\]-]", parsed.build or "")
        or re.match(r"[a-zA-Z]{2}|[^\w=<>!~\[(*]", spec.rest)
        or "#" in spec.rest
    ):
        raise InputError(f"`{text}` is not one Conda spec", "give each package a list item of its own")
    return spec


def meaning(text: str) -> str:
    """Equal for two spellings of one spec."""
    from rattler import MatchSpec

    spec = split(text)
    return f"{spec.channel}::{MatchSpec(spec.bare)}"


def with_version(name: str, version: str) -> str:
    """The spec for a recipe key such as `python: "3.6"` or `python: ">=3.8"`."""
    return f"{name}={version}" if version[:1].isdigit() else f"{name}{version}"


@functools.cache
def allows(text: str, version: str) -> bool:
    """Whether a spec's version part admits exactly this version."""
    from rattler import MatchSpec, Version, VersionSpec

    wanted = MatchSpec(split(text).bare).version
    return wanted is None or VersionSpec(wanted).matches(Version(version))


def allows_series(text: str, series: str) -> bool:
    """Whether a spec admits some release of a series such as `3.8`."""
    named = [v for v in re.findall(r"\d+(?:\.\d+)+", split(text).rest) if v.startswith(f"{series}.")]
    return any(allows(text, version) for version in (*named, f"{series}.0", f"{series}.9999"))
