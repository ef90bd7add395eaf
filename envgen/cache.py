"""The cache's layout, its checked files, and its stored answers. Everything in it can be made again.

Several users may name one cache folder. Each writes only to a part of their own, and reads what the others have
stored. Whoever cannot write there at all works in a temporary folder.

An entry is claimed before it is used, which keeps `cache prune` away from it. `install/cache_entries.py` lists them.
"""

from __future__ import annotations

import contextlib
import functools
import hashlib
import json
import os
import re
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from envgen.claims import Claims
from envgen.errors import EnvgenError
from envgen.files import digest, read_chunks, sha256_of, sizes_in, write_text
from envgen.operating_system import OS

_LAYOUT = "envgen-1"
# These two folders keep their names, since older releases share the cache.
_ANSWERS, _LOCKS = "facts", "turns"
# Downloads that have not finished, each under the sha256 that it should get.
PARTIAL = "partial"
# What `operations/restore_inputs.py` keeps.
PLANS = "plans"
# Stored values that only make a later `lock` quicker, and that `cache prune` deletes with the repodata.
SOLVER_NOTES = "solver-notes"
# Longer than any build takes.
ABANDONED_AFTER_SECONDS = 7 * 86400
# A scratch folder is named after its command. An older envgen's is not, nor that of a command that could not register.
SCRATCH = "scratch"
OWNED_SCRATCH, UNOWNED_SCRATCH = r"run-[0-9a-f]{8}-\w+", r"tmp\w{8}"
# Checked files get this modification time. Any later write changes it, and the file is hashed again.
_CHECKED = 1_000_000_000


class WrongHash(EnvgenError):
    def __init__(self, file: str, label: str, expected: str, found: str) -> None:
        super().__init__(
            f"{file} from {label} has the wrong sha256\n    expected {expected}\n    found    {found}",
            "the file has changed or is damaged; if you trust the new one, run `envgen lock`",
        )


def _is_writable(folder: Path) -> bool:
    """Or, if it does not exist yet, can be made."""
    if not os.path.lexists(folder):
        return not os.path.lexists(folder.parent) or os.access(folder.parent, os.W_OK)
    return os.access(folder, os.W_OK)


def _mark_checked(path: Path) -> None:
    # The time of access stays true, since that is what a cluster purges by.
    os.utime(path, (time.time(), _CHECKED))


