"""HTTP with the one retry policy. Nothing above or below this module repeats a request."""

from __future__ import annotations

import functools
import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Generic, TypeVar

from envgen.errors import Cancelled
from envgen.formats.requirements import file_name
from envgen.frameworks import indexes
from envgen.local_context import LocalContext
from envgen.parallel import Workers
from envgen.sources.endpoint import Endpoint, origin_of, resolve, server_of
from envgen.sources.faults import FinalFault, HttpStatusError, Refusal, TransientFault, Unreachable
from envgen.sources.logins.credentials import ANONYMOUS, Credential
from envgen.sources.urls import Urls

if TYPE_CHECKING:
    from requests import Response

    from envgen.sources.logins.choosing import Logins
    from envgen.sources.transport import Transport

T = TypeVar("T")

_FIRST_PAUSE = 0.25
_LONGEST_PAUSE = 30.0
_MOST_REDIRECTS = 30
# Servers answer a login that they do not like, or the lack of one, with any of these. Where several logins were
# tried, the earliest here says most about the file.
_REFUSALS = (404, 403, 401, 400)


@dataclass(frozen=True)
class _Request(Generic[T]):
    method: str
    endpoint: Endpoint
    what: str
    headers: Mapping[str, str]
    read: Callable[[Response], T]
    anonymous: bool
    needed: bool


class _Redirected(Exception):
    def __init__(self, response: Response) -> None:
        self.url, self.location = response.url, response.headers["Location"]
        response.raw.drain_conn()

    def from_endpoint(self, endpoint: Endpoint) -> Endpoint:
        try:
            location = self.location.encode("latin-1").decode()  # http.client reads every header as Latin-1.
            found = endpoint.follow(resolve(self.url, location))
            if server_of(found.url).scheme in ("http", "https"):
                return found
        except ValueError:
            pass
        raise FinalFault(
            "it redirects to something other than an HTTP URL", "check the URL, or tell the server's owner"
        )


class _Refused(Exception):
    def __init__(self, refusal: Refusal) -> None:
        self.refusal = refusal


def _is_sign_in(response: Response, refusals: Sequence[Refusal]) -> bool:
    """Whether a gate answered for the server. Its page must not take the place of a good login's "no such file"."""
    statuses = {refusal.status for refusal in refusals}
    if response.is_redirect:
        return bool(statuses & {403, 404}) and file_name(response.headers["Location"]) != file_name(response.url)
    return 404 in statuses and "html" in response.headers.get("Content-Type", "")


def body_of(response: Response) -> bytes:
    """`response.content` takes it 10 kB at a time."""
    return b"".join(response.iter_content(1 << 20))


