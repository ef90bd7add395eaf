"""What an operation has to work with: the project, settings, cache, reporter, log, subprocesses and the network."""

from __future__ import annotations

import functools
from typing import TYPE_CHECKING

from envgen.local_context import LocalContext
from envgen.project import Project
from envgen.reporting import Reporter

if TYPE_CHECKING:
    from envgen.model.lock import Lock
    from envgen.sources.client import Sources


class Context(LocalContext):
    def __init__(self, project: Project, reporter: Reporter, *, offline: bool = False) -> None:
        super().__init__(project, reporter, offline=offline)
        # Under their text. One operation may read the same lock several times.
        self.parsed_locks: dict[str, Lock] = {}

    @functools.cached_property
    def sources(self) -> Sources:
        from envgen.sources.client import Sources

        return Sources(self)
