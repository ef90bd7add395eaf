"""Builds a recipe's source into wheels, or writes the kit that does."""

from __future__ import annotations

import contextlib
from pathlib import Path

from envgen.context import Context
from envgen.errors import InputError
from envgen.files import display_path
from envgen.lock.previous import merged_pins
from envgen.model.lock import Lock
from envgen.model.platforms import family
from envgen.model.recipe import Recipe, SourceBuild
from envgen.native import kit, kit_data, kit_tools, receipt, source_build
from envgen.operations.lock_files import earlier_locks
from envgen.operations.lock_folder import stop_for_handwritten
from envgen.operations.locking import LockOptions, relock
from envgen.operations.recipe_files import copy_builtin, read_recipe, recipe_name
from envgen.project import Project
from envgen.results import BuildResult
from envgen.sources import wheel_metadata
from envgen.system.platform import host_platform


def _recipe_with_build(context: Context, name: str, *, for_kit: bool) -> tuple[Recipe, SourceBuild]:
    copy_builtin(context, name)
    recipe = read_recipe(context.project, name)
    if recipe.build is None or (for_kit and not recipe.build.tensorflow):
        raise InputError(f"{name} has no `{'build.tensorflow' if for_kit else 'build'}` section", "see docs/native.md")
    if recipe.build.tensorflow:
        kit.check(recipe)
    return recipe, recipe.build


def _environment_lock(context: Context, name: str, recipe: Recipe) -> Lock:
    return source_build.environment_lock(context, name, recipe, merged_pins(earlier_locks(context, name)))


def write_kit(context: Context, name: str | None, folder: Path) -> BuildResult:
    name = recipe_name(context.project, name)
    recipe, section = _recipe_with_build(context, name, for_kit=True)
    if family(host_platform()) != "linux":
        raise InputError("a kit holds the lock of this machine's platform, which must be Linux", "write it on Linux")
    lock = _environment_lock(context, name, recipe)
    kit.write(context, name, recipe, lock, _commit_built_before(context.project, name, section), folder)
    for warning in kit.warnings(context, recipe, lock):
        context.report.warn(warning)
    return BuildResult(name, folder.absolute(), input_folders=kit.input_folders(context.project, section))


def _commit_built_before(project: Project, name: str, section: SourceBuild) -> str:
    earlier = receipt.read(project, name)
    if earlier and (earlier.build.source, earlier.build.revision) == (section.source, section.revision):
        return earlier.built_from.commit
    return ""


def _check_wheel(wheel: Path) -> None:
    if wheel.suffix != ".whl" or not wheel.is_file() or not wheel_metadata.from_wheel(wheel):
        raise InputError(f"{display_path(wheel)} is not a wheel", "give the path of a whole .whl file")
    if wheel.name.count("-") not in (4, 5):
        raise InputError(f"{display_path(wheel)} is not named like a wheel", "give it the name that it was built with")


def _compile(context: Context, name: str, recipe: Recipe, lock: Lock, work: Path) -> tuple[list[Path], str]:
    """The wheels, and the commit that they are of."""
    section = recipe.build
    assert section
    commands = section.commands
    if section.tensorflow:
        needed = kit_tools.needed_inputs(context, recipe, lock.on(host_platform()))
        source_build.check_inputs(context.project, section, kit_data.load().own_inputs - needed)
        commands = (f"# the kit's build.sh\n{kit.script(recipe)}",)
    earlier_commit = _commit_built_before(context.project, name, section)
    tree, commit = source_build.lay_out_source(context, section, earlier_commit, work / "source")
    return source_build.run(context, section, lock, commands, tree, work), commit


def build(context: Context, name: str | None, wheel: Path | None) -> BuildResult:
    """With `wheel`, that is taken as the result, and nothing is compiled."""
    project = context.project
    name = recipe_name(project, name)
    recipe, section = _recipe_with_build(context, name, for_kit=False)
    if wheel:
        _check_wheel(wheel)
    else:
        # Whether a kit needs its own inputs shows only once its tools are locked.
        source_build.check_inputs(project, section, kit_data.load().own_inputs if section.tensorflow else ())
    receipt.stop_for_edits(context, name)
    stop_for_handwritten(context, name)
    lock, folder = _environment_lock(context, name, recipe), receipt.folder_of(project, name)
    # A wheel of which there is no other copy stays, even if it cannot be locked.
    has_copy = wheel and wheel.resolve().parent != folder.resolve()
    with receipt.undone_on_failure(context, name) if has_copy else contextlib.nullcontext():
        with context.cache.scratch() as work:
            wheels, commit = ([wheel], "") if wheel else _compile(context, name, recipe, lock, work)
            receipt.write(context, name, section, source_build.provenance(project, section, lock, commit), wheels)
        result = BuildResult(name, folder, tuple(folder / each.name for each in wheels))
        context.report.finished(result)
        locked = relock(context, name, recipe, LockOptions(first_pins=lock.platforms))
    context.report.finished(locked)
    return result
