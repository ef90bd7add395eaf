"""Turns the pip resolver's answer into an overlay, or into the reasons why there is none."""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping

from envgen.backends.problems import NoSolution
from envgen.errors import EnvgenError
from envgen.formats.metadata import Dependencies
from envgen.model.conflicts import (
    Located,
    ResolverFailure,
)
from envgen.model.requirements import PipSpec
from envgen.solve import pip_failure, placeholder_releases, stub_releases
from envgen.solve.overlay import Overlay
from envgen.solve.pip_candidates import Edge, PipCandidates
from envgen.solve.releases import Release


def _changed(candidates: PipCandidates, name: str, version: str, extras: set[str]) -> dict[str, str]:
    """What a chosen distribution declares, itself or in these extras, that the recipe overrides or leaves out."""
    declared = (candidates.overrides.replacements and candidates.declared_needs(name, version)) or Dependencies()
    return candidates.overrides.changed_among(spec for extra in ("", *extras) for spec in declared.of(extra))


def _notes_on(candidates: PipCandidates, release: Release) -> list[str]:
    notes = [*placeholder_releases.notes_on(candidates.releases, release), *stub_releases.notes_on(release)]
    if release.link.yanked:
        notes.append(f"{release.name} {release.version} is yanked, and kept because it is pinned")
    if candidates.passed_over.get(release.name) == release.version:
        notes.append(f"{release.name} {release.version} has a wheel; newer releases would have to be built")
    return notes


def overlay_of(candidates: PipCandidates, chosen: Mapping[str, str], edges: list[Edge]) -> Overlay:
    used: dict[str, dict[str, list[PipSpec]]] = {}
    demands: dict[str, list[PipSpec]] = {}
    for asker, extra, spec in edges:
        demands.setdefault(spec.name, []).append(spec.plain)
        used.setdefault(asker, {}).setdefault(extra, []).append(spec.plain)
    listed = {name: {extra: tuple(specs) for extra, specs in by.items()} for name, by in used.items()}
    changed = {
        name: _changed(candidates, name, chosen[name], {extra for spec in demands[name] for extra in spec.extras})
        for name in demands.keys() & chosen.keys()
    }
    packages, builds, notes, undated = [], {}, [], []
    for name in sorted(demands.keys() - candidates.owned.keys()):
        if release := candidates.release(name, chosen):
            package = candidates.releases.package(release)
            package = dataclasses.replace(package, isolated=package.is_wheel or candidates.is_isolated(name))
            notes += _notes_on(candidates, release)
            if not release.link.uploaded:
                undated.append(name)
        elif direct := candidates.direct(name):
            package = direct
        else:
            raise EnvgenError(f"the resolver left out {name}", "try the other --engine")
        extras = dict(listed.get(name, {}))
        requires = extras.pop("", ())
        packages.append(
            dataclasses.replace(package, requires=requires, extras=extras, overridden=changed.get(name, {}))
        )
        if not package.is_wheel and (source := candidates.sources.get(package.location or package.file)):
            builds[name] = source.build_requires
    provided = {name: extras for name, extras in listed.items() if name in candidates.owned}
    of_conda = {name: found for name, found in changed.items() if name in candidates.owned}
    return Overlay(tuple(packages), builds, provided, demands, tuple(notes), tuple(undated), of_conda)


def _located(candidates: PipCandidates, spec: PipSpec) -> Located:
    package = candidates.located[spec.location]
    needs = candidates.overridden_needs(package.name, package.version) or Dependencies()
    return Located(package.name, spec.location, tuple(s for extra in ("", *spec.extras) for s in needs.of(extra)))


def failure_of(candidates: PipCandidates, error: NoSolution) -> ResolverFailure:
    """The resolver's reasoning, and why releases that exist were never shown to it."""
    names = sorted(
        error.names & {*candidates.asked_for, *candidates.owned, *(p.name for p in candidates.located.values())}
    )
    asked = (*candidates.request.roots, *candidates.request.constraints)
    from_indexes = [name for name in names if name in candidates.asked_for]
    obstacles, older = pip_failure.obstacles(candidates.releases, from_indexes, asked)
    located = tuple(
        _located(candidates, spec) for spec in candidates.request.roots if spec.location in candidates.located
    )
    involved = tuple(each for each in located if each.name in names)
    read = [*candidates.known_needs, *((package.name, package.version) for package in candidates.located.values())]
    needs = {key: found for key in read if key[0] in names and (found := candidates.overridden_needs(*key))}
    of_conda = {name: candidates.request.provided.versions(name) for name in names if name in candidates.owned}
    trace = pip_failure.Trace(candidates.roots(), candidates.request.constraints, names, needs)
    unmet = trace.unmet(candidates.releases, from_indexes, of_conda)
    return ResolverFailure(tuple(names), error.message, obstacles, older, involved, trace.dependencies, unmet)
