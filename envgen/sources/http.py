"""Requests, with retries for the faults that pass and clear errors for those that do not."""

from __future__ import annotations

import os
import ssl
import threading
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

import requests
import urllib3
from requests.adapters import HTTPAdapter

from envgen import __version__, settings
from envgen.errors import Cancelled, EnvgenError
from envgen.sources.config import Route
from envgen.sources.urls import Endpoint

T = TypeVar("T")
USER_AGENT = f"envgen/{__version__}"
_FIRST_PAUSE = 0.25
_LONGEST_PAUSE = 30.0


def pause_after(attempt: int) -> float:
    return min(_FIRST_PAUSE * 2.0 ** min(attempt, 10), _LONGEST_PAUSE)


class Refused(EnvgenError):
    """The server's answer was a clear no."""

    def __init__(self, address: Endpoint, what: str, status: int) -> None:
        hint = "check the name and address; if a locked file is gone, `envgen lock` picks another"
        if status in (401, 403):
            hint = "check the login" if address.login else "give a login, as `${NAME}` in the address or in ~/.netrc"
        super().__init__(f"cannot fetch {what} from {address.described}: HTTP {status}", hint)
        self.status = status


class Damaged(Exception):
    """The body was not what was promised. Another try may do better."""


class _SharedTls(HTTPAdapter):
    """Loads the certificates once, where requests would for every connection."""

    def __init__(self, route: Route) -> None:
        super().__init__(pool_maxsize=32)
        self.route = route
        self.context: ssl.SSLContext | None = None
        self.guard = threading.Lock()

    def build_connection_pool_key_attributes(self, request: Any, verify: Any, cert: Any = None) -> Any:
        host, pool = super().build_connection_pool_key_attributes(request, True, None)
        with self.guard:
            if self.context is None:
                bundle = self.route.ca_bundle or requests.utils.DEFAULT_CA_BUNDLE_PATH
                context = urllib3.util.create_urllib3_context()
                context.load_verify_locations(*((None, bundle) if os.path.isdir(bundle) else (bundle,)))
                if not self.route.ca_bundle:
                    context.load_default_certs()
                if self.route.client_cert:
                    context.load_cert_chain(self.route.client_cert)
                self.context = context
        return host, {**pool, "ssl_context": self.context}

    def cert_verify(self, conn: Any, url: Any, verify: Any, cert: Any) -> None:
        """The shared context verifies."""


def _cause(error: Exception) -> str:
    """The libraries' own texts hold the full address, so none is passed on."""
    if isinstance(error, Damaged):
        return str(error)
    if isinstance(error, requests.exceptions.ProxyError):
        return "the proxy did not let the request through"
    if isinstance(error, requests.Timeout) or "timed out" in str(error):
        return "the server stalled"
    if "NameResolution" in str(error):
        return "its name does not resolve"
    return "the connection was refused" if "refused" in str(error) else "the connection broke"


class Http:
    def __init__(self, stop: threading.Event) -> None:
        self.stop = stop
        self._clients: dict[int, requests.Session] = {}
        self._guard = threading.Lock()

    def _client(self, route: Route) -> requests.Session:
        with self._guard:
            if id(route) not in self._clients:
                client = self._clients[id(route)] = requests.Session()
                client.headers["User-Agent"] = USER_AGENT
                client.mount("https://", _SharedTls(route))
                client.mount("http://", HTTPAdapter(pool_maxsize=32))
            return self._clients[id(route)]

    def _open(self, address: Endpoint, headers: Mapping[str, str]) -> requests.Response:
        bypass = requests.utils.should_bypass_proxies(address.url, no_proxy=None)
        return self._client(address.route).get(
            address.url,
            headers=headers,
            auth=address.login and (address.login[0].encode(), address.login[1].encode()),  # type: ignore[arg-type]
            proxies={} if bypass else dict(address.route.proxies),
            timeout=settings.http_timeout(),
            stream=True,
        )

    def get(
        self,
        address: Endpoint,
        what: str,
        read: Callable[[requests.Response], T],
        headers: Mapping[str, str] | None = None,
    ) -> T:
        """Request an address and `read` the answer, starting over if either breaks."""
        failure = f"cannot fetch {what} from {address.described}"
        tries = settings.http_retries() + 1
        cause, pause = "", 0.0
        for attempt in range(tries):
            if self.stop.wait(min(pause, _LONGEST_PAUSE)):
                raise Cancelled(f"{failure}: stopped")
            pause = pause_after(attempt)
            try:
                with self._open(address, headers or {}) as response:
                    if response.ok:
                        return read(response)
                    if response.status_code not in (408, 429) and response.status_code < 500:
                        raise Refused(address, what, response.status_code)
                    cause, wait = f"HTTP {response.status_code}", response.headers.get("Retry-After", "")
                    pause = max(pause, int(wait) if wait.isdigit() else 0)
            except (requests.exceptions.SSLError, ssl.SSLError) as error:
                cause = "the secure connection broke"
                if "CERTIFICATE" in str(error).upper():
                    hint = "name your CA bundle in SSL_CERT_FILE, .condarc's `ssl_verify` or pip.conf's `cert`"
                    raise EnvgenError(f"{failure}: its certificate is not trusted", hint) from None
            except (requests.RequestException, urllib3.exceptions.HTTPError, Damaged) as error:
                cause = _cause(error)
        raise EnvgenError(
            f"{failure}: {cause} (tried {tries} times)", "check the network, proxy and mirror, then try again"
        )
