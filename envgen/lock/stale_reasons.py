"""The ways in which a lock can be out of date, and their wording."""

from __future__ import annotations

import enum
from dataclasses import dataclass


class Kind(enum.Enum):
    KEY_CHANGED = "`{subject}` has changed ({where})"
    REQUEST_ADDED = "`{subject}` ({where}) is not in the lock"
    REQUEST_REMOVED = "`{subject}` is no longer asked for"
    FOLDER_CHANGED = "the requirements of `{subject}` may have changed"
    FILE_CHANGED = "`{subject}` is not the file that was locked"
    GENERATED_DIFFERS = "{subject} differs from what the lock gives"
    GENERATED_MISSING = "{subject} is missing or unreadable"
    GENERATED_LEFT_OVER = "{subject} is left over"


@dataclass(frozen=True)
class StaleReason:
    kind: Kind
    # The recipe key, requirement or path that it is about.
    subject: str
    where: str = ""

    def __str__(self) -> str:
        return self.kind.value.format(subject=self.subject, where=self.where)
