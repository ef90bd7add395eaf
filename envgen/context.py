"""What an operation has to work with: the project, settings, cache, reporter, log, subprocesses and the network."""

from __future__ import annotations

import contextlib
import errno
import functools
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from envgen.errors import EnvgenError, from_os_error
from envgen.local_context import LocalContext
from envgen.project import Project
from envgen.reporting import Reporter

if TYPE_CHECKING:
    from envgen.model.lock import Lock
    from envgen.sources.client import Sources


class Context(LocalContext):
    def __init__(self, project: Project, reporter: Reporter, *, offline: bool = False, force: bool = False) -> None:
        super().__init__(project, reporter, offline=offline, force=force)
        # Under their text. One operation may read the same lock several times.
        self.parsed_locks: dict[str, Lock] = {}
        # Whether an unpacked package of the cache is already known to be whole.
        self.is_known_whole: Callable[[Path], bool] = lambda entry: False

    @functools.cached_property
    def sources(self) -> Sources:
        from envgen.sources.client import Sources  # noqa: PLC0415 - `run` needs no network

        return Sources(self)


def _os_error_in(error: Exception) -> OSError | None:
    """Before Python 3.13, `Path.resolve` turns the error for a loop of links into a RuntimeError."""
    cause = error.__context__
    if isinstance(error, RuntimeError) and isinstance(cause, OSError) and cause.errno == errno.ELOOP:
        return cause
    return error if isinstance(error, OSError) else None


@contextlib.contextmanager
def operation(project: Project, reporter: Reporter, *, offline: bool = False, force: bool = False) -> Iterator[Context]:
    """The context of one call of the API. Expected errors leave it as an `EnvgenError` with no secret in it."""
    context = Context(project, reporter, offline=offline, force=force)
    try:
        yield context
    except EnvgenError as error:
        error.redact(context.secrets.redact)
        raise
    except Exception as error:
        if os_error := _os_error_in(error):
            converted = from_os_error(os_error)
            converted.redact(context.secrets.redact)
            raise converted from None
        # Only here is it known which secrets the message may hold.
        context.log.info(f"unexpected {type(error).__name__}: {error}")
        raise
    finally:
        context.close()
