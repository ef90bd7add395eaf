"""One solve across both halves.

Conda goes first. The pip resolver then sees each distribution that Conda provides in every version that
Conda could give, with the present one preferred. If it needs others, its requirements become Conda
constraints for the next round. That settles most recipes; the rest go to the complete search in `search.py`.
"""

from __future__ import annotations

import dataclasses
import itertools
from collections.abc import Mapping
from dataclasses import dataclass, field

from envgen.backends.problems import CondaProblem, NoSolution
from envgen.backends.rattler.records import ChannelRecord
from envgen.errors import EnvgenError, Unsolvable
from envgen.model.conflicts import GaveUp
from envgen.model.lock import Solution
from envgen.model.packages import CondaPackage, PipPackage
from envgen.model.requirements import CondaSpec, PipSpec
from envgen.plan.spec import Spec
from envgen.reporting import count
from envgen.solve import conda_guess, explain, provides
from envgen.solve.as_of.late_releases import LateReleases
from envgen.solve.as_of.let_through import LetThrough, let_through_in
from envgen.solve.build_environments import BuildEnvironments
from envgen.solve.conda_candidates import CondaCandidates
from envgen.solve.conda_contents import CondaContents
from envgen.solve.conda_graph import CondaGraph
from envgen.solve.dating.conda_half import dated_problem
from envgen.solve.dating.dater import Dater
from envgen.solve.dating.eras import HeldRelease
from envgen.solve.dating.faults import may_be_due_to_dating
from envgen.solve.dating.forecast import Dating
from envgen.solve.dating.limits import NeededLimit, needed_limits
from envgen.solve.dating.needs import Asked
from envgen.solve.dating.projects import Projects
from envgen.solve.engine import Engine, RattlerEngine
from envgen.solve.messages import as_error
from envgen.solve.overlay import Overlay, OverlayRequest, ResolutionFailed
from envgen.solve.pip_half import PipHalf
from envgen.solve.releases import Releases
from envgen.solve.search import Search
from envgen.solve.solver_context import SolverContext
from envgen.solve.target import Target

_QUICK_ROUNDS = 3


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
    warnings: tuple[str, ...] = ()
    dating: Dating = field(default_factory=Dating)
    # The release that Python was dated for.
    python_dated_for: HeldRelease | None = None
    limits: tuple[NeededLimit, ...] = ()
    # The packages from after `as-of`.
    let_through: tuple[LetThrough, ...] = ()

    @property
    def solution(self) -> Solution:
        return Solution(conda=self.conda, pip=self.pip)


