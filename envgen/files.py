"""Writes files whole or not at all, and hashes them."""

from __future__ import annotations

import contextlib
import glob
import hashlib
import os
import shutil
import time
from collections.abc import Iterator, Mapping
from pathlib import Path

from envgen.errors import InputError

_ABANDONED_AFTER_SECONDS = 3600


def display_path(path: Path) -> str:
    """The shorter of a path's relative and absolute spellings."""
    try:
        return min(os.path.relpath(path), str(path), key=len)
    except (OSError, ValueError):
        return str(path)


@contextlib.contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
    """Yield a scratch name beside `path`, which takes its place only if the block finishes."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{path.name}.{os.urandom(4).hex()}.part")
    try:
        yield scratch
        os.replace(scratch, path)
    finally:
        scratch.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with atomic_path(path) as scratch:
        scratch.write_bytes(text.encode("utf-8", "surrogateescape"))


def _exchange(first: Path, second: Path) -> bool:
    """Swap two paths in one step, where the system and the file system can."""
    import ctypes  # noqa: PLC0415 - `run` replaces no folder

    names, at_cwd, exchange = (os.fsencode(first), os.fsencode(second)), -100, 2
    if os.name != "posix":
        return False
    if hasattr(libc := ctypes.CDLL(None), "renameat2"):
        return bool(libc.renameat2(at_cwd, names[0], at_cwd, names[1], exchange) == 0)
    return hasattr(libc, "renamex_np") and bool(libc.renamex_np(*names, exchange) == 0)


@contextlib.contextmanager
def _beside(folder: Path) -> Iterator[Path]:
    """An empty scratch folder next to this one. One that a killed run left is cleared."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    for stale in folder.parent.glob(f".{glob.escape(folder.name)}.*.part"):
        if time.time() - stale.stat().st_mtime > _ABANDONED_AFTER_SECONDS:
            shutil.rmtree(stale, ignore_errors=True)
    scratch = folder.with_name(f".{folder.name}.{os.urandom(4).hex()}.part")
    scratch.mkdir()
    try:
        yield scratch
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


@contextlib.contextmanager
def replacing_folder(folder: Path, mark: str) -> Iterator[Path]:
    """Yield an empty folder that then takes this one's place. A folder without the file `mark` is refused."""
    folder = folder.resolve()
    if folder.exists() and not (folder.is_dir() and ((folder / mark).exists() or not any(folder.iterdir()))):
        raise InputError(
            f"{display_path(folder)} holds something that envgen did not write", "choose a new or empty folder"
        )
    with _beside(folder) as scratch, _beside(folder) as old:
        yield scratch
        if not (folder.exists() and _exchange(scratch, folder)):
            if folder.exists():
                folder.replace(old)
            scratch.rename(folder)


def replace_files(folder: Path, texts: Mapping[str, str | None]) -> None:
    """Replace several files of a folder as one, deleting those given as None and keeping all others."""
    folder = folder.resolve()
    present = {name: (folder / name).read_bytes() if (folder / name).is_file() else None for name in texts}
    changed = {name: text for name, text in texts.items() if (text and text.encode()) != present[name]}
    if not changed:
        return
    with _beside(folder) as scratch:
        for name, text in changed.items():
            if text is not None:
                (scratch / name).write_bytes(text.encode())
        if not folder.exists():
            scratch.rename(folder)
            return
        # A shell that stands in the folder would be left in a deleted one.
        if not Path.cwd().is_relative_to(folder):

            def replaced(parent: str, names: list[str]) -> list[str]:
                return list(changed) if Path(parent) == folder else []

            shutil.copytree(folder, scratch, symlinks=True, ignore=replaced, dirs_exist_ok=True)
            if _exchange(scratch, folder):
                return
        for name, text in changed.items():
            if text is None:
                (folder / name).unlink()
            else:
                (scratch / name).replace(folder / name)


def read_chunks(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        while chunk := file.read(1 << 20):
            yield chunk


def sha256_of(path: Path) -> str:
    found = hashlib.sha256()
    for chunk in read_chunks(path):
        found.update(chunk)
    return found.hexdigest()


def digest(*parts: str) -> str:
    return hashlib.sha256("\0".join(parts).encode("utf-8", "surrogateescape")).hexdigest()
