"""`lock`."""

from __future__ import annotations

import click

from envgen.cli.common import (
    command,
    current_project,
    examples,
    force_option,
    name_argument,
    no_scripts_option,
    open_workspace,
)
from envgen.cli.display import echo
from envgen.cli.rendering import show_lock
from envgen.errors import EnvgenError


def _check(name: str | None) -> None:
    """With no name, every recipe that has a lock."""
    project, workspace = current_project(), open_workspace()
    locked = [each for each in project.locks() if project.find_recipe(each)]
    for each in [name] if name or not locked else locked:
        status = workspace.check_lock(each)
        if not status.ok:
            listed = "".join(f"\n    {reason}" for reason in status.reasons)
            hint = f"run `{project.command_line('lock', status.name)}`"
            raise EnvgenError(f"the lock of {status.name} is out of date:{listed}", hint)
        echo(f"The lock of {status.name} is up to date.")


@command(epilog=examples("envgen lock", "envgen lock lab --update numpy", "envgen lock --check"))
@name_argument
@click.option("--check", is_flag=True, help="Only say whether the lock still fits. Offline; writes nothing.")
@click.option("--update", metavar="PKG", multiple=True, help="Move this package, and only what it forces.")
@click.option("--update-all", is_flag=True, help="Move every package.")
@click.option("--engine", type=click.Choice(["rattler", "conda-lock"]), help="Overrides the recipe's `engine`.")
@no_scripts_option
@force_option
def lock(
    name: str | None,
    check: bool,
    update: tuple[str, ...],
    update_all: bool,
    engine: str | None,
    no_scripts: bool,
    force: bool,
) -> None:
    """Write the lock, moving as little as possible."""
    if check and (update or update_all):
        raise click.UsageError("--check changes nothing, so it cannot go with --update or --update-all")
    if check:
        _check(name)
    else:
        show_lock(
            open_workspace().lock(
                name, update=update, update_all=update_all, engine=engine, run_scripts=not no_scripts, force=force
            )
        )
