"""Environment markers, evaluated for a lock's platform and Python. No value comes from this machine."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping

from packaging.markers import Marker, UndefinedComparison, UndefinedEnvironmentName

from envgen.model.platforms import PLATFORMS

_PYTHON_SERIES = ((2, 7), *((3, minor) for minor in range(30)))


def environment(platform: str, python: str) -> dict[str, str]:
    """Every variable that a marker can name, since `packaging` takes a missing one from this machine."""
    known = PLATFORMS[platform]
    return {
        "implementation_name": "cpython",
        "implementation_version": python,
        "os_name": "nt" if known.system == "Windows" else "posix",
        "platform_machine": known.machine,
        "platform_python_implementation": "CPython",
        "platform_release": "0",
        "platform_system": known.system,
        "platform_version": "0",
        "python_full_version": python,
        "python_version": ".".join(python.split(".")[:2]),
        "sys_platform": known.sys_platform,
    }


def holds(marker: str, variables: Mapping[str, str], extra: str = "") -> bool:
    try:
        return not marker or Marker(marker).evaluate({**variables, "extra": extra})
    except (UndefinedComparison, UndefinedEnvironmentName, ValueError):
        return False


def pythons_to_try(markers: Iterable[str]) -> list[str]:
    """Python versions, oldest first. From each up to the next, none of these markers changes its value."""
    versions = {(*series, 0) for series in _PYTHON_SERIES}
    for major, minor, patch in re.findall(r"\b([23])\.(\d+)(?:\.(\d+))?", " ".join(markers)):
        versions |= {(int(major), int(minor), int(patch or 0) + step) for step in (0, 1)}
    return [".".join(map(str, version)) for version in sorted(versions)]
