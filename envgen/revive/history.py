"""What git knows of a repository's code. With no git, no history or too little time, that is nothing."""

from __future__ import annotations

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


def _by_people(git: Git, pathspecs: Sequence[str]) -> list[Commit]:
    """Among the latest commits. It looks further back until it has two, since one alone is not taken for a history."""
    most = _MOST_COMMITS
    while True:
        commits = git.commits(pathspecs, most)
        found = [each for each in commits if not each.is_by_bot and plausible(each.day) and each.day <= today()]
        if len(found) > 1 or len(commits) < most:
            return found
        most *= 10


class CodeHistory:
    def __init__(self, context: LocalContext, root: Path) -> None:
        self._context, self._root = context, root

    def _git(self) -> Git:
        """With its own allowance of time."""
        return Git(self._context, self._root)

    @functools.cached_property
    def top(self) -> Path | None:
        """The folder that has the `.git`."""
        return next((each for each in (self._root, *self._root.parents) if os.path.lexists(each / ".git")), None)

    @functools.cached_property
    def commits(self) -> list[Commit]:
        """Those in which a person changed code."""
        warn = self._context.report.warn
        try:
            if self.top and self._git().is_shallow():
                warn("this clone is shallow; after `git fetch --unshallow` the code can be dated better")
            return _by_people(self._git(), _CODE) if self.top else []
        except EnvgenError as error:
            warn(f"the history cannot be read, so the code is dated without it: {error.message}")
            return []

    @property
    def last_day(self) -> datetime.date | None:
        """Of a commit to code. One commit alone may be a copy of a later day."""
        return max(each.day for each in self.commits) if len(self.commits) > 1 else None

    def last_change(self, file: PurePosixPath) -> datetime.date | None:
        """By a person."""
        git = self._git()
        with git.optional(f"the last change to {file} is not known"):
            return max((each.day for each in _by_people(git, [pathspec(file)])), default=None)
        return None

    def unchanged_since(self, day: datetime.date) -> set[PurePosixPath]:
        """The files that are as they were on a day."""
        git = self._git()
        with git.optional(f"the code's age is not compared with {day}, so its date may be too late"):
            if commit := git.output("rev-list", "-1", "--first-parent", f"--before={day}", "HEAD"):
                trees = (git.output("ls-tree", "-r", "-z", each) or "" for each in (commit.strip(), "HEAD"))
                same = set.intersection(*(set(tree.split("\0")) for tree in trees))
                return {PurePosixPath(entry.partition("\t")[2]) for entry in same}
        return set()
