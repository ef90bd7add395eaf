"""Works out, ahead of the solvers, which version each package should be preferred in.

Every package is given a version by the demands on it so far, which brings new packages and demands, until nothing
changes. There is no backtracking: the outcome is only a set of preferences, and the solvers have the last word.
"""

from __future__ import annotations

import dataclasses
import datetime
import functools
import itertools
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from packaging.version import Version

from envgen.model.lock import Solution
from envgen.model.requirements import Requirement
from envgen.solve.dating import choosing
from envgen.solve.dating.choosing import Suiting
from envgen.solve.dating.eras import Era, HeldRelease, eras_of
from envgen.solve.dating.needs import Asked, Needs, has_upper_limit
from envgen.solve.dating.plug_ins import Host, era_as_plug_in, hosts_among
from envgen.solve.dating.project import Project, version_of
from envgen.solve.dating.projects import Projects
from envgen.solve.dating.rules import rules

_MAX_ROUNDS = 30
_LATE = datetime.timedelta(days=180)


@dataclass(frozen=True)
class Dating:
    eras: dict[Project, Era] = field(default_factory=dict)
    # The version to prefer for each package that is dated and not locked, nearest to the recipe first.
    preferred: dict[Project, Version] = field(default_factory=dict)
    # The packages with an era that the demands on them leave a choice of series for, locked or not.
    movable: tuple[Project, ...] = ()
    # Those whose own era has no wheel or build for the target.
    substituted: frozenset[str] = frozenset()
    # The requested packages that have nothing to do with an old release, with the version that each can have.
    unrelated: dict[Project, Version] = field(default_factory=dict)

    @property
    def pip_versions(self) -> dict[str, str]:
        """With Conda's too, in case one of its packages passes to pip."""
        return {project.distribution: str(version) for project, version in self.preferred.items()}

    @property
    def old_names(self) -> set[str]:
        return {project.distribution for project, era in self.eras.items() if not era.origin.holder_is_current}

    @property
    def calls_for_builds(self) -> bool:
        return any(project.has_source(version) for project, version in self.preferred.items())

    def is_met_by(self, solution: Solution) -> bool:
        present = {(package.manager, package.name): version_of(package) for package in solution.packages}
        return all(
            present.get((each.manager, each.name), version) == version for each, version in self.preferred.items()
        )

    @property
    def held(self) -> list[HeldRelease]:
        """Earliest first, without those that only a current package holds back."""
        eras = sorted(self.eras.values(), key=lambda era: era.order)
        return list(dict.fromkeys(era.origin for era in eras if not era.origin.holder_is_current))


class _Decision(NamedTuple):
    version: Version | None
    # What it would have with no date, where that shows whether it is held back.
    newest: Version | None = None
    plug_in: Era | None = None
    is_preferred: bool = False
    is_substitute: bool = False
    # Set for a substitute that is so much later that what needs it may not work with it.
    late_from: datetime.date | None = None


class _State(NamedTuple):
    versions: dict[Project, Version]
    newest: dict[Project, Version]
    plug_ins: dict[Project, Era]
    # The first day of the release that stands in for each contemporary that the target cannot have.
    substitutes: dict[Project, datetime.date]

    def after(self, decisions: Mapping[Project, _Decision]) -> _State:
        """A plug-in stays one, since its dated release may no longer show why."""
        return _State(
            {project: each.version for project, each in decisions.items() if each.version},
            {project: each.newest for project, each in decisions.items() if each.newest},
            self.plug_ins | {project: each.plug_in for project, each in decisions.items() if each.plug_in},
            self.substitutes | {project: each.late_from for project, each in decisions.items() if each.late_from},
        )


class _Round(NamedTuple):
    """What follows from one state."""

    needs: Needs
    eras: Mapping[Project, Era]
    hosts: tuple[Host, ...]
    versions: Mapping[Project, Version]
    # The versions that will not move: those that the recipe holds back, and the locked ones.
    fixed: Mapping[Project, Version]

    def specs(self, project: Project) -> tuple[Requirement, ...]:
        return tuple(dict.fromkeys(spec for _, spec in self.needs.demands[project]))


def _is_movable(project: Project, needs: Needs, versions: Mapping[Project, Version]) -> bool:
    history, specs = project.history, [spec for _, spec in needs.demands[project]]
    later = itertools.takewhile(lambda each: history.follows(each, versions[project]), history.versions)
    return any(project.is_offered(each) and choosing.allowed(project, specs, each) for each in later)


