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
from envgen.files import display_path, write_text
from envgen.project import LOCK_FILE

TEXT_FORMATS = ("conda-lock", "environment", "explicit", "requirements", "pylock", "cyclonedx")
FORMATS = (*TEXT_FORMATS, "docker", "apptainer", "bundle", "archive")


@click.command(
    epilog=examples(
        "envgen export lab --format conda-lock -o conda-lock.yml",
        "envgen export lab --format docker -o image && docker build image",
        "envgen export lab --format bundle -o lab.bundle",
    )
)
@name_argument
@click.option("--format", "form", type=click.Choice(FORMATS), required=True)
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
    from envgen.exporters import containers, lists, packed
    from envgen.exporters.export import Export
    from envgen.lock.generated import present_in

    project = current_project()
    name = lock_name(project, name)
    lock = read_lock(project, name)
    say_if_recipe_changed(project, name)
    chosen = platform_of(lock, platform)
    platforms = tuple(lock.platforms) if form == "conda-lock" and not platform else (chosen,)
    request = Export(name, lock, make_context(project), chosen, platforms, groups, base_image)
    own = [
        project.lock_dir(each) / file
        for each in project.locks()
        for file in (LOCK_FILE, *present_in(project.lock_dir(each)))
    ]
    if output.resolve() in {path.resolve() for path in (*own, *project.root.glob("recipes/*"))}:
        raise InputError(f"{display_path(output)} is one of the project's own files", "choose another path")
    if str(output) == "-" and form not in TEXT_FORMATS:
        raise click.UsageError(f"`{form}` is not text, so it needs a path")
    if output.is_dir() and form not in ("docker", "apptainer"):
        raise InputError(f"{display_path(output)} is a folder", "give the name of the file to write")
    if form in TEXT_FORMATS:
        texts = (
            lists.conda_lock,
            lists.environment,
            lists.explicit,
            lists.requirements_txt,
            lists.pylock,
            lists.cyclonedx,
        )
        text = texts[TEXT_FORMATS.index(form)](request, output)
        if str(output) == "-":
            click.echo(text, nl=False)
            return
        write_text(output, text)
    else:
        writers = {"docker": containers.write_docker, "apptainer": containers.write_apptainer}
        {**writers, "bundle": packed.write_bundle, "archive": packed.write_archive}[form](request, output)
    say(f"Wrote {display_path(output)} for {', '.join(platforms)}")


COMMANDS = (export,)
