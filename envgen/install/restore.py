"""Makes a prefix equal a lock. It never solves."""

from __future__ import annotations

import dataclasses
import graphlib
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from packaging.utils import canonicalize_name

from envgen.errors import EnvgenError
from envgen.files import digest, write_text
from envgen.formats.requirements import fragment, parse_spec
from envgen.install import activation, building, cuda_tree, integrity, launch, overlay, stamp, transaction, unpacking
from envgen.install.contents import Contents, Distribution, metadata_folders
from envgen.install.overlay import Interpreter
from envgen.model.lock import Solution
from envgen.model.packages import CondaPackage, Package, PipPackage
from envgen.reporting import count, human_size
from envgen.sources.fetcher import Fetcher
from envgen.sources.git import Repository


@dataclass(frozen=True)
class Job:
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

    def as_installed(self, packages: Sequence[PipPackage]) -> tuple[PipPackage, ...]:
        return tuple(self.built.get(package.identity, package) for package in packages)


@dataclass(frozen=True)
class Work:
    conda: tuple[CondaPackage, ...]
    pip: tuple[PipPackage, ...]
    conda_out: tuple[str, ...]
    pip_out: tuple[Distribution, ...]
    present: frozenset[str]

    def __str__(self) -> str:
        incoming = {package.name for package in self.conda + self.pip}
        outgoing = {*self.conda_out, *(installed.name for installed in self.pip_out)} - incoming
        numbers = {"added": incoming - self.present, "replaced": incoming & self.present, "removed": outgoing}
        return ", ".join(f"{len(names)} {verb}" for verb, names in numbers.items() if names) or "no package changed"


def _plan(job: Job, contents: Contents) -> Work:
    solution, before = job.solution, stamp.read(job.prefix)
    differences = integrity.package_differences(job.prefix, contents, solution, before)
    if job.repair:
        damage = integrity.file_damage(job.prefix, contents, before)
        differences += damage.damaged + damage.overwritten
    conda, pip = ({d.name for d in differences if d.manager == half} for half in ("conda", "pip"))
    skipped_scripts = before.skipped_scripts and job.run_code
    if not before.ready or before.prefix != str(job.prefix) or contents.unreadable or skipped_scripts:
        conda |= {package.name for package in solution.conda}
    if "python" in conda:
        conda |= {package.name for package in solution.conda if package.noarch == "python"}
        pip |= {package.name for package in solution.pip}
    elif conda:
        pip |= {package.name for package in solution.pip if not package.isolated}

    # Taking a package out takes any file that it shares with another, which then has to go in again.
    leaving = {path for present in contents.overlay if present.name in pip for path in present.files}
    leaving |= {path for name, record in contents.conda.items() if name in conda for path in record.files}
    if leaving:
        pip |= {present.name for present in contents.overlay if not leaving.isdisjoint(present.files)}
        leaving |= {path for present in contents.overlay if present.name in pip for path in present.files}
        conda |= {name for name, record in contents.conda.items() if not leaving.isdisjoint(record.files)}
    return Work(
        tuple(package for package in solution.conda if package.name in conda),
        tuple(package for package in solution.pip if package.name in pip),
        tuple(sorted(conda - {package.name for package in solution.conda})),
        tuple(present for present in contents.overlay if present.name in pip),
        frozenset({*contents.conda, *(present.name for present in contents.overlay)}),
    )


def interpreter(prefix: Path, solution: Solution, *, run_code: bool = True) -> Interpreter:
    identity = digest(*(package.sha256 for package in solution.conda))
    env = launch.variables_in(prefix) if run_code else {}
    return Interpreter(prefix, prefix, solution.python.version, env, identity, may_run=run_code)


