"""Plans and solves a recipe for each platform, and says what was decided."""

from __future__ import annotations

import contextlib
import dataclasses
import functools
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import NamedTuple

from envgen.context import Context
from envgen.errors import InputError, Unsolvable
from envgen.frameworks.detection import DetectedFramework, frameworks_in
from envgen.lock import processor_needs
from envgen.lock.graph import Graph, assign_groups
from envgen.model.conflicts import GaveUp, PipConflict, solver_text_in
from envgen.model.lock import Choice, Lock, Requirements, Solution
from envgen.model.platforms import ARCHSPEC
from envgen.model.recipe import Recipe
from envgen.model.requirements import PipRequest, PipSpec, Requirement
from envgen.plan import inputs, library_supply, planning
from envgen.plan.review import holding, review, unmet, with_locked_cuda, with_shared_needs, without_bounds
from envgen.plan.spec import Spec
from envgen.solve import (
    bound_packages,
    hashes,
    keeping,
    limited,
    offers,
    processor_levels,
    read_ahead,
    variants,
    yielding,
)
from envgen.solve.as_of import blame, let_through
from envgen.solve.dating import reasons
from envgen.solve.dating.recording import with_dating
from envgen.solve.engine import engine_named
from envgen.solve.installer import Installer
from envgen.solve.joint import JointSolution
from envgen.solve.lock_request import LockRequest
from envgen.solve.messages import as_error
from envgen.solve.solver_context import SolverContext
from envgen.solve.source_python import solve_for_sources
from envgen.solve.target import Target
from envgen.sources.channels import Channels

_MAX_PLANS = 6


def _roots(spec: Spec, markers: Mapping[str, str]) -> dict[str, list[Requirement]]:
    roots: dict[str, list[Requirement]] = {}
    for request in spec.conda:
        roots.setdefault(request.group, []).append(request.spec)
    for pip_request in spec.pip:
        if pip_request.spec.applies(markers):
            roots.setdefault(pip_request.group, []).append(pip_request.spec)
    return roots


def _solution(recipe: Recipe, spec: Spec, solved: JointSolution) -> Solution:
    solution = Solution(conda=solved.conda, pip=solved.pip)
    spec = without_bounds(spec, unmet(spec, solution))
    markers = Target.of(spec.platform, solution.python, spec.virtual_packages).markers
    spec = with_shared_needs(spec, assign_groups(solution, _roots(spec, markers)))
    solution = assign_groups(solution, _roots(spec, markers))
    graph = Graph(solution)
    # The processor is named only where a package asks, so that no other lock changes.
    names_processor = processor_needs.asked_for(solution.conda)
    assumed = {name: value for name, value in spec.virtual_packages.items() if name != ARCHSPEC or names_processor}
    return dataclasses.replace(
        solution,
        virtual_packages=assumed,
        stacks=tuple(with_locked_cuda(stack, solution) for stack in spec.stacks),
        choices=spec.choices
        + tuple(choice for choice in spec.bound_reasons + spec.unused_bound_reasons if graph.find(choice.subject)),
        activation=spec.activation,
        added=Requirements(
            tuple(dict.fromkeys(request.spec for request in spec.conda if request not in recipe.conda)),
            tuple(dict.fromkeys(request.spec for request in spec.pip if request not in recipe.pip)),
        ),
        inputs=inputs.after_solving(spec, solution, solved.demands),
    )


