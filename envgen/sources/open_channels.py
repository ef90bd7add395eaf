"""Has rattler look into the packages of a channel that needs no login or setting.

A large lock opens hundreds of packages, and rattler takes a fifth of the processor time for that. It knows nothing of
envgen's logins, proxies and certificates. So a channel that uses any, or fails rattler once, is left to `Http`.
"""

from __future__ import annotations

import threading
from collections.abc import Sequence
from urllib.request import getproxies

from envgen.backends.rattler.remote_archives import ReadFailed, RemoteArchives
from envgen.local_context import LocalContext
from envgen.sources.endpoint import Endpoint
from envgen.sources.http import Http
from envgen.sources.urls import Urls, likely_tokens

_LONGEST_WAIT = 10.0
_PROXY_VARIABLES = ("http_proxy", "https_proxy", "all_proxy")


class OpenChannels:
    def __init__(self, context: LocalContext, urls: Urls, http: Http) -> None:
        self._context, self._urls, self._http = context, urls, http
        self._archives: RemoteArchives | None = None
        # Under each channel's URL.
        self._is_usable: dict[str, bool] = {}
        self._lock = threading.Lock()

    def _needs_no_setting(self, endpoint: Endpoint) -> bool:
        connection, environ = endpoint.connection, self._context.settings.environ
        # To Python, an empty `http_proxy` undoes `HTTP_PROXY`, and to rattler it does not.
        names_proxy = any(value for name, value in environ.items() if name.lower() in _PROXY_VARIABLES)
        has_proxy = connection.proxies or names_proxy or getproxies().keys() - {"no"}
        has_own_authorities = connection.ca_bundle not in ("", environ.get("SSL_CERT_FILE"))
        # After a redirect, rattler would name the URL to the next server.
        may_hold_token = endpoint.private_segments or "?" in endpoint.url or likely_tokens(f"{endpoint.source}/")
        has_login = may_hold_token or connection.client_cert or self._http.logins.has_any(endpoint)
        return not (has_proxy or has_own_authorities or has_login)

    def _archives_for(self, endpoint: Endpoint) -> RemoteArchives | None:
        with self._lock:
            if endpoint.source not in self._is_usable:
                self._is_usable[endpoint.source] = not self._context.offline and self._needs_no_setting(endpoint)
            if not self._is_usable[endpoint.source]:
                return None
            if self._archives is None:
                self._archives = RemoteArchives(min(self._urls.network.timeout, _LONGEST_WAIT))
                self._context.resources.callback(self._archives.close)
            return self._archives

    def first_of(self, package: Endpoint, paths: Sequence[str]) -> bytes | None:
        """The first of these files that a `.conda` package has. None if it has to be read through `Http`."""
        try:
            if package.is_local or not (archives := self._archives_for(package)):
                return None
            data = archives.first_of(package.url, paths)
        except ReadFailed:
            self._is_usable[package.source] = False
            self._context.log.debug(f"GET {package.for_log}: rattler could not read it")
            return None
        self._context.log.debug(f"GET {package.for_log}: read by rattler")
        return data
