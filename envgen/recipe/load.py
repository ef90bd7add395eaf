"""Loads a recipe together with everything that it extends."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any, NamedTuple

from packaging.utils import canonicalize_name

from envgen.errors import InputError, InputErrors, Location, did_you_mean
from envgen.files import display_path
from envgen.model import variables
from envgen.model.recipe import Recipe
from envgen.project import RECIPE_SUFFIXES, Project
from envgen.recipe import inheritance
from envgen.recipe.archspec_section import read_archspec
from envgen.recipe.build_section import read_build
from envgen.recipe.package_indexes_section import read_package_indexes
from envgen.recipe.reader import MAX_INCLUDE_DEPTH, MAX_INCLUDES, RecipeReader
from envgen.recipe.tasks_section import read_tasks

MAX_ERRORS_SHOWN = 50
_REQUESTS = ("conda", "pip", "constraints", "overrides", "build_constraints")


class Loaded(NamedTuple):
    recipe: Recipe
    parents: tuple[Path, ...]
    included: tuple[Path, ...]


def _frozen(key: str, value: Any) -> Any:
    """Order is kept only where it means something, so that reordering a recipe changes no lock."""
    if isinstance(value, dict):
        return value if key == "tasks" else dict(sorted(value.items()))
    if not isinstance(value, list):
        return value
    unique = dict.fromkeys(value)
    if key in _REQUESTS:
        return tuple(sorted(unique, key=lambda request: (request.group, str(request.spec), request.only)))
    return tuple(unique if key in (*inheritance.PRIORITY_ORDER, "checks") else sorted(unique))


class _Loader:
    def __init__(self, project: Project) -> None:
        self.project = project
        self.errors: list[InputError] = []
        self.parents: list[Path] = []
        self.included: list[Path] = []

    def fields(self, chain: tuple[Path, ...], text: str | None = None) -> dict[str, Any]:
        reader = RecipeReader(
            chain[-1],
            self.project.root,
            self.errors,
            {
                "build": read_build,
                "tasks": read_tasks,
                "package-indexes": read_package_indexes,
                "archspec": read_archspec,
            },
        )
        with reader.collecting_errors(display_path(chain[-1])):
            reader.read(text)
        self.included += reader.included
        inherited: dict[str, Any] = {}
        for name in reader.extends:
            with reader.collecting_errors(reader.at(name)):
                parent = self.parent(str(name), chain)
                self.parents.append(parent)
                inherited = inheritance.merged(inherited, self.fields((*chain, parent)))
        inherited.pop("description", None)
        return inheritance.merged(inherited, inheritance.own(reader.fields))

    def parent(self, name: str, chain: tuple[Path, ...]) -> Path:
        builtin = Project.builtin()
        if "/" in name or name.lower().endswith(RECIPE_SUFFIXES):
            found = [chain[-1].parent / name, self.project.root / name]
        else:
            homes = [builtin] if chain[-1].parent == builtin.root / "recipes" else [self.project, builtin]
            found = [path for home in homes if (path := home.find_recipe(name))]
        path = next((path.resolve() for path in found if path.is_file()), None)
        if path is None:
            hint = did_you_mean(name, self.project.recipes() + builtin.recipes(), "`envgen recipes` lists them")
            raise InputError(f"there is no recipe `{name}` to extend", hint)
        if path in chain:
            cycle = " -> ".join(step.stem for step in (*chain[chain.index(path) :], path))
            raise InputError(f"`extends` forms a cycle: {cycle}", "remove one of these `extends`")
        if len(chain) > MAX_INCLUDE_DEPTH or len(self.parents) > MAX_INCLUDES:
            limits = f"{MAX_INCLUDE_DEPTH} levels or {MAX_INCLUDES} files"
            raise InputError(f"`extends` goes past the limit of {limits}", "merge some of the recipes")
        return path


def _contradictions(recipe: Recipe) -> list[InputError]:
    return [
        InputError(f"`{key}` has no meaning beside `cuda: none`", "remove one of them", where=recipe.where(key))
        for key, value in (
            ("cudnn", recipe.cudnn),
            ("nccl", recipe.nccl),
            ("tensorrt", recipe.tensorrt),
            ("cuda-from", recipe.cuda_from),
        )
        if value and recipe.cuda == "none"
    ]


def _wanted_and_left_out(recipe: Recipe) -> list[InputError]:
    return [
        InputError(
            f"`{request.spec.name}` is under both `{key}` and `without` ({recipe.where('without')})",
            "remove one of them; to ignore the versions that packages ask for, use `overrides` alone",
            where=request.origin,
        )
        for key in ("conda", "pip", "overrides")
        for request in getattr(recipe, key)
        if canonicalize_name(request.spec.name) in recipe.without
    ]


def _unknown_groups(recipe: Recipe) -> list[InputError]:
    return [
        InputError(
            f"`{group}` is not a group of this recipe",
            did_you_mean(group, recipe.groups, "define it under `groups`, or remove it from `default-groups`"),
            where=recipe.where("default-groups"),
        )
        for group in recipe.default_groups
        if group not in recipe.groups
    ]


def _file_order(error: InputError) -> tuple[str, int]:
    return (error.where.file, error.where.line) if isinstance(error.where, Location) else (error.where, 0)


def load(project: Project, path: Path, text: str | None = None) -> Loaded:
    """`text` takes the place of what the file holds."""
    loader = _Loader(project)
    fields = inheritance.resolved(loader.fields((Path(os.path.realpath(path)),), text))
    fields["variables"], fields["expanded_variables"] = variables.split(fields.get("variables", {}))
    if fields.get("pins_from") == path.stem:  # It may be inherited from a recipe that the two have in common.
        del fields["pins_from"]
    recipe = Recipe(**{key: _frozen(key, value) for key, value in fields.items()})
    if errors := loader.errors + _contradictions(recipe) + _wanted_and_left_out(recipe) + _unknown_groups(recipe):
        raise InputErrors(sorted(errors, key=_file_order)[:MAX_ERRORS_SHOWN])
    return Loaded(recipe, tuple(loader.parents), tuple(loader.included))