class _Planner:
    """Plans and solves in turn, since which frameworks are there, and in which versions, shows only in a solution."""

    def __init__(self, solver: SolverContext, platform: str, previous: Solution, update: Collection[str]) -> None:
        self.solver, self.platform, self.previous, self.update = solver, platform, previous, update
        # Whether a spec has had a framework's separate GPU support added, which it can run without.
        self.added_plugins = False
        self.recipe = solver.recipe
        self.look_up = offers.look_up_in(solver.context, solver.recipe, platform)

    def solve(self, kept: Sequence[DetectedFramework]) -> tuple[Spec, JointSolution]:
        """A framework that is only a dependency shows in no solution while the indexes lack its library."""
        try:
            return self._with_or_without_plugins(kept)
        except Unsolvable as error:
            names = error.reason.failure.names if isinstance(error.reason, PipConflict) else ()
            if not (recipe := library_supply.with_framework_of(self.recipe, names)):
                raise
            self.solver.context.log.info("solving again, in case Conda has the framework's library")
            self.recipe = recipe
            with contextlib.suppress(Unsolvable, InputError):
                if any(each.spec.name in names for each in self._planner(add_plugins=False)().conda):
                    return self._with_or_without_plugins(kept)
            raise

    def _planner(self, *, add_plugins: bool) -> Callable[..., Spec]:
        return functools.partial(
            planning.plan, self.recipe, self.platform, add_plugins=add_plugins, look_up=self.look_up
        )

    def _with_or_without_plugins(self, kept: Sequence[DetectedFramework]) -> tuple[Spec, JointSolution]:
        try:
            return self._preferring(kept, add_plugins=True)
        except Unsolvable:
            if not self.added_plugins:
                raise
        self.solver.context.log.info("solving again without the GPU support that the recipe does not ask for")
        return self._preferring(kept, add_plugins=False)

    def _preferring(self, kept: Sequence[DetectedFramework], *, add_plugins: bool) -> tuple[Spec, JointSolution]:
        plan = self._planner(add_plugins=add_plugins)
        fresh = plan()
        try:
            return self._settle(plan, plan(kept))
        except (Unsolvable, InputError):
            if not kept or plan(kept) == fresh:
                raise
            return self._settle(plan, fresh)

    def _settle(self, plan: Callable[..., Spec], spec: Spec) -> tuple[Spec, JointSolution]:
        settled: tuple[PipRequest, ...] = ()
        for _ in range(_MAX_PLANS):
            self.added_plugins |= spec.adds_plugins
            held = dataclasses.replace(spec, bounds=spec.bounds + settled, settled=settled)
            solved = yielding.solve(self.solver, held, self.previous, self.update)
            found = frameworks_in(Solution(conda=solved.conda, pip=solved.pip))
            exact = plan(found, solved=True, last=spec)
            if exact == spec:
                return exact, dataclasses.replace(solved, demands=_without(solved, settled))
            self.solver.context.log.info("planning again for the frameworks that were locked")
            spec, settled = exact, holding(exact, found)
        raise as_error(GaveUp(spec.platform, "the choice of framework releases did not settle"))


def _without(solved: JointSolution, bounds: Sequence[PipRequest]) -> dict[str, list[PipSpec]]:
    dropped = {bound.spec for bound in bounds}
    kept = {name: [spec for spec in specs if spec not in dropped] for name, specs in solved.demands.items()}
    return {name: specs for name, specs in kept.items() if specs}


class _Outcome(NamedTuple):
    solution: Solution
    notes: Sequence[str] = ()
    warnings: Sequence[str] = ()


def _solve_platform(solver: SolverContext, platform: str, previous: Solution, update: Collection[str]) -> _Outcome:
    return solve_for_sources(
        solver, platform, lambda limited, why: _solve_within(limited, platform, previous, update, why)
    )


