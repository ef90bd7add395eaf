"""pip's requirements files, and `pip freeze`. Whatever no other format claims is read as one."""

from __future__ import annotations

from envgen.importers.imported_recipe import ImportedRecipe
from envgen.importers.table import ImportFormat, Source


def read(imported: ImportedRecipe, source: Source) -> None:
    imported.add_requirements(source.path, source.text)


FORMAT = ImportFormat("a requirements file", lambda source: True, read, order=100)
