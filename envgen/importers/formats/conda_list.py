"""`conda list --export`, the table that plain `conda list` prints, or specs for `conda create --file`."""

from __future__ import annotations

import re

from envgen.errors import at_line
from envgen.files import display_path
from envgen.formats import requirements
from envgen.importers.imported_recipe import ImportedRecipe
from envgen.importers.names import names
from envgen.importers.table import ImportFormat, Source


def recognizes(source: Source) -> bool:
    lines = [line for _, line in requirements.logical_lines(source.text)]
    rows = sum(bool(re.fullmatch(r"[\w.-]+(=[^=<>\s]+=\S+|\s+\d\S*\s+[\w<>.+]+(\s+\S+)?)", line)) for line in lines)
    if any(re.match(rf"({'|'.join(names().conda_only)})\s*=(?!=)", line) for line in lines):
        return True
    return rows * 2 > len(lines) or "conda create --name" in source.text[:300]


def read(imported: ImportedRecipe, source: Source) -> None:
    path, text = source.path, source.text
    for number, line in requirements.logical_lines(text):
        where, columns = at_line(display_path(path), number), line.split()
        if len(columns) in (3, 4) and columns[1][0].isdigit():
            for channel in set(columns[3:]) - {"pypi"}:
                imported.add_channel(channel, where)
            line = "=".join(columns[:3]).replace("=<pip>", "=pypi_0")
        imported.is_export |= bool(re.fullmatch(r"[^=]+=[^=]+=\w+", line))
        imported.add_conda(line, where)


FORMAT = ImportFormat("a conda list", recognizes, read, order=40)
