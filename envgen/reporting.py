"""How library code tells the user what is going on, without printing."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator


class Reporter:
    """Says nothing. The command line supplies one that does."""

    def step(self, message: str) -> None:
        """A stage of the work has begun."""

    def note(self, message: str) -> None:
        """A decision that the user should know of."""

    def warn(self, message: str) -> None:
        """Something that may need the user's attention."""

    @contextlib.contextmanager
    def transfer(self, name: str, size: int) -> Iterator[Callable[[int], None]]:
        """Cover one download. The callback takes the bytes received so far."""
        yield lambda received: None


def human_size(size: float) -> str:
    for unit in ("B", "kB", "MB"):
        if size < 999.5:
            return f"{size:.0f} {unit}"
        size /= 1000
    return f"{size:.1f} GB"


def count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"
