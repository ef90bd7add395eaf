"""What is installed in a prefix, according to the packages' own records."""

from __future__ import annotations

import base64
import csv
import functools
import json
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from envgen.files import sha256_of
from envgen.formats.metadata import split_metadata_name
from envgen.install.stamp import site_packages

METADATA_SUFFIXES = (".dist-info", ".egg-info", ".egg-link", ".egg")


@dataclass(frozen=True)
class CondaRecord:
    path: Path
    data: dict[str, Any]

    @property
    def name(self) -> str:
        return str(self.data["name"])

    @functools.cached_property
    def files(self) -> dict[str, str]:
        """Each path, relative to the prefix, and its sha256 where one is recorded."""
        files = dict.fromkeys(self.data.get("files") or (), "")
        for entry in (self.data.get("paths_data") or {}).get("paths", ()):
            plain = entry.get("path_type") not in ("softlink", "directory")
            as_packed = "" if entry.get("prefix_placeholder") else entry.get("sha256")
            files[entry["_path"]] = (entry.get("sha256_in_prefix") or as_packed or "") if plain else ""
        return files

    @functools.cached_property
    def metadata_entries(self) -> set[str]:
        """The `.dist-info` and `.egg-info` entries that it put in site-packages."""
        pattern = re.compile(r"lib/python[^/]+/site-packages/[^/]+(?:-info|\.egg)(?=/|$)")
        return {found[0] for path in self.files if (found := pattern.match(path))}


@dataclass(frozen=True)
class Distribution:
    """A Python distribution in site-packages."""

    prefix: Path
    path: Path

    @property
    def name(self) -> str:
        return split_metadata_name(self.path.name)[0]

    @property
    def version(self) -> str:
        return split_metadata_name(self.path.name)[1]

    @property
    def record_sha256(self) -> str:
        return sha256_of(self.path / "RECORD") if (self.path / "RECORD").is_file() else ""

    def _listed(self) -> Iterator[tuple[Path, str, str]]:
        for name, base in (("RECORD", self.path.parent), ("installed-files.txt", self.path)):
            if (self.path / name).is_file():
                lines = (self.path / name).read_text("utf-8", "replace").replace("\0", "").splitlines()
                yield from ((base, row[0], [*row, ""][1]) for row in csv.reader(lines) if row)

    @functools.cached_property
    def files(self) -> dict[str, str]:
        """Each path, relative to the prefix, and its sha256. Paths that lead outside are left out."""
        files, inside = {}, f"{self.prefix}{os.sep}"
        for base, name, recorded in self._listed():
            path = os.path.normpath(os.path.join(base, name))
            if path.startswith(inside):
                encoded = re.fullmatch(r"sha256=([\w-]{43})=?", recorded, re.ASCII)
                files[path.removeprefix(inside)] = base64.urlsafe_b64decode(f"{encoded[1]}=").hex() if encoded else ""
        return files


class Contents:
    def __init__(self, prefix: Path) -> None:
        self.conda: dict[str, CondaRecord] = {}
        self.unreadable: list[Path] = []
        for path in sorted(prefix.glob("conda-meta/*.json")):
            try:
                record = CondaRecord(path, json.loads(path.read_bytes()))
                self.conda[record.name] = record
            except (OSError, ValueError, KeyError, TypeError):
                self.unreadable.append(path)
        self.prefix = prefix

    @functools.cached_property
    def overlay(self) -> list[Distribution]:
        owned = {entry for record in self.conda.values() for entry in record.metadata_entries}
        return [each for each in metadata_folders(self.prefix) if str(each.path.relative_to(self.prefix)) not in owned]


def metadata_folders(prefix: Path) -> list[Distribution]:
    """Every distribution in site-packages, whoever put it there."""
    entries = (folder / name for folder in site_packages(prefix) for name in sorted(os.listdir(folder)))
    return [Distribution(prefix, path) for path in entries if path.name.endswith(METADATA_SUFFIXES)]
