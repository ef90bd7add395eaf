"""Which logins a request may carry, and in what order."""

from __future__ import annotations

import functools
import re
import threading
from collections.abc import Iterable, Iterator, Sequence
from urllib.parse import urlsplit

from envgen.local_context import LocalContext
from envgen.model.recipe import DEFAULT_INDEX
from envgen.parallel import Workers
from envgen.sources import config
from envgen.sources.endpoint import Endpoint, Login, Server, may_carry_login, server_of
from envgen.sources.faults import Refusal
from envgen.sources.logins import given, keyrings, stores
from envgen.sources.logins.credentials import ANONYMOUS, Credential, Entry, basic
from envgen.sources.urls import Urls

# Buckets answer 403 to whatever they lack, so it is a call for a login only on a file that should be there.
_NEEDED_FILE = re.compile(r"(/repodata\.json|\.(conda|whl|zip|tgz|tar\.\w+))$")

_Situation = tuple[str, Server, tuple[Credential, ...]]


def _leaves_https(endpoint: Endpoint) -> bool:
    return endpoint.source.startswith("https:") and not endpoint.url.startswith("https:")


def _is_next_door(endpoint: Endpoint) -> bool:
    """Another port of the source's host is often another service, such as its file storage."""
    same_host = server_of(endpoint.source).host == server_of(endpoint.url).host
    return same_host and not may_carry_login(endpoint.source, endpoint.url)


