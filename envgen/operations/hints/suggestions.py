"""Adds to a failed solve what the user may have meant.

Looking names up takes time, so this runs once, on the error that the user is about to see, and never inside a search.
An index is asked only for the requested name and its known counterparts. Spellings come from the channels' own list.
"""

from __future__ import annotations

import contextlib
import re

from packaging.utils import canonicalize_name

from envgen.backends.rattler import specs as conda_specs
from envgen.context import Context
from envgen.errors import InputError, Unsolvable, closest_match
from envgen.importers.relaxing.versions import as_pip
from envgen.model.conflicts import (
    CondaConflict,
    MissingPackage,
    MissingProject,
    PipConflict,
    Relation,
    Suggestion,
)
from envgen.model.recipe import Recipe
from envgen.model.requirements import CondaSpec, PipSpec, Requirement
from envgen.model.versions import series
from envgen.operations.hints.counterparts import Counterpart, counterparts, is_known
from envgen.operations.hints.lookups import Lookups
from envgen.recipe.pypi_names import RecipeKey, pypi_names
from envgen.solve.messages import as_error

_MOST_NAMES = 3
# Among a channel's thousands of names, a shorter one is always a letter away from some other project's.
_SHORTEST_RESPELLED = 5


def _for_conda(asked: Requirement, name: str) -> list[CondaSpec]:
    """The request under another name. To pip, `==11.2` is one release, but it is often meant as a series."""
    if isinstance(asked, CondaSpec):
        return [CondaSpec(name, asked.constraint)]
    as_series = re.sub(r"^==(\d+(?:\.\d+)?)$", r"=\1", asked.specifier)
    specs = []
    for limit in dict.fromkeys((asked.specifier, as_series)):
        with contextlib.suppress(InputError):
            specs.append(conda_specs.parse_strictly(name + limit))
    return specs


def _for_pip(asked: Requirement, name: str) -> list[PipSpec]:
    spec = asked if isinstance(asked, PipSpec) else as_pip(asked)
    return [PipSpec(name, specifier=spec.specifier)] if spec else []


def _suits_cuda(name: str, recipe: Recipe) -> bool:
    """Some projects have a distribution for each CUDA."""
    built_for = re.search(r"-cu(?:da)?(\d\d)x?$", name)
    return not (built_for and recipe.cuda) or recipe.cuda.partition(".")[0] == built_for[1]


def _looked_up(lookups: Lookups, asked: Requirement, other: Counterpart, *, in_any_version: bool) -> Suggestion | None:
    found: Requirement | None = None
    if other.manager == "pip":
        wanted = [PipSpec(other.name)] if in_any_version else _for_pip(asked, other.name)
        found = next(filter(lookups.indexes_have, wanted), None) if _suits_cuda(other.name, lookups.recipe) else None
    elif (name := lookups.conda_spelling(other.name)) and ("conda", name) != (asked.manager, asked.name):
        specs = [CondaSpec(name)] if in_any_version else _for_conda(asked, name)
        found = next(filter(lookups.conda_versions, specs), None)
    is_respelled = other.relation is Relation.SAME_NAME and other.manager == asked.manager
    relation = Relation.SAME_PROJECT if is_respelled else other.relation
    return Suggestion(asked, relation, other.manager, str(found), in_any_version) if found else None


def _same_project(lookups: Lookups, asked: Requirement, *, lacks_name: bool) -> list[Suggestion]:
    """At most one for each half, the request's own first. Other versions help only where the name itself is wrong."""
    others = counterparts(asked)
    if isinstance(asked, CondaSpec) and asked.channel:
        # What a public index has under the name of a team's own package is someone else's.
        others = [each for each in others if each.relation is not Relation.SAME_NAME or each.manager == "conda"]
    found = []
    for manager in sorted(("conda", "pip"), key=lambda each: each != asked.manager):
        attempts = (
            _looked_up(lookups, asked, other, in_any_version=in_any_version)
            for in_any_version in ((False, True) if lacks_name else (False,))
            for other in others
            if other.manager == manager
        )
        found.append(next(filter(None, attempts), None))
    return sorted(filter(None, found), key=lambda each: each.lacks_version)


def _versions_in_name(row: RecipeKey, name: str) -> list[str]:
    """What `cuda11`, `cuda-11.8`, `cuda12x` or `python310` may mean. Without a dot, it may belong anywhere."""
    found = re.fullmatch(rf"(?:{'|'.join(row.names)})-?(\d+(?:-\d+)*)(?:-?x)?", canonicalize_name(name))
    if not found:
        return []
    version = found[1].replace("-", ".")
    return [version, *(f"{version[:i]}.{version[i:]}" for i in range(1, len(version)) if version.isdigit())]


