"""`export`."""

from __future__ import annotations

from pathlib import Path

import click

from envgen.cli.common import (
    current_project,
    examples,
    lock_name,
    make_context,
    name_argument,
    platform_of,
    platform_option,
    read_lock,
)
from envgen.cli.display import say
from envgen.cli.environments import group_option, say_if_recipe_changed
from envgen.errors import InputError
from envgen.exporters import table
from envgen.files import display_path, write_text
from envgen.project import LOCK_FILE


@click.command(
    epilog=examples(
        "envgen export lab --format conda-lock -o conda-lock.yml",
        "envgen export lab --format docker -o image && docker build image",
        "envgen export lab --format bundle -o lab.bundle",
    )
)
@name_argument
@click.option("--format", "form", type=click.Choice(table.format_names()), required=True)
@click.option(
    "--output", "-o", metavar="PATH", required=True, type=click.Path(path_type=Path), help="`-` prints a text format."
)
@platform_option
@group_option
@click.option("--base-image", metavar="IMAGE", default="", help="For a container: the image to put the environment in.")
def export(
    name: str | None, form: str, output: Path, platform: str | None, groups: tuple[str, ...], base_image: str
) -> None:
    """Write the lock in another tool's format, or as a container, bundle or archive."""

    from envgen.exporters.export import Export
    from envgen.lock.generated import present_in

    project = current_project()
    name = lock_name(project, name)
    lock = read_lock(project, name)
    say_if_recipe_changed(project, name)
    chosen = platform_of(lock, platform)
    writer = table.load_format(form)
    platforms = (
        tuple(lock.platforms)
        if isinstance(writer, table.TextFormat) and writer.all_platforms and not platform
        else (chosen,)
    )
    request = Export(name, lock, make_context(project), chosen, platforms, groups, base_image)
    own = [
        project.lock_dir(each) / file
        for each in project.locks()
        for file in (LOCK_FILE, *present_in(project.lock_dir(each)))
    ]
    if output.resolve() in {path.resolve() for path in (*own, *project.root.glob("recipes/*"))}:
        raise InputError(f"{display_path(output)} is one of the project's own files", "choose another path")
    if str(output) == "-" and not isinstance(writer, table.TextFormat):
        raise click.UsageError(f"`{form}` is not text, so it needs a path")
    if output.is_dir() and not (isinstance(writer, table.PathFormat) and writer.is_folder):
        raise InputError(f"{display_path(output)} is a folder", "give the name of the file to write")
    if isinstance(writer, table.TextFormat):
        text = writer.render(request, output)
        if str(output) == "-":
            click.echo(text, nl=False)
            return
        write_text(output, text)
    else:
        writer.write(request, output)
    say(f"Wrote {display_path(output)} for {', '.join(platforms)}")


COMMANDS = (export,)
