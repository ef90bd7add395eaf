"""The names of the packages that come from a URL or path. They may be private, so no index is asked for them."""

from __future__ import annotations

import contextlib
import dataclasses
from collections.abc import Iterator
from pathlib import Path

from packaging.utils import canonicalize_name

from envgen.errors import InputError
from envgen.formats import pyproject, requirements
from envgen.model.recipe import Recipe
from envgen.model.requirements import PipSpec, is_url
from envgen.solve.target import Target


def _is_certain(spec: PipSpec, target: Target) -> bool:
    """Whichever Python is chosen in the end."""
    return bool(spec.location) and not spec.depends_on_python and spec.applies(target.markers)


def _declared_in(folder: Path, target: Target) -> Iterator[PipSpec]:
    """A folder's own name and its requirements by URL, as far as its `pyproject.toml` has them."""
    # A file that is not valid is reported when the folder is read.
    with contextlib.suppress(InputError, OSError):
        project = pyproject.table(folder, "project")
        yield PipSpec(canonicalize_name(str(project.get("name", ""))))
        lines = project.get("dependencies")
        for line in lines if isinstance(lines, list) else ():
            if "@" in str(line) and _is_certain(spec := requirements.parse_spec(str(line)), target):
                yield spec


def certain(root: Path, recipe: Recipe, target: Target) -> set[str]:
    """Those that are known before any source is built or fetched. `root` is the project's."""
    requests, overrides = (
        [each.spec for each in lines if each.on(target.platform) and _is_certain(each.spec, target)]
        for lines in (recipe.pip, recipe.overrides)
    )
    replaced = {*recipe.without, *(each.spec.name for each in recipe.overrides)}
    # One that is built without isolation is read last, and until then the rest must do without its requirements.
    read_first = (spec for spec in requests if spec.name not in recipe.no_build_isolation)
    folders = (root / spec.location for spec in read_first if not is_url(spec.location))
    declared = (spec for folder in folders for spec in _declared_in(folder, target) if spec.name not in replaced)
    return {spec.name for spec in (*requests, *overrides, *declared)} - {""}


def without_locations(recipe: Recipe) -> Recipe:
    """For a search that is meant to find an index's release of such a name."""
    return dataclasses.replace(
        recipe,
        pip=tuple(each for each in recipe.pip if not each.spec.location),
        overrides=tuple(each for each in recipe.overrides if not each.spec.location),
    )