def _recipe_key(lookups: Lookups, asked: Requirement, *, lacks_name: bool) -> list[Suggestion]:
    for row in pypi_names().recipe_keys:
        is_its_package = asked.manager == "conda" and row.packages == (asked.name,)
        in_name = _versions_in_name(row, asked.name) if lacks_name else []
        if is_its_package or not (in_name or canonicalize_name(asked.name) in row.names):
            continue
        if (value := getattr(lookups.recipe, row.key)) not in ("", "none"):
            return [Suggestion(asked, Relation.ALREADY_SET, row.key, value)]
        meant: list[Requirement] = [PipSpec(asked.name, specifier=f"=={each}.*") for each in in_name]
        fitting = [spec for name in row.packages for each in meant or [asked] for spec in _for_conda(each, name)]
        for specs in (fitting, list(map(CondaSpec, row.packages)) if lacks_name else []):
            if versions := [each for spec in specs for each in lookups.conda_versions(spec, for_any_python=True)]:
                newest = max(versions, key=conda_specs.version_key)
                return [Suggestion(asked, Relation.SAME_PROJECT, row.key, series(newest), specs is not fitting)]
    return []


def _spelling(lookups: Lookups, asked: Requirement, *, is_real: bool) -> list[Suggestion]:
    """A name that exists somewhere is taken for a slip only if it is one letter from a popular package's."""
    if is_known(asked.name):
        return []
    close = closest_match(asked.name, pypi_names().popular)
    if not (close or is_real):
        prefixed = (lookups.conda_spelling(prefix + asked.name) for prefix in ("python-", "py-"))
        names = lookups.conda_names if len(asked.name) >= _SHORTEST_RESPELLED else []
        close = next(filter(None, prefixed), "") or closest_match(asked.name, names)
    is_there = close and lookups.conda_versions(CondaSpec(close), for_any_python=True)
    return [Suggestion(asked, Relation.SPELLING, "conda", close)] if is_there else []


def _instead_of(
    lookups: Lookups, asked: Requirement, elsewhere: list[Suggestion], *, lacks_name: bool
) -> list[Suggestion]:
    found = _recipe_key(lookups, asked, lacks_name=lacks_name)
    if found and lacks_name and any(_versions_in_name(row, asked.name) for row in pypi_names().recipe_keys):
        return found + elsewhere  # It is no misspelling, and what an index has under such a name is someone else's.
    if not any(each.key == "python" or each.relation is Relation.ALREADY_SET for each in found):
        found += _same_project(lookups, asked, lacks_name=lacks_name)
    found += elsewhere
    return (_spelling(lookups, asked, is_real=bool(found)) if lacks_name else []) + found


def _for_conda_conflict(context: Context, recipe: Recipe, conflict: CondaConflict) -> list[Suggestion]:
    if not conflict.missing or (request := conflict.requests[0]) not in recipe.conda:
        return []
    others = (each for each in recipe.platforms if each != conflict.platform and request.on(each))
    having = next((each for each in others if Lookups(context, recipe, each).conda_versions(request.spec)), None)
    elsewhere = [Suggestion(request.spec, Relation.OTHER_PLATFORM, "conda", having)] if having else []
    lookups, lacks_name = Lookups(context, recipe, conflict.platform), isinstance(conflict.missing, MissingPackage)
    return _instead_of(lookups, request.spec, elsewhere, lacks_name=lacks_name)


def _for_pip_conflict(context: Context, recipe: Recipe, conflict: PipConflict) -> list[Suggestion]:
    lookups, failure = Lookups(context, recipe, conflict.platform), conflict.failure
    missing = {each.name for each in failure.obstacles if isinstance(each, MissingProject)}
    of_conda = {each.distribution: each for each in conflict.conda_owned}
    own_lines = {request.spec.plain for request in recipe.pip}
    conda_lines = {request.spec for request in recipe.conda}
    found: list[Suggestion] = []
    for spec in [each.spec for each in failure.unmet][:_MOST_NAMES]:
        if owned := of_conda.get(spec.name):
            # Moving it helps only if nothing else in Conda's half brings it.
            is_movable = owned.chains and all(not each.steps and each.root in conda_lines for each in owned.chains)
            if is_movable and lookups.indexes_have(spec):
                found.append(Suggestion(owned.chains[0].root, Relation.KEPT_OUT, "pip", str(spec)))
        elif spec in own_lines:
            found += _instead_of(lookups, spec, [], lacks_name=spec.name in missing)
        else:
            # Another package asks for it, so its name must stay. Conda's package would meet the requirement.
            others = (each for each in counterparts(spec) if pypi_names().are_same(each.name, spec.name))
            on_conda = (_looked_up(lookups, spec, each, in_any_version=False) for each in others)
            found += [each for each in on_conda if each][:1]
    return list(dict.fromkeys(found))


def add_to(error: Unsolvable, context: Context, recipe: Recipe) -> None:
    """If solving the recipe failed for want of a name or version, put what may be meant into the error's hint."""
    conflict = error.reason
    if isinstance(conflict, CondaConflict | PipConflict) and not conflict.too_new:
        if isinstance(conflict, CondaConflict):
            found = _for_conda_conflict(context, recipe, conflict)
        else:
            found = _for_pip_conflict(context, recipe, conflict)
        if found:
            error.hint = as_error(conflict, found).hint
