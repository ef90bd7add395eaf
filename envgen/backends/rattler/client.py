"""rattler's HTTP client for repodata and installing. It reaches envgen's relay, and files on this machine."""

from __future__ import annotations

import os
import threading

import rattler
import tomli_w
from rattler.networking import Client

from envgen.version import __version__

USER_AGENT = f"envgen/{__version__}"
_CERTIFICATES = "SSL_CERT_FILE"
_changing_variables = threading.Lock()


def new_client(config: rattler.Config) -> Client:
    """rattler makes none on a machine without certificate authorities, such as a minimal container."""

    def make() -> Client:
        return Client.from_config(config, max_retries=0, user_agent=USER_AGENT)

    try:
        return make()
    except ValueError:
        import certifi  # noqa: PLC0415 - rarely needed

    # It takes them from nowhere but this variable.
    with _changing_variables:
        earlier, os.environ[_CERTIFICATES] = os.environ.get(_CERTIFICATES), certifi.where()
        try:
            return make()
        finally:
            del os.environ[_CERTIFICATES]
            if earlier is not None:
                os.environ[_CERTIFICATES] = earlier


def config_for(cache_dir: os.PathLike[str], **settings: object) -> rattler.Config:
    """envgen supplies the logins. Unless it is given a file of them, rattler looks for a home folder, and needs one."""
    logins = {"authentication-override-file": os.path.join(cache_dir, "no-logins.json")}
    return rattler.Config.from_toml(
        tomli_w.dumps({name.replace("_", "-"): each for name, each in settings.items()} | logins)
    )
