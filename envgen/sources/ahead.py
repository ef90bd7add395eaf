"""Requests that are made before it is certain that they are needed, while something else is waited for."""

from __future__ import annotations

import contextlib
import functools
import threading
from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

from envgen.daemon_pool import DaemonPool
from envgen.errors import Cancelled, EnvgenError

T = TypeVar("T")

_WORKERS = 8
_thread = threading.local()


def _run_ahead(job: Callable[[], object]) -> None:
    _thread.is_ahead = True
    job()


class Ahead:
    """Nobody waits for these jobs, or sees their errors. They are of use through what they leave in a `Once`."""

    def __init__(self) -> None:
        self._pool = DaemonPool(_WORKERS)

    def start(self, job: Callable[[], object]) -> None:
        with contextlib.suppress(RuntimeError):  # No more threads can be started.
            self._pool.submit(functools.partial(_run_ahead, job))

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
        with self._locks.setdefault(key, threading.Lock()):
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
