"""The two engines: rattler with uv, and conda-lock with pip-tools.

Each tool is shown only what it may choose from, so constraints, pins, `as-of`, mirrors and logins work alike.
"""

from __future__ import annotations

import dataclasses
import shutil
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Protocol

from envgen.backends import conda_lock, pip_tools, uv
from envgen.backends.problems import CondaProblem, PipProblem
from envgen.backends.rattler.records import ChannelRecord
from envgen.context import Context
from envgen.daemon_pool import DaemonPool
from envgen.model.interpreter import Interpreter
from envgen.model.recipe import Recipe
from envgen.model.requirements import CondaSpec, PipSpec
from envgen.operating_system import OS
from envgen.plan.virtual import virtual_packages
from envgen.solve.installer import Installer
from envgen.sources.channels import Channels
from envgen.system.platform import host_platform

# Gives the target's Python, on this machine, with these requirements installed in this folder.
PythonWith = Callable[[Sequence[PipSpec], Path], Interpreter]


class Engine(Protocol):
    """Both methods raise `NoSolution` where there is no answer."""

    # Names the exact program that resolves the pip half. Empty if it cannot be named, or goes by more than its problem.
    pip_resolver: str

    def solve_conda(self, channels: Channels, problem: CondaProblem) -> list[ChannelRecord]: ...

    def expect_pip(self) -> None:
        """Start whatever will make `resolve_pip` quicker."""

    def resolve_pip(self, problem: PipProblem, python: str, python_with: PythonWith) -> dict[str, str]:
        """The chosen version of each distribution."""


class RattlerEngine:
    def __init__(self, context: Context) -> None:
        self.context = context
        self._is_prepared = False
        program = Path(uv.PROGRAM).stat()
        self.pip_resolver = f"{uv.PROGRAM} {program.st_size} {program.st_mtime_ns}"

    def solve_conda(self, channels: Channels, problem: CondaProblem) -> list[ChannelRecord]:
        return channels.solve(problem)

    def expect_pip(self) -> None:
        if not self._is_prepared:
            self._is_prepared = True
            pool = DaemonPool(1)
            pool.submit(lambda: uv.prepare(self.context))
            # uv writes to the cache, which it must not do once the operation has ended.
            self.context.resources.callback(pool.shutdown, wait=True)

    def resolve_pip(self, problem: PipProblem, python: str, python_with: PythonWith) -> dict[str, str]:
        return uv.resolve(self.context, problem)


def _candidates(channels: Channels, problem: CondaProblem) -> list[ChannelRecord]:
    constraints = list(problem.constraints)
    if problem.preferred:
        # conda-lock cannot merely prefer a pin, so those that can all stay are made the only choice.
        pins = {package.file: package.exact_spec for package in problem.preferred}
        constraints += [pins[record.file] for record in channels.solve(problem) if record.file in pins]
    return channels.less_unneeded(
        problem, channels.candidates(dataclasses.replace(problem, constraints=tuple(constraints)))
    )


class CondaLockEngine:
    pip_resolver = ""

    def __init__(self, context: Context, installer: Installer) -> None:
        conda_lock.check_installed()
        self.context = context
        self.installer = installer

    def _conda_program(self) -> str:
        """The machine's own, or else micromamba from conda-forge, kept in the cache."""
        context = self.context
        for name in ("micromamba", "mamba", "conda"):
            if found := shutil.which(name, path=context.settings.environ.get("PATH")):
                return found
        prefix = context.cache.folder("solver") / "micromamba"
        with context.cache.lock("micromamba"):
            if not context.cache.is_whole(prefix):
                context.report.step("Fetching micromamba for conda-lock")
                channels, platform = Channels(context.sources, Recipe()), host_platform()
                problem = CondaProblem(platform, (CondaSpec("micromamba"),), (), virtual_packages(Recipe(), platform))
                shutil.rmtree(prefix, ignore_errors=True)
                self.installer.conda_tool(channels.packages(channels.solve(problem)), prefix)
                context.cache.mark_whole(prefix)
        return str(prefix / ("Library/bin/micromamba.exe" if OS.is_windows else "bin/micromamba"))

    def solve_conda(self, channels: Channels, problem: CondaProblem) -> list[ChannelRecord]:
        try:
            return conda_lock.solve(self.context, problem, _candidates(channels, problem), self._conda_program())
        except conda_lock.CondaLockFailed:
            channels.solve(problem)  # raises, and in plainer words, if there is no answer
            raise

    def expect_pip(self) -> None:
        """pip-tools has nothing that it could do ahead."""

    def resolve_pip(self, problem: PipProblem, python: str, python_with: PythonWith) -> dict[str, str]:
        if own := pip_tools.own_interpreter(self.context, python):
            return pip_tools.resolve(self.context, problem, own[0], python, own[1])
        with self.context.cache.scratch() as scratch:
            made = python_with([PipSpec("pip-tools")], scratch / "solver")
            return pip_tools.resolve(self.context, problem, made.python, python, made.env)


def engine_named(name: str, context: Context, installer: Installer) -> Engine:
    return CondaLockEngine(context, installer) if name == "conda-lock" else RattlerEngine(context)
