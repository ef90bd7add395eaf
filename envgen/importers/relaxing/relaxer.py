"""Surveys a recipe, then solves it and answers each failure with one change, until it locks."""

from __future__ import annotations

from collections.abc import Sequence

from envgen.context import Context
from envgen.errors import EnvgenError, InputError, SourceFailed, Unsolvable
from envgen.importers.imported_recipe import ImportedRecipe
from envgen.importers.relaxing import failed_sources
from envgen.importers.relaxing.conda_half import CondaHalf
from envgen.importers.relaxing.conda_pins import loosen_conda_owned, settle_owners
from envgen.importers.relaxing.conflicts import Clash, Loosener, clash_of, lines_for
from envgen.importers.relaxing.draft import Draft, limit_of, python_spec, respecified
from envgen.importers.relaxing.known_names import apply_known_names, merge_duplicates
from envgen.importers.relaxing.offers import Offers
from envgen.importers.relaxing.own_packages import OwnPackages
from envgen.importers.relaxing.priorities import Priorities, Rank, is_framework
from envgen.importers.relaxing.putting_back import put_back
from envgen.importers.relaxing.ranking import Ranking
from envgen.importers.relaxing.survey import Survey
from envgen.importers.relaxing.trials import Success, Trials
from envgen.importers.relaxing.versions import exact_version
from envgen.model.conflicts import CondaConflict, GaveUp, HalvesConflict, PipConflict, TooNew, too_new_in
from envgen.model.lock import Lock
from envgen.model.requirements import AnyRequest, CondaSpec, PipSpec, Request, Requirement
from envgen.model.versions import series
from envgen.plan.refusals import LibraryForOtherPython, Refusal, StubRelease
from envgen.reporting import count

_MOST_TRIALS = 120
_TRIALS_BETWEEN_REPORTS = 3


class LinesInTheWay(Unsolvable):
    """The recipe would lock without some lines, each of which has an `unavailable` note."""

    def __init__(self, message: str, hint: str, lock_of_rest: Lock) -> None:
        super().__init__(message, hint)
        self.lock_of_rest = lock_of_rest


