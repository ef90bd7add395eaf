"""The releases that a recipe's channels and indexes have of each locked package."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from packaging.version import Version

from envgen.backends.rattler import specs as conda_specs
from envgen.backends.rattler.records import ChannelRecord
from envgen.errors import EnvgenError
from envgen.lock.graph import Key, key_of
from envgen.model.packages import CondaPackage, Package, PipPackage
from envgen.model.requirements import CondaSpec, Manager
from envgen.solve.releases import Releases
from envgen.solve.solver_context import SolverContext

# A letter at the end, as in tzdata 2025b or OpenSSL 1.1.1a, marks no pre-release.
_CONDA_PRERELEASE = re.compile(r"\d[._]?([ab]\d|rc|dev|alpha|beta|pre)", re.IGNORECASE)


@dataclass(frozen=True)
class Candidate:
    """One version of a package. Only Conda's have `builds`."""

    version: str
    builds: tuple[ChannelRecord, ...] = ()


# For each package that its source lists, the versions above the locked one, oldest first.
Newer = dict[Key, list[Candidate]]


def version_key(manager: Manager, version: str) -> Any:
    """Comparable with other keys of the same half."""
    return conda_specs.version_key(version) if manager == "conda" else Version(version)


def source_of(package: Package) -> str:
    """Empty for a folder, a repository, or a file that the recipe names itself."""
    return package.channel if isinstance(package, CondaPackage) else package.index


def _of_channels(solver: SolverContext, platform: str, packages: Sequence[CondaPackage]) -> Newer:
    """The first channel that has a name is its only one, unless the recipe names another."""
    if not packages:
        return {}
    named = {request.spec.name: request.spec.channel for request in solver.recipe.conda if request.on(platform)}
    by_channel: dict[tuple[str, str], list[ChannelRecord]] = {}
    for record in solver.channels.all_records(platform, [CondaSpec(package.name) for package in packages]):
        by_channel.setdefault((record.name, record.channel), []).append(record)
    found: Newer = {}
    for package in packages:
        order = [channel] if (channel := named.get(package.name)) else solver.channels.endpoints
        builds: dict[str, list[ChannelRecord]] = {}
        for record in next(filter(None, (by_channel.get((package.name, each)) for each in order)), []):
            builds.setdefault(record.version, []).append(record)
        if builds:
            locked, takes_any = conda_specs.version_key(package.version), _CONDA_PRERELEASE.search(package.version)
            found[key_of(package)] = [
                Candidate(version, tuple(builds[version]))
                for version in sorted(builds, key=conda_specs.version_key)
                if conda_specs.version_key(version) > locked and (takes_any or not _CONDA_PRERELEASE.search(version))
            ]
    return found


def _of_indexes(releases: Releases, packages: Sequence[PipPackage]) -> Newer:
    projects = releases.context.sources.workers.map(releases.project, [each.name for each in packages], workers=16)
    found: Newer = {}
    for package, project in zip(packages, projects, strict=True):
        if project.releases or project.excluded:
            locked = Version(package.version)
            takes_any = locked.is_prerelease or releases.recipe.prereleases
            yanked = {version for version, release in project.releases.items() if release.link.yanked}
            found[key_of(package)] = [
                Candidate(str(version))
                for version in sorted(project.listed.not_yanked - yanked)
                if version > locked and (takes_any or not version.is_prerelease)
            ]
    return found


def newer_releases(solver: SolverContext, releases: Releases, packages: Sequence[Package]) -> Newer:
    """Yanked releases are left out, and so are pre-releases, unless the locked one is one or the recipe takes them."""
    conda = [package for package in packages if isinstance(package, CondaPackage)]
    pip = [package for package in packages if isinstance(package, PipPackage) and package.index]
    return _of_channels(solver, releases.target.platform, conda) | _of_indexes(releases, pip)


def check_sources(packages: Sequence[Package], newer: Newer) -> None:
    """A mirror with a wrong path answers "not found" to everything, which must not read as "nothing newer"."""
    answered = {(package.manager, source_of(package)) for package in packages if key_of(package) in newer}
    for package in packages:
        if (source := source_of(package)) and (package.manager, source) not in answered:
            raise EnvgenError(
                f"{source} lists none of the packages that the lock has from it, such as {package.name}",
                "check its URL, and any mirror in .condarc or pip.conf",
            )
