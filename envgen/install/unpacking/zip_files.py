"""Extracts a zip, from a file or while it arrives.

Inflating is most of the work, and ISA-L does it twice as fast as the zlib that `zipfile` uses.
"""

from __future__ import annotations

import hashlib
import io
import os
import struct
import zipfile
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

from isal import isal_zlib

from envgen.files import leads_outside
from envgen.install.unpacking import page_cache
from envgen.operating_system import OS

# A smaller file is hashed as it is written. A larger one is worth a thread.
LARGE = 1 << 20
# Pieces of this size stay in the processor's cache from inflating to writing.
_PIECE = 1 << 18
_LOCAL_HEADER = struct.Struct("<4s2xHH8xI4xHH")
_MEMBER, _DIRECTORY = b"PK\x03\x04", b"PK\x01\x02"
_ENCRYPTED, _SIZES_FOLLOW, _UTF8 = 1, 8, 0x800
_IN_ZIP64 = 0xFFFFFFFF
# Of the record that has a member's sizes after its data. It may have a signature, and the sizes 4 or 8 bytes each.
_DESCRIPTOR_LENGTHS = (12, 16, 20, 24)
_LARGEST_DIRECTORY = 1 << 27


class Extracted(NamedTuple):
    members: list[zipfile.ZipInfo]
    # Under the path of each file, its sha256 if it is small, or else nothing.
    hashes: dict[str, str]


class _Written(NamedTuple):
    size: int
    crc: int
    sha256: str


def path_of(name: str) -> str:
    """A member's path. Nothing, for one that leads outside, which is left out."""
    return "" if leads_outside(name) else "/".join(part for part in name.split("/") if part not in ("", "."))


class _Source:
    """Bytes from `more`, of which some can be put back."""

    def __init__(self, more: Callable[[], bytes]) -> None:
        self._more, self._held = more, memoryview(b"")
        self.offset = 0

    def some(self, most: int) -> memoryview:
        self._held = self._held or memoryview(self._more())
        taken, self._held = self._held[:most], self._held[most:]
        self.offset += len(taken)
        return taken

    def pieces(self, size: int) -> Iterator[memoryview]:
        while size and (piece := self.some(size)):
            size -= len(piece)
            yield piece

    def read(self, size: int) -> bytes:
        return b"".join(self.pieces(size))

    def put_back(self, data: bytes) -> None:
        self._held = memoryview(data + self._held)
        self.offset -= len(data)


