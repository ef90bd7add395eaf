"""Tells a project's files on a page by their names."""

from __future__ import annotations

import functools
import itertools
import operator
import re
from collections.abc import Iterable, Iterator

from packaging.utils import canonicalize_name
from packaging.version import InvalidVersion, Version

from envgen.formats.simple_index import Link

# A file with its version, wheel tag and build number.
File = tuple[Version, Link, str, int]

# Not `packaging.utils.parse_wheel_filename`, which takes twenty times as long on a page of thousands of files.
_WHEEL_ENDING = re.compile(r"(?:(?P<build>\d+)[^-]*-)?(?P<tag>[^-]+-[^-]+-[^-]+)\.whl")
_SDIST = re.compile(r"(?P<name>.+?)-(?P<version>\d[^-]*(?:-[\w.]+)?)\.(?:tar\.gz|tgz|zip|tar\.bz2|tar\.xz)")
_SAFE_FILE = re.compile(r"\w[\w.+!-]*", re.ASCII)


@functools.lru_cache(maxsize=1 << 12)
def _version(text: str) -> Version | None:
    try:
        return Version(text)
    except InvalidVersion:
        return None


def _version_of(name: str, project: str, version: str) -> Version | None:
    """From the first two parts of a file's name. None if it is not this project's."""
    is_its = canonicalize_name(project) == name and _SAFE_FILE.fullmatch(f"{project}-{version}")
    return _version(version) if is_its else None


@functools.lru_cache(maxsize=1 << 12)
def _tag_and_build(ending: str) -> tuple[str, int] | None:
    """From what follows the version. None if it is not a wheel's."""
    found = _WHEEL_ENDING.fullmatch(ending)
    return (found["tag"], int(found["build"] or 0)) if found and _SAFE_FILE.fullmatch(f"a-{ending}") else None


def _sdist_version(name: str, file: str) -> Version | None:
    if not ((sdist := _SDIST.fullmatch(file)) and _SAFE_FILE.fullmatch(file)):
        return None
    project, version = sdist.groups()
    if canonicalize_name(project) != name:
        stem = file[: sdist.end("version")]
        project, version = stem[: len(name)], stem[len(name) + 1 :]
    return _version_of(name, project, version)


def files_of(name: str, links: Iterable[Link]) -> Iterator[File]:
    version_of = functools.cache(functools.partial(_version_of, name))
    for link in links:
        parts = link.file.split("-", 2)
        if len(parts) == 3 and (wheel := _tag_and_build(parts[2])):
            if version := version_of(parts[0], parts[1]):
                yield version, link, wheel[0], wheel[1]
        elif version := _sdist_version(name, link.file):
            yield version, link, "", 0


class ProjectFiles:
    """A project's files on one page, and what holds for its releases on any machine."""

    def __init__(self, files: Iterable[File] = ()) -> None:
        self.files = list(files)

    @functools.cached_property
    def tags(self) -> set[str]:
        return {tag for _, _, tag, _ in self.files if tag}

    @functools.cached_property
    def is_compiled(self) -> bool:
        return any(not tag.endswith("-any") for tag in self.tags)

    @functools.cached_property
    def with_wheels(self) -> set[Version]:
        return {version for version, _, tag, _ in self.files if tag}

    @functools.cached_property
    def with_library(self) -> set[Version]:
        """The versions with a wheel that holds a native library and suits any Python."""
        tags = {tag for tag in self.tags if "-none-" in tag and not tag.endswith("-any")}
        return {version for version, _, tag, _ in self.files if tag in tags}

    @functools.cached_property
    def not_yanked(self) -> set[Version]:
        """The versions that have a file which is not yanked."""
        return {version for version, link, _, _ in self.files if not link.yanked}

    @functools.cached_property
    def uploads(self) -> dict[Version, str]:
        """When each version's first file was uploaded. Empty where the index does not say."""
        found: dict[Version, str] = {}
        for version, group in itertools.groupby(self.files, operator.itemgetter(0)):
            times = [found.get(version), *[link.uploaded for _, link, _, _ in group]]
            found[version] = min(filter(None, times), default="")
        return found
