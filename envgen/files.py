"""Reads text as people save it, and writes files whole or not at all."""

from __future__ import annotations

import codecs
import contextlib
import hashlib
import os
from collections.abc import Iterator
from pathlib import Path

from envgen.errors import InputError

MAX_TEXT_BYTES = 1 << 20
_BOMS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


def shown(path: Path) -> str:
    """The shorter of a path's relative and absolute spellings."""
    try:
        return min(os.path.relpath(path), str(path), key=len)
    except (OSError, ValueError):
        return str(path)


def decode(data: bytes) -> str:
    encoding = next((name for bom, name in _BOMS if data.startswith(bom)), "")
    if not encoding and b"\0" in data[:2]:
        encoding = "utf-16-be" if data[0] == 0 else "utf-16-le"
    try:
        text = data.decode(encoding or "utf-8")
    except UnicodeDecodeError:
        text = data.decode(encoding or "cp1252", errors="replace")
    return text.lstrip("\ufeff").rstrip("\x1a").replace("\r\n", "\n").replace("\r", "\n")


def read_bytes(path: Path, limit: int = MAX_TEXT_BYTES) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(limit + 1)
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}", "check the path", where=shown(path)) from None
    if len(data) > limit:
        raise InputError(
            f"is larger than the limit of {limit >> 20} MiB",
            "check that this is the file you meant",
            where=shown(path),
        )
    return data


def read_text(path: Path, limit: int = MAX_TEXT_BYTES) -> str:
    return decode(read_bytes(path, limit))


@contextlib.contextmanager
def staged(path: Path) -> Iterator[Path]:
    """Yield a scratch name beside `path`, which takes its place only if the block finishes."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{path.name}.{os.urandom(4).hex()}.part")
    try:
        yield scratch
        os.replace(scratch, path)
    finally:
        scratch.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with staged(path) as scratch:
        scratch.write_bytes(text.encode("utf-8", "surrogateescape"))


def write_together(folder: Path, texts: dict[str, str | None]) -> None:
    """Replace several files, deleting those given as None. None changes until all are on disk."""
    with contextlib.ExitStack() as stack:
        for name, text in texts.items():
            path = folder / name
            if text is not None and not (path.is_file() and path.read_bytes() == text.encode()):
                stack.enter_context(staged(path)).write_bytes(text.encode())
    for name, text in texts.items():
        if text is None:
            (folder / name).unlink(missing_ok=True)


def sha256_of(path: Path) -> str:
    found = hashlib.sha256()
    with path.open("rb") as file:
        while chunk := file.read(1 << 20):
            found.update(chunk)
    return found.hexdigest()


def digest(*parts: str) -> str:
    return hashlib.sha256("\0".join(parts).encode("utf-8", "surrogateescape")).hexdigest()
