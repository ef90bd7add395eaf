"""Solves a recipe, and writes its lock."""

from __future__ import annotations

import contextlib
import dataclasses
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from envgen import operations
from envgen.context import Context
from envgen.errors import Unsolvable
from envgen.formats import values
from envgen.lock import staleness
from envgen.lock.previous import merged_pins
from envgen.model.lock import Lock, Solution
from envgen.model.recipe import Recipe
from envgen.native import receipt
from envgen.operations.deferred_installer import DeferredInstaller
from envgen.operations.inspecting import changes_between, packages_of
from envgen.operations.lock_files import earlier_locks, platforms_to_lock
from envgen.operations.lock_folder import write_lock
from envgen.operations.recipe_files import copy_builtin, read_recipe, recipe_name
from envgen.plan.refusals import MissingLibrary
from envgen.project import Project
from envgen.results import LockResult
from envgen.solve.lock_request import LockRequest
from envgen.solve.locking import make_lock


@dataclass(frozen=True)
class LockOptions:
    update: Sequence[str] = ()
    update_all: bool = False
    engine: str = ""
    run_code: bool = True
    # Added to the lock's platforms, where the recipe names none.
    extra_platforms: Sequence[str] = ()
    # The pins to stay close to, where there is no lock yet.
    first_pins: Mapping[str, Solution] = field(default_factory=dict)
    dry_run: bool = False


@contextlib.contextmanager
def suggesting(context: Context, recipe: Recipe) -> Iterator[None]:
    """Adds to a failed solve what the user may have meant."""
    try:
        yield
    except Unsolvable as error:
        from envgen.operations.hints import suggestions  # noqa: PLC0415 - most solves have no need of it

        suggestions.add_to(error, context, recipe)
        raise


def solve_recipe(
    context: Context,
    name: str,
    recipe: Recipe,
    platforms: Sequence[str],
    pins: Mapping[str, Solution],
    options: LockOptions | None = None,
    *,
    is_up_to_date: bool = False,
) -> Lock:
    """A lock that stays close to the pins. It is not written."""
    options, wheels = options or LockOptions(), receipt.wheels_of(context.project, name, recipe)
    request = LockRequest(
        receipt.with_wheels(recipe, wheels),
        platforms,
        pins,
        options.update,
        options.engine and values.engine(options.engine),
        options.run_code,
        is_up_to_date,
    )
    try:
        made = make_lock(context, DeferredInstaller(context), request)
    except MissingLibrary as refusal:
        # The recipe is not wrong: its sources lack a package, as when a solver finds that.
        error = Unsolvable(refusal.message, refusal.hint)
        error.where = refusal.where
        raise error from None
    return receipt.recorded(made, recipe, wheels)


def _following(
    context: Context,
    name: str,
    recipe: Recipe,
    other: Lock,
    platforms: Sequence[str],
    pins: Mapping[str, Solution],
    options: LockOptions,
) -> Lock:
    def solve(trial: Recipe, platforms: Sequence[str], pins: Mapping[str, Solution], update: Sequence[str]) -> Lock:
        return solve_recipe(context, name, trial, platforms, pins, dataclasses.replace(options, update=update))

    return operations.pins_from.lock_following(context, recipe, other, platforms, pins, options.update, solve)


def solve_again(
    context: Context, name: str, recipe: Recipe, options: LockOptions, other: Lock | None = None
) -> tuple[Lock, LockResult]:
    """The recipe's next lock, and how it differs from the present one. It is not written.

    `other` takes the place of the lock that `pins-from` names.
    """
    project = context.project
    earlier = earlier_locks(context, name, may_discard=options.update_all)
    previous = earlier[0].platforms if len(earlier) == 1 else merged_pins(earlier)
    if recipe == Recipe():
        context.report.warn(f"the recipe of {name} asks for nothing, so the environment is Python and pip alone")
    platforms = recipe.platforms or sorted({*platforms_to_lock(recipe, previous), *options.extra_platforms})
    pins = {} if options.update_all else previous or options.first_pins
    if not (len(earlier) == 1 and staleness.has_only_gained(recipe, earlier[0], project.root)):
        pins = {platform: dataclasses.replace(each, pins_not_taken={}) for platform, each in pins.items()}
    with suggesting(context, recipe):
        if recipe.pins_from:
            other = other or operations.pins_from.other_lock(context, recipe)
            made = _following(context, name, recipe, other, platforms, pins, options)
        else:
            is_up_to_date = len(earlier) == 1 and staleness.pins_still_answer(recipe, earlier[0], project.root)
            made = solve_recipe(context, name, recipe, platforms, pins, options, is_up_to_date=is_up_to_date)
    kept = tuple(platform for platform in made.platforms if earlier and platform in earlier[0].platforms)
    changes = changes_between(earlier[0] if earlier else None, made)
    return made, LockResult(
        name,
        project.lock_file(name),
        tuple(made.platforms),
        tuple(packages_of(made, made.platforms)),
        kept,
        tuple(change for change in changes if options.dry_run or change.platform in kept),
        written=not options.dry_run,
    )


def relock(context: Context, name: str, recipe: Recipe, options: LockOptions) -> LockResult:
    made, result = solve_again(context, name, recipe, options)
    if not options.dry_run:
        write_lock(context, name, made)
    return result


def lock(context: Context, name: str | None, options: LockOptions) -> LockResult:
    name = recipe_name(context.project, name)
    if not options.dry_run:
        copy_builtin(context, name)
    elif not (context.project.find_recipe(name) or context.project.has_lock(name)) and Project.builtin().find_recipe(
        name
    ):
        context.project = Project.builtin()
    return relock(context, name, read_recipe(context.project, name), options)
