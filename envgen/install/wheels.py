"""Installs an unpacked wheel. The environment's Python is not started."""

from __future__ import annotations

import csv
import functools
import hashlib
import io
import os
import re
from collections.abc import Collection, Set
from pathlib import Path

from packaging.utils import canonicalize_name

from envgen.files import read_chunks
from envgen.install.contents import Distribution, as_recorded
from envgen.install.entry_points import EntryPoint, shebang
from envgen.install.placing import Placer, naming, parents
from envgen.model.interpreter import Interpreter
from envgen.model.versions import series
from envgen.operating_system import LAYOUT, OS
from envgen.unpacked import MANIFEST, Unpacked

_WRITTEN = {"INSTALLER": b"envgen\n", "REQUESTED": b""}


def _headers_folder(target: Interpreter) -> str:
    """Where that Python has its own. Before 3.8, and in a free-threaded one, the name has a letter more."""
    usual = LAYOUT.headers.format(series=series(target.version))
    return next((f"{usual}{flag}" for flag in "mt" if (target.base / f"{usual}{flag}/Python.h").exists()), usual)


def _is_script(in_data: str) -> bool:
    return in_data.split("/")[1] == "scripts"


def _for_python(script: bytes, python: Path) -> bytes:
    if not (found := re.match(rb"#!pythonw?[^ \t\r\n]*([^\r\n]*)\r?", script)):
        return script
    start = b"#!" + os.fsencode(python) + found[1] if OS.is_windows else shebang(os.fsencode(python), found[1])
    return start + script[found.end() :]


class Wheel:
    """Paths are relative to the prefix of `target`."""

    def __init__(self, unpacked: Unpacked, target: Interpreter) -> None:
        self._unpacked, self._target, self._site = unpacked, target, target.site
        self.manifest = unpacked.entry / MANIFEST
        self.info: str = unpacked.details["info"]
        self.name = canonicalize_name(unpacked.folder_name.partition("-")[0])
        self._label = unpacked.folder_name.removesuffix(".whl")
        self._in_site = [f"{self._site}/{path}" for path in unpacked.files.paths]
        self._commands = {
            f"{LAYOUT.scripts}/{each.name}{LAYOUT.program_suffix}": each
            for each in (EntryPoint(*fields) for fields in unpacked.details["entry_points"])
        }

    @functools.cached_property
    def _data(self) -> dict[str, tuple[str, int, str]]:
        """Where each file of `.data/` goes, and its row in the manifest."""
        if not self._unpacked.other_files.paths:
            return {}
        site, headers = f"{self._site}/", f"{_headers_folder(self._target)}/{self.name}/"
        places = {"purelib": site, "platlib": site, "scripts": f"{LAYOUT.scripts}/", "data": "", "headers": headers}
        found = {}
        for row in self._unpacked.other_files.rows():
            _, kind, rest = row[0].split("/", 2)
            found[places[kind] + rest] = row
        return {path: row for path, row in found.items() if path not in self._commands}

    @functools.cached_property
    def paths(self) -> list[str]:
        return [*self._in_site, *self._data, *self._commands]

    @property
    def own_paths(self) -> list[str]:
        """The files that the installer adds to its metadata."""
        return [f"{self._site}/{self.info}/{name}" for name in (*_WRITTEN, "RECORD")]

    def _scripts(self) -> dict[str, bytes]:
        python, folder = self._target.python, self._unpacked.folder
        made = {
            path: (each.launcher if OS.is_windows else each.script)(python) for path, each in self._commands.items()
        }
        for path, (source, _, _) in self._data.items():
            if _is_script(source):
                with open(OS.long_path(folder / source), "rb") as file:
                    if file.read(8) == b"#!python":
                        made[path] = _for_python(b"#!python" + file.read(), python)
        return made

    def _record(self, rows: dict[str, tuple[str, int | str]]) -> bytes:
        inside, up = f"{self._site}/", "../" * (self._site.count("/") + 1)
        paths = [path[len(inside) :] if path.startswith(inside) else up + path for path in rows]
        table = zip(paths, rows.values(), strict=True)
        if re.search('[,"\r\n]', "".join(paths)):
            csv.writer(quoted := io.StringIO(), lineterminator="\n").writerows((path, *row) for path, row in table)
            text = quoted.getvalue()
        else:
            # The same text, in a fifth of the time.
            text = "".join([f"{path},{sha256},{size}\n" for path, (sha256, size) in table])
        return text.encode("utf-8", "surrogateescape")

    def _place_data(self, placer: Placer, paths: Collection[str]) -> None:
        folder, pairs = self._unpacked.folder, [(self._data[path][0], path) for path in paths]
        placer.place(self._label, folder, [pair for pair in pairs if not _is_script(pair[0])])
        for source, path in (pair for pair in pairs if _is_script(pair[0])):
            # A copy, since it has to be executable and the wheel may not say so.
            placer.write(path, read_chunks(folder / source), 0o777)

    def place(self, placer: Placer, lost: Set[str]) -> tuple[Distribution, bytes]:
        """Start on its files, but for the paths that another wheel gets. RECORD is returned, to be written last."""
        unpacked, info = self._unpacked, f"{self._site}/{self.info}"
        with naming(self._label):
            scripts = self._scripts()
            written = scripts | {f"{info}/{name}": text for name, text in _WRITTEN.items()}
            pairs, skipped = zip(unpacked.files.paths, self._in_site, strict=True), lost | self._data.keys()
            placer.place(self._label, unpacked.folder, [pair for pair in pairs if pair[1] not in skipped])
            listed_folders = (f"{self._site}/{folder}" for folder in unpacked.details["folders"])
            placer.make_folders(parents([*self._data, *written]).union(listed_folders))
            self._place_data(placer, self._data.keys() - scripts.keys() - lost)
            for path in written.keys() - lost:
                placer.write(path, [written[path]], 0o777 if path in scripts else 0o666)
        hashes_and_sizes = zip(unpacked.details["recorded"], unpacked.files.sizes, strict=True)
        rows: dict[str, tuple[str, int | str]] = dict(zip(self._in_site, hashes_and_sizes, strict=True))
        rows |= {path: (as_recorded(sha256), size) for path, (_, size, sha256) in self._data.items()}
        rows |= {path: (as_recorded(hashlib.sha256(data).hexdigest()), len(data)) for path, data in written.items()}
        rows[f"{info}/RECORD"] = "", ""
        recorded = {path: row[0] for path, row in rows.items()}
        return Distribution(self._target.prefix, self._target.prefix / info, recorded), self._record(rows)
