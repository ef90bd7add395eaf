"""A proxy on loopback that makes rattler's requests with envgen's own HTTP client.

rattler takes certificates only from the process's variables, writes URLs into its cache, and retries in its own
way. Behind this proxy it knows each channel by a placeholder URL, and needs none of that.
"""

from __future__ import annotations

import contextlib
import hashlib
import shutil
import tempfile
from collections.abc import Callable, Mapping, Sequence
from typing import IO, TYPE_CHECKING, TypeVar
from urllib.parse import unquote

from envgen.files import digest
from envgen.formats.repodata import PLAIN
from envgen.local_context import LocalContext
from envgen.sources import repodata_versions
from envgen.sources.ahead import Ahead
from envgen.sources.buckets import Buckets
from envgen.sources.endpoint import Endpoint, basic_authorization, origin_of
from envgen.sources.faults import HttpStatusError, Unreachable
from envgen.sources.http import Http
from envgen.sources.loopback import LoopbackHandler, LoopbackServer

if TYPE_CHECKING:
    from requests import Response

T = TypeVar("T")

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
    def __init__(self, context: LocalContext, http: Http, ahead: Ahead, channels: Sequence[Endpoint]) -> None:
        super().__init__(_Handler, context.secrets)
        self.proxy_url = f"http://envgen:{self.key}@{self.host}"
        self.scratch = context.cache.folder("scratch")
        self.versions = repodata_versions.RepodataVersions(context.cache.folder("repodata"))
        # Why the latest request failed, other than for a missing file. rattler itself sees only a status.
        self.failure: Exception | None = None
        self.ahead = ahead
        # Each is also given to the next request for its URL, since the first may have been a guess that nobody saw.
        self._unreachable: dict[str, Unreachable] = {}
        self._http = http
        self._channels = channels
        self._buckets = Buckets(http, context.report)

    def _locate(self, url: str) -> tuple[Endpoint, Endpoint, str]:
        """For a URL of rattler's: its channel, where it really is, and what to call it."""
        for channel in self._channels:
            if url.startswith(placeholder_url(channel)):
                path = unquote(url.removeprefix(placeholder_url(channel)))
                return channel, channel.join(*path.split("/")), path
            if origin_of(url) == origin_of(placeholder_url(channel)):
                # A relative URL has led out of the channel, and the placeholder does not show where to.
                raise HttpStatusError(channel, "a shard", 404)
        # A channel may keep its shards anywhere.
        on_server = [channel for channel in self._channels if origin_of(channel.url) == origin_of(url)]
        channel = (on_server or self._channels)[0]
        return channel, channel.follow(url), "a shard"

    def fetch(self, url: str, read: Callable[[Response], T], headers: Mapping[str, str], method: str) -> T:
        """A file that is not there is a 404, however the server says it."""
        channel, endpoint, what = self._locate(url)
        if earlier := self._unreachable.pop(url, None):
            raise earlier
        try:
            return self._http.fetch(endpoint, what, read, headers, method)
        except Unreachable as error:
            self._unreachable[url] = error
            raise
        except HttpStatusError as error:
            if error.status == 403 and self._buckets.lacks(channel, what):
                raise HttpStatusError(endpoint, what, 404) from None
            refused = next((each for each in error.refusals if each.is_of_login), None)
            if error.status == 404 and refused and what == f"noarch/{PLAIN}":
                raise HttpStatusError(endpoint, what, refused.status, error.hint) from None
            if error.status == 403:
                error.hint += "; a storage bucket also says this of a wrong URL"
            raise


class _Handler(LoopbackHandler):
    server: Relay

    def _relay(self, body: IO[bytes]) -> tuple[int, dict[str, str]]:
        """The whole body is received before any is passed on, so that a broken one can be fetched again."""

        def receive(response: Response) -> tuple[int, dict[str, str], str]:
            body.seek(0)
            body.truncate()
            found = hashlib.sha256()
            with self.server.ahead.paused() if self._is_for_repodata else contextlib.nullcontext():
                for chunk in response.raw.stream(_CHUNK, decode_content=False):
                    found.update(chunk)
                    body.write(chunk)
            passed_on = {name: response.headers[name] for name in _RESPONSE_HEADERS if name in response.headers}
            return response.status_code, passed_on, found.hexdigest()

        asked = {name: self.headers[name] for name in _REQUEST_HEADERS if name in self.headers}
        request = {"Accept-Encoding": "identity"}
        request |= {name: value for name, value in asked.items() if not repodata_versions.is_own_tag(value)}
        status, answer, sha256 = self.server.fetch(self.path, receive, request, self.command)
        if not self._is_for_repodata:
            return status, answer
        if status == 304:
            self.server.versions.note_unchanged(self.path, request)
        elif status == 200:
            self.server.versions.note_sent(self.path, answer, sha256)
            if tag := repodata_versions.own_tag(self.path, answer, sha256):
                answer["ETag"] = tag
                if asked.get("If-None-Match") == tag:
                    body.seek(0)
                    body.truncate()
                    return 304, answer
        return status, answer

    @property
    def _is_for_repodata(self) -> bool:
        return self.command == "GET" and repodata_versions.is_repodata(self.path)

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
                elif self._is_for_repodata:
                    self.server.versions.note_absent(self.path)
                self.send_head(status, 0, {})
                return
            self.send_head(status, body.tell(), headers)
            body.seek(0)
            shutil.copyfileobj(body, self.wfile, _CHUNK)

    do_HEAD = do_GET
