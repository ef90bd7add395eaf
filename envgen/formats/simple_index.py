"""The file lists of a Python package index (JSON or HTML) and of a find-links page."""

from __future__ import annotations

import json
import re
from html.parser import HTMLParser
from typing import NamedTuple

from envgen.formats.requirements import file_name

ACCEPT = "application/vnd.pypi.simple.v1+json, application/vnd.pypi.simple.v1+html;q=0.2, text/html;q=0.1"


class Link(NamedTuple):
    file: str
    href: str
    sha256: str = ""
    size: int = 0
    requires_python: str = ""
    uploaded: str = ""
    yanked: bool = False
    has_metadata: bool = False


def _sha256(text: object) -> str:
    return text.lower() if isinstance(text, str) and re.fullmatch(r"[0-9a-fA-F]{64}", text) else ""


class _Anchors(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.links: list[Link] = []

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        found = {name: value or "" for name, value in attrs}
        if tag == "a" and (href := found.get("href")):
            metadata = found.get("data-core-metadata", found.get("data-dist-info-metadata", "false"))
            self.links.append(
                Link(
                    file_name(href),
                    href.partition("#")[0],
                    _sha256(href.partition("#sha256=")[2]),
                    requires_python=found.get("data-requires-python", ""),
                    uploaded=found.get("data-upload-time", ""),
                    yanked="data-yanked" in found,
                    has_metadata=metadata != "false",
                )
            )


def parse(body: bytes, content_type: str) -> list[Link]:
    """Raises `ValueError` for JSON that is not a file list."""
    if "json" not in content_type:
        anchors = _Anchors()
        anchors.feed(body.decode("utf-8", "replace"))
        return anchors.links
    try:
        return [
            Link(
                str(file["filename"]),
                str(file["url"]).partition("#")[0],
                _sha256((file.get("hashes") or {}).get("sha256")),
                int(file.get("size") or 0),
                str(file.get("requires-python") or ""),
                str(file.get("upload-time") or ""),
                bool(file.get("yanked")),
                bool(file.get("core-metadata") or file.get("dist-info-metadata")),
            )
            for file in json.loads(body)["files"]
        ]
    except (KeyError, TypeError, AttributeError) as error:
        raise ValueError(str(error)) from None
