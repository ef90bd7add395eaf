"""Reads the file lists of Python indexes and find-links pages."""

from __future__ import annotations

import threading
from collections.abc import Iterable
from typing import TYPE_CHECKING
from urllib.parse import urljoin

from envgen.errors import EnvgenError
from envgen.formats import simple_index
from envgen.formats.simple_index import Link
from envgen.sources.config import escape_login
from envgen.sources.endpoint import Endpoint
from envgen.sources.faults import HttpStatusError, TransientFault
from envgen.sources.http import Http
from envgen.sources.urls import Urls

if TYPE_CHECKING:
    from requests import Response


class Listing(list[Link]):
    """The files that one page offers."""

    def __init__(self, page: Endpoint, links: Iterable[Link]) -> None:
        super().__init__(links)
        self.page = page

    def endpoint_of(self, link: Link) -> Endpoint:
        try:
            found = self.page.follow(
                urljoin(self.page.url, escape_login(link.href) if "://" in link.href else link.href)
            )
        except ValueError:
            message = f"{self.page.described} has a malformed link to {link.file}"
            raise EnvgenError(message, "use another index, or tell its owner") from None
        if found.is_local and not self.page.is_local:
            raise EnvgenError(f"{self.page.described} links to a file on this machine", "use another index")
        return found


def _local_listing(page: Endpoint) -> Listing | None:
    html = page.path / "index.html" if page.path.is_dir() else page.path
    if html.is_file():
        return Listing(page.follow(html.as_uri()), simple_index.parse(html.read_bytes(), "text/html"))
    if not page.path.is_dir():
        return None
    return Listing(page, (Link(path.name, path.as_uri()) for path in sorted(page.path.iterdir())))


class Indexes:
    """Reads each page once."""

    def __init__(self, urls: Urls, http: Http) -> None:
        self._urls = urls
        self._http = http
        self._listings: dict[tuple[str, str], Listing | None] = {}
        self._locks: dict[tuple[str, str], threading.Lock] = {}

    def listing(self, index: str, project: str, *, find_links: bool = False) -> Listing | None:
        """A project's page at an index, or a whole find-links page. None where there is no such page."""
        key = (index, "" if find_links else project)
        with self._locks.setdefault(key, threading.Lock()):
            if key not in self._listings:
                base = self._urls.index(index)
                page = base if find_links else base.join(project, "")
                found = _local_listing(page) if page.is_local else self._remote_listing(base, page, key[1])
                if found is None and (find_links or (base.is_local and not base.path.is_dir())):
                    raise EnvgenError(f"there is nothing at {base.described}", "check the URL")
                self._listings[key] = found
            return self._listings[key]

    def _remote_listing(self, base: Endpoint, page: Endpoint, project: str) -> Listing | None:

        def read(response: Response) -> Listing:
            try:
                links = simple_index.parse(response.content, response.headers.get("Content-Type", ""))
            except ValueError:
                raise TransientFault("the answer is not a list of files") from None
            return Listing(page.follow(response.url), links)

        what = f"the files of {project}" if project else "the list of files"
        try:
            return self._http.fetch(page, what, read, {"Accept": simple_index.ACCEPT})
        except HttpStatusError as refusal:
            if refusal.status in (404, 410):
                return None
            # An index kept in a storage bucket says 403 for a name that it lacks. Any other refusal must not
            # count as absence, or a public package could stand in for a private one.
            if refusal.status == 403 and project and not base.login:
                try:
                    front = self._http.fetch(base.join(""), what, lambda response: response.text)
                except HttpStatusError:
                    raise refusal from None
                if "href" in front and f"{project}/" not in front.lower().replace("_", "-"):
                    return None
            raise
