"""pip lines that the indexes cannot meet on the Pythons that are left."""

from __future__ import annotations

import re
from collections.abc import Sequence

from packaging.version import Version

from envgen.frameworks import catalog
from envgen.importers.names import names
from envgen.importers.relaxing import known_names
from envgen.importers.relaxing.draft import Line, respecified
from envgen.importers.relaxing.ranking import Ranking
from envgen.importers.relaxing.versions import exact_version, named_version
from envgen.model.conflicts import Cause
from envgen.model.requirements import PipSpec
from envgen.model.versions import series
from envgen.recipe.pypi_names import pypi_names


def _for_pythons(pythons: Sequence[str]) -> str:
    ends = dict.fromkeys(map(series, (pythons[0], pythons[-1])))
    return f"Python {' to '.join(ends)}"


class _Repair:
    def __init__(self, ranking: Ranking, line: Line, pythons: Sequence[str]) -> None:
        self.ranking, self.draft, self.offers = ranking, ranking.draft, ranking.offers
        self.line, self.pythons = line, pythons
        self.is_left_to_planning = False

    @property
    def spec(self) -> PipSpec:
        assert isinstance(self.line.spec, PipSpec)
        return self.line.spec

    def is_settled(self) -> bool:
        line = self.line
        if self.is_left_to_planning:
            return True
        return line.state != "active" or line.spec.manager == "conda" or self.offers.on_index(self.spec, self.pythons)

    def _change(self, specifier: str, why: str, name: str = "") -> None:
        self.draft.change(self.line, respecified(self.spec, specifier, name), why)

    def _lack(self) -> str:
        project = self.offers.project(self.spec.name, self.pythons[0])
        if not project.uploads:
            return "no index has it"
        if not (versions := [each for each in project.uploads if self.spec.allows(str(each))]):
            return "the index has no such release"
        if not exact_version(self.spec) and project.listed.not_yanked.isdisjoint(versions):
            return "every such release was yanked"
        causes = {project.excluded[each].cause for each in versions if each in project.excluded}
        if Cause.BUILD_FORBIDDEN in causes or self.spec.name in self.draft.guessed_names:
            return "it has no wheel, and may not be built"
        return f"it has no usable file for {_for_pythons(self.pythons)}"

    def undo_bump(self) -> None:
        if (earlier := self.ranking.before_bot(self.line)) and self.offers.on_index(earlier, self.pythons):
            self.draft.change(self.line, earlier, f"a bot raised it, and {self._lack()}")

    def drop_local_version(self) -> None:
        if "+" in self.spec.specifier:
            self._change(re.sub(r"\+[\w.]+", "", self.spec.specifier), "no index has that build")

    def leave_nightly(self) -> None:
        if not (name := names().nightlies.get(self.spec.name)):
            return
        version, specifier = exact_version(self.spec), self.spec.specifier
        if version:
            specifier = f"=={version.base_version}"
        elif self.draft.as_of and (following := self.offers.first(PipSpec(name), self.pythons, self.draft.as_of)):
            specifier = f"=={following}"
        self._change(specifier, "that daily build is gone, and this is the release that it led to", name)
        if self.draft.wants_cpu:
            known_names.for_cpu(self.draft, self.line)

    def leave_prerelease(self) -> None:
        if (version := exact_version(self.spec)) and version.is_prerelease:
            self._change(f"=={version.base_version}", f"{self._lack()}, and this is the release that it led to")

    def leave_conda_name(self) -> None:
        name = pypi_names().of(self.spec.name)
        if name != self.spec.name and self.offers.project(name).uploads:
            self._change(self.spec.specifier, f"that is Conda's name for {name}", name)

    def leave_library_to_planning(self) -> None:
        """Planning finds the library that suits a framework, in either half. The index's nearest would not."""
        spec, frameworks = self.spec, catalog.frameworks().values()
        owners = (each for each in frameworks if each.library and each.library.package == spec.name)
        if not any(self.draft.named(each.name) for each in owners):
            return
        if (version := exact_version(spec)) in self.offers.project(spec.name).uploads:
            return
        if version and not self.offers.conda_twin(spec, self.pythons):
            self._change("", f"{self._lack()}, so the framework decides on the version")
        self.is_left_to_planning = True

    def move_to_conda(self) -> None:
        """Not for a release that merely has no file for this Python, or that came a little late."""
        project = self.offers.project(self.spec.name)
        allowed = {each: day for each, day in project.uploads.items() if self.spec.allows(str(each))}
        if any(map(self.offers.is_in_time, allowed.values())) and not project.listed.not_yanked.isdisjoint(allowed):
            return
        if exact_version(self.spec) in project.uploads or self.spec.marker:
            return
        if twin := self.offers.conda_twin(self.spec, self.pythons):
            self.draft.change(self.line, twin, "only Conda has a version that fits")

    def pass_the_date(self) -> None:
        """Where the index has deleted its early releases, Conda's first is the closer."""
        spec, why = self.spec, f"nothing usable met it by {self.draft.as_of}, and this is the first that does"
        if not (first := self.offers.first(spec, self.pythons)):
            return
        day = self.offers.project(spec.name).uploads.get(first, "")[:10]
        twin = None if spec.marker else self.offers.first_on_conda(spec, self.pythons, day)
        if twin and (named_version(twin) or first) < first:
            self.draft.change(self.line, twin, why)
        else:
            self._change(f"=={first}", why)

    def take_nearest(self) -> None:
        wanted = named_version(self.spec) or Version("0")
        if found := self.offers.nearest(self.spec.name, wanted, self.pythons):
            self._change(f"=={found[0]}", f"{self._lack()}, and this is the nearest release")

    def give_up(self) -> None:
        if not self.spec.marker and (twin := self.offers.conda_twin(self.spec, self.pythons)):
            self.draft.change(self.line, twin, f"{self._lack()}, and Conda has it")
        else:
            self.draft.give_up(self.line, self._lack())


def settle_pip_line(ranking: Ranking, line: Line, pythons: Sequence[str]) -> None:
    """Each remedy is tried on the outcome of the one before, until the line can be met."""
    repair = _Repair(ranking, line, pythons)
    for remedy in (
        repair.undo_bump,
        repair.drop_local_version,
        repair.leave_nightly,
        repair.leave_prerelease,
        repair.leave_conda_name,
        repair.leave_library_to_planning,
        repair.move_to_conda,
        repair.pass_the_date,
        repair.take_nearest,
        repair.give_up,
    ):
        if repair.is_settled():
            return
        remedy()
