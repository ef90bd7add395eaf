"""`import`."""

from __future__ import annotations

import textwrap
from collections.abc import Sequence
from pathlib import Path

import click

from envgen.cli.common import command, current_project, examples, force_option, open_workspace
from envgen.cli.display import echo
from envgen.errors import EnvgenError, Location
from envgen.files import display_path
from envgen.results import ImportNote


def _place(note: ImportNote, source: Path) -> str:
    if not isinstance(note.where, Location):
        return ""
    return f" (line {note.where.line})" if note.where.file == display_path(source) else f" ({note.where})"


def _show_notes(notes: Sequence[ImportNote], source: Path) -> None:
    """One entry for each reason, what is unavailable last."""
    grouped: dict[tuple[str, str], dict[str, None]] = {}
    for note in notes:
        grouped.setdefault((note.action, note.why), {})[note.what + _place(note, source)] = None
    for (action, why), things in sorted(grouped.items(), key=lambda item: (item[0][0] == "unavailable", item[0][0])):
        text = f"{', '.join(things)}: {why}"
        lines = textwrap.wrap(text, 106, break_long_words=False, break_on_hyphens=False) if len(things) > 1 else [text]
        echo(f"  {action:12}" + f"\n{'':14}".join(lines))


@command(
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
@force_option
def import_source(source: Path, name: str, channel: tuple[str, ...], as_of: str | None, force: bool) -> None:
    """Write a recipe from another tool's file, or from a live environment."""
    result = open_workspace().import_recipe(name, source, channels=channel, as_of=as_of, force=force)
    echo(f"Read {display_path(source)} as {result.kind}.")
    _show_notes(result.notes, source)
    written = " and ".join(display_path(path) for path in (result.recipe, result.lock) if path)
    if not result.ok:
        raise EnvgenError(f"wrote {written}, but some of it is unavailable", "edit those entries, listed above")
    echo(f"Wrote {written}. Next:\n  {current_project().command_line('create', name)}")
