"""Reads text files as people save them."""

from __future__ import annotations

import math
import re
from pathlib import Path

import charset_normalizer

from envgen.errors import InputError
from envgen.files import display_path

MAX_TEXT_BYTES = 1 << 20
# Latin-1 takes any bytes, so a comment in an encoding that is not listed does no harm.
_ENCODINGS = ["ascii", "utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252", "latin_1"]


def decode(data: bytes, file: str) -> str:
    # No threshold, since a file full of version specs looks like noise to a test made for prose.
    found = charset_normalizer.from_bytes(data, cp_isolation=_ENCODINGS, threshold=math.inf, preemptive_behaviour=False)
    if not found:
        raise InputError("is not a text file", "save it as plain UTF-8", where=file)
    # For the same reason, a lone arrow or emoji ranks UTF-8 below the others. The best comes first among equals.
    return str(max(found, key=lambda each: "utf_8" in each.could_be_from_charset and b"\0" not in data))


def tidy(text: str) -> str:
    """With plain line ends, and without the code fence that a paste brings along. The lines keep their numbers."""
    text = text.lstrip("\ufeff").rstrip("\x1a").replace("\r\n", "\n").replace("\r", "\n")
    text = re.sub("[\x80-\x9f]", "\ufffd", text)  # YAML refuses these control characters, even in a comment.
    return re.sub(r"(?m)^```\w*$", "", text) if text.lstrip().startswith("```") else text


def read_bytes(path: Path, limit: int = MAX_TEXT_BYTES) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(limit + 1)
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}", "check the path", where=display_path(path)) from None
    if len(data) > limit:
        raise InputError(
            f"is larger than the limit of {limit >> 20} MiB",
            "check that this is the file you meant",
            where=display_path(path),
        )
    return data


def read_text(path: Path, limit: int = MAX_TEXT_BYTES) -> str:
    return tidy(decode(read_bytes(path, limit), display_path(path)))
