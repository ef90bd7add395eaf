"""The releases that a recipe's indexes offer to one target, with one best file for each."""

from __future__ import annotations

import datetime
import functools
import threading
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from packaging.version import Version

from envgen.context import Context
from envgen.errors import Cancelled, EnvgenError
from envgen.formats.metadata import Dependencies, Metadata, admits_older_python, admits_python
from envgen.formats.release_files import File, ProjectFiles
from envgen.formats.simple_index import Link
from envgen.model.conflicts import Cause, Exclusion
from envgen.model.packages import PipPackage
from envgen.model.recipe import PipSource, Recipe
from envgen.model.release_days import corrected, parse_day
from envgen.recipe.search_order import search_order
from envgen.solve import hashes, located_names, upload_dates
from envgen.solve.messages import describe_exclusion
from envgen.solve.target import Target
from envgen.sources import wheel_metadata
from envgen.sources.cutoff import Cutoff, is_toolchain
from envgen.sources.faults import Unreachable
from envgen.sources.indexes import Listing
from envgen.sources.source_trees import declared_metadata, source_tree

_LARGEST_SDIST_OPENED = 20 << 20
_NO_WHEEL = 1 << 30


@dataclass(frozen=True)
class Release:
    name: str
    version: Version
    link: Link
    # Where the file is, if not with the project's other releases.
    home: IndexProject | None = field(default=None, compare=False)

    @property
    def is_wheel(self) -> bool:
        return self.link.file.endswith(".whl")


@dataclass
class IndexProject:
    """What the first source that has a name offers under it."""

    index: str = ""
    find_links: bool = False
    listing: Listing | None = None
    listed: ProjectFiles = field(default_factory=ProjectFiles)
    releases: dict[Version, Release] = field(default_factory=dict)
    # Why each other version is of no use to the target.
    excluded: dict[Version, Exclusion] = field(default_factory=dict)
    for_older_python: set[Version] = field(default_factory=set)
    # The day of each version that came out after `as-of`, for whichever machine, and whether or not it is let through.
    late: dict[Version, datetime.date] = field(default_factory=dict)
    # Those of them that the target could use, but for their date.
    withheld: dict[Version, Release] = field(default_factory=dict)

    @property
    def is_compiled(self) -> bool:
        return self.listed.is_compiled

    @property
    def uploads(self) -> dict[Version, str]:
        return self.listed.uploads

    def let_through(self, until: datetime.date) -> bool:
        """Offer what came out by this day. Says whether there was any more."""
        versions = [version for version in self.withheld if self.late[version] <= until]
        for version in versions:
            self.releases[version] = self.withheld.pop(version)
            del self.excluded[version]
        return bool(versions)

    def newest_first(self) -> list[Release]:
        return [release for _, release in sorted(self.releases.copy().items(), reverse=True)]


