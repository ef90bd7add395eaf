"""Certificates, the server's and the client's, and what to say when one will not do."""

from __future__ import annotations

import os
import ssl
import threading
from collections.abc import Iterable
from typing import Any, NoReturn

import requests
import urllib3
from requests.adapters import HTTPAdapter

from envgen.sources.config import Connection
from envgen.sources.faults import FinalFault

# nginx completes the handshake, and then answers 400 with one of these titles.
_NGINX_TITLES = (b"400 No required SSL certificate was sent", b"400 The SSL certificate error")


class _Socket(ssl.SSLSocket):
    def sendall(self, data: Any, flags: int = 0) -> None:
        """In TLS 1.3 a server turns a client away after the handshake. Its reason then waits to be read."""
        try:
            super().sendall(data, flags)
        except (ssl.SSLEOFError, ConnectionError):
            self.recv(1)
            raise


def _ca_hint(connection: Connection) -> str:
    if connection.ca_bundle:
        return f"name your CA bundle in {connection.ca_setting}, which now names {connection.ca_bundle}"
    return "name your CA bundle in SSL_CERT_FILE, .condarc's `ssl_verify` or pip.conf's `cert`"


def _load_authorities(context: ssl.SSLContext, connection: Connection) -> None:
    bundle = connection.ca_bundle or requests.utils.DEFAULT_CA_BUNDLE_PATH
    try:
        context.load_verify_locations(*((None, bundle) if os.path.isdir(bundle) else (bundle,)))
    except OSError:
        raise FinalFault(f"the CA bundle {bundle} cannot be read as PEM certificates", _ca_hint(connection)) from None
    if not connection.ca_bundle:
        context.load_default_certs()


def _load_client_certificate(context: ssl.SSLContext, connection: Connection) -> None:
    certificate, key, setting = connection.client_cert, connection.client_key, connection.client_cert_setting

    def instead_of_prompting() -> NoReturn:
        hint = f"run this in a terminal, or give {setting} a copy without one, which `openssl pkey` makes"
        raise FinalFault(f"the client key in {key or certificate} has a passphrase", hint)

    files = f"{certificate} with the key {key}" if key else certificate
    try:
        # At a terminal, OpenSSL asks for the passphrase.
        context.load_cert_chain(certificate, key or None, None if os.isatty(0) else instead_of_prompting)
    except ssl.SSLError:
        hint = f"{setting} must give a certificate and its own private key, both as PEM"
        raise FinalFault(f"the client certificate {files} is not valid", hint) from None
    except OSError as error:
        raise FinalFault(
            f"the client certificate {files} cannot be read: {error.strerror}", f"check {setting}"
        ) from None


class Contexts:
    """Loads the certificates once, where requests would for every connection. Both halves usually have the same."""

    def __init__(self) -> None:
        self._made: dict[tuple[str, str, str], ssl.SSLContext] = {}
        self._lock = threading.Lock()

    def of(self, connection: Connection) -> ssl.SSLContext:
        key = (connection.ca_bundle, connection.client_cert, connection.client_key)
        with self._lock:
            if key not in self._made:
                context = urllib3.util.create_urllib3_context()
                context.sslsocket_class = _Socket
                _load_authorities(context, connection)
                if connection.client_cert:
                    _load_client_certificate(context, connection)
                self._made[key] = context
            return self._made[key]


class SharedTls(HTTPAdapter):
    def __init__(self, connection: Connection, contexts: Contexts) -> None:
        super().__init__(pool_maxsize=32)
        self.connection = connection
        self.contexts = contexts

    def build_connection_pool_key_attributes(self, request: Any, verify: Any, cert: Any = None) -> Any:
        host, pool = super().build_connection_pool_key_attributes(request, True, None)
        return host, {**pool, "ssl_context": self.contexts.of(self.connection)}

    def cert_verify(self, conn: Any, url: Any, verify: Any, cert: Any) -> None:
        """The shared context verifies."""


def certificate_refused(connection: Connection) -> FinalFault:
    if connection.client_cert:
        hint = f"check its issuer and dates, and {connection.client_cert_setting}"
        return FinalFault(f"it does not accept the client certificate {connection.client_cert}", hint)
    return FinalFault("it asks for a client certificate", f"name yours in {connection.client_cert_setting}")


def wants_certificate(response: requests.Response) -> bool:
    if response.status_code != 400 or not response.url.startswith("https:"):
        return False
    start = next(response.iter_content(1024), b"")
    return any(title in start for title in _NGINX_TITLES)


def certificate_fault(causes: Iterable[BaseException], connection: Connection) -> FinalFault | None:
    """An alert is what the server says of the client. Any other complaint about a certificate is the client's."""
    for reason in (str(getattr(cause, "reason", "")) for cause in causes if isinstance(cause, ssl.SSLError)):
        if "ALERT" in reason and ("CERTIFICATE" in reason or reason.endswith("UNKNOWN_CA")):
            return certificate_refused(connection)
        if "CERTIFICATE" in reason:
            return FinalFault("its certificate is not trusted", _ca_hint(connection))
        # Up to TLS 1.2, there is no alert that says that a certificate is missing.
        if reason.endswith("ALERT_HANDSHAKE_FAILURE") and not connection.client_cert:
            hint = f"if it asks for a client certificate, name yours in {connection.client_cert_setting}"
            return FinalFault("it refused the secure connection", hint)
    return None
