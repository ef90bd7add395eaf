"""Who needs whom in a solution, across both halves."""

from __future__ import annotations

import dataclasses
from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple, TypeVar

from packaging.utils import canonicalize_name

from envgen.errors import InputError
from envgen.model.chains import Chain, Step
from envgen.model.lock import Solution
from envgen.model.packages import CondaPackage, Package, PipPackage
from envgen.model.requirements import CondaSpec, Manager, PipSpec, Requirement

Key = tuple[Manager, str]
P = TypeVar("P", CondaPackage, PipPackage)


def key_of(package: Package) -> Key:
    return package.manager, package.name


class Edge(NamedTuple):
    """`source` asks for `target` with `spec`. No source: the recipe or the catalog asks."""

    source: Package | None
    spec: Requirement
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

    def target(self, spec: Requirement) -> Package | None:
        if isinstance(spec, CondaSpec):
            return self._conda.get(spec.name)
        return self._by_location.get(spec.location) or self._by_distribution.get(spec.name)

    def _dependencies(self, package: Package, extra: str) -> Sequence[Requirement]:
        if extra:
            return package.extras.get(extra, ())
        return package.depends if isinstance(package, CondaPackage) else package.requires

    def needed_by(self, package: Package) -> list[Package]:
        specs = (spec for extra in ("", *package.extras) for spec in self._dependencies(package, extra))
        return [target for target in map(self.target, specs) if target and target is not package]

    def requirements_of(self, package: Package) -> Iterator[tuple[str, Requirement, Package]]:
        """Each requirement that another locked package meets: its extra or "", itself, and that package."""
        for extra in ("", *package.extras):
            for spec in self._dependencies(package, extra):
                if (target := self.target(spec)) and target is not package:
                    yield extra, spec, target

    def walk(self, roots: Iterable[Requirement]) -> Iterator[Edge]:
        """Every edge reachable from these requests, nearest first."""
        queue: deque[tuple[Edge | None, Requirement]] = deque((None, root) for root in roots)
        seen: set[tuple[Key, str]] = set()
        while queue:
            before, spec = queue.popleft()
            if (target := self.target(spec)) is None:
                continue
            edge = Edge(before.target if before else None, spec, target, before)
            yield edge
            for extra in ("", *spec.extras) if isinstance(spec, PipSpec) else ("",):
                if (key_of(target), extra) not in seen:
                    seen.add((key_of(target), extra))
                    queue.extend((edge, needed) for needed in self._dependencies(target, extra))


def chains_to(graph: Graph, roots: Mapping[Requirement, str], package: Package) -> list[Chain]:
    """For each requirement on a package, the shortest way to it from a request. `roots` says who asked."""
    chains = []
    for edge in (edge for edge in graph.walk(roots) if key_of(edge.target) == key_of(package)):
        steps: list[Step] = []
        while edge.source and edge.before:
            steps.insert(0, Step(edge.source.name, edge.source.version, edge.spec))
            edge = edge.before
        chains.append(Chain(edge.spec, roots[edge.spec], tuple(steps)))
    return list(dict.fromkeys(chains))


def assign_groups(solution: Solution, roots: dict[str, list[Requirement]]) -> Solution:
    """Mark each package that only groups need with those groups. `roots[""]` is always installed."""
    graph = Graph(solution)
    # With no group, no package has any.
    walked = roots if any(roots) else {}
    reach = {group: {key_of(edge.target) for edge in graph.walk(specs)} for group, specs in walked.items()}

    def groups(package: Package) -> tuple[str, ...]:
        found = sorted(group for group, keys in reach.items() if key_of(package) in keys)
        return () if "" in found else tuple(found)

    def marked(package: P) -> P:
        found = groups(package)
        return package if found == package.groups else dataclasses.replace(package, groups=found)

    return dataclasses.replace(solution, conda=tuple(map(marked, solution.conda)), pip=tuple(map(marked, solution.pip)))


def select_groups(solution: Solution, wanted: Iterable[str], known: Iterable[str]) -> Solution:
    """The part of a solution to install: the main packages and those of the wanted groups."""
    chosen = set(wanted)
    if unknown := chosen - set(known):
        have = f"the lock has {', '.join(known)}" if list(known) else "the lock has none"
        raise InputError(f"there is no group `{min(unknown)}`", have)

    def included(package: CondaPackage | PipPackage) -> bool:
        return not package.groups or not chosen.isdisjoint(package.groups)

    left_out = {key_of(package) for package in solution.packages if not included(package)}
    return dataclasses.replace(
        solution,
        conda=tuple(filter(included, solution.conda)),
        pip=tuple(filter(included, solution.pip)),
        stacks=tuple(stack for stack in solution.stacks if (stack.manager, stack.package) not in left_out),
    )
