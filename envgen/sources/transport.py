"""One HTTP request, made with requests. Its failures come out typed."""

from __future__ import annotations

import os
import socket
import ssl
import threading
from collections.abc import Callable, Iterator, Mapping
from typing import Any, TypeVar

import requests
import urllib3
from requests.adapters import HTTPAdapter

from envgen.log import Log
from envgen.sources.config import Connection
from envgen.sources.endpoint import Endpoint, origin_of
from envgen.sources.faults import TransientFault, UntrustedCertificate
from envgen.version import __version__

T = TypeVar("T")


class _SharedTls(HTTPAdapter):
    """Loads the certificates once, where requests would for every connection."""

    def __init__(self, connection: Connection) -> None:
        super().__init__(pool_maxsize=32)
        self.connection = connection
        self.context: ssl.SSLContext | None = None
        self.guard = threading.Lock()

    def build_connection_pool_key_attributes(self, request: Any, verify: Any, cert: Any = None) -> Any:
        host, pool = super().build_connection_pool_key_attributes(request, True, None)
        with self.guard:
            if self.context is None:
                bundle = self.connection.ca_bundle or requests.utils.DEFAULT_CA_BUNDLE_PATH
                context = urllib3.util.create_urllib3_context()
                context.load_verify_locations(*((None, bundle) if os.path.isdir(bundle) else (bundle,)))
                if not self.connection.ca_bundle:
                    context.load_default_certs()
                if self.connection.client_cert:
                    context.load_cert_chain(self.connection.client_cert)
                self.context = context
        return host, {**pool, "ssl_context": self.context}

    def cert_verify(self, conn: Any, url: Any, verify: Any, cert: Any) -> None:
        """The shared context verifies."""


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error is not None:
        yield error
        error = error.__cause__ or error.__context__


def _fault(error: Exception) -> TransientFault | UntrustedCertificate:
    """The libraries' own texts hold the full URL, so none is passed on."""
    causes = list(_causes(error))

    def caused_by(*kinds: type[BaseException]) -> bool:
        return any(isinstance(cause, kinds) for cause in causes)

    if any(isinstance(cause, ssl.SSLError) and "CERTIFICATE" in str(getattr(cause, "reason", "")) for cause in causes):
        return UntrustedCertificate()
    if caused_by(requests.exceptions.ProxyError):
        return TransientFault("the proxy did not let the request through")
    if caused_by(requests.Timeout, TimeoutError):
        return TransientFault("the server stalled")
    if caused_by(ssl.SSLError, requests.exceptions.SSLError):
        return TransientFault("the secure connection broke")
    if caused_by(socket.gaierror):
        return TransientFault("its name does not resolve")
    return TransientFault("the connection was refused" if caused_by(ConnectionRefusedError) else "the connection broke")


class Transport:
    def __init__(self, log: Log, timeout: float) -> None:
        self._log = log
        self._timeout = timeout
        self._clients: dict[Connection, requests.Session] = {}
        self._lock = threading.Lock()

    def close(self) -> None:
        for client in list(self._clients.values()):
            client.close()

    def _client(self, connection: Connection) -> requests.Session:
        with self._lock:
            if connection not in self._clients:
                client = self._clients[connection] = requests.Session()
                client.headers["User-Agent"] = f"envgen/{__version__}"
                client.mount("https://", _SharedTls(connection))
                client.mount("http://", HTTPAdapter(pool_maxsize=32))
            return self._clients[connection]

    def _log_answer(self, method: str, endpoint: Endpoint, response: requests.Response) -> None:
        first, *redirected = (*response.history, response)
        self._log.debug(f"{method} {endpoint.for_log}: {first.status_code}")
        for hop in redirected:  # The server chose these paths, and may have put a token in them.
            self._log.debug(f"{method} redirected to {origin_of(hop.url)[1]}: {hop.status_code}")

    def request(
        self, method: str, endpoint: Endpoint, headers: Mapping[str, str], read: Callable[[requests.Response], T]
    ) -> T:
        """`read` gets the answer, whatever its status. Raises `TransientFault` or `UntrustedCertificate`."""
        bypass = requests.utils.should_bypass_proxies(endpoint.url, no_proxy=None)
        try:
            with self._client(endpoint.connection).request(
                method,
                endpoint.url,
                headers=headers,
                auth=endpoint.login and (endpoint.login[0].encode(), endpoint.login[1].encode()),  # type: ignore[arg-type]
                proxies={} if bypass else dict(endpoint.connection.proxies),
                timeout=self._timeout,
                stream=True,
            ) as response:
                self._log_answer(method, endpoint, response)
                return read(response)
        except (requests.RequestException, urllib3.exceptions.HTTPError, ssl.SSLError) as error:
            raise _fault(error) from None
