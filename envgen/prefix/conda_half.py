"""Links the Conda half into a prefix, with rattler."""

from __future__ import annotations

import asyncio
import json
import re
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

import rattler
from rattler.exceptions import InstallerError, IoError
from rattler.package_cache import PackageCache, ValidationMode

from envgen.errors import EnvgenError
from envgen.files import write_text
from envgen.lock.model import CondaPackage
from envgen.platforms import host_platform
from envgen.sources.addresses import public_channel
from envgen.sources.fetcher import Fetcher


def to_record(package: CondaPackage, url: str, channel: str) -> rattler.RepoDataRecord:
    noarch: Any = package.noarch or None
    record = rattler.PackageRecord(
        package.name,
        package.version,
        rattler.BuildString.new_unchecked(package.build),
        package.build_number,
        package.subdir,
        noarch=noarch,
        depends=list(package.depends),
        constrains=list(package.constrains),
        sha256=bytes.fromhex(package.sha256),
        md5=bytes.fromhex(package.md5) or None,
        size=package.size or None,
        license=package.license or None,
        python_site_packages_path=package.site_packages or None,
    )
    return rattler.RepoDataRecord(record, package.file, url, channel)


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


def link(
    fetcher: Fetcher,
    prefix: Path,
    packages: Sequence[CondaPackage],
    *,
    again: Collection[str] = (),
    run_scripts: bool,
    distrust_cache: bool = False,
) -> bool:
    """Make the prefix hold exactly these packages, whose files are cached. Says whether a script ran."""
    watch: Any = _ScriptWatch()
    records = [
        to_record(p, fetcher.cache.file(p.sha256, p.file).as_uri(), f"{_channel_url(fetcher, p)}/") for p in packages
    ]
    validation = ValidationMode.full() if distrust_cache else ValidationMode.fast()
    try:
        asyncio.run(
            rattler.install(
                records,
                prefix,
                package_cache=PackageCache.new_layered([fetcher.cache.folder("conda")], validation_mode=validation),
                reinstall_packages=set(again) or None,
                platform=rattler.Subdir(host_platform()),
                execute_link_scripts=run_scripts,
                reporter=watch,
            )
        )
    except (InstallerError, IoError) as error:
        causes = ": ".join(dict.fromkeys(line.removeprefix("Caused by: ") for line in str(error).splitlines()))
        raise EnvgenError(f"cannot install the Conda half: {causes}", "mend the cause and run it again") from None
    if watch.failed:
        raise EnvgenError(
            f"the link script of {', '.join(watch.failed)} failed",
            "it may need the network or a program that this machine lacks; --no-scripts skips it",
        )
    for package in packages:
        _name_origin(prefix / "conda-meta" / f"{package.stem}.json", package, _channel_url(fetcher, package))
    return bool(watch.started)


def _name_origin(path: Path, package: CondaPackage, channel: str) -> None:
    """rattler records the cached file as the package's address, where conda expects the channel's."""
    text = path.read_text("utf-8")
    entry = f'"url": {json.dumps(f"{channel}/{package.subdir}/{package.file}")}'
    if entry not in text:
        write_text(path, re.sub(r'"url": *"[^"]*"', lambda found: entry, text, count=1))
