"""Brings files into the cache. A file gets there only after its sha256 has been checked."""

from __future__ import annotations

import functools
import hashlib
import os
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar
from urllib.parse import urljoin

from envgen.cache import Cache
from envgen.errors import Cancelled, EnvgenError
from envgen.files import sha256_of
from envgen.formats import simple_index
from envgen.formats.simple_index import Link
from envgen.model.packages import CondaPackage, Package
from envgen.reporting import Reporter
from envgen.sources.urls import Endpoint, Urls

if TYPE_CHECKING:
    import requests

    from envgen.sources.http import Http

T = TypeVar("T")
R = TypeVar("R")
# Checked files get this modification time. Any later write changes it, and the file is hashed again.
_CHECKED = 1_000_000_000
_CHUNK = 1 << 20


class Listing(list[Link]):
    """The files that one page offers."""

    def __init__(self, page: Endpoint, links: Iterable[Link]) -> None:
        super().__init__(links)
        self.page = page

    def address(self, link: Link) -> Endpoint:
        found = self.page.follow(urljoin(self.page.url, link.href))
        if found.is_local and not self.page.is_local:
            raise EnvgenError(f"{self.page.described} links to a file on this machine", "use another index")
        return found


class Fetcher:
    """Everything that one command needs in order to reach packages."""

    def __init__(self, root: Path, cache: Cache, report: Reporter, *, offline: bool = False) -> None:
        self.root = root
        self.cache = cache
        self.report = report
        self.offline = offline
        self.addresses = Urls(root)
        # Files that a bundle has put in the cache.
        self.bundled: set[str] = set()
        self.stop = threading.Event()
        self._listings: dict[tuple[str, str], Listing | None] = {}
        self._listing_turns: dict[tuple[str, str], threading.Lock] = {}

    @functools.cached_property
    def http(self) -> Http:
        from envgen.sources.http import Http

        if self.offline:
            raise EnvgenError("this needs the network", "run it without --offline")
        return Http(self.stop)

    def in_parallel(self, work: Callable[[T], R], items: Iterable[T], workers: int = 8) -> list[R]:
        """Results in order. The first failure, or Ctrl-C, stops the rest."""
        pool = ThreadPoolExecutor(workers)
        try:
            futures = [pool.submit(work, item) for item in items]
            for future in as_completed(futures):
                # Work that was stopped is not the cause: that is in another future, here or further out.
                if not isinstance(future.exception(), Cancelled):
                    future.result()
        except Exception:
            if not self.stop.is_set():  # Otherwise an outer call is stopping this one.
                self.stop.set()
                pool.shutdown(cancel_futures=True)
                self.stop.clear()
            raise
        finally:
            # Not waited for: after Ctrl-C, a worker may sit on a stalled connection.
            pool.shutdown(wait=False, cancel_futures=True)
        return [future.result() for future in futures]

    def listing(self, index: str, project: str, *, find_links: bool = False) -> Listing | None:
        """A project's page at an index, or a whole find-links page. None where there is no such page."""
        key = (index, "" if find_links else project)
        with self._listing_turns.setdefault(key, threading.Lock()):
            if key not in self._listings:
                base = self.addresses.index(index)
                page = base if find_links else base.join(project, "")
                found = _local_listing(page) if page.is_local else self._remote_listing(base, page, key[1])
                if found is None and (find_links or (base.is_local and not base.path.is_dir())):
                    raise EnvgenError(f"there is nothing at {base.described}", "check the address")
                self._listings[key] = found
            return self._listings[key]

    def _remote_listing(self, base: Endpoint, page: Endpoint, project: str) -> Listing | None:
        from envgen.sources.http import Damaged, Refused

        def read(response: requests.Response) -> Listing:
            try:
                links = simple_index.parse(response.content, response.headers.get("Content-Type", ""))
            except ValueError:
                raise Damaged("the answer is not a list of files") from None
            return Listing(page.follow(response.url), links)

        what = f"the files of {project}" if project else "the list of files"
        try:
            return self.http.get(page, what, read, {"Accept": simple_index.ACCEPT})
        except Refused as refusal:
            if refusal.status in (404, 410):
                return None
            # An index kept in a storage bucket says 403 for a name that it lacks. Any other refusal must not
            # count as absence, or a public package could stand in for a private one.
            if refusal.status == 403 and project and not base.login:
                front = self.http.get(base.join(""), what, lambda response: response.text)
                if "href" in front and f"{project}/" not in front.lower().replace("_", "-"):
                    return None
            raise

    def cached(self, sha256: str, file: str) -> Path | None:
        path = self.cache.file(sha256, file)
        try:
            if path.stat().st_mtime == _CHECKED:
                return path
        except OSError:
            return None
        if sha256_of(path) != sha256:
            return None
        os.utime(path, (_CHECKED, _CHECKED))
        return path

    def distrust(self, sha256: str, file: str) -> None:
        """Have a cached file hashed again on its next use."""
        if path := self.cached(sha256, file):
            path.touch()

    def keep(self, chunks: Iterable[bytes], file: str, sha256: str, label: str) -> Path:
        """Put a stream into the cache, provided that it has this sha256 where one is given."""
        with self.cache.scratch() as scratch:
            found = hashlib.sha256()
            with (scratch / "part").open("wb") as part:
                for chunk in chunks:
                    found.update(chunk)
                    part.write(chunk)
            if sha256 and found.hexdigest() != sha256:
                raise WrongHash(file, label, sha256, found.hexdigest())
            path = self.cache.file(found.hexdigest(), file)
            path.parent.mkdir(parents=True, exist_ok=True)
            os.utime(scratch / "part", (_CHECKED, _CHECKED))
            return (scratch / "part").replace(path)

    def keep_file(self, path: Path) -> Path:
        return self.keep(_chunks(path), path.name, "", "")

    def download(self, address: Endpoint, file: str, sha256: str = "", size: int = 0) -> Path:
        """The file in the cache. Its folder's name is its sha256."""
        with self.cache.lock("file", sha256 or address.url):
            try:
                if address.is_local and not address.path.is_file():
                    raise EnvgenError(f"cannot fetch {file}: it is not at {address.label}", "check the path")
                if address.is_local:
                    return self.keep(_chunks(address.path), file, sha256, address.label)
                if sha256 and (path := self.cached(sha256, file)):
                    return path
                read = functools.partial(self._receive, address, file, sha256, size)
                return self.http.get(address, file, read, {"Accept-Encoding": "identity"})
            except OSError as error:
                hint = "make room, or set ENVGEN_CACHE_DIR to another folder"
                raise EnvgenError(f"cannot save {file} in the cache: {error.strerror}", hint) from None

    def _receive(self, address: Endpoint, file: str, sha256: str, size: int, response: requests.Response) -> Path:
        from envgen.sources.http import Damaged

        def chunks(advance: Callable[[int], None]) -> Iterator[bytes]:
            received = 0
            for chunk in response.raw.stream(_CHUNK, decode_content=False):
                if self.stop.is_set():
                    raise Cancelled(f"stopped fetching {file}")
                advance(received := received + len(chunk))
                yield chunk
            if received < size and "Content-Length" not in response.headers:
                raise Damaged("the download was cut short")

        with self.report.transfer(file, size or int(response.headers.get("Content-Length") or 0)) as advance:
            return self.keep(chunks(advance), file, sha256, address.described)

    def locate(self, package: Package) -> Endpoint:
        """Where this machine finds a locked package's file."""
        if isinstance(package, CondaPackage):
            return self.addresses.channel(package.channel).join(package.subdir, package.file)
        if package.location:
            return self.addresses.index(package.location)
        listing = self.listing(package.index, package.name, find_links=package.find_links)
        for link in listing or ():
            if listing and link.file == package.file:
                if link.yanked:
                    self.report.warn(f"{package.file} has been yanked; `envgen lock --update {package.name}` moves on")
                return listing.address(link)
        raise EnvgenError(
            f"{self.addresses.index(package.index).described} does not have {package.file}",
            f"check the mirror, or run `envgen lock --update {package.name}`",
        )

    def is_on_this_machine(self, package: Package) -> bool:
        source = package.channel if isinstance(package, CondaPackage) else package.location or package.index
        return source.startswith((".", "/", "file:"))

    def package_file(self, package: Package) -> Path:
        """A locked file, from the cache if it can be. One in the project is always checked afresh."""
        in_project = not isinstance(package, CondaPackage) and package.location.startswith(".")
        if (not in_project or package.sha256 in self.bundled) and (path := self.cached(package.sha256, package.file)):
            return path
        return self.download(self.locate(package), package.file, package.sha256, package.size)


class WrongHash(EnvgenError):
    def __init__(self, file: str, label: str, expected: str, found: str) -> None:
        super().__init__(
            f"{file} from {label} has the wrong sha256\n    expected {expected}\n    found    {found}",
            "the file has changed or is damaged; if you trust the new one, run `envgen lock`",
        )


def _chunks(path: Path) -> Iterator[bytes]:
    with path.open("rb") as source:
        yield from iter(lambda: source.read(_CHUNK), b"")


def _local_listing(page: Endpoint) -> Listing | None:
    html = page.path / "index.html" if page.path.is_dir() else page.path
    if html.is_file():
        return Listing(page.follow(html.as_uri()), simple_index.parse(html.read_bytes(), "text/html"))
    if not page.path.is_dir():
        return None
    return Listing(page, (Link(path.name, path.as_uri()) for path in sorted(page.path.iterdir())))
