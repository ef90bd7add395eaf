"""Unpacks large packages while the rest still download, so that linking finds them ready.

rattler would read a `.tar.bz2` on one core, with a slower decoder. Each is unpacked here into a folder that
rattler is then given as a cache layer. The folder is named by the sha256 that the file was checked to have.
"""

from __future__ import annotations

import contextlib
import functools
import importlib.util
import os
import shutil
import sys
import tarfile
import threading
from collections.abc import Sequence
from pathlib import Path

from envgen import process
from envgen.cache import Cache
from envgen.errors import EnvgenError
from envgen.install import overlay
from envgen.model.packages import CondaPackage, Package
from envgen.model.platforms import PLATFORMS, family
from envgen.model.versions import series
from envgen.sources.fetcher import Fetcher
from envgen.system.platform import host_platform

LARGE_BZ2 = 3_000_000
_LARGE = 50_000_000
# Each thread holds some 50 MB of blocks, and a disk takes no more than this many produce.
_MOST_THREADS = 8


def layer_of(cache: Cache, package: CondaPackage) -> Path | None:
    layer = cache.root / "unpacked" / package.sha256
    return layer if (layer / package.stem / "info/index.json").is_file() else None


def discard(cache: Cache, package: CondaPackage) -> None:
    shutil.rmtree(cache.root / "unpacked" / package.sha256, ignore_errors=True)


def _unpack_bz2(cache: Cache, package: CondaPackage, archive: Path, threads: int) -> None:
    with cache.lock("unpack", package.sha256), cache.scratch() as scratch:
        if not layer_of(cache, package):
            worker = Path(__file__).with_name("unpack_bz2.py")
            command: process.Command = [sys.executable, worker, archive, scratch / "layer" / package.stem, str(threads)]
            process.run(command, f"cannot unpack {package.file}")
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


def _cost(package: Package) -> int:
    """bzip2 takes some eight times as long to unpack as the others, byte for byte."""
    return package.size * (8 if package.file.endswith(".bz2") else 1)


def _is_large(package: Package) -> bool:
    return package.size >= (LARGE_BZ2 if package.file.endswith(".bz2") else _LARGE)


class Pipeline:
    """Fetches files and unpacks the large ones. If unpacking fails, the installer does it again, and says why."""

    def __init__(self, fetcher: Fetcher, packages: Sequence[Package], python: str) -> None:
        self.fetcher, self.python = fetcher, python
        self.packages = sorted(packages, key=_cost, reverse=True)
        self.cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        self.downloading, self.unpacking = threading.Semaphore(8), threading.Semaphore(self.cores)
        self.slowest_is_here = threading.Event()

    def run(self) -> None:
        small = [each for each in self.packages[1:] if isinstance(each, CondaPackage) and not _is_large(each)]
        jobs = [functools.partial(self._bring, package) for package in self.packages if package not in small]
        jobs.insert(1, functools.partial(self._bring_small, small))
        self.fetcher.in_parallel(lambda job: job(), jobs, workers=32)

    def _bring_small(self, packages: list[CondaPackage]) -> None:
        """These are unpacked together, while the line is left to the slowest file and a core is idle."""
        self.fetcher.in_parallel(self._download, packages)
        if _is_large(self.packages[0]):
            with self.unpacking, contextlib.suppress(EnvgenError, OSError):
                self._warm_rattler([package for package in packages if not package.noarch])

    def _warm_rattler(self, packages: list[CondaPackage]) -> None:
        from envgen.install import conda_half

        with self.fetcher.cache.scratch() as scratch:
            conda_half.link(self.fetcher, scratch, packages, packages, run_scripts=False)

    def _bring(self, package: Package) -> None:
        # Everything ends up waiting for a large bzip2 file, so all but small files leave it the line.
        slowest = self.packages[0]
        if package is not slowest and package.size >= LARGE_BZ2 and slowest.file.endswith(".bz2"):
            self.slowest_is_here.wait()
        if package is not slowest:
            file = self._download(package)
            with self.unpacking if _is_large(package) else contextlib.nullcontext():
                self._unpack(package, file)
            return
        with self.unpacking:  # Its core is kept free.
            try:
                file = self._download(package)
            finally:
                self.slowest_is_here.set()
            self._unpack(package, file)

    def _download(self, package: Package) -> Path:
        with self.downloading:
            return self.fetcher.package_file(package)

    def _unpack(self, package: Package, file: Path) -> None:
        if _is_large(package) and not self.fetcher.stop.is_set():
            with contextlib.suppress(EnvgenError, OSError):
                self._head_start(package, file)

    def _head_start(self, package: Package, file: Path) -> None:
        cache = self.fetcher.cache
        if not isinstance(package, CondaPackage):
            if file.suffix == ".whl" and self.python:
                _warm_uv(cache, file, self.python)
        elif file.suffix == ".bz2":
            if importlib.util.find_spec("indexed_bzip2") and hasattr(tarfile, "data_filter"):
                # Decoding on several threads costs a third more in all, which pays only if cores are idle.
                share = _cost(package) / (sum(map(_cost, self.packages)) or 1)
                _unpack_bz2(cache, package, file, min(max(1, round(self.cores * share)), _MOST_THREADS))
        elif not package.noarch:
            self._warm_rattler([package])