class Http:
    def __init__(self, context: LocalContext, urls: Urls, workers: Workers) -> None:
        self._context = context
        self._urls = urls
        self._workers = workers
        self._transport: Transport | None = None
        self._logins: Logins | None = None
        self._lock = threading.Lock()

    @property
    def logins(self) -> Logins:
        from envgen.sources.logins.choosing import Logins  # noqa: PLC0415 - a restore from the cache needs no network

        with self._lock:
            if self._logins is None:
                self._logins = Logins(self._context, self._urls, self._workers)
            return self._logins

    def load(self) -> None:
        """Import what requests take. On a thread beside others that import, it would be done only when they are."""
        if not self._context.offline:
            self._connected()

    def _connected(self) -> Transport:
        from envgen.sources.transport import Transport  # noqa: PLC0415 - a restore from the cache needs no network

        if self._context.offline:
            raise Unreachable("this needs the network", "run it without --offline")
        with self._lock:
            if self._transport is None:
                self._transport = Transport(self._urls.network.timeout)
                self._context.resources.callback(self._transport.close)
            return self._transport

    def _receive(
        self, request: _Request[T], hop: Endpoint, credential: Credential, refusals: list[Refusal], response: Response
    ) -> T:
        status = response.status_code
        # The server chose a redirect's path, and may have put a token in it.
        where = hop.for_log if hop is request.endpoint else f"redirected to {origin_of(hop.url)[1]}"
        login = f" (login from {credential.place})" if credential.place else ""
        self._context.log.debug(f"{request.method} {where}: {status}{login}")
        if status in _REFUSALS:
            raise _Refused(Refusal(credential.place, status, status == 401 or "WWW-Authenticate" in response.headers))
        if status in (408, 429) or (status >= 500 and status != 501):
            wait = response.headers.get("Retry-After", "")
            raise TransientFault(f"HTTP {status}", int(wait) if wait.isdigit() else 0)
        if status >= 400:
            raise HttpStatusError(request.endpoint, request.what, status)
        if credential == ANONYMOUS and _is_sign_in(response, refusals):
            raise _Refused(Refusal("", 401, is_challenge=True))
        if not request.anonymous:
            self.logins.accept(hop, credential, refusals)
        if response.is_redirect:
            raise _Redirected(response)
        return request.read(response)

    def _with_each_login(self, request: _Request[T], hop: Endpoint) -> T:
        refusals: list[Refusal] = []
        transport, logins = self._connected(), self.logins
        for credential in [ANONYMOUS] if request.anonymous else logins.to_try(hop, refusals, needed=request.needed):
            login = {"Authorization": credential.authorization} if credential.authorization else {}
            receive = functools.partial(self._receive, request, hop, credential, refusals)
            try:
                return transport.request(
                    request.method,
                    credential.applied_to(hop.url),
                    hop.connection,
                    {**request.headers, **login},
                    receive,
                )
            except _Refused as refused:
                refusals.append(refused.refusal)
        status = min((refusal.status for refusal in refusals), key=_REFUSALS.index)
        raise HttpStatusError(request.endpoint, request.what, status, logins.hint(hop, status, refusals), refusals)

    def _through_redirects(self, request: _Request[T]) -> T:
        hop = request.endpoint
        for _ in range(_MOST_REDIRECTS + 1):
            try:
                return self._with_each_login(request, hop)
            except _Redirected as redirected:
                # From the first endpoint, so that a way back to its server finds its login again.
                hop = redirected.from_endpoint(request.endpoint)
        raise FinalFault(f"it redirects more than {_MOST_REDIRECTS} times", "check the URL and the login")

    def fetch(
        self,
        endpoint: Endpoint,
        what: str,
        read: Callable[[Response], T],
        headers: Mapping[str, str] | None = None,
        method: str = "GET",
        *,
        anonymous: bool = False,
        needed: bool = False,
        received: Callable[[], int] = lambda: 0,
    ) -> T:
        """Make a request and `read` the answer, starting over if either breaks. `read` may raise `TransientFault`.

        `anonymous` sends no login. `needed` says that a 403 would end the command, so keyring is worth asking.
        `received` is how many bytes `read` has kept. Only the rest is asked for, which is free if it adds any.
        """
        self._connected()
        tries = self._urls.network.retries + 1
        failure = f"cannot fetch {what} from {endpoint.described}"
        cause, pause, attempt, furthest = "", 0.0, 0, received()
        while attempt < tries:
            if self._workers.stop.wait(min(pause, _LONGEST_PAUSE)):
                raise Cancelled(f"{failure}: stopped")
            rest = {"Range": f"bytes={received()}-"} if received() else {}
            request = _Request(method, endpoint, what, {**(headers or {}), **rest}, read, anonymous, needed)
            try:
                return self._through_redirects(request)
            except FinalFault as fault:
                raise Unreachable(f"{failure}: {fault.cause}", fault.hint) from None
            except TransientFault as fault:
                cause, pause = fault.cause, max(_FIRST_PAUSE * 2.0 ** min(attempt, 10), fault.wait)
                self._context.log.debug(f"{method} {endpoint.for_log}: {cause} (try {attempt + 1} of {tries})")
            has_advanced, furthest = bool(rest) and received() > furthest, max(furthest, received())
            attempt += not has_advanced
        hint = "check the network, proxy and mirror, then try again"
        if index := indexes.find(endpoint.label):
            hint += f"; {index.mirror_variable} names a mirror of {index.title}"
        raise Unreachable(f"{failure}: {cause} (tried {tries} times)", hint)
