"""Calls rattler's coroutines from plain code, and reads its errors."""

from __future__ import annotations

import asyncio
import atexit
import contextlib
import functools
import os
import threading
import time
from collections.abc import Callable, Coroutine
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import Any, TypeVar

from envgen.errors import Cancelled, EnvgenError
from envgen.parallel import completed

T = TypeVar("T")

# rattler starts its threads once. A forked child lacks them, and would wait for them forever.
_callers: set[int] = set()
# The queries that are under way, or that Ctrl-C has left with no caller.
_queries: set[Future[Any]] = set()
_exiting = threading.Event()
_SECONDS_AT_EXIT, _SECONDS_TO_LEAVE_PYTHON = 5, 0.1


@atexit.register
def _finish_queries() -> None:
    """rattler crashes if it answers while Python shuts down. None is stalled: relays and reads have been closed."""
    _exiting.set()
    if _queries:
        with contextlib.suppress(KeyboardInterrupt):
            wait(_queries.copy(), _SECONDS_AT_EXIT)
            time.sleep(_SECONDS_TO_LEAVE_PYTHON)


def _refuse_if_forked() -> None:
    if _callers - {os.getpid()}:
        raise EnvgenError(
            "Conda's solver and installer cannot run in a process forked from one that has used them",
            'use threads, or multiprocessing.get_context("spawn")',
        )
    _callers.add(os.getpid())


def call(start: Callable[[], Coroutine[Any, Any, T]]) -> T:
    """Runs on a thread of its own, since the caller's may have an event loop running already. It cannot be stopped."""
    _refuse_if_forked()
    pool = ThreadPoolExecutor(1)
    try:
        return next(completed([pool.submit(lambda: asyncio.run(start()))])).result()
    finally:
        pool.shutdown(wait=False)


@functools.cache
def _shared_loop() -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, daemon=True).start()
    return loop


def call_often(start: Callable[[], Coroutine[Any, Any, T]]) -> T:
    """As `call`, on one thread for all. Starting a thread and a loop takes longer than most queries."""
    _refuse_if_forked()
    if _exiting.is_set():
        raise Cancelled("stopped, since Python is exiting")
    _queries.add(query := asyncio.run_coroutine_threadsafe(start(), _shared_loop()))
    _queries.discard(next(completed([query])))
    return query.result()


def on_one_line(message: str) -> str:
    return ": ".join(dict.fromkeys(line.removeprefix("Caused by: ") for line in message.splitlines()))
