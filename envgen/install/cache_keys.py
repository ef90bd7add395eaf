"""The keys by which locks and running commands refer to entries of the cache.

Most are an entry's path in the cache, as in a claim. A built wheel is in no lock, so it also has its source's key.
"""

from __future__ import annotations

from collections.abc import Iterator

from packaging.utils import canonicalize_name, canonicalize_version

from envgen.cache import Cache
from envgen.model.lock import Lock
from envgen.model.packages import PipPackage, with_build_tools

_BUILT_FROM = "built-from"


def _release(name: str, version: str) -> str:
    return f"release/{canonicalize_name(name)}/{canonicalize_version(version)}"


def is_always_built(package: PipPackage) -> bool:
    return package.is_folder or package.editable


def _source(package: PipPackage) -> str:
    if is_always_built(package):
        return f"folder/{package.name}"
    return f"files/{package.sha256}" if package.sha256 else f"commit/{package.commit}"


def note_source(cache: Cache, wheel_sha256: str, package: PipPackage) -> None:
    """Remember what a wheel was built from."""
    cache.put(_source(package), _BUILT_FROM, wheel_sha256)


def _bundled(package: PipPackage) -> str:
    """Unlike its other wheels, that of a folder or an editable package from a bundle is read again."""
    return f"bundled/{package.identity}" if is_always_built(package) else _source(package)


def note_bundled(cache: Cache, wheel_sha256: str, package: PipPackage) -> None:
    """Remember which source a bundle's wheel stands in for."""
    cache.put(_bundled(package), _BUILT_FROM, wheel_sha256)


def source_of(cache: Cache, wheel_sha256: str) -> str | None:
    noted = cache.get(_BUILT_FROM, wheel_sha256)
    return noted if isinstance(noted, str) else None


def release_of(wheel_name: str) -> str:
    """For a wheel with no note, which an earlier envgen may have built or a bundle brought."""
    name, _, rest = wheel_name.partition("-")
    return _release(name, rest.partition("-")[0])


def _pip_packages(lock: Lock) -> Iterator[PipPackage]:
    return with_build_tools(package for solution in lock.platforms.values() for package in solution.pip)


def needed_by(lock: Lock) -> set[str]:
    """All that a restore may read, for any platform and any group."""
    from envgen.sources import git  # noqa: PLC0415 - a restore from the cache needs no network

    keys = set()
    for package in (package for solution in lock.platforms.values() for package in solution.conda):
        keys |= {f"files/{package.sha256}", f"conda/{package.stem}"}
    for each in _pip_packages(lock):
        if each.commit:
            keys.add(git.cache_entry(each.location))
        if each.sha256:
            keys.add(f"files/{each.sha256}")
        if not each.is_wheel:
            keys.add(_bundled(each))
        if not each.is_wheel and not is_always_built(each):
            keys |= {_source(each), _release(each.name, each.version)}
    return keys


def installed_by(lock: Lock) -> set[str]:
    """Also the wheels of folders and editable packages, which no later restore reads."""
    rebuilt = filter(is_always_built, _pip_packages(lock))
    return needed_by(lock).union(*({_source(each), _release(each.name, each.version)} for each in rebuilt))
