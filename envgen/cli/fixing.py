"""`fix`."""

from __future__ import annotations

import dataclasses
from pathlib import Path

import click

from envgen.cli.common import (
    command,
    current_project,
    examples,
    force_option,
    group_option,
    json_option,
    name_argument,
    open_workspace,
    prefix_option,
)
from envgen.cli.display import echo, echo_json
from envgen.cli.rendering import change_line
from envgen.files import display_path
from envgen.reporting import count
from envgen.results import FixResult
from envgen.workspace.base import FIX_MINUTES, FIX_TIMEOUT, FIX_TRIALS


def _show(result: FixResult, prefix: Path | None, *, has_check: bool) -> None:
    if not result.failure:
        create = current_project().command_line("create", result.name, prefix)
        echo(f"Nothing fails in a fresh environment of {result.name}, so nothing was changed.")
        advice = "" if has_check else " `--check CMD` tries a command too."
        echo(f"If yours is missing or behaves otherwise, run `{create}`.{advice}")
        return
    echo(result.diff.rstrip("\n"))
    for platform in dict.fromkeys(change.platform for change in result.changes):
        echo(f"In the lock for {platform}:")
        echo("\n".join(change_line(change) for change in result.changes if change.platform == platform))
    bounds = ", ".join(bound.name + bound.versions for bound in result.bounds)
    found = f"{result.name} passes with {bounds} ({count(result.trials, 'trial')}, {result.seconds:.0f} s)."
    if result.written:
        echo(f"{found} The recipe, the lock and {display_path(result.prefix)} are updated.")
    else:
        echo(f"{found} Nothing was written; run it without --dry-run for that.")


@command(epilog=examples("envgen fix", 'envgen fix lab --check "python train.py --steps 1"'))
@name_argument
@click.option("--check", metavar="CMD", help="A shell command that must pass too. It runs in every trial.")
@prefix_option
@group_option
@click.option("--trials", metavar="N", default=FIX_TRIALS, show_default=True, help="Give up after this many trials.")
@click.option("--minutes", metavar="M", default=FIX_MINUTES, show_default=True, help="Start no trial after this long.")
@click.option("--timeout", metavar="S", default=FIX_TIMEOUT, show_default=True, help="Seconds for each run of a check.")
@click.option("--dry-run", is_flag=True, help="Find and show the change, but write nothing.")
@json_option
@force_option
def fix(
    name: str | None,
    check: str | None,
    prefix: Path | None,
    groups: tuple[str, ...],
    trials: int,
    minutes: float,
    timeout: float,
    dry_run: bool,
    as_json: bool,
    force: bool,
) -> None:
    """Find package versions that cure a failing environment.

    It tries other releases in a scratch environment, and writes the bounds that work into the recipe.
    """
    result = open_workspace().fix(
        name,
        check=check,
        prefix=prefix,
        groups=groups,
        trials=trials,
        minutes=minutes,
        timeout=timeout,
        dry_run=dry_run,
        force=force,
    )
    if as_json:
        echo_json(dataclasses.asdict(result) | {"recipe": str(result.recipe), "prefix": str(result.prefix)})
    else:
        _show(result, prefix, has_check=bool(check))
