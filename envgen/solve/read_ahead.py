"""Starts to read the pages and wheels that the pip half will ask for, while Conda's half is solved.

An index hears only of names that the recipe has under `pip` and nothing private may supply, that were locked from a
source which is still searched for them, or that its own files require. Each goes to the one that would be asked first.
"""

from __future__ import annotations

import contextlib
import datetime
import functools
from collections.abc import Iterable

from packaging.version import Version

from envgen.backends.rattler import specs as conda_specs
from envgen.cache import SOLVER_NOTES
from envgen.formats.simple_index import Link
from envgen.model.lock import Solution
from envgen.model.packages import PipPackage
from envgen.model.recipe import DEFAULT_CHANNEL, PipSource, Recipe
from envgen.model.requirements import PipSpec
from envgen.plan.spec import Spec
from envgen.plan.virtual import virtual_packages
from envgen.recipe.pypi_names import pypi_names
from envgen.recipe.search_order import search_order
from envgen.solve.dating.history import history_of, parse_day
from envgen.solve.dating.needs import has_upper_limit
from envgen.solve.dating.rules import rules
from envgen.solve.overriding import Overrides, overridden
from envgen.solve.releases import IndexProject, Release, Releases
from envgen.solve.solver_context import SolverContext
from envgen.solve.target import Target

_SERIES = tuple(f"3.{minor}" for minor in range(5, 30))
# A server that takes no range requests sends the whole wheel.
_LARGEST_GUESS = 64 << 20


def _key(solver: SolverContext, platform: str) -> tuple[str, ...]:
    recipe = solver.recipe
    asked = sorted([*(str(each.spec) for each in recipe.conda), *(str(each.spec) for each in recipe.pip)])
    return "indexes of pip packages", platform, *recipe.index_order, *asked


def _from_indexes(solution: Solution) -> dict[str, str]:
    return {package.name: package.index for package in solution.pip if package.index}


def remember(solver: SolverContext, platform: str, solution: Solution) -> None:
    """For when the same recipe is locked from scratch again."""
    with contextlib.suppress(OSError):
        if names := _from_indexes(solution):
            solver.context.cache.put(names, *_key(solver, platform), folder=SOLVER_NOTES)


def _first_index(recipe: Recipe, platform: str, name: str) -> PipSource | None:
    first = next(iter(search_order(recipe, platform, name)), None)
    return None if first is None or first.find_links else first


def _may_have_private_supply(recipe: Recipe, spec: Spec) -> bool:
    """Whether a source tree or a channel of the user's may turn out to hold a request, so that no index is asked."""
    channels = {*recipe.channel_order, *(request.spec.channel for request in spec.conda)} - {"", DEFAULT_CHANNEL}
    return bool(channels) or any(request.spec.location for request in (*spec.pip, *spec.bounds))


def _is_cheap(wheel: Link) -> bool:
    return wheel.has_metadata or 0 < wheel.size <= _LARGEST_GUESS


def _certain_target(spec: Spec) -> Target | None:
    """None unless the spec leaves one series of Python."""
    limits = [request.spec for request in spec.conda + spec.conda_bounds if request.spec.name == "python"]
    allowed = [each for each in _SERIES if all(conda_specs.allows_series(limit, each) for limit in limits)]
    return Target.for_version(spec.platform, f"{allowed[0]}.999", spec.virtual_packages) if len(allowed) == 1 else None


