"""Reads just the part of a record in `conda-meta` that a restore needs of a package which stays.

The hash and size of each file are most of a record, and reading them takes three times as long as all the rest.
"""

from __future__ import annotations

from typing import Any, TypedDict

import msgspec


class _Entry(TypedDict):
    _path: str


class _PathsData(TypedDict, total=False):
    paths: list[_Entry]


class _Summary(TypedDict, total=False):
    name: Any
    version: Any
    build: Any
    sha256: Any
    files: list[str]
    paths_data: _PathsData


_DECODER = msgspec.json.Decoder(_Summary)


def read(data: bytes) -> dict[str, Any] | None:
    """None for a record that is damaged or unusual."""
    try:
        # Given bytes, the decoder would not notice damage in the strings that it skips.
        return dict(_DECODER.decode(data.decode()))
    except (msgspec.DecodeError, UnicodeDecodeError):
        return None
