"""The complete search for a Conda half that the pip half agrees with, on one Python series.

uv resolves pip's requirements together with a slice of the Conda graph. All outside the slice is taken to be
possible, so if uv finds no solution there is none. One that it finds is put to rattler. If rattler refuses, the
packages in its refusal join the slice with all their versions. So rounds are spent on names, not on versions.
"""

from __future__ import annotations

import dataclasses
from collections.abc import Collection, Iterator, Sequence

from envgen.backends.problems import NoSolution
from envgen.backends.rattler.records import ChannelRecord
from envgen.model.conflicts import GaveUp, OnlyOlderWheels
from envgen.reporting import count
from envgen.solve.conda_contents import CondaContents
from envgen.solve.conda_slice import CondaSlice, Extent, Route
from envgen.solve.joint_index import JointIndex
from envgen.solve.messages import as_error
from envgen.solve.overlay import Overlay, OverlayRequest, ResolutionFailed
from envgen.solve.pip_half import PipHalf

MAX_ROUNDS = 200


class Search:
    def __init__(
        self, contents: CondaContents, pip: PipHalf, request: OverlayRequest, start: Sequence[ChannelRecord]
    ) -> None:
        """`start` is Conda's own best solution, and `request` has what to stay close to."""
        self.contents, self.graph, self.pip, self.request = contents, contents.graph, pip, request
        self.log = contents.context.log
        self.present = {record.name for record in start}
        self.extent = Extent()
        self.with_extras: set[str] = set()
        contents.open(start)

    def run(self, rounds: Iterator[int]) -> tuple[list[ChannelRecord], Overlay] | None:
        """None if there is no solution. Raises `ResolutionFailed` where the request says to step down."""
        while (number := next(rounds)) <= MAX_ROUNDS:
            self.log.info(
                f"solve round {number}: pip resolves with {count(len(self.extent.packages), 'Conda package')}"
            )
            conda = CondaSlice(self.contents, self._within_bounds(), self.extent)
            index = JointIndex(conda, self.present, self.request, self.with_extras, self.pip.candidates.overrides)
            before = self.extent.size, self.contents.corrections
            try:
                overlay = self.pip.resolve(dataclasses.replace(self.request, provided=index))
            except ResolutionFailed as error:
                if any(isinstance(obstacle, OnlyOlderWheels) for obstacle in error.failure.obstacles):
                    raise
                # A package that no solution has had yet may hold what pip lacks.
                self.contents.survey({*index.blamed, *(spec.name for spec in self.request.constraints)})
                if self.contents.corrections == before[1]:
                    return None
                continue
            if records := self._confirm(index, overlay):
                return records, overlay
            if (self.extent.size, self.contents.corrections) == before:
                raise as_error(GaveUp(self.graph.problem.platform, "uv and rattler disagree on what Conda can give"))
        raise as_error(GaveUp(self.graph.problem.platform, f"the halves did not agree in {MAX_ROUNDS} rounds"))

    def _confirm(self, index: JointIndex, overlay: Overlay) -> list[ChannelRecord] | None:
        """A Conda half that goes with the overlay. Failing that, the slice is widened."""
        try:
            records = self.contents.channels.solve(self.graph.problem, self._fitting(index, overlay))
        except NoSolution as error:
            size = self.extent.size
            self._widen(error.names, overlay.demands)
            if self.extent.size == size:
                self._widen(self.graph.builds, overlay.demands)
            return None
        self.contents.open(records)
        names = {record.name for record in records}
        missing = {record.name for record, _ in index.taken.values()} - names
        for name in sorted(missing):
            if (route := Route(name, *self.graph.ways_to(name, names))) not in self.extent.routes:
                self.extent.routes.append(route)
            self._widen((name, *route.entries), overlay.demands)
        # The builds may not hold what they were taken to.
        fitting = {record.file for record in self._fitting(index, overlay)}
        return records if not missing and all(record.file in fitting for record in records) else None

    def _widen(self, packages: Collection[str], distributions: Collection[str]) -> None:
        extent = self.extent
        extent.packages |= self.graph.builds.keys() & packages
        extent.distributions |= {name for name in distributions if extent.packages & {*self.contents.owners(name)}}

    def _within_bounds(self) -> dict[str, list[ChannelRecord]]:
        """pip's constraints hold for what Conda provides, whether or not pip needs it."""
        builds = dict(self.graph.builds)
        for spec in self.request.constraints:
            for owner in self.contents.owners(spec.name):
                held = ((record, self.contents.version(record, spec.name)) for record in builds[owner])
                builds[owner] = [record for record, version in held if version is None or spec.allows(str(version))]
        return builds

    def _fitting(self, index: JointIndex, overlay: Overlay) -> list[ChannelRecord]:
        """The builds that the overlay can live with. Among those, rattler is free to choose."""
        builds = self._within_bounds()
        for name, specs in overlay.demands.items():
            source, chosen = index.taken.get(name, (None, None))
            for owner in self.contents.owners(name):
                held = [(record, self.contents.version(record, name)) for record in builds[owner]]
                if source is None or owner != source.name:
                    builds[owner] = [record for record, version in held if version is None]
                    continue
                # What an extra requires is known for the chosen version alone.
                builds[owner] = [
                    record
                    for record, version in held
                    if version and all(version == chosen if s.extras else s.allows(str(version)) for s in specs)
                ]
                break
        for route, entry in index.entries.items():
            builds[entry] = list(filter(route.is_taken_by, builds[entry]))
        return [record for records in builds.values() for record in records]
