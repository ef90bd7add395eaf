"""Unpacks a wheel as it is downloaded, which saves writing the archive and reading it again."""

from __future__ import annotations

import contextlib
import queue
from collections.abc import Callable
from concurrent.futures import Future, wait
from pathlib import Path

from envgen.daemon_pool import DaemonPool
from envgen.install.unpacking import spare, wheel, zip_files
from envgen.install.unpacking.page_cache import DropBehind
from envgen.install.unpacking.worker import INVALID
from envgen.model.packages import PipPackage

_CHUNKS_AHEAD = 8
_WAKE_SECONDS = 0.2
# Its hash is known only at the end, so until then what it may write has a limit.
_MOST_TIMES_LARGER = 20


class _Ended(Exception):
    """The thread that unpacks takes no more."""


def _put(chunks: queue.Queue[bytes], chunk: bytes, unpacking: Future[zip_files.Extracted]) -> None:
    while not unpacking.done():
        with contextlib.suppress(queue.Full):
            return chunks.put(chunk, timeout=_WAKE_SECONDS)
    raise _Ended


def unpack(
    package: PipPackage, entry: Path, download: Callable[[Callable[[bytes], None]], bool], *, is_read_soon: bool
) -> bool:
    """`download` hands each chunk on, and says whether they had the right hash.

    False if it has to be done from the archive, which also shows what is wrong, if anything is.
    """
    chunks: queue.Queue[bytes] = queue.Queue(_CHUNKS_AHEAD)
    top, is_right = wheel.folder_in(entry, package.file), False
    pool, arriving, limit = DaemonPool(1), iter(chunks.get, b""), package.size * _MOST_TIMES_LARGER
    behind = None if is_read_soon else DropBehind()
    unpacking = pool.submit(lambda: zip_files.from_stream(lambda: next(arriving, b""), top, limit, behind))
    try:
        with contextlib.suppress(_Ended):
            is_right = download(lambda chunk: _put(chunks, chunk, unpacking))
    finally:
        with contextlib.suppress(_Ended):
            _put(chunks, b"", unpacking)
        wait([unpacking])
        pool.shutdown(wait=False)
        if behind:
            behind.close()
    try:
        extracted = unpacking.result()
        if is_right:
            unpacked = wheel.describe(top, extracted)
            spare.write(unpacked)
            unpacked.write_manifest()
    except (*INVALID, OSError):
        return False
    return is_right
