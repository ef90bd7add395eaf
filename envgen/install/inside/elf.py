"""Reads what a 64-bit shared library tells the dynamic loader."""

import os
import struct

MYPY = False
if MYPY:
    from typing import Any, Dict, Iterator, List, Optional, Set, Tuple  # noqa: F401 - some are only in type comments

SHT_DYNAMIC, SHT_GNU_VERDEF, SHT_GNU_VERNEED = 6, 0x6FFFFFFD, 0x6FFFFFFE
DT_NEEDED, DT_SONAME, DT_RPATH, DT_RUNPATH = 1, 14, 15, 29
VER_FLG_BASE = 1
# Of a section header: the type, offset, size, linked section and number of entries.
SECTION = struct.Struct("<4xI16xQQII16x")


class Library:
    """`versions` are the symbol versions that it defines, and `needed_versions` those that it needs of others."""

    def __init__(self, path: str, descriptor: int) -> None:
        self.path, self._descriptor = path, descriptor
        header = os.pread(descriptor, 64, 0)
        if not header.startswith(b"\x7fELF\x02\x01"):
            raise ValueError(path)
        self.machine, table, count = struct.unpack("<18xH20xQ12xH2x", header)
        self._sections = list(SECTION.iter_unpack(os.pread(descriptor, count * SECTION.size, table)))
        self.soname = ""
        self.needed = []  # type: List[str]
        self.rpath = []  # type: List[str]
        self.runpath = []  # type: List[str]
        self.versions = set()  # type: Set[str]
        self.needed_versions = {}  # type: Dict[str, Set[str]]
        self._read_dynamic()
        self._read_versions()

    def _of_type(self, wanted: int) -> "Iterator[Tuple[bytes, int, int]]":
        """Each such section's content, the offset of its strings, and its number of entries."""
        for kind, offset, size, link, count in self._sections:
            if kind == wanted:
                yield os.pread(self._descriptor, size, offset), self._sections[link][1], count

    def _string(self, offset: int, size: int = 128) -> str:
        data = os.pread(self._descriptor, size, offset)
        if len(data) == size and b"\0" not in data:
            return self._string(offset, size * 8)
        return os.fsdecode(data.partition(b"\0")[0])

    def _folders(self, offset: int) -> "List[str]":
        origin = os.path.dirname(self.path)
        entries = self._string(offset).split(":")
        return [entry.replace("${ORIGIN}", origin).replace("$ORIGIN", origin) for entry in entries if entry]

    def _read_dynamic(self) -> None:
        for data, strings, _ in self._of_type(SHT_DYNAMIC):
            for tag, value in struct.iter_unpack("<qQ", data):
                if tag == DT_NEEDED:
                    self.needed.append(self._string(strings + value))
                elif tag == DT_SONAME:
                    self.soname = self._string(strings + value)
                elif tag == DT_RPATH:
                    self.rpath += self._folders(strings + value)
                elif tag == DT_RUNPATH:
                    self.runpath += self._folders(strings + value)

    def _read_versions(self) -> None:
        for data, strings, count in self._of_type(SHT_GNU_VERDEF):
            for at, (flags, first) in chain("<2xH8xII", data, 0, count):
                if not flags & VER_FLG_BASE:
                    self.versions.add(self._string(strings + struct.unpack_from("<I", data, at + first)[0]))
        for data, strings, count in self._of_type(SHT_GNU_VERNEED):
            for at, (names, file, first) in chain("<2xHIII", data, 0, count):
                found = {self._string(strings + name) for _, (name,) in chain("<8xII", data, at + first, names)}
                self.needed_versions[self._string(strings + file)] = found


def chain(layout: str, data: bytes, at: int, count: int) -> "Iterator[Tuple[int, Any]]":
    """The offset and fields of each entry in a list where the last field is the distance to the next."""
    for _ in range(min(count, len(data))):
        fields = struct.unpack_from(layout, data, at)
        yield at, fields[:-1]
        at += fields[-1]


def read(path: str) -> "Optional[Library]":
    """None if there is no such file, or it is of another kind."""
    try:
        with open(path, "rb", buffering=0) as file:
            return Library(path, file.fileno())
    except (OSError, ValueError, IndexError, OverflowError, MemoryError, struct.error):
        return None
