"""Keeps credentials out of text that leaves the program."""

from __future__ import annotations

import re
from collections.abc import Mapping
from urllib.parse import quote, unquote

# These are applied to whatever a build prints. Each starts at fixed text, which keeps its time linear.
_USERINFO = re.compile(r"(?<=://)[^/\s'\"]+@")
_URL_AFTER_SCHEME = re.compile(r"(?<=\w)://\S+")
_PATH_TOKEN = re.compile(r"(?<=/t/)(?!\$\{)[^/\s'\"]+")
_QUERY_TOKEN = re.compile(r"([?&][\w-]*(?:token|password|secret|signature|sig|key)=)(?!\$\{)[^&#\s'\"]+", re.IGNORECASE)
# The names that the cloud's registries give every user, whose password then comes from keyring.
_FIXED_USERS = "git|oauth2accesstoken|VssSessionToken|aws|__token__"
_HARMLESS_USERINFO = re.compile(rf"([^:@]*:)?\$\{{\w+\}}@|\$\{{\w+\}}:(x-oauth-basic)?@|({_FIXED_USERS})@")
# SSH takes no password or token in place of a user's name, as HTTP servers do.
_SSH_SCHEMES = ("ssh://", "ssh+git://", "sftp://", "scp://")
_SHORTEST_SECRET = 4  # Blanking anything shorter would garble ordinary words.

BEARER_TOKENS = "ENVGEN_BEARER_TOKENS"
# Found, in either case, in the name of a variable or option that holds a secret.
SECRET_NAME = r"(?:TOKEN(?!IZ)|SECRET|PASSWORD|PASSWD|PASSPHRASE|CREDENTIALS?|(?:API|[_-])(?:KEY|PASS|PWD)\b)"


def _blank_userinfo(found: re.Match[str]) -> str:
    is_ssh_user = found.string.endswith(_SSH_SCHEMES, 0, found.start()) and ":" not in unquote(found[0])
    return found[0] if is_ssh_user or _HARMLESS_USERINFO.fullmatch(found[0]) else "***@"


def blank_literals(text: str) -> str:
    text = _USERINFO.sub(_blank_userinfo, text)
    text = _URL_AFTER_SCHEME.sub(lambda found: _PATH_TOKEN.sub("***", found[0]), text)
    return _QUERY_TOKEN.sub(r"\1***", text)


def holds_secret(text: str) -> bool:
    """Whether a URL in the text spells out a credential instead of naming a variable."""
    return blank_literals(text) != text


def bearer_tokens(environ: Mapping[str, str]) -> list[tuple[str, str]]:
    """The address and token of each `ADDRESS=TOKEN`. A word with no address is taken for a token."""
    words = environ.get(BEARER_TOKENS, "").replace(",", " ").split()
    return [(word.partition("=")[0], word.partition("=")[2]) if "=" in word else ("", word) for word in words]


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
        login = re.sub(r"^\w+://", "", url).rpartition("@")[0]
        if ":" in login:
            self.add(login)

    def redact(self, text: str) -> str:
        for secret in sorted(self._known, key=len, reverse=True):
            text = text.replace(secret, "***")
        return blank_literals(text)
