"""What the commands share: finding the project, the name and the prefix."""

from __future__ import annotations

import contextlib
import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from envgen.cli.display import reporter
from envgen.context import Context
from envgen.errors import EnvgenError, InputError, did_you_mean
from envgen.files import display_path
from envgen.model.platforms import PLATFORMS
from envgen.project import Project
from envgen.system.platform import host_platform

if TYPE_CHECKING:
    from envgen.model.lock import Lock
    from envgen.model.recipe import Recipe


class Group(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)


def examples(*lines: str) -> str:
    return f"\b\nExample{'s' * (len(lines) > 1)}:\n" + "\n".join(f"  {line}" for line in lines)


def _chosen_root(ctx: click.Context) -> Path | None:
    root: Path | None = ctx.find_root().params.get("root")
    return root


def current_project(ctx: click.Context | None = None) -> Project:
    root = _chosen_root(ctx or click.get_current_context())
    return Project(root) if root else Project.find(Path.cwd())


def _complete(ctx: click.Context, parameter: click.Parameter, start: str) -> list[str]:
    project = current_project(ctx)
    names = {*project.recipes(), *project.locks()}
    if ctx.command.name in ("create", "doctor"):
        names.update(Project.builtin().recipes())
    return sorted(name for name in names if name.startswith(start))


name_argument = click.argument("name", required=False, shell_complete=_complete)
prefix_option = click.option(
    "--prefix",
    "-p",
    metavar="DIR",
    type=click.Path(resolve_path=True, path_type=Path),
    help="Where the environment is, if not in .envgen/NAME.",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
platform_option = click.option("--platform", type=click.Choice(list(PLATFORMS)), help="One of the lock's platforms.")
no_scripts_option = click.option(
    "--no-scripts", is_flag=True, help="Run no package's code: no link scripts, no builds, no checks."
)


def _only(names: list[str], what: str, project: Project) -> str:
    if not names:
        hint = "`envgen recipes` lists the built-in ones, and `envgen create NAME` starts from one"
        raise InputError(f"there is no {what} in {project.root}", hint)
    if len(names) > 1:
        raise InputError(f"this project has several {what}s", f"name one: {', '.join(names)}")
    return names[0]


def recipe_name(project: Project, name: str | None) -> str:
    """Where none is given: the only recipe, not counting those that are there just to be extended."""
    if name:
        return name
    names = project.recipes() or project.locks()
    if len(names) > 1:
        from envgen.recipe.load import load

        parents = {path.stem for each in names for path in load(project, project.recipe_file(each)).parents}
        names = [each for each in names if each not in parents or each in project.locks()]
    return _only(names, "recipe", project)


def lock_name(project: Project, name: str | None) -> str:
    name = name or _only(project.locks() or project.recipes(), "lock", project)
    if not project.lock_file(name).is_file():
        if project.find_recipe(name):
            hint = f"run `{spelt('lock', name)}`, or `{spelt('create', name)}`"
        elif Project.builtin().find_recipe(name):
            hint = f"run `{spelt('create', name)}`"
        else:
            hint = did_you_mean(name, project.locks(), "`envgen recipes` lists what there is")
        raise InputError(f"there is no lock at {display_path(project.lock_file(name))}", hint)
    return name


def environment_name(project: Project, name: str | None, prefix: Path | None) -> str:
    """An environment can be entered or removed even after its lock has gone."""
    if name:
        return name
    made = sorted(path.name for path in project.root.glob(".envgen/*/"))
    return prefix.name if prefix and len(project.locks()) != 1 else _only(project.locks() or made, "lock", project)


def prefix_of(project: Project, name: str, prefix: Path | None) -> Path:
    return prefix or project.prefix(name).resolve()


def spelt(command: str, name: str, prefix: Path | None = None) -> str:
    """A command to suggest, with the options that make it mean this same environment."""
    root = _chosen_root(click.get_current_context())
    words = ["envgen", *(["-C", display_path(root)] if root else []), command, name]
    return shlex.join([*words, *(["--prefix", display_path(prefix)] if prefix else [])])


def read_lock(project: Project, name: str) -> Lock:
    from envgen.lock import file

    return file.read(project.lock_file(name))


def read_recipe(project: Project, name: str) -> Recipe:
    from envgen.recipe.load import load

    return load(project, project.recipe_file(name)).recipe


def make_context(project: Project, *, offline: bool = False) -> Context:
    context = Context(project, reporter(), offline=offline)
    click.get_current_context().find_root().with_resource(_redacting(context))
    return context


@contextlib.contextmanager
def _redacting(context: Context) -> Iterator[None]:
    try:
        yield
    except EnvgenError as error:
        error.redact(context.secrets.redact)
        raise
    finally:
        context.close()


def platform_of(lock: Lock, chosen: str | None) -> str:
    """The chosen platform; else this machine's; else, for reading, the lock's first."""
    return chosen or (host_platform() if host_platform() in lock.platforms else next(iter(lock.platforms)))
