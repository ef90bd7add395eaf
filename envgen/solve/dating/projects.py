"""Finds the project that a requirement is on, in whichever half has it."""

from __future__ import annotations

import threading
from collections.abc import Sequence

from envgen.model.lock import Solution
from envgen.model.packages import CondaPackage, Package, PipPackage
from envgen.model.requirements import CondaSpec, Manager, PipSpec, Requirement
from envgen.recipe.pypi_names import pypi_names
from envgen.solve.dating.conda_project import CondaProject
from envgen.solve.dating.pip_project import PipProject
from envgen.solve.dating.project import Project
from envgen.solve.releases import Releases
from envgen.solve.solver_context import SolverContext


class Projects:
    def __init__(self, solver: SolverContext, releases: Releases) -> None:
        self.solver = solver
        self.releases = releases
        # Conda's half with no regard to dates.
        self._solved: dict[str, CondaPackage] = {}
        self._owners: dict[str, str] = {}
        self._read: dict[str, PipPackage] = {}
        # The names that any requirement has given a URL or path.
        self._with_location: set[str] = set()
        self._pip: dict[str, PipProject] = {}
        self._conda: dict[str, CondaProject | None] = {}
        self._lock = threading.RLock()

    def expect_from_conda(self, names: Sequence[str]) -> None:
        """Before any solve, a Conda package's name is the only sign of what it provides."""
        self._owners = {pypi_names().of(name): name for name in names if name not in pypi_names().not_python}

    def learn(self, solution: Solution) -> None:
        self._solved = self._solved or {package.name: package for package in solution.conda}
        self._owners = {name: package.name for name, package in solution.owners.items()}
        self._read.update((package.name, package) for package in solution.pip)

    def located(self, spec: Requirement) -> PipPackage | None:
        """The package at a URL or path that meets a requirement, once a solve has read it."""
        if isinstance(spec, CondaSpec):
            return None
        found = (each for each in self._read.values() if each.location)
        return next((each for each in found if spec.name == each.name or spec.location == each.location), None)

    def of(self, spec: Requirement) -> Project | None:
        if isinstance(spec, CondaSpec):
            return self.of_name("conda", spec.name)
        if spec.location or self.located(spec):
            self._with_location.add(spec.name)
            return None
        if spec.name in self._owners:
            return self.of_name("conda", self._owners[spec.name])
        return None if spec.name in self._with_location else self.of_name("pip", spec.name)

    def of_package(self, package: Package) -> Project | None:
        return self.of(CondaSpec(package.name) if package.manager == "conda" else PipSpec(package.name))

    def of_name(self, manager: Manager, name: str) -> Project | None:
        if manager == "conda":
            return self._of_conda(name)
        with self._lock:
            if name not in self._pip:
                self._pip[name] = PipProject(name, self.releases, self._read)
            return self._pip[name]

    def _of_conda(self, name: str) -> CondaProject | None:
        with self._lock:
            if name not in self._conda:
                # Set first, so that two packages which depend on each other end the search.
                self._conda[name] = None
                if not (name.startswith("__") or name in ("python", "python_abi")):
                    project = CondaProject(
                        name, self._solved.get(name), self.solver, self.releases.target, self._of_conda
                    )
                    self._conda[name] = project if project.can_be_dated() else None
            return self._conda[name]
