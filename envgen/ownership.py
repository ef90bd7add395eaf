"""The rule for deleting and overwriting: envgen does it only to what it wrote, unchanged.

Anything else stops the command (`stop_for`). Where stopping would cost more than it saves, or where it cannot be
told whether a file was changed, a copy is kept (`back_up`). `--force` turns both off.
"""

from __future__ import annotations

import enum
import shutil
from collections.abc import Iterable, Mapping
from pathlib import Path

from envgen.errors import InputError
from envgen.files import atomic_path, display_path, sha256_of, write_text
from envgen.local_context import LocalContext

_MAX_NAMED = 10


class Reason(enum.Enum):
    """Why a file or folder is the user's."""

    NOT_WRITTEN = "holds something that envgen did not write"
    EDITED = "has been changed since envgen wrote it"
    INPUT = "is read by a recipe"
    UNCOMMITTED = "has uncommitted changes"
    UNPUSHED = "has commits that are not pushed"
    UNREADABLE_CHECKOUT = "is a checkout that git cannot read"


def stop_for(context: LocalContext, found: Mapping[Path, Reason], advice: str) -> None:
    """Raise, naming each of the user's files, unless there are none or the call is forced."""
    if context.force or not found:
        return
    lines = [f"{display_path(path)} {reason.value}" for path, reason in sorted(found.items())]
    if len(lines) > _MAX_NAMED:
        lines[_MAX_NAMED:] = [f"and {len(lines) - _MAX_NAMED} more"]
    raise InputError("\n       ".join(lines), f"{advice}; --force goes ahead anyway")


def back_up(context: LocalContext, paths: Iterable[Path], *, source: Path | None = None) -> None:
    """Copy files into the project's `.envgen/.backups/`, and say so. `source` holds one that is gone already."""
    folder = context.project.root / ".envgen" / ".backups"
    for path in () if context.force else paths:
        copy = folder / f"{sha256_of(source or path)[:8]}-{path.name}"
        write_text(folder / ".gitignore", "*\n")
        with atomic_path(copy) as scratch:
            shutil.copyfile(source or path, scratch)
        context.report.warn(f"{display_path(path)} may have held changes of yours; a copy is in {display_path(copy)}")
