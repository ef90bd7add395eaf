"""Which Python distributions a Conda package holds, read from its own list of files."""

from __future__ import annotations

import asyncio
import dataclasses
import functools
import json
import re
import tarfile
import zipfile
from collections.abc import Sequence
from typing import IO

from rattler.package_streaming import PackageArchive, fetch_raw_package_file_from_url

from envgen.errors import EnvgenError
from envgen.formats.metadata import Metadata
from envgen.install.contents import split_metadata_name
from envgen.model.packages import CondaPackage
from envgen.model.versions import pip_version
from envgen.solve.channels import Channels
from envgen.sources import remote_zip

_ENTRY = re.compile(r"(?:(?:lib/python[^/]+|Lib|lib)/)?site-packages/[^/]+\.(?:dist-info|egg-info|egg)(?=/|$)")
# Packages that hold a distribution's modules but, in some builds, no metadata for it.
_UNDECLARED = {"py-opencv": ("opencv-python", "opencv-python-headless")}


def _holds_python_code(package: CondaPackage) -> bool:
    return package.noarch == "python" or any(spec.name in ("python", "python_abi") for spec in package.depends)


def _read_leniently(file: str, paths: Sequence[str], archive: IO[bytes]) -> str:
    """conda-forge has archives with a spare zip64 field, which rattler installs but will not read a part of."""
    from conda_package_streaming.package_streaming import stream_conda_component

    found = {}
    try:
        for tar, member in stream_conda_component(file, archive, "info" if paths[0].startswith("info/") else "pkg"):
            if member.name in paths and (content := tar.extractfile(member)):
                found[member.name] = content.read().decode("utf-8", "replace")
                if member.name == paths[0]:
                    break
    except (zipfile.BadZipFile, tarfile.TarError, LookupError):
        raise EnvgenError(f"{file} is not a valid Conda package", "ask for another build of it") from None
    return next((found[path] for path in paths if path in found), "")


async def _read(channels: Channels, package: CondaPackage, *paths: str) -> str:
    """The first of these files that the package has. Only that much of a remote archive is fetched."""
    address = channels.addresses[package.channel].join(package.subdir, package.file)
    for path in paths:
        try:
            if address.is_local:
                data = await (await PackageArchive.from_path(address.path)).read_file(path)
            else:
                data = await channels.retrying(
                    functools.partial(fetch_raw_package_file_from_url, channels.client, channels.url_of(package), path)
                )
        except FileNotFoundError:
            continue
        except Exception as error:  # rattler's exceptions have no common base
            if "zip" not in str(error) or not package.file.endswith(".conda"):
                raise channels.unreachable(Exception(f"{package.file}\n{error}")) from None
            read = functools.partial(_read_leniently, package.file, paths)
            arguments = (channels.fetcher, address, package.file, package.sha256, package.size, read)
            return await asyncio.to_thread(remote_zip.read_part, *arguments)
        if data is not None:
            return data.decode("utf-8", "replace")
    return ""


async def _entries(channels: Channels, package: CondaPackage, limit: asyncio.Semaphore) -> list[str]:
    cache = channels.fetcher.cache
    found: list[str] | None = cache.get("entries", package.sha256)
    if found is None:
        async with limit:
            text = await _read(channels, package, "info/paths.json", "info/files")
        paths = [each["_path"] for each in json.loads(text)["paths"]] if text[:1] == "{" else text.splitlines()
        found = sorted({entry[0] for path in paths if (entry := _ENTRY.match(path))})
        cache.put(found, "entries", package.sha256)
    return found


def _all_entries(channels: Channels, packages: Sequence[CondaPackage]) -> list[list[str]]:
    async def gather() -> list[list[str]]:
        limit = asyncio.Semaphore(16)
        return await asyncio.gather(*(_entries(channels, package, limit) for package in packages))

    return asyncio.run(gather())


def provided_by(channels: Channels, packages: Sequence[CondaPackage]) -> list[dict[str, str]]:
    found = []
    for package, entries in zip(packages, _all_entries(channels, packages), strict=True):
        named = [split_metadata_name(entry.rpartition("/")[2]) for entry in entries]
        named = named or [(name, "") for name in _UNDECLARED.get(package.name, ())]
        valid = (pair for pair in named if re.fullmatch(r"[a-z0-9][a-z0-9-]*", pair[0]))
        found.append({name: pip_version(version, package.version) for name, version in valid})
    return found


def with_provides(channels: Channels, packages: Sequence[CondaPackage]) -> tuple[CondaPackage, ...]:
    """Where two packages hold one distribution, the one that is named after it counts as its owner."""
    readable = list(filter(_holds_python_code, packages))
    provided = dict(zip((package.name for package in readable), provided_by(channels, readable), strict=True))
    owner: dict[str, str] = {}
    for name, distributions in provided.items():
        for distribution in distributions:
            if distribution not in owner or name == distribution:
                owner[distribution] = name
    return tuple(
        dataclasses.replace(p, provides={d: v for d, v in provided.get(p.name, {}).items() if owner[d] == p.name})
        for p in packages
    )


def metadata_of(channels: Channels, package: CondaPackage, distribution: str) -> Metadata:
    """Needed only to learn what a distribution's extras require."""
    cache, key = channels.fetcher.cache, ("conda-metadata", package.sha256, distribution)
    if (text := cache.get(*key)) is None:
        text = ""
        for entry in _all_entries(channels, [package])[0]:
            if split_metadata_name(entry.rpartition("/")[2])[0] == distribution:
                names = ["METADATA"] if entry.endswith(".dist-info") else ["PKG-INFO", "requires.txt"]
                texts = [asyncio.run(_read(channels, package, f"{entry}/{name}")) for name in names]
                text = str(Metadata(texts[0]).with_egg_requirements("".join(texts[1:])))
        cache.put(text, *key)
    return Metadata(text)