class JointSolve:
    def __init__(self, solver: SolverContext, spec: Spec, preferences: Preferences) -> None:
        self.solver, self.spec, self.preferences = solver.for_spec(spec), spec, preferences
        self.channels = solver.channels
        self.log = solver.context.log
        self.problem = CondaProblem(
            spec.platform,
            tuple(dict.fromkeys(request.spec for request in spec.conda)),
            (*(bound.spec for bound in spec.conda_bounds), *preferences.conda_constraints),
            spec.virtual_packages,
            preferences.conda,
        )
        self.preferred = {package.name: package.version for package in preferences.pip}
        self.rounds = itertools.count(1)
        # The Python of the latest round, and the one that Conda chose first, whose series is searched.
        self.python = ""
        self.first_python = ""
        # Set if no other Python is worth trying.
        self.hopeless = False
        self.undated: list[str] = []
        self.dater: Dater | None = None

    def _with(self, *constraints: CondaSpec) -> CondaProblem:
        return dataclasses.replace(self.problem, constraints=(*self.problem.constraints, *constraints))

    def _try_conda(self, problem: CondaProblem) -> None:
        """Raises `NoSolution`."""
        with conda_guess.meanwhile(self.solver, problem):
            self.channels.solve(problem)

    def _solve_conda(self, problem: CondaProblem) -> tuple[CondaPackage, ...]:
        with conda_guess.meanwhile(self.solver, problem):
            self.records = self.solver.engine.solve_conda(self.channels, problem)
        self.undated = [record.name for record in self.records if not record.uploaded]
        return provides.with_provides(self.solver.context, self.channels.packages(self.records))

    def _pip_half(self, engine: Engine) -> PipHalf:
        reader, previous = self.builds.reader(), self.preferences.pip
        return PipHalf(engine, self.releases, reader, previous, self.builds.install_rest, self.late)

    def _use(self, conda: tuple[CondaPackage, ...]) -> None:
        """Set up for this half's Python. A carried constraint can, rarely, make Conda choose another."""
        target = Target.of(self.spec.platform, Solution(conda=conda).python, self.spec.virtual_packages)
        if self.python and target == self.target:
            self.builds.conda = conda
            return
        solver, recipe = self.solver, self.solver.usable_recipe
        self.target: Target = target
        self.python = target.python
        self.roots, self.bounds = (
            tuple(spec for spec in specs if spec.applies(target.markers))
            for specs in (
                [request.spec for request in self.spec.pip],
                [*(bound.spec for bound in self.spec.bounds), *self.preferences.pip_constraints],
            )
        )
        hashes = {spec.name: spec.hashes for spec in (*self.bounds, *self.roots) if spec.hashes}
        self.releases = Releases(solver.context, recipe, target, {p.file for p in self.preferences.pip}, hashes)
        self.builds: BuildEnvironments = BuildEnvironments(solver, target, conda)
        self.candidates = CondaCandidates(solver, self.problem, target)
        self.late = LateReleases(self.releases, self.spec, self.candidates) if recipe.as_of else None
        self.pip = self._pip_half(solver.engine)

    def run(self) -> JointSolution:
        if self.spec.pip:
            self.solver.engine.expect_pip()
        try:
            newest = self._solve_conda(self.problem)
        except NoSolution as error:
            if not self.preferences.explain:
                raise
            raise as_error(explain.conda_conflict(self.channels, self.spec, self.problem, error)) from None
        if self.solver.recipe.takes_newest and not self.solver.recipe.as_of:
            return self._agree(newest)
        self._use(newest)
        self.first_python = Solution(conda=newest).python.version
        projects, asked = Projects(self.solver, self.releases), Asked.of(self.spec, self.target)
        solved = self._dated(newest, projects, asked) if self.solver.recipe.is_dated else self._agree(newest)
        return dataclasses.replace(solved, limits=needed_limits(projects, asked, solved.dating, solved.solution))

    def _dated(self, newest: tuple[CondaPackage, ...], projects: Projects, asked: Asked) -> JointSolution:
        """Solve with dates. If that ends in an error, dates may call for no sdist, and at last for nothing."""
        plain, records, failures = self.problem, self.records, []

        def preferring(dating: Dating) -> JointSolution:
            self.problem, self.records, conda = plain, records, newest
            if narrowed := dated_problem(self._try_conda, plain, newest, dating):
                conda = self._solve_conda(narrowed)
                self.problem = dataclasses.replace(plain, preferred=conda)
            self.builds.old_names = dating.old_names
            # A locked package is dated again only where its pin no longer fits.
            moving = {project.name for project in dating.preferred if project.manager == "pip"}
            pins = {package.name: package.version for package in self.preferences.pip if package.name not in moving}
            self.preferred = dating.pip_versions | pins
            if dating.preferred:
                listed = ", ".join(f"{name} {version}" for name, version in dating.pip_versions.items())
                self.log.info(f"by their dates, preferring {listed}")
            return self._agree(conda)

        for may_build in (True, False):
            projects.learn(Solution(conda=newest))
            dater = Dater(projects, asked, (*self.preferences.conda, *self.preferences.pip), may_build=may_build)
            self.dater = dater
            try:
                solved, dating = dater.solve(preferring)
                return dataclasses.replace(solved, dating=dating)
            except EnvgenError as error:
                if not (dater.has_had_effect and may_be_due_to_dating(error)):
                    raise
                self.log.info(f"with dated versions: {error.message}")
                failures.append(error)
                if not dater.dating.calls_for_builds:
                    break
        try:
            solved = preferring(Dating())
        except EnvgenError:
            raise failures[0] from None
        cause = failures[-1].message.splitlines()[0]
        return dataclasses.replace(
            solved, warnings=(f"nothing is dated, since with the versions of its time, {cause}",)
        )

    def _agree(self, first: tuple[CondaPackage, ...]) -> JointSolution:
        """Bring the halves to agree, starting from Conda's."""
        conda = first
        start, self.first_python = self.records, Solution(conda=first).python.version
        for left in reversed(range(_QUICK_ROUNDS)):
            try:
                overlay, agreed = self._round(conda, self.preferred)
            except ResolutionFailed as error:
                conflict = as_error(explain.pip_conflict(self.spec, error.failure, conda))
                if self.preferences.may_step_down and error.failure.older_python_may_help:
                    raise conflict from None
                if solved := self._search(first, start):
                    return solved
                raise conflict from None
            if agreed:
                return self._solved(conda, overlay)
            demands = self._demands(overlay)
            asked = {name: self.candidates.constraint(name, specs) for name, specs in sorted(demands.items())}
            needs = ", ".join(str(spec) for specs in demands.values() for spec in specs)
            self.log.info(f"asking Conda for what pip needs: {needs}")
            if self.dater:
                self.dater.read_ahead(Solution(conda=conda))
            if not (left and self.channels.is_solvable(self._with(*asked.values()))):
                break
            conda = self._solve_conda(self._with(*asked.values()))
        if solved := self._search(first, start):
            return solved
        raise self._disagreement(asked, Solution(conda=conda, pip=overlay.packages))

    def _round(
        self, conda: tuple[CondaPackage, ...], preferred: Mapping[str, str], *, final: bool = False
    ) -> tuple[Overlay, bool]:
        """The overlay, and whether this Conda half gives all that it needs."""
        self._use(conda)
        number = next(self.rounds)
        self.log.info(f"solve round {number}: Conda has {count(len(conda), 'package')} for {self.target}")
        self.candidates.start_round(conda, final=final)
        may_step_down = self.preferences.may_step_down and not final
        request = OverlayRequest(self.roots, self.bounds, preferred, self.candidates, may_step_down)
        try:
            overlay = self.pip.resolve(request)
        except ResolutionFailed as error:
            self.log.info(f"solve round {number}: pip has no solution for {', '.join(error.failure.names)}")
            raise
        demands, current = self._demands(overlay), self.candidates.current()
        if agreed := all(spec.allows(current[name]) for name in current for spec in demands.get(name, ())):
            self.log.info(f"solve round {number}: the halves agree, with {len(overlay.packages)} from pip")
        return overlay, agreed

    def _demands(self, overlay: Overlay) -> dict[str, list[PipSpec]]:
        """All that is asked of the distributions that Conda has provided."""
        demands: dict[str, list[PipSpec]] = {}
        for spec in (*(spec for specs in overlay.demands.values() for spec in specs), *self.bounds):
            if spec.name in self.candidates.owners and spec.specifier:
                demands.setdefault(spec.name, []).append(spec)
        return demands

    def _search(self, first: tuple[CondaPackage, ...], start: list[ChannelRecord]) -> JointSolution | None:
        """None if there is no solution on the first Python's series."""
        self._use(first)
        target, context = self.target, self.solver.context
        graph = CondaGraph(self.channels, self.problem, target)
        held = {name: version for package in first for name, version in package.provides.items()}
        request = OverlayRequest(
            self.roots, self.bounds, self.preferred, may_step_down=self.preferences.may_step_down, held_by_conda=held
        )
        search = Search(
            CondaContents(self.solver, graph, target), self._pip_half(RattlerEngine(context)), request, start
        )
        try:
            while found := search.run(self.rounds):
                if solved := self._adopt(*found):
                    return solved
                python = next(record for record in found[0] if record.name == "python")
                if python.version == self.first_python:
                    raise as_error(GaveUp(self.spec.platform, "the engine does not accept the solution that uv found"))
                # The overlay was for another patch release of Python.
                graph.drop("python", python.version)
        except ResolutionFailed as error:
            raise as_error(explain.pip_conflict(self.spec, error.failure, first)) from None
        self.hopeless = any(self._is_nowhere(spec, search.contents) for spec in self.roots)
        return None

    def _is_nowhere(self, spec: PipSpec, contents: CondaContents) -> bool:
        """Whether a request, made on every Python, is met by no release for any Python, and is not Conda's."""
        if spec.marker or spec.location or contents.owners(spec.name):
            return False
        project = self.releases.project(spec.name)
        elsewhere = (version for version in project.excluded if not self.releases.is_cut_off(spec.name, version))
        return not any(spec.allows(str(version)) for version in (*project.releases, *elsewhere))

    def _adopt(self, records: list[ChannelRecord], found: Overlay) -> JointSolution | None:
        """The search's solution, as the recipe's own engine gives it."""
        try:
            conda = self._solve_conda(self._with(*(package.exact_spec for package in self.channels.packages(records))))
            overlay, agreed = self._round(conda, {p.name: p.version for p in found.packages}, final=True)
        except (NoSolution, ResolutionFailed):
            return None
        notes = tuple(dict.fromkeys(found.notes + overlay.notes))
        return self._solved(conda, dataclasses.replace(overlay, notes=notes)) if agreed else None

    def _disagreement(self, asked: Mapping[str, CondaSpec], solution: Solution) -> Unsolvable:
        """The clash to show is the first: it is between the versions that each half would like best."""
        if not (self.preferences.explain or self.preferences.may_step_down):
            return Unsolvable("the two halves cannot agree")

        def asking(names: list[str]) -> CondaProblem:
            return self._with(*(asked[name] for name in names))

        clash = explain.smallest_clash(list(asked), lambda names: not self.channels.is_solvable(asking(names)))
        return as_error(explain.halves_conflict(self.channels, self.spec, asking(clash), solution, clash))

    def _solved(self, conda: tuple[CondaPackage, ...], overlay: Overlay) -> JointSolution:
        # A source builds against the versions that it will run beside, where its requirements allow.
        versions = {
            **self.candidates.current(),
            **{package.name: package.version for package in overlay.packages},
        }
        pip = self.builds.with_build_sets(overlay, self.target, versions, self.preferences.pip)

        def extras_of(package: CondaPackage) -> dict[str, tuple[PipSpec, ...]]:
            return {e: specs for name in package.provides for e, specs in overlay.provided_extras.get(name, {}).items()}

        notes = [*overlay.notes, *self.builds.notes_on(pip, self.preferences.pip)]
        if self.solver.recipe.as_of and (undated := sorted([*self.undated, *overlay.undated])):
            notes.append(f"these files carry no date, so `as-of` let them through: {', '.join(undated)}")
        conda = tuple(dataclasses.replace(package, extras=extras_of(package)) for package in conda)
        conda = tuple(map(overlay.with_overridden, conda))
        late = let_through_in(self.channels, self.problem, self.records, self.late, pip) if self.late else ()
        return JointSolution(conda, pip, self._demands(overlay), tuple(notes), let_through=late)