def fetch(fetcher: Fetcher, packages: Sequence[Package], unpack_for: str | None = None) -> None:
    """Bring into the cache all that installing these packages will read.

    Given the Python version that they are for, or "" if it may not be run, large ones are also unpacked.
    """
    needed: list[Package] = [package for package in packages if isinstance(package, CondaPackage)]
    needed += building.with_build_requirements([package for package in packages if isinstance(package, PipPackage)])
    files = {package.sha256: package for package in needed if package.sha256}
    missing = [package for package in files.values() if not fetcher.cached(package.sha256, package.file)]
    repositories = [
        (Repository(fetcher, package.location), package.commit)
        for package in needed
        if isinstance(package, PipPackage) and package.commit
    ]
    if fetcher.offline:
        lacking = [package.file for package in missing if not fetcher.is_on_this_machine(package)]
        lacking += [f"{repo.label} at {commit[:12]}" for repo, commit in repositories if not repo.has(commit)]
        if lacking:
            listed = "".join(f"\n    {name}" for name in sorted(lacking))
            raise EnvgenError(f"the cache lacks {count(len(lacking), 'file')}:{listed}", "run once without --offline")
    elif missing:
        size = human_size(sum(package.size for package in missing))
        fetcher.report.step(f"Downloading {count(len(missing), 'package')}, {size}")
    new = [*missing, *(package for sha256, package in files.items() if sha256 in fetcher.bundled)]
    if new and unpack_for is not None:
        unpacking.Pipeline(fetcher, new, unpack_for).run()
    else:
        fetcher.in_parallel(fetcher.package_file, missing)
    for package in files.values():
        fetcher.package_file(package)  # One that lies in the project is checked every time.
    for repository, commit in repositories:
        repository.resolve(commit)


def _needed_first(packages: Sequence[PipPackage]) -> list[PipPackage]:
    named = {package.name: package for package in packages}
    needs = {p.name: {parse_spec(spec).name for spec in p.requires} & named.keys() for p in packages}
    try:
        return [named[name] for name in graphlib.TopologicalSorter(needs).static_order()]
    except graphlib.CycleError:
        return list(packages)


def _install_conda(fetcher: Fetcher, job: Job, work: Work) -> list[str]:
    """Returns the files that link scripts changed. Any other file of a wrong size shows a damaged cache."""
    from envgen.install import conda_half

    def link(packages: Sequence[CondaPackage], *, distrust: bool) -> dict[str, list[str]]:
        conda_half.link(
            fetcher, job.prefix, job.solution.conda, packages, run_scripts=job.run_code, distrust_cache=distrust
        )
        records = Contents(job.prefix).conda
        return {name: paths for name, record in records.items() if (paths := integrity.off_size(job.prefix, record))}

    fetcher.report.step(f"Linking {count(len(work.conda), 'Conda package')}")
    odd = link(work.conda, distrust=job.repair)
    if not job.repair and (suspects := [package for package in work.conda if package.name in odd]):
        odd = link(suspects, distrust=True)
    return [path for package in work.conda for path in odd.get(package.name, ())]


def _install_wheels(fetcher: Fetcher, job: Job, target: Interpreter, wheels: Sequence[Path]) -> dict[str, str]:
    """Returns what `Stamp.as_shipped` needs. An unshared file of a wrong size shows a damaged cache."""

    def install(some: Sequence[Path], *, distrust: bool) -> tuple[list[Path], dict[str, str]]:
        overlay.install(fetcher.cache, target, some, distrust_cache=distrust)
        installed = {each.name: each for each in metadata_folders(job.prefix)}
        suspects = []
        misstated: dict[str, str] = {}
        for wheel in some:
            if present := installed.get(canonicalize_name(wheel.name.partition("-")[0])):
                wrong, hashes = integrity.against_wheel(present, wheel)
                misstated |= hashes
                if wrong and not all(
                    any(path in o.files for o in installed.values() if o != present) for path in wrong
                ):
                    suspects.append(wheel)
        return suspects, misstated

    suspects, misstated = install(wheels, distrust=job.repair)
    return misstated | (install(suspects, distrust=True)[1] if suspects and not job.repair else {})


def _install_overlay(fetcher: Fetcher, job: Job, packages: Sequence[PipPackage]) -> dict[str, str]:
    target = interpreter(job.prefix, job.solution, run_code=job.run_code)
    first = [package for package in packages if package.isolated]
    wheels = fetcher.in_parallel(lambda package: building.wheel_of(fetcher, package, target), first, workers=2)
    fetcher.report.step(f"Installing {count(len(packages), 'pip package')}")
    misstated = _install_wheels(fetcher, job, target, wheels)
    whole = dataclasses.replace(target, identity=digest(target.identity, *(p.identity for p in job.solution.pip)))
    for package in _needed_first([package for package in packages if not package.isolated]):
        cuda_tree.make(job.prefix, job.solution)
        misstated |= _install_wheels(fetcher, job, target, [building.wheel_of(fetcher, package, whole)])
    return misstated