class Cache:
    def __init__(self, root: Path, resources: contextlib.ExitStack, announce: Callable[[str], None]) -> None:
        # The root is the user's choice, and may hold other things.
        self._parts = (root / _LAYOUT, root / f"{_LAYOUT}-user{OS.user_id()}")
        # The second goes by its name, since some file systems show every file as one user's.
        is_anothers = os.path.exists(self._parts[0]) and self._parts[0].stat().st_uid != OS.user_id()
        self._own = next(filter(_is_writable, self._parts[1:] if is_anothers else self._parts), None)
        self.is_read_only = self._own is None
        self._resources, self._making_own = resources, threading.Lock()
        # Files in other users' parts, once they have been hashed.
        self._borrowed: dict[tuple[str, str], Path] = {}
        self._swept = False
        part = self._own or self._parts[0]
        self.claims = Claims(part, part / _LOCKS / "prune", announce)
        resources.callback(self.claims.close)

    @property
    def root(self) -> Path:
        """Where this user writes."""
        with self._making_own:
            if self._own is None:
                import tempfile  # noqa: PLC0415 - only a read-only cache needs it

                temporary = tempfile.TemporaryDirectory(prefix="envgen-", ignore_cleanup_errors=True)
                self._own = Path(self._resources.enter_context(temporary))
            return self._own

    @functools.cached_property
    def others(self) -> list[Path]:
        """The parts that are only read."""
        first = self._parts[0]
        return [part for part in (first, *sorted(first.parent.glob(f"{_LAYOUT}-user*"))) if part != self._own]

    def claim(self, *entries: str) -> None:
        """Keep these paths, relative to `root`, from being pruned until the operation ends."""
        if not self.is_read_only:
            self.claims.add(*entries)

    def folder(self, part: str) -> Path:
        self.claim(part)
        (self.root / part).mkdir(parents=True, exist_ok=True)
        return self.root / part

    def require_writable(self) -> None:
        if self.is_read_only:
            raise EnvgenError(
                f"the cache in {self._parts[0].parent} is read-only, or another user's",
                "ask its owner to clean it, or set ENVGEN_CACHE_DIR to your own",
            )

    def clean(self) -> None:
        """Other users' parts stay."""
        self.require_writable()
        if self.root.is_dir():
            OS.delete_tree(self.root)

    def _is_abandoned(self, scratch: Path) -> bool:
        if re.fullmatch(OWNED_SCRATCH, scratch.name):
            owner = scratch.name.rpartition("-")[0]
            return owner != self.claims.id and not self.claims.may_be_running(owner)
        is_old = time.time() - scratch.stat().st_mtime > ABANDONED_AFTER_SECONDS
        return is_old and bool(re.fullmatch(UNOWNED_SCRATCH, scratch.name))

    def sweep(self) -> None:
        """Delete the scratch folders that interrupted and killed commands left. Once is enough for an operation."""
        if self._swept or self.is_read_only:
            return
        self._swept = True
        with contextlib.suppress(OSError):
            for left in (self.root / SCRATCH).iterdir():
                with contextlib.suppress(OSError):
                    if self._is_abandoned(left):
                        OS.delete_tree(left)

    @contextlib.contextmanager
    def scratch(self, *, sweep: bool = True) -> Iterator[Path]:
        if sweep:
            self.sweep()
        folder, random = self.folder(SCRATCH), os.urandom(4).hex()
        made = folder / (f"{self.claims.id}-{random}" if self.claims.is_registered else f"tmp{random}")
        # On Windows, a file that is made in a private folder stays private wherever it is moved.
        made.mkdir(0o777 if OS.is_windows else 0o700)
        try:
            yield made
        finally:
            with contextlib.suppress(OSError):
                OS.delete_tree(made)

    @contextlib.contextmanager
    def lock(self, *key: str) -> Iterator[None]:
        """Keep other threads and processes off one entry."""
        from filelock import FileLock  # noqa: PLC0415 - a restore with nothing to do needs none

        with FileLock(self.folder(_LOCKS) / digest(*key)):
            yield

    def get(self, *key: str, folder: str = _ANSWERS) -> Any:
        """The value that was stored under a key, or None."""
        for part in filter(None, (self._own, *self.others)):
            with contextlib.suppress(OSError, ValueError):
                return json.loads((part / folder / f"{digest(*key)}.json").read_bytes())
        return None

    def values_starting(self, start: bytes) -> Iterator[Any]:
        """This user's stored values whose JSON begins so. A key cannot be told from its file's name."""
        for path in (self.root / _ANSWERS).glob("*.json"):
            with contextlib.suppress(OSError, ValueError), path.open("rb") as file:
                if file.read(len(start)) == start:
                    yield json.loads(start + file.read())

    def put(self, value: object, *key: str, folder: str = _ANSWERS) -> None:
        """`cache prune` keeps all that is in the default folder."""
        write_text(self.root / folder / f"{digest(*key)}.json", json.dumps(value))

    def mark_whole(self, folder: Path) -> None:
        """Remember which files a folder of the cache holds now."""
        self.put(sizes_in(folder), "sizes", folder.parent.name, folder.name)

    def is_whole(self, folder: Path, *, may_grow: bool = True) -> bool:
        """Whether every file that `mark_whole` saw is there with the same size."""
        then, now = self.get("sizes", folder.parent.name, folder.name), sizes_in(folder)
        return bool(then) and (then.items() <= now.items() if may_grow else then == now)

    def file_path(self, sha256: str, name: str) -> Path:
        """Each file lies alone in a folder named by its sha256."""
        self.claim(f"files/{sha256}")
        return self._borrowed.get((sha256, name)) or self.root.joinpath("files", sha256, name)

    def find_file(self, sha256: str, file: str) -> Path | None:
        if borrowed := self._borrowed.get((sha256, file)):
            return borrowed
        with contextlib.suppress(OSError):
            # A claim takes the cache's lock, and there is nothing to claim of a file that is not there.
            os.stat(os.path.join(self.root, "files", sha256, file))
            path = self.file_path(sha256, file)
            if path.stat().st_mtime == _CHECKED:
                return path
            if sha256_of(path) == sha256:
                _mark_checked(path)
                return path
        for part in self.others:
            with contextlib.suppress(OSError):
                if sha256_of(path := part / "files" / sha256 / file) == sha256:
                    return self._borrowed.setdefault((sha256, file), path)
        return None

    def mark_unchecked(self, sha256: str, file: str) -> None:
        """Have a cached file hashed again on its next use."""
        with contextlib.suppress(FileNotFoundError):
            os.utime(self.root / "files" / sha256 / file)

    def add_stream(self, chunks: Iterable[bytes], file: str, sha256: str, label: str) -> Path:
        """Put a stream into the cache, provided that it has this sha256 where one is given."""
        with self.scratch() as scratch:
            found = hashlib.sha256()
            with (scratch / "part").open("wb") as part:
                for chunk in chunks:
                    found.update(chunk)
                    part.write(chunk)
            if sha256 and found.hexdigest() != sha256:
                raise WrongHash(file, label, sha256, found.hexdigest())
            return self.add_checked(scratch / "part", file, found.hexdigest())

    def add_checked(self, written: Path, file: str, sha256: str) -> Path:
        """Move a file that was written elsewhere in the cache, and has this sha256, to its place."""
        self.claim(f"files/{sha256}")
        path = self.root / "files" / sha256 / file
        path.parent.mkdir(parents=True, exist_ok=True)
        _mark_checked(written)
        OS.replace(written, path)
        return path

    def add_file(self, path: Path) -> Path:
        return self.add_stream(read_chunks(path), path.name, "", "")
