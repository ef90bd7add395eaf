"""Turns the names in a lock into the addresses and logins that this machine uses for them."""

from __future__ import annotations

import functools
import os
import re
import sys
import threading
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import quote, unquote, urlsplit, urlunsplit

from envgen import process, redaction
from envgen.errors import InputError
from envgen.model.recipe import DEFAULT_INDEX
from envgen.model.requirements import is_url
from envgen.sources import config
from envgen.sources.config import Route

Login = tuple[str, str]
MIRROR_TOKEN = "${MIRROR_TOKEN}"
_ONE_AT_A_TIME = threading.RLock()


@dataclass(frozen=True)
class Endpoint:
    """`label` is what messages and files may say. `url` may hold a token, and is only ever requested."""

    label: str
    url: str = field(repr=False)
    login: Login | None = field(repr=False)
    route: Route = field(repr=False)
    # The text that this came from, with its variables unfilled.
    template: str = field(default="", repr=False)

    @property
    def is_local(self) -> bool:
        return self.url.startswith("file:")

    @property
    def path(self) -> Path:
        return Path(unquote(urlsplit(self.url).path))

    @property
    def described(self) -> str:
        """The label, and the server behind it where the label does not say."""
        host = urlsplit(self.url).netloc
        return self.label if host in self.label else f"{self.label} (at {host})"

    def follow(self, url: str) -> Endpoint:
        """An address that this one links to. The login goes only to the server that it is for."""
        url, login = _without_login(url)
        login = login or (self.login if _origin(url) == _origin(self.url) else None)
        return Endpoint(self.label, url, login, self.route, self.template)

    def for_a_file(self) -> str:
        """The address with every secret as `${NAME}`. Logins that the machine supplied are left out."""
        url = self.url
        for name in re.findall(r"\$\{(\w+)\}", re.sub(r"://[^/]*@", "://", self.template)):
            value = _without_login(os.environ[name])[0].rstrip("/")
            url = url.replace(value, f"${{{name}}}", 1)
        if self.template != self.label:
            # From the machine's settings, where a long jumble of letters and digits is most likely a token.
            for part in re.findall(r"(?<=/)(?=[^/]*\d)(?=[^/]*[A-Za-z])[\w=-]{12,}(?=/)", urlsplit(self.template).path):
                url = url.replace(part, MIRROR_TOKEN)
        login = re.match(r"\w+://([^/]*\$\{\w+\}[^/]*@)", self.template)
        url = redaction.blank_literals(url).replace("***", MIRROR_TOKEN)
        return url.replace("://", f"://{login[1]}", 1) if login and self.login and self.template == self.label else url

    def join(self, *parts: str) -> Endpoint:
        split = urlsplit(self.url)
        path = "/".join([split.path.rstrip("/"), *(quote(part, safe="+!") for part in parts)])
        return self.follow(urlunsplit(split._replace(path=path)))


def _origin(url: str) -> tuple[str, str]:
    split = urlsplit(url)
    return split.scheme, split.netloc.rpartition("@")[2]


def _without_login(url: str) -> tuple[str, Login | None]:
    split = urlsplit(url)
    if "@" not in split.netloc or not split.scheme.startswith("http"):
        return url, None
    login = (unquote(split.username or ""), unquote(split.password or ""))
    redaction.remember(login[1] or login[0])
    return urlunsplit(split._replace(netloc=_origin(url)[1])), login


def expand(text: str) -> str:
    """Fill in each `${NAME}`. Inside a login the value is escaped, so any password will do."""
    userinfo = re.match(r"[\w+]+://[^/]*@", text)

    def value(found: re.Match[str]) -> str:
        if not (setting := os.environ.get(found[1])):
            raise InputError(f"the variable {found[1]} is not set, and `{text}` needs it", f"export {found[1]}")
        if "://" not in setting and not re.search(r"(://|@)$", text[: found.start()]):
            redaction.remember(setting)
        if userinfo and found.end() <= userinfo.end():
            redaction.remember(setting)
            escaped_already = re.fullmatch(r"([\w.~-]|%[0-9A-F]{2})+", setting)
            return setting if escaped_already else quote(setting, safe="")
        return setting

    return re.sub(r"\$\{(\w+)\}", value, text)


def uv_program() -> str:
    with _ONE_AT_A_TIME:  # It reads sysconfig, which is not safe to load from two threads.
        import uv

        return uv.find_uv_bin()


def public_index() -> str:
    with _ONE_AT_A_TIME:
        return _uv_default_index()


@functools.cache
def _uv_default_index() -> str:
    """uv's own default, so that envgen keeps no address of its own."""
    command = [uv_program(), "pip", "compile", "--no-config", "--no-cache", "--emit-index-url", "--quiet"]
    command += ["--no-header", "--no-python-downloads", "--python", sys.executable, "-"]
    said = process.run(command, "uv did not name its default index", env=process.environment_without("UV_"))
    return said.partition("--index-url")[2].split()[0]


def public_channel(name: str) -> str:
    """A channel's address on a machine with no settings; where the lock names a variable, still unfilled."""
    from rattler import Channel

    if is_url(name) or name.startswith((".", "/")):
        return name
    return Channel(name).base_url.rstrip("/")


class Urls:
    def __init__(self, root: Path) -> None:
        self.root = root

    @functools.cached_property
    def machine(self) -> config.Machine:
        return config.read()

    def _address(self, label: str, text: str, route: Route) -> Endpoint:
        url = expand(text)
        if not is_url(url):
            return Endpoint(label, (self.root / os.path.expanduser(url)).resolve().as_uri(), None, route)
        try:
            url, login = _without_login(url)
            urlsplit(url).port  # noqa: B018 - raises where the port is not a number
        except ValueError:
            raise InputError(f"the address of `{label}` is malformed", "check its host and port") from None
        if urlsplit(url).path.strip("/") and url not in label:
            redaction.remember(url.rstrip("/"))
        return Endpoint(label, url, login or self._stored_login(url), route, text)

    def _stored_login(self, url: str) -> Login | None:
        from requests.utils import get_netrc_auth

        for known in map(os.path.expandvars, self.machine.addresses_with_logins):
            if "@" in known and _origin(known) == _origin(url):
                return _without_login(known)[1]
        if login := get_netrc_auth(url):
            redaction.remember(login[1])
        return login

    def channel(self, name: str) -> Endpoint:
        settings = self.machine
        first, _, label = name.partition("/")
        if name in settings.channel_mirrors:
            url = settings.channel_mirrors[name]
        elif is_url(name) or name.startswith((".", "/")):
            url = name
        elif first in settings.channel_mirrors:
            url = f"{settings.channel_mirrors[first].rstrip('/')}/{label}"
        elif name == "defaults":
            if not settings.default_channels:
                raise InputError(
                    "`defaults` stands for whatever a Conda installation says it does, and none here says",
                    "use conda-forge, give the channel's address, or set `default_channels` in .condarc",
                )
            url = settings.default_channels[0]
        elif settings.channel_alias:
            url = f"{settings.channel_alias.rstrip('/')}/{name}"
        else:
            url = public_channel(name)
        return self._address(name, url if url == name else _braced(url), settings.conda_route)

    def index(self, name: str) -> Endpoint:
        """An index, a find-links page or a single file."""
        url = (_braced(self.machine.index_mirror) or public_index()) if name == DEFAULT_INDEX else name
        return self._address(name, url, self.machine.pip_route)


def _braced(url: str) -> str:
    """conda's settings also spell a variable `$NAME`."""
    return re.sub(r"\$(\w+)", lambda found: f"${{{found[1]}}}" if found[1] in os.environ else found[0], url)
