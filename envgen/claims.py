"""How running commands tell `cache prune` which entries they use, so that neither has to wait for the other.

A command that uses the cache holds a file lock in `running/` until it ends, and lists beside it what it has claimed.
It claims an entry before it looks for it. Claiming and pruning exclude each other, so a claimed entry is either kept
or was already gone.

A command deletes its list when it ends, even after Ctrl-C, so only a killed one leaves it. Some network file systems
keep a lock to the machine that took it. So the list also names its machine, and is touched while the command runs.
"""

from __future__ import annotations

import contextlib
import os
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path

RUNNING = "running"
_SILENT_SECONDS, _POLL_SECONDS = 2, 0.01
_HEARTBEAT_SECONDS: float = 600
# Without a heartbeat for this long, a command on another machine counts as killed. It may only have been suspended.
_KILLED_AFTER_SECONDS = 86400


class Claims:
    """Those of one command. A claim is the path of an entry, relative to `root`."""

    def __init__(self, root: Path, prune_lock: Path, announce: Callable[[str], None]) -> None:
        self.id = f"run-{os.urandom(4).hex()}"
        self._root, self._prune_lock, self._announce = root, prune_lock, announce
        self._claimed: set[str] = set()
        self._mutex = threading.Lock()
        self._held: contextlib.ExitStack | None = None
        self._closed = threading.Event()

    @property
    def is_registered(self) -> bool:
        """Whether other commands can tell when this one has ended."""
        return bool(self._claimed)

    def _machine(self) -> str:
        """Equal for two commands only if each sees the other's file locks. Containers share their host's boot id."""
        try:
            system = Path("/proc/sys/kernel/random/boot_id").read_text("ascii").strip()
        except OSError:
            import socket  # noqa: PLC0415 - Linux needs none

            system = socket.gethostname()
        return f"machine/{system}/{self._root.stat().st_dev}"

    @contextlib.contextmanager
    def paused(self) -> Iterator[None]:
        """No other command can claim anything during the block."""
        from filelock import FileLock, Timeout  # noqa: PLC0415 - a restore with nothing to do needs none

        self._prune_lock.parent.mkdir(parents=True, exist_ok=True)
        lock = FileLock(self._prune_lock)
        try:
            lock.acquire(timeout=_SILENT_SECONDS, poll_interval=_POLL_SECONDS)
        except Timeout:
            self._announce("Waiting for `envgen cache prune`")
            lock.acquire()
        try:
            yield
        finally:
            lock.release()

    def _start(self, folder: Path) -> contextlib.ExitStack:
        from filelock import FileLock  # noqa: PLC0415 - as above

        folder.mkdir(exist_ok=True)
        lock = FileLock(folder / f"{self.id}.lock", thread_local=False)
        with contextlib.ExitStack() as held:
            held.callback(_delete_files, listed := folder / self.id)
            listed.touch()  # First, since a lock with no list is taken for that of a command which has ended.
            held.enter_context(lock)
            threading.Thread(target=self._keep_touching, args=(listed,), daemon=True).start()
            return held.pop_all()

    def _keep_touching(self, listed: Path) -> None:
        while not self._closed.wait(_HEARTBEAT_SECONDS):
            with contextlib.suppress(OSError):
                os.utime(listed)

    def add(self, *entries: str) -> None:
        """Also sets each entry's modification time, which is what `--older-than` goes by."""
        # A cache that cannot be written to is reported by whatever uses the entry.
        with self._mutex, contextlib.suppress(OSError):
            if self._closed.is_set() or not (new := set(entries) - self._claimed):
                return
            with self.paused():
                self._held = self._held or self._start(self._root / RUNNING)
                lines = new if self.is_registered else [self._machine(), *new]
                with (self._root / RUNNING / self.id).open("ab") as listed:
                    listed.writelines(os.fsencode(f"{line}\n") for line in lines)
            self._claimed |= new
            for entry in new:
                with contextlib.suppress(OSError):
                    os.utime(self._root / entry)

    def close(self) -> None:
        self._closed.set()
        if self._held:
            self._held.close()

    def may_be_running(self, command_id: str) -> bool:
        listed = self._root / RUNNING / command_id
        try:
            silence, lines = time.time() - listed.stat().st_mtime, _lines(listed)
        except FileNotFoundError:
            return False
        if self._machine() not in lines and silence < _KILLED_AFTER_SECONDS:
            return True
        return _is_held(listed.with_suffix(".lock"))

    def of_others(self, *, tidy: bool = False) -> set[str]:
        """What other running commands have claimed, and their ids. `tidy` deletes the lists of killed ones."""
        found: set[str] = set()
        for listed in {path.with_suffix("") for path in (self._root / RUNNING).glob("run-*")}:
            if listed.name == self.id:
                continue
            if self.may_be_running(listed.name):
                found.add(listed.name)
                with contextlib.suppress(FileNotFoundError):
                    found.update(_lines(listed))
            elif tidy:
                _delete_files(listed)
        return found


def _lines(listed: Path) -> list[str]:
    return os.fsdecode(listed.read_bytes()).splitlines()


def _is_held(path: Path) -> bool:
    from filelock import FileLock, Timeout  # noqa: PLC0415 - as above

    try:
        with FileLock(path, timeout=0):
            return False
    except Timeout:
        return True


def _delete_files(listed: Path) -> None:
    for path in (listed, listed.with_suffix(".lock")):
        with contextlib.suppress(OSError):
            path.unlink()
