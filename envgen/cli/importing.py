"""`import`."""

from __future__ import annotations

import textwrap
from pathlib import Path
from typing import TYPE_CHECKING

import click

from envgen.cli.common import current_project, examples, make_context, read_recipe, spelt
from envgen.cli.display import say
from envgen.errors import EnvgenError, InputError
from envgen.files import display_path, write_text
from envgen.project import Project, checked_name

if TYPE_CHECKING:
    from envgen.importers.imported_recipe import ImportedRecipe


def _report(imported: ImportedRecipe, source: Path) -> None:
    """One entry for each reason, what is unavailable last."""
    grouped: dict[tuple[str, str], dict[str, None]] = {}
    for note in imported.notes:
        file, _, line = note.where.rpartition(":")
        place = f" ({f'line {line}' if file == display_path(source) else note.where})" if file else ""
        grouped.setdefault((note.action, note.why), {})[note.what + place] = None
    for (action, why), things in sorted(grouped.items(), key=lambda item: (item[0][0] == "unavailable", item[0][0])):
        text = f"{', '.join(things)}: {why}"
        lines = textwrap.wrap(text, 106, break_long_words=False, break_on_hyphens=False) if len(things) > 1 else [text]
        say(f"  {action:12}" + f"\n{'':14}".join(lines))


def _keep_pins(project: Project, name: str, imported: ImportedRecipe, source: str) -> None:
    """Write a lock with the source's versions. Failing that, the recipe itself gets them."""
    from envgen.cli.locking import write_lock
    from envgen.install.scratch import ScratchInstaller
    from envgen.lock import diff
    from envgen.model.lock import Lock
    from envgen.solve import locking

    recipe = read_recipe(project, name)
    try:
        if imported.is_locked and "as-of" not in imported.keys:
            made = locking.adopt(recipe, imported.pins)
        else:
            context = make_context(project)
            made = locking.make_lock(
                context, ScratchInstaller(context), locking.LockRequest(recipe, list(imported.pins), imported.pins)
            )
    except EnvgenError as error:
        why = f"no lock could be made, so the recipe pins every version instead: {error.message.splitlines()[0]}"
        imported.note("changed", "the pins", why)
        imported.pin_in_recipe()
        write_text(project.recipe_file(name), imported.recipe_text(source))
        return
    write_lock(project, name, made)
    for change in diff.changes(Lock(recipe, imported.pins), made):
        if change.old and not change.new:
            imported.note("dropped", change.name, "nothing in the recipe needs it")
        elif change.old and change.new and change.old.version != change.new.version:
            moved = f"{change.name} {change.old.version} -> {change.new.version}"
            imported.note("changed", moved, "the old version is unavailable, or does not fit the rest")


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
    from envgen.formats import values
    from envgen.importers import repair
    from envgen.importers import source as sources

    project = current_project()
    if taken := project.find_recipe(checked_name(name)) or next(project.lock_dir(name).glob("envgen.lock"), None):
        raise InputError(f"{display_path(taken)} exists already", "choose another --name")
    imported = sources.read(project.root, source)
    if as_of:
        imported.keys["as-of"] = sources.date_of(make_context(project), source, as_of)
    repair.repair(imported)
    if channel:
        from envgen.importers.availability import move_to_channels

        move_to_channels(imported, make_context(project), list(map(values.source, channel)))
    elif imported.conda and not imported.pins:
        why = "no channel was asked what it has; `--channel conda-forge` does, and repairs"
        imported.note("unchecked", ", ".join(imported.all_channels()), why)
    if not imported.pins:
        repair.apply_catalog(imported)
    path = write_recipe(project, name, imported.recipe_text(label := source.resolve().name))
    if imported.pins:
        _keep_pins(project, name, imported, label)
    say(f"Read {display_path(source)} as {imported.kind}.")
    _report(imported, source)
    also = f" and {display_path(project.lock_file(name))}" if project.lock_file(name).exists() else ""
    if any(note.action == "unavailable" for note in imported.notes):
        raise EnvgenError(
            f"wrote {display_path(path)}{also}, but some of it is unavailable", "edit those entries, listed above"
        )
    say(f"Wrote {display_path(path)}{also}. Next:\n  {spelt('create', name)}")


COMMANDS = (import_source,)
