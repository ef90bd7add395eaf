"""Reads the file lists of Python indexes and find-links pages."""

from __future__ import annotations

import contextlib
import secrets
import threading
from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

from envgen.errors import EnvgenError
from envgen.formats import simple_index
from envgen.formats.release_files import ProjectFiles, files_of
from envgen.formats.requirements import file_name
from envgen.formats.simple_index import Link
from envgen.frameworks import indexes
from envgen.sources.ahead import Once
from envgen.sources.endpoint import Endpoint, resolve
from envgen.sources.faults import HttpStatusError, TransientFault
from envgen.sources.http import Http, body_of
from envgen.sources.urls import Urls

if TYPE_CHECKING:
    from requests import Response

_HEADERS = {"Accept": simple_index.ACCEPT}


class Listing(list[Link]):
    """The files that one page offers."""

    def __init__(self, page: Endpoint, links: Iterable[Link], base: str = "") -> None:
        super().__init__(links)
        self.page = page
        self._base = base
        self._files: dict[str, ProjectFiles] = {}
        self._lock = threading.Lock()

    def files_of(self, project: str) -> ProjectFiles:
        """Worked out once, for every platform and Python."""
        with self._lock:
            if project not in self._files:
                self._files[project] = ProjectFiles(files_of(project, self))
            return self._files[project]

    def endpoint_of(self, link: Link) -> Endpoint:
        try:
            found = self.page.follow(resolve(resolve(self.page.url, self._base), link.href))
        except ValueError:
            message = f"{self.page.described} has a malformed link to {link.file}"
            raise EnvgenError(message, "use another index, or tell its owner") from None
        if found.is_local and not self.page.is_local:
            raise EnvgenError(f"{self.page.described} links to a file on this machine", "use another index")
        return found


def _local_listing(page: Endpoint) -> Listing | None:
    html = page.path / "index.html" if page.path.is_dir() else page.path
    if html.is_file():
        return Listing(page.follow(html.as_uri()), *simple_index.parse(html.read_bytes(), "text/html"))
    if not page.path.is_dir():
        return None
    return Listing(page, (Link(path.name, path.as_uri()) for path in sorted(page.path.iterdir())))


class _Answer(NamedTuple):
    listing: Listing
    # The index's own page, with no file on it. One that is blank has not even a heading.
    is_empty: bool
    is_blank: bool


def _is_the_page(page: Endpoint, response: Response) -> bool:
    """False where a gateway has put its sign-in page in the place of the one that was asked for."""
    return response.status_code == 200 and file_name(response.url.removesuffix("index.html")) == file_name(page.url)


