"""Finds, reads and writes a project's recipes."""

from __future__ import annotations

import shutil
from pathlib import Path

from envgen.context import Context
from envgen.errors import InputError, InputErrors
from envgen.files import atomic_path, display_path
from envgen.formats.text import MAX_TEXT_BYTES
from envgen.model.recipe import Recipe
from envgen.operations import lock_folder
from envgen.operations.names import only_one
from envgen.project import LOCK_FILE, Project, checked_name
from envgen.recipe.load import load


def lockable_recipes(project: Project) -> list[str]:
    """All but those that are there just to be extended."""
    loaded = {name: load(project, project.recipe_file(name)) for name in project.recipes()}
    parents = {path.stem for each in loaded.values() for path in each.parents}
    used = {*project.locks(), *(each.recipe.pins_from for each in loaded.values())}
    return [name for name in loaded if name not in parents or name in used]


def recipe_name(project: Project, name: str | None, *, option: str = "") -> str:
    """Where none is given: the only recipe, not counting those that are there just to be extended."""
    if name:
        return name
    names = project.recipes()
    return only_one(
        lockable_recipes(project) if len(names) > 1 else names or project.locks(), "recipe", project, option
    )


def read_recipe(project: Project, name: str) -> Recipe:
    return load(project, project.recipe_file(name)).recipe


def write_recipe(project: Project, name: str, text: str) -> Path:
    """Write a new recipe, provided that it reads back without errors."""
    if existing := project.find_recipe(checked_name(name)):
        raise InputError(f"{display_path(existing)} exists already", "edit it, or choose another name")
    path = project.root / "recipes" / f"{name}.yml"
    if len(text.encode()) > MAX_TEXT_BYTES:
        message = f"{display_path(path)} would be larger than the limit of {MAX_TEXT_BYTES >> 20} MiB"
        raise InputError(message, "start from a shorter list of packages")
    with atomic_path(path) as scratch:
        scratch.write_text(text, "utf-8")
        try:
            load(project, scratch)
        except InputErrors as found:
            raise InputErrors([InputError(error.message, error.hint) for error in found.errors]) from None
    return path


def copy_builtin(context: Context, name: str) -> None:
    """Copy a built-in recipe, those that it extends, and its tested lock, unless the project has its own."""
    project, builtin = context.project, Project.builtin()
    source = builtin.find_recipe(checked_name(name))
    if source is None or project.find_recipe(name) or project.lock_file(name).exists():
        return
    texts = {path.name: path.read_text("utf-8") for path in builtin.lock_dir(name).glob("*") if path.is_file()}
    parents = [path for path in load(builtin, source).parents if not project.find_recipe(path.stem)]
    lock_folder.stop_for_handwritten(context, name, texts)
    for path in (*parents, source):
        with atomic_path(project.root / "recipes" / path.name) as scratch:
            shutil.copyfile(path, scratch)
    lock_folder.write_files(context, name, texts, ())
    what = "recipe and its lock" if LOCK_FILE in texts else "recipe"
    context.report.step(f"Copied the built-in {what} to {display_path(project.recipe_file(name))}")
