"""The file lists of a Python package index (JSON or HTML) and of a find-links page."""

from __future__ import annotations

import contextlib
import json
import re
from html.parser import HTMLParser
from typing import Any, NamedTuple
from urllib.parse import unquote, urljoin, urlsplit

import msgspec
from packaging.utils import canonicalize_name

from envgen.formats.requirements import file_name

ACCEPT = "application/vnd.pypi.simple.v1+json, application/vnd.pypi.simple.v1+html;q=0.2, text/html;q=0.1"
_SHA256 = re.compile(r"[0-9a-fA-F]{64}")


class Link(msgspec.Struct, frozen=True, order=True, gc=False):
    """A page may have ten thousand of these, of which a few are used. So the hash is checked only when it is read."""

    file: str
    href: str
    stated_sha256: str = ""
    size: int = 0
    requires_python: str = ""
    uploaded: str = ""
    yanked: bool = False
    has_metadata: bool = False

    @property
    def sha256(self) -> str:
        """Empty if the page gives none that is valid."""
        return self.stated_sha256.lower() if _SHA256.fullmatch(self.stated_sha256) else ""

    def replace(self, **changes: object) -> Link:
        return msgspec.structs.replace(self, **changes)


class Page(NamedTuple):
    links: list[Link]
    # What the links are relative to, where the page says.
    base: str = ""


class _JsonFile(msgspec.Struct, rename="kebab", gc=False):
    """Servers differ in the types that they give these."""

    filename: Any
    url: Any
    hashes: Any = None
    size: Any = None
    requires_python: Any = None
    upload_time: Any = None
    yanked: Any = None
    core_metadata: Any = None
    dist_info_metadata: Any = None


class _JsonPage(msgspec.Struct):
    # Some servers write an empty list as `{}`.
    files: list[_JsonFile] | dict[str, None]


_JSON_PAGE = msgspec.json.Decoder(_JsonPage)


class _Anchors(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.links: list[Link] = []
        self.base: str | None = None

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        found = {name: value or "" for name, value in attrs}
        if tag == "base" and self.base is None and "href" in found:
            self.base = found["href"].strip()
        if tag == "a" and (href := found.get("href")):
            metadata = found.get("data-core-metadata", found.get("data-dist-info-metadata", "false"))
            self.links.append(
                Link(
                    file_name(href),
                    href.partition("#")[0],
                    href.partition("#sha256=")[2],
                    requires_python=found.get("data-requires-python", ""),
                    uploaded=found.get("data-upload-time", ""),
                    yanked="data-yanked" in found,
                    has_metadata=metadata != "false",
                )
            )


def _json_files(body: bytes) -> list[_JsonFile]:
    try:
        page = _JSON_PAGE.decode(body)
    except ValueError:
        # `json` takes three times as long, but also takes a BOM, or a reason for yanking with half an emoji in it.
        page = msgspec.convert(json.loads(body), _JsonPage)
    if isinstance(page.files, dict) and page.files:
        raise ValueError("`files` is not a list")
    return page.files if isinstance(page.files, list) else []


def parse(body: bytes, content_type: str) -> Page:
    """Raises `ValueError` for JSON that is not a file list."""
    if "json" not in content_type:
        anchors = _Anchors()
        anchors.feed(body.decode("utf-8", "replace"))
        return Page(anchors.links, anchors.base or "")
    try:
        links = [
            Link(
                str(file.filename),
                str(file.url).partition("#")[0],
                str(file.hashes.get("sha256") or "") if file.hashes else "",
                int(file.size or 0),
                str(file.requires_python or ""),
                str(file.upload_time or ""),
                bool(file.yanked),
                bool(file.core_metadata or file.dist_info_metadata),
            )
            for file in _json_files(body)
        ]
    except (TypeError, AttributeError, OverflowError) as error:
        raise ValueError(str(error)) from None
    return Page(links)


def says_no_files(body: bytes, content_type: str, project: str) -> bool:
    """Whether a page with no links is an index's own, with a heading and no more. A gateway's notice is not."""
    if "json" in content_type:
        return True
    text = body.decode("utf-8", "replace")
    words = re.split(r"<[^<>]*>", re.sub(r"(?is)<style\b.*?</style>", "", text))
    names = (re.sub(r"(?i)^links (for|to) ", "", " ".join(each.split())) for each in words)
    is_headed = {canonicalize_name(name) for name in names} <= {"", project, "simple index"}
    return is_headed and not re.search(r"(?i)<(form|script|i?frame|meta[^<>]*refresh)", text)


def projects(body: bytes, content_type: str, url: str) -> frozenset[str]:
    """The normalised names on an index's front page, which is at `url`. Empty if it is no such page."""
    if "json" in content_type:
        try:
            return frozenset(canonicalize_name(each["name"]) for each in json.loads(body)["projects"])
        except (ValueError, KeyError, TypeError, AttributeError):
            return frozenset()
    page, names = parse(body, content_type), set()
    folder = urlsplit(url).path.removesuffix("index.html")
    for link in page.links:
        with contextlib.suppress(ValueError):
            path = urlsplit(urljoin(urljoin(url, page.base), link.href)).path.removesuffix("index.html")
            if path.startswith(folder):
                names.add(canonicalize_name(unquote(path.removeprefix(folder).partition("/")[0])))
            elif path.endswith("/"):  # A mirror's links may lead to its origin.
                names.add(canonicalize_name(unquote(file_name(path))))
    return frozenset(names - {""})