class Logins:
    def __init__(self, context: LocalContext, urls: Urls, workers: Workers) -> None:
        self._context = context
        self._urls = urls
        environ = context.settings.environ
        self._warned: set[str] = set()
        self._lock = threading.Lock()
        # What each server last took, for each channel or index.
        self._accepted: dict[_Situation, Credential] = {}
        self._netrc = functools.cache(lambda host: given.of_netrc(host, self.warn))
        self._tokens = given.of_variable(environ, self.warn)
        is_off = not config.uses_stored_logins(environ)
        self._stores = [] if is_off else stores.read(environ, self.warn, anaconda=urls.network.add_anaconda_token)
        self._keyrings = keyrings.Keyrings(context, self.warn, workers.stop.is_set, is_off=is_off)

    def warn(self, message: str) -> None:
        with self._lock:
            if message not in self._warned:
                self._warned.add(message)
                self._context.report.warn(message)

    @property
    def has_keyring(self) -> bool:
        return bool(self._keyrings.programs)

    def _is_for_conda(self, endpoint: Endpoint) -> bool:
        return endpoint.connection is self._urls.network.conda_connection

    def _suits(self, credential: Credential, endpoint: Endpoint) -> bool:
        return self._is_for_conda(endpoint) or not credential.path_token

    def _covering(self, entries: Iterable[Entry], endpoint: Endpoint, *, asked: bool) -> list[Credential]:
        found = [
            entry
            for entry in entries
            if entry.scope.covers(endpoint.url)
            and (entry.scope.scheme or not _leaves_https(endpoint))
            and (asked or entry.scope.port or not (entry.scope.any_port and _is_next_door(endpoint)))
        ]
        return [entry.credential for entry in sorted(found, key=lambda entry: entry.scope.closeness, reverse=True)]

    def _from_settings(self, endpoint: Endpoint) -> Login | None:
        return given.of_settings(self._urls.network.urls_with_logins, endpoint.url, self._context.secrets)

    def _from_netrc(self, endpoint: Endpoint, *, asked: bool) -> Login | None:
        login = None if _leaves_https(endpoint) else self._netrc(server_of(endpoint.url).host)
        if asked or may_carry_login(endpoint.source, endpoint.url):
            return login
        return None if _is_next_door(endpoint) or login == self._netrc("default") else login

    def password(self, endpoint: Endpoint) -> Login | None:
        """For git, which has stores of its own."""
        login = endpoint.login or self._from_settings(endpoint) or self._from_netrc(endpoint, asked=False)
        if login:
            self._noted(basic("", login))
        return login

    def given(self, endpoint: Endpoint, *, asked: bool = False) -> list[Credential]:
        """Those that the user wrote down. One in the URL, or else in the variable, leaves no choice."""
        in_url = [basic("the URL", endpoint.login)] if endpoint.login else []
        if endpoint.login and endpoint.login[1]:
            return in_url
        if tokens := self._covering(self._tokens, endpoint, asked=asked):
            return tokens[:1]
        others = {"the settings": self._from_settings(endpoint), "netrc": self._from_netrc(endpoint, asked=asked)}
        return in_url + [basic(place, login) for place, login in others.items() if login]

    def has_any(self, endpoint: Endpoint) -> bool:
        """Whether a login would be sent there unasked, or has been."""
        accepted = self._accepted.get(self._situation(endpoint), ANONYMOUS)
        return bool(self.given(endpoint) or self._stored(endpoint, asked=False) or accepted != ANONYMOUS)

    def _stored(self, endpoint: Endpoint, *, asked: bool) -> list[Credential]:
        found = (each for store in self._stores for each in self._covering(store, endpoint, asked=asked))
        return [each for each in found if self._suits(each, endpoint)]

    def _from_keyring(self, endpoint: Endpoint) -> Iterator[Credential]:
        if _leaves_https(endpoint):
            return
        is_source = server_of(endpoint.source) == server_of(endpoint.url)
        user = (endpoint.login or self._from_settings(endpoint) or ("", ""))[0]
        asked = [
            self._keyrings.as_pip_asks(endpoint.source if is_source else endpoint.url, user),
            self._keyrings.as_rattler_asks(endpoint.url),
        ]
        for found in reversed(asked) if self._is_for_conda(endpoint) else asked:
            yield from (each for each in found if self._suits(each, endpoint))

    def _calls_for_keyring(self, endpoint: Endpoint, refusals: Sequence[Refusal], *, needed: bool) -> bool:
        """Only where the command would fail without it, or where the settings name a provider."""
        needed = needed or bool(_NEEDED_FILE.search(urlsplit(endpoint.url).path))
        if all(each.is_challenge or (each.status == 403 and needed) for each in refusals):
            return True
        may_be_hidden = needed or not (self._is_for_conda(endpoint) or endpoint.label == DEFAULT_INDEX)
        return may_be_hidden and self._keyrings.provider in ("import", "subprocess")

    def _situation(self, endpoint: Endpoint) -> _Situation:
        """A store may have other logins for another path of the same server."""
        return endpoint.source, server_of(endpoint.url), tuple(self._stored(endpoint, asked=False))

    def _in_order(self, endpoint: Endpoint, refusals: Sequence[Refusal], *, needed: bool) -> Iterator[Credential]:
        written, stored = self.given(endpoint), self._stored(endpoint, asked=False)
        if (endpoint.login and endpoint.login[1]) or self._covering(self._tokens, endpoint, asked=False):
            yield from written
            return
        accepted = self._accepted.get(self._situation(endpoint))
        # A stored login may be stale, and its server open to all. Where the user gave one, going on without it is
        # not safe: a private index might answer as if it lacked the name.
        first = [*written, *stored, *([] if written else [ANONYMOUS])]
        if accepted:
            first = [accepted, *(each for each in first if each != ANONYMOUS)]
        for credential in first:
            yield credential
            status = refusals[-1].status
            if credential == ANONYMOUS:
                if status not in (401, 403):
                    break
            # To a login that is known to be meant for this server, any other answer is about the file.
            elif (
                credential in (accepted, *written)
                and status != 401
                and not (status == 403 and credential.lacks_password)
            ):
                return
        if refusals[-1].status in (401, 403):
            yield from self.given(endpoint, asked=True)
            yield from self._stored(endpoint, asked=True)
        if self._calls_for_keyring(endpoint, refusals, needed=needed):
            for credential in self._from_keyring(endpoint):
                yield credential
                if refusals[-1].place == keyrings.PLACE and refusals[-1].status == 404:
                    return

    def _noted(self, credential: Credential) -> Credential:
        for secret in credential.secrets:
            self._context.secrets.add(secret)
        return credential

    def to_try(self, endpoint: Endpoint, refusals: Sequence[Refusal], *, needed: bool) -> Iterator[Credential]:
        """At least one. The caller adds to `refusals` before it takes the next."""
        tried = set()
        for credential in self._in_order(endpoint, refusals, needed=needed):
            if credential not in tried:
                tried.add(credential)
                yield self._noted(credential)

    def accept(self, endpoint: Endpoint, credential: Credential, refusals: Sequence[Refusal]) -> None:
        self._accepted[self._situation(endpoint)] = credential
        if credential == ANONYMOUS:
            self._warn_of(endpoint, refusals)

    def note_absence(self, endpoint: Endpoint, refusals: Sequence[Refusal]) -> None:
        """Warns if a name counts as absent at a server that has turned down every login."""
        has_good_login = self._accepted.get(self._situation(endpoint), ANONYMOUS) != ANONYMOUS
        if not (has_good_login or any(each.place and each.status == 404 for each in refusals)):
            self._warn_of(endpoint, refusals)

    def _warn_of(self, endpoint: Endpoint, refusals: Sequence[Refusal]) -> None:
        for place in (refusal.place for refusal in refusals if refusal.place):
            self.warn(
                f"{urlsplit(endpoint.url).netloc} refused the login from {place}, so only what is public there is "
                "used. If it has private packages, log in and lock again: another source may stand in for them"
            )

    def hint(self, endpoint: Endpoint, status: int, refusals: Sequence[Refusal]) -> str:
        """Empty where no login seems to be at fault."""
        if status not in (401, 403):
            refused = [each for each in refusals if each.is_of_login]
            return self.hint(endpoint, 401, refused) if refused else ""
        if places := dict.fromkeys(refusal.place for refusal in refusals if refusal.place):
            return f"check the login from {' and '.join(places)}"
        if _leaves_https(endpoint):
            return "it leads from HTTPS to plain HTTP, where no login follows; tell the server's owner"
        hint = "give a login: as `${NAME}` in the URL, in ~/.netrc or ENVGEN_BEARER_TOKENS, or with `pixi auth login`"
        is_missing = self._keyrings.provider != "disabled" and not self.has_keyring
        return f"{hint}. For one in a keyring, put `keyring` on PATH" if is_missing else hint
