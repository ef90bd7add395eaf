"""Writes the lock and the files generated beside it, without losing what the user put there."""

from __future__ import annotations

import contextlib
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path

from envgen import folders, ownership
from envgen.context import Context
from envgen.errors import InputError
from envgen.files import digest
from envgen.formats.text import read_text
from envgen.formats.yamldoc import CONFLICT_MARKER
from envgen.lock import file, generated
from envgen.model.lock import Lock
from envgen.operations.lock_files import read_lock
from envgen.ownership import Reason
from envgen.project import LOCK_FILE


def _key(text: str) -> tuple[str, str]:
    """Line ends and spacing, which git and editors change, do not count."""
    return "generated", digest(*text.split())


def _text_of(path: Path) -> str:
    return read_text(path, file.MAX_LOCK_BYTES)


def _may_be_edited(context: Context, name: str, paths: Iterable[Path], texts: Mapping[str, str]) -> list[Path]:
    """The generated files that neither this machine wrote nor follow from the lock. git has both sides of a merge."""
    present = {path: _text_of(path) for path in paths}
    unknown = {
        path: _key(text)
        for path, text in present.items()
        if _key(text) != _key(texts.get(path.name, ""))
        and not CONFLICT_MARKER.search(text)
        and not context.cache.get(*_key(text))
    }
    expected: dict[str, str] = {}
    if unknown:
        with contextlib.suppress(InputError):
            expected = generated.all_files(name, read_lock(context, name))
    return [path for path, key in unknown.items() if key != _key(expected.get(path.name, ""))]


def stop_for_handwritten(context: Context, name: str, names: Iterable[str] = generated.USUAL_NAMES) -> None:
    folder = context.project.lock_dir(name)
    ours = {LOCK_FILE, *generated.present_in(folder)}
    paths = (folder / each for each in names if each not in ours)
    found = {path: Reason.NOT_WRITTEN for path in paths if path.is_dir() or (path.exists() and path.stat().st_size > 0)}
    ownership.stop_for(context, found, "move it elsewhere, since envgen generates a file of that name")


def write_files(context: Context, name: str, texts: Mapping[str, str], outdated: Collection[str]) -> None:
    """`outdated` names generated files, which are deleted unless they are among `texts`."""
    folder = context.project.lock_dir(name)
    stop_for_handwritten(context, name, texts)
    replaced = [folder / each for each in generated.present_in(folder) if each in texts or each in outdated]
    # Each says that it is not to be edited, and `lock` is how one that was is put right, so that does not stop.
    ownership.back_up(context, _may_be_edited(context, name, replaced, texts))
    with contextlib.suppress(OSError):
        for text in (text for each, text in texts.items() if each != LOCK_FILE):
            context.cache.put(True, *_key(text))
    folders.update_texts(folder, texts, [each for each in outdated if each not in texts])


def write_lock(context: Context, name: str, lock: Lock) -> None:
    texts = {LOCK_FILE: file.dumps(lock), **generated.all_files(name, lock)}
    write_files(context, name, texts, generated.present_in(context.project.lock_dir(name)))
