"""How this machine reaches the network, from `.condarc`, `pip.conf` and their variables.

Only transport is read: mirrors, proxies, certificates and logins. Keys that would change what gets chosen
(`channels`, `extra-index-url`, `find-links`, `constraint`) are not.
"""

from __future__ import annotations

import configparser
import contextlib
import os
import re
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import quote

from envgen.errors import InputError
from envgen.files import display_path
from envgen.formats.text import read_text
from envgen.operating_system import OS
from envgen.sources import condarc
from envgen.sources.config_paths import in_app_data, in_config_home, in_home, in_program_data

_CA_VARIABLES = ("REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "SSL_CERT_FILE")
_YES, _NO = ("1", "true", "yes", "on"), ("0", "false", "no", "off")
# Those in angle brackets are mamba's.
_NOT_A_BUNDLE = ("", *_YES, *_NO, "truststore", "<false>", "<true>", "<system>")


@dataclass(frozen=True, eq=False)
class Connection:
    """How to connect to one half's servers."""

    proxies: dict[str, str] = field(default_factory=dict)
    ca_bundle: str = ""
    client_cert: str = ""
    client_key: str = ""
    # What this half calls its client certificate, for messages.
    client_cert_setting: str = ""
    # The setting or variable that gave `ca_bundle`.
    ca_setting: str = ""


@dataclass(frozen=True)
class NetworkSettings:
    conda_connection: Connection
    channel_alias: str
    custom_channels: dict[str, str]
    mirrored_channels: dict[str, str]
    default_channels: tuple[str, ...]
    pip_connection: Connection
    index_mirror: str
    urls_with_logins: tuple[str, ...]
    add_anaconda_token: bool
    # Seconds of silence after which a connection counts as stalled.
    timeout: float
    retries: int


def escape_login(url: str) -> str:
    """The URL with its login escaped, where that has characters such as `[` which `urlsplit` refuses."""
    return re.sub(r"^([\w+]+://)?([^/?#]*@)", lambda m: (m[1] or "") + quote(m[2], safe="%:@!$&'()*+,;={}"), url)


def _pip_files(environ: Mapping[str, str]) -> list[Path]:
    """Weakest first."""
    if (chosen := environ.get("PIP_CONFIG_FILE", "")) == os.devnull:
        return []
    machine = [Path(folder, "pip/pip.conf") for folder in environ.get("XDG_CONFIG_DIRS", "/etc/xdg").split(":")]
    machine += [Path("/etc/pip.conf"), Path("/Library/Application Support/pip/pip.conf")]
    user = in_home(".pip/pip.conf", "Library/Application Support/pip/pip.conf")
    user += in_config_home(environ, "pip/pip.conf")
    own = [Path(sys.prefix, "pip.conf")]
    if OS.is_windows:
        machine += in_program_data(environ, "pip/pip.ini")
        user += [*in_home("pip/pip.ini"), *in_app_data(environ, "pip/pip.ini")]
        own.append(Path(sys.prefix, "pip.ini"))
    return [*machine, *([] if os.path.isfile(chosen) else user), *own, Path(chosen)]


def _pip_conf(environ: Mapping[str, str]) -> dict[str, str]:
    sections: dict[str, dict[str, str]] = {"global": {}, "install": {}}
    for path in filter(os.path.isfile, _pip_files(environ)):
        parser = configparser.RawConfigParser(strict=False)
        try:
            parser.read_string(read_text(path))
        except configparser.Error:
            kind = "pip.ini" if path.suffix == ".ini" else "pip.conf"
            # The parser's own text quotes the line, which may hold a password.
            raise InputError(f"is not a valid {kind}", "`pip config list` says why", where=display_path(path)) from None
        for name in sections.keys() & parser.sections():
            sections[name].update((key.replace("_", "-"), value) for key, value in parser.items(name))
    variables = {
        name[4:].lower().replace("_", "-"): value
        for name, value in environ.items()
        if name.startswith("PIP_") and value
    }
    return {**sections["global"], **sections["install"], **variables}


def _text(value: object) -> str:
    return str(value) if isinstance(value, str) else ""


def _texts(value: object) -> tuple[str, ...]:
    return tuple(filter(None, map(_text, value if isinstance(value, list) else [value])))


def _table(value: object) -> dict[str, str]:
    pairs = value.items() if isinstance(value, dict) else ()
    return {str(key): _texts(item)[0] for key, item in pairs if _texts(item)}


def _path(value: str) -> str:
    return os.path.expanduser(os.path.expandvars(value))


def _file(setting: str, value: str) -> str:
    path = _path(value)
    if path and not os.path.exists(path):
        raise InputError(f"{setting} names {path}, which does not exist", "correct or remove the setting")
    return path


def _bundle(environ: Mapping[str, str], variable: str, setting: str, value: str) -> tuple[str, str]:
    """The file, and what names it. `value` is that of the variable, or else of the setting."""
    if value.lower() not in _NOT_A_BUNDLE:
        name = variable if environ.get(variable) else setting
        return _file(name, value), name
    return next(((_file(name, environ[name]), name) for name in _CA_VARIABLES if environ.get(name)), ("", ""))


def _number(environ: Mapping[str, str], name: str, default: float, lowest: float) -> float:
    try:
        value = float(environ.get(name) or default)
    except ValueError:
        value = -1
    if not lowest <= value <= 86400:
        raise InputError(f"{name} must be a number from {lowest:g} to 86400", "correct it or unset it")
    return value


def _proxies(environ: Mapping[str, str], configured: Mapping[str, str]) -> dict[str, str]:
    """The HTTP client reads the proxy variables itself, so one is listed only if its login has to be escaped."""
    proxies = {}
    for scheme in ("http", "https"):
        names = (f"{scheme}_proxy", f"{scheme.upper()}_PROXY", "all_proxy", "ALL_PROXY")
        url = next(filter(None, map(environ.get, names)), "")
        if escape_login(url) != url:
            proxies[scheme] = url
    return {scheme: escape_login(url) for scheme, url in {**proxies, **configured}.items()}


def _uv_keyring_provider(environ: Mapping[str, str]) -> str:
    if chosen := environ.get("UV_KEYRING_PROVIDER"):
        return chosen
    system = [Path(folder, "uv/uv.toml") for folder in (*environ.get("XDG_CONFIG_DIRS", "/etc/xdg").split(":"), "/etc")]
    named = environ.get("UV_CONFIG_FILE")
    user = [*in_app_data(environ, "uv/uv.toml"), *in_config_home(environ, "uv/uv.toml")]
    usual = [*user, *in_program_data(environ, "uv/uv.toml"), *system]
    for path in filter(os.path.isfile, [Path(named)] if named else usual):
        import tomli  # noqa: PLC0415 - rarely needed

        # Nothing else is read from it, so a damaged one is uv's to report.
        with contextlib.suppress(InputError, tomli.TOMLDecodeError):
            settings = tomli.loads(read_text(path))
            if chosen := _table(settings.get("pip")).get("keyring-provider") or _text(settings.get("keyring-provider")):
                return chosen
    return ""


def keyring_provider(environ: Mapping[str, str]) -> str:
    """As the settings spell it. As in pip, `no-input` turns `auto` off."""
    pip = _pip_conf(environ)
    chosen = pip.get("keyring-provider") or _uv_keyring_provider(environ)
    if chosen not in ("", "auto"):
        return chosen
    return "disabled" if pip.get("no-input", "").lower() in _YES else "auto"


def uses_stored_logins(environ: Mapping[str, str]) -> bool:
    return environ.get("ENVGEN_NO_STORED_LOGINS", "").lower() in ("", *_NO)


def keyring_timeout(environ: Mapping[str, str]) -> float:
    return _number(environ, "ENVGEN_KEYRING_TIMEOUT", 30, 0.1)


def read(environ: Mapping[str, str]) -> NetworkSettings:
    conda, pip = condarc.read(environ), _pip_conf(environ)
    custom = {name: f"{base.rstrip('/')}/{name}" for name, base in _table(conda.get("custom_channels")).items()}
    conda_proxies = {scheme: os.path.expandvars(url) for scheme, url in _table(conda.get("proxy_servers")).items()}
    uv_mirror = environ.get("UV_DEFAULT_INDEX") or environ.get("UV_INDEX_URL", "")
    conda_ca, conda_ca_setting = _bundle(
        environ, "CONDA_SSL_VERIFY", ".condarc's `ssl_verify`", _text(conda["ssl_verify"])
    )
    pip_ca, pip_ca_setting = _bundle(environ, "PIP_CERT", "pip.conf's `cert`", pip.get("cert", ""))
    return NetworkSettings(
        conda_connection=Connection(
            _proxies(environ, conda_proxies),
            conda_ca,
            _file("client_ssl_cert", _text(conda["client_ssl_cert"])),
            _path(_text(conda["client_ssl_cert_key"])),
            ".condarc's `client_ssl_cert` and `client_ssl_cert_key`",
            conda_ca_setting,
        ),
        channel_alias=_text(conda["channel_alias"]),
        custom_channels=custom,
        mirrored_channels=_table(conda.get("mirrored_channels")),
        default_channels=_texts(conda.get("default_channels")),
        pip_connection=Connection(
            _proxies(environ, dict.fromkeys(("http", "https"), pip["proxy"]) if pip.get("proxy") else {}),
            pip_ca,
            _file("pip's client-cert", pip.get("client-cert", "")),
            client_cert_setting="pip.conf's `client-cert`",
            ca_setting=pip_ca_setting,
        ),
        index_mirror=pip.get("index-url") or uv_mirror,
        urls_with_logins=(
            *f"{pip.get('index-url', '')} {pip.get('extra-index-url', '')}".split(),
            *_texts(conda.get("channels")),
        ),
        add_anaconda_token=_text(conda["add_anaconda_token"]).lower() not in _NO,
        timeout=_number(environ, "ENVGEN_HTTP_TIMEOUT", 60, 0.1),
        retries=int(_number(environ, "ENVGEN_HTTP_RETRIES", 4, 0)),
    )
