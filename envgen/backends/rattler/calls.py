"""Calls rattler's coroutines from plain code, and reads its errors."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

T = TypeVar("T")


def call(start: Callable[[], Coroutine[Any, Any, T]], *, finish_first: bool = False) -> T:
    """Runs on a thread of its own, since the caller's may have an event loop running already.

    rattler cannot be stopped. With `finish_first`, Ctrl-C takes effect only once it is done.
    """
    pool = ThreadPoolExecutor(1)
    try:
        return pool.submit(lambda: asyncio.run(start())).result()
    finally:
        pool.shutdown(wait=finish_first)


def on_one_line(message: str) -> str:
    return ": ".join(dict.fromkeys(line.removeprefix("Caused by: ") for line in message.splitlines()))
