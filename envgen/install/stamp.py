"""envgen's record inside a prefix: that it made this one, from which lock, and whether it finished."""

from __future__ import annotations

import json
import os
from pathlib import Path
from typing import NamedTuple

from envgen import shortcut
from envgen.errors import EnvgenError, InputError
from envgen.files import digest, display_path, write_text
from envgen.operating_system import LAYOUT
from envgen.version import WRITER

STATE_DIR = shortcut.STATE_DIR


class Stamp(NamedTuple):
    ready: bool = False
    prefix: str = ""
    wanted: str = ""
    lock_sha256: str = ""
    groups: tuple[str, ...] = ()
    listing: str = ""
    # For each overlay package: which file it came from, and the sha256 of its RECORD.
    overlay: dict[str, list[str]] = {}  # noqa: RUF012 - never changed in place
    # Conda's files that a package's own link script changed or removed.
    scripted: tuple[str, ...] = ()
    skipped_scripts: bool = False
    # The sha256 of each overlay file whose wheel's RECORD cannot be relied on for it.
    as_shipped: dict[str, str] = {}  # noqa: RUF012


def wanted(lock_sha256: str, groups: tuple[str, ...], run_code: bool) -> str:
    """Names the outcome of a restore."""
    return digest(WRITER, lock_sha256, str(run_code), *sorted(set(groups)))


def site_packages(prefix: Path) -> list[Path]:
    found = prefix.glob(LAYOUT.site.format(series="*"))
    return sorted(path for path in found if not path.parent.is_symlink() and not path.is_symlink())


def has_python(prefix: Path) -> bool:
    return os.path.exists(prefix / LAYOUT.python)


def listing(prefix: Path) -> str:
    """Changes when pip or conda adds, removes or replaces a package."""
    entries = [
        f"{entry.name} {entry.stat(follow_symlinks=False).st_mtime_ns}"
        for folder in (prefix / "conda-meta", *site_packages(prefix))
        if folder.is_dir()
        for entry in os.scandir(folder)
        if entry.name.endswith((".json", "-info", ".egg-link", ".egg"))
    ]
    return digest(*sorted(entries), str(has_python(prefix)))


def read(prefix: Path, file: str = "stamp") -> Stamp:
    try:
        found = Stamp(**json.loads((prefix / STATE_DIR / file).read_bytes()))
    except (OSError, ValueError, TypeError):
        return Stamp()
    return found._replace(groups=tuple(found.groups), scripted=tuple(found.scripted))


def write(prefix: Path, stamp: Stamp, file: str = "stamp") -> None:
    write_text(prefix / STATE_DIR / file, json.dumps(stamp._asdict()))


def is_current(prefix: Path, outcome: str) -> bool:
    stamp = read(prefix)
    return stamp.ready and (stamp.wanted, stamp.prefix, stamp.listing) == (
        outcome,
        str(prefix),
        listing(prefix),
    )


def is_ours(prefix: Path) -> bool:
    return (prefix / STATE_DIR).is_dir()


def check_ours(prefix: Path) -> None:
    """Refuse a folder that holds anything but an environment of envgen's."""
    if prefix.exists() and (not prefix.is_dir() or any(prefix.iterdir())) and not is_ours(prefix):
        raise InputError(
            f"{display_path(prefix)} holds something that envgen did not make",
            "choose a new or empty folder with --prefix, or move what is there",
        )


def require_ready(prefix: Path, restore_command: str) -> Stamp:
    stamp = read(prefix)
    if not is_ours(prefix):
        problem = "there is no environment"
    elif not stamp.ready:
        problem = "a restore has not finished"
    elif stamp.prefix != str(prefix):
        problem = "the environment was made for another path, and is now"
    else:
        return stamp
    raise EnvgenError(f"{problem} at {display_path(prefix)}", f"run `{restore_command}`")
