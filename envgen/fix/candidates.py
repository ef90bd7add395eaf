"""The other releases of a package that are worth a trial: those that the recipe's own pins allow."""

from __future__ import annotations

import functools
import re
from collections.abc import Iterator
from typing import NamedTuple

from packaging.version import InvalidVersion, Version

from envgen.backends.rattler import specs as conda_specs
from envgen.backends.rattler.records import versions_of
from envgen.context import Context
from envgen.fix.suspects import Suspect
from envgen.lock.graph import Graph
from envgen.model.lock import Solution
from envgen.model.packages import CondaPackage, Package, PipPackage
from envgen.model.recipe import Recipe
from envgen.model.requirements import CondaSpec, PipSpec, Requirement
from envgen.model.versions import pip_version, series
from envgen.plan.constraints import RecipeConstraints
from envgen.solve.releases import Releases
from envgen.solve.target import Target
from envgen.sources.channels import Channels
from envgen.system.platform import host_platform

_OLDEST_PYTHON = Version("3.6")
_EXACT = re.compile(r"={1,3}\d[^,*|]*")


class Candidate(NamedTuple):
    """A release, and the series of Python to try it on."""

    version: str
    python: str
    # It has to be compiled.
    is_source: bool = False
    is_sdist: bool = False
    # The solver may take a later Python.
    is_python_open: bool = False


class Offer(NamedTuple):
    """Each list runs away from the locked version. The second and third hold all of the first too."""

    here: list[Candidate]
    with_older_python: list[Candidate]
    with_sources: list[Candidate]


def _is_prerelease(version: str) -> bool:
    try:
        return Version(version).is_prerelease and bool(re.search(r"(a|b|rc|dev|alpha|beta)\d", version))
    except InvalidVersion:
        return False


class Candidates:
    def __init__(self, context: Context, channels: Channels, recipe: Recipe, solution: Solution) -> None:
        self._context, self._channels, self._recipe, self._solution = context, channels, recipe, solution
        self._platform = host_platform()
        self._target = Target.of(self._platform, solution.python, solution.virtual_packages)
        self._python = series(solution.python.version)
        self._constraints = RecipeConstraints(recipe, self._platform)

    @functools.cached_property
    def _pythons(self) -> dict[str, str]:
        """The newest release of each series that the recipe allows, from the oldest series on."""
        versions = versions_of(self._channels.records(self._platform, [CondaSpec("python")]))
        return {
            series(version): version
            for version in versions
            if re.fullmatch(r"[\d.]+", version)
            and Version(version) >= _OLDEST_PYTHON
            and self._constraints.python.allows(series(version))
        }

    @property
    def _usable_pythons(self) -> dict[str, str]:
        """The locked Python, then the older ones."""
        older = {name: each for name, each in self._pythons.items() if Version(name) < Version(self._python)}
        return {self._python: self._target.python, **dict(reversed(older.items()))}

    def _limits(self) -> Iterator[Requirement]:
        """What the recipe asks, and what the releases that it pins exactly ask."""
        graph, constraints = Graph(self._solution), self._constraints
        pip = [each.spec for each in (*constraints.pip, *constraints.pip_constraints, *self._recipe.overrides)]
        asked: list[Requirement] = [each.spec for each in constraints.conda]
        asked += [spec for spec in pip if spec.applies(self._target.markers)]
        yield from asked
        replaced = {each.spec.name for each in self._recipe.overrides}
        for spec in asked:
            package = graph.target(spec)
            is_exact = isinstance(spec, PipSpec) and (spec.location or _EXACT.fullmatch(spec.specifier))
            if isinstance(package, PipPackage) and is_exact:
                yield from (each for each in package.requires if each.name not in replaced)

    def _allowed(self, suspect: Suspect, versions: list[str]) -> list[str]:
        package = suspect.package
        names = package.provides if isinstance(package, CondaPackage) else [suspect.name] * (suspect.manager == "pip")
        for spec in self._limits():
            if isinstance(spec, CondaSpec) and (spec.manager, spec.name) == (suspect.manager, suspect.name):
                versions = [version for version in versions if conda_specs.allows(spec, version)]
            elif isinstance(spec, PipSpec) and spec.name in names:
                is_fixed = spec.location or spec.hashes
                versions = [] if is_fixed else [version for version in versions if spec.allows(pip_version(version))]
        return versions

    def _from_indexes(self, name: str) -> list[Candidate]:
        """Oldest first, each on the newest Python that has a wheel of it, and as a source where it has to be built."""
        found: dict[Version, Candidate] = {}
        sources = []
        for python, release in self._usable_pythons.items():
            target = Target(self._platform, release, self._target.system, self._target.free_threaded)
            project = Releases(self._context, self._recipe, target, (), {}).project(name)
            for version, each in project.releases.items():
                if each.link.yanked or (version.is_prerelease and not self._recipe.prereleases):
                    continue
                if each.is_wheel or not project.is_compiled or self._recipe.forbids(name, wheels=True):
                    found.setdefault(version, Candidate(str(version), python, is_sdist=not each.is_wheel))
                elif python == self._python:
                    sources.append(Candidate(str(version), python, is_source=True, is_sdist=True))
        return sorted([*found.values(), *sources], key=lambda each: Version(each.version))

    def _from_channels(self, name: str, package: Package | None) -> list[Candidate]:
        records = self._channels.records(self._platform, [CondaSpec(name)])
        records = [each for each in records if not isinstance(package, CondaPackage) or each.channel == package.channel]
        found: dict[str, Candidate] = {}
        for python, release in self._usable_pythons.items():
            for version in versions_of(each for each in records if each.runs_on(release)):
                if not _is_prerelease(version):
                    found.setdefault(version, Candidate(version, python))
        return sorted(found.values(), key=lambda each: conda_specs.version_key(each.version))

    def conda_prereleases(self, suspect: Suspect) -> list[str]:
        """They are never tried. A bound on Python names a series, and pip's `<` leaves them out by itself."""
        if suspect.manager == "pip" or suspect.name == "python":
            return []
        versions = versions_of(self._channels.records(self._platform, [CondaSpec(suspect.name)]))
        return list(filter(_is_prerelease, versions))

    def of(self, suspect: Suspect, *, older: bool) -> Offer:
        """For a package that is not installed, every release counts as older."""
        package, key = suspect.package, Version if suspect.manager == "pip" else conda_specs.version_key
        locked = package.version if package else ""
        if suspect.name == "python":
            found, locked = [Candidate(python, python) for python in self._pythons], self._python
        elif suspect.name in self._recipe.without or (isinstance(package, PipPackage) and package.location):
            found = []
        else:
            is_pip = suspect.manager == "pip"
            found = self._from_indexes(suspect.name) if is_pip else self._from_channels(suspect.name, package)
            allowed = set(self._allowed(suspect, [each.version for each in found]))
            found = [each for each in found if each.version in allowed]
        if older:
            limits = [key(limit) for limit in (locked, suspect.below) if limit]
            found = [each for each in reversed(found) if all(key(each.version) < limit for limit in limits)]  # type: ignore[operator]
        else:
            found = [each for each in found if locked and not suspect.below and key(each.version) > key(locked)]  # type: ignore[operator]
        if suspect.name == "python":
            return Offer(found, [], [])
        return Offer(
            [each for each in found if each.python == self._python and not each.is_source],
            [each for each in found if not each.is_source],
            [each for each in found if each.python == self._python],
        )
