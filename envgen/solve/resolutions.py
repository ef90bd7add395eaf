"""The pip resolver's earlier answers.

It sees nothing but its problem and the candidate index. So an answer is kept with all that the index was asked, and
holds for as long as the index, read afresh, would say the same to each of those questions.
"""

from __future__ import annotations

import contextlib
import json
from collections.abc import Callable

from envgen.backends.problems import PipProblem
from envgen.cache import SOLVER_NOTES
from envgen.context import Context
from envgen.files import digest
from envgen.formats.metadata import Dependencies
from envgen.solve.candidate_index import Candidates, metadata_text
from envgen.version import __version__

# One lock may pose the same problem several times, as it reads sdists, or for each platform.
_MOST_KEPT = 4


class _Recorded:
    """`said` is in the order of the answers, so a question comes after all that can have led to it."""

    def __init__(self, candidates: Candidates) -> None:
        self._candidates = candidates
        self.said: list[tuple[str, str, str]] = []

    def versions(self, name: str) -> dict[str, bool]:
        found = self._candidates.versions(name)
        self.said.append((name, "", digest(json.dumps(found))[:32]))
        return found

    def needs(self, name: str, version: str) -> Dependencies | None:
        found = self._candidates.needs(name, version)
        self.said.append((name, version, digest(metadata_text(name, version, found))[:32]))
        return found

    def still_says(self, name: str, version: str, answer: str) -> bool:
        if version:
            self.needs(name, version)
        else:
            self.versions(name)
        return self.said[-1][2] == answer


def _key(resolver: str, problem: PipProblem) -> tuple[str, ...]:
    specs = [list(map(str, each)) for each in (problem.requirements, problem.constraints)]
    return "resolutions", __version__, resolver, json.dumps([specs, dict(problem.preferred), problem.prereleases])


def stored_or_resolved(
    context: Context,
    resolver: str,
    problem: PipProblem,
    candidates: Candidates,
    resolve: Callable[[Candidates], dict[str, str]],
) -> dict[str, str]:
    """`resolver` names the program exactly. If it is empty, nothing is kept."""
    if not resolver:
        return resolve(candidates)
    key = _key(resolver, problem)
    stored = context.cache.get(*key, folder=SOLVER_NOTES) or []
    for earlier in stored:
        asking_again = _Recorded(candidates)
        if all(asking_again.still_says(*each) for each in earlier["said"]):
            context.log.info("pip's answer is in the cache, and nothing that led to it has changed")
            return dict(earlier["chosen"])
    recorded = _Recorded(candidates)
    chosen = resolve(recorded)
    with contextlib.suppress(OSError):
        answers = [{"said": list(recorded.said), "chosen": chosen}, *stored]
        context.cache.put(answers[:_MOST_KEPT], *key, folder=SOLVER_NOTES)
    return chosen
