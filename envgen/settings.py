"""envgen's own environment variables."""

from __future__ import annotations

import os
from pathlib import Path

from envgen.errors import InputError


def cache_dir() -> Path:
    if chosen := os.environ.get("ENVGEN_CACHE_DIR"):
        return Path(chosen).expanduser().absolute()
    import platformdirs

    return platformdirs.user_cache_path("envgen")


def _number(name: str, default: float, lowest: float) -> float:
    try:
        value = float(os.environ.get(name) or default)
    except ValueError:
        value = -1
    if not lowest <= value <= 86400:
        raise InputError(f"{name} must be a number from {lowest:g} to 86400", "correct it or unset it")
    return value


def http_timeout() -> float:
    """Seconds of silence after which a connection counts as stalled."""
    return _number("ENVGEN_HTTP_TIMEOUT", 60, 0.1)


def http_retries() -> int:
    return int(_number("ENVGEN_HTTP_RETRIES", 4, 0))
