"""Reads the history of a repository that is not trusted."""

from __future__ import annotations

import contextlib
import datetime
import re
import subprocess
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from envgen.errors import EnvgenError
from envgen.local_context import LocalContext

_SECONDS = 15
_BOT = re.compile(r"dependabot|renovate|snyk|pyup|depfu|requires\.io|whitesource|\[bot\]|[\W_]bot\b", re.IGNORECASE)
# A person who squashes a bot's pull request may become its author, but the subject stays.
_BOT_SUBJECT = re.compile(r"\[snyk\]|(\w+\(deps(-dev)?\): |\[security\] )?bump \S+ from \d\S* to \d", re.IGNORECASE)


class TooSlow(EnvgenError):
    """A search of the history has used up its time."""


@dataclass(frozen=True)
class Commit:
    hash: str
    # The earlier of its two dates, since rebasing or importing a history renews one of them.
    day: datetime.date
    subject: str
    is_by_bot: bool


def pathspec(file: PurePosixPath) -> str:
    return f":(literal){file}"


def _commit(row: list[str]) -> Commit | None:
    try:
        name, authored, committed, author, subject = row
        day = min(datetime.date.fromisoformat(each[:10]) for each in (authored, committed))
    except ValueError:
        return None
    return Commit(name, day, subject, bool(_BOT.search(author) or _BOT_SUBJECT.match(subject)))


class Git:
    """For `rev-parse`, `rev-list`, `ls-tree` and `cat-file`, which use no diff driver, filter or signature check.

    Raises `EnvgenError` if there is no git, and `TooSlow` once the calls have taken too long in all.
    """

    def __init__(self, context: LocalContext, root: Path) -> None:
        self._context, self._root = context, root
        self._deadline = time.monotonic() + _SECONDS

    def _run(self, *arguments: str) -> subprocess.CompletedProcess[str]:
        too_slow = TooSlow(f"git took more than {_SECONDS} seconds")
        if (seconds := self._deadline - time.monotonic()) <= 0:
            raise too_slow
        env = {name: value for name, value in self._context.settings.environ.items() if not name.startswith("GIT_")}
        # A partial clone would fetch what it lacks, with whatever program its configuration names.
        env |= {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "none"}
        command = ["git", "--no-pager", "-c", "core.fsmonitor=false", *arguments]
        try:
            return self._context.processes.run(command, env=env, cwd=self._root, timeout=seconds)
        except EnvgenError:
            if time.monotonic() >= self._deadline:
                raise too_slow from None
            raise

    @contextlib.contextmanager
    def optional(self, loss: str) -> Iterator[None]:
        """For a search that may fail. If that is for lack of time, `loss` is given as a warning."""
        try:
            yield
        except TooSlow as error:
            self._context.report.warn(f"{loss}: {error.message}")
        except EnvgenError as error:
            self._context.log.info(f"{loss}: {error.message}")

    def output(self, *arguments: str) -> str | None:
        """None if the command fails."""
        done = self._run(*arguments)
        return None if done.returncode else done.stdout

    def is_shallow(self) -> bool:
        """Raises `EnvgenError`, in git's words, if git will not read the repository."""
        done = self._run("rev-parse", "--is-shallow-repository")
        if done.returncode:
            raise EnvgenError(" ".join(done.stderr.split()))
        return done.stdout.strip() == "true"

    def commits(self, pathspecs: Sequence[str], most: int) -> list[Commit]:
        """Those that change the paths, without merges. Each comes before its parents."""
        options = ("--no-merges", "--topo-order", f"--max-count={most}", "--format=%H%x00%aI%x00%cI%x00%an <%ae>%x00%s")
        lines = (self.output("rev-list", *options, "HEAD", "--", *pathspecs) or "").split("\n")
        return [commit for line in lines if (commit := _commit(line.split("\0")))]
