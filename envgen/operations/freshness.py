"""Whether a lock still answers its recipe."""

from __future__ import annotations

from envgen.context import Context
from envgen.errors import InputError
from envgen.formats.pyproject import DECLARING_FILES
from envgen.formats.text import read_text
from envgen.formats.yamldoc import CONFLICT_MARKER
from envgen.lock import file, generated_check, staleness
from envgen.model.lock import Lock
from envgen.model.recipe import Recipe
from envgen.operations.environments import is_known_to_agree, remember_agreement
from envgen.operations.lock_files import parse_lock, read_lock
from envgen.operations.recipe_files import read_recipe, recipe_name
from envgen.recipe.load import load
from envgen.results import LockStatus


def current_lock(context: Context, name: str, recipe: Recipe) -> Lock | None:
    """The lock, if there is one and it still answers the recipe."""
    path = context.project.lock_file(name)
    if not path.exists() or CONFLICT_MARKER.search(text := read_text(path, file.MAX_LOCK_BYTES)):
        return None
    found = parse_lock(context, text, path)
    reasons = staleness.recipe_changes(recipe, found, context.project.root)
    for reason in reasons:
        context.log.info(f"the lock of {name} is out of date: {reason}")
    return None if reasons else found


def check_lock(context: Context, name: str | None) -> LockStatus:
    project = context.project
    name = recipe_name(project, name)
    recipe = read_recipe(project, name)
    if not project.lock_file(name).exists():
        return LockStatus(name, ("there is no lock",))
    try:
        lock = read_lock(context, name)
    except file.NewerFormat:
        raise
    except InputError as error:
        return LockStatus(name, (f"{error.where}: {error.message}",))
    reasons = staleness.recipe_changes(recipe, lock, project.root) + staleness.file_changes(lock, project.root)
    reasons += generated_check.changes(name, lock, project.lock_dir(name))
    return LockStatus(name, tuple(map(str, reasons)))


def warn_of_recipe_changes(context: Context, name: str) -> None:
    if is_known_to_agree(context, name):
        return
    project, lock = context.project, read_lock(context, name)
    try:
        if not (path := project.find_recipe(name)):
            return
        loaded = load(project, path)
        read = [path, project.lock_file(name), *loaded.parents, *loaded.included]
        reasons = list(map(str, staleness.recipe_changes(loaded.recipe, lock, project.root)))
    except InputError as error:
        reasons = [str(error).partition("\n")[0]]
    if reasons:
        more = f", and {len(reasons) - 1} more" if len(reasons) > 1 else ""
        command = project.command_line("lock", name)
        context.report.warn(
            f"the recipe has changed since it was locked: {reasons[0]}{more}. `{command}` updates the lock"
        )
        return
    folders = [project.root / p.location for each in lock.platforms.values() for p in each.pip if p.is_folder]
    declarations = (folder / each for folder in folders for each in DECLARING_FILES)
    remember_agreement(context, name, [*read, *declarations])
