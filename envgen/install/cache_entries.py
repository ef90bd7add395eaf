"""Lists the entries of this user's part of the cache. A file whose name envgen would not have chosen is no entry."""

from __future__ import annotations

import os
import re
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from envgen import unpacked
from envgen.backends import uv_cache
from envgen.cache import ABANDONED_AFTER_SECONDS, OWNED_SCRATCH, PARTIAL, PLANS, SOLVER_NOTES, UNOWNED_SCRATCH, Cache
from envgen.install import cache_keys

DOWNLOADS, BUILT_WHEELS, REPOSITORIES = "downloads", "built-wheels", "repositories"
UNPACKED_CONDA, UNPACKED_WHEELS = "unpacked-conda", "unpacked-wheels"
BUILD_ENVIRONMENTS, REPODATA, SCRATCH = "build-environments", "repodata", "scratch"
# Those that a restore reads, then the others.
PACKAGE_KINDS = (DOWNLOADS, BUILT_WHEELS, UNPACKED_CONDA, UNPACKED_WHEELS, REPOSITORIES)
KINDS = (*PACKAGE_KINDS, BUILD_ENVIRONMENTS, REPODATA, SCRATCH)

_SHA256 = "[0-9a-f]{64}"
_TEMPORARY = r"\.tmp\w{6}"


class Entry(NamedTuple):
    """Files and folders that stay or go together. They stay if any of the `keys` is needed."""

    kind: str
    paths: tuple[Path, ...]
    keys: frozenset[str]
    last_used: float


def _modified(path: Path) -> float:
    try:
        return path.lstat().st_mtime
    except OSError:
        return 0


def _entry(kind: str, paths: Iterable[Path], *keys: str, download: Entry | None = None) -> Entry:
    """An unpacked copy is needed, and used, whenever its `download` is."""
    paths = tuple(paths)
    used = max(*map(_modified, paths), download.last_used if download else 0)
    return Entry(kind, paths, frozenset(keys).union(download.keys if download else ()), used)


def _names(folder: Path) -> list[str]:
    try:
        return [] if folder.is_symlink() else sorted(os.listdir(folder))
    except OSError:
        return []


def _matching(folder: Path, pattern: str) -> list[Path]:
    paths = (folder / name for name in _names(folder) if re.fullmatch(pattern, name))
    return [path for path in paths if not path.is_symlink()]


def _file(cache: Cache, folder: Path) -> Entry:
    names, keys = _names(folder), [f"files/{folder.name}"]
    wheels = [name for name in names if name.endswith(".whl")]
    if wheels and (source := cache_keys.source_of(cache, folder.name)):
        return _entry(BUILT_WHEELS, [folder], *keys, source)
    # `archive/` is shared with the unpacked copy, and no lock has it: several files can have one name.
    keys += [f"archive/{found[1]}" for name in names if (found := re.fullmatch(r"(.+)\.(conda|tar\.bz2)", name))]
    return _entry(DOWNLOADS, [folder], *keys, *map(cache_keys.release_of, wheels))


def _unpacked(cache: Cache, folder: Path, download: Entry | None) -> Entry:
    wheels = [name for name in _names(folder) if name.endswith(".whl")]
    source = cache_keys.source_of(cache, folder.name) if wheels else None
    keys = [source] if source else [cache_keys.release_of(name.removesuffix(".whl")) for name in wheels]
    own = (f"files/{folder.name}", f"{unpacked.PART}/{folder.name}")
    return _entry(UNPACKED_WHEELS if wheels else UNPACKED_CONDA, [folder], *own, *keys, download=download)


def _unpacked_by_rattler(folder: Path) -> Iterator[Entry]:
    for copy in _matching(folder, r"[^.].*-[^-]+-[^-]+(?<!\.lock)"):
        locks = [path for path in [copy.with_name(f"{copy.name}.lock")] if path.is_file()]
        if locks or (copy / "info").is_dir():
            yield _entry(UNPACKED_CONDA, [copy, *locks], f"conda/{copy.name}", f"archive/{copy.name}")
    for unfinished in _matching(folder, rf"{_TEMPORARY}|\..+-[^-]+-[^-]+"):
        yield _entry(SCRATCH, [unfinished], "conda")


def _unpacked_by_uv(folder: Path, files: dict[str, Entry]) -> Iterator[Entry]:
    wheels, others = uv_cache.read(folder) if _names(folder) else ([], [])
    for wheel in wheels:
        yield _entry(UNPACKED_WHEELS, wheel.paths, f"files/{wheel.sha256}", download=files.get(wheel.sha256))
    for path in others:
        yield _entry(SCRATCH, [path], "uv")


def _repodata(folder: Path) -> Iterator[Entry]:
    by_channel = defaultdict(list)
    for path in _matching(folder, rf"[0-9a-f]{{8}}\.[\w.-]+|shards-v\d+|{_TEMPORARY}"):
        by_channel[path.name[:8]].append(path)
    return (_entry(REPODATA, paths, "repodata") for paths in by_channel.values())


def _scratch(folder: Path) -> Iterator[Entry]:
    for path in _matching(folder, OWNED_SCRATCH):
        yield _entry(SCRATCH, [path], path.name.rpartition("-")[0])
    # Their commands claim nothing, and may still be at work.
    for path in _matching(folder, UNOWNED_SCRATCH):
        if time.time() - _modified(path) > ABANDONED_AFTER_SECONDS:
            yield _entry(SCRATCH, [path])


def _of_earlier_releases(root: Path, files: dict[str, Entry]) -> Iterator[Entry]:
    """They had rattler and uv unpack packages. Such a copy is needed by no lock once this release has its own."""
    entries = [*_unpacked_by_rattler(root / "conda"), *_unpacked_by_uv(root / "uv", files)]
    for path in _matching(root / "unpacked", _SHA256):
        entries.append(_entry(UNPACKED_CONDA, [path], f"files/{path.name}", download=files.get(path.name)))
    current = _matching(root / unpacked.PART, _SHA256) if entries else []
    replaced = {key for path in current for key in (f"files/{path.name}", *(f"conda/{name}" for name in _names(path)))}
    for entry in entries:
        yield (
            entry if replaced.isdisjoint(entry.keys) else entry._replace(kind=SCRATCH, keys=frozenset({"conda", "uv"}))
        )


def read(cache: Cache) -> list[Entry]:
    root = cache.root
    files = {folder.name: _file(cache, folder) for folder in _matching(root / "files", _SHA256)}
    entries = [*files.values(), *_of_earlier_releases(root, files)]
    entries += (_unpacked(cache, path, files.get(path.name)) for path in _matching(root / unpacked.PART, _SHA256))
    entries += (_entry(DOWNLOADS, [path], f"files/{path.name}") for path in _matching(root / PARTIAL, _SHA256))
    entries += (_entry(SCRATCH, [path]) for path in _matching(root / PLANS, _SHA256))
    entries += (_entry(REPOSITORIES, [path], f"git/{path.name}") for path in _matching(root / "git", _SHA256))
    for path in _matching(root / "pythons", "[0-9a-f]{16}"):
        entries.append(_entry(BUILD_ENVIRONMENTS, [path], f"pythons/{path.name}"))
    entries += (_entry(BUILD_ENVIRONMENTS, [path], "solver") for path in _matching(root / "solver", "micromamba"))
    entries += (_entry(REPODATA, [path], "repodata") for path in _matching(root / SOLVER_NOTES, rf"{_SHA256}\.json"))
    return [*entries, *_repodata(root / "repodata"), *_scratch(root / "scratch")]
