"""Makes a prefix equal a lock. It never solves."""

from __future__ import annotations

import dataclasses
import graphlib
import sys
from collections.abc import Sequence
from pathlib import Path

from packaging.utils import canonicalize_name

from envgen.backends.rattler.linker import LinkFailed
from envgen.context import Context
from envgen.errors import EnvgenError
from envgen.files import delete, digest, write_text
from envgen.formats.requirements import fragment
from envgen.install import (
    activation,
    building,
    checkouts,
    conda_half,
    cuda_tree,
    fetching,
    integrity,
    launch,
    overlay,
    prefix_files,
    stamp,
    transaction,
)
from envgen.install.contents import Contents, metadata_folders
from envgen.install.restore_plan import RestorePlan, RestoreRequest, plan_restore
from envgen.model.interpreter import Interpreter
from envgen.model.lock import Solution
from envgen.model.packages import CondaPackage, PipPackage
from envgen.reporting import count


def interpreter(context: Context, prefix: Path, solution: Solution, *, run_code: bool = True) -> Interpreter:
    identity = digest(*(package.sha256 for package in solution.conda))
    env = launch.variables_in(context, prefix) if run_code else {}
    return Interpreter(prefix, prefix, solution.python.version, env, identity, may_run=run_code)


def _needed_first(packages: Sequence[PipPackage]) -> list[PipPackage]:
    named = {package.name: package for package in packages}
    needs = {p.name: {spec.name for spec in p.requires} & named.keys() for p in packages}
    try:
        return [named[name] for name in graphlib.TopologicalSorter(needs).static_order()]
    except graphlib.CycleError:
        return list(packages)


def _install_conda(context: Context, request: RestoreRequest, plan: RestorePlan) -> list[str]:
    """Returns the files that link scripts changed. Any other file of a wrong size shows a damaged cache."""

    def link(packages: Sequence[CondaPackage], *, unpack_again: bool) -> dict[str, list[str]]:
        prefix = request.prefix
        conda_half.link(
            context, prefix, request.solution.conda, packages, run_scripts=request.run_code, unpack_again=unpack_again
        )
        records = Contents(prefix).conda
        return {name: paths for name, record in records.items() if (paths := integrity.wrong_sizes(prefix, record))}

    context.report.step(f"Linking {count(len(plan.conda), 'Conda package')}")
    try:
        changed = link(plan.conda, unpack_again=request.repair)
        suspects = [package for package in plan.conda if package.name in changed]
    except LinkFailed as error:
        if request.repair or not error.cache_is_suspect:
            raise
        context.log.info(error.message)
        changed = link(plan.conda, unpack_again=True)
        suspects = []
    if suspects and not request.repair:
        context.log.info(f"unpacking again, for files of a wrong size: {', '.join(each.name for each in suspects)}")
        changed = link(suspects, unpack_again=True)
    return [path for package in plan.conda for path in changed.get(package.name, ())]


def _compare_with_wheels(prefix: Path, wheels: Sequence[Path]) -> tuple[list[Path], dict[str, str]]:
    """The wheels that left an unshared file of a wrong size, and what `Stamp.as_shipped` needs."""
    installed = {each.name: each for each in metadata_folders(prefix)}
    suspects = []
    misstated: dict[str, str] = {}
    for wheel in wheels:
        if present := installed.get(canonicalize_name(wheel.name.partition("-")[0])):
            wrong, hashes = integrity.against_wheel(present, wheel)
            misstated |= hashes
            others = [each for each in installed.values() if each != present]
            if not all(any(path in other.files for other in others) for path in wrong):
                suspects.append(wheel)
    return suspects, misstated


def _install_wheels(
    context: Context, request: RestoreRequest, target: Interpreter, wheels: Sequence[Path]
) -> dict[str, str]:
    """Returns what `Stamp.as_shipped` needs. A file of a wrong size shows a damaged cache."""
    unpacked_again = overlay.install(context, target, wheels, unpack_again=request.repair)
    suspects, misstated = _compare_with_wheels(request.prefix, wheels)
    if suspects and not unpacked_again:
        context.log.info(f"unpacking again, for files of a wrong size: {', '.join(each.name for each in suspects)}")
        overlay.install(context, target, suspects, unpack_again=True)
        misstated |= _compare_with_wheels(request.prefix, suspects)[1]
    return misstated


def _install_overlay(context: Context, request: RestoreRequest, packages: Sequence[PipPackage]) -> dict[str, str]:
    target = interpreter(context, request.prefix, request.solution, run_code=request.run_code)
    first = [package for package in packages if package.isolated]
    wheels = context.sources.workers.map(lambda package: building.wheel_of(context, package, target), first, workers=2)
    context.report.step(f"Installing {count(len(packages), 'pip package')}")
    misstated = _install_wheels(context, request, target, wheels)
    whole = dataclasses.replace(target, identity=digest(target.identity, *(p.identity for p in request.solution.pip)))
    for package in _needed_first([package for package in packages if not package.isolated]):
        cuda_tree.make(context, request.prefix, request.solution)
        misstated |= _install_wheels(context, request, target, [building.wheel_of(context, package, whole)])
    return misstated