def _solve_within(
    solver: SolverContext, platform: str, previous: Solution, update: Collection[str], given: Sequence[Choice]
) -> _Outcome:
    if solver.recipe.takes_newest:
        update = [*update, *(package.name for package in previous.packages if reasons.was_dated(package, previous))]
    moving = {package.name for name in update for package in Graph(previous).find(name)}
    kept = [each for each in frameworks_in(previous) if not moving & {each.package, each.owner}]
    try:
        spec, solved = _Planner(solver, platform, previous, update).solve(kept)
    except Unsolvable as error:
        if said := solver_text_in(error.reason):
            solver.context.log.info(f"the solver says:\n{said.strip()}")
        variants.offer_in(error, solver.recipe)
        if not solver.recipe.as_of:
            raise
        raise blame.explained(
            solver, error, lambda other: _Planner(other, platform, Solution(), ()).solve(())[1].solution
        ) from None
    dated = reasons.dated_packages(solved.dating, solved.python_dated_for, solved.solution, previous)
    spec = with_dating(limited.with_limits(spec, solved.limits), dated, solved.dating, solved.limits)
    late = let_through.choices(solved.let_through)
    solution = _solution(solver.recipe, dataclasses.replace(spec, choices=(*spec.choices, *given, *late)), solved)
    bound_packages.check(solver.recipe, solution)
    hashes.check_locked(solver.context, spec, solution)
    read_ahead.remember(solver, platform, solution)
    notes = []
    for choice in solution.choices:
        solver.context.log.info(f"decided {choice.value}: {choice.reason}")
        if choice not in previous.choices and choice not in (*late, *(each.choice for each in dated)):
            notes.append(f"{choice.value}: {choice.reason}")
    notes += [*reasons.summary(dated, previous), *reasons.kept_newer(solved.dating, solution, previous), *solved.notes]
    notes += let_through.notes(solved.let_through, previous)
    notes += variants.savings(solution, previous, solver.recipe, spec)
    warnings = [*spec.warnings, *solved.warnings, *review(spec, solution), *variants.mixed_builds(solution, platform)]
    return _Outcome(solution, notes, [*warnings, *processor_levels.warnings(solver, platform)])


def _solve_or_keep(solver: SolverContext, platform: str, previous: Solution) -> _Outcome:
    """For a lock that is up to date. It may gain packages, and loses no pin that can still be had."""
    try:
        outcome = _solve_platform(solver, platform, previous, ())
    except (Unsolvable, InputError) as error:
        if not keeping.still_solves(solver, platform, previous):
            raise
        return _Outcome(previous, warnings=[keeping.refusal_warning(platform, error.message)])
    if keeping.moved_pins(previous, outcome.solution) and keeping.still_solves(solver, platform, previous):
        return _Outcome(previous, warnings=[keeping.moves_warning(platform, previous, outcome.solution)])
    if keeping.differs_only_in_python_range(previous, outcome.solution):
        return _Outcome(previous, warnings=outcome.warnings)
    return outcome


def _lock_platform(solver: SolverContext, request: LockRequest, platform: str) -> Solution:
    report, previous = solver.context.report, request.previous.get(platform, Solution())
    report.step(f"Solving for {platform}")
    if request.keeps(platform):
        outcome = _solve_or_keep(solver, platform, previous)
    else:
        outcome = _solve_platform(solver, platform, previous, request.update)
    for note in outcome.notes:
        report.note(note)
    for warning in outcome.warnings:
        report.warn(warning)
    return outcome.solution


def solve_each(context: Context, installer: Installer, channels: Channels, request: LockRequest) -> dict[str, Solution]:
    """In turn, since a failure stops all workers and a source's code may run. Only their waiting overlaps."""
    engine = engine_named(request.engine_name, context, installer)
    solver = SolverContext(context, request.recipe, channels, engine, installer, request.run_code)
    solver = dataclasses.replace(solver, stop_at_source=request.stop_at_source, tries_dates=request.tries_dates)
    solutions: dict[str, Solution] = {}
    for place, platform in enumerate(request.platforms):
        later = request.platforms[place + 1 :] if place == 0 else ()
        solutions[platform] = _lock_platform(solver, request, platform)
        for other in (each for each in later if each not in request.previous):
            read_ahead.for_platform(solver, other, solutions[platform])
    return solutions


def adopt(recipe: Recipe, pins: Mapping[str, Solution]) -> Lock:
    """A lock of exactly these packages, which another tool solved."""
    solutions = {}
    for platform, pinned in pins.items():
        spec = planning.plan(recipe, platform, frameworks_in(pinned), solved=True)
        solutions[platform] = _solution(recipe, spec, JointSolution(pinned.conda, pinned.pip))
    return Lock(recipe, solutions)
