"""Requests that are made before it is certain that they are needed, while something else is waited for."""

from __future__ import annotations

import contextlib
import functools
import threading
import time
from collections.abc import Callable, Hashable, Iterator
from typing import Generic, TypeVar

from envgen.daemon_pool import DaemonPool
from envgen.errors import Cancelled, EnvgenError
from envgen.parallel import holding

T = TypeVar("T")

_WORKERS = 8
# A download that takes longer is held up by the network, and not by these jobs.
_LONGEST_PAUSE = 0.3
_thread = threading.local()


class Ahead:
    """Nobody waits for these jobs, or sees their errors. They are of use through what they leave in a `Once`."""

    def __init__(self) -> None:
        self._pool = DaemonPool(_WORKERS)
        # Each pause's end, and the latest time for that.
        self._pauses: list[tuple[threading.Event, float]] = []

    def _run(self, job: Callable[[], object]) -> None:
        _thread.is_ahead = True
        for ended, deadline in self._pauses.copy():
            ended.wait(deadline - time.monotonic())
        job()

    @contextlib.contextmanager
    def paused(self) -> Iterator[None]:
        """For a large download that is waited for. Beside busy threads, it would wait for the GIL at every 16 kB."""
        self._pauses.append(pause := (threading.Event(), time.monotonic() + _LONGEST_PAUSE))
        try:
            yield
        finally:
            pause[0].set()
            self._pauses.remove(pause)

    def start(self, job: Callable[[], object]) -> None:
        with contextlib.suppress(RuntimeError):  # No more threads can be started.
            self._pool.submit(functools.partial(self._run, job))

    def close(self) -> None:
        self._pool.shutdown(wait=False)


class Once(Generic[T]):
    """Fetches each thing once. A failure that was met ahead is kept for the first who really asks."""

    def __init__(self) -> None:
        self._found: dict[Hashable, T] = {}
        self._failures: dict[Hashable, EnvgenError] = {}
        self._locks: dict[Hashable, threading.Lock] = {}

    def get(self, key: Hashable, fetch: Callable[[], T]) -> T:
        is_ahead = hasattr(_thread, "is_ahead")
        with holding(self._locks.setdefault(key, threading.Lock())):
            if key in self._failures:
                raise self._failures[key] if is_ahead else self._failures.pop(key)
            if key not in self._found:
                try:
                    self._found[key] = fetch()
                except EnvgenError as error:
                    if is_ahead and not isinstance(error, Cancelled):
                        self._failures[key] = error
                    raise
            return self._found[key]