class Indexes:
    """Reads each page once."""

    def __init__(self, urls: Urls, http: Http) -> None:
        self._urls = urls
        self._http = http
        self._listings: Once[Listing | None] = Once()
        self._front_pages: dict[tuple[str, str], frozenset[str] | None] = {}
        self._answers_any_name: dict[str, bool] = {}
        self._locks: dict[tuple[str, str], threading.Lock] = {}

    def listing(self, index: str, project: str, *, find_links: bool = False) -> Listing | None:
        """A project's page at an index, or a whole find-links page. None where there is no such page."""
        name = "" if find_links else project

        def fetch() -> Listing | None:
            base = self._urls.index(index)
            page = base if find_links else base.join(project, "")
            found = _local_listing(page) if page.is_local else self._remote_listing(base, page, name)
            if found is None and (find_links or (base.is_local and not base.path.is_dir())):
                raise EnvgenError(f"there is nothing at {base.described}", "check the URL")
            return found

        return self._listings.get((index, name), fetch)

    def _read(self, page: Endpoint, project: str, *, needed: bool = False) -> _Answer:
        def read(response: Response) -> _Answer:
            body, kind = body_of(response), response.headers.get("Content-Type", "")
            try:
                listing = Listing(page.follow(response.url), *simple_index.parse(body, kind))
            except ValueError:
                raise TransientFault("the answer is not a list of files") from None
            is_empty = not listing and _is_the_page(page, response) and simple_index.says_no_files(body, kind, project)
            is_blank = is_empty and "json" not in kind and simple_index.says_no_files(body, kind, "")
            return _Answer(listing, is_empty, is_blank)

        what = f"the files of {project}" if project else "the list of files"
        return self._http.fetch(page, what, read, _HEADERS, needed=needed)

    def _front_page(self, base: Endpoint, *, anonymous: bool) -> frozenset[str] | None:
        """The projects that an index lists. None if it shows no such page."""
        front = base.join("")

        def read(response: Response) -> frozenset[str] | None:
            kind = response.headers.get("Content-Type", "")
            return (
                simple_index.projects(response.content, kind, response.url) if _is_the_page(front, response) else None
            )

        key = (base.url, f"front page, {anonymous=}")
        with self._locks.setdefault(key, threading.Lock()):
            if key not in self._front_pages:
                try:
                    self._front_pages[key] = self._http.fetch(
                        front, "the list of projects", read, _HEADERS, anonymous=anonymous
                    )
                except HttpStatusError:
                    self._front_pages[key] = None
            return self._front_pages[key]

    def _has_a_page_for_any_name(self, base: Endpoint) -> bool:
        with self._locks.setdefault((base.url, "any name"), threading.Lock()):
            if base.url not in self._answers_any_name:
                name, is_empty = f"envgen-no-such-project-{secrets.token_hex(4)}", False
                with contextlib.suppress(HttpStatusError):
                    is_empty = self._read(base.join(name, ""), name).is_empty
                self._answers_any_name[base.url] = is_empty
            return self._answers_any_name[base.url]

    def _lacks_despite_page(self, base: Endpoint, project: str, answer: _Answer) -> bool:
        """Some proxies, such as Nexus's groups, have an empty page for every name. Elsewhere one reserves the name."""
        if not (project and answer.is_empty and self._has_a_page_for_any_name(base)):
            return False
        listed = self._front_page(base, anonymous=False)
        # A server that answers everything with nothing is broken.
        return project not in listed if listed else not answer.is_blank

    def _lacks_despite_403(self, base: Endpoint, project: str) -> bool:
        """An open index in a storage bucket says 403 for a name that it lacks."""
        listed = None if self._http.logins.given(base) else self._front_page(base, anonymous=True)
        return bool(listed and project not in listed)

    def _may_be_in_keyring(self, base: Endpoint) -> bool:
        """Whether to look there for a login before believing a 403. The makers' own indexes take none."""
        is_public = indexes.find(base.url) is not None
        return self._http.logins.has_keyring and not (is_public or self._http.logins.given(base))

    def _check_absence(self, base: Endpoint, project: str, absence: HttpStatusError) -> None:
        """A private index may say 404 to all who have no login. So after a refused one, it has to prove to be open."""
        refused = next((each for each in absence.refusals if each.is_of_login), None)
        has_good_login = any(each.place and each.status == absence.status for each in absence.refusals)
        if refused and not has_good_login and not self._front_page(base, anonymous=True):
            raise HttpStatusError(base, f"the files of {project}", refused.status, absence.hint) from None

    def _remote_listing(self, base: Endpoint, page: Endpoint, project: str, *, needed: bool = False) -> Listing | None:
        """Whatever wrongly counts as absence here lets a public package stand in for a private one."""
        try:
            answer = self._read(page, project, needed=needed or not project)
        except HttpStatusError as refusal:
            if refusal.status in (404, 410) and project:
                self._check_absence(base, project, refusal)
            elif refusal.status == 403 and project:
                if not needed and self._may_be_in_keyring(base):
                    return self._remote_listing(base, page, project, needed=True)
                if not self._lacks_despite_403(base, project):
                    raise
            elif refusal.status not in (404, 410):
                raise
            self._http.logins.note_absence(page, refusal.refusals)
            return None
        return None if self._lacks_despite_page(base, project, answer) else answer.listing
