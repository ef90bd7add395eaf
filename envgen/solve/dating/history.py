"""When each release of one package came out, and which was the current one on a given day."""

from __future__ import annotations

import datetime
import functools
import weakref
from collections.abc import Mapping

from packaging.version import Version

from envgen.formats.release_files import ProjectFiles
from envgen.model.release_days import corrected, parse_day, plausible, series_of

__all__ = ["History", "history_of", "parse_day", "plausible", "series_of", "today"]

# Below 1.0, a patch release may hold any change, so one counts as a fix only if it came this soon.
_FIX_PERIOD = datetime.timedelta(days=30)
# A package that came out later than this after a day has no release that belongs to that day.
_LATEST_START = datetime.timedelta(days=365)


def today() -> datetime.date:
    return datetime.datetime.now(datetime.timezone.utc).date()


class History:
    def __init__(self, uploads: Mapping[Version, datetime.date | None]) -> None:
        """`uploads` has the day of each version's first file, where that is known."""
        self.days = corrected(uploads)
        self.all_versions = sorted(uploads, reverse=True)
        # Newest first, with no pre-releases.
        self.versions = [version for version in self.all_versions if not version.is_prerelease] or self.all_versions
        self._starts: dict[tuple[int, ...], datetime.date] = {}
        for version in filter(self.days.__contains__, self.versions):
            day = self.days[version]
            self._starts[series_of(version)] = min(day, self._starts.get(series_of(version), day))
        self.nearest_first = functools.cache(self._nearest_first)

    def series_start(self, version: Version) -> datetime.date | None:
        return self._starts.get(series_of(version)) or self.days.get(version)

    def current_from(self, version: Version) -> datetime.date | None:
        """The first day that a release can stand for. A fix stands for its series from the start."""
        start, day = self.series_start(version), self.days.get(version)
        if version.major or not (start and day):
            return start
        return max(start, day - _FIX_PERIOD) if version.minor else day

    def superseded(self, version: Version) -> datetime.date | None:
        """The day on which a later series came out. Below 1.0, any later release counts."""
        later = (each for each in self.versions if self.follows(each, version))
        return min(filter(None, map(self.days.get, later)), default=None)

    def is_superseded(self, version: Version) -> bool:
        return bool(self.versions) and self.follows(self.versions[0], version)

    def ends_its_major_version(self, version: Version) -> bool:
        later = [each for each in self.versions if self.follows(each, version)]
        return bool(version.major and later) and later[-1].major > version.major

    def follows(self, later: Version, version: Version) -> bool:
        """Whether the first is more than a fix of the second."""
        if version.major:
            return series_of(later) > series_of(version)
        return later.release > version.release

    def _nearest_first(self, day: datetime.date) -> list[tuple[int, Version]]:
        """Each release, with the number of days between `day` and the time when it was current."""
        dated = [(version, start) for version in self.versions if (start := self.current_from(version))]
        if not dated or min(start for _, start in dated) > day + _LATEST_START:
            return []
        ranked, end, following = [], day, day
        for version, start in dated:
            if start > day:
                ranked.append(((start - day).days, version))
                continue
            if start < following:
                end, following = following, start
            ranked.append(((day - end).days, version))
        return sorted(ranked, key=lambda pair: pair[0])


_of_pages: weakref.WeakKeyDictionary[ProjectFiles, History] = weakref.WeakKeyDictionary()


def history_of(listed: ProjectFiles) -> History:
    """Worked out once for each page, since it is the same for every platform and Python."""
    if listed not in _of_pages:
        _of_pages[listed] = History({version: parse_day(uploaded) for version, uploaded in listed.uploads.items()})
    return _of_pages[listed]
