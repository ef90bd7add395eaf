"""Words for a solve that failed: the few requirements that clash, and where each came from."""

from __future__ import annotations

import dataclasses
import itertools
import textwrap
from collections.abc import Callable, Sequence
from typing import TypeVar

from envgen.errors import Unsolvable, did_you_mean
from envgen.lock.graph import Graph, chains_to
from envgen.model.lock import Solution
from envgen.model.packages import CondaPackage, PipPackage
from envgen.model.requirements import AnyRequest, CondaRequest, CondaSpec
from envgen.plan.spec import Spec
from envgen.solve.channels import Channels, CondaProblem
from envgen.solve.pip_half import PipConflict

T = TypeVar("T")
_MOST_LINES = 24
_LOOSEN = "loosen or remove one of these, or move a package to the other half"


def smallest_clash(items: Sequence[T], clashes: Callable[[list[T]], bool]) -> list[T]:
    """A subset that still clashes, and would not without any one member."""
    kept, size = list(items), max(1, len(items) // 2)
    while size:
        start = 0
        while start < len(kept):
            if clashes(without := kept[:start] + kept[start + size :]):
                kept = without
            else:
                start += size
        size //= 2
    return kept


def _listed(requests: Sequence[AnyRequest]) -> str:
    width = max((len(str(request.spec)) for request in requests), default=0)
    return "".join(f"\n    {request.spec!s:{width}}  {request.origin}" for request in requests)


def _quoted(explanation: str) -> str:
    lines = [
        line if len(line) < 400 else f"{line[:400]} ..."
        for line, _ in itertools.groupby(explanation.strip().splitlines())
    ]
    lines = lines if len(lines) <= _MOST_LINES else [*lines[: _MOST_LINES // 2], "...", *lines[-_MOST_LINES // 2 :]]
    return textwrap.indent("\n".join(lines), "    ")


def clashing_requests(channels: Channels, spec: Spec, problem: CondaProblem) -> tuple[list[CondaRequest], str]:
    """The requests that leave this problem with no answer, and the solver's account of just those."""
    bounds = {request.spec for request in spec.conda_bounds}

    def narrowed(requests: list[CondaRequest]) -> CondaProblem:
        chosen = {request.spec for request in requests}
        specs = tuple(text for text in problem.specs if text in chosen)
        constraints = tuple(text for text in problem.constraints if text in chosen or text not in bounds)
        return dataclasses.replace(problem, specs=specs, constraints=constraints, preferred=())

    everything = [*spec.conda, *spec.conda_bounds]
    clash = smallest_clash(everything, lambda requests: not channels.is_solvable(narrowed(requests)))
    try:
        channels.solve(narrowed(clash))
    except Unsolvable as error:
        return clash, error.message
    return clash, ""


def _absence_hint(channels: Channels, platform: str, request: CondaRequest) -> str:
    name = request.spec.name
    versions = sorted({record.version for record in channels.records(platform, [CondaSpec(name)])})
    if not versions:
        otherwise = "check its name; if it is on PyPI, list it under `pip`"
        return f"no channel has `{name}` for {platform}: {did_you_mean(name, channels.names(platform), otherwise)}"
    if channels.records(platform, [request.spec]):
        return _LOOSEN
    shown = versions if len(versions) <= 16 else [*versions[:3], "...", *versions[-12:]]
    return f"for {platform} the channels have {name} {', '.join(map(str, shown))}"


def conda_conflict(channels: Channels, spec: Spec, problem: CondaProblem, complaint: str) -> Unsolvable:
    clash, account = clashing_requests(channels, spec, problem)
    hint = _absence_hint(channels, spec.platform, clash[0]) if len(clash) == 1 else _LOOSEN
    if "__cuda" in account and "__cuda" not in spec.virtual_packages:
        hint = 'this needs a GPU build: set `cuda`, as in `cuda: "12.6"`'
    lead = "cannot be met" if len(clash) == 1 else "conflict"
    return Unsolvable(
        f"the Conda half has no solution for {spec.platform}. {'This' if len(clash) == 1 else 'These'} {lead}:"
        f"{_listed(clash)}\n  The solver says:\n{_quoted(account or complaint)}",
        hint,
    )


def _chains(solution: Solution, requests: Sequence[AnyRequest], name: str) -> list[str]:
    """From a request down to each requirement, in that half, on the Conda package `name`."""
    package = next(package for package in solution.conda if package.name == name)
    return list(map(str, chains_to(Graph(solution), {request.spec: request.origin for request in requests}, package)))


def _block(title: str, lines: Sequence[str]) -> str:
    return f"\n  {title}:" + "".join(f"\n    {line}" for line in lines[:6])


def halves_conflict(
    channels: Channels,
    spec: Spec,
    problem: CondaProblem,
    conda: tuple[CondaPackage, ...],
    overlay: tuple[PipPackage, ...],
    names: Sequence[str],
) -> Unsolvable:
    """pip's half needs versions of these distributions that `problem` shows Conda cannot give."""
    solution = Solution(conda=conda, pip=overlay)
    clash, account = clashing_requests(channels, spec, problem)
    owners = [solution.owners[name].name for name in names if name in solution.owners]
    pip_side = [line for name in owners for line in _chains(solution, spec.pip, name)]
    pip_side += [f"{bound.spec} ({bound.origin})" for bound in spec.bounds if bound.spec.name in names]
    conda_side = [line for name in owners for line in _chains(solution, clash, name)]
    conda_side += [
        f"{r.spec} ({r.origin})" for r in clash if not any(line.startswith(f"{r.spec} (") for line in conda_side)
    ]
    return Unsolvable(
        f"the two halves cannot agree on {' and '.join(names)} for {spec.platform}."
        f"{_block('On the pip side', sorted(pip_side, key=lambda line: not _caps(line)))}"
        f"{_block('On the Conda side', conda_side)}\n  The Conda solver says:\n{_quoted(account)}",
        _LOOSEN,
    )


def _caps(chain: str) -> bool:
    return any(sign in chain.rpartition(" -> ")[2] for sign in ("<", "==", "~="))


def pip_conflict(spec: Spec, conflict: PipConflict, conda: tuple[CondaPackage, ...]) -> PipConflict:
    solution = Solution(conda=conda)
    named = [r for r in (*spec.pip, *spec.bounds) if r.spec.name in conflict.names]
    text = f"the pip half has no solution for {spec.platform}. It concerns:{_listed(named or list(spec.pip))}"
    text += f"\n  The resolver says:\n{_quoted(conflict.message)}"
    for name in (name for name in conflict.names if name in solution.owners):
        owner = solution.owners[name]
        alias = f", which calls itself {owner.provides[name]}" * (owner.provides[name] != owner.version)
        title = f"{name} is Conda's ({owner.name} {owner.version}{alias}), so pip may use only what Conda can give"
        text += _block(title, _chains(solution, spec.conda, owner.name))
    explained = PipConflict(text, conflict.names, older_python_may_do=conflict.older_python_may_do)
    explained.hint = "check the names and `python`; then " + _LOOSEN
    return explained
