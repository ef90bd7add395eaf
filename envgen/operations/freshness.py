"""Whether a lock still answers its recipe."""

from __future__ import annotations

import contextlib
from pathlib import Path

from envgen.context import Context
from envgen.errors import InputError
from envgen.formats.pyproject import DECLARING_FILES
from envgen.formats.text import read_text
from envgen.formats.yamldoc import CONFLICT_MARKER
from envgen.lock import drift, file, generated_check, staleness
from envgen.model.lock import Lock
from envgen.model.recipe import Recipe
from envgen.operations.lock_files import parse_lock, read_lock
from envgen.operations.recipe_files import lockable_recipes, read_recipe, recipe_name
from envgen.operations.recipe_status import RecipeStatus
from envgen.recipe.load import load
from envgen.reporting import count
from envgen.results import LockStatus


def _avoidable_drift(context: Context, recipe: Recipe, lock: Lock) -> list[drift.Difference]:
    """Where the lock that `pins-from` names is missing or unreadable, this one is taken as it is."""
    if recipe.pins_from:
        with contextlib.suppress(InputError):
            return drift.between(lock, read_lock(context, recipe.pins_from))
    return []


def current_lock(context: Context, name: str, recipe: Recipe) -> Lock | None:
    """The lock, if there is one and it still answers the recipe."""
    path = context.project.lock_file(name)
    if not path.exists() or CONFLICT_MARKER.search(text := read_text(path, file.MAX_LOCK_BYTES)):
        return None
    found = parse_lock(context, text, path)
    reasons = staleness.recipe_changes(recipe, found, context.project.root)
    for reason in reasons:
        context.log.info(f"the lock of {name} is out of date: {reason}")
    return None if reasons or _avoidable_drift(context, recipe, found) else found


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
    return LockStatus(name, (*map(str, reasons), *_drift(context, recipe, lock)))


def check_locks(context: Context) -> list[LockStatus]:
    names = lockable_recipes(context.project) or [recipe_name(context.project, None)]
    return [check_lock(context, name) for name in names]


def warn_of_pins_not_taken(context: Context, lock: Lock, other: Lock, other_name: str) -> None:
    """Native libraries differ between most systems, so the warning only counts those."""
    for platform in lock.platforms:
        important, libraries = drift.not_taken(lock, other, platform)
        lines = [drift.described([each], other_name) for each in important]
        if libraries:
            context.log.info(f"on {platform}, {drift.described(libraries, other_name, len(libraries))}")
            lines.append(f"{count(len(libraries), 'native package')}, which -v lists")
        if lines:
            context.report.warn("\n    ".join([f"not every pin can be taken on {platform}:", *lines]))


def _drift(context: Context, recipe: Recipe, lock: Lock) -> list[str]:
    """Each version that differs from the lock that `pins-from` names, and need not."""
    if not (other_name := recipe.pins_from):
        return []
    if not context.project.has_lock(other_name):
        return [f"{other_name}, which `pins-from` names, has no lock"]
    try:
        other = read_lock(context, other_name)
    except InputError as error:
        return [f"{error.where}: {error.message}"]
    warn_of_pins_not_taken(context, lock, other, other_name)
    return [drift.described([each], other_name) for each in drift.between(lock, other)]


def read_status(context: Context, name: str) -> tuple[RecipeStatus, list[Path]]:
    """Also returns the files that it rests on, or none where one could not be read."""
    project = context.project
    try:
        if not (path := project.find_recipe(name)):
            return RecipeStatus(), [project.lock_file(name)]
        recipe, parents, included = load(project, path)
    except InputError as error:
        return RecipeStatus(str(error).partition("\n")[0], problem="the recipe cannot be read", is_readable=False), []
    status = RecipeStatus("", recipe.auto_sync, recipe.default_groups)
    try:
        lock = read_lock(context, name)
        reasons = staleness.recipe_changes(recipe, lock, project.root)
    except InputError as error:
        return status._replace(stale_reason=str(error).partition("\n")[0], problem="the lock cannot be read"), []
    if reasons:
        more = f", and {len(reasons) - 1} more" if len(reasons) > 1 else ""
        status = status._replace(stale_reason=f"{reasons[0]}{more}")
    elif apart := _avoidable_drift(context, recipe, lock):
        reason = drift.described(apart[:1], recipe.pins_from)
        status = status._replace(stale_reason=reason, problem=f"the lock has drifted from that of {recipe.pins_from}")
    followed = [project.lock_file(recipe.pins_from)] if recipe.pins_from else []
    folders = [project.root / p.location for each in lock.platforms.values() for p in each.pip if p.is_folder]
    declarations = (folder / each for folder in folders for each in DECLARING_FILES)
    return status, [path, project.lock_file(name), *parents, *included, *followed, *declarations]
