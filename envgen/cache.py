"""The cache's layout, its checked files, and its stored answers. Everything in it can be made again."""

from __future__ import annotations

import contextlib
import hashlib
import json
import os
import shutil
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from envgen.errors import EnvgenError
from envgen.files import digest, read_chunks, sha256_of, write_text

_LAYOUT = "envgen-1"
# These two folders keep their names, since older releases share the cache.
_ANSWERS, _LOCKS = "facts", "turns"
# Longer than any build takes.
_ABANDONED_AFTER_SECONDS = 7 * 86400
# Checked files get this modification time. Any later write changes it, and the file is hashed again.
_CHECKED = 1_000_000_000


class WrongHash(EnvgenError):
    def __init__(self, file: str, label: str, expected: str, found: str) -> None:
        super().__init__(
            f"{file} from {label} has the wrong sha256\n    expected {expected}\n    found    {found}",
            "the file has changed or is damaged; if you trust the new one, run `envgen lock`",
        )


class Cache:
    def __init__(self, root: Path) -> None:
        # The root is the user's choice, and may hold other things.
        self.root = root / _LAYOUT
        self._swept = False

    def folder(self, part: str) -> Path:
        (self.root / part).mkdir(parents=True, exist_ok=True)
        return self.root / part

    def clean(self) -> None:
        if self.root.is_dir():
            shutil.rmtree(self.root)

    def _sweep(self) -> None:
        """Delete what killed runs left behind."""
        self._swept = True
        for left in self.folder("scratch").iterdir():
            with contextlib.suppress(OSError):
                if time.time() - left.stat().st_mtime > _ABANDONED_AFTER_SECONDS:
                    shutil.rmtree(left)

    @contextlib.contextmanager
    def scratch(self) -> Iterator[Path]:
        import tempfile  # noqa: PLC0415 - a restore with nothing to do needs none

        if not self._swept:
            self._sweep()
        with tempfile.TemporaryDirectory(dir=self.folder("scratch"), ignore_cleanup_errors=True) as name:
            yield Path(name)

    @contextlib.contextmanager
    def lock(self, *key: str) -> Iterator[None]:
        """Keep other threads and processes off one entry."""
        from filelock import FileLock  # noqa: PLC0415 - a restore with nothing to do needs none

        with FileLock(self.folder(_LOCKS) / digest(*key)):
            yield

    def _answer_path(self, key: tuple[str, ...]) -> Path:
        return self.root / _ANSWERS / f"{digest(*key)}.json"

    def get(self, *key: str) -> Any:
        """The value that was stored under a key, or None."""
        try:
            return json.loads(self._answer_path(key).read_bytes())
        except (OSError, ValueError):
            return None

    def put(self, value: object, *key: str) -> None:
        write_text(self._answer_path(key), json.dumps(value))

    def file_path(self, sha256: str, name: str) -> Path:
        """Each file lies alone in a folder named by its sha256."""
        return self.root / "files" / sha256 / name

    def find_file(self, sha256: str, file: str) -> Path | None:
        path = self.file_path(sha256, file)
        try:
            if path.stat().st_mtime == _CHECKED:
                return path
        except OSError:
            return None
        if sha256_of(path) != sha256:
            return None
        os.utime(path, (_CHECKED, _CHECKED))
        return path

    def mark_unchecked(self, sha256: str, file: str) -> None:
        """Have a cached file hashed again on its next use."""
        if path := self.find_file(sha256, file):
            path.touch()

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
            path = self.file_path(found.hexdigest(), file)
            path.parent.mkdir(parents=True, exist_ok=True)
            os.utime(scratch / "part", (_CHECKED, _CHECKED))
            return (scratch / "part").replace(path)

    def add_file(self, path: Path) -> Path:
        return self.add_stream(read_chunks(path), path.name, "", "")
