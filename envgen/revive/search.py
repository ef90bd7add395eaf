"""Makes attempts until the checks pass, and keeps the best."""

from __future__ import annotations

import dataclasses
from pathlib import Path

from packaging.version import Version

from envgen.context import Context
from envgen.fix.muting import muted
from envgen.fix.trials import Budget, identity
from envgen.model.lock import Solution
from envgen.model.requirements import PipSpec
from envgen.model.versions import pip_version
from envgen.revive.alternatives import alternatives, completed, package_of
from envgen.revive.attempts import Attempt, AttemptRunner
from envgen.revive.capping import Caps
from envgen.revive.declarations.known import main_name
from envgen.revive.drafting import Choice, Draft, Drafter
from envgen.revive.evidence import Evidence
from envgen.revive.name_check import NameFailure
from envgen.revive.outcome_report import outcome_of

_MOST_COMPLETIONS = 4
# An attempt that takes longer shows its steps.
_QUIET_SECONDS = 60
# Where only a small part of the code fails.
_MOST_INSTALLS_FOR_A_WARNING, _MOST_SECONDS_FOR_A_WARNING = 2, 180


def _versions(solution: Solution) -> dict[str, str]:
    versions = {name: package.version for name, package in solution.owners.items()}
    versions |= {package.name: package.version for package in solution.pip}
    return {main_name(PipSpec(name)): version for name, version in versions.items()}


def _major_versions(solution: Solution) -> set[tuple[str, int]]:
    return {(stack.framework, Version(pip_version(stack.version)).major) for stack in solution.stacks}


def _cost(attempt: Attempt) -> tuple[float, ...]:
    return (0, *attempt.outcome.cost) if attempt.outcome else (1,)


def _is_better(attempt: Attempt, best: Attempt) -> bool:
    """An attempt at a serious fault may be far from the code's date, which a gain in tests or examples is not worth."""
    if attempt.outcome and best.outcome and best.outcome.is_serious:
        return attempt.outcome.central_cost < best.outcome.central_cost
    return _cost(attempt) < _cost(best)


def _needs_more(attempt: Attempt) -> bool:
    return attempt.outcome is None or bool(attempt.outcome.fixable or attempt.outcome.command)


def _overstepped(attempt: Attempt) -> list[PipSpec]:
    """The unstated bounds that a failing attempt is past, as when a later pin has let a dependency through `as-of`."""
    versions = _versions(attempt.solution) if _needs_more(attempt) else {}
    locked = ((bound, versions.get(main_name(bound))) for bound in attempt.draft.provided.spare_bounds)
    return [bound for bound, version in locked if version and not bound.allows(pip_version(version))]


def _gives_up_a_pin(before: Attempt, after: Attempt) -> bool:
    """For the sake of a bound that only the later attempt has."""
    bounded = {main_name(bound) for bound in after.choice.bounds if bound not in before.choice.bounds}
    kept = {request.spec for request in after.draft.imported.requests}
    asked = (request.spec for request in before.draft.imported.requests)
    return bool(bounded) and any(spec not in kept and main_name(spec) not in bounded for spec in asked)


def _failures_left(best: Attempt, draft: Draft) -> list[NameFailure]:
    """Those of the best attempt that matter, unless the draft too has no package for them."""
    assert best.outcome is not None
    failures = [each for each in best.outcome.fixable if each.use.is_central or not best.outcome.is_serious]
    return [each for each in failures if not any(each.use.is_under(one.module) for one in draft.provided.missing)]


def _may_help(best: Attempt, other: Attempt) -> bool:
    """Whether another lock changes something that fails."""
    if best.outcome is None or best.outcome.command:
        return True
    if not best.outcome.is_serious and _major_versions(best.solution) != _major_versions(other.solution):
        return False
    before, after = _versions(best.solution), _versions(other.solution)
    failures = _failures_left(best, other.draft)
    packages = {package_of(best, each) for each in failures if each.is_absence}
    is_moved = any(before.get(name) != after.get(name) or name not in before for name in packages)
    return is_moved or not all(each.is_absence for each in failures)


