"""Runs work on threads, and stops the rest of it when one part fails."""

from __future__ import annotations

import contextlib
import functools
import queue
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future
from typing import Any, Generic, TypeVar

from envgen.daemon_pool import DaemonPool
from envgen.errors import Cancelled

T = TypeVar("T")
R = TypeVar("R")

_WAKE_SECONDS = 0.2


def completed(futures: Sequence[Future[R]]) -> Iterator[Future[R]]:
    """As `as_completed`. On Windows, Ctrl-C interrupts no wait, and is noticed only between two."""
    done: queue.SimpleQueue[Future[R]] = queue.SimpleQueue()
    for future in futures:
        future.add_done_callback(done.put)
    remaining = len(futures)
    while remaining:
        with contextlib.suppress(queue.Empty):
            yield done.get(timeout=_WAKE_SECONDS)
            remaining -= 1


@contextlib.contextmanager
def holding(lock: threading.Lock) -> Iterator[None]:
    """As `with lock`, for one that may be held for long. It too wakes, so that Windows notices Ctrl-C."""
    while not lock.acquire(timeout=_WAKE_SECONDS):
        pass
    try:
        yield
    finally:
        lock.release()


class unlocked_property(Generic[R]):
    """A `cached_property` that threads may work out at once. Up to Python 3.11, that has one lock for all objects."""

    def __init__(self, make: Callable[[Any], R]) -> None:
        self._make = make

    def __get__(self, instance: object, owner: type | None = None) -> R:
        made: R = instance.__dict__.setdefault(self._make.__name__, self._make(instance))
        return made


class Workers:
    def __init__(self) -> None:
        # Long work checks this, and raises `Cancelled`.
        self.stop = threading.Event()

    def map(self, work: Callable[[T], R], items: Iterable[T], workers: int = 8) -> list[R]:
        """Results in order. The first failure, or Ctrl-C, stops the rest."""
        pool = DaemonPool(workers)
        try:
            futures = [pool.submit(functools.partial(work, item)) for item in items]
            for future in completed(futures):
                # Work that was stopped is not the cause: that is in another future, here or further out.
                if not isinstance(future.exception(), Cancelled):
                    future.result()
        except Exception:
            if not self.stop.is_set():  # Otherwise an outer call is stopping this one.
                self.stop.set()
                pool.shutdown(wait=True)
                self.stop.clear()
            raise
        finally:
            # Not waited for: after Ctrl-C, a worker may sit on a stalled connection.
            pool.shutdown(wait=False)
        return [future.result() for future in futures]
