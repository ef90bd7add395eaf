"""Finds the bounds that make an environment work, and writes the recipe, the lock and the environment as one."""

from __future__ import annotations

import difflib
import functools
import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from envgen.context import Context
from envgen.errors import InputError
from envgen.files import display_path
from envgen.fix.finding import Finder
from envgen.fix.trials import Budget
from envgen.formats.text import tidy
from envgen.install import stamp
from envgen.lock.previous import merged_pins
from envgen.model.lock import Lock
from envgen.model.recipe import Recipe
from envgen.operations import recipe_changes
from envgen.operations.environments import RestoreOptions
from envgen.operations.freshness import current_lock
from envgen.operations.inspecting import changes_between
from envgen.operations.lock_files import earlier_locks, platforms_to_lock
from envgen.operations.locking import solve_recipe, suggesting
from envgen.operations.recipe_files import recipe_name
from envgen.recipe.editing import RecipeFile
from envgen.results import FixResult, FoundBound
from envgen.system.platform import host_platform


@dataclass(frozen=True)
class FixOptions:
    check: str | None
    prefix: Path | None
    groups: tuple[str, ...]
    trials: int
    minutes: float
    timeout: float
    dry_run: bool
    # Commands of envgen's own that must pass too, each with what to call it.
    own_checks: Mapping[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        check_search_options(self.check, trials=self.trials, minutes=self.minutes, timeout=self.timeout)


def check_search_options(check: str | None, **limits: object) -> None:
    for name, value in limits.items():
        if isinstance(value, bool) or not isinstance(value, int | float) or math.isnan(value) or value <= 0:
            raise InputError(f"`{name}` must be a number above 0", f"leave `{name}` out for the default")
    if check is not None and (not check.strip() or "\0" in check):
        raise InputError("the check is not a command", 'give one, as in --check "python train.py"')


def _starting_lock(context: Context, name: str, recipe: Recipe) -> Lock:
    """The lock that `create` would restore. It is not written."""
    found = current_lock(context, name, recipe)
    if found is None or not (recipe.platforms or host_platform() in found.platforms):
        previous = merged_pins(earlier_locks(context, name))
        platforms = recipe.platforms or sorted({*platforms_to_lock(recipe, previous), host_platform()})
        with suggesting(context, recipe):
            found = solve_recipe(context, name, recipe, platforms, previous)
    return found


def _diff(old: RecipeFile, new: RecipeFile) -> str:
    before, after = (tidy(each.text).splitlines() for each in (old, new))
    label = display_path(old.path)
    return "".join(f"{line}\n" for line in difflib.unified_diff(before, after, label, label, n=2, lineterm=""))


def fix(context: Context, name: str | None, options: FixOptions) -> FixResult:
    project, budget = context.project, Budget(options.trials, options.minutes)
    name = recipe_name(project, name)
    file, prefix = recipe_changes.open_recipe(project, name), project.prefix(name, options.prefix)
    if not options.dry_run:
        recipe_changes.check_writable(context, name, file, prefix)
    installed = (group for group in stamp.read(prefix).groups if group in file.recipe.groups)
    groups = tuple(sorted({*options.groups, *installed, *file.recipe.default_groups}))
    lock = _starting_lock(context, name, file.recipe)
    finder = Finder(context, functools.partial(solve_recipe, context, name), budget, groups)
    finding = finder.find(file, lock, options.check, options.timeout, options.own_checks)
    if finding is None:
        return FixResult(name, file.path, prefix, seconds=round(budget.seconds, 1))
    if not options.dry_run:
        recipe_changes.apply(context, name, finding.file, finding.lock, RestoreOptions(options.prefix, groups))
    return FixResult(
        name,
        file.path,
        prefix,
        str(finding.failure),
        tuple(FoundBound(each.name, each.manager, each.clause, each.reason) for each in finding.bounds),
        context.secrets.redact(_diff(file, finding.file)),
        tuple(changes_between(lock, finding.lock)),
        not options.dry_run,
        budget.trials,
        round(budget.seconds, 1),
    )
