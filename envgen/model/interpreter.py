"""A Python on this machine."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Interpreter:
    """A Python to install into or build with. `base` is the prefix that has its standard library."""

    prefix: Path
    base: Path
    version: str
    env: Mapping[str, str]
    # Equal for two environments only if a wheel built in one is right for the other.
    identity: str
    may_run: bool = True

    @property
    def python(self) -> Path:
        return self.prefix / "bin" / "python"
