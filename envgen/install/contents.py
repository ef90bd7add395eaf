"""What is installed in a prefix, according to the packages' own records."""

from __future__ import annotations

import base64
import csv
import functools
import json
import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from envgen.files import sha256_of
from envgen.formats.metadata_names import split_metadata_name
from envgen.install.stamp import site_packages
from envgen.operating_system import LAYOUT, OS

METADATA_SUFFIXES = (".dist-info", ".egg-info", ".egg-link", ".egg")


def as_recorded(sha256: str) -> str:
    """As RECORD spells a hash."""
    return "sha256=" + base64.urlsafe_b64encode(bytes.fromhex(sha256)).decode().rstrip("=")


def from_recorded(stated: str) -> str:
    """The sha256 that RECORD gives, in hexadecimal. Nothing, if it gives none."""
    encoded = re.fullmatch(r"sha256=([\w-]{43})=?", stated, re.ASCII)
    return base64.urlsafe_b64decode(f"{encoded[1]}=").hex() if encoded else ""


@dataclass(frozen=True)
class CondaRecord:
    """`summary` has at least what `record_summary.py` reads. Without `text`, the record's JSON, it has everything."""

    path: Path
    summary: dict[str, Any]
    text: bytes = field(default=b"", repr=False)

    @classmethod
    def read(cls, path: Path) -> CondaRecord:
        from envgen.install import record_summary  # noqa: PLC0415 - a new environment has no record to read

        if summary := record_summary.read(text := path.read_bytes()):
            return cls(path, summary, text)
        record = cls(path, json.loads(text))
        if not all(isinstance(each, str) for each in record.paths):
            raise ValueError("a path is not text")
        return record

    @functools.cached_property
    def data(self) -> dict[str, Any]:
        return json.loads(self.text) if self.text else self.summary

    @property
    def name(self) -> str:
        return str(self.summary["name"])

    @functools.cached_property
    def paths(self) -> set[str]:
        entries = (self.summary.get("paths_data") or {}).get("paths", ())
        return {entry["_path"] for entry in entries}.union(self.summary.get("files") or ())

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
        pattern = re.compile(rf"{LAYOUT.library_pattern}/site-packages/[^/]+(?:-info|\.egg)(?=/|$)")
        return {
            found[0] for path in self.paths if ("-info" in path or ".egg" in path) and (found := pattern.match(path))
        }


@dataclass(frozen=True)
class Distribution:
    """A Python distribution in site-packages. Whoever has just written its RECORD can give that as `written`."""

    prefix: Path
    path: Path
    written: dict[str, str] | None = field(default=None, compare=False, repr=False)

    @property
    def name(self) -> str:
        return split_metadata_name(self.path.name)[0]

    @property
    def version(self) -> str:
        return split_metadata_name(self.path.name)[1]

    @property
    def entry(self) -> str:
        """Its metadata's path, from the prefix."""
        return self.path.relative_to(self.prefix).as_posix()

    @property
    def record_sha256(self) -> str:
        return sha256_of(self.path / "RECORD") if (self.path / "RECORD").is_file() else ""

    @functools.cached_property
    def recorded(self) -> dict[str, str]:
        """Each path, relative to the prefix, and its hash as RECORD spells it. Paths that lead outside are left out."""
        if self.written is not None:
            return self.written
        files, inside = {}, f"{self.prefix}{os.sep}"
        for listing, base in (("RECORD", self.path.parent), ("installed-files.txt", self.path)):
            if not (self.path / listing).is_file():
                continue
            lines = (self.path / listing).read_text("utf-8", "replace").replace("\0", "").splitlines()
            folder = base.relative_to(self.prefix).as_posix()
            # An installer moves what is in the wheel's `.data` folder, and may leave the row of a replaced file.
            moved = f"{self.path.name.removesuffix('.dist-info')}.data/"
            for row in (row for row in csv.reader(lines) if row and not row[0].startswith(moved)):
                path, recorded = f"{folder}/{row[0].replace(os.sep, '/')}", row[1] if len(row) > 1 else ""
                # Nearly all are plain, and this is quicker.
                if "/." not in path and "//" not in path and ":" not in path and path[-1] != "/":
                    files[path] = recorded
                elif (path := os.path.normpath(os.path.join(base, row[0]))).startswith(inside):
                    files[path.removeprefix(inside).replace(os.sep, "/")] = recorded
        return files

    def sha256(self, path: str) -> str:
        return from_recorded(self.recorded[path])

    @functools.cached_property
    def files(self) -> dict[str, str]:
        """Each path and its sha256, where one is recorded."""
        return {path: self.sha256(path) for path in self.recorded}


class Contents:
    def __init__(self, prefix: Path, known: Iterable[CondaRecord] = ()) -> None:
        """`known` records are as they are on disk, and need not be read again."""
        self.conda: dict[str, CondaRecord] = {}
        self.unreadable: list[Path] = []
        by_path = {record.path: record for record in known}
        for path in sorted(prefix.glob("conda-meta/*.json")):
            try:
                record = by_path.get(path) or CondaRecord.read(path)
                self.conda[record.name] = record
            except (OSError, ValueError, KeyError, TypeError, AttributeError):
                self.unreadable.append(path)
        self.prefix = prefix

    @functools.cached_property
    def conda_files(self) -> dict[str, CondaRecord]:
        """Each path that a Conda package lists, and that package's record."""
        return {path: record for record in self.conda.values() for path in record.paths}

    @functools.cached_property
    def _conda_metadata(self) -> set[str]:
        return {OS.file_key(entry) for record in self.conda.values() for entry in record.metadata_entries}

    @functools.cached_property
    def overlay(self) -> list[Distribution]:
        """The distributions that are not Conda's."""
        return [each for each in metadata_folders(self.prefix) if OS.file_key(each.entry) not in self._conda_metadata]


def metadata_folders(prefix: Path) -> list[Distribution]:
    """Every distribution in site-packages, whoever put it there."""
    entries = (folder / name for folder in site_packages(prefix) for name in sorted(os.listdir(folder)))
    return [Distribution(prefix, path) for path in entries if path.name.endswith(METADATA_SUFFIXES)]
