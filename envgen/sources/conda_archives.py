"""Single files out of a Conda package, fetched without the rest of it wherever the server allows."""

from __future__ import annotations

import functools
import json
import tarfile
import zipfile
import zlib
from collections.abc import Sequence
from typing import IO, Any, cast

from conda_package_streaming.package_streaming import stream_conda_component, zstd

from envgen import unpacked
from envgen.errors import EnvgenError
from envgen.model.packages import CondaPackage
from envgen.sources import remote_zip
from envgen.sources.client import Sources
from envgen.sources.endpoint import Endpoint


def _invalid(file: str) -> EnvgenError:
    return EnvgenError(f"{file} is not a valid Conda package", "ask for another build of it")


def _read(file: str, paths: Sequence[str], archive: IO[bytes]) -> str:
    in_info = paths[0].startswith("info/")
    found = {}
    try:
        for tar, member in stream_conda_component(file, archive, "info" if in_info else "pkg"):
            if member.name in paths and (content := tar.extractfile(member)):
                found[member.name] = content.read().decode("utf-8", "replace")
            is_past_info = in_info and not member.name.startswith("info/")
            if paths[0] in found or (found and is_past_info):
                break
    except (zipfile.BadZipFile, tarfile.TarError, LookupError, EOFError, zlib.error, zstd.ZstdError):
        raise _invalid(file) from None
    except OSError as error:
        if type(error) is OSError and error.errno is None:  # How bz2 reports damaged data.
            raise _invalid(file) from None
        raise
    return next((found[path] for path in paths if path in found), "")


def read_file(sources: Sources, package: CondaPackage, *paths: str) -> str:
    """The first of these files that the package has, or else nothing."""
    read = functools.partial(_read, package.file, paths)
    if cached := sources.context.cache.find_file(package.sha256, package.file):
        with cached.open("rb") as archive:
            return read(archive)
    if installed := unpacked.read(sources.context.cache.root / unpacked.PART / package.sha256):
        data = installed.read_checked(paths[0])
        if data is not None:
            return data.decode("utf-8", "replace")
    if package.file.endswith(".conda") and paths[0].startswith("info/"):
        beside = sources.urls.channel(package.channel).join(package.subdir, package.file)
        if (data := sources.open_channels.first_of(beside, paths)) is not None:
            return data.decode("utf-8", "replace")

    def read_at(endpoint: Endpoint) -> str:
        if endpoint.is_local or package.file.endswith(".conda"):
            return remote_zip.read_part(sources, endpoint, package.file, package.sha256, package.size, read)
        # A `.tar.bz2` can only be read from its start, so the download is dropped once the file has come by.
        return sources.http.fetch(
            endpoint, package.file, lambda response: read(cast(Any, response.raw)), {"Accept-Encoding": "identity"}
        )

    return sources.channel_files.reach(package.channel, package.subdir, package.file, read_at)


def listed_paths(sources: Sources, package: CondaPackage) -> list[str]:
    """The paths that a package says it installs."""
    return list(parse_entries(package, read_file(sources, package, "info/paths.json", "info/files")))


def parse_entries(package: CondaPackage, text: str) -> dict[str, dict[str, Any]]:
    """What `info/paths.json`, or the older `info/files`, says of each path."""
    if not text.lstrip().startswith("{"):
        return {path: {} for path in text.splitlines()}
    try:
        return {str(each["_path"]): each for each in json.loads(text)["paths"]}
    except (ValueError, KeyError, TypeError):
        raise _invalid(package.file) from None
