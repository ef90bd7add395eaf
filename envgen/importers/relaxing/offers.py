"""What the recipe's indexes and channels have, for each Python that the channels have. Nothing is solved here."""

from __future__ import annotations

import dataclasses
import functools
import re
import threading
from collections.abc import Container, Iterable, Iterator, Sequence

from packaging.version import Version

from envgen.backends.rattler import specs as conda_specs
from envgen.backends.rattler.records import ChannelRecord, versions_of
from envgen.context import Context
from envgen.frameworks import catalog
from envgen.importers.names import matches_any, names
from envgen.importers.relaxing.versions import exact_version, neighbours
from envgen.model.recipe import Recipe
from envgen.model.requirements import CondaSpec, PipSpec, Requirement
from envgen.model.versions import pip_version, series
from envgen.plan.virtual import virtual_packages
from envgen.recipe.pypi_names import pypi_names
from envgen.solve.dating.python import OLDEST_MINOR
from envgen.solve.located_names import without_locations
from envgen.solve.releases import IndexProject, Release, Releases
from envgen.solve.target import Target
from envgen.sources.channels import Channels


def day_of(record: ChannelRecord) -> str:
    return record.uploaded.date().isoformat() if record.uploaded else ""


class Offers:
    """A Python is a full version, such as 3.7.12."""

    def __init__(self, context: Context, recipe: Recipe, platform: str, guessed_names: Container[str]) -> None:
        self.guessed_names = guessed_names
        self.context, self.platform, self.as_of = context, platform, recipe.as_of
        self.wants_cpu = recipe.cuda == "none"
        self.recipe = dataclasses.replace(without_locations(recipe), as_of="")
        self.channels = Channels(context.sources, self.recipe)
        self._releases: dict[str, Releases] = {}
        self._lock = threading.Lock()

    def records(self, spec: CondaSpec) -> list[ChannelRecord]:
        return self.channels.records(self.platform, [spec])

    def pythons(self, limits: Iterable[CondaSpec] = ()) -> list[str]:
        """The newest of each series of Python 3 within the limits, oldest first."""
        limits = [each for each in limits if each.constraint]
        offered = [each for each in self._pythons if all(conda_specs.allows(limit, each) for limit in limits)]
        usual = [each for each in offered if Version(each).minor >= OLDEST_MINOR]
        return list({series(each): each for each in usual or offered}.values())

    @functools.cached_property
    def _pythons(self) -> list[str]:
        return [each for each in versions_of(self.records(CondaSpec("python"))) if re.fullmatch(r"3\.\d+\.\d+", each)]

    def target(self, python: str) -> Target:
        return self._on(python).target

    def _on(self, python: str) -> Releases:
        with self._lock:
            if python not in self._releases:
                target = Target.for_version(self.platform, python, virtual_packages(self.recipe, self.platform))
                self._releases[python] = Releases(self.context, self.recipe, target, (), {})
            return self._releases[python]

    def project(self, name: str, python: str = "") -> IndexProject:
        """Without a Python, for what holds on any."""
        return self._on(python or next(iter(self._releases), "3.8.0")).project(name)

    def is_in_time(self, day: str) -> bool:
        return not self.as_of or day[:10] <= self.as_of

    def day(self, spec: Requirement) -> str:
        """When an exactly pinned release came out. Empty for any other requirement, or if that is not known."""
        if not (version := exact_version(spec)):
            return ""
        if isinstance(spec, PipSpec):
            return self.project(spec.name).uploads.get(version, "")[:10]
        return min(filter(None, map(day_of, self.records(spec))), default="")

    # The indexes

    def _is_usable(self, release: Release) -> bool:
        name = release.name
        return release.is_wheel or not (name in self.guessed_names or matches_any(name, names().slow_to_build))

    def _admits_python(self, release: Release, python: str) -> bool:
        """Many indexes leave Requires-Python off their pages. A wheel for one Python alone is taken at its word."""
        is_for_any = release.is_wheel and not re.search(r"-cp\d+-cp\d+", release.link.file)
        return not is_for_any or self._on(python).wheel_metadata(release) is not None

    def matching(self, spec: PipSpec, python: str, *, by_date: bool = True) -> list[Release]:
        """The usable releases that meet a requirement, newest first. The date does not hold for an exact pin."""
        releases = self.project(spec.name, python).newest_first()
        found = [each for each in releases if spec.versions.contains(each.version, True) and self._is_usable(each)]
        if exact_version(spec):
            return [each for each in found if self._admits_python(each, python)]
        return [each for each in found if not each.link.yanked and (not by_date or self.is_in_time(each.link.uploaded))]

    def on_index(self, spec: PipSpec, pythons: Sequence[str], *, by_date: bool = True) -> bool:
        return any(self.matching(spec, python, by_date=by_date) for python in pythons)

    def nearest(self, name: str, wanted: Version, pythons: Sequence[str], *, wheels: bool = False) -> list[Version]:
        """The closest usable release on either side of a version, the closer first."""

        def fits(version: Version) -> bool:
            found = ((self.project(name, python).releases.get(version), python) for python in pythons)
            return any(
                (each.is_wheel if wheels else self._is_usable(each))
                and not each.link.yanked
                and self._admits_python(each, python)
                for each, python in found
                if each
            )

        versions = [each for python in pythons for each in self.project(name, python).releases.copy()]
        return neighbours(wanted, [each for each in versions if not each.is_prerelease] or versions, fits)

    def first(self, spec: PipSpec, pythons: Sequence[str], after: str = "") -> Version | None:
        """The earliest usable release that meets a requirement, whatever the recipe's date."""
        found = [(each, python) for python in pythons for each in self.matching(spec, python, by_date=False)]
        found = [pair for pair in found if pair[0].link.uploaded[:10] >= after]
        found.sort(key=lambda pair: (pair[0].version.is_prerelease, pair[0].version))
        return next((each.version for each, python in found if self._admits_python(each, python)), None)

    # The channels

    def is_usable(self, record: ChannelRecord, pythons: Sequence[str]) -> bool:
        """It runs on one of these Pythons, and is a framework's GPU build unless the CPU will do."""
        frameworks = catalog.frameworks().values()
        names_cuda = any(record.name == each.conda_build_of for each in frameworks)
        needs_gpu = names_cuda and not self.wants_cpu and self.platform == "linux-64"
        fits = not pythons or any(map(record.runs_on, pythons))
        return fits and (not needs_gpu or bool(re.search("cuda|gpu", record.build)))

    def builds(self, spec: CondaSpec, pythons: Sequence[str], *, by_date: bool = True) -> list[ChannelRecord]:
        found = self.records(spec)
        if by_date and not exact_version(spec):
            found = [record for record in found if self.is_in_time(day_of(record))]
        return found if "cpu" in spec.bare else [record for record in found if self.is_usable(record, pythons)]

    def _on_conda(self, spec: PipSpec, pythons: Sequence[str]) -> Iterator[list[ChannelRecord]]:
        """The builds that meet a pip requirement, under each name that Conda may have for it."""
        known = pypi_names()
        spellings = [spec.name, spec.name.replace("-", "_"), *(k for k, v in known.renamed.items() if v == spec.name)]
        for name in (name for name in dict.fromkeys(spellings) if name not in known.not_python):
            records = [record for record in self.records(CondaSpec(name)) if self._runs(record, pythons)]
            yield [record for record in records if spec.allows(pip_version(record.version))]

    def first_on_conda(self, spec: PipSpec, pythons: Sequence[str], before: str) -> CondaSpec | None:
        """A request for the first version that Conda had, if that was before a day."""
        records = (record for fitting in self._on_conda(spec, pythons) for record in fitting)
        first = min((record for record in records if "" < day_of(record) < before), key=day_of, default=None)
        return CondaSpec(first.name, f"={first.version}") if first else None

    def conda_twin(self, spec: PipSpec, pythons: Sequence[str]) -> CondaSpec | None:
        """A request for the same package from Conda, if that has a fitting version of the recipe's time."""
        for fitting in self._on_conda(spec, pythons):
            if not exact_version(spec):
                fitting = [record for record in fitting if self.is_in_time(day_of(record))]
            if fitting:
                is_open = not (spec.specifier or self.as_of)
                return CondaSpec(fitting[0].name, "" if is_open else f"={versions_of(fitting)[-1]}")
        return None

    def _runs(self, record: ChannelRecord, pythons: Sequence[str]) -> bool:
        return not pythons or any(map(record.runs_on, pythons))
