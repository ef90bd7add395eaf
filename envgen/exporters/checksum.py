"""The checksum in an exported text, by which any machine can tell that envgen wrote it and nobody changed it."""

from __future__ import annotations

import re

from envgen.files import digest

# A format that has no comments puts this where it can.
PLACEHOLDER = f"envgen-checksum:{'0' * 16}"
_CHECKSUM = re.compile(r"envgen-checksum:[0-9a-f]{16}")
_LEADING_COMMENTS = re.compile(r"(?:#.*\n)*")


def _of(text: str) -> str:
    """Line ends and spacing, which git and editors change, do not count."""
    return f"envgen-checksum:{digest(*_CHECKSUM.sub(PLACEHOLDER, text).split())[:16]}"


def added_to(text: str) -> str:
    if PLACEHOLDER not in text:
        text = _LEADING_COMMENTS.sub(rf"\g<0># {PLACEHOLDER}\n", text, count=1)
    return text.replace(PLACEHOLDER, _of(text))


def is_in(text: str) -> bool:
    return bool(_CHECKSUM.search(text))


def holds(text: str) -> bool:
    return _of(text) in text
