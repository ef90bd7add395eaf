"""The exports that hold the packages themselves: a bundle, and a relocatable archive."""

from __future__ import annotations

import dataclasses
import os
import shutil
from pathlib import Path

from envgen.errors import EnvgenError, InputError
from envgen.exporters.export import Export, named
from envgen.files import atomic_path
from envgen.install import building, bundle, fetching, restore, stamp
from envgen.install.restore_plan import RestoreRequest
from envgen.install.scratch import ScratchInstaller
from envgen.model.interpreter import Interpreter
from envgen.model.packages import Package, PipPackage
from envgen.reporting import human_size
from envgen.solve.build_environments import BuildEnvironments
from envgen.solve.engine import RattlerEngine
from envgen.solve.solver_context import SolverContext
from envgen.solve.target import Target
from envgen.sources.channels import Channels
from envgen.system.platform import host_platform

_ARCHIVE_SUFFIXES = ("tar.gz", "tgz", "tar.bz2", "tar.xz", "tar")


def _frozen(package: PipPackage) -> PipPackage:
    return dataclasses.replace(package, editable=False)


class _Builder:
    """Tries Python alone first, which does for a pure package, and only then installs the whole stack."""

    def __init__(self, export: Export, scratch: Path) -> None:
        context, recipe = export.context, export.lock.recipe
        self.export, self.solution, self.prefix = export, export.solution, scratch.resolve() / "prefix"
        self.installer = ScratchInstaller(context)
        solver = SolverContext(
            context, recipe, Channels(context.sources, recipe), RattlerEngine(context), self.installer
        )
        target = Target.of(export.platform, self.solution.python, self.solution.virtual_packages)
        self.builds = BuildEnvironments(solver, target, self.solution.conda)

    def _whole_stack(self) -> Interpreter:
        solution = dataclasses.replace(self.solution, pip=tuple(map(_frozen, self.solution.pip)))
        return self.installer.environment(solution, self.export.lock.recipe.variables, self.prefix)

    def wheel(self, package: PipPackage) -> Path:
        context, foreign = self.export.context, self.export.platform != host_platform()
        try:
            if package.isolated:
                wheel = building.wheel_of(context, _frozen(package), self.builds.python()[0])
                if wheel.name.endswith("-any.whl"):
                    return wheel
        except EnvgenError:
            if foreign:
                raise
        if foreign:
            hint = f"export on {self.export.platform}, or take it from Conda"
            raise EnvgenError(f"{package.name} has to be compiled, which cannot be done for another platform", hint)
        return building.wheel_of(context, _frozen(package), self._whole_stack())


def write_bundle(export: Export, path: Path) -> None:
    context, solution = export.context, export.solution
    export.cannot_carry(
        named([p for p in solution.pip if p.editable], "editable packages, which go in as they are now")
    )
    sources = [package for package in solution.pip if not package.is_wheel]
    files: list[Package] = [*solution.conda, *(package for package in solution.pip if package.is_wheel)]
    fetching.fetch(context, files)
    with context.cache.scratch() as scratch:
        builder = _Builder(export, scratch) if sources else None
        wheels = [builder.wheel(package) for package in sources] if builder else []
    built = {
        source.identity: PipPackage(source.name, source.version, "bundle", file=wheel.name, sha256=wheel.parent.name)
        for source, wheel in zip(sources, wheels, strict=True)
    }
    with atomic_path(path) as part:
        bundle.write(
            part,
            export.name,
            export.platform,
            export.lock,
            built,
            [*map(context.sources.packages.fetch, files), *wheels],
        )


def write_archive(export: Export, path: Path) -> None:
    import conda_pack

    context, solution = export.context, export.solution
    if not (suffix := next((each for each in _ARCHIVE_SUFFIXES if path.name.endswith(f".{each}")), None)):
        raise InputError(f"an archive's name must end in .{', .'.join(_ARCHIVE_SUFFIXES)}", "try -o env.tar.gz")
    if export.platform != host_platform():
        hint = f"use `--format bundle`, or export on {export.platform}"
        raise InputError("an archive is an installed environment, so it is made on its own platform", hint)
    hosted = solution.uses_host_cuda
    editable = named([p for p in solution.pip if p.editable], "editable packages, which go in as they are now")
    export.cannot_carry(editable, "the host's CUDA, which every worker must have in the same place" * hosted)
    with context.cache.scratch() as scratch, atomic_path(path) as part:
        prefix = scratch.resolve() / "prefix"
        solution = dataclasses.replace(solution, pip=tuple(map(_frozen, solution.pip)))
        restore.restore(context, RestoreRequest(prefix, solution, export.lock.recipe.variables))
        context.report.step(f"Packing {human_size(sum(p.lstat().st_size for p in prefix.rglob('*')))}")
        try:
            packed = conda_pack.CondaEnv.from_prefix(str(prefix), ignore_missing_files=True)
            packed = packed.exclude(f"{stamp.STATE_DIR}/*").exclude(".gitignore")
            packed.pack(str(scratch / f"env.{suffix}"), n_threads=os.cpu_count() or 1)
        except conda_pack.CondaPackException as error:
            raise EnvgenError(f"conda-pack failed: {error}", "try `--format bundle`") from None
        shutil.move(scratch / f"env.{suffix}", part)
