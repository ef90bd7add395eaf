"""A repository's own files, without the environments, caches and datasets that lie among them."""

from __future__ import annotations

import contextlib
import functools
import os
import re
from collections import deque
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from envgen.errors import Location, at_line
from envgen.files import display_path

MAX_FILES = 200_000
# A folder with more entries than this, none of the first of which is code, holds data.
_ENTRIES_OF_A_DATASET = 2_000
_CODE_SUFFIXES = (".py", ".ipynb")
_NEVER_ENTERED = re.compile(r"\.(?!github$|circleci$|devcontainer$|binder$).*|__pycache__|node_modules|.*\.egg-info")
_INSTALLED = re.compile(r"(site|dist)-packages|__pypackages__|.*\.egg")
_SIGNS_OF_AN_ENVIRONMENT = ("pyvenv.cfg", "conda-meta", "bin/activate", "Scripts/activate")


@dataclass(frozen=True)
class Repository:
    root: Path
    # Relative to the root, the shallowest first. No symbolic link among them leads out of the repository.
    files: tuple[PurePosixPath, ...]
    # The environments and folders of installed packages that were passed over.
    environments: tuple[PurePosixPath, ...] = ()
    # The folders that were still to be opened when the limit of files was reached.
    unopened: tuple[PurePosixPath, ...] = ()

    @functools.cached_property
    def paths(self) -> frozenset[PurePosixPath]:
        return frozenset(self.files)

    def states(self) -> dict[PurePosixPath, tuple[int, int]]:
        """The size and time of each file that is still there."""
        found = {}
        for file in self.files:
            with contextlib.suppress(OSError):
                status = (self.root / file).stat()
                found[file] = status.st_size, status.st_mtime_ns
        return found

    def at(self, file: PurePosixPath, line: int) -> Location:
        return at_line(display_path(self.root / file), line)

    def relative(self, text: str) -> str:
        """With its locations starting at the root, as a recipe has them, and not at the working directory."""
        folder = display_path(self.root / "file").removesuffix("file")
        return re.sub(rf"(?<![\w/.-]){re.escape(folder)}", "", text)


def _is_environment(folder: Path) -> bool:
    return bool(_INSTALLED.fullmatch(folder.name)) or any(os.path.exists(folder / s) for s in _SIGNS_OF_AN_ENVIRONMENT)


def _entries(folder: Path, *, may_be_data: bool) -> list[os.DirEntry[str]]:
    found: list[os.DirEntry[str]] = []
    try:
        with os.scandir(folder) as entries:
            for entry in entries:
                found.append(entry)
                is_large = may_be_data and len(found) == _ENTRIES_OF_A_DATASET
                if is_large and not any(each.name.endswith(_CODE_SUFFIXES) for each in found):
                    return []
    except OSError:
        return []
    return sorted(found, key=lambda entry: entry.name)


def _is_own_file(entry: os.DirEntry[str], root: Path) -> bool:
    if entry.is_symlink():
        return os.path.isfile(entry.path) and Path(os.path.realpath(entry.path)).is_relative_to(root)
    return entry.is_file()


def survey(root: Path) -> Repository:
    """`root` is a resolved path."""
    files: list[PurePosixPath] = []
    environments: list[PurePosixPath] = []
    queue = deque([PurePosixPath()])
    while queue and len(files) < MAX_FILES:
        folder = queue.popleft()
        entries = _entries(root / folder, may_be_data=bool(folder.parts))
        # As `pip install --target` leaves it.
        if folder.parts and any(entry.name.endswith(".dist-info") for entry in entries):
            environments.append(folder)
            continue
        for entry in entries:
            if not entry.is_dir(follow_symlinks=False):
                files += [folder / entry.name] if _is_own_file(entry, root) else []
            elif not _NEVER_ENTERED.fullmatch(entry.name):
                (environments if _is_environment(Path(entry.path)) else queue).append(folder / entry.name)
    return Repository(root, tuple(files), tuple(environments), tuple(queue))
