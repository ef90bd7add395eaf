"""Writes a recipe, and where it can a lock, from another tool's file or a live environment."""

from __future__ import annotations

import dataclasses
import itertools
from collections.abc import Sequence
from pathlib import Path

from envgen.context import Context
from envgen.errors import EnvgenError, InputError
from envgen.files import display_path, write_text
from envgen.formats import values
from envgen.importers import repair
from envgen.importers import source as import_source
from envgen.importers.availability import make_lockable, move_to_channels
from envgen.importers.imported_recipe import ImportedRecipe
from envgen.importers.pins_in_recipe import pin_in_recipe
from envgen.importers.projects import lock_python
from envgen.importers.recipe_text import recipe_text
from envgen.install.scratch import ScratchInstaller
from envgen.lock import diff
from envgen.model.lock import Lock
from envgen.operations.lock_folder import stop_for_handwritten, write_lock
from envgen.operations.recipe_files import read_recipe, write_recipe
from envgen.project import LOCK_FILE, checked_name
from envgen.recipe import reader
from envgen.results import ImportResult
from envgen.solve.lock_request import LockRequest
from envgen.solve.locking import make_lock
from envgen.solve.platforms import adopt


def _summary(error: EnvgenError) -> str:
    """Its first line, and the requests that are listed under that."""
    first, *rest = error.message.splitlines()
    listed = (line.strip().partition("  ")[0] for line in itertools.takewhile(lambda each: each[:4].isspace(), rest))
    return f"{first} {', '.join(listed)}".rstrip()


def _keep_pins(context: Context, name: str, imported: ImportedRecipe, label: str, lock_of_rest: Lock | None) -> None:
    """Write a lock with the source's versions. Failing that, the recipe itself gets them.

    `lock_of_rest` lacks the lines that are in the way, and holds the other versions until the user has seen to those.
    """
    project = context.project
    recipe = read_recipe(project, name)
    try:
        if lock_of_rest:
            made = lock_of_rest
        elif imported.is_locked and "as-of" not in imported.keys:
            made = adopt(recipe, imported.pins)
        else:
            made = make_lock(
                context, ScratchInstaller(context), LockRequest(recipe, list(imported.pins), imported.pins)
            )
    except EnvgenError as error:
        why = f"no lock could be made, so the recipe pins every version instead: {_summary(error)}"
        imported.note("changed", "the pins", why)
        pin_in_recipe(imported)
        write_text(project.recipe_file(name), recipe_text(imported, label))
        return
    write_lock(context, name, made)
    unneeded = "nothing that could be locked needs it" if lock_of_rest else "nothing in the recipe needs it"
    late = "is later than `as-of`, " if recipe.as_of else ""
    for change in diff.changes(Lock(recipe, imported.pins), made):
        if change.old and not change.new:
            imported.note("dropped", change.name, unneeded)
        elif change.old and change.new and change.old.version != change.new.version:
            moved = f"{change.name} {change.old.version} -> {change.new.version}"
            imported.note("changed", moved, f"the old version {late}is unavailable, or does not fit the rest")


def import_recipe(
    context: Context, source: Path, name: str, channels: Sequence[str], as_of: str | None, pytorch_index: str | None
) -> ImportResult:
    project = context.project
    if taken := project.find_recipe(checked_name(name)) or next(project.lock_dir(name).glob(LOCK_FILE), None):
        raise InputError(f"{display_path(taken)} exists already", "choose another --name")
    imported = import_source.read(project.root, source)
    if as_of:
        imported.keys["as-of"] = import_source.date_of(context, source, as_of)
    if pytorch_index is not None:
        imported.keys["pytorch-index"] = reader.pytorch_index(pytorch_index)
    lock_python.settle(context, imported)
    repair.repair(imported, will_relax=bool(channels))
    lock_of_rest = None
    if channels:
        move_to_channels(imported, list(map(values.source, channels)))
        lock_of_rest = make_lockable(context, imported)
    elif imported.conda and not imported.pins:
        why = "no channel was asked what it has; `--channel conda-forge` does, and repairs"
        imported.note("unchecked", ", ".join(imported.all_channels()), why)
    if not imported.pins and not any(note.action == "unavailable" for note in imported.notes):
        repair.apply_catalog(imported)
    if imported.pins:
        stop_for_handwritten(context, name)
    label = f"Imported from {source.resolve().name}"
    path = write_recipe(project, name, recipe_text(imported, label))
    if imported.pins:
        _keep_pins(context, name, imported, label, lock_of_rest)
    notes = tuple(dataclasses.replace(note, why=context.secrets.redact(note.why)) for note in imported.notes)
    return ImportResult(
        imported.kind, path, project.lock_file(name) if project.lock_file(name).exists() else None, notes
    )
