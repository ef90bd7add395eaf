"""The command line: the only code that prints or exits. Each command parses options, calls `Workspace`, and renders."""

from __future__ import annotations

import gc
import importlib
import io
import os
import signal
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NoReturn

import click

from envgen.cli.common import Invocation, examples, verbose_option
from envgen.errors import EnvgenError, from_os_error
from envgen.operating_system import OS
from envgen.redaction import blank_literals
from envgen.version import __version__

# Each command's module and function, in the order of the help. A module loads when one of its commands is used.
_COMMANDS = {
    "create": ("create", "create"),
    "restore": ("environments", "restore"),
    "run": ("running", "run"),
    "task": ("tasks", "task"),
    **{name: ("running", name) for name in ("shell", "activate")},
    "remove": ("environments", "remove"),
    **{name: ("notebooks", name) for name in ("envs", "kernel")},
    **{name: ("recipes", name) for name in ("recipes", "new", "generate")},
    **{name: ("adding", name) for name in ("add", "drop")},
    "lock": ("locking", "lock"),
    "list": ("reading", "list_packages"),
    **{name: ("reading", name) for name in ("why", "diff")},
    "tree": ("tree", "tree"),
    "outdated": ("outdated", "outdated"),
    "audit": ("auditing", "audit"),
    **{name: ("checking", name) for name in ("doctor", "verify")},
    "fix": ("fixing", "fix"),
    "revive": ("reviving", "revive"),
    "import": ("importing", "import_source"),
    "export": ("exporting", "export"),
    **{name: ("native", name) for name in ("flags", "build")},
    **{name: ("housekeeping", name) for name in ("cache", "completion")},
}


class _Commands(Mapping[str, click.Command]):
    def __getitem__(self, name: str) -> click.Command:
        module, function = _COMMANDS[name]
        found: click.Command = getattr(importlib.import_module(f"envgen.cli.{module}"), function)
        return found

    def __iter__(self) -> Iterator[str]:
        return iter(_COMMANDS)

    def __len__(self) -> int:
        return len(_COMMANDS)


class _Group(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)


@click.group(
    cls=_Group,
    commands=_Commands(),
    params=[verbose_option()],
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
    """Lock and rebuild GPU environments that work: CUDA from Conda, the framework from pip.

    A recipe (recipes/NAME.yml) says what you want, its lock (locks/NAME/) records the exact packages, and its
    environment (.envgen/NAME/) is where they are installed. Where a project has one recipe, NAME can be left out.
    """


def _interrupt(number: int, frame: object) -> NoReturn:
    raise KeyboardInterrupt


def _fail(error: EnvgenError) -> int:
    click.echo(blank_literals(f"error: {error}"), err=True)
    return error.exit_code


def run(arguments: list[str]) -> int:
    """Run one command line and return its exit status."""
    invocation = Invocation()
    try:
        status = cli.main(arguments, prog_name="envgen", standalone_mode=False, obj=invocation)
    except EnvgenError as error:
        return _fail(error)
    except click.ClickException as error:
        error.show(usage := io.StringIO())
        click.echo(blank_literals(usage.getvalue()), err=True, nl=False)
        return error.exit_code
    except (click.Abort, KeyboardInterrupt):
        click.echo("Interrupted.", err=True)
        return 130
    except OSError as error:
        return _fail(from_os_error(error))
    except Exception as error:
        invocation.verbosity.report_bug(error)
        return 1
    finally:
        invocation.cleanup.close()
    return status if isinstance(status, int) else 0


def main() -> NoReturn:
    # A command makes objects by the hundred thousand and few cycles. By default, looking for those takes a tenth of it.
    gc.set_threshold(1_000_000, 20, 100)
    for number in OS.stop_signals:
        if number == signal.SIGTERM or signal.getsignal(number) != signal.SIG_IGN:  # As SIGHUP is under nohup.
            signal.signal(number, _interrupt)
    if isinstance(sys.stdout, io.TextIOWrapper) and sys.stdout.errors == "strict":
        # A pipe on Windows has a code page, which lacks most letters.
        sys.stdout.reconfigure(errors="backslashreplace")
    status = run(sys.argv[1:])
    try:
        sys.stdout.flush()
        sys.stderr.flush()
    finally:
        # After Ctrl-C, a download or a solve may still be running on a thread that an orderly exit would wait for.
        os._exit(status)
