"""Which platform this machine is."""

from __future__ import annotations

import os
import sys

from envgen.errors import EnvgenError
from envgen.model.platforms import PLATFORMS


def host_platform() -> str:
    machine = os.uname().machine if hasattr(os, "uname") else "AMD64"
    for name, known in PLATFORMS.items():
        if (known.sys_platform, known.machine) == (sys.platform, machine):
            return name
    raise EnvgenError(
        f"this machine ({sys.platform}, {machine}) is not one that envgen knows",
        f"the platforms are {', '.join(PLATFORMS)}",
    )
