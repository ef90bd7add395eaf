"""Deletes an environment, unless it holds work of the user's."""

from __future__ import annotations

import contextlib
from pathlib import Path

from envgen import interrupts, ownership
from envgen.context import Context
from envgen.files import delete
from envgen.install import checkouts, prefix_files, transaction
from envgen.install.stamp import STATE_DIR
from envgen.ownership import Reason

# They hold the records. If a kill leaves other folders behind, it is still known whose their files are.
_LAST = {"lib": 1, "conda-meta": 2}


def _by_folder(users: list[str], others: list[str]) -> set[Path]:
    """Each of the user's files, or the highest folder above it that holds no other."""
    folders = set(map(Path, {name.rpartition("/")[0] for name in others}))
    shared = {Path(), *folders, *(parent for folder in folders for parent in folder.parents)}
    return {next(each for each in (*reversed(path.parents), path) if each not in shared) for path in map(Path, users)}


def _protect(context: Context, prefix: Path) -> None:
    installed, script_output = prefix_files.InstalledFiles(prefix, prefix), prefix_files.script_output(prefix)
    names = prefix_files.scan(prefix).files
    users = {name for name in names if name not in script_output and not installed.is_installed(name)}
    others = [name for name in names if name not in users]
    others += [str(folder.relative_to(prefix)) for folder in checkouts.in_prefix(prefix)]
    found = {prefix / path: Reason.NOT_WRITTEN for path in _by_folder(sorted(users), others)}
    for folder in checkouts.in_prefix(prefix):
        found |= checkouts.unsaved_work(context, folder)
    ownership.stop_for(context, found, "nothing was removed. Push or move what you want to keep")
    # Damage looks like an edit, and must not stand in the way of starting afresh.
    ownership.back_up(context, [prefix / name for name in others if installed.is_edited(name)])


def remove(context: Context, prefix: Path) -> None:
    state = prefix / STATE_DIR
    with transaction.lock(context, prefix):
        if not context.force:
            _protect(context, prefix)
        with interrupts.deferred():
            (state / "stamp").unlink(missing_ok=True)
            (state / transaction.TRASH).mkdir()
            for entry in sorted(set(prefix.iterdir()) - {state}, key=lambda entry: _LAST.get(entry.name, 0)):
                try:
                    entry.rename(state / transaction.TRASH / entry.name)
                except OSError:  # A read-only folder, or one in a lower layer of a container's image.
                    delete(entry)
        delete(state)
    with contextlib.suppress(OSError):  # A mount point stays.
        prefix.rmdir()
