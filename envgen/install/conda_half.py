"""Links the Conda half into a prefix, with rattler."""

from __future__ import annotations

import asyncio
import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import rattler
from rattler.exceptions import InstallerError, IoError
from rattler.package_cache import PackageCache, PackageCacheLayer, ValidationMode

from envgen.backends.rattler import specs as conda_specs
from envgen.cache import Cache
from envgen.errors import EnvgenError
from envgen.files import write_text
from envgen.install import unpacking
from envgen.model.packages import CondaPackage
from envgen.sources.fetcher import Fetcher
from envgen.sources.urls import public_channel
from envgen.system.platform import host_platform


class _ScriptWatch:
    """The part of rattler's reporter protocol that tells of link scripts."""

    def __init__(self) -> None:
        self.started: list[str] = []
        self.failed: list[str] = []

    def on_post_link_start(self, package_name: str, script_path: str) -> int:
        self.started.append(package_name)
        return len(self.started) - 1

    def on_post_link_complete(self, index: int, success: bool) -> None:
        if not success:
            self.failed.append(self.started[index])

    def __getattr__(self, name: str) -> Any:
        return lambda *arguments: 0


def _channel_url(fetcher: Fetcher, package: CondaPackage) -> str:
    """What conda-meta says of a package's origin: never a mirror or a secret."""
    url = public_channel(package.channel)
    return (fetcher.root / url).resolve().as_uri() if url.startswith((".", "/")) else url


def _package_cache(cache: Cache, layers: dict[str, Path], *, distrust: bool) -> PackageCache:
    validation = ValidationMode.full() if distrust else ValidationMode.skip()
    own = [PackageCacheLayer(path).with_filter(rattler.MatchSpec(name)) for name, path in layers.items()]
    shared = PackageCacheLayer(cache.folder("conda"))
    for name in layers:
        shared = shared.excluding(rattler.MatchSpec(name))
    return PackageCache.from_layers([layer.with_validation_mode(validation) for layer in (*own, shared)])


def link(
    fetcher: Fetcher,
    prefix: Path,
    packages: Sequence[CondaPackage],
    incoming: Sequence[CondaPackage],
    *,
    run_scripts: bool,
    distrust_cache: bool = False,
) -> None:
    """Make the prefix hold exactly `packages`. Those `incoming`, whose files are cached, go in afresh."""
    watch: Any = _ScriptWatch()
    cache = fetcher.cache
    for package in incoming if distrust_cache else ():
        unpacking.discard(cache, package)
    layers = {package.name: layer for package in incoming if (layer := unpacking.layer_of(cache, package))}
    records = [
        conda_specs.to_record(p, cache.file(p.sha256, p.file).as_uri(), f"{_channel_url(fetcher, p)}/")
        for p in packages
    ]
    for record in (record for record in records if record.name.normalized in layers):
        record.sha256 = None  # Given one, rattler takes only what it has unpacked itself.
    try:
        asyncio.run(
            rattler.install(
                records,
                prefix,
                package_cache=_package_cache(cache, layers, distrust=distrust_cache),
                reinstall_packages={package.name for package in incoming},
                platform=rattler.Subdir(host_platform()),
                execute_link_scripts=run_scripts,
                reporter=watch,
            )
        )
    except (InstallerError, IoError) as error:
        if not distrust_cache and "os error 28" not in str(error):
            link(fetcher, prefix, packages, incoming, run_scripts=run_scripts, distrust_cache=True)
            return
        causes = ": ".join(dict.fromkeys(line.removeprefix("Caused by: ") for line in str(error).splitlines()))
        raise EnvgenError(f"cannot install the Conda half: {causes}", "mend the cause and run it again") from None
    if watch.failed:
        raise EnvgenError(
            f"the link script of {', '.join(watch.failed)} failed",
            "it may need the network or a program that this machine lacks; --no-scripts skips it",
        )
    for package in incoming:
        _name_origin(prefix / "conda-meta" / f"{package.stem}.json", package, _channel_url(fetcher, package))


def _name_origin(path: Path, package: CondaPackage, channel: str) -> None:
    """rattler records where it read a package from, where conda expects the channel's address and the hash."""
    text = path.read_text("utf-8")
    entry = f'"url": {json.dumps(f"{channel}/{package.subdir}/{package.file}")}'
    if f'"{package.sha256}"' not in text:
        entry += f',\n  "sha256": "{package.sha256}"'
    write_text(path, re.sub(r'"url": *"[^"]*"', lambda found: entry, text, count=1))
