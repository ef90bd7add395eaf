"""The records of `packages.yml`."""

from __future__ import annotations

import functools
import re
from dataclasses import dataclass
from pathlib import Path

from envgen.formats import records


@dataclass(frozen=True)
class Names:
    foreign: tuple[str, ...]
    low_level: tuple[str, ...]
    conda_only: tuple[str, ...]
    not_on_pypi: tuple[str, ...]
    windows_only_on_pypi: tuple[str, ...]
    macos_only_on_pypi: tuple[str, ...]
    default_channels: tuple[str, ...]


def matches_any(name: str, patterns: tuple[str, ...]) -> bool:
    return any(re.fullmatch(pattern, name) for pattern in patterns)


@functools.cache
def names() -> Names:
    return records.load_data_file(Names, Path(__file__).with_name("packages.yml"))
