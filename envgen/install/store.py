"""Finds unpacked packages in the cache, and adds them to it."""

from __future__ import annotations

import contextlib
import functools
import os
import shutil
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from envgen import unpacked
from envgen.context import Context
from envgen.errors import EnvgenError
from envgen.model.packages import PipPackage
from envgen.operating_system import OS
from envgen.unpacked import PART, Unpacked

if TYPE_CHECKING:
    from envgen.install.unpacking.worker import Failure, Job

KEEP_ARCHIVES = "ENVGEN_KEEP_ARCHIVES"
# A smaller archive takes too little room to be worth deleting.
LARGE_ARCHIVE = 1_000_000


def _lasting_damage(found: Unpacked, *, hash_all: bool) -> list[str]:
    """The damaged files, unless the spare copy puts them all right."""
    try:
        damaged = found.damaged(hash_all=hash_all)
    except OSError:
        return [unpacked.MANIFEST]
    if not damaged:
        return []
    from envgen.install.unpacking import spare  # noqa: PLC0415 - rarely needed

    return [] if spare.put_back(found, damaged) else damaged


class Store:
    """For one restore, in which each package is checked once. With `hash_all`, no file is taken on trust.

    `only_links` says that the files which it unpacks are not about to be read.
    """

    def __init__(self, context: Context, *, hash_all: bool = False, only_links: bool = False) -> None:
        self._context, self._cache, self._hash_all = context, context.cache, hash_all
        self._only_links = only_links
        self._checked: dict[str, Unpacked] = {}
        # The damaged files of each package that was looked at.
        self.damage: dict[str, list[str]] = {}

    def __getitem__(self, sha256: str) -> Unpacked:
        return self._checked[sha256]

    def claim(self, hashes: Iterable[str]) -> None:
        self._cache.claim(*(f"{PART}/{sha256}" for sha256 in hashes))

    def has(self, sha256: str) -> bool:
        """Whether the package is there and whole."""
        if sha256 not in self._checked:
            self.claim([sha256])
            found = unpacked.read(entry := self._cache.root / PART / sha256)
            if found and not self._context.is_known_whole(entry):
                self.damage[sha256] = _lasting_damage(found, hash_all=self._hash_all)
            if found and not self.damage.get(sha256):
                self._checked[sha256] = found
        return sha256 in self._checked

    def _publish(self, made: Path, sha256: str) -> None:
        """A damaged entry moves to the scratch folder, and is deleted with that."""
        entry = self._cache.folder(PART) / sha256
        if os.path.lexists(entry):
            OS.replace(entry, made.with_name("damaged"))
        OS.replace(made, entry)
        if not (found := unpacked.read(entry)):
            raise EnvgenError(f"{entry} was deleted while it was being written", "run it again")
        self._checked[sha256] = found

    def unpack(
        self, archive: Path, stem: str = "", threads: int = 1, run: Callable[[Job], Failure | None] | None = None
    ) -> None:
        """For an archive in the cache. `stem` is that of a Conda package. `run` does the job, by default here."""
        from envgen.install.unpacking import worker  # noqa: PLC0415 - a restore from the cache unpacks nothing

        with self._cache.scratch() as scratch:
            (made := scratch / "entry").mkdir()
            job = worker.Job(str(archive), str(made), stem, threads, archive.stat().st_size >= LARGE_ARCHIVE)
            if failure := (run or worker.run)(job):
                hint = "choose another release of it" if failure.is_invalid else "fix the cause and run it again"
                raise EnvgenError(f"cannot unpack {archive.name}: {failure.reason}", hint)
            self._publish(made, archive.parent.name)

    def unpack_while_downloading(self, package: PipPackage) -> bool:
        """False if it has to be unpacked from its archive after all."""
        from envgen.install.unpacking import streaming  # noqa: PLC0415 - as above

        self._context.log.info(f"unpacking {package.file} as it arrives")
        with self._cache.scratch() as scratch:
            download = functools.partial(self._context.sources.packages.stream, package)
            if is_done := streaming.unpack(package, scratch / "entry", download, is_read_soon=not self._only_links):
                self._publish(scratch / "entry", package.sha256)
        return is_done

    @property
    def keeps_archives(self) -> bool:
        """They also stay in a cache that several users share, since only they can be checked against a lock."""
        is_shared = not self._cache.is_read_only and any(part.exists() for part in self._cache.others)
        return is_shared or self._context.settings.environ.get(KEEP_ARCHIVES, "") not in ("", "0")

    def of_built(self, wheel: Path) -> Unpacked:
        """The wheel itself stays too, since it cannot be downloaded again."""
        if not self.has(sha256 := wheel.parent.name):
            with self._cache.lock("unpack", sha256):
                if not self.has(sha256):
                    self.unpack(wheel)
        return self[sha256]

    def borrow(self, sha256: str) -> bool:
        """Copy the package from a part of the cache that is only read.

        Unlike an archive, it cannot be checked against the lock. So another user's is taken only with --offline.
        """
        for part in self._cache.others:
            with contextlib.suppress(OSError):
                is_own = part.stat().st_uid == OS.user_id()
                if (is_own or self._context.offline) and (found := unpacked.read(part / PART / sha256)):
                    with self._cache.lock("unpack", sha256):
                        if not (self.has(sha256) or self._copy(found, sha256)):
                            continue
                    if not is_own:
                        self._context.report.note(f"took {found.folder_name} as it is unpacked in {part}")
                    return True
        return False

    def _copy(self, source: Unpacked, sha256: str) -> bool:
        with self._cache.scratch() as scratch:
            shutil.copytree(OS.long_path(source.entry), OS.long_path(scratch / "entry"), symlinks=True)
            copy = unpacked.read(scratch / "entry")
            if copy is None or _lasting_damage(copy, hash_all=True):
                return False
            self._publish(copy.entry, sha256)
            return True

    def drop_archive(self, sha256: str, file: str) -> None:
        """Once it is unpacked, and unless another command is using it."""
        cache, archive = self._cache, self._cache.root / "files" / sha256 / file
        with contextlib.suppress(OSError):
            if archive.stat().st_size < LARGE_ARCHIVE or self.keeps_archives:
                return
            with cache.scratch() as scratch, contextlib.ExitStack() as stack:
                if not cache.is_read_only:
                    stack.enter_context(cache.claims.paused())
                if f"files/{sha256}" not in cache.claims.of_others():
                    OS.replace(archive, scratch / "archive")
                    archive.parent.rmdir()
