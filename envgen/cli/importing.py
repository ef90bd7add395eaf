"""`import`."""

from __future__ import annotations

import textwrap
from pathlib import Path
from typing import TYPE_CHECKING

import click

from envgen.cli.common import current_project, examples, make_fetcher, read_recipe, spelt
from envgen.cli.display import say
from envgen.errors import EnvgenError, InputError
from envgen.files import shown, write_text
from envgen.project import Project, checked_name

if TYPE_CHECKING:
    from envgen.importing.harvest import Harvest


def _report(harvest: Harvest, source: Path) -> None:
    """One entry for each reason, what is unavailable last."""
    grouped: dict[tuple[str, str], dict[str, None]] = {}
    for remark in harvest.remarks:
        file, _, line = remark.where.rpartition(":")
        place = f" ({f'line {line}' if file == shown(source) else remark.where})" if file else ""
        grouped.setdefault((remark.action, remark.why), {})[remark.what + place] = None
    for (action, why), things in sorted(grouped.items(), key=lambda item: (item[0][0] == "unavailable", item[0][0])):
        text = f"{', '.join(things)}: {why}"
        lines = textwrap.wrap(text, 106, break_long_words=False, break_on_hyphens=False) if len(things) > 1 else [text]
        say(f"  {action:12}" + f"\n{'':14}".join(lines))


def _keep_pins(project: Project, name: str, harvest: Harvest, source: str) -> None:
    """Write a lock with the source's versions. Failing that, the recipe itself gets them."""
    from envgen.cli.locking import write_lock
    from envgen.lock import diff
    from envgen.lock.model import Lock
    from envgen.solve import locking

    recipe = read_recipe(project, name)
    try:
        if harvest.is_locked and "as-of" not in harvest.keys:
            made = locking.adopt(recipe, harvest.pins)
        else:
            made = locking.make_lock(make_fetcher(project), recipe, harvest.pins, platforms=list(harvest.pins))
    except EnvgenError as error:
        why = f"no lock could be made, so the recipe pins every version instead: {error.message.splitlines()[0]}"
        harvest.remark("changed", "the pins", why)
        harvest.pin_in_recipe()
        write_text(project.recipe_file(name), harvest.recipe_text(source))
        return
    write_lock(project, name, made)
    for change in diff.changes(Lock(recipe, harvest.pins), made):
        if change.old and not change.new:
            harvest.remark("dropped", change.name, "nothing in the recipe needs it")
        elif change.old and change.new and change.old.version != change.new.version:
            moved = f"{change.name} {change.old.version} -> {change.new.version}"
            harvest.remark("changed", moved, "the old version is unavailable, or does not fit the rest")


@click.command(
    "import",
    epilog=examples(
        "envgen import environment.yml --name lab",
        "envgen import environment.yml --name lab --channel conda-forge --as-of git",
        "envgen import ~/miniconda/envs/old --name lab",
    ),
)
@click.argument("source", type=click.Path(exists=True, path_type=Path))
@click.option("--name", required=True, help="The new recipe's name.")
@click.option("--channel", metavar="C", multiple=True, help="Use this channel instead, and move what it lacks to pip.")
@click.option("--as-of", metavar="DATE", help="Resolve as on this day; `git` for the file's last commit.")
def import_source(source: Path, name: str, channel: tuple[str, ...], as_of: str | None) -> None:
    """Write a recipe from another tool's file, or from a live environment."""
    from envgen.cli.recipes import write_recipe
    from envgen.importing import repair
    from envgen.importing import source as sources
    from envgen.recipe import values

    project = current_project()
    if taken := project.find_recipe(checked_name(name)) or next(project.lock_dir(name).glob("envgen.lock"), None):
        raise InputError(f"{shown(taken)} exists already", "choose another --name")
    harvest = sources.read(project.root, source)
    if as_of:
        harvest.keys["as-of"] = sources.date_of(source, as_of)
    repair.repair(harvest)
    if channel:
        from envgen.importing.availability import move_to_channels

        move_to_channels(harvest, make_fetcher(project), list(map(values.source, channel)))
    elif harvest.conda and not harvest.pins:
        why = "no channel was asked what it has; `--channel conda-forge` does, and repairs"
        harvest.remark("unchecked", ", ".join(harvest.all_channels()), why)
    if not harvest.pins:
        repair.apply_catalog(harvest)
    path = write_recipe(project, name, harvest.recipe_text(label := source.resolve().name))
    if harvest.pins:
        _keep_pins(project, name, harvest, label)
    say(f"Read {shown(source)} as {harvest.kind}.")
    _report(harvest, source)
    also = f" and {shown(project.lock_file(name))}" if project.lock_file(name).exists() else ""
    if any(remark.action == "unavailable" for remark in harvest.remarks):
        raise EnvgenError(
            f"wrote {shown(path)}{also}, but some of it is unavailable", "edit those entries, listed above"
        )
    say(f"Wrote {shown(path)}{also}. Next:\n  {spelt('create', name)}")


COMMANDS = (import_source,)
