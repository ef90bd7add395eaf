"""Keeps credentials out of text that leaves the program."""

from __future__ import annotations

import re
from urllib.parse import quote, unquote

_USERINFO = re.compile(r"(?<=://)[^/\s'\"]+@")
_PATH_TOKEN = re.compile(r"(?<=/t/)(?!\$\{)[^/\s'\"]+")
_QUERY_TOKEN = re.compile(r"([?&][\w-]*(?:token|password|secret|signature|sig|key)=)(?!\$\{)[^&#\s'\"]+", re.IGNORECASE)
_HARMLESS_USERINFO = re.compile(r"([^:@]*:)?\$\{\w+\}@|\$\{\w+\}:(x-oauth-basic)?@|git@")
_SHORTEST_SECRET = 4  # Blanking anything shorter would garble ordinary words.


def blank_literals(text: str) -> str:
    text = _USERINFO.sub(lambda m: m[0] if _HARMLESS_USERINFO.fullmatch(m[0]) else "***@", text)
    return _QUERY_TOKEN.sub(r"\1***", re.sub(r"\w+://\S+", lambda m: _PATH_TOKEN.sub("***", m[0]), text))


def holds_secret(text: str) -> bool:
    """Whether a URL in the text spells out a credential instead of naming a variable."""
    return blank_literals(text) != text


class Secrets:
    """The credentials that one operation has met."""

    def __init__(self) -> None:
        self._known: set[str] = set()

    def add(self, secret: str) -> None:
        """Blank this value wherever it turns up later, for instance in another program's error."""
        if len(secret) >= _SHORTEST_SECRET:
            self._known.update((secret, quote(secret, safe=""), unquote(secret)))

    def add_proxy(self, url: str) -> None:
        """Blank a proxy's login, even where a character such as `/` in it makes the URL malformed."""
        if login := re.match(r"(?:\w+://)?(.*:.*)@", url):
            self.add(login[1])

    def redact(self, text: str) -> str:
        for secret in sorted(self._known, key=len, reverse=True):
            text = text.replace(secret, "***")
        return blank_literals(text)
