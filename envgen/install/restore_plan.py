"""What a restore has to do to a prefix, worked out without touching it."""

from __future__ import annotations

import dataclasses
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from packaging import tags

from envgen.errors import EnvgenError, InputError
from envgen.install import integrity, outdated_builds, stamp
from envgen.install.contents import Contents, Distribution
from envgen.install.integrity import Difference
from envgen.install.startup import FromCatalog
from envgen.model.lock import Solution
from envgen.model.packages import CondaPackage, PipPackage
from envgen.reporting import printable
from envgen.results import RestoreChanges

# Conda's compiled files leave this many bytes for the prefix.
_LONGEST_PREFIX = 255


def check_prefix_path(prefix: Path) -> None:
    if re.search("[\ud800-\udfff]", str(prefix)):
        raise InputError(f"the path {printable(str(prefix))} is not UTF-8", "rename the folder, or choose a --prefix")
    if (length := len(os.fsencode(prefix))) > _LONGEST_PREFIX:
        raise InputError(
            f"{prefix} is {length} bytes long, and Conda packages have room for a path of {_LONGEST_PREFIX}",
            "choose a shorter one with --prefix, or with ENVGEN_CACHE_DIR if it is in the cache",
        )


def check_platform_tags(packages: Sequence[PipPackage]) -> None:
    """Refuse a wheel that is for a newer system than this one, which could not load it."""
    wheels = {each.file: each.file.removesuffix(".whl").rpartition("-")[2] for each in packages if each.is_wheel}
    native = {file: platforms.split(".") for file, platforms in wheels.items() if platforms != "any"}
    supported = {"any", *tags.platform_tags()} if native else set()
    if unfit := [file for file, platforms in native.items() if supported.isdisjoint(platforms)]:
        raise EnvgenError(
            f"{', '.join(unfit)} cannot be loaded on this system",
            "`envgen doctor` says what to change in the recipe; --no-scripts installs it for another machine",
        )


@dataclass(frozen=True)
class RestoreRequest:
    """A restore to do. `solution` holds just the groups that are wanted."""

    prefix: Path
    solution: Solution
    variables: Mapping[str, str] = dataclasses.field(default_factory=dict)
    lock_sha256: str = ""
    groups: tuple[str, ...] = ()
    repair: bool = False
    run_code: bool = True
    # Wheels, already in the cache, that a bundle brought for sources, under each source's identity.
    built: Mapping[str, PipPackage] = dataclasses.field(default_factory=dict)
    # From the project's root.
    python_path: tuple[str, ...] = ()
    # Whether `variables` may hold the path of the project's root.
    names_root: bool = False
    # Where it is known already.
    from_catalog: FromCatalog | None = None
    # Whether nothing follows that reads all the files, as `verify` does.
    is_last_step: bool = False

    def as_installed(self, packages: Sequence[PipPackage]) -> tuple[PipPackage, ...]:
        return tuple(self.built.get(package.identity, package) for package in packages)


@dataclass(frozen=True)
class RestorePlan:
    conda: tuple[CondaPackage, ...]
    pip: tuple[PipPackage, ...]
    conda_out: tuple[str, ...]
    pip_out: tuple[Distribution, ...]
    # The manager and name of each installed package.
    present: frozenset[tuple[str, str]]
    differences: tuple[Difference, ...]

    @property
    def is_empty(self) -> bool:
        return not (self.conda or self.pip or self.conda_out or self.pip_out)

    @property
    def changes(self) -> RestoreChanges:
        """Each half may have a package of one name, as with tzdata. One that only changes halves is replaced."""
        incoming = {(package.manager, package.name) for package in self.conda + self.pip}
        outgoing = {("conda", name) for name in self.conda_out} | {("pip", each.name) for each in self.pip_out}
        leaving = {name for _, name in outgoing - incoming}
        new = [name for _, name in incoming - self.present]
        added = [name for name in new if name not in leaving]
        replaced = [*(name for _, name in incoming & self.present), *leaving.intersection(new)]
        return RestoreChanges(tuple(sorted(added)), tuple(sorted(replaced)), tuple(sorted(leaving.difference(new))))


def plan_restore(request: RestoreRequest, contents: Contents) -> RestorePlan:
    solution, before = request.solution, stamp.read(request.prefix)
    differences = integrity.package_differences(request.prefix, contents, solution, before)
    outdated = outdated_builds.find(request.prefix, solution, request.variables, request.lock_sha256, before)
    differences += [Difference("pip", name, "was built with other settings") for name in outdated]
    if request.repair:
        damage = integrity.file_damage(request.prefix, contents, before)
        differences += damage.damaged + damage.overwritten
    conda, pip = ({d.name for d in differences if d.manager == half} for half in ("conda", "pip"))
    skipped_scripts = before.skipped_scripts and request.run_code
    if not before.ready or before.prefix != str(request.prefix) or contents.unreadable or skipped_scripts:
        conda |= {package.name for package in solution.conda}
    if not stamp.has_python(request.prefix):
        conda.add("python")
    if "python" in conda:
        conda |= {package.name for package in solution.conda if package.noarch == "python"}
        pip |= {package.name for package in solution.pip}
    elif conda:
        pip |= {package.name for package in solution.pip if not package.isolated}

    # Taking a package out takes any file that it shares with another, which then has to go in again.
    leaving = {path for present in contents.overlay if present.name in pip for path in present.recorded}
    leaving |= {path for name, record in contents.conda.items() if name in conda for path in record.files}
    if leaving:
        pip |= {present.name for present in contents.overlay if not leaving.isdisjoint(present.recorded)}
        leaving |= {path for present in contents.overlay if present.name in pip for path in present.recorded}
        conda |= {name for name, record in contents.conda.items() if not leaving.isdisjoint(record.files)}
    return RestorePlan(
        tuple(package for package in solution.conda if package.name in conda),
        tuple(package for package in solution.pip if package.name in pip),
        tuple(sorted(conda - {package.name for package in solution.conda})),
        tuple(present for present in contents.overlay if present.name in pip),
        frozenset({*(("conda", name) for name in contents.conda), *(("pip", each.name) for each in contents.overlay)}),
        tuple(differences),
    )
