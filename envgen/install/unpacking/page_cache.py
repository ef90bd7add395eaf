"""Keeps a very large file from filling the page cache while it is written.

Most of a CUDA library is code for other GPUs, which is never read. Written in the usual way, the libraries of one stack
take 6 GB of memory, and in a virtual machine, touching that much for the first time takes a fifth of the restore.
"""

from __future__ import annotations

import contextlib
import os
import sys
from concurrent.futures import Future

from envgen.daemon_pool import DaemonPool

STEP = 16 << 20
# The first advice about a page starts writing it to disk. A later one drops it, if that has ended.
_WINDOW = 4 * STEP


def _advise(path: str, size: int) -> None:
    if sys.platform == "linux":
        start = max(0, size - _WINDOW)
        with contextlib.suppress(OSError), open(path, "rb", buffering=0) as file:
            os.posix_fadvise(file.fileno(), start, size - start, os.POSIX_FADV_DONTNEED)


class DropBehind:
    """The advice is given on a thread of its own, so a slow disk holds nothing up. Its pages then stay."""

    def __init__(self) -> None:
        self._pool = DaemonPool(1)
        self._latest: Future[None] | None = None

    def written(self, path: str, size: int) -> None:
        """To be called each time that a file has grown by `STEP`."""
        if self._latest is None or self._latest.done():
            self._latest = self._pool.submit(lambda: _advise(path, size))

    def close(self) -> None:
        self._pool.shutdown(wait=False)
