"""Unpacks large packages while the rest still download, so that linking finds them ready.

rattler would read a `.tar.bz2` on one core. Those are unpacked here, on all of them, each into a folder of its
own that rattler is then given as a cache layer. The folder is named by the sha256 that the file was checked to have.
"""

from __future__ import annotations

import contextlib
import importlib.util
import io
import os
import shutil
import sys
import tarfile
from pathlib import Path

from envgen import process
from envgen.errors import EnvgenError
from envgen.lock.model import CondaPackage, Package, series
from envgen.platforms import PLATFORMS, family, host_platform
from envgen.prefix import overlay
from envgen.sources.cache import Cache
from envgen.sources.fetcher import Fetcher

LARGE_BZ2 = 8_000_000
_LARGE = 50_000_000
# Each thread holds some 50 MB of blocks, and a disk takes no more than this many produce.
_MOST_THREADS = 8


def layer_of(cache: Cache, package: CondaPackage) -> Path | None:
    layer = cache.root / "unpacked" / package.sha256
    return layer if (layer / package.stem / "info/index.json").is_file() else None


def discard(cache: Cache, package: CondaPackage) -> None:
    shutil.rmtree(cache.root / "unpacked" / package.sha256, ignore_errors=True)


def _inside_only(member: tarfile.TarInfo, folder: str) -> tarfile.TarInfo:
    return tarfile.data_filter(member, folder).replace(mode=member.mode & 0o777 | 0o600, deep=False)


def _unpack_bz2(cache: Cache, package: CondaPackage, archive: Path) -> None:
    import indexed_bzip2

    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    with cache.turn("unpack", package.sha256), cache.scratch() as scratch:
        if layer_of(cache, package):
            return
        with (
            indexed_bzip2.open(str(archive), parallelization=min(cores, _MOST_THREADS)) as blocks,
            tarfile.open(fileobj=io.BufferedReader(blocks, 1 << 20), mode="r:", copybufsize=1 << 20) as tar,  # type: ignore[call-overload]
        ):
            tar.extractall(scratch / "layer" / package.stem, members=tar, filter=_inside_only)
        discard(cache, package)
        (scratch / "layer").rename(cache.folder("unpacked") / package.sha256)


def _warm_uv(cache: Cache, wheel: Path, python: str) -> None:
    """uv keeps what it unpacks, and installing into a scratch folder is the way to ask for that."""
    system = {"linux": "manylinux_2_40", "osx": "apple-darwin"}[family(host_platform())]
    machine = PLATFORMS[host_platform()].machine.replace("arm64", "aarch64")
    with cache.scratch() as scratch:
        (scratch / "wheels.txt").write_text(overlay.requirements_for([wheel]))
        command = overlay.uv(
            cache, "pip", "install", *overlay.FROM_LISTED_FILES, "--target=site", "--link-mode=symlink"
        )
        command += [
            f"--python={sys.executable}",
            f"--python-version={series(python)}",
            f"--python-platform={machine}-{system}",
        ]
        process.attempt(command, env=overlay.without_installer_settings(os.environ), cwd=scratch)


def ahead(fetcher: Fetcher, package: Package, file: Path, python: str) -> None:
    """Only ever a head start: whatever fails here is done again, and reported, by the installer."""
    cache = fetcher.cache
    with contextlib.suppress(EnvgenError, OSError, tarfile.TarError, ValueError, RuntimeError):
        if isinstance(package, CondaPackage) and file.suffix == ".bz2" and package.size >= LARGE_BZ2:
            if importlib.util.find_spec("indexed_bzip2") and hasattr(tarfile, "data_filter"):
                _unpack_bz2(cache, package, file)
        elif isinstance(package, CondaPackage) and package.size >= _LARGE and not package.noarch:
            from envgen.prefix import conda_half

            with cache.scratch() as scratch:
                conda_half.link(fetcher, scratch, [package], [package], run_scripts=False)
        elif file.suffix == ".whl" and package.size >= _LARGE and python:
            _warm_uv(cache, file, python)
