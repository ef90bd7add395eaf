"""`flags` and `build`."""

from __future__ import annotations

import shlex
from pathlib import Path

import click

from envgen.cli.common import (
    capability_option,
    command,
    current_project,
    examples,
    force_option,
    name_argument,
    open_workspace,
    prefix_option,
)
from envgen.cli.display import echo, echo_json
from envgen.cli.rendering import show_stage
from envgen.files import display_path


@command(epilog=examples("envgen flags lab --format make > flags.mk", "envgen flags lab --compute-capability 8.6"))
@name_argument
@prefix_option
@click.option(
    "--format",
    "form",
    type=click.Choice(["json", "make", "shell"]),
    default="json",
    show_default=True,
    help="How to print the flags.",
)
@capability_option
@click.option("--framework", metavar="NAME", help="The framework, such as torch, if there are several.")
@click.option("--python", metavar="PATH", help="For this Python's environment, which envgen need not have made.")
def flags(
    name: str | None,
    prefix: Path | None,
    form: str,
    compute_capability: tuple[str, ...],
    framework: str | None,
    python: str | None,
) -> None:
    """Print the compiler flags for a custom op or extension."""
    found = open_workspace().flags(
        name, prefix=prefix, python=python, framework=framework, compute_capabilities=compute_capability
    )
    if form == "json":
        echo_json(vars(found))
    else:
        click.echo(found.for_make() if form == "make" else found.for_shell(), nl=False)


@command(epilog=examples("envgen build lab", "envgen build tf21-trt7-source --kit kit"))
@name_argument
@click.option(
    "--kit",
    metavar="DIR",
    type=click.Path(path_type=Path),
    help="Only write the files that build TensorFlow in a container, into this folder.",
)
@click.option(
    "--wheel",
    metavar="FILE",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Take this wheel, which the kit built elsewhere.",
)
@force_option
def build(name: str | None, kit: Path | None, wheel: Path | None, force: bool) -> None:
    """Build the recipe's source into a wheel, and lock that."""
    workspace, project = open_workspace(show_stage), current_project()
    if kit and wheel:
        raise click.UsageError("--wheel does not go with --kit")
    if kit:
        written = workspace.write_build_kit(name, kit, force=force)
        folders = list(map(display_path, written.input_folders))
        inputs = ["--build-context", f"inputs={'FOLDER' if folders[1:] else folders[0]}"] if folders else []
        docker = shlex.join(["docker", "build", *inputs, "--output", str(kit / "wheels"), str(kit)])
        adopt = f"{project.command_line('build', written.name)} --wheel {shlex.quote(str(kit))}/wheels/*.whl"
        echo(f"Wrote the kit to {display_path(kit)}. Next:\n  {docker}\n  {adopt}")
    else:
        echo(f"Next:\n  {project.command_line('restore', workspace.build(name, wheel=wheel, force=force).name)}")
