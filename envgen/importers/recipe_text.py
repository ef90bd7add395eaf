"""Writes what was imported as a recipe."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from envgen.formats import yamldoc
from envgen.formats.requirements import Option
from envgen.importers.imported_recipe import ImportedRecipe
from envgen.model.recipe import DEFAULT_CHANNEL, Recipe
from envgen.model.requirements import AnyRequest
from envgen.project import Project
from envgen.recipe.editing import one_line_comment
from envgen.recipe.load import load


def _lines(value: object, comment: str = "") -> list[str]:
    lines = yamldoc.dump(value).removesuffix("\n").split("\n")
    if not comment:
        return lines
    text = f"# {one_line_comment(comment)}"
    return [f"{lines[0]}  {text}"] if len(lines) == 1 else [text, *lines]


def _entries(imported: ImportedRecipe, requests: Sequence[AnyRequest], group: str) -> Iterator[str]:
    for request in dict.fromkeys(each for each in requests if each.group == group):
        entry = {f"sel({request.only})": str(request.spec)} if request.only else str(request.spec)
        yield from _lines([entry], imported.comments.get(request.spec.name, ""))


def _options(imported: ImportedRecipe) -> list[str]:
    """The packages that must come as wheels share a line."""
    options = list(dict.fromkeys(imported.pip_options))
    named = [each for each in options if each.name == "only-binary" and ":" not in each.value]
    shared = [Option("only-binary", ",".join(each.value for each in named))] if named else []
    return [str(each) for each in options if each not in named] + list(map(str, shared))


def _halves(imported: ImportedRecipe, group: str) -> Iterator[str]:
    options = [] if group else _options(imported)
    conda = list(_entries(imported, imported.conda, group))
    pip = [*(_lines(options) if options else ()), *_entries(imported, imported.pip, group)]
    for key, lines in (("conda", conda), ("pip", pip)):
        if lines:
            yield from (f"{key}:", *lines)


def recipe_text(imported: ImportedRecipe, description: str) -> str:
    def keys(values: dict[str, object]) -> list[str]:
        given = ((key, value) for key, value in values.items() if value)
        return [line for key, value in given for line in _lines({key: value}, imported.comments.get(key, ""))]

    channels = imported.channels if imported.channels != [DEFAULT_CHANNEL] else []
    lines = keys({"description": description, **imported.keys, "platforms": imported.platforms, "channels": channels})
    lines += _halves(imported, "")
    if groups := sorted({request.group for request in imported.requests} - {""}):
        lines.append("groups:")
        for group in groups:
            lines.append(f"  {_lines({group: []})[0].removesuffix(' []')}")
            lines += (f"    {line}" for line in _halves(imported, group))
    lines += keys({**imported.lists, "variables": imported.variables})
    if imported.set_aside:
        lines += ["# Left out:", *(f"#   {line}" for line in imported.set_aside)]
    return "".join(f"{line}\n" for line in lines)


def read_back(imported: ImportedRecipe) -> Recipe:
    """The recipe as it would be read from the project's `recipes/`. Nothing is written."""
    # The comment stands for the description, so that an error gives the line that the written recipe has.
    text = f"#\n{recipe_text(imported, '')}"
    return load(Project(imported.root), imported.root / "recipes" / "(draft)", text).recipe
