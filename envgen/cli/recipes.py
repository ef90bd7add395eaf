"""`recipes`, `new` and `generate`."""

from __future__ import annotations

import shutil
from pathlib import Path

import click

from envgen.cli.common import (
    current_project,
    examples,
    json_option,
    name_argument,
    read_recipe,
    recipe_name,
    spelt,
)
from envgen.cli.display import reporter, say, say_json, say_table
from envgen.errors import InputError
from envgen.files import atomic_path, display_path, replace_files
from envgen.project import LOCK_FILE, Project, checked_name


def adopt_builtin(project: Project, name: str) -> None:
    """Copy a built-in recipe, those that it extends, and its tested lock, unless the project has its own."""
    from envgen.recipe.load import load

    builtin = Project.builtin()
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
    reporter().step(f"Copied the built-in {what} to {display_path(project.recipe_file(name))}")


@click.command(epilog=examples("envgen recipes"))
@json_option
def recipes(as_json: bool) -> None:
    """List this project's recipes and the built-in ones."""
    project, builtin = current_project(), Project.builtin()
    found = []
    for name in (*project.recipes(), *(name for name in builtin.recipes() if name not in project.recipes())):
        home = project if name in project.recipes() else builtin
        try:
            description = read_recipe(home, name).description
        except InputError:
            description = f"(has errors; `envgen generate {name}` shows them)"
        origin = "project" if home is project else "built-in"
        locked = home.lock_file(name).is_file()
        found.append({"name": name, "origin": origin, "locked": locked, "description": " ".join(description.split())})
    if as_json:
        say_json(found)
    else:
        say_table([str(each[key]) for key in ("name", "origin", "description")] for each in found)


def write_recipe(project: Project, name: str, text: str) -> Path:
    """Write a new recipe, provided that it reads back without errors."""
    from envgen.errors import InputErrors
    from envgen.recipe.load import load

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


@click.command(epilog=examples("envgen new lab --pip 'tensorflow==2.10.*' --conda pandas"))
@click.argument("name")
@click.option("--conda", metavar="SPEC", multiple=True, help="A Conda package. Repeat for more.")
@click.option("--pip", metavar="SPEC", multiple=True, help="A pip requirement. Repeat for more.")
@click.option("--python", metavar="VERSION", help="By default, the newest that the packages support.")
@click.option("--cuda", metavar="VERSION", help="Or `none`. By default, what the framework needs.")
@click.option("--extends", metavar="NAME", help="A recipe to build on.")
def new(
    name: str,
    conda: tuple[str, ...],
    pip: tuple[str, ...],
    python: str | None,
    cuda: str | None,
    extends: str | None,
) -> None:
    """Write a new recipe."""
    from envgen.formats import yamldoc
    from envgen.formats.values import no_secret

    keys = {key: value for key, value in (("extends", extends), ("python", python), ("cuda", cuda)) if value}
    text = yamldoc.dump({**keys, "conda": list(map(no_secret, conda)), "pip": list(map(no_secret, pip))})
    path = write_recipe(current_project(), name, text)
    say(f"Wrote {display_path(path)}. Next:\n  {spelt('create', name)}")


@click.command(epilog=examples("envgen generate lab", "conda env create -f locks/lab/environment.yml"))
@name_argument
def generate(name: str | None) -> None:
    """Write environment.yml and requirements.in, without solving."""
    from envgen.cli.locking import current_lock, previous_pins
    from envgen.lock import generated
    from envgen.plan import inputs, planning
    from envgen.solve.previous import platforms_of

    project = current_project()
    adopt_builtin(project, name := recipe_name(project, name))
    recipe = read_recipe(project, name)
    if lock := current_lock(project, name, recipe):
        found = {platform: solution.inputs for platform, solution in lock.platforms.items()}
    else:
        specs = [planning.plan(recipe, each) for each in platforms_of(recipe, previous_pins(project, name))]
        found = {spec.platform: inputs.before_solving(spec) for spec in specs}
        for choice in dict.fromkeys(choice for spec in specs for choice in spec.choices + spec.bound_reasons):
            reporter().note(f"{choice.value}: {choice.reason}")
        for warning in dict.fromkeys(warning for spec in specs for warning in spec.warnings):
            reporter().warn(warning)
    folder, texts = project.lock_dir(name), generated.input_files(name, recipe, found)
    outdated = [file for file in generated.present_in(folder) if not file.endswith(".txt")]
    replace_files(folder, {**dict.fromkeys(outdated), **texts})
    say("\n".join(display_path(folder / file) for file in texts))


COMMANDS = (recipes, new, generate)
