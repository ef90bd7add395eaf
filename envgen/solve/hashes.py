"""Holds files against the hashes that a recipe gives."""

from __future__ import annotations

import functools
import hashlib
from collections.abc import Callable, Collection
from pathlib import Path

from envgen.context import Context
from envgen.errors import EnvgenError
from envgen.files import read_chunks
from envgen.lock.graph import Graph
from envgen.model.lock import Solution
from envgen.model.packages import CondaPackage
from envgen.plan.spec import Spec
from envgen.solve.target import Target


def matching(given: Collection[str], sha256: str, fetch: Callable[[], Path]) -> set[str]:
    """Those of the given `algorithm:digest` that a file has. It is fetched only if `sha256` cannot tell."""
    if f"sha256:{sha256}" in given:
        return {f"sha256:{sha256}"}
    algorithms = {each.partition(":")[0] for each in given} - ({"sha256"} if sha256 else set())
    digests = {name: hashlib.new(name, usedforsecurity=False) for name in algorithms}
    for chunk in read_chunks(fetch()) if digests else ():
        for digest in digests.values():
            digest.update(chunk)
    return {f"{name}:{digest.hexdigest()}" for name, digest in digests.items()}.intersection(given)


def check_locked(context: Context, spec: Spec, solution: Solution) -> None:
    """Files are chosen by one line's hashes. This checks every line that gives any, constraints included."""
    graph, target = Graph(solution), Target.of(spec.platform, solution.python, spec.virtual_packages)
    for request in (*spec.pip, *spec.bounds):
        asked = request.spec
        if not (asked.hashes and asked.applies(target.markers) and (package := graph.target(asked))):
            continue
        if isinstance(package, CondaPackage):
            context.report.warn(f"{request.origin}: Conda provides {asked.name}, so its --hash is not checked")
        elif not package.sha256 or not matching(
            asked.hashes, package.sha256, functools.partial(context.sources.packages.fetch, package)
        ):
            message = f"{package.file or package.location} does not have the given --hash"
            raise EnvgenError(message, "check the file, or correct the hash", where=request.origin)
