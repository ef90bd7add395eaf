"""Turns the names in a lock into the URLs and logins that this machine uses for them."""

from __future__ import annotations

import contextlib
import functools
import importlib.util
import os
import re
from pathlib import Path
from urllib.parse import quote, unquote, urlsplit

from envgen.backends.rattler import specs as conda_specs
from envgen.errors import InputError
from envgen.files import is_path
from envgen.frameworks import indexes
from envgen.local_context import LocalContext
from envgen.model.recipe import DEFAULT_INDEX
from envgen.model.requirements import is_url
from envgen.redaction import blank_literals
from envgen.sources import config
from envgen.sources.config import Connection, NetworkSettings
from envgen.sources.endpoint import Endpoint, split_login

MIRROR_TOKEN = "${MIRROR_TOKEN}"


@functools.cache
def public_index() -> str:
    """Read from the library's source where that can be done, since loading it takes a tenth of a lock."""
    found = importlib.util.find_spec("pypi_simple")
    with contextlib.suppress(OSError, ValueError):
        source = Path(found.origin).read_text("utf-8") if found and found.origin else ""
        if constant := re.search(r'(?m)^PYPI_SIMPLE_ENDPOINT(?:: str)? = "(https://[^"]+)"$', source):
            return constant[1].rstrip("/")
    from pypi_simple import PYPI_SIMPLE_ENDPOINT  # noqa: PLC0415 - slow to load, and rarely needed

    return PYPI_SIMPLE_ENDPOINT.rstrip("/")


def public_channel(name: str) -> str:
    """A channel's URL on a machine with no settings; where the lock names a variable, still unfilled."""
    if is_url(name) or is_path(name):
        return name
    return conda_specs.default_channel_url(name)


def likely_tokens(url: str) -> list[str]:
    """The folders of its path that are a long jumble of letters and digits."""
    path = urlsplit(config.escape_login(url)).path
    return re.findall(r"(?<=/)(?=[^/]*\d)(?=[^/]*[A-Za-z])[\w=-]{12,}(?=/)", path)


class Urls:
    def __init__(self, context: LocalContext) -> None:
        self._root = context.project.root
        self._environ = context.settings.environ
        self._secrets = context.secrets

    @functools.cached_property
    def network(self) -> NetworkSettings:
        settings = config.read(self._environ)
        for proxy in (*settings.conda_connection.proxies.values(), *settings.pip_connection.proxies.values()):
            self._secrets.add_proxy(proxy)
        return settings

    @property
    def default_index(self) -> str:
        return public_index()

    def _expand(self, text: str) -> str:
        """Fill in each `${NAME}`. Inside a login the value is escaped, so any password will do."""
        userinfo = re.match(r"[\w+]+://[^/]*@", text)

        def value(found: re.Match[str]) -> str:
            if not (setting := self._environ.get(found[1])):
                raise InputError(f"the variable {found[1]} is not set, and `{text}` needs it", f"export {found[1]}")
            if "://" not in setting and not re.search(r"(://|@)$", text[: found.start()]):
                self._secrets.add(setting)
            if userinfo and found.end() <= userinfo.end():
                self._secrets.add(setting)
                escaped_already = re.fullmatch(r"([\w.~-]|%[0-9A-F]{2})+", setting)
                return setting if escaped_already else quote(setting, safe="")
            return setting

        return re.sub(r"\$\{(\w+)\}", value, text)

    def _braced(self, url: str) -> str:
        """conda's settings also spell a variable `$NAME`."""
        return re.sub(r"\$(\w+)", lambda found: f"${{{found[1]}}}" if found[1] in self._environ else found[0], url)

    def _endpoint(self, label: str, text: str, connection: Connection) -> Endpoint:
        url = self._expand(text)
        if not is_url(url):
            folder = (self._root / os.path.expanduser(url)).resolve()
            return Endpoint(label, folder.as_uri(), None, connection, self._secrets)
        try:
            url, login = split_login(url, self._secrets)
            urlsplit(url).port  # noqa: B018 - raises where the port is not a number
        except ValueError:
            hint = "check its host and port; in a password, write `/`, `?` and `#` as %2F, %3F and %23"
            raise InputError(f"the URL of `{label}` is malformed", hint) from None
        public = {"", "simple", *map(unquote, re.split("[/?#]", label))}
        private = frozenset(map(unquote, urlsplit(url).path.split("/"))) - public
        if (private or urlsplit(url).query) and url not in label:
            self._secrets.add(url.rstrip("/"))
        return Endpoint(label, url, login, connection, self._secrets, text, private, url)

    @functools.cached_property
    def _channel_mirrors(self) -> dict[str, str]:
        """Miniforge lists conda-forge's own address as its first mirror, which must not hide one that the user set."""
        mirrored = self.network.mirrored_channels.items()
        real = {name: url for name, url in mirrored if url.rstrip("/") != public_channel(name).rstrip("/")}
        return self.network.custom_channels | real

    def channel(self, name: str) -> Endpoint:
        settings, mirrors = self.network, self._channel_mirrors
        first, _, label = name.partition("/")
        if name in mirrors:
            url = mirrors[name]
        elif is_url(name) or is_path(name):
            url = name
        elif first in mirrors:
            url = f"{mirrors[first].rstrip('/')}/{label}"
        elif name == "defaults":
            if not settings.default_channels:
                raise InputError(
                    "`defaults` stands for whatever a Conda installation says it does, and none here says",
                    "use conda-forge, give the channel's URL, or set `default_channels` in .condarc",
                )
            url = settings.default_channels[0]
        elif settings.channel_alias:
            url = f"{settings.channel_alias.rstrip('/')}/{name}"
        else:
            url = public_channel(name)
        return self._endpoint(name, url if url == name else self._braced(url), settings.conda_connection)

    def index(self, name: str) -> Endpoint:
        """An index, a find-links page or a single file."""
        url = name
        if name == DEFAULT_INDEX:
            url = self._braced(self.network.index_mirror) or self.default_index
        elif indexes.find(name):
            url = self._braced(indexes.url_on(self._environ, name))
        return self._endpoint(name, url, self.network.pip_connection)

    def for_export(self, endpoint: Endpoint) -> str:
        """The URL with every secret as `${NAME}`. Logins that the machine supplied are left out."""
        url = endpoint.url
        for name in re.findall(r"\$\{(\w+)\}", re.sub(r"://[^/]*@", "://", endpoint.template)):
            value = self._environ[name]
            value = (split_login(value, self._secrets)[0] if is_url(value) else value).rstrip("/")
            url = url.replace(value, f"${{{name}}}", 1)
        if endpoint.template != endpoint.label:
            # It is from the machine's settings.
            for part in likely_tokens(endpoint.template):
                url = url.replace(part, MIRROR_TOKEN)
        login = re.match(r"\w+://([^/]*\$\{\w+\}[^/]*@)", endpoint.template)
        url = blank_literals(url).replace("***", MIRROR_TOKEN)
        if login and endpoint.login and endpoint.template == endpoint.label:
            return url.replace("://", f"://{login[1]}", 1)
        return url
