"""Tries the releases of one suspect in one direction, and says which bound its results call for."""

from __future__ import annotations

from dataclasses import dataclass, field

from packaging.version import Version

from envgen.errors import EnvgenError, Unsolvable
from envgen.fix import bisection
from envgen.fix.bounds import Bound, asking_for, conda_upper_limit, lower_limit, upper_limit
from envgen.fix.candidates import Candidate
from envgen.fix.suspects import Suspect
from envgen.fix.trials import Trial, Trials, compiled_wheels
from envgen.model.recipe import Recipe
from envgen.model.versions import series


@dataclass
class Scan:
    trials: Trials
    # The trial whose first failure is to be cured, and whose other pins are kept where they fit.
    start: Trial
    suspect: Suspect
    group: str
    older: bool
    candidates: list[Candidate] = field(default_factory=list)
    # Those of `candidates` that no other scan covers.
    own: list[Candidate] = field(default_factory=list)
    # None for a release that cannot be locked or installed. The scans of one suspect and direction share this.
    results: dict[Candidate, Trial | None] = field(default_factory=dict)
    # A Conda suspect's, which an upper bound must leave out.
    prereleases: list[str] = field(default_factory=list)

    @property
    def _python(self) -> str:
        return series(self.start.solution.python.version)

    @property
    def _locked(self) -> str:
        """Empty if the suspect is not installed."""
        package = self.suspect.package
        return self._python if self.suspect.name == "python" else package.version if package else ""

    def changes_failure(self, trial: Trial | None) -> bool:
        return trial is not None and not trial.has(self.start.failures[0])

    def _usable(self, candidates: list[Candidate]) -> list[Candidate]:
        return [each for each in candidates if self.results.get(each, True)]

    def next_candidate(self) -> tuple[Candidate, bool] | None:
        """Also says whether it is one of the few that sample all the releases."""
        usable = self._usable(self.own)
        tried = {position for position, each in enumerate(usable) if each in self.results}
        step = bisection.next_step(
            self._locked, [each.version for each in usable], tried, farthest_first=not self.older
        )
        return (usable[step.position], step.is_coarse) if step else None

    def _asking(self, candidate: Candidate, operator: str) -> Recipe:
        python = f">={candidate.python}" if candidate.is_python_open else f"={candidate.python}"
        suspect, recipe = self.suspect, asking_for(self.start.recipe, "python", "conda", python)
        if suspect.name == "python":
            return recipe
        return asking_for(recipe, suspect.name, suspect.manager, operator + candidate.version, self.group)

    def probe(self, candidate: Candidate) -> Trial | None:
        trials, name, pins = self.trials, self.suspect.name, self.start.solution
        trials.begin(name, candidate.version)
        label = f"{name} {candidate.version}"
        if name != "python" and candidate.python != self._python:
            label += f" on Python {candidate.python}{' or later' if candidate.is_python_open else ''}"
        wheels_only = [each for each in compiled_wheels(pins) if each != name]
        if not candidate.is_sdist:
            wheels_only.append(name)
        recipe = self._asking(candidate, "==")
        self.results[candidate] = None
        try:
            trial = trials.run(recipe, trials.lock(recipe, pins, wheels_only), self.start.failures[0])
        except Unsolvable as error:
            trials.show_skipped(label, "it does not fit the other packages or this Python", error)
            self._skip_unfit(candidate, wheels_only)
        except EnvgenError as error:
            trials.show_skipped(label, error.message.partition("\n")[0].rstrip(":"), error)
        else:
            self.results[candidate] = trial
            trials.show(label, trial.outcome if self.changes_failure(trial) else "fails the same way")
        return self.results[candidate]

    def _skip_unfit(self, unfit: Candidate, wheels_only: list[str]) -> None:
        """After a release that does not fit, one solve shows whether none of the untried does, or none beyond it."""
        alike = [each for each in self.candidates if each[1:] == unfit[1:]]
        last_fit = max((position for position, each in enumerate(alike) if self.results.get(each)), default=-1)
        beyond = alike.index(unfit) + 1
        for start in sorted({min(last_fit + 1, beyond), beyond}):
            untried = [each for each in alike[start:] if each not in self.results]
            if len(untried) < 2 or self.suspect.name == "python":
                return
            recipe = self._asking(untried[0], "<=" if self.older else ">=")
            try:
                self.trials.lock(recipe, self.start.solution, wheels_only)
            except EnvgenError as error:
                self.results.update(dict.fromkeys(untried) if isinstance(error, Unsolvable) else {})

    def _open_python_for_skipped(self, good: Candidate) -> bool:
        """A nearer release may have been skipped only because what it needs is not built for its newest Python."""
        nearer = self.candidates[: self.candidates.index(good)]
        skipped = [each for each in nearer if not self.results.get(each, True) and self.suspect.name != "python"]
        opened = {
            each: each._replace(python=good.python, is_python_open=True)
            for each in skipped
            if Version(each.python) > Version(good.python)
        }
        self.candidates = [opened.get(each, each) for each in self.candidates]
        return bool(opened)

    def bisect(self) -> tuple[Candidate | None, Candidate]:
        """Once a release helps: the last that does not, which is None for the locked one, and the nearest that does.

        To help is to change the failure until some release passes, and from then on to pass.
        """
        while True:
            usable = self._usable(self.candidates)
            known = [(position, trial) for position, each in enumerate(usable) if (trial := self.results.get(each))]
            passing = [position for position, trial in known if not trial.failures]
            good = min(passing or (position for position, trial in known if self.changes_failure(trial)))
            if self._open_python_for_skipped(usable[good]):
                continue
            bad = max((position for position, _ in known if position < good), default=-1)
            if good == bad + 1:
                return usable[bad] if bad >= 0 else None, usable[good]
            versions = [self._locked, *(each.version for each in usable)][bad + 1 : good + 2]
            self.probe(usable[bad + bisection.between(versions)])

    def _reason(self, bad: Candidate | None, good: Candidate) -> str:
        """It names the release nearest to the bound that fails as the locked one does."""
        name, failure = self.suspect.name, self.start.failures[0]
        tried = (each for each in self.candidates[: self.candidates.index(good)] if self.results.get(each))
        version = [self._locked, *(each.version for each in tried if not self.changes_failure(self.results[each]))][-1]
        also = f" ({bad.version} fails otherwise)" if bad and bad.version != version else ""
        return f"with {name} {version}{also}, {failure}" if version else f"without {name}{also}, {failure}"

    def bound(self, bad: Candidate | None, good: Candidate) -> Bound:
        name, reason = self.suspect.name, self._reason(bad, good)
        if not self.older:
            return Bound(name, self.suspect.manager, ">=", lower_limit(good.version), reason)
        # Releases that could not be tried stay outside the bound.
        nearer = [
            each.version for each in self.candidates[: self.candidates.index(good)] if each.version != good.version
        ]
        if above := nearer[-1] if nearer else self.suspect.below or self._locked:
            is_conda = self.suspect.manager == "conda"
            limit = (
                conda_upper_limit(good.version, above, self.prereleases)
                if is_conda
                else upper_limit(good.version, above)
            )
            return Bound(name, self.suspect.manager, "<", limit, reason)
        return Bound(name, self.suspect.manager, "", "", reason)

    def python_bounds(self, good: Candidate) -> list[Bound]:
        """One if the release needs an older Python than the locked one."""
        trial = self.results[good]
        assert trial
        if self.suspect.name == "python" or (python := series(trial.solution.python.version)) == self._python:
            return []
        major, minor = python.split(".")
        reason = f"{self.suspect.name} {good.version} is not built for a later Python"
        return [Bound("python", "conda", "<", f"{major}.{int(minor) + 1}", reason)]
