"""Reads and writes a project's recipes and locks."""

from __future__ import annotations

import shutil
from collections.abc import Mapping
from pathlib import Path

from envgen.context import Context
from envgen.errors import InputError, InputErrors
from envgen.files import atomic_path, display_path, replace_files
from envgen.formats import values
from envgen.formats.text import read_text
from envgen.formats.yamldoc import CONFLICT_MARKER
from envgen.lock import file, generated, staleness
from envgen.model.lock import Lock, Solution
from envgen.model.recipe import Recipe
from envgen.operations.names import only_one
from envgen.project import LOCK_FILE, Project, checked_name
from envgen.recipe.load import load
from envgen.system.platform import host_platform


def recipe_name(project: Project, name: str | None) -> str:
    """Where none is given: the only recipe, not counting those that are there just to be extended."""
    if name:
        return name
    names = project.recipes() or project.locks()
    if len(names) > 1:
        parents = {path.stem for each in names for path in load(project, project.recipe_file(each)).parents}
        names = [each for each in names if each not in parents or each in project.locks()]
    return only_one(names, "recipe", project)


def read_recipe(project: Project, name: str) -> Recipe:
    return load(project, project.recipe_file(name)).recipe


def platform_of(lock: Lock, chosen: str | None) -> str:
    """The chosen platform; else this machine's; else, for reading, the lock's first."""
    if chosen:
        return values.platform(chosen)
    return host_platform() if host_platform() in lock.platforms else next(iter(lock.platforms))


def _parse_lock(context: Context, text: str, path: Path) -> Lock:
    if text not in context.parsed_locks:
        context.parsed_locks[text] = file.loads(text, display_path(path))
    return context.parsed_locks[text]


def read_lock(context: Context, name: str) -> Lock:
    path = context.project.lock_file(name)
    return _parse_lock(context, read_text(path, file.MAX_LOCK_BYTES), path)


def current_lock(context: Context, name: str, recipe: Recipe) -> Lock | None:
    """The lock, if there is one and it still answers the recipe."""
    path = context.project.lock_file(name)
    if not path.exists() or CONFLICT_MARKER.search(text := read_text(path, file.MAX_LOCK_BYTES)):
        return None
    found = _parse_lock(context, text, path)
    reasons = staleness.recipe_changes(recipe, found, context.project.root)
    for reason in reasons:
        context.log.info(f"the lock of {name} is out of date: {reason}")
    return None if reasons else found


def earlier_locks(context: Context, name: str, *, may_discard: bool = False) -> list[Lock]:
    """The lock as it stands; or, after a conflicted merge, each side of it that can be read."""
    path = context.project.lock_file(name)
    sides = file.conflict_sides(read_text(path, file.MAX_LOCK_BYTES)) if path.exists() else []
    locks = []
    for side in sides:
        try:
            locks.append(_parse_lock(context, side, path))
        except InputError as error:
            if isinstance(error, file.NewerFormat) or not (may_discard or len(sides) > 1):
                raise
            context.report.warn(f"{error.where}: {error.message}; its pins are not kept")
    return locks


def write_lock(project: Project, name: str, lock: Lock) -> None:
    folder = project.lock_dir(name)
    texts = {LOCK_FILE: file.dumps(lock), **generated.all_files(name, lock)}
    replace_files(folder, {**dict.fromkeys(generated.present_in(folder)), **texts})


def write_recipe(project: Project, name: str, text: str) -> Path:
    """Write a new recipe, provided that it reads back without errors."""
    if existing := project.find_recipe(checked_name(name)):
        raise InputError(f"{display_path(existing)} exists already", "edit it, or choose another name")
    path = project.root / "recipes" / f"{name}.yml"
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
    texts = {path.name: path.read_text("utf-8") for path in builtin.lock_dir(name).glob("*")}
    parents = [path for path in load(builtin, source).parents if not project.find_recipe(path.stem)]
    for path in (*parents, source):
        with atomic_path(project.root / "recipes" / path.name) as scratch:
            shutil.copyfile(path, scratch)
    replace_files(project.lock_dir(name), texts)
    what = "recipe and its lock" if LOCK_FILE in texts else "recipe"
    context.report.step(f"Copied the built-in {what} to {display_path(project.recipe_file(name))}")


def platforms_to_lock(recipe: Recipe, previous: Mapping[str, Solution]) -> tuple[str, ...]:
    return recipe.platforms or tuple(sorted(previous)) or (host_platform(),)
