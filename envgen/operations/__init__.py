"""What each method of `Workspace` does, on a project. A module loads on first use, so `run` loads no solver."""

from __future__ import annotations

import importlib
from types import ModuleType
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from envgen.operations import (
        adding,
        auditing,
        building,
        cache_size,
        checking,
        creating,
        entering,
        environment_list,
        environments,
        exporting,
        fixing,
        flags,
        freshness,
        importing,
        inspecting,
        kernels,
        lock_files,
        locking,
        locking_all,
        outdated,
        pins_from,
        pruning,
        recipe_files,
        recipes,
        removing,
        restoring,
        reviving,
        tasks,
        tree,
    )

__all__ = [
    "adding",
    "auditing",
    "building",
    "cache_size",
    "checking",
    "creating",
    "entering",
    "environment_list",
    "environments",
    "exporting",
    "fixing",
    "flags",
    "freshness",
    "importing",
    "inspecting",
    "kernels",
    "lock_files",
    "locking",
    "locking_all",
    "outdated",
    "pins_from",
    "pruning",
    "recipe_files",
    "recipes",
    "removing",
    "restoring",
    "reviving",
    "tasks",
    "tree",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> ModuleType:
        if name not in __all__:
            raise AttributeError(name)
        return importlib.import_module(f"{__name__}.{name}")
