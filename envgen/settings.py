"""The environment variables of this process, read once for each operation."""

from __future__ import annotations

import os
from collections.abc import Mapping
from pathlib import Path
from types import MappingProxyType
from typing import NamedTuple


class Settings(NamedTuple):
    environ: Mapping[str, str]

    @classmethod
    def read(cls) -> Settings:
        return cls(MappingProxyType(dict(os.environ)))

    @property
    def cache_dir(self) -> Path:
        if chosen := self.environ.get("ENVGEN_CACHE_DIR"):
            return Path(chosen).expanduser().absolute()
        import platformdirs  # noqa: PLC0415 - `run` needs no cache

        return platformdirs.user_cache_path("envgen")

    def environ_without(self, *prefixes: str) -> dict[str, str]:
        return {name: value for name, value in self.environ.items() if not name.startswith(prefixes)}
