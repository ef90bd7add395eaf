"""The rule for deleting and overwriting: envgen does it only to what it wrote, unchanged.

Anything else stops the command (`stop_for`). Where stopping would cost more than it saves, or where it cannot be
told whether a file was changed, a copy is kept (`back_up`). `--force` turns both off.
"""

from __future__ import annotations

import enum
import os
import shutil
from collections.abc import Iterable, Mapping
from pathlib import Path

from envgen.errors import InputError
from envgen.files import atomic_path, digest, display_path, sha256_of, write_text
from envgen.local_context import LocalContext

_MAX_NAMED = 10


class Reason(enum.Enum):
    """Why a file or folder is the user's."""

    NOT_WRITTEN = "holds something that envgen did not write"
    EDITED = "has been changed since envgen wrote it"
    INPUT = "is read by a recipe"
    LINK = "is a link of yours, through which a package would be written"
    UNCOMMITTED = "has uncommitted changes"
    UNPUSHED = "has commits that are not pushed"
    WORKTREES = "has other worktrees that need it"
    UNREADABLE_CHECKOUT = "is a checkout that git cannot read"


def stop_for(context: LocalContext, found: Mapping[Path, Reason], advice: str) -> None:
    """Raise, naming each of the user's files, unless there are none or the call is forced."""
    if context.force or not found:
        return
    lines = [f"{display_path(path)} {reason.value}" for path, reason in sorted(found.items())]
    if len(lines) > _MAX_NAMED:
        lines[_MAX_NAMED:] = [f"and {len(lines) - _MAX_NAMED} more"]
    raise InputError("\n       ".join(lines), f"{advice}; --force goes ahead anyway")


def back_up(context: LocalContext, paths: Iterable[Path]) -> None:
    """Copy files and links into the project's `.envgen/.backups/`, and say so."""
    folder = context.project.root / ".envgen" / ".backups"
    for path in () if context.force else paths:
        content = digest(os.readlink(path)) if path.is_symlink() else sha256_of(path)
        copy = folder / f"{content[:8]}-{path.name[-100:]}"
        write_text(folder / ".gitignore", "*\n")
        with atomic_path(copy) as scratch:
            shutil.copyfile(path, scratch, follow_symlinks=False)
        context.report.warn(f"{display_path(path)} may hold changes of yours, so a copy is in {display_path(copy)}")
