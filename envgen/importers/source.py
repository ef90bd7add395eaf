"""Tells what a source is by its content, and reads it."""

from __future__ import annotations

import re
from pathlib import Path

from envgen.errors import InputError
from envgen.files import display_path
from envgen.formats import values
from envgen.formats.text import MAX_TEXT_BYTES, read_text
from envgen.importers.imported_recipe import ImportedRecipe
from envgen.importers.table import KINDS_READ, ImportFormat, Source, all_formats
from envgen.local_context import LocalContext
from envgen.system.history import last_commit_date


def _recognize(path: Path) -> tuple[ImportFormat, Source]:
    is_folder = path.is_dir()
    formats = [each for each in all_formats() if each.is_folder == is_folder]
    source = Source(path)
    if not is_folder:
        source = Source(path, read_text(path, max(each.max_size for each in formats)).replace("\xa0", " "))
    fitting = [each for each in formats if len(source.text) <= each.max_size]
    by_content = [each for each in fitting if each.recognizes(source)]
    by_name = [each for each in fitting if each.file_names and re.fullmatch(each.file_names, path.name.lower())]
    # A project file's own name settles it, unless its content is clearly another project file's.
    project_files = [each for each in by_content if each.file_names]
    if found := [each for each in by_name if each in by_content] or project_files or by_name or by_content:
        return found[0], source
    if is_folder:
        hint = "give the file itself, or a folder with conda-meta or pyvenv.cfg"
        raise InputError(f"{display_path(path)} is a folder, but not an environment", hint)
    hint = "check that this is the file you meant"
    raise InputError(f"is larger than the limit of {MAX_TEXT_BYTES >> 20} MiB", hint, where=display_path(path))


def read(root: Path, path: Path, boundary: Path | None = None) -> ImportedRecipe:
    form, source = _recognize(path)
    imported = ImportedRecipe(root, form.description, boundary=boundary)
    form.read(imported, source)
    if not (imported.conda or imported.pip or imported.pins):
        lost = [note for note in imported.notes if note.action in ("dropped", "unreadable")]
        found = "".join(f"\n    {note.where}: {note.what}  ({note.why})" for note in lost[:5])
        raise InputError(
            f"no package could be read from it as {imported.kind}{found}", KINDS_READ, where=display_path(path)
        )
    return imported


def date_of(context: LocalContext, path: Path, as_of: str) -> str:
    """A date as given; or for `git`, that of the file's last commit."""
    if as_of != "git":
        return values.date(as_of)
    if not (date := last_commit_date(context.processes, path)):
        raise InputError(f"git has no commit of {display_path(path)}", "give a date instead, like --as-of 2021-06-30")
    return date
