"""Brings files into the cache. A file gets there only after its sha256 has been checked."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from envgen.errors import Cancelled, EnvgenError
from envgen.files import read_chunks
from envgen.local_context import LocalContext
from envgen.parallel import Workers
from envgen.sources.endpoint import Endpoint
from envgen.sources.faults import TransientFault
from envgen.sources.http import Http

if TYPE_CHECKING:
    from requests import Response

_CHUNK = 1 << 20


class Downloads:
    def __init__(self, context: LocalContext, http: Http, workers: Workers) -> None:
        self._cache = context.cache
        self._report = context.report
        self._http = http
        self._stop = workers.stop

    def fetch(self, endpoint: Endpoint, file: str, sha256: str = "", size: int = 0) -> Path:
        """The file in the cache. Its folder's name is its sha256."""
        with self._cache.lock("file", sha256 or endpoint.url):
            try:
                if endpoint.is_local and not endpoint.path.is_file():
                    raise EnvgenError(f"cannot fetch {file}: it is not at {endpoint.label}", "check the path")
                if endpoint.is_local:
                    return self._cache.add_stream(read_chunks(endpoint.path), file, sha256, endpoint.label)
                if sha256 and (path := self._cache.find_file(sha256, file)):
                    return path
                read = functools.partial(self._receive, endpoint, file, sha256, size)
                return self._http.fetch(endpoint, file, read, {"Accept-Encoding": "identity"})
            except OSError as error:
                hint = "make room, or set ENVGEN_CACHE_DIR to another folder"
                raise EnvgenError(f"cannot save {file} in the cache: {error.strerror}", hint) from None

    def _receive(self, endpoint: Endpoint, file: str, sha256: str, size: int, response: Response) -> Path:

        def chunks(advance: Callable[[int], None]) -> Iterator[bytes]:
            received = 0
            for chunk in response.raw.stream(_CHUNK, decode_content=False):
                if self._stop.is_set():
                    raise Cancelled(f"stopped fetching {file}")
                advance(received := received + len(chunk))
                yield chunk
            if received < size and "Content-Length" not in response.headers:
                raise TransientFault("the download was cut short")

        with self._report.transfer(file, size or int(response.headers.get("Content-Length") or 0)) as advance:
            return self._cache.add_stream(chunks(advance), file, sha256, endpoint.described)
