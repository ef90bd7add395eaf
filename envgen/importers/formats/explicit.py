"""conda's `@EXPLICIT` list."""

from __future__ import annotations

import re

from envgen.errors import at_line
from envgen.files import display_path
from envgen.importers.imported_recipe import ImportedRecipe
from envgen.importers.pinned import split_package_url
from envgen.importers.table import ImportFormat, Source


def recognizes(source: Source) -> bool:
    return bool(re.search(r"(?m)^\s*@EXPLICIT\s*$", source.text))


def read(imported: ImportedRecipe, source: Source) -> None:
    path, text = source.path, source.text
    imported.is_export = True
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        where = at_line(display_path(path), number)
        if line.startswith("# pip "):
            imported.add_pip(line.removeprefix("# pip "), where, path.parent)
        elif parts := None if line.startswith("#") else split_package_url(line):
            imported.add_channel(parts[0], where)
            imported.add_conda("=".join(parts[2:]), where)
        elif line and not line.startswith(("#", "@EXPLICIT")):
            imported.put_aside("unreadable", line, "not the URL of a Conda package", where)


FORMAT = ImportFormat("an explicit list", recognizes, read, order=30)
