"""Where two locks have other versions of what they share, whichever half or platform each has it from."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from packaging.version import Version

from envgen.backends.rattler import specs as conda_specs
from envgen.frameworks import catalog
from envgen.model.lock import Lock, Solution
from envgen.model.packages import CondaPackage, Package
from envgen.model.recipe import Recipe
from envgen.model.requirements import CondaSpec, PipSpec, Requirement
from envgen.model.versions import series
from envgen.reporting import listed

DEPENDENCY = 3


class Difference(NamedTuple):
    """`spec` asks for the other lock's version."""

    name: str
    version: str
    other_version: str
    spec: Requirement

    @property
    def series_spec(self) -> Requirement:
        """Asks for the series of the other lock's version."""
        if isinstance(self.spec, CondaSpec):
            return CondaSpec(self.spec.name, f"{series(self.other_version)}.*")
        return PipSpec(self.name, specifier=f"=={series(Version(self.other_version).base_version)}.*")

    def is_known(self, solution: Solution) -> bool:
        """Whether locking has found that the other version cannot be had."""
        return solution.pins_not_taken.get(self.name) == self.other_version


def counterpart(other: Lock, platform: str) -> Solution:
    """The other lock's solution for the same platform, or else its first."""
    return other.platforms.get(platform) or next(iter(other.platforms.values()))


def _project_of(distribution: str) -> str:
    """A framework's CPU and GPU distributions count as one."""
    return next((each.name for each in catalog.frameworks().values() if each.distribution(distribution)), distribution)


def _distributions(package: Package) -> dict[str, str]:
    """Each without its local version, such as `+cpu`. A folder, repository or URL has no version to choose."""
    if isinstance(package, CondaPackage):
        # Conda's builds may add a suffix of their own, as in `2.0.1.post100`.
        held = {name: Version(version) for name, version in package.provides.items()}
        return {
            name: package.version if each.base_version == package.version else each.public
            for name, each in held.items()
        }
    return {package.name: Version(package.version).public} if package.index else {}


def _is_same(first: str, second: str) -> bool:
    return conda_specs.version_key(first) == conda_specs.version_key(second)


def shared(solution: Solution, other: Solution) -> Iterator[Difference]:
    """One for each package that both have, also where the versions are the same."""
    conda = {package.name: package.version for package in other.conda}
    projects = {_project_of(name): version for each in other.packages for name, version in _distributions(each).items()}
    for package in solution.packages:
        if isinstance(package, CondaPackage) and (version := conda.get(package.name)):
            yield Difference(package.name, package.version, version, CondaSpec(package.name, f"=={version}"))
            continue
        for name, own in _distributions(package).items():
            if version := projects.get(_project_of(name)):
                # Conda's solver answers sooner, where its package has the version of the distribution.
                if isinstance(package, CondaPackage) and _is_same(package.version, own):
                    yield Difference(name, own, version, CondaSpec(package.name, f"=={version}"))
                else:
                    yield Difference(name, own, version, PipSpec(name, specifier=f"=={version}"))


def differences(solution: Solution, other: Solution) -> list[Difference]:
    return [each for each in shared(solution, other) if not _is_same(each.version, each.other_version)]


def between(lock: Lock, other: Lock) -> list[Difference]:
    """Over all platforms: the differences that locking has not yet looked into."""
    found = (
        difference
        for platform, solution in lock.platforms.items()
        for difference in differences(solution, counterpart(other, platform))
        if not difference.is_known(solution)
    )
    return list(dict.fromkeys(found))


def importance(difference: Difference, recipe: Recipe, solution: Solution) -> int:
    """0 for Python, 1 for a framework, 2 for what the recipe asks for, and otherwise `DEPENDENCY`."""
    frameworks = {stack.package for stack in solution.stacks}
    asked = {*(each.spec.name for each in recipe.conda), *(each.spec.name for each in recipe.pip)}
    names = {difference.name, difference.spec.name}
    return next((rank for rank, members in enumerate(({"python"}, frameworks, asked)) if names & members), DEPENDENCY)


def not_taken(lock: Lock, other: Lock, platform: str) -> tuple[list[Difference], list[Difference]]:
    """The differences that locking could not avoid: the most important first, and apart, those in native libraries."""
    solution = lock.platforms[platform]
    found = [each for each in differences(solution, counterpart(other, platform)) if each.is_known(solution)]
    ranks = {each: importance(each, lock.recipe, solution) for each in found}
    native = {("conda", package.name) for package in solution.conda if not package.provides}
    libraries = [each for each in found if ranks[each] == DEPENDENCY and (each.spec.manager, each.name) in native]
    return sorted((each for each in found if each not in libraries), key=ranks.__getitem__), libraries


def described(found: Sequence[Difference], other_name: str, most: int = 5) -> str:
    return listed([f"{each.name} is {each.version}, and {each.other_version} in {other_name}" for each in found], most)
