"""A Python on this machine."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from envgen.model.versions import series


def site_folder(version: str, declared: str) -> str:
    return declared or f"lib/python{series(version)}/site-packages"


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
    # Relative to the prefix, where it is not the usual one for this version.
    site_packages: str = ""

    @property
    def site(self) -> str:
        return site_folder(self.version, self.site_packages)

    @property
    def python(self) -> Path:
        return self.prefix / "bin" / "python"
