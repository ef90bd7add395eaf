"""The platforms that a lock can cover."""

from __future__ import annotations

import os
import sys
from typing import NamedTuple

from envgen.errors import EnvgenError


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


def host_platform() -> str:
    machine = os.uname().machine if hasattr(os, "uname") else "AMD64"
    for name, known in PLATFORMS.items():
        if (known.sys_platform, known.machine) == (sys.platform, machine):
            return name
    raise EnvgenError(
        f"this machine ({sys.platform}, {machine}) is not one that envgen knows",
        f"the platforms are {', '.join(PLATFORMS)}",
    )
