"""Links the Conda half into a prefix."""

from __future__ import annotations

import contextlib
from collections.abc import Sequence
from pathlib import Path

from envgen.backends.rattler import linker
from envgen.backends.rattler.linker import CachedPackage
from envgen.context import Context
from envgen.errors import EnvgenError
from envgen.install import unpacking
from envgen.model.packages import CondaPackage
from envgen.sources import conda_archives
from envgen.sources.urls import public_channel
from envgen.system.platform import host_platform


def _channel_url(context: Context, package: CondaPackage) -> str:
    """What conda-meta says of a package's origin: never a mirror or a secret."""
    url = public_channel(package.channel)
    return (context.project.root / url).resolve().as_uri() if url.startswith((".", "/")) else url


def _check_paths(context: Context, package: CondaPackage, layer: Path | None) -> None:
    """rattler would follow a listed path out of the prefix, and on an absolute one it aborts the process."""
    key = ("paths-are-inside", package.sha256)
    if context.cache.get(*key):
        return
    if layer and (listing := layer / package.stem / "info/paths.json").is_file():
        paths = conda_archives.parse_paths(package.file, listing.read_text("utf-8", "replace"))
    else:
        paths = conda_archives.listed_paths(context.sources, package)
    for path in paths:
        if path.startswith("/") or ".." in path.split("/"):
            raise EnvgenError(
                f"{package.file} lists {path}, which is outside the environment", "do not use this package"
            )
    with contextlib.suppress(OSError):
        context.cache.put(True, *key)


def link(
    context: Context,
    prefix: Path,
    packages: Sequence[CondaPackage],
    incoming: Sequence[CondaPackage],
    *,
    run_scripts: bool,
    unpack_again: bool = False,
) -> None:
    """Make the prefix hold exactly `packages`. Those `incoming`, whose files are cached, go in afresh."""
    cache = context.cache
    for package in incoming if unpack_again else ():
        unpacking.discard(cache, package)
    layers = {package.name: unpacking.layer_of(cache, package) for package in incoming}
    for package in incoming:
        _check_paths(context, package, layers[package.name])
    cached = [CachedPackage(package, _channel_url(context, package), layers.get(package.name)) for package in packages]
    linker.link(cache, prefix, host_platform(), cached, layers.keys(), run_scripts=run_scripts, validate=unpack_again)
