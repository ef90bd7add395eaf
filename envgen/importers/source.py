"""Tells what a source is by its content, and reads it."""

from __future__ import annotations

import re
from pathlib import Path

from envgen.errors import InputError
from envgen.files import MAX_TEXT_BYTES, display_path, read_text
from envgen.formats import requirements, values
from envgen.importers import lists, pinned
from envgen.importers.imported_recipe import ImportedRecipe
from envgen.importers.names import names
from envgen.local_context import LocalContext
from envgen.lock.file import MAX_LOCK_BYTES


def _is_conda_list(text: str) -> bool:
    lines = [line for _, line in requirements.logical_lines(text)]
    rows = sum(bool(re.fullmatch(r"[\w.-]+(=[^=<>\s]+=\S+|\s+\d\S*\s+[\w<>.+]+(\s+\S+)?)", line)) for line in lines)
    if any(re.match(rf"({'|'.join(names().conda_only)})\s*=(?!=)", line) for line in lines):
        return True
    return rows * 2 > len(lines) or "conda create --name" in text[:300]


def read(root: Path, path: Path) -> ImportedRecipe:
    imported = ImportedRecipe(root)
    if path.is_dir():
        if not ((path / "conda-meta").is_dir() or (path / "pyvenv.cfg").is_file()):
            hint = "give the file itself, or a folder with conda-meta or pyvenv.cfg"
            raise InputError(f"{display_path(path)} is a folder, but not an environment", hint)
        imported.kind = "a live environment"
        pinned.read_live(imported, path.resolve())
        return imported
    text = read_text(path, MAX_LOCK_BYTES).replace("\xa0", " ")
    keys = set(re.findall(r"""(?m)(?:^ {0,4}|[{,] *)["']?([a-z-]+)["']? *:(?!//)""", text))
    if {"package", "metadata"} <= keys:
        imported.kind, reader = "a conda-lock file", pinned.read_conda_lock
    elif len(text) > MAX_TEXT_BYTES:
        raise InputError(
            "is larger than the limit of 1 MiB", "check that this is the file you meant", where=display_path(path)
        )
    elif "dependencies" in keys:
        imported.kind, reader = "an environment.yml", lists.read_environment
    elif re.search(r"(?m)^\s*@EXPLICIT\s*$", text):
        imported.kind, reader = "an explicit list", lists.read_explicit
    elif _is_conda_list(text):
        imported.kind, reader = "a conda list", lists.read_conda_list
    else:
        imported.kind, reader = "a requirements file", lists.read_requirements
    reader(imported, path, text)
    if not (imported.conda or imported.pip or imported.pins):
        found = "".join(f"\n    {note.where}: {note.what}" for note in imported.notes[:5])
        hint = "envgen reads environment.yml, requirements, conda's lists, conda-lock.yml and live environments"
        raise InputError(f"no package could be read from it as {imported.kind}{found}", hint, where=display_path(path))
    return imported


def date_of(context: LocalContext, path: Path, as_of: str) -> str:
    """A date as given; or for `git`, that of the file's last commit."""
    if as_of != "git":
        return values.date(as_of)
    done = context.processes.run(["git", "log", "-1", "--format=%cs", "--", path.name], cwd=path.absolute().parent)
    if not done.stdout.strip():
        raise InputError(f"git has no commit of {display_path(path)}", "give a date instead, like --as-of 2021-06-30")
    return done.stdout.strip()
