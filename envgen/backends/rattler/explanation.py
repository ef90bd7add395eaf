"""Reads the tree in which rattler's solver explains why there is no solution."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from envgen.model.conflicts import Dependency
from envgen.model.versions import natural_order

# A line that others refer to has a label, such as `(A)`.
_LINE = re.compile(r"(?P<indent>[\s│├└─]*)(?:\([A-Z]+\d*\) )?(?P<text>.*)")
_RELEASES = re.compile(r"(?P<package>\S+) (?P<versions>.+) would (?P<verb>require|constrain)")
_REQUIREMENT = re.compile(
    r"(?P<constraint>and constrain )?"
    r"(?P<spec>(?P<name>[\w.+-]+).*?)(?P<others> or \d+ other .*?)?, (?P<verdict>(?:for )?which .*)"
)
_NO_CANDIDATES = "for which no candidates"
# Such as by channel priority, which no dependency shows.
_EXCLUDED = " is excluded because "


@dataclass
class _Found:
    versions: set[str] = field(default_factory=set)
    requirements: set[str] = field(default_factory=set)
    has_candidates: bool = False
    is_required: bool = False
    is_partial: bool = False


def _versions(listed: str) -> set[str]:
    """Of `>=1.0,<=1.2 | 1.4`, or of `1.4 py38_0 | ... | py39_0`, which is one version and its builds."""
    first = listed.partition(" | ")[0]
    if " " in first:
        return {first.partition(" ")[0]}
    return set(re.findall(r"\d[\w.!+]*", listed)) or {listed}


def dependencies_in(explanation: str) -> tuple[Dependency, ...]:
    """Empty where they would not tell the cause."""
    if _EXCLUDED in explanation:
        return ()
    found: dict[tuple[str, str, str], _Found] = {}
    above: list[tuple[int, re.Match[str] | None]] = []
    for line in filter(None, map(_LINE.fullmatch, explanation.splitlines())):
        depth = len(line["indent"])
        above = [each for each in above if each[0] < depth]
        if above and (parent := above[-1][1]) and (needed := _REQUIREMENT.fullmatch(line["text"])):
            request = next(releases["package"] for _, releases in above if releases)
            entry = found.setdefault((request, parent["package"], needed["name"]), _Found())
            entry.versions |= _versions(parent["versions"])
            entry.requirements.add(needed["spec"].removesuffix(" *"))
            entry.is_partial |= bool(needed["others"])
            entry.is_required |= parent["verb"] == "require" and not needed["constraint"]
            entry.has_candidates |= not needed["verdict"].startswith(_NO_CANDIDATES)
        above.append((depth, _RELEASES.fullmatch(line["text"])))
    return tuple(
        Dependency(
            package,
            natural_order(each.versions),
            name,
            # The name alone rules nothing out.
            natural_order(each.requirements - {name}) or (name,),
            is_unavailable=not each.has_candidates,
            is_constraint=not each.is_required,
            request=request,
            is_partial=each.is_partial,
        )
        for (request, package, name), each in found.items()
        # It only repeats what a build needs of Python.
        if not (name == "python_abi" and (request, package, "python") in found)
    )
