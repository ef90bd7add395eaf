"""Brings a lock of an older format up to the current one, before its schema is checked.

To change the format, change `schema.py` and append a function here that rewrites the previous format's document.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence

from envgen.formats.yamldoc import Table

Migration = Callable[[Table], None]

# The first takes format 1 to format 2, and so on.
MIGRATIONS: tuple[Migration, ...] = ()

FORMAT = len(MIGRATIONS) + 1


def upgrade(document: Table, written_format: int, migrations: Sequence[Migration] = MIGRATIONS) -> None:
    for migrate in migrations[written_format - 1 :]:
        migrate(document)