class Search:
    def __init__(
        self,
        context: Context,
        evidence: Evidence,
        drafter: Drafter,
        runner: AttemptRunner,
        prefix: Path,
        budget: Budget,
    ) -> None:
        self._context, self._evidence, self._drafter, self._runner = context, evidence, drafter, runner
        self._prefix, self._budget = prefix, budget
        self._choices: set[Choice] = set()
        self._installed: set[tuple[str, ...]] = set()
        # A line for each attempt.
        self.log: list[str] = []

    def _attempt(self, label: str, choice: Choice, best: Attempt | None) -> Attempt | None:
        """None if it would add nothing to the earlier ones."""
        if choice in self._choices:
            return None
        self._choices.add(choice)

        def is_worth_trying(attempt: Attempt) -> bool:
            return identity(attempt.solution) not in self._installed and (not best or _may_help(best, attempt))

        self._context.report.step(f"Trying it {label}")
        with muted(self._context, steps_after=_QUIET_SECONDS):
            draft = self._drafter.draft(choice)
            is_futile = best and best.outcome and not best.outcome.command and not _failures_left(best, draft)
            is_thorough = not (best and best.outcome)
            attempt = None if is_futile else self._runner.run(choice, draft, is_worth_trying, is_thorough=is_thorough)
        if attempt and attempt.lock:
            self._installed.add(identity(attempt.solution))
        outcome = outcome_of(attempt) if attempt else "not installed, since what fails would stay the same"
        self._context.report.note(outcome)
        self.log.append(f"{label}: {outcome}")
        return attempt

    def _with_what_it_lacks(self, attempt: Attempt) -> Attempt:
        for _ in range(_MOST_COMPLETIONS):
            choice = completed(self._evidence, attempt, self._prefix)
            added = [use.name for use in choice.modules[len(attempt.choice.modules) :]]
            added += [library for library, _ in choice.libraries[len(attempt.choice.libraries) :]]
            # In an attempt of their own, since a bound may leave no solution.
            if not added and (bounds := _overstepped(attempt)):
                choice, added = dataclasses.replace(choice, bounds=(*choice.bounds, *bounds)), list(map(str, bounds))
            if not added or self._is_out_of_time():
                break
            again = self._attempt(f"with {', '.join(added)}", choice, None)
            if again is None or _cost(again) > _cost(attempt):
                break
            # The bound may yet help once another failure is out of the way, but that is not worth a declared pin.
            if _cost(again) == _cost(attempt) and _gives_up_a_pin(attempt, again):
                break
            attempt = again
        return attempt

    def _first(self, choice: Choice) -> Attempt:
        first = self._attempt(f"as of {choice.date.day}", choice, None)
        assert first is not None
        if first.error and not choice.cuda and not self._is_out_of_time():
            on_cpu = self._attempt("for the CPU", dataclasses.replace(choice, cuda="none"), None)
            if on_cpu and not on_cpu.error:
                self._context.report.warn(f"this is for the CPU alone, since with CUDA {first.error.message}")
                first = on_cpu
        return self._with_what_it_lacks(first)

    def _is_out_of_time(self) -> bool:
        return self._budget.seconds >= self._budget.minutes * 60

    def _until_one_installs(self, failed: Attempt, caps: Caps) -> Attempt:
        for label, change in alternatives(self._evidence, caps, failed):
            if self._is_out_of_time():
                break
            if (attempt := self._attempt(label, change(failed), failed)) and attempt.outcome:
                return self._with_what_it_lacks(attempt)
        return failed

    def _improved(self, best: Attempt, caps: Caps) -> Attempt:
        installs_before, seconds_before = len(self._installed), self._budget.seconds
        for label, change in alternatives(self._evidence, caps, best):
            installs, seconds = len(self._installed) - installs_before, self._budget.seconds - seconds_before
            is_enough = installs >= _MOST_INSTALLS_FOR_A_WARNING or seconds >= _MOST_SECONDS_FOR_A_WARNING
            is_minor = best.outcome and not best.outcome.is_serious
            if not _needs_more(best) or (is_minor and is_enough) or self._is_out_of_time():
                break
            if attempt := self._attempt(label, change(best), best):
                attempt = self._with_what_it_lacks(attempt)
                best = attempt if _is_better(attempt, best) else best
        return best

    def run(self, choice: Choice, caps: Caps) -> Attempt:
        best = self._first(choice)
        if best.error:
            best = self._until_one_installs(best, caps)
        if best.outcome:
            best = self._improved(best, caps)
        if _needs_more(best) and self._is_out_of_time():
            self._context.report.warn("the time is up, so the best attempt so far is kept; --minutes gives more")
        return best
