"""One solve across both halves.

Conda goes first. The pip resolver then sees each distribution that Conda provides in every version that
Conda could give, with the present one preferred. If it needs others, its requirements become Conda
constraints for the next round; what Conda then proves impossible is no longer a candidate.
"""

from __future__ import annotations

import dataclasses
from dataclasses import dataclass, field

from envgen.backends.problems import CondaProblem, NoSolution
from envgen.errors import Unsolvable
from envgen.model.conflicts import HalvesConflict, PipConflict, ResolverFailure
from envgen.model.lock import Solution
from envgen.model.packages import CondaPackage, PipPackage
from envgen.model.requirements import CondaSpec, PipSpec
from envgen.plan.spec import Spec
from envgen.reporting import count
from envgen.solve import explain, provides
from envgen.solve.build_environments import BuildEnvironments
from envgen.solve.conda_candidates import CondaCandidates, excluding
from envgen.solve.messages import as_error
from envgen.solve.overlay import Overlay, OverlayRequest, ResolutionFailed
from envgen.solve.pip_half import PipHalf
from envgen.solve.releases import Releases
from envgen.solve.solver_context import SolverContext
from envgen.solve.target import Target

MAX_ROUNDS = 20


@dataclass(frozen=True)
class Preferences:
    """What to stay close to, and what to insist on beyond the spec."""

    conda: tuple[CondaPackage, ...] = ()
    pip: tuple[PipPackage, ...] = ()
    conda_constraints: tuple[CondaSpec, ...] = ()
    pip_constraints: tuple[PipSpec, ...] = ()
    may_step_down: bool = False
    # An attempt that has a fallback needs no explanation, which takes many solves.
    explain: bool = True


@dataclass(frozen=True)
class JointSolution:
    conda: tuple[CondaPackage, ...]
    pip: tuple[PipPackage, ...]
    demands: dict[str, list[PipSpec]] = field(default_factory=dict)
    notes: tuple[str, ...] = ()