class Releases:
    def __init__(
        self,
        context: Context,
        recipe: Recipe,
        target: Target,
        kept_files: Collection[str],
        hashes: Mapping[str, Collection[str]],
    ) -> None:
        self.context = context
        self.recipe = recipe
        self.target = target
        self.cutoff = Cutoff(recipe, target.platform, target.markers) if recipe.as_of else None
        self._no_wheel = Exclusion(Cause.NO_WHEEL, str(target))
        self.kept_files = kept_files
        self.hashes = hashes
        self.projects: dict[str, IndexProject] = {}
        self._metadata: dict[str, Metadata] = {}
        self._needs: dict[str, Dependencies] = {}
        self._locks: dict[str, threading.Lock] = {}
        self._located = located_names.certain(context.project.root, recipe, target)

    def project(self, name: str) -> IndexProject:
        with self._locks.setdefault(name, threading.Lock()):
            if name not in self.projects:
                self.projects[name] = self._read_project(name)
            return self.projects[name]

    def _read_project(self, name: str) -> IndexProject:
        sources = [] if name in self._located else search_order(self.recipe, self.target.platform, name)
        for place, source in enumerate(sources):
            listing = self._listing(source, name)
            if listing is not None and not upload_dates.can_be_trusted(source):
                others = (
                    self._listing(each, name) or ()
                    for each in sources[place + 1 :]
                    if upload_dates.can_be_trusted(each)
                )
                listing = upload_dates.borrowed(name, listing, others)
            files = _files_in(listing, name).files
            if files or (listing is not None and not source.find_links):
                project = self._project_of(name, source, listing)
                if self.cutoff:
                    _withhold(name, project, self.cutoff, files)
                return project
        return IndexProject()

    def _listing(self, source: PipSource, name: str) -> Listing | None:
        return self.context.sources.indexes.listing(source.index, name, find_links=source.find_links)

    def _project_of(self, name: str, source: PipSource, listing: Listing | None) -> IndexProject:
        found = _files_in(listing, name)
        project = IndexProject(source.index, source.find_links, listing, found)
        if listing is not None:
            self._choose_files(name, project, found.files)
        return project

    def at(self, source: PipSource, name: str) -> IndexProject:
        """What one source offers, whatever the recipe's order and date."""
        return self._project_of(name, source, self._listing(source, name))

    def _exclusion(self, name: str, link: Link, tag: str) -> Exclusion | None:
        if tag and self.target.rank(tag) is None:
            return self._no_wheel
        if link.requires_python and not admits_python(link.requires_python, self.target.python):
            return Exclusion(Cause.REQUIRES_PYTHON, link.requires_python)
        if self.recipe.forbids(name, wheels=bool(tag)):
            return Exclusion(Cause.WHEELS_FORBIDDEN if tag else Cause.BUILD_FORBIDDEN)
        return None

    def _with_given_hash(self, name: str, listing: Listing, files: list[File]) -> set[Link]:
        """The usable files that have one of the recipe's hashes. One is fetched only if its index cannot tell."""
        given = set(self.hashes[name])
        lines = (*self.recipe.pip, *self.recipe.constraints, *self.recipe.overrides, *self.recipe.build_constraints)
        pins = [r.spec for r in lines if set(r.spec.hashes) == given]
        found, unseen = set(), set(given)
        for version, link, tag, _ in sorted(files, reverse=True):
            is_wanted = not pins or any(spec.allows(str(version)) for spec in pins)
            if f"sha256:{link.sha256}" in given:
                matched = {f"sha256:{link.sha256}"}
            elif unseen and is_wanted and not self._exclusion(name, link, tag):
                matched = hashes.matching(given, link.sha256, functools.partial(self._fetch, listing, link))
            else:
                continue
            if matched:
                found.add(link)
                unseen -= matched
        return found

    def _fetch(self, listing: Listing, link: Link) -> Path:
        return self.context.sources.downloads.fetch(listing.endpoint_of(link), link.file, link.sha256, link.size)

    def is_cut_off(self, name: str, version: Version) -> bool:
        """Whether `as-of` rules a release out, unless a pin needs it."""
        if self.cutoff is None or version not in self.project(name).late:
            return False
        return not (is_toolchain(name) or self.cutoff.pins_distribution(name, str(version)))

    def suits_older_python(self, name: str, version: Version) -> bool:
        """Whether an excluded release could be used on some earlier Python 3."""
        project = self.project(name)
        exclusion = project.excluded[version]
        if exclusion.cause is Cause.REQUIRES_PYTHON and admits_older_python(exclusion.detail, self.target.python):
            return True
        return version in project.for_older_python

    def _choose_files(self, name: str, project: IndexProject, files: list[File]) -> None:
        best: dict[Version, tuple[tuple[bool, bool, int, int, str], Link]] = {}
        assert project.listing is not None
        hashed = self._with_given_hash(name, project.listing, files) if name in self.hashes else None
        # Most files are wheels for other machines, of a release that has been met.
        foreign = {tag for tag in project.listed.tags if self.target.rank(tag) is None}
        useless = {tag for tag in foreign if not self.target.fits_older_python(tag)}
        last_excluded = last_for_older = None
        for version, link, tag, build in files:
            if (version is last_excluded and tag in useless) or (version is last_for_older and tag in foreign):
                continue
            wrong_hash = Exclusion(Cause.WRONG_HASH) if hashed is not None and link not in hashed else None
            if exclusion := self._exclusion(name, link, tag) or wrong_hash:
                # That says more about a release than does one of its files being for another machine.
                if exclusion.cause is Cause.REQUIRES_PYTHON or version not in project.excluded:
                    project.excluded[version] = exclusion
                if self.target.fits_older_python(tag):
                    project.for_older_python.add(version)
                    last_for_older = version
                last_excluded = version
                continue
            rank = self.target.rank(tag) if tag else None
            order = (
                link.file not in self.kept_files,
                link.yanked,
                _NO_WHEEL if rank is None else rank,
                -build,
                link.file,
            )
            if version not in best or order < best[version][0]:
                best[version] = (order, link)
        for version, (_, link) in best.items():
            project.releases[version] = Release(name, version, link)
            project.excluded.pop(version, None)

    def rule_out(self, release: Release, reason: Exclusion) -> None:
        self.context.log.info(f"{release.name} {release.version} {describe_exclusion(reason)}")
        project = self.project(release.name)
        project.releases.pop(release.version, None)
        project.excluded[release.version] = reason

    def admit(self, release: Release, metadata: Metadata) -> bool:
        """Rule a release out if its own metadata says so, since many mirrors leave that off their pages."""
        if not metadata.name:
            self.rule_out(release, Exclusion(Cause.INVALID_WHEEL))
        elif not admits_python(metadata.requires_python, self.target.python):
            self.rule_out(release, Exclusion(Cause.REQUIRES_PYTHON, metadata.requires_python))
        return release.version in self.project(release.name).releases

    def metadata_of(self, project: IndexProject, link: Link) -> Metadata:
        with self._locks.setdefault(link.file, threading.Lock()):
            if link.file not in self._metadata:
                key = ("metadata", project.index, link.sha256)
                if (text := self.context.cache.get(*key)) is None:
                    assert project.listing
                    whole = wheel_metadata.fetch(self.context.sources, project.listing.endpoint_of(link), link)
                    # The description after the headers can be long, and is of no use here.
                    text = str(Metadata(whole.partition("\n\n")[0]))
                    if text and link.sha256:
                        self.context.cache.put(text, *key)
                self._metadata[link.file] = Metadata(text)
        return self._metadata[link.file]

    def wheel_metadata(self, release: Release) -> Metadata | None:
        """None if the wheel turns out to be unusable."""
        metadata = self.metadata_of(release.home or self.project(release.name), release.link)
        return metadata if self.admit(release, metadata) else None

    def latest_wheel(self, name: str) -> Link | None:
        """The project's newest, for whichever machine it is."""
        listed = self.project(name).listed
        latest = max((version for version in listed.with_wheels if not version.is_prerelease), default=None)
        return max((link for version, link, tag, _ in listed.files if tag and version == latest), default=None)

    def latest_needs(self, name: str) -> Dependencies:
        wheel = self.latest_wheel(name)
        return self.metadata_of(self.project(name), wheel).needs(self.target.markers) if wheel else Dependencies()

    def declared_needs(self, release: Release) -> Dependencies | None:
        """With no code run, so an sdist's may be incomplete. None if a wheel turns out to be unusable."""
        if release.link.file not in self._needs:
            if (metadata := self.wheel_metadata(release) if release.is_wheel else self._of_sdist(release)) is None:
                return None
            self._needs[release.link.file] = metadata.needs(self.target.markers)
        return self._needs[release.link.file]

    def _of_sdist(self, release: Release) -> Metadata:
        if not release.link.sha256 or release.link.size > _LARGEST_SDIST_OPENED:
            return Metadata("")
        return Metadata(self.look_into(release, "declared", lambda tree: str(declared_metadata(tree) or "")))

    def look_into(self, sdist: Release, subject: str, read: Callable[[Path], str]) -> str:
        """What `read` finds in the unpacked files, cached under `subject`. Empty if they cannot be had."""
        link, cache = sdist.link, self.context.cache
        if link.sha256 and (known := cache.get(subject, link.sha256)) is not None:
            return str(known)
        try:
            with cache.scratch() as scratch:
                text = read(source_tree(self.context.sources, self.package(sdist), scratch / "source"))
        except (Unreachable, Cancelled):
            raise
        except EnvgenError as error:
            # If it comes to be chosen, reading it will fail in the same way, and say so.
            self.context.log.info(f"cannot look into {link.file}: {error.message}")
            return ""
        if link.sha256:
            cache.put(text, subject, link.sha256)
        return text

    def package(self, release: Release) -> PipPackage:
        """A release as the lock names it. Where the index gives no sha256, the file is fetched to find it."""
        link, project = release.link, release.home or self.project(release.name)
        sha256, size = link.sha256, link.size
        if not sha256:
            assert project.listing
            path = self._fetch(project.listing, link)
            sha256, size = path.parent.name, path.stat().st_size
        version = str(release.version)
        return PipPackage(
            release.name, version, project.index, project.find_links, file=link.file, sha256=sha256, size=size
        )


def _files_in(listing: Listing | None, name: str) -> ProjectFiles:
    return ProjectFiles() if listing is None else listing.files_of(name)


def _withhold(name: str, project: IndexProject, cutoff: Cutoff, files: list[File]) -> None:
    """Set aside the releases from after `as-of`, other than the toolchain's and the pinned ones."""
    days = corrected({version: parse_day(uploaded) for version, uploaded in project.uploads.items()})
    undated = {version for version, link, _, _ in files if not parse_day(link.uploaded)}
    project.late = {version: day for version, day in days.items() if day > cutoff.day and version not in undated}
    for version in () if is_toolchain(name) else project.late.keys() & project.releases.keys():
        if not cutoff.pins_distribution(name, str(version)):
            project.withheld[version] = project.releases.pop(version)
            project.excluded[version] = Exclusion(Cause.TOO_NEW, cutoff.day.isoformat())
