"""`lock`."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from envgen.cli.common import (
    current_project,
    examples,
    make_context,
    name_argument,
    no_scripts_option,
    read_lock,
    read_recipe,
    recipe_name,
    spelt,
)
from envgen.cli.display import reporter, say
from envgen.errors import EnvgenError, InputError
from envgen.files import display_path, replace_files
from envgen.project import LOCK_FILE, Project
from envgen.reporting import count, human_size

if TYPE_CHECKING:
    from envgen.model.lock import Lock, Solution
    from envgen.model.recipe import Recipe


def _old_locks(project: Project, name: str, *, may_discard: bool = False) -> list[Lock]:
    """The lock as it stands; or, after a conflicted merge, each side of it that can be read."""
    from envgen.formats.text import read_text
    from envgen.lock import file

    path = project.lock_file(name)
    sides = file.conflict_sides(read_text(path, file.MAX_LOCK_BYTES)) if path.exists() else []
    locks = []
    for side in sides:
        try:
            locks.append(file.loads(side, display_path(path)))
        except InputError as error:
            if isinstance(error, file.NewerFormat) or not (may_discard or len(sides) > 1):
                raise
            reporter().warn(f"{error.where}: {error.message}; its pins are not kept")
    return locks


def previous_pins(project: Project, name: str) -> dict[str, Solution]:
    from envgen.solve.previous import merged_pins

    return merged_pins(_old_locks(project, name))


def current_lock(project: Project, name: str, recipe: Recipe) -> Lock | None:
    """The lock, if there is one and it still answers the recipe."""
    from envgen.formats.text import read_text
    from envgen.formats.yamldoc import CONFLICT_MARKER
    from envgen.lock import file, staleness

    path = project.lock_file(name)
    if not path.exists() or CONFLICT_MARKER.search(text := read_text(path, file.MAX_LOCK_BYTES)):
        return None
    found = file.loads(text, display_path(path))
    return None if staleness.recipe_changes(recipe, found, project.root) else found


def summary(solution: Solution) -> str:
    size = human_size(sum(package.size for package in solution.packages))
    return f"{count(len(solution.conda), 'Conda package')} and {len(solution.pip)} from pip, {size} to download"


def write_lock(project: Project, name: str, lock: Lock) -> None:
    from envgen.lock import file, generated

    folder = project.lock_dir(name)
    texts = {LOCK_FILE: file.dumps(lock), **generated.all_files(name, lock)}
    replace_files(folder, {**dict.fromkeys(generated.present_in(folder)), **texts})


def relock(
    project: Project,
    name: str,
    recipe: Recipe,
    *,
    update: tuple[str, ...] = (),
    update_all: bool = False,
    engine: str = "",
    run_code: bool = True,
    also: tuple[str, ...] = (),
    pins: dict[str, Solution] | None = None,
) -> Lock:
    """Solve, write the lock's files, and say what moved.

    `also` adds platforms where the recipe names none, and `pins` stand in where there is no lock yet.
    """
    from envgen.install.scratch import ScratchInstaller
    from envgen.lock import diff
    from envgen.native import receipt
    from envgen.solve.locking import LockRequest, make_lock
    from envgen.solve.previous import merged_pins, platforms_of

    old = _old_locks(project, name, may_discard=update_all)
    previous = merged_pins(old)
    if recipe == type(recipe)():
        reporter().warn(f"the recipe of {name} asks for nothing, so the environment is Python and pip alone")
    wheels = receipt.wheels_of(project, name, recipe, spelt("build", name))
    context = make_context(project)
    platforms = sorted({*platforms_of(recipe, previous), *(() if recipe.platforms else also)})
    request = LockRequest(
        receipt.with_wheels(recipe, wheels),
        platforms,
        {} if update_all else previous or pins or {},
        update,
        engine,
        run_code,
    )
    made = make_lock(context, ScratchInstaller(context), request)
    made = receipt.recorded(made, recipe, wheels)
    write_lock(project, name, made)
    changes = diff.changes(old[0], made) if old else []
    for platform, solution in made.platforms.items():
        say(f"Locked {name} for {platform}: {summary(solution)}")
        if old and platform in old[0].platforms:
            say("\n".join(f"  {change}" for change in changes if change.platform == platform) or "  nothing moved")
    return made


def _check(project: Project, name: str, recipe: Recipe) -> None:
    from envgen.lock import file, staleness

    try:
        found = read_lock(project, name)
    except file.NewerFormat:
        raise
    except InputError as error:
        reasons = [f"{error.where}: {error.message}" if project.lock_file(name).exists() else "there is no lock"]
    else:
        reasons = staleness.recipe_changes(recipe, found, project.root) + staleness.file_changes(found, project.root)
        reasons += staleness.generated_changes(name, found, project.lock_dir(name))
    if reasons:
        listed = "".join(f"\n    {reason}" for reason in reasons)
        raise EnvgenError(f"the lock of {name} is out of date:{listed}", f"run `{spelt('lock', name)}`")
    say(f"The lock of {name} is up to date.")


@click.command(epilog=examples("envgen lock", "envgen lock lab --update numpy", "envgen lock --check"))
@name_argument
@click.option("--check", is_flag=True, help="Only say whether the lock still fits. Offline; writes nothing.")
@click.option("--update", metavar="PKG", multiple=True, help="Move this package, and only what it forces.")
@click.option("--update-all", is_flag=True, help="Move every package.")
@click.option("--engine", type=click.Choice(["rattler", "conda-lock"]), help="Overrides the recipe's `engine`.")
@no_scripts_option
def lock(
    name: str | None,
    check: bool,
    update: tuple[str, ...],
    update_all: bool,
    engine: str | None,
    no_scripts: bool,
) -> None:
    """Write the lock, moving as little as possible."""
    from envgen.cli.recipes import adopt_builtin

    project = current_project()
    if check and (update or update_all):
        raise click.UsageError("--check changes nothing, so it cannot go with --update or --update-all")
    if check:
        locked = [each for each in project.locks() if project.find_recipe(each)]
        for each in [recipe_name(project, name)] if name or not locked else locked:
            _check(project, each, read_recipe(project, each))
        return
    adopt_builtin(project, name := recipe_name(project, name))
    recipe = read_recipe(project, name)
    relock(
        project,
        name,
        recipe,
        update=update,
        update_all=update_all,
        engine=engine or "",
        run_code=not no_scripts,
    )


COMMANDS = (lock,)
