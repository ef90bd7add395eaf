"""What git knows of a repository's code. With no git, no history or too little time, that is nothing."""

from __future__ import annotations

import contextlib
import datetime
import functools
import os
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from envgen.errors import EnvgenError
from envgen.local_context import LocalContext
from envgen.revive.git import Commit, Git, pathspec
from envgen.solve.dating.history import plausible, today

_CODE = ("*.py", "*.ipynb", ":(exclude)setup.py", ":(exclude)*/setup.py", ":(exclude)doc/", ":(exclude)docs/")
_MOST_COMMITS = 1000


class CodeHistory:
    def __init__(self, context: LocalContext, root: Path) -> None:
        self._context, self._root = context, root

    def _by_people(self, pathspecs: Sequence[str]) -> list[Commit]:
        commits = Git(self._context, self._root).commits(pathspecs, _MOST_COMMITS)
        return [each for each in commits if not each.is_by_bot and plausible(each.day) and each.day <= today()]

    @functools.cached_property
    def top(self) -> Path | None:
        """The folder that has the `.git`."""
        return next((each for each in (self._root, *self._root.parents) if os.path.lexists(each / ".git")), None)

    @functools.cached_property
    def commits(self) -> list[Commit]:
        """Those in which a person changed code."""
        warn = self._context.report.warn
        try:
            if self.top and Git(self._context, self._root).is_shallow():
                warn("this clone is shallow; after `git fetch --unshallow` the code can be dated better")
            return self._by_people(_CODE) if self.top else []
        except EnvgenError as error:
            warn(f"the history cannot be read, so the code is dated without it: {error.message}")
            return []

    @property
    def last_day(self) -> datetime.date | None:
        """Of a commit to code. One commit alone may be a copy of a later day."""
        return max(each.day for each in self.commits) if len(self.commits) > 1 else None

    def last_change(self, file: PurePosixPath) -> datetime.date | None:
        """By a person."""
        with contextlib.suppress(EnvgenError):
            return max((each.day for each in self._by_people([pathspec(file)])), default=None)
        return None

    def unchanged_since(self, day: datetime.date) -> set[PurePosixPath]:
        """The files that are as they were on a day."""
        git = Git(self._context, self._root)
        with contextlib.suppress(EnvgenError):
            if commit := git.output("rev-list", "-1", "--first-parent", f"--before={day}", "HEAD"):
                trees = (git.output("ls-tree", "-r", "-z", each) or "" for each in (commit.strip(), "HEAD"))
                same = set.intersection(*(set(tree.split("\0")) for tree in trees))
                return {PurePosixPath(entry.partition("\t")[2]) for entry in same}
        return set()
