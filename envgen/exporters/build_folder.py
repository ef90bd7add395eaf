"""A folder that envgen exports to. A list of hashes in it tells envgen's files from the user's."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from pathlib import Path

from envgen import folders, ownership
from envgen.context import Context
from envgen.errors import InputError
from envgen.files import display_path, write_text
from envgen.ownership import Reason

# In the format of `sha256sum`. Older releases left it empty.
MARK = ".envgen-export"
_ADVICE = "move what you want to keep, or choose another folder"


def _listed(folder: Path) -> dict[str, str]:
    text = (folder / MARK).read_text("utf-8", "surrogateescape") if (folder / MARK).is_file() else ""
    rows = (line.partition("  ") for line in text.splitlines())
    return {name: sha256 for sha256, _, name in rows if name}


def _unlisted_export(context: Context, folder: Path, new: dict[str, str]) -> dict[str, str]:
    """What an export with no list must have written. Those that change are copied, but for envgen's own code."""
    present = folders.hashes_in(folder)
    found = {name: sha256 for name, sha256 in present.items() if name in new or name.startswith("tool/envgen/")}
    ownership.back_up(
        context, [folder / name for name in found if not name.startswith("tool/envgen/") and found[name] != new[name]]
    )
    return found


@contextlib.contextmanager
def writing(context: Context, path: Path) -> Iterator[Path]:
    """Yield an empty folder, whose files then take the place of the earlier export's."""
    folder = path.resolve()
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{display_path(path)} is not a folder", "choose a new or empty folder")
    is_export = (folder / MARK).is_file()
    if folder.exists() and not is_export and any(folder.iterdir()):
        ownership.stop_for(context, {folder: Reason.NOT_WRITTEN}, "choose a new or empty folder")
    with folders.scratch_beside(folder) as scratch:
        (scratch / MARK).touch()  # So that it is not taken for part of a source folder that it lies in.
        yield scratch
        new = {name: sha256 for name, sha256 in folders.hashes_in(scratch).items() if name != MARK}
        written = _listed(folder) or (_unlisted_export(context, folder, new) if is_export else {})
        ownership.stop_for(context, folders.users_files(folder, written, new), _ADVICE)
        write_text(scratch / MARK, "".join(f"{sha256}  {name}\n" for name, sha256 in new.items()))
        folders.update(folder, scratch, [name for name in folders.unchanged(folder, written) if name not in new])
