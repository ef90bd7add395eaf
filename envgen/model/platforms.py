"""The platforms that a lock can cover."""

from __future__ import annotations

from typing import NamedTuple


class Platform(NamedTuple):
    system: str
    machine: str
    sys_platform: str


PLATFORMS = {
    "linux-64": Platform("Linux", "x86_64", "linux"),
    "linux-aarch64": Platform("Linux", "aarch64", "linux"),
    "osx-64": Platform("Darwin", "x86_64", "darwin"),
    "osx-arm64": Platform("Darwin", "arm64", "darwin"),
    "win-64": Platform("Windows", "AMD64", "win32"),
}
SELECTORS = ("linux", "osx", "win", "unix", *PLATFORMS)
DEFAULT_GLIBC = "2.28"
DEFAULT_MACOS = "13.0"


def family(platform: str) -> str:
    return platform.partition("-")[0]


def selects(selector: str, platform: str) -> bool:
    """Whether `sel(selector)` applies. An empty selector always does."""
    return selector in ("", platform, family(platform)) or (selector == "unix" and family(platform) != "win")
