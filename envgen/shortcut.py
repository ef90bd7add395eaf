"""A note in an environment that it was in step with its recipe and lock, and what that finding rested on.

For as long as none of that changes, `run` and `restore` act on the note and load nothing more of envgen.
`operations/shortcuts.py` writes it. This module imports only what Python has loaded anyway, and `hashlib`.
"""

from __future__ import annotations

import hashlib
import marshal
import os

from envgen.version import WRITER

STATE_DIR = ".envgen-state"
FILE = f"{STATE_DIR}/shortcut"
# Those that choose the cache.
_VARIABLES = ("ENVGEN_CACHE_DIR", "XDG_CACHE_HOME", "HOME", "LOCALAPPDATA")


class Shortcut:
    """`sources` are the recipe, the lock and the files that they name."""

    def __init__(self, root: str, name: str, prefix: str, sources: list[str]) -> None:
        self.root, self.name, self.prefix, self.sources = root, name, prefix, sources
        # What `state_for_run` and `state_for_restore` gave. The second is empty if a restore had work to do.
        self.for_run = self.for_restore = ""
        # The folders that hold packages' records, and the cache's record of the environment.
        self.package_folders: list[str] = []
        self.record: list[str] = []
        # The cache's folder of scratch folders. If it has any, a restore has to see whether they are abandoned.
        self.scratch = ""
        # The words that go before a command to activate the prefix. Empty if it takes more than that.
        self.launcher: list[str] = []

    def dumps(self) -> bytes:
        return marshal.dumps(vars(self))

    def state_for_run(self) -> str:
        own = [WRITER, self.root, self.name, self.prefix, _times(__file__), _times(f"{self.prefix}/{STATE_DIR}/stamp")]
        declared = [names_in(f"{self.prefix}/etc/conda/env_vars.d"), _times(f"{self.prefix}/conda-meta/state")]
        has_python = [os.path.exists(f"{self.prefix}/{name}") for name in ("bin/python", "python.exe")]
        sources = [_hash(path) for path in self.sources]
        return _digest([own, declared, has_python, names_in(f"{self.root}/recipes"), sources])

    def state_for_restore(self) -> str:
        """Besides that for `run`. It changes when pip or conda adds, removes or replaces a package."""
        records = [
            (name, _times(f"{folder}/{name}"))
            for folder in self.package_folders
            for name in names_in(folder)
            if name.endswith((".json", "-info", ".egg-link", ".egg"))
        ]
        libraries = [name for name in names_in(f"{self.prefix}/lib") if name.startswith("python")]
        cache = [[os.environ.get(name) for name in _VARIABLES], [_times(path) for path in self.record]]
        return _digest([records, libraries, cache])

    def has_scratch_folders(self) -> bool:
        return any(name.startswith("run-") for name in names_in(self.scratch))


def _digest(state: object) -> str:
    return hashlib.sha256(ascii(state).encode()).hexdigest()


def _hash(path: str) -> str:
    """By contents, since a person can edit a file twice within one tick of its clock."""
    if not os.path.isfile(path):
        return ""
    with open(path, "rb") as file:
        return hashlib.sha256(file.read()).hexdigest()


def _times(path: str) -> tuple[int, ...]:
    try:
        status = os.lstat(path)
    except OSError:
        return ()
    return status.st_mtime_ns, status.st_ino


def names_in(folder: str) -> list[str]:
    try:
        return sorted(os.listdir(folder))
    except OSError:
        return []


def read(root: str, name: str, prefix: str) -> Shortcut | None:
    """The note in this prefix, if it is of this project and name and still holds for `run`."""
    found = Shortcut(root, name, prefix, [])
    try:
        with open(f"{prefix}/{FILE}", "rb") as file:
            fields = marshal.loads(file.read())
        if fields.keys() != vars(found).keys():
            return None
        vars(found).update(fields, root=root, name=name, prefix=prefix)
        return found if found.for_run == found.state_for_run() else None
    except (OSError, EOFError, ValueError, TypeError, AttributeError):
        return None
