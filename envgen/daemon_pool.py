"""A pool of threads for work that may be abandoned, such as a request on a stalled connection.

Python does not exit until every job of a `ThreadPoolExecutor` has ended, even after its `shutdown(wait=False)`.
"""

from __future__ import annotations

import atexit
import contextlib
import queue
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, TypeVar

R = TypeVar("R")

_SECONDS_AT_EXIT = 0.5


class _Thread(threading.Thread):
    pass


@atexit.register
def _wait_briefly() -> None:
    """Jobs that are not stalled get to delete their files, and to leave native code before Python shuts down."""
    deadline = time.monotonic() + _SECONDS_AT_EXIT
    with contextlib.suppress(KeyboardInterrupt):
        for thread in threading.enumerate():
            if isinstance(thread, _Thread) and thread.is_alive():
                thread.join(max(0, deadline - time.monotonic()))


def _run(future: Future[R], job: Callable[[], R]) -> None:
    try:
        future.set_result(job())
    except BaseException as error:
        future.set_exception(error)


class DaemonPool:
    """Its threads last until `shutdown`."""

    def __init__(self, workers: int) -> None:
        self._most = workers
        self._threads: list[_Thread] = []
        # None ends a thread.
        self._jobs: queue.SimpleQueue[tuple[Future[Any], Callable[[], Any]] | None] = queue.SimpleQueue()
        self._idle = threading.Semaphore(0)
        self._lock = threading.Lock()
        self._is_shut_down = False

    def submit(self, job: Callable[[], R]) -> Future[R]:
        """After `shutdown`, the future is cancelled."""
        future: Future[R] = Future()
        with self._lock:
            if self._is_shut_down:
                future.cancel()
                return future
            self._jobs.put((future, job))
            if not self._idle.acquire(blocking=False) and len(self._threads) < self._most:
                thread = _Thread(target=self._work, daemon=True)
                thread.start()
                self._threads.append(thread)
        return future

    def _work(self) -> None:
        while (item := self._jobs.get()) is not None:
            if self._is_shut_down:
                item[0].cancel()
            elif item[0].set_running_or_notify_cancel():
                _run(*item)
            self._idle.release()
        self._jobs.put(None)  # For the next thread.

    def shutdown(self, *, wait: bool) -> None:
        """Jobs that have not started never will. `wait` is for those that have."""
        with self._lock:
            self._is_shut_down = True
            self._jobs.put(None)
        for thread in self._threads if wait else ():
            thread.join()
