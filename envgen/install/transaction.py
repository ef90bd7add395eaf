"""Makes a change to a prefix all or nothing, and lets one process at a time make one.

A working prefix is first copied, by hard links, into its state folder. Each step afterwards is a rename or
can be repeated, so after a failure, or on the run after a kill, the copy can always be put back.
"""

from __future__ import annotations

import contextlib
import errno
import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from filelock import FileLock, Timeout

from envgen.files import display_path
from envgen.install import stamp
from envgen.install.stamp import STATE_DIR
from envgen.reporting import Reporter

_COPYING, _KEPT, _RETURNING = "copying", "kept", "returning"
_KEPT_STAMP = "kept-stamp"
# Older releases lock the same file.
_LOCK_FILE = "turn"


def delete(path: Path) -> None:
    """Remove a file, link or folder, including folders that a package made read-only."""
    if not path.is_dir() or path.is_symlink():
        path.unlink(missing_ok=True)
        return
    try:
        shutil.rmtree(path)
    except PermissionError:
        for folder, _, _ in os.walk(path):
            os.chmod(folder, 0o700)
        shutil.rmtree(path)


def _link_tree(source: str, target: str) -> None:
    os.mkdir(target)
    for entry in os.scandir(source):
        if entry.is_symlink():
            os.symlink(os.readlink(entry.path), f"{target}/{entry.name}")
        elif not entry.is_dir():
            os.link(entry.path, f"{target}/{entry.name}")
        elif entry.name != STATE_DIR:
            _link_tree(entry.path, f"{target}/{entry.name}")
    shutil.copymode(source, target)


def _empty(prefix: Path) -> None:
    for entry in prefix.iterdir():
        if entry.name != STATE_DIR:
            delete(entry)


def _roll_back(prefix: Path) -> None:
    state = prefix / STATE_DIR
    if (state / _KEPT).is_dir() and not stamp.read(prefix).ready:
        _empty(prefix)
        (state / _KEPT).rename(state / _RETURNING)
    if (state / _RETURNING).is_dir():
        for entry in (state / _RETURNING).iterdir():
            entry.rename(prefix / entry.name)
        with contextlib.suppress(FileNotFoundError):
            (state / _KEPT_STAMP).replace(state / "stamp")
    for leftover in (_COPYING, _KEPT, _RETURNING, _KEPT_STAMP):
        delete(state / leftover)


@contextlib.contextmanager
def lock(prefix: Path, report: Reporter) -> Iterator[None]:
    """Wait for other runs on this prefix, and undo what a killed one left half done."""
    stamp.check_ours(prefix)
    (prefix / STATE_DIR).mkdir(parents=True, exist_ok=True)
    file_lock = FileLock(prefix / STATE_DIR / _LOCK_FILE)
    try:
        file_lock.acquire(timeout=0)
    except Timeout:
        report.step(f"Waiting for another envgen to finish with {display_path(prefix)}")
        file_lock.acquire()
    try:
        _roll_back(prefix)
        yield
    finally:
        file_lock.release()


@contextlib.contextmanager
def changing(prefix: Path, report: Reporter, *, keep_copy: bool) -> Iterator[None]:
    """The block ends by writing a ready stamp. If it does not get that far, the old prefix comes back."""
    state, before = prefix / STATE_DIR, stamp.read(prefix)
    if before.ready and not keep_copy:
        # Only scripts and links change, which the next restore writes again whatever it finds.
        stamp.write(prefix, before._replace(wanted=""))
        yield
        return
    try:
        if before.ready:
            stamp.write(prefix, before, _KEPT_STAMP)
            try:
                _link_tree(str(prefix), str(state / _COPYING))
                (state / _COPYING).rename(state / _KEPT)
            except OSError as error:
                if error.errno in (errno.ENOSPC, errno.EDQUOT):
                    raise
                report.warn("no hard links here, so a failure from now on cannot be undone, only finished")
        stamp.write(prefix, before._replace(ready=False))
        yield
    finally:
        _roll_back(prefix)


def remove(prefix: Path, report: Reporter) -> None:
    with lock(prefix, report):
        (prefix / STATE_DIR / "stamp").unlink(missing_ok=True)
        _empty(prefix)
        delete(prefix / STATE_DIR)
    with contextlib.suppress(OSError):  # A mount point stays.
        prefix.rmdir()
