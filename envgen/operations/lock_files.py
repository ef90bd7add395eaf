"""Reads a project's locks."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path

from envgen.context import Context
from envgen.errors import InputError
from envgen.files import display_path
from envgen.formats import values
from envgen.formats.text import read_text, tidy
from envgen.lock import file
from envgen.lock.previous import with_moves_of
from envgen.model.lock import Lock, Solution
from envgen.model.recipe import Recipe
from envgen.system import history
from envgen.system.platform import host_platform


def platform_of(lock: Lock, chosen: str | None) -> str:
    """The chosen platform; else this machine's; else, for reading, the lock's first."""
    if chosen:
        return values.platform(chosen)
    return host_platform() if host_platform() in lock.platforms else next(iter(lock.platforms))


def parse_lock(context: Context, text: str, path: Path) -> Lock:
    if text not in context.parsed_locks:
        context.parsed_locks[text] = file.loads(text, display_path(path))
    return context.parsed_locks[text]


def read_lock(context: Context, name: str) -> Lock:
    path = context.project.lock_file(name)
    return parse_lock(context, read_text(path, file.MAX_LOCK_BYTES), path)


def _sides_from_git(context: Context, path: Path, sides: Sequence[str]) -> list[Lock]:
    """git lines up the keys of different packages, so the text between its markers can mix or repeat entries."""
    texts = {stage: tidy(text) for stage, text in history.merge_versions(context.processes, path).items()}
    known = {line for text in texts.values() for line in text.split("\n")}
    if not all(known.issuperset(side.split("\n")) for side in sides):
        return []  # They are of another conflict than this.
    try:
        locks = {stage: parse_lock(context, text, path) for stage, text in texts.items()}
    except InputError:
        return []
    base, ours, theirs = map(locks.get, (1, 2, 3))
    if not (ours and theirs):
        return []
    return [with_moves_of(theirs, ours, base), with_moves_of(ours, theirs, base)] if base else [ours, theirs]


def earlier_locks(context: Context, name: str, *, may_discard: bool = False) -> list[Lock]:
    """The lock as it stands; or, after a conflicted merge, each side of it that can be read."""
    path = context.project.lock_file(name)
    sides = file.conflict_sides(read_text(path, file.MAX_LOCK_BYTES)) if path.exists() else []
    if len(sides) > 1 and (locks := _sides_from_git(context, path, sides)):
        return locks
    locks = []
    for side in sides:
        try:
            locks.append(parse_lock(context, side, path))
        except InputError as error:
            if isinstance(error, file.NewerFormat) or not (may_discard or len(sides) > 1):
                raise
            context.report.warn(f"{error.where}: {error.message}; its pins are not kept")
    return locks


def platforms_to_lock(recipe: Recipe, previous: Mapping[str, Solution]) -> tuple[str, ...]:
    return recipe.platforms or tuple(sorted(previous)) or (host_platform(),)