class Forecast:
    def __init__(
        self, projects: Projects, asked: Asked, locked: Mapping[Project, Version], *, may_build: bool = True
    ) -> None:
        self._projects = projects
        self._asked = asked
        self._locked = locked
        self._newest = functools.cache(choosing.newest)
        self._of_era = functools.cache(functools.partial(choosing.of_era, may_build=may_build))
        self._as_plug_in = functools.cache(era_as_plug_in)

    def run(self) -> Dating:
        state = _State({}, {}, {}, {})
        for _ in range(_MAX_ROUNDS):
            needs = Needs(self._projects, self._asked, state.versions)
            eras = eras_of(needs, state.versions, state.newest, state.plug_ins, state.substitutes)
            held = {project: state.newest[project] for project, era in eras.items() if era.is_held_by_recipe}
            fixed = held | self._kept(needs)
            hosts = hosts_among(eras, needs, state.versions, fixed)
            decisions = self._decide_all(_Round(needs, eras, hosts, state.versions, fixed))
            if (following := state.after(decisions)) == state:
                break
            state = following
        versions = state.versions
        # Once locked, a dated package that also has a bound looks as if it were held back in its own right.
        kept = {each for each in versions if each in self._locked and not decisions[each].is_preferred}
        dated = (each for each in versions if each in eras and (eras[each].parent or each in kept))
        dating = Dating(
            eras,
            {project: version for project, version in versions.items() if decisions[project].is_preferred},
            tuple(each for each in dated if _is_movable(each, needs, versions)),
            frozenset(each.name for each in decisions if decisions[each].is_substitute or each in state.substitutes),
            {each: versions[each] for each in versions if each in needs.requested and each not in eras},
        )
        return dataclasses.replace(dating, preferred=dating.preferred | self._within_limits(needs, dating))

    def _within_limits(self, needs: Needs, dating: Dating) -> dict[Project, Version]:
        """Versions that spare a second solve for the limits that any old release is taken to need."""
        found = {}
        days = [release.day for release in dating.held if release.day]
        for limit, project in itertools.product(rules().limits, needs.demands):
            applies = limit.module and any(map(limit.covers, days))
            if applies and project.distribution == limit.package.name and project not in self._locked:
                specs = (limit.package, *(spec for _, spec in needs.demands[project]))
                if version := self._newest(project, specs):
                    found[project] = version
        return found

    def _kept(self, needs: Needs) -> dict[Project, Version]:
        """The locked versions that the recipe still allows."""
        locked = ((project, self._locked[project]) for project in needs.demands if project in self._locked)
        return {each: version for each, version in locked if choosing.allowed(each, needs.own_specs(each), version)}

    def _decide_all(self, now: _Round) -> dict[Project, _Decision]:
        """Those that may have to fetch something are decided together. For the others, threads would only cost time."""
        decide, projects = functools.partial(self._decide, now), now.needs.demands
        slow = [each for each in projects if now.hosts or not (each in self._locked or each.solved_version)]
        workers = self._projects.solver.context.sources.workers
        decided = dict(zip(slow, workers.map(decide, slow, workers=16), strict=True))
        return {each: decided.get(each) or decide(each) for each in projects}

    def _decide(self, now: _Round, project: Project) -> _Decision:
        era, locked = now.eras.get(project), self._locked.get(project)
        if locked and choosing.allowed(project, now.specs(project), locked):
            return _Decision(locked, locked, None if era else self._plug_in(now, project, locked))
        return self._dated(now, project, era) if era and era.parent else self._undated(now, project)

    def _newest_allowed(self, now: _Round, project: Project) -> Version | None:
        if project.solved_version and choosing.allowed(project, now.specs(project), project.solved_version):
            return project.solved_version
        return self._newest(project, now.specs(project)) or self._newest(project, now.needs.own_specs(project))

    def _plug_in(self, now: _Round, project: Project, version: Version) -> Era | None:
        """A release that is held back itself can only be a plug-in of an earlier one."""
        era = now.eras.get(project)
        hosts = tuple(host for host in now.hosts if era is None or host.era.order < era.order)
        return self._as_plug_in(project, version, hosts, is_requested=project in now.needs.requested)

    def _undated(self, now: _Round, project: Project) -> _Decision:
        if (version := self._newest_allowed(now, project)) is None:
            return _Decision(None)
        own = now.needs.own_specs(project)
        has_choice = (
            now.hosts and not project.is_never_dated and (not own or choosing.has_choice(project, own, version))
        )
        plug_in = self._plug_in(now, project, version) if has_choice else None
        # Left to itself, the resolver might take its newest, and give up the dated package that limits it.
        limits = [spec for asker, spec in now.needs.demands[project] if asker in now.eras and has_upper_limit(spec)]
        is_limited = bool(limits) and not choosing.allowed(project, limits, project.history.versions[0])
        return _Decision(version, version, plug_in, is_preferred=is_limited and project.is_built(version))

    def _dated(self, now: _Round, project: Project, era: Era) -> _Decision:
        used_with = filter(None, (era.parent, era.origin.project))
        suiting = Suiting(
            frozenset((each, version) for each, version in now.fixed.items() if each is not project),
            frozenset((each, now.versions[each]) for each in used_with if each in now.versions),
        )
        pick = self._of_era(project, era.day, now.specs(project), suiting)
        if pick.version is None:
            # A package with no era may ask for more than an old one allows. It is then the one that has to move.
            of_old = (spec for asker, spec in now.needs.demands[project] if asker is None or asker in now.eras)
            pick = self._of_era(project, era.day, tuple(dict.fromkeys(of_old)), suiting)
        start = project.history.current_from(pick.version) if pick.version and pick.is_substitute else None
        is_limited = any(map(has_upper_limit, now.needs.own_specs(project)))
        return _Decision(
            pick.version or self._newest_allowed(now, project),
            self._newest_allowed(now, project) if is_limited else None,
            is_preferred=pick.version is not None,
            is_substitute=pick.is_substitute,
            late_from=start if start and era.day and start > era.day + _LATE else None,
        )
