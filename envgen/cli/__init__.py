"""The command line: the only code that prints or exits."""

from __future__ import annotations

import io
import os
import signal
import sys
from pathlib import Path
from typing import NoReturn

import click

from envgen import __version__
from envgen.cli import checking, environments, exporting, housekeeping, importing, locking, native, reading, recipes
from envgen.cli.common import Group, examples
from envgen.errors import EnvgenError
from envgen.redaction import blank_literals


@click.group(
    cls=Group,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog=examples("envgen create tf23-cuda10", "envgen run tf23-cuda10 -- python train.py", "envgen restore"),
)
@click.option(
    "-C",
    "root",
    metavar="DIR",
    type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path),
    help="The project's folder. By default, the nearest one upward that has recipes or locks.",
)
@click.version_option(__version__, message="envgen %(version)s")
def cli(root: Path | None) -> None:
    """Lock and rebuild GPU environments that work: CUDA from Conda, the framework from pip."""


for module in (environments, recipes, locking, reading, checking, importing, exporting, native, housekeeping):
    for command in module.COMMANDS:
        cli.add_command(command)


def _interrupt(number: int, frame: object) -> NoReturn:
    raise KeyboardInterrupt


def run(arguments: list[str]) -> int:
    """Run one command line and return its exit status."""
    try:
        status = cli.main(arguments, prog_name="envgen", standalone_mode=False)
    except EnvgenError as error:
        click.echo(blank_literals(f"error: {error}"), err=True)
        return error.exit_code
    except click.ClickException as error:
        error.show(usage := io.StringIO())
        click.echo(blank_literals(usage.getvalue()), err=True, nl=False)
        return error.exit_code
    except (click.Abort, KeyboardInterrupt):
        click.echo("Interrupted.", err=True)
        return 130
    except OSError as error:
        where = f"{error.filename}: " if error.filename else ""
        hint = "check the path, its permissions and the free space"
        click.echo(blank_literals(f"error: {where}{error.strerror or error}\n  hint: {hint}"), err=True)
        return 1
    return status if isinstance(status, int) else 0


def main() -> NoReturn:
    signal.signal(signal.SIGTERM, _interrupt)
    status = run(sys.argv[1:])
    try:
        sys.stdout.flush()
        sys.stderr.flush()
    finally:
        # rattler's threads can crash an interpreter that is shutting down around them.
        os._exit(status)