class _Run:
    """One call of `Relaxer.lock`."""

    def __init__(self, context: Context, draft: Draft, *, run_code: bool, tries_dates: bool) -> None:
        self.context, self.draft = context, draft
        self.trials = Trials(context, draft, run_code=run_code, tries_dates=tries_dates)
        apply_known_names(draft)
        self.offers = Offers(context, self.trials.recipe(), draft.platform, draft.guessed_names)
        self.ranking = Ranking(draft, self.offers)
        self.survey = Survey(self.ranking)
        self.loosener = Loosener(self.ranking)
        self.own_packages = OwnPackages(draft)
        self.conda_half = CondaHalf(self.offers)
        self.has_settled_owners = False

    def lock(self) -> Success:
        self.survey.run()
        failures = 0
        while True:
            try:
                self._solve_conda_half()
                success = self.trials.run()
            except (Unsolvable, InputError, SourceFailed) as error:
                failures += 1
                self.context.log.info(f"trial {failures} failed: {error.message}")
                if failures >= _MOST_TRIALS:
                    gave_up = f"envgen gave up after {count(failures, 'failed solve')}"
                    error.message = f"{gave_up}. In the last, {error.message}"
                    raise
                if not self._answer(error):
                    raise
                if failures % _TRIALS_BETWEEN_REPORTS == 0:
                    self.context.report.step(f"Solving again with more changes, after {count(failures, 'failure')}")
                continue
            if failed_sources.avoid_slow_builds(self.draft, self.offers, success.lock):
                continue
            success = put_back(self.ranking, self.trials, self.conda_half, success)
            if not self.own_packages.close(success.lock):
                return success

    def _solve_conda_half(self) -> None:
        """Raises `Unsolvable`. Once it has a solution, no package is left in both halves."""
        while any(line.spec.manager == "conda" for line in self.draft.active(self.draft.platform)):
            records = self.conda_half.solve(self.trials.recipe())
            if records is None or self.has_settled_owners:
                return
            self.has_settled_owners = not settle_owners(self.draft, self.offers, records, self.survey.allowed())
            merge_duplicates(self.draft)

    def _answer(self, error: EnvgenError) -> bool:
        """Says whether the draft has changed in a way that may help."""
        draft = self.draft
        if isinstance(error, InputError):
            return self._answer_refusal(error)
        reason = error.reason if isinstance(error, Unsolvable) else None
        if isinstance(reason, PipConflict) and self.own_packages.open(reason.failure.located):
            self._survey_again()
            return True
        is_location = isinstance(error, SourceFailed) and bool(error.location)
        if not (isinstance(reason, CondaConflict) or is_location) and self._hold_python():
            return True
        if isinstance(error, SourceFailed):
            changed = failed_sources.replace_source(draft, self.offers, error, self.survey.allowed())
            if changed and is_location:
                self._survey_again()
            return changed
        if isinstance(reason, CondaConflict | PipConflict | HalvesConflict):
            self.trials.expect_conflicts()
            owned = reason.conda_owned if isinstance(reason, PipConflict) else ()
            if loosen_conda_owned(self.ranking, owned, self.survey.allowed()):
                return True
            clash = clash_of(draft, reason)
            return self._pass_the_date(too_new_in(reason), clash) or self._resolve(clash)
        return isinstance(reason, GaveUp) and self._resolve(Clash(draft.active(reason.platform)), may_block=False)

    def _survey_again(self) -> None:
        apply_known_names(self.draft)
        self.survey.run()

    def _hold_python(self) -> bool:
        """A failed solve tries every Python that is allowed, which is slow, and reports on the least likely."""
        line = self.draft.python
        if len(self.survey.allowed()) < 2 or not self.survey.pythons or any(each.conflict for each in line.changes):
            return False
        python = series(self.survey.likeliest_python())
        self.draft.change(line, python_spec(python), "it suits the most pins")
        return True

    def _pass_the_date(self, releases: Sequence[TooNew], clash: Clash) -> bool:
        """Pin what is needed and came out after `as-of`, unless a bot's bump or another late pin may be the cause."""
        draft, changed = self.draft, False
        given = (line for line in clash.lines if line.kind != "added" and line.spec == line.original.spec)
        if any(self.ranking.of(line) in (Rank.BUMPED_BY_BOT, Rank.LATER_THAN_DATE) for line in given):
            return False
        for release in releases:
            name, manager = release.name, release.manager
            bare: AnyRequest = Request(PipSpec(name)) if manager == "pip" else Request(CondaSpec(name))
            lines = [line for line in draft.active() if (line.spec.manager, line.spec.name) == (manager, name)]
            for line in lines or [draft.add(bare)]:
                if isinstance(line.spec, PipSpec):
                    spec: Requirement = respecified(line.spec, f"=={release.version}")
                else:
                    spec = line.spec.with_constraint(f"=={release.version}")
                if spec not in line.history and not exact_version(line.original.spec):
                    draft.change(line, spec, f"nothing would do by {draft.as_of}, and this is the first that does")
                    changed = True
        return changed

    def _resolve(self, clash: Clash, *, may_block: bool = True) -> bool:
        pythons = self.survey.allowed()
        if self.loosener.loosen(clash, pythons):
            self.has_settled_owners &= not any(line.spec.manager != line.original.spec.manager for line in clash.lines)
            return True
        return may_block and self.draft.priorities.needed is None and self.loosener.block(clash, pythons)

    def _answer_refusal(self, error: InputError) -> bool:
        draft, keys, recipe = self.draft, self.draft.imported.keys, self.trials.recipe()
        if isinstance(error, LibraryForOtherPython):
            python = python_spec(error.pythons[-1])
            if is_new := python != draft.python.spec and python not in draft.python.history:
                draft.change(draft.python, python, error.message)
            return is_new
        if isinstance(error, StubRelease):
            lines = [line for line in draft.named(error.request.spec.name) if isinstance(line.spec, PipSpec)]
            for line in lines:
                draft.change(line, error.replacement, error.message)
            merge_duplicates(draft)
            return bool(lines)
        if key := next((key for key in ("cuda", "cudnn") if key in keys and recipe.where(key) == error.where), ""):
            if not draft.wants_cpu:
                draft.imported.note("dropped", f"{key} {keys.pop(key)}", error.message)
            return key not in keys
        if isinstance(error, Refusal):
            specs = [error.request.spec]
        else:
            specs = [request.spec for request in recipe.conda + recipe.pip if request.origin == error.where]
        if not specs:
            return False
        frameworks = [line for line in draft.active() if is_framework(line.spec) and limit_of(line.spec)]
        return self._resolve(Clash(list(dict.fromkeys([*lines_for(draft, specs), *frameworks]))))


class Relaxer:
    """Changes `imported`, and notes each change there. Nothing is written to the project."""

    def __init__(
        self, context: Context, imported: ImportedRecipe, priorities: Priorities, *, run_code: bool = True
    ) -> None:
        self.context, self.imported, self.priorities, self.run_code = context, imported, priorities, run_code
        self._last: tuple[Offers, str] | None = None
        self._failed: set[tuple[str, str, str]] = set()

    def lock(self, *, tries_dates: bool = True) -> Lock:
        """The lock of the changed recipe, for its platforms or else this machine's.

        Raises the solver's error if no change helps, and without `run_code`, `CodeNotAllowed` at the first source that
        has to be read. Either way the changes so far stay. Without `tries_dates` it is quicker, and may loosen a pin
        where a later release of another package would have done.
        """
        draft = Draft(self.imported, self.priorities)
        try:
            run = _Run(self.context, draft, run_code=self.run_code, tries_dates=tries_dates)
            success = run.lock()
        finally:
            draft.finish()
        if blocked := [line for line in draft.lines if line.state == "blocked"]:
            listed = "".join(f"\n    {line.spec}: {line.changes[-1].why}" for line in blocked)
            raise LinesInTheWay(f"these cannot be locked:{listed}", "correct or remove them", success.lock)
        success.report()
        self._last = run.offers, success.lock.platforms[draft.platform].python.version
        return success.lock

    def after_failed_build(self, error: EnvgenError) -> bool:
        """For an error from installing the latest lock. Says whether `imported` has changed in a way that may help."""
        if not (isinstance(error, SourceFailed) and self._last):
            return False
        if (source := (error.name, error.version, error.location)) in self._failed:
            return False
        self._failed.add(source)
        offers, python = self._last
        draft = Draft(self.imported, self.priorities)
        try:
            return failed_sources.replace_source(draft, offers, error, [python])
        finally:
            draft.finish()
