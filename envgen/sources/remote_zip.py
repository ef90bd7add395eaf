"""Parts of a zip archive, fetched without the rest wherever the server allows."""

from __future__ import annotations

import contextlib
import io
import re
from collections.abc import Callable
from typing import IO, TYPE_CHECKING, Any, cast

from envgen.formats import zip_tail
from envgen.sources.client import Sources
from envgen.sources.endpoint import Endpoint
from envgen.sources.faults import HttpStatusError, TransientFault
from envgen.sources.http import body_of

if TYPE_CHECKING:
    from requests import Response

_LEAST_FETCHED = 1 << 16
_NOT_ABOUT_RANGES = (401, 404, 407, 410)


class _NoRanges(Exception):
    pass


class _RemoteFile(io.RawIOBase):
    """A file that `zipfile` can seek in, fetched piece by piece."""

    def __init__(self, sources: Sources, endpoint: Endpoint, file: str, size: int) -> None:
        self.sources, self.endpoint, self.file = sources, endpoint, file
        self.size, self.position = size, 0
        self.pieces: list[tuple[int, bytes]] = []
        if not self.size:
            self._fetch(0, 1)
        self._fetch(max(0, self.size - zip_tail.length_for(self.size)), self.size)

    def _fetch(self, start: int, end: int) -> None:
        def read(response: Response) -> bytes:
            found = re.fullmatch(rf"bytes {start}-(\d+)/(\d+)", response.headers.get("Content-Range", ""))
            is_encoded = response.headers.get("Content-Encoding", "identity") != "identity"
            if response.status_code != 206 or not found or is_encoded or int(found[1]) + 1 != min(end, int(found[2])):
                raise _NoRanges
            self.size = int(found[2])
            if len(body := body_of(response)) != min(end, self.size) - start:
                raise TransientFault("the download was cut short")
            return body

        headers = {"Range": f"bytes={start}-{end - 1}", "Accept-Encoding": "identity"}
        try:
            self.pieces.append((start, self.sources.http.fetch(self.endpoint, self.file, read, headers)))
        except HttpStatusError as refusal:
            # Servers and proxies refuse a range with 400, 403, 405, 416, 501 and more.
            if refusal.status in _NOT_ABOUT_RANGES:
                raise
            raise _NoRanges from None

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = 0) -> int:
        self.position = max(0, offset + (0, self.position, self.size)[whence])
        return self.position

    def read(self, size: int | None = -1) -> bytes:
        start = min(self.position, self.size)
        self.position = end = self.size if size is None or size < 0 else min(self.size, start + size)
        if start < end and not any(at <= start and end <= at + len(data) for at, data in self.pieces):
            self._fetch(start, min(self.size, max(end, start + _LEAST_FETCHED)))
        return next(
            (data[start - at : end - at] for at, data in self.pieces if at <= start <= end <= at + len(data)),
            b"",
        )


def read_part(
    sources: Sources, endpoint: Endpoint, file: str, sha256: str, size: int, read: Callable[[IO[bytes]], str]
) -> str:
    """`read` gets a file to seek in. With no range requests to be had, that is the whole download."""
    path = (
        endpoint.path
        if endpoint.is_local and endpoint.path.is_file()
        else sha256 and sources.context.cache.find_file(sha256, file)
    )
    if not path and not endpoint.is_local:
        with contextlib.suppress(_NoRanges):
            return read(cast(Any, _RemoteFile(sources, endpoint, file, size)))
    with (path or sources.downloads.fetch(endpoint, file, sha256, size)).open("rb") as whole:
        return read(whole)
