"""Which distributions each Conda build holds, known from opening as few builds as possible.

A build that was not opened is taken to be like an opened one: of the same version if there is one, and otherwise
holding the same distributions at its own version. Once that proves wrong for a package, more of its builds are opened.
"""

from __future__ import annotations

import threading
from collections.abc import Iterable

from packaging.version import Version

from envgen.backends.rattler.records import ChannelRecord
from envgen.formats.metadata import Dependencies
from envgen.model.versions import pip_version
from envgen.solve import provides
from envgen.solve.conda_graph import CondaGraph
from envgen.solve.solver_context import SolverContext
from envgen.solve.target import Target

Held = dict[str, Version]


class CondaContents:
    def __init__(self, solver: SolverContext, graph: CondaGraph, target: Target) -> None:
        self.context = solver.context
        self.channels = solver.channels
        self.graph = graph
        self.target = target
        # How many builds held something other than was expected.
        self.corrections = 0
        self._by_file: dict[str, Held] = {}
        self._by_version: dict[tuple[str, str], Held] = {}
        self._by_name: dict[str, set[str]] = {}
        self._owners: dict[str, set[str]] = {}
        # Packages whose versions, or even whose builds of one version, must each be opened.
        self._versions_differ: set[str] = set()
        self._builds_differ: set[str] = set()
        self._lock = threading.Lock()

    def _expected(self, record: ChannelRecord) -> Held:
        for held in (self._by_file.get(record.file), self._by_version.get((record.name, record.version))):
            if held is not None:
                return held
        return dict.fromkeys(self._by_name.get(record.name, ()), Version(pip_version(record.version)))

    def open(self, records: Iterable[ChannelRecord]) -> None:
        unread = {record.file: record for record in records if record.file not in self._by_file}.values()
        found = provides.held_by(self.context, [self.channels.package(record) for record in unread])
        for record, distributions in zip(unread, found, strict=True):
            name, held = record.name, {name: Version(version) for name, version in distributions.items()}
            self.corrections += held != self._expected(record)
            self._by_name.setdefault(name, set(held))
            if held != self._expected(record):
                differ = self._builds_differ if (name, record.version) in self._by_version else self._versions_differ
                differ.add(name)
            self._by_file[record.file] = self._by_version[name, record.version] = held
            for distribution in held:
                self._owners.setdefault(distribution, set()).add(name)

    def survey(self, distributions: Iterable[str]) -> None:
        """Opens a build of every package, then the oldest and newest of each that holds one of these, or nothing."""
        builds = self.graph.builds
        self.open(each for name in builds if name not in self._by_name for each in builds[name][-1:])
        names = {owner for name in distributions for owner in self._owners.get(name, ())}
        names |= {name for name, held in self._by_name.items() if not held}
        self.open(each for name in sorted(names) for each in (*builds[name][-1:], *builds[name][:1]))

    def owners(self, distribution: str) -> list[str]:
        """The packages known to hold it. Of several in one environment, the first is its owner."""
        with self._lock:
            while unread := [each for name in self._owners.get(distribution, ()) for each in self._unsure(name)]:
                self.open(unread)
            return sorted(self._owners.get(distribution, ()), key=lambda name: (name != distribution, name))

    def _unsure(self, name: str) -> list[ChannelRecord]:
        builds = self.graph.builds[name]
        if name in self._builds_differ:
            return [each for each in builds if each.file not in self._by_file]
        if name in self._versions_differ:
            return list(
                {each.version: each for each in builds if (name, each.version) not in self._by_version}.values()
            )
        return []

    def version(self, record: ChannelRecord, distribution: str) -> Version | None:
        """None if the build does not hold it."""
        return self._expected(record).get(distribution)

    def extras(self, record: ChannelRecord, distribution: str) -> Dependencies:
        metadata = provides.metadata_of(self.context, self.channels.package(record), distribution)
        return Dependencies((), metadata.needs(self.target.markers).extras)
