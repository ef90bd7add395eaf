"""Leaves the note of `envgen/shortcut.py` in an environment that is in step."""

from __future__ import annotations

import contextlib
from pathlib import Path

from envgen import shortcut
from envgen.cache import SCRATCH
from envgen.context import Context
from envgen.files import atomic_path, sha256_of_text
from envgen.install import known_environments, launch, project_root, stamp
from envgen.operations.recipe_status import status_and_sources
from envgen.shortcut import Shortcut


def _make(context: Context, name: str, prefix: Path) -> Shortcut | None:
    """Each state is taken before it is judged, so that a change in between spoils the note."""
    project = context.project
    if not project.has_lock(name) or not (sources := status_and_sources(context, name)[1]):
        return None
    note = Shortcut(str(project.root), name, str(prefix), sources)
    note.package_folders = [str(each) for each in (prefix / "conda-meta", *stamp.site_packages(prefix))]
    note.record = [str(each) for each in known_environments.files_of(context, prefix)]
    note.scratch = "" if context.cache.is_read_only else str(context.cache.root / SCRATCH)
    note.for_run, for_restore = note.state_for_run(), note.state_for_restore()

    (status, sources), made = status_and_sources(context, name), stamp.read(prefix)
    lock_sha256 = sha256_of_text(project.lock_file(name))
    is_of_lock = made.ready and (made.prefix, made.lock_sha256) == (str(prefix), lock_sha256)
    if status.stale_reason or sources != note.sources or not is_of_lock or project_root.has_moved(prefix, project.root):
        return None
    if not (set(status.default_groups) <= set(made.groups) and stamp.has_python(prefix)):
        return None
    is_current = stamp.is_current(prefix, stamp.wanted(lock_sha256, tuple(status.default_groups), run_code=True))
    if is_current and known_environments.is_recorded(context, name, prefix, lock_sha256):
        note.for_restore = for_restore
    note.launcher = launch.plain_launcher(prefix)
    return note


def update(context: Context, name: str, prefix: Path, *, for_restore: bool) -> None:
    """Writes only if the note that is there does not serve. An environment that is read-only goes without."""
    there = shortcut.read(str(context.project.root), name, str(prefix))
    if there and (not for_restore or there.for_restore == there.state_for_restore()):
        return
    with contextlib.suppress(OSError):
        if (note := _make(context, name, prefix)) and not (there and vars(there) == vars(note)):
            with atomic_path(prefix / shortcut.FILE) as scratch:
                scratch.write_bytes(note.dumps())