def _record_overlay(context: Context, request: RestoreRequest, plan: RestorePlan) -> dict[str, list[str]]:
    installed = {present.name: present for present in metadata_folders(request.prefix)}
    for package in request.solution.pip:
        if package.name not in installed:
            raise EnvgenError(f"the source of {package.name} built a package of another name", "run `envgen lock`")
        if package in plan.pip and not package.sha256 and package.identity not in request.built:
            top = (
                checkouts.folder_of(request.prefix, package)
                if package.commit
                else context.project.root / package.location
            )
            folder = (top / fragment(package.location, "subdirectory")).resolve()
            overlay.note_origin(installed[package.name], package, folder)
    return {p.name: [p.identity, installed[p.name].record_sha256] for p in request.solution.pip}


def _apply(
    context: Context, request: RestoreRequest, plan: RestorePlan, contents: Contents, before: stamp.Stamp
) -> stamp.Stamp:
    prefix, solution = request.prefix, request.solution
    replaced = {
        path for package in plan.conda if package.name in contents.conda for path in contents.conda[package.name].files
    }
    replaced |= {path for installed in plan.pip_out for path in installed.files}
    scripted = [path for path in before.scripted if path not in replaced]
    as_shipped = {path: sha256 for path, sha256 in before.as_shipped.items() if path not in replaced}
    write_text(prefix / ".gitignore", "*\n")
    for path in contents.unreadable:
        path.unlink()
    for installed in plan.pip_out:
        overlay.uninstall(installed)
    if not before.ready:
        # A killed run may have left files that no record lists.
        for folder in stamp.site_packages(prefix):
            delete(folder)
    if plan.conda or plan.conda_out:
        with prefix_files.noting_script_output(prefix):
            scripted += _install_conda(context, request, plan)
    activation.write_scripts(prefix, request.variables, solution.activation)
    if plan.pip:
        as_shipped |= _install_overlay(context, request, request.as_installed(plan.pip))
    cuda_tree.make(context, prefix, solution)
    for package in solution.pip:
        checkouts.correct_origin(context, prefix, package)
    # Links to the host's CUDA are looked up again by every restore.
    follows_host = solution.activation.host_toolkit or solution.uses_host_cuda
    return stamp.Stamp(
        ready=True,
        prefix=str(prefix),
        wanted="" if follows_host else stamp.wanted(request.lock_sha256, request.groups, request.run_code),
        lock_sha256=request.lock_sha256,
        groups=request.groups,
        overlay=_record_overlay(context, request, plan),
        listing=stamp.listing(prefix),
        scripted=tuple(scripted),
        skipped_scripts=not request.run_code and (before.skipped_scripts or bool(plan.conda)),
        as_shipped=as_shipped,
    )


def _prepare(context: Context, request: RestoreRequest, contents: Contents) -> RestorePlan:
    """Decide what to do and fetch what it takes, without touching the prefix."""
    plan = plan_restore(request, contents)
    unbuilt = [package.name for package in request.as_installed(plan.pip) if not package.is_wheel]
    if unbuilt and not request.run_code:
        raise EnvgenError(
            f"building {', '.join(unbuilt)} would run their code, which --no-scripts forbids",
            "take them from Conda, or pin releases that have wheels",
        )
    for package in plan.conda + plan.pip:
        if request.repair and package.sha256:
            context.cache.mark_unchecked(package.sha256, package.file)
    fetching.fetch(
        context,
        plan.conda + request.as_installed(plan.pip),
        request.solution.python.version if request.run_code else "",
    )
    return plan


def restore(context: Context, request: RestoreRequest) -> RestorePlan:
    if sys.platform == "win32":
        raise EnvgenError("envgen does not restore on Windows", "use WSL, or give conda the generated environment.yml")
    stamp.check_ours(request.prefix)
    if not stamp.is_ours(request.prefix):
        # Where a download fails, no folder is left behind.
        _prepare(context, request, Contents(request.prefix))
    with transaction.lock(context, request.prefix):
        contents, before = Contents(request.prefix), stamp.read(request.prefix)
        plan = _prepare(context, request, contents)
        for difference in plan.differences:
            context.log.info(str(difference))
        incoming = plan.conda + request.as_installed(plan.pip)
        with transaction.changing(context, request.prefix, incoming, keep_copy=not plan.is_empty):
            stamp.write(request.prefix, _apply(context, request, plan, contents, before))
    return plan
