"""Dates for the files of an index whose own are those of later uploads."""

from __future__ import annotations

from collections.abc import Collection, Iterable

from envgen.formats.release_files import files_of
from envgen.formats.simple_index import Link
from envgen.frameworks import catalog, indexes
from envgen.model.recipe import PipSource
from envgen.sources.indexes import Listing


def can_be_trusted(source: PipSource) -> bool:
    index = indexes.find(source.index)
    return index is None or index.has_dates


def _in_catalog(name: str) -> dict[str, str]:
    frameworks = (each for each in catalog.frameworks().values() if each.distribution(name))
    return {release.version: f"{release.date}T00:00:00Z" for each in frameworks for release in each.releases}


def borrowed(name: str, listing: Listing, others: Iterable[Collection[Link]]) -> Listing:
    """Each file gets its release's day in the catalog, or on the first of the other pages that has the project."""
    if not (files := list(files_of(name, listing))):
        return listing
    days: dict[str, str] = {}
    for version, link, _, _ in next(filter(None, (list(files_of(name, page)) for page in others)), ()):
        days[version.public] = min(filter(None, (days.get(version.public), link.uploaded)), default="")
    days |= _in_catalog(name)
    return Listing(listing.page, (link.replace(uploaded=days.get(version.public, "")) for version, link, _, _ in files))