def _record_overlay(fetcher: Fetcher, job: Job, work: Work) -> dict[str, list[str]]:
    installed = {present.name: present for present in metadata_folders(job.prefix)}
    for package in job.solution.pip:
        if package.name not in installed:
            raise EnvgenError(f"the source of {package.name} built a package of another name", "run `envgen lock`")
        if package in work.pip and not package.sha256 and package.identity not in job.built:
            top = building.checkout_folder(job.prefix, package) if package.commit else fetcher.root / package.location
            folder = (top / fragment(package.location, "subdirectory")).resolve()
            overlay.note_origin(installed[package.name], package, folder)
    return {p.name: [p.identity, installed[p.name].record_sha256] for p in job.solution.pip}


def _apply(fetcher: Fetcher, job: Job, work: Work, contents: Contents, before: stamp.Stamp) -> stamp.Stamp:
    prefix, solution = job.prefix, job.solution
    replaced = {
        path for package in work.conda if package.name in contents.conda for path in contents.conda[package.name].files
    }
    replaced |= {path for installed in work.pip_out for path in installed.files}
    scripted = [path for path in before.scripted if path not in replaced]
    as_shipped = {path: sha256 for path, sha256 in before.as_shipped.items() if path not in replaced}
    write_text(prefix / ".gitignore", "*\n")
    for path in contents.unreadable:
        path.unlink()
    for installed in work.pip_out:
        overlay.uninstall(installed)
    if not before.ready:
        # A killed run may have left files that no record lists.
        for folder in stamp.site_packages(prefix):
            transaction.delete(folder)
    if work.conda or work.conda_out:
        scripted += _install_conda(fetcher, job, work)
    activation.write_scripts(prefix, job.variables, solution.activation)
    if work.pip:
        as_shipped |= _install_overlay(fetcher, job, job.as_installed(work.pip))
    cuda_tree.make(prefix, solution)
    # Links to the host's CUDA are looked up again by every restore.
    follows_host = solution.activation.host_toolkit or solution.uses_host_cuda
    return stamp.Stamp(
        ready=True,
        prefix=str(prefix),
        wanted="" if follows_host else stamp.wanted(job.lock_sha256, job.groups, job.run_code),
        lock_sha256=job.lock_sha256,
        groups=job.groups,
        overlay=_record_overlay(fetcher, job, work),
        listing=stamp.listing(prefix),
        scripted=tuple(scripted),
        skipped_scripts=not job.run_code and (before.skipped_scripts or bool(work.conda)),
        as_shipped=as_shipped,
    )


def _prepare(fetcher: Fetcher, job: Job, contents: Contents) -> Work:
    """Decide what to do and fetch what it takes, without touching the prefix."""
    work = _plan(job, contents)
    unbuilt = [package.name for package in job.as_installed(work.pip) if not package.is_wheel]
    if unbuilt and not job.run_code:
        raise EnvgenError(
            f"building {', '.join(unbuilt)} would run their code, which --no-scripts forbids",
            "take them from Conda, or pin releases that have wheels",
        )
    for package in work.conda + work.pip:
        if job.repair and package.sha256:
            fetcher.distrust(package.sha256, package.file)
    fetch(fetcher, work.conda + job.as_installed(work.pip), job.solution.python.version if job.run_code else "")
    return work


def restore(fetcher: Fetcher, job: Job) -> Work:
    if sys.platform == "win32":
        raise EnvgenError("envgen does not restore on Windows", "use WSL, or give conda the generated environment.yml")
    stamp.check_ours(job.prefix)
    if not stamp.is_ours(job.prefix):
        # Where a download fails, no folder is left behind.
        _prepare(fetcher, job, Contents(job.prefix))
    with transaction.lock(job.prefix, fetcher.report):
        contents, before = Contents(job.prefix), stamp.read(job.prefix)
        work = _prepare(fetcher, job, contents)
        idle = not (work.conda or work.pip or work.conda_out or work.pip_out)
        with transaction.changing(job.prefix, fetcher.report, keep_copy=not idle):
            stamp.write(job.prefix, _apply(fetcher, job, work, contents, before))
    return work