class _Reader:
    def __init__(self, solver: SolverContext, spec: Spec, previous: Solution) -> None:
        self._recipe, self._platform, self._sources = solver.recipe, spec.platform, solver.context.sources
        self._from_conda = {*previous.owners, *(pypi_names().of(request.spec.name) for request in spec.conda)}
        self._located = {request.spec.name for request in (*spec.pip, *spec.bounds) if request.spec.location}
        self._bounds = [bound.spec for bound in spec.bounds]
        self._held = [request.spec for request in spec.pip if has_upper_limit(request.spec)]
        self._followed: set[tuple[str, tuple[str, ...]]] = set()

    def _first_source(self, name: str) -> PipSource | None:
        is_supplied = name in self._from_conda or name in self._located
        return None if is_supplied else _first_index(self._recipe, self._platform, name)

    def pages(self, names: Iterable[str]) -> None:
        for name in dict.fromkeys(names):
            self._sources.ahead.start(functools.partial(self._page, name))

    def _page(self, name: str) -> None:
        if (source := self._first_source(name)) and (listing := self._sources.indexes.listing(source.index, name)):
            listing.files_of(name)

    def follow(self, releases: Releases, specs: Iterable[PipSpec], day: datetime.date | None) -> None:
        """Read the likeliest wheel of each, and so on for what that needs. `day` is what they would be dated to."""
        for spec in specs:
            if (spec.name, spec.extras) not in self._followed:
                self._followed.add((spec.name, spec.extras))
                self._sources.ahead.start(functools.partial(self._follow, releases, spec, day))

    def _likeliest(self, project: IndexProject, spec: PipSpec, day: datetime.date | None) -> Release | None:
        history = history_of(project.listed)
        versions = [version for _, version in history.nearest_first(day)] if day else []
        limits = [spec, *(bound for bound in self._bounds if bound.name == spec.name)]
        offered = filter(None, map(project.releases.get, versions or history.versions))
        usable = (release for release in offered if not release.link.yanked)
        return next((each for each in usable if all(limit.allows(str(each.version)) for limit in limits)), None)

    def _read(
        self, releases: Releases, spec: PipSpec, day: datetime.date | None
    ) -> tuple[Release | None, list[PipSpec]]:
        """The likeliest release, and what it needs from its own index."""
        source = self._first_source(spec.name)
        if source is None or not self._sources.indexes.listing(source.index, spec.name):
            return None, []
        project = releases.project(spec.name)
        release = self._likeliest(project, spec, day)
        if release is None or not (release.is_wheel and (spec.is_exact or _is_cheap(release.link))):
            return None, []
        declared = releases.metadata_of(project, release.link).needs(releases.target.markers)
        needs = overridden(declared, Overrides.of(self._recipe, releases.target))
        specs = [each for extra in ("", *spec.extras) for each in needs.of(extra)]
        self._located.update(each.name for each in specs if each.location)
        return release, [each for each in specs if self._first_source(each.name) == source]

    def _follow(self, releases: Releases, spec: PipSpec, day: datetime.date | None) -> None:
        day = None if rules().is_never_dated(spec.name) else day
        release, needs = self._read(releases, spec, day)
        if release and self._recipe.is_dated and spec in self._held:
            day = parse_day(release.link.uploaded)
        self.follow(releases, needs, day)

    def read_newest(self, releases: Releases, specs: Iterable[PipSpec], *, depth: int) -> None:
        """Dating starts from the newest wheel of each and of what that needs, even where it then takes another."""
        for spec in specs if depth else ():
            self._sources.ahead.start(functools.partial(self._read_newest, releases, spec, depth))

    def _read_newest(self, releases: Releases, spec: PipSpec, depth: int) -> None:
        self.read_newest(releases, self._read(releases, spec, None)[1], depth=depth - 1)

    def read_latest(self, releases: Releases, spec: PipSpec) -> None:
        """Dating asks the latest release of what is held back which packages it can make use of."""

        def read() -> None:
            source = self._first_source(spec.name)
            has_page = source and self._sources.indexes.listing(source.index, spec.name)
            if has_page and (wheel := releases.latest_wheel(spec.name)) and _is_cheap(wheel):
                releases.latest_needs(spec.name)

        self._sources.ahead.start(read)


def start(solver: SolverContext, spec: Spec, previous: Solution) -> None:
    """`solver` is the one for this spec."""
    reader = _Reader(solver, spec, previous)
    roots = [request.spec for request in spec.pip if not (request.spec.location or request.spec.marker)]
    if _may_have_private_supply(solver.recipe, spec):
        roots = []
    key = _key(solver, spec.platform)
    locked = _from_indexes(previous) or solver.context.cache.get(*key, folder=SOLVER_NOTES) or {}
    order = functools.partial(search_order, solver.recipe, spec.platform)
    known = [name for name, index in locked.items() if PipSource(index) in order(name)]
    reader.pages([*(root.name for root in roots), *known] if spec.pip else [])
    if known or not (target := _certain_target(spec)):
        return
    # Beside a release that is held back, other requests may be dated, and their newest is a poor guess.
    guessed = list(filter(has_upper_limit, roots)) or roots
    releases = Releases(solver.context, solver.usable_recipe, target, (), {})
    reader.follow(releases, guessed, None)
    if solver.recipe.is_dated and (others := [root for root in roots if root not in guessed]):
        reader.read_newest(releases, others, depth=2)
        for root in guessed:
            reader.read_latest(releases, root)


def _counterpart(releases: Releases, package: PipPackage) -> None:
    source = _first_index(releases.recipe, releases.target.platform, package.name)
    if source != PipSource(package.index):
        return
    listing, version = releases.context.sources.indexes.listing(package.index, package.name), Version(package.version)
    files = listing.files_of(package.name).files if listing else []
    wheels = ((releases.target.rank(tag), link) for each, link, tag, _ in files if tag and each == version)
    if (best := min(((rank, link) for rank, link in wheels if rank is not None), default=None)) and _is_cheap(best[1]):
        releases.metadata_of(IndexProject(package.index, listing=listing), best[1])


def for_platform(solver: SolverContext, platform: str, like: Solution) -> None:
    """Read the wheels that a platform will need if it gets the same releases as another."""
    target = Target.of(platform, like.python, virtual_packages(solver.recipe, platform))
    releases = Releases(solver.context, solver.recipe, target, (), {})
    for package in like.pip:
        if package.is_wheel and package.index and not package.file.endswith("-any.whl"):
            solver.context.sources.ahead.start(functools.partial(_counterpart, releases, package))
