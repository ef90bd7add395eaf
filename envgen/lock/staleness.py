"""Whether a lock still answers its recipe. It compares meanings, so comments and spellings do not count."""

from __future__ import annotations

from pathlib import Path

from envgen.backends.rattler import specs as conda_specs
from envgen.errors import InputError
from envgen.files import display_path, sha256_of
from envgen.formats import pyproject, requirements, yamldoc
from envgen.formats.text import read_text
from envgen.lock import generated, schema
from envgen.model.lock import Lock
from envgen.model.recipe import Recipe
from envgen.model.requirements import AnyRequest, CondaSpec, is_url

_REQUEST_FIELDS = ("conda", "pip", "constraints")


def _request_changes(field: str, old: tuple[AnyRequest, ...], new: tuple[AnyRequest, ...]) -> list[str]:
    if old == new:
        return []

    before, after = (
        {(conda_specs.meaning(r.spec) if isinstance(r.spec, CondaSpec) else r.spec, r.group, r.only): r for r in side}
        for side in (old, new)
    )
    added = [f"`{r.spec}` ({r.origin}) is not in the lock" for key, r in after.items() if key not in before]
    return added + [f"`{r.spec}` is no longer asked for" for key, r in before.items() if key not in after]


def recipe_changes(recipe: Recipe, lock: Lock, root: Path) -> list[str]:
    """Each way in which the recipe, or a local package that it names, has moved on from the lock."""
    old, new = ({k.replace("_", "-"): getattr(side, k) for k in schema.RECIPE_FIELDS} for side in (lock.recipe, recipe))
    reasons = [
        f"`{key}` has changed ({recipe.where(key)})"
        for key in sorted({*old, *new} - {*_REQUEST_FIELDS, "platforms"})
        if old.get(key) != new.get(key)
    ]
    if recipe.platforms and set(recipe.platforms) != set(lock.platforms):
        reasons.append(f"`platforms` has changed ({recipe.where('platforms')})")
    for field in _REQUEST_FIELDS:
        reasons += _request_changes(field, getattr(lock.recipe, field), getattr(recipe, field))
    folders = {p.location: p.fingerprint for s in lock.platforms.values() for p in s.pip if p.is_folder}
    return reasons + [
        f"the requirements of `{location}` may have changed"
        for location, fingerprint in folders.items()
        if pyproject.fingerprint(root / location) != fingerprint
    ]


def file_changes(lock: Lock, root: Path) -> list[str]:
    """Local wheels and sdists that are no longer the locked ones."""
    local = {
        package.location: package.sha256
        for solution in lock.platforms.values()
        for package in solution.pip
        if package.location and package.sha256 and not is_url(package.location)
    }
    return [
        f"`{location}` is not the file that was locked"
        for location, sha256 in local.items()
        if not (root / location).is_file() or sha256_of(root / location) != sha256
    ]


def _content(name: str, text: str) -> object:
    if name.endswith(".yml"):
        return yamldoc.parse(text, name)
    return [line.split() for _, line in requirements.logical_lines(text)]


def generated_changes(name: str, lock: Lock, folder: Path) -> list[str]:
    expected = generated.all_files(name, lock)
    reasons = [
        f"{display_path(folder / file)} is left over" for file in generated.present_in(folder) if file not in expected
    ]
    for file, text in expected.items():
        try:
            if _content(file, read_text(folder / file)) != _content(file, text):
                reasons.append(f"{display_path(folder / file)} differs from what the lock gives")
        except InputError:
            reasons.append(f"{display_path(folder / file)} is missing or unreadable")
    return reasons
