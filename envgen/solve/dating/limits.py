"""Finds which limits of `rules.yml` the releases in a solution call for."""

from __future__ import annotations

import datetime
import itertools
import re
import zipfile
from collections.abc import Collection, Iterator
from typing import NamedTuple

from packaging.version import Version

from envgen import unpacked
from envgen.context import Context
from envgen.files import read_chunks
from envgen.lock.graph import Graph
from envgen.model.lock import Choice, Solution
from envgen.model.packages import Package, PipPackage
from envgen.solve.dating import choosing
from envgen.solve.dating.forecast import Dating
from envgen.solve.dating.history import parse_day
from envgen.solve.dating.needs import Asked
from envgen.solve.dating.projects import Projects
from envgen.solve.dating.rules import Limit, rules
from envgen.sources.cutoff import is_toolchain

# A larger wheel is not fetched to see what it imports.
_MOST_SEARCHED_BYTES = 10 << 20
_NOT_LIBRARY_CODE = re.compile(r"(^|/)(_?tests?|testing|_?vendor(ed)?|docs?|examples?)/|(^|/)(setup|test_[^/]*)\.py$")


class NeededLimit(NamedTuple):
    limit: Limit
    cause: Package
    # The package is needed whether or not anything declares it.
    must_be_present: bool = False
    # Nothing else brought it in.
    is_added: bool = False

    @property
    def choice(self) -> Choice:
        spec = self.limit.package
        return Choice(spec.name, str(spec), f"{self.cause.name} {self.cause.version} {self.limit.reason}")


def _is_library_code(name: str) -> bool:
    return name.endswith(".py") and not _NOT_LIBRARY_CODE.search(name)


def _library_code(context: Context, package: PipPackage) -> Iterator[bytes]:
    """From the copy that a restore has unpacked, if that is whole, since the wheel may be gone from the cache."""
    context.cache.claim(entry := f"{unpacked.PART}/{package.sha256}")
    if (found := unpacked.read(context.cache.root / entry)) and not found.damaged():
        names = (name for name, _, _ in found.rows() if _is_library_code(name))
        yield from (b"".join(read_chunks(found.folder / name)) for name in names)
        return
    with zipfile.ZipFile(context.sources.packages.fetch(package)) as wheel:
        yield from map(wheel.read, filter(_is_library_code, wheel.namelist()))


def _imports(context: Context, package: PipPackage, module: str) -> bool:
    """Whether a wheel imports a module with no `try` or `if` around it."""
    key = ("imports at the top level", package.sha256, module)
    if (known := context.cache.get(*key)) is None:
        statement = re.compile(rf"(?m)^(?:from |import (?:[\w. ]+, *)*){re.escape(module)}\b".encode())
        known = any(map(statement.search, _library_code(context, package)))
        context.cache.put(known, *key)
    return bool(known)


def _is_searched(context: Context, package: PipPackage) -> bool:
    """Many indexes list no sizes, and a lock must not depend on which mirror it was made with."""
    return package.is_wheel and (package.size or context.sources.packages.size_of(package)) <= _MOST_SEARCHED_BYTES


def _day_of_file(projects: Projects, package: PipPackage) -> datetime.date | None:
    """A wheel that was added to its release later counts from its own day."""
    version, listed = Version(package.version), projects.releases.project(package.name)
    project = projects.of_name("pip", package.name)
    if project is None or version not in listed.releases:
        return None
    own = parse_day(listed.releases[version].link.uploaded)
    return project.history.days.get(version) if own == parse_day(listed.uploads[version]) else own


def _of_pip_packages(
    projects: Projects, suspects: Collection[str], solution: Solution, limit: Limit
) -> Iterator[NeededLimit]:
    """`suspects` are searched for the limit's module even if they do not declare its package."""
    for package in solution.pip:
        declares = any(spec.name == limit.package.name for spec in package.requires)
        if package.location or not (declares or (limit.module and package.name in suspects)):
            continue
        is_compiled = package.is_wheel and "-none-" not in package.file
        if rules().is_never_dated(package.name) or (limit.compiled and not is_compiled):
            continue
        day = _day_of_file(projects, package)
        if day is None or not limit.covers(day):
            continue
        if limit.module and _is_searched(projects.solver.context, package):
            if _imports(projects.solver.context, package, limit.module):
                yield NeededLimit(limit, package, must_be_present=True)
        elif declares:
            yield NeededLimit(limit, package)


def _could_be_exceeded(projects: Projects, limit: Limit) -> bool:
    project = projects.of(limit.package)
    newest = project and choosing.newest(project, ())
    return bool(project and newest and not project.allows(limit.package, newest))


def _of_held_releases(
    projects: Projects, requested: Collection[str], dating: Dating, graph: Graph, limit: Limit
) -> Iterator[NeededLimit]:
    if limit.module and dating.held and graph.target(limit.package) and _could_be_exceeded(projects, limit):
        for release in sorted(dating.held, key=lambda release: release.project.name not in requested):
            if release.day and limit.covers(release.day):
                yield from (NeededLimit(limit, package) for package in graph.find(release.project.name))


def _of_as_of(projects: Projects, asked: Asked, graph: Graph, limit: Limit) -> Iterator[NeededLimit]:
    """`as-of` holds back every library, and not the toolchain that the limit may be on."""
    day = parse_day(projects.solver.recipe.as_of)
    if day and limit.module and limit.covers(day) and graph.target(limit.package):
        for package in filter(None, map(graph.target, asked.requests)):
            is_library = not is_toolchain(package.name) and (isinstance(package, PipPackage) or package.provides)
            if is_library and _could_be_exceeded(projects, limit):
                yield NeededLimit(limit, package)


def needed_limits(projects: Projects, asked: Asked, dating: Dating, solution: Solution) -> tuple[NeededLimit, ...]:
    """One cause for each limit that has any."""
    graph, requested = Graph(solution), {spec.name for spec in asked.requests}
    old = {package.name for package in solution.pip} if projects.solver.recipe.as_of else dating.old_names
    suspects = requested | old
    causes = (
        itertools.chain(
            _of_held_releases(projects, requested, dating, graph, limit),
            _of_as_of(projects, asked, graph, limit),
            _of_pip_packages(projects, suspects, solution, limit),
        )
        for limit in rules().limits
    )
    return tuple(filter(None, (next(each, None) for each in causes)))
