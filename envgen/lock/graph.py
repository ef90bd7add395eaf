"""Who needs whom in a solution, across both halves."""

from __future__ import annotations

import dataclasses
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from packaging.utils import canonicalize_name

from envgen.errors import InputError
from envgen.formats import matchspec, requirements
from envgen.lock.model import CondaPackage, Package, PipPackage, Solution
from envgen.recipe.model import Manager

Key = tuple[Manager, str]


def key_of(package: Package) -> Key:
    return package.manager, package.name


class Edge(NamedTuple):
    """`source` asks for `target` with `spec`. No source: the recipe or the catalog asks."""

    source: Package | None
    manager: Manager
    spec: str
    target: Package
    # The edge that brought in `source`, with the extra that this one belongs to.
    before: Edge | None


class Graph:
    def __init__(self, solution: Solution) -> None:
        self.solution = solution
        self._conda = {package.name: package for package in solution.conda}
        self._by_distribution: dict[str, Package] = {**solution.owners, **{p.name: p for p in solution.pip}}
        self._by_location = {package.location: package for package in solution.pip if package.location}

    def find(self, name: str) -> list[Package]:
        """The packages that go by a name, in either half."""
        wanted = canonicalize_name(name)
        return [
            package
            for package in self.solution.packages
            if canonicalize_name(package.name) == wanted or self._by_distribution.get(wanted) is package
        ]

    def target(self, manager: Manager, spec: str) -> Package | None:
        if manager == "conda":
            return self._conda.get(matchspec.split(spec).name)
        parsed = requirements.parse_spec(spec)
        return self._by_location.get(parsed.location) or self._by_distribution.get(parsed.name)

    def _needs(self, package: Package, extra: str) -> tuple[Manager, tuple[str, ...]]:
        if not extra:
            return package.manager, package.depends if isinstance(package, CondaPackage) else package.requires
        return "pip", package.extras.get(extra, ())

    def needed_by(self, package: Package) -> list[Package]:
        needs = (self._needs(package, extra) for extra in ("", *package.extras))
        targets = (self.target(manager, spec) for manager, specs in needs for spec in specs)
        return [target for target in targets if target and target is not package]

    def walk(self, roots: Iterable[tuple[Manager, str]]) -> Iterator[Edge]:
        """Every edge reachable from these requests, nearest first."""
        queue: deque[tuple[Edge | None, Manager, str]] = deque((None, *root) for root in roots)
        seen: set[tuple[Key, str]] = set()
        while queue:
            before, manager, spec = queue.popleft()
            if (target := self.target(manager, spec)) is None:
                continue
            yield (edge := Edge(before.target if before else None, manager, spec, target, before))
            for extra in ("", *(requirements.parse_spec(spec).extras if manager == "pip" else ())):
                if (key_of(target), extra) not in seen:
                    seen.add((key_of(target), extra))
                    kind, specs = self._needs(target, extra)
                    queue.extend((edge, kind, needed) for needed in specs)


def chains_to(graph: Graph, roots: Mapping[tuple[Manager, str], str], package: Package) -> list[str]:
    """For each requirement on a package, the shortest way to it from a request. `roots` says who asked."""
    lines = []
    for edge in (edge for edge in graph.walk(roots) if key_of(edge.target) == key_of(package)):
        steps = []
        while edge.source and edge.before:
            steps.append(f"{edge.source.name} {edge.source.version} needs {edge.spec}")
            edge = edge.before
        lines.append(" -> ".join([f"{edge.spec} ({roots[edge.manager, edge.spec]})", *reversed(steps)]))
    return list(dict.fromkeys(lines))


def assign_groups(solution: Solution, roots: dict[str, list[tuple[Manager, str]]]) -> Solution:
    """Mark each package that only groups need with those groups. `roots[""]` is always installed."""
    graph = Graph(solution)
    reach = {group: {key_of(edge.target) for edge in graph.walk(specs)} for group, specs in roots.items()}

    def groups(package: Package) -> tuple[str, ...]:
        found = sorted(group for group, keys in reach.items() if key_of(package) in keys)
        return () if "" in found else tuple(found)

    return dataclasses.replace(
        solution,
        conda=tuple(dataclasses.replace(package, groups=groups(package)) for package in solution.conda),
        pip=tuple(dataclasses.replace(package, groups=groups(package)) for package in solution.pip),
    )


def select_groups(solution: Solution, wanted: Iterable[str], known: Iterable[str]) -> Solution:
    """The part of a solution to install: the main packages and those of the wanted groups."""
    chosen = set(wanted)
    if unknown := chosen - set(known):
        have = f"the lock has {', '.join(known)}" if list(known) else "the lock has none"
        raise InputError(f"there is no group `{min(unknown)}`", have)

    def included(package: CondaPackage | PipPackage) -> bool:
        return not package.groups or not chosen.isdisjoint(package.groups)

    return dataclasses.replace(
        solution, conda=tuple(filter(included, solution.conda)), pip=tuple(filter(included, solution.pip))
    )
