"""A proxy on loopback that makes rattler's requests with envgen's own HTTP client.

rattler takes certificates only from the process's variables, writes URLs into its cache, and retries in its own
way. Behind this proxy it knows each channel by a placeholder URL, and needs none of that.
"""

from __future__ import annotations

import shutil
import tempfile
from collections.abc import Sequence
from typing import IO, TYPE_CHECKING
from urllib.parse import unquote

from envgen.files import digest
from envgen.local_context import LocalContext
from envgen.sources.endpoint import Endpoint, basic_authorization, origin_of
from envgen.sources.faults import HttpStatusError
from envgen.sources.http import Http
from envgen.sources.loopback import LoopbackHandler, LoopbackServer

if TYPE_CHECKING:
    from requests import Response

_REQUEST_HEADERS = ("Accept-Encoding", "If-Modified-Since", "If-None-Match")
_RESPONSE_HEADERS = (
    "Age",
    "Cache-Control",
    "Content-Encoding",
    "Content-Type",
    "Date",
    "ETag",
    "Expires",
    "Last-Modified",
)
_CHUNK = 1 << 20
_MOST_IN_MEMORY = 1 << 22


def placeholder_url(channel: Endpoint) -> str:
    return f"http://{digest(channel.label, channel.url)[:16]}.invalid/channel/"


class Relay(LoopbackServer):
    def __init__(self, context: LocalContext, http: Http, channels: Sequence[Endpoint]) -> None:
        super().__init__(_Handler, context.secrets)
        self.proxy_url = f"http://envgen:{self.key}@{self.host}"
        self.scratch = context.cache.folder("scratch")
        # Why the latest request failed, other than for a missing file. rattler itself sees only a status.
        self.failure: Exception | None = None
        self.http = http
        self._channels = channels

    def locate(self, url: str) -> tuple[Endpoint, str]:
        """Where a URL of rattler's really is, and what to call it."""
        for channel in self._channels:
            if url.startswith(placeholder_url(channel)):
                path = unquote(url.removeprefix(placeholder_url(channel)))
                return channel.join(*path.split("/")), path
        # A channel may keep its shards anywhere.
        on_server = [channel for channel in self._channels if origin_of(channel.url) == origin_of(url)]
        return (on_server or self._channels)[0].follow(url), "a shard"


class _Handler(LoopbackHandler):
    server: Relay

    def _relay(self, body: IO[bytes]) -> tuple[int, dict[str, str]]:
        """The whole body is received before any is passed on, so that a broken one can be fetched again."""

        def receive(response: Response) -> tuple[int, dict[str, str]]:
            body.seek(0)
            body.truncate()
            for chunk in response.raw.stream(_CHUNK, decode_content=False):
                body.write(chunk)
            return response.status_code, {
                name: response.headers[name] for name in _RESPONSE_HEADERS if name in response.headers
            }

        headers = {"Accept-Encoding": "identity"} | {
            name: self.headers[name] for name in _REQUEST_HEADERS if name in self.headers
        }
        endpoint, what = self.server.locate(self.path)
        return self.server.http.fetch(endpoint, what, receive, headers, self.command)

    def do_GET(self) -> None:
        if self.headers["Proxy-Authorization"] != basic_authorization(("envgen", self.server.key)):
            self.send_head(407, 0, {})
            return
        with tempfile.SpooledTemporaryFile(_MOST_IN_MEMORY, dir=str(self.server.scratch)) as body:
            try:
                status, headers = self._relay(body)
            except Exception as error:  # raised again by whoever called rattler
                status = error.status if isinstance(error, HttpStatusError) else 400
                if status != 404:
                    self.server.failure = error
                self.send_head(status, 0, {})
                return
            self.send_head(status, body.tell(), headers)
            body.seek(0)
            shutil.copyfileobj(body, self.wfile, _CHUNK)

    do_HEAD = do_GET
