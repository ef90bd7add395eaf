"""A wheel's METADATA, fetched without the rest of the wheel wherever the server allows."""

from __future__ import annotations

import contextlib
import io
import re
import zipfile
from pathlib import Path
from typing import IO, Any, cast

import requests

from envgen.formats.simple_index import Link
from envgen.sources.addresses import Address
from envgen.sources.fetcher import Fetcher
from envgen.sources.http import Damaged, Refused

_SMALL = 1 << 18


class _NoRanges(Exception):
    pass


class _RemoteFile(io.RawIOBase):
    """A file that `zipfile` can seek in, fetched piece by piece."""

    def __init__(self, fetcher: Fetcher, address: Address, link: Link) -> None:
        self.fetcher, self.address, self.file = fetcher, address, link.file
        self.size, self.position = link.size, 0
        self.pieces: list[tuple[int, bytes]] = []
        if not self.size:
            self._fetch(0, 1)
        self._fetch(max(0, self.size - _SMALL), self.size)

    def _fetch(self, start: int, end: int) -> None:
        def read(response: requests.Response) -> bytes:
            found = re.fullmatch(rf"bytes {start}-\d+/(\d+)", response.headers.get("Content-Range", ""))
            if response.status_code != 206 or not found:
                raise _NoRanges
            self.size = int(found[1])
            if len(response.content) != min(end, self.size) - start:
                raise Damaged("the download was cut short")
            return response.content

        headers = {"Range": f"bytes={start}-{end - 1}", "Accept-Encoding": "identity"}
        self.pieces.append((start, self.fetcher.http.get(self.address, self.file, read, headers)))

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = 0) -> int:
        self.position = max(0, offset + (0, self.position, self.size)[whence])
        return self.position

    def read(self, size: int | None = -1) -> bytes:
        start = min(self.position, self.size)
        self.position = end = self.size if size is None or size < 0 else min(self.size, start + size)
        if start < end and not any(at <= start and end <= at + len(data) for at, data in self.pieces):
            self._fetch(start, min(self.size, max(end, start + _SMALL // 4)))
        return next(
            (data[start - at : end - at] for at, data in self.pieces if at <= start <= end <= at + len(data)),
            b"",
        )


def from_wheel(wheel: Path | IO[bytes]) -> str:
    """Empty if the file is not a wheel."""
    with contextlib.suppress(zipfile.BadZipFile), zipfile.ZipFile(wheel) as archive:
        for name in archive.namelist():
            if re.fullmatch(r"[^/]+\.dist-info/METADATA", name):
                with archive.open(name) as file:
                    return file.read(1 << 24).decode("utf-8", "replace")
    return ""


def fetch(fetcher: Fetcher, address: Address, link: Link) -> str:
    if address.is_local and address.path.is_file():
        return from_wheel(address.path)
    if link.sha256 and (path := fetcher.cached(link.sha256, link.file)):
        return from_wheel(path)
    if link.has_metadata:
        with contextlib.suppress(Refused):
            base, mark, query = address.url.partition("?")
            sidecar = address.follow(f"{base}.metadata{mark}{query}")
            return fetcher.http.get(sidecar, link.file, lambda response: response.content.decode("utf-8", "replace"))
    if not address.is_local:
        with contextlib.suppress(_NoRanges):
            return from_wheel(cast(Any, _RemoteFile(fetcher, address, link)))
    return from_wheel(fetcher.download(address, link.file, link.sha256, link.size))
