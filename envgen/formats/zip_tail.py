"""Reads one file that is listed near the end of a zip archive, without the rest of the list.

`zipfile` reads the whole list, which for a large wheel is a megabyte to fetch and ten thousand entries to parse.
"""

from __future__ import annotations

import os
import re
import struct
import zlib
from typing import IO

_SHORT_TAIL, _LONG_TAIL, _LARGE_ARCHIVE = 1 << 16, 1 << 18, 1 << 21
# Of an entry in the list: flags, method, CRC, packed size, size, the length of the name, and where the file is.
_ENTRY = struct.Struct("<8xHH4xIIIH12xI")
# Of the header before a file: its signature, and the lengths of its name and of what follows that.
_HEADER = struct.Struct("<4s22xHH")
_STORED, _DEFLATED, _ENCRYPTED = 0, 8, 1
_USUAL_EXTRA = 256
_IN_ZIP64 = 0xFFFFFFFF


def length_for(size: int) -> int:
    """How much of its end nearly always holds the metadata of a wheel or Conda package."""
    return _LONG_TAIL if size > _LARGE_ARCHIVE else _SHORT_TAIL


def read(archive: IO[bytes], pattern: bytes, limit: int) -> bytes | None:
    """The one file whose name matches. None if it is not in the tail, or anything about it is unusual."""
    end = archive.seek(0, os.SEEK_END)
    archive.seek(max(0, end - length_for(end)))
    entries = [
        found
        for found in re.finditer(rb"(?s)PK\x01\x02.{42}(" + pattern + rb")", archive.read())
        if _ENTRY.unpack_from(found[0])[5] == len(found[1])
    ]
    if len(entries) != 1:
        return None
    name, (flags, method, crc, packed, size, _, offset) = entries[0][1], _ENTRY.unpack_from(entries[0][0])
    if flags & _ENCRYPTED or method not in (_STORED, _DEFLATED) or max(packed, size) > limit or offset == _IN_ZIP64:
        return None
    archive.seek(offset)
    data = archive.read(_HEADER.size + len(name) + _USUAL_EXTRA + packed)
    try:
        signature, name_length, extra_length = _HEADER.unpack_from(data)
        body = data[_HEADER.size + name_length + extra_length :][:packed]
        content = zlib.decompressobj(-zlib.MAX_WBITS).decompress(body, size + 1) if method == _DEFLATED else body
    except (struct.error, zlib.error):
        return None
    is_its_header = signature == b"PK\x03\x04" and data[_HEADER.size :][:name_length] == name
    return content if is_its_header and (len(content), zlib.crc32(content)) == (size, crc) else None
