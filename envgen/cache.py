"""The layout of the cache. Everything in it can be made again."""

from __future__ import annotations

import contextlib
import functools
import json
import shutil
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from envgen.files import digest, write_text

_LAYOUT = "envgen-1"
# Longer than any build takes.
_ABANDONED_AFTER_SECONDS = 7 * 86400


class Cache:
    def __init__(self, root: Path) -> None:
        # The root is the user's choice, and may hold other things.
        self.root = root / _LAYOUT

    def folder(self, part: str) -> Path:
        (self.root / part).mkdir(parents=True, exist_ok=True)
        return self.root / part

    def file(self, sha256: str, name: str) -> Path:
        return self.root / "files" / sha256 / name

    def clean(self) -> None:
        if self.root.is_dir():
            shutil.rmtree(self.root)

    @functools.cache  # noqa: B019 - once a command
    def _sweep(self) -> None:
        """Delete what killed runs left behind."""
        for left in self.folder("scratch").iterdir():
            with contextlib.suppress(OSError):
                if time.time() - left.stat().st_mtime > _ABANDONED_AFTER_SECONDS:
                    shutil.rmtree(left)

    @contextlib.contextmanager
    def scratch(self) -> Iterator[Path]:
        import tempfile

        self._sweep()
        with tempfile.TemporaryDirectory(dir=self.folder("scratch"), ignore_cleanup_errors=True) as name:
            yield Path(name)

    @contextlib.contextmanager
    def lock(self, *key: str) -> Iterator[None]:
        """Keep other threads and processes off one entry."""
        from filelock import FileLock

        with FileLock(self.folder("turns") / digest(*key)):
            yield

    def _fact_file(self, key: tuple[str, ...]) -> Path:
        return self.root / "facts" / f"{digest(*key)}.json"

    def get(self, *key: str) -> Any:
        """Something learnt earlier about a file that cannot change, or None."""
        try:
            return json.loads(self._fact_file(key).read_bytes())
        except (OSError, ValueError):
            return None

    def put(self, value: object, *key: str) -> None:
        write_text(self._fact_file(key), json.dumps(value))
