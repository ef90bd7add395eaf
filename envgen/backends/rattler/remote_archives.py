"""Reads single files out of `.conda` packages on a server, with rattler's own range requests."""

from __future__ import annotations

import asyncio
from collections.abc import Sequence

from rattler.networking import Client
from rattler.package_streaming import PackageArchive

from envgen.backends.rattler.calls import call_often
from envgen.backends.rattler.client import USER_AGENT


class ReadFailed(Exception):
    """It has no message, since rattler's own hold the URL."""


class RemoteArchives:
    """Sends no login, and repeats no request. Its certificate authorities are the system's, or `SSL_CERT_FILE`."""

    def __init__(self, timeout: float) -> None:
        self._timeout = timeout
        self._running: set[asyncio.Future[bytes]] = set()
        self._is_closed = False
        try:
            self._client = Client(user_agent=USER_AGENT)
        except ValueError:
            raise ReadFailed from None

    async def _first_of(self, url: str, paths: Sequence[str]) -> bytes:
        archive = await PackageArchive.from_url(self._client, url, sparse="require")
        for path in paths:
            if (data := await archive.read_file(path)) is not None:
                return data
        raise ReadFailed

    async def _until_closed(self, url: str, paths: Sequence[str]) -> bytes:
        if self._is_closed:
            raise ReadFailed
        self._running.add(read := asyncio.ensure_future(self._first_of(url, paths)))
        read.add_done_callback(self._running.discard)
        return await asyncio.wait_for(read, self._timeout)

    def close(self) -> None:
        """Give up the reads that are under way, which Python would wait for at its exit."""
        self._is_closed = True
        for read in self._running.copy():
            read.get_loop().call_soon_threadsafe(read.cancel)

    def first_of(self, url: str, paths: Sequence[str]) -> bytes:
        """The first of these files that the package has. Raises `ReadFailed`, also if it has none."""
        try:
            return call_often(lambda: self._until_closed(url, paths))
        except Exception:  # rattler raises a dozen kinds, some of which no module has.
            raise ReadFailed from None
