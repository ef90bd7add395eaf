"""Starts to read the Conda packages that will probably be chosen, while the solver works.

Each package is given its best build for the Python, with no regard to the others. A wrong guess costs one request.
"""

from __future__ import annotations

import contextlib
import functools
import threading
from collections.abc import Iterator, Sequence

from envgen.backends.problems import CondaProblem
from envgen.backends.rattler import specs as conda_specs
from envgen.backends.rattler.records import ChannelRecord
from envgen.model.requirements import CondaSpec
from envgen.model.versions import series
from envgen.solve import provides
from envgen.solve.solver_context import SolverContext

# A server that takes no range requests sends the whole file.
_LARGEST_GUESS = 16 << 20


def _needs_python(record: ChannelRecord) -> bool:
    return any(spec.name == "python" for spec in record.depends)


def _suits(record: ChannelRecord, python: ChannelRecord) -> bool:
    """Newer builds name their Python only through `python_abi`."""
    own = series(python.version)
    for_abi = (spec for spec in record.depends if spec.name == "python_abi")
    return record.runs_on(python.version) and all(conda_specs.allows(spec, own) for spec in for_abi)


def likeliest(builds: Sequence[ChannelRecord], python: ChannelRecord | None) -> ChannelRecord | None:
    ranked = sorted(builds, key=lambda record: record.rank, reverse=True)
    return next((record for record in ranked if python is None or _suits(record, python)), None)


class _Guess:
    def __init__(self, solver: SolverContext, problem: CondaProblem) -> None:
        self._context, self._channels, self._problem = solver.context, solver.channels, problem
        self.is_over = threading.Event()

    def _builds(self, specs: Sequence[CondaSpec]) -> dict[str, list[ChannelRecord]]:
        found: dict[str, list[ChannelRecord]] = {}
        for record in self._channels.peek(self._problem.platform, specs):
            found.setdefault(record.name, []).append(record)
        for limit in (each for each in self._problem.constraints if each.name in found):
            found[limit.name] = [record for record in found[limit.name] if record.matches(limit)]
        return found

    def _read(self, record: ChannelRecord) -> None:
        if not self.is_over.is_set():
            provides.metadata_folders(self._context, record.to_package(record.sha256))

    def run(self) -> None:
        limits = [spec for spec in (*self._problem.specs, *self._problem.constraints) if spec.name == "python"]
        pythons = self._builds(limits).get("python", [])
        python = likeliest([record for record in pythons if all(map(record.matches, limits))], None)
        specs, seen = {spec.name: spec for spec in self._problem.specs}, {"python"}
        while python and specs and not self.is_over.is_set():
            seen.update(specs)
            best = (likeliest(builds, python) for builds in self._builds(list(specs.values())).values())
            # A metapackage may lead to Python code, and a native library seldom does.
            chosen = [record for record in best if record and (record.subdir == "noarch" or _needs_python(record))]
            cheap = [each for each in filter(_needs_python, chosen) if each.sha256 and 0 < each.size <= _LARGEST_GUESS]
            for record in cheap:
                self._context.sources.ahead.start(functools.partial(self._read, record))
            specs = {spec.name: spec for record in chosen for spec in record.depends if spec.name not in seen}


@contextlib.contextmanager
def meanwhile(solver: SolverContext, problem: CondaProblem) -> Iterator[None]:
    """An earlier lock has had its packages read, and `as-of` takes others than the best."""
    guess = _Guess(solver, problem)
    if not (problem.preferred or solver.recipe.as_of or solver.channels.has_answer(problem)):
        solver.context.sources.ahead.start(guess.run)
    try:
        yield
    finally:
        guess.is_over.set()
