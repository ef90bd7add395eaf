"""Progress on stderr, as bars on a terminal and plain lines in a log; and tables on stdout."""

from __future__ import annotations

import contextlib
import json
import os
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

import click

from envgen.redaction import blank_literals
from envgen.reporting import Reporter, human_size

if TYPE_CHECKING:
    from rich.progress import Progress

_WORTH_A_LINE = 20_000_000


class PlainConsole(Reporter):
    def __init__(self) -> None:
        # Shows the result of a stage. The command that expects any sets it.
        self.show_result: Callable[[object], None] = lambda result: None

    def finished(self, result: object) -> None:
        self.show_result(result)

    def echo(self, text: str, colour: str | None = None) -> None:
        click.echo(blank_literals(text), err=True)

    def step(self, message: str) -> None:
        self.echo(message)

    def note(self, message: str) -> None:
        self.echo(f"  {message}", "cyan")

    def warn(self, message: str) -> None:
        self.echo(f"warning: {message}", "yellow")

    @contextlib.contextmanager
    def transfer(self, name: str, size: int) -> Iterator[Callable[[int], None]]:
        yield lambda received: None
        if size >= _WORTH_A_LINE:
            self.note(f"fetched {name} ({human_size(size)})")


class ProgressConsole(PlainConsole):
    """The bars exist only while something is downloading, so nothing else has to mind them."""

    def __init__(self) -> None:
        super().__init__()
        self._lock = threading.Lock()
        self._bars: Progress | None = None

    def echo(self, text: str, colour: str | None = None) -> None:
        with self._lock:
            if self._bars is None:
                click.secho(blank_literals(text), err=True, fg=None if os.environ.get("NO_COLOR") else colour)
            else:
                self._bars.console.print(blank_literals(text), style=colour, markup=False, highlight=False)

    @contextlib.contextmanager
    def transfer(self, name: str, size: int) -> Iterator[Callable[[int], None]]:
        from rich import console, progress  # noqa: PLC0415 - only a download on a terminal needs it

        with self._lock:
            if self._bars is None:
                self._bars = progress.Progress(
                    progress.TextColumn("  {task.description:<40.40}", markup=False),
                    progress.BarColumn(),
                    progress.DownloadColumn(),
                    progress.TransferSpeedColumn(),
                    console=console.Console(stderr=True),
                    transient=True,
                    redirect_stdout=False,
                    redirect_stderr=False,
                )
                self._bars.start()
            bars, task = self._bars, self._bars.add_task(name, total=size or None)
        try:
            yield lambda received: bars.update(task, completed=received)
        finally:
            with self._lock:
                bars.remove_task(task)
                if not bars.tasks:
                    bars.stop()
                    self._bars = None


def new_console() -> PlainConsole:
    return ProgressConsole() if sys.stderr.isatty() and os.environ.get("TERM") != "dumb" else PlainConsole()


def echo(text: str) -> None:
    click.echo(blank_literals(text))


def echo_json(data: object) -> None:
    echo(json.dumps(data, indent=2))


def echo_table(rows: Iterable[Sequence[str]]) -> None:
    table = list(rows)
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    echo("\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in table))
