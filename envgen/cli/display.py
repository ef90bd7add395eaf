"""Progress on stderr, as bars on a terminal and plain lines in a log; and tables on stdout."""

from __future__ import annotations

import contextlib
import functools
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


class Lines(Reporter):
    def say(self, text: str, colour: str | None = None) -> None:
        click.echo(blank_literals(text), err=True)

    def step(self, message: str) -> None:
        self.say(message)

    def note(self, message: str) -> None:
        self.say(f"  {message}", "cyan")

    def warn(self, message: str) -> None:
        self.say(f"warning: {message}", "yellow")

    @contextlib.contextmanager
    def transfer(self, name: str, size: int) -> Iterator[Callable[[int], None]]:
        yield lambda received: None
        if size >= _WORTH_A_LINE:
            self.note(f"fetched {name} ({human_size(size)})")


class Bars(Lines):
    """The bars exist only while something is downloading, so nothing else has to mind them."""

    def __init__(self) -> None:
        self._guard = threading.Lock()
        self._bars: Progress | None = None

    def say(self, text: str, colour: str | None = None) -> None:
        with self._guard:
            if self._bars is None:
                click.secho(blank_literals(text), err=True, fg=None if os.environ.get("NO_COLOR") else colour)
            else:
                self._bars.console.print(blank_literals(text), style=colour, markup=False, highlight=False)

    @contextlib.contextmanager
    def transfer(self, name: str, size: int) -> Iterator[Callable[[int], None]]:
        from rich import progress
        from rich.console import Console

        with self._guard:
            if self._bars is None:
                self._bars = progress.Progress(
                    progress.TextColumn("  {task.description:<40.40}", markup=False),
                    progress.BarColumn(),
                    progress.DownloadColumn(),
                    progress.TransferSpeedColumn(),
                    console=Console(stderr=True),
                    transient=True,
                    redirect_stdout=False,
                    redirect_stderr=False,
                )
                self._bars.start()
            bars, task = self._bars, self._bars.add_task(name, total=size or None)
        try:
            yield lambda received: bars.update(task, completed=received)
        finally:
            with self._guard:
                bars.remove_task(task)
                if not bars.tasks:
                    bars.stop()
                    self._bars = None


@functools.cache
def reporter() -> Reporter:
    return Bars() if sys.stderr.isatty() and os.environ.get("TERM") != "dumb" else Lines()


def say(text: str) -> None:
    click.echo(blank_literals(text))


def say_json(data: object) -> None:
    say(json.dumps(data, indent=2))


def say_table(rows: Iterable[Sequence[str]]) -> None:
    table = list(rows)
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    say("\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in table))