class JointSolve:
    def __init__(self, solver: SolverContext, spec: Spec, preferences: Preferences) -> None:
        self.solver, self.spec, self.preferences = solver, spec, preferences
        self.channels = solver.channels
        self.log = solver.context.log
        self.problem = CondaProblem(
            spec.platform,
            tuple(dict.fromkeys(request.spec for request in spec.conda)),
            (*(bound.spec for bound in spec.conda_bounds), *preferences.conda_constraints),
            spec.virtual_packages,
            preferences.conda,
        )
        self.python = ""
        self.undated: list[str] = []
        self.first_conflict: tuple[CondaProblem, Solution, list[str]] | None = None
        self.pip_conflict: PipConflict | None = None

    def _with(self, *constraints: CondaSpec) -> CondaProblem:
        return dataclasses.replace(self.problem, constraints=(*self.problem.constraints, *constraints))

    def _solve_conda(self, problem: CondaProblem) -> tuple[CondaPackage, ...]:
        records = self.solver.engine.solve_conda(self.channels, problem)
        self.undated = [record.name for record in records if not record.uploaded]
        return provides.with_provides(self.solver.context, self.channels.packages(records))

    def _start(self, conda: tuple[CondaPackage, ...], target: Target) -> None:
        """Set up for a Python. A carried constraint can, rarely, make Conda choose another."""
        solver, recipe = self.solver, self.solver.recipe
        if not solver.run_code:
            recipe = dataclasses.replace(recipe, only_binary=(":all:",))
        self.python = target.python
        self.roots, self.bounds = (
            tuple(spec for spec in specs if spec.applies(target.markers))
            for specs in (
                [request.spec for request in self.spec.pip],
                [*(bound.spec for bound in self.spec.bounds), *self.preferences.pip_constraints],
            )
        )
        hashes = {spec.name: spec.hashes for spec in (*self.bounds, *self.roots) if spec.hashes}
        releases = Releases(solver.context, recipe, target, {p.file for p in self.preferences.pip}, hashes)
        self.builds = BuildEnvironments(solver, target, conda)
        self.candidates = CondaCandidates(solver, self.problem, target)
        self.pip = PipHalf(
            solver.engine, releases, self.builds.reader(), self.preferences.pip, self.builds.install_rest
        )

    def run(self) -> JointSolution:
        try:
            conda = self._solve_conda(self.problem)
        except NoSolution as error:
            if not self.preferences.explain:
                raise
            raise as_error(explain.conda_conflict(self.channels, self.spec, self.problem, error)) from None
        preferred = {package.name: package.version for package in self.preferences.pip}
        for number in range(1, MAX_ROUNDS + 1):
            target = Target.of(self.spec.platform, Solution(conda=conda).python, self.spec.virtual_packages)
            self.log.info(f"solve round {number}: Conda has {count(len(conda), 'package')} for {target}")
            if target.python != self.python:
                self._start(conda, target)
            self.builds.conda = conda
            self.candidates.start_round(conda)
            try:
                request = OverlayRequest(
                    self.roots, self.bounds, preferred, self.candidates, self.preferences.may_step_down
                )
                overlay = self.pip.resolve(request)
            except ResolutionFailed as error:
                self.log.info(f"solve round {number}: pip has no solution for {', '.join(error.failure.names)}")
                conda = self._without_owner(error.failure, conda)
                continue
            demands = self._demands(overlay)
            current = self.candidates.current()
            if all(spec.allows(current[name]) for name in current for spec in demands.get(name, ())):
                self.log.info(f"solve round {number}: the halves agree, with {len(overlay.packages)} from pip")
                return self._solved(conda, overlay, demands, target)
            conda = self._carry(demands, conda, overlay)
        if conflict := self._halves_conflict():
            raise as_error(conflict)
        raise Unsolvable(
            f"the two halves did not agree within {MAX_ROUNDS} rounds",
            "pin the packages that both halves use",
        )

    def _demands(self, overlay: Overlay) -> dict[str, list[PipSpec]]:
        """All that is asked of the distributions that Conda has provided."""
        demands: dict[str, list[PipSpec]] = {}
        for spec in (*(spec for specs in overlay.demands.values() for spec in specs), *self.bounds):
            if spec.name in self.candidates.owners and spec.specifier:
                demands.setdefault(spec.name, []).append(spec)
        return demands

    def _carry(
        self, demands: dict[str, list[PipSpec]], conda: tuple[CondaPackage, ...], overlay: Overlay
    ) -> tuple[CondaPackage, ...]:
        """The next Conda half; or the same one, and fewer candidates for pip."""
        constraints = {name: self.candidates.constraint(name, specs) for name, specs in sorted(demands.items())}

        def asking(names: list[str]) -> CondaProblem:
            return self._with(*(constraints[name] for name in names))

        self.log.info(
            f"asking Conda for what pip needs: {', '.join(str(s) for specs in demands.values() for s in specs)}"
        )
        if self.channels.is_solvable(asking(list(constraints))):
            return self._solve_conda(asking(list(constraints)))
        clash = explain.smallest_clash(list(constraints), lambda names: not self.channels.is_solvable(asking(names)))
        self.first_conflict = self.first_conflict or (asking(clash), Solution(conda=conda, pip=overlay.packages), clash)
        self.log.info(f"Conda cannot give that for {', '.join(clash)}")
        movable = [name for name in clash if name in overlay.demands and name in self.candidates.current()]
        if not movable:
            conflict = self._halves_conflict()
            raise as_error(conflict) if conflict else Unsolvable("the bounds cannot be met")
        if len(movable) == 1:
            self.candidates.withdraw(movable[0], demands[movable[0]])
        else:
            self.candidates.keep_apart(movable[0], demands[movable[0]], movable[1], demands[movable[1]])
        return conda

    def _without_owner(self, failure: ResolverFailure, conda: tuple[CondaPackage, ...]) -> tuple[CondaPackage, ...]:
        """pip needs what Conda cannot give. That is the end, unless Conda can do without the package."""
        asked = {spec.name for spec in self.problem.specs}
        stepping_down = self.preferences.may_step_down and failure.older_python_may_help
        for name in failure.names if self.preferences.explain and not stepping_down else ():
            owner = self.candidates.owners[name].name if name in self.candidates.current() else None
            if owner and owner not in asked and self.channels.is_solvable(self._with(excluding(owner))):
                self.pip_conflict = self.pip_conflict or explain.pip_conflict(self.spec, failure, conda)
                self.log.info(f"solving Conda without {owner}, so that pip may supply {name}")
                self.problem = self._with(excluding(owner))
                return self._solve_conda(self.problem)
        if stepping_down:
            raise as_error(explain.pip_conflict(self.spec, failure, conda)) from None
        raise as_error(self._halves_conflict() or self.pip_conflict or explain.pip_conflict(self.spec, failure, conda))

    def _halves_conflict(self) -> HalvesConflict | None:
        """The first clash is the one to show: it is between the versions that each half would like best."""
        if self.first_conflict is None or not self.preferences.explain:
            return None
        return explain.halves_conflict(self.channels, self.spec, *self.first_conflict)

    def _solved(
        self,
        conda: tuple[CondaPackage, ...],
        overlay: Overlay,
        demands: dict[str, list[PipSpec]],
        target: Target,
    ) -> JointSolution:
        # A source builds against the versions that it will run beside, where its requirements allow.
        versions = {
            **self.candidates.current(),
            **{package.name: package.version for package in overlay.packages},
        }
        pip = self.builds.with_build_sets(overlay, target, versions, self.preferences.pip)

        def extras_of(package: CondaPackage) -> dict[str, tuple[PipSpec, ...]]:
            return {e: specs for name in package.provides for e, specs in overlay.provided_extras.get(name, {}).items()}

        notes = list(overlay.notes)
        if self.solver.recipe.as_of and (undated := sorted([*self.undated, *overlay.undated])):
            notes.append(f"these files carry no date, so `as-of` let them through: {', '.join(undated)}")
        conda = tuple(dataclasses.replace(package, extras=extras_of(package)) for package in conda)
        return JointSolution(conda, pip, demands, tuple(notes))