def _inflated(source: _Source) -> Iterator[bytes]:
    """Ends early where the data is damaged, which its size and CRC then show."""
    inflater = isal_zlib.decompressobj(-15)
    while not inflater.eof:
        data = inflater.unconsumed_tail or source.some(_PIECE // 4)
        try:
            piece = inflater.decompress(data, _PIECE)
        except isal_zlib.error:  # type: ignore[misc]  # Its stub calls it an instance.
            return
        if not (data or piece):
            return
        yield piece
    source.put_back(inflater.unused_data)


def _write(
    pieces: Iterator[bytes | memoryview], path: str, most: float, behind: page_cache.DropBehind | None = None
) -> _Written:
    size, crc, found = 0, 0, hashlib.sha256()
    with open(OS.long_path(path), "wb") as file:
        for piece in pieces:
            size, crc = size + len(piece), isal_zlib.crc32(piece, crc)
            if size > most:
                break
            if size < LARGE:
                found.update(piece)
            file.write(piece)
            if behind and size % page_cache.STEP < len(piece):
                behind.written(path, size)
    return _Written(size, crc, found.hexdigest() if size < LARGE else "")


def _extract_member(archive: zipfile.ZipFile, file: io.FileIO, member: zipfile.ZipInfo, path: str) -> str:
    if member.compress_type != zipfile.ZIP_DEFLATED or member.flag_bits & _ENCRYPTED:
        with archive.open(member) as opened:
            written = _write(iter(lambda: opened.read(_PIECE), b""), path, member.file_size)
    else:
        file.seek(member.header_offset)
        *_, name_size, extra_size = _LOCAL_HEADER.unpack(file.read(_LOCAL_HEADER.size))
        file.seek(name_size + extra_size, os.SEEK_CUR)
        source = _Source(lambda: file.read(min(member.compress_size, _PIECE)))
        written = _write(_inflated(source), path, member.file_size)
    if written[:2] != (member.file_size, member.CRC):
        raise ValueError(f"{member.filename} is damaged")
    return written.sha256


def from_file(zipped: Path, top: Path, threads: int) -> Extracted:
    """Of two members with one path, the later counts."""

    def extract_large(path: str) -> str:
        with io.FileIO(zipped) as own:
            return _extract_member(archive, own, files[path], f"{top}/{path}")

    with zipfile.ZipFile(zipped) as archive, io.FileIO(zipped) as file, ThreadPoolExecutor(threads) as pool:
        files = {path: each for each in archive.infolist() if (path := path_of(each.filename)) and not each.is_dir()}
        for folder in sorted({path.rpartition("/")[0] for path in files}):
            os.makedirs(OS.long_path(top / folder), exist_ok=True)
        large = sorted((path for path in files if files[path].file_size >= LARGE), key=lambda p: -files[p].file_size)
        started = pool.map(extract_large, large)
        small = (path for path, member in files.items() if member.file_size < LARGE)
        hashes = {path: _extract_member(archive, file, files[path], f"{top}/{path}") for path in small}
        return Extracted(archive.infolist(), hashes | dict(zip(large, started, strict=True)))


class _Ending(io.BytesIO):
    """The last bytes of a file, at the offsets that they have in it."""

    def __init__(self, data: bytes, offset: int) -> None:
        super().__init__(data)
        self._offset = offset

    def seek(self, position: int, whence: int = os.SEEK_SET) -> int:
        return (
            super().seek(max(0, position - self._offset) if whence == os.SEEK_SET else position, whence) + self._offset
        )

    def tell(self) -> int:
        return super().tell() + self._offset


def _skip_descriptor(source: _Source) -> None:
    ahead = source.read(max(_DESCRIPTOR_LENGTHS) + len(_MEMBER))
    lengths = (each for each in _DESCRIPTOR_LENGTHS if ahead.startswith((_MEMBER, _DIRECTORY), each))
    source.put_back(ahead[next(lengths, 0) :])


def from_stream(
    more: Callable[[], bytes], top: Path, most_bytes: int, behind: page_cache.DropBehind | None = None
) -> Extracted:
    """`more` gives nothing at the end. Raises ValueError for a zip that cannot be read in order, valid or not.

    What was found on the way has to be just what the directory at the end lists, since that is what other tools go by.
    """
    source, hashes, folders = _Source(more), {}, set()
    found: list[tuple[Any, ...]] = []
    while (header := source.read(_LOCAL_HEADER.size)).startswith(_MEMBER):
        offset = source.offset - len(header)
        _, flags, method, stored_size, name_size, extra_size = _LOCAL_HEADER.unpack(header)
        name = source.read(name_size).decode("utf-8" if flags & _UTF8 else "cp437")
        source.read(extra_size)
        is_stored = method == zipfile.ZIP_STORED and stored_size != _IN_ZIP64
        if flags & _ENCRYPTED or not (is_stored or method == zipfile.ZIP_DEFLATED):
            raise ValueError(f"{name} is not deflated")
        pieces: Iterator[bytes | memoryview] = source.pieces(stored_size) if is_stored else _inflated(source)
        if (path := path_of(name)) and not name.endswith("/"):
            if (folder := path.rpartition("/")[0]) not in folders:
                os.makedirs(OS.long_path(top / folder), exist_ok=True)
                folders.add(folder)
            size, crc, hashes[path] = _write(pieces, f"{top}/{path}", most_bytes, behind)
        else:
            size, crc = sum(map(len, pieces)), 0
        if (most_bytes := most_bytes - size) < 0:
            raise ValueError("it is too large")
        found.append((offset, name, size, crc))
        if flags & _SIZES_FOLLOW:
            _skip_descriptor(source)
    if not header.startswith(_DIRECTORY):
        raise ValueError("its members do not follow one another")
    offset = source.offset - len(header)
    with zipfile.ZipFile(_Ending(header + source.read(_LARGEST_DIRECTORY), offset)) as archive:
        members = archive.infolist()
    if source.some(1) or found != [(each.header_offset, each.filename, each.file_size, each.CRC) for each in members]:
        raise ValueError("its directory lists other members")
    return Extracted(members, hashes)
