"""How the repository's own code becomes importable."""

from __future__ import annotations

import contextlib
import os
import re
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from envgen.errors import InputError
from envgen.files import path_from
from envgen.formats.text import read_text
from envgen.importers.imported_recipe import ImportedRecipe
from envgen.install import stamp
from envgen.model.requirements import PipSpec, Request
from envgen.results import Check
from envgen.revive.code import Code
from envgen.revive.declarations.places import PACKAGE_MANIFESTS

# What a folder on the search path cannot give, and how a manifest shows it.
_NEEDS_INSTALLING = {
    "it has extension modules": r"\bext[_-]modules\s*[=\]]|^build-backend\W+(scikit_build_core|mesonpy|maturin)\b",
    "it has commands": r"\bconsole_scripts\b|^\[(project|tool\.poetry)\.scripts\]|[(,\n]\s*scripts\s*=(?!\s*\[\s*\])",
}
# The modules that run when a package is imported, and that give it its version.
_VERSION_MODULES = ("init", "version", "about")
_READS_METADATA = ("pkg_resources.get_distribution", "importlib.metadata.version", "importlib_metadata.version")


def set_search_path(code: Code, imported: ImportedRecipe) -> None:
    folders = (path_from(imported.root, code.repository.root / folder) for folder in code.own.search_path())
    imported.lists["python-path"] = list(folders)
    if PurePosixPath("..") in code.own.search_path():
        why = f"the code imports itself as `{code.repository.root.name}`, so a clone's folder must have that name"
        imported.comments["python-path"] = why
        imported.note("guessed", "the folder above, in python-path", why)


def hidden_modules(code: Code, prefix: Path) -> Iterator[Check]:
    """Installed packages come before the search path."""
    for name, importer in code.own.imported_from_elsewhere():
        files = (site / file for site in stamp.site_packages(prefix) for file in (f"{name}.py", f"{name}/__init__.py"))
        if any(map(os.path.isfile, files)):
            detail = f"{importer} imports {name}, and an installed package hides the repository's own"
            yield Check("code", "warn", detail, "take that package out of the recipe, or run with PYTHONPATH=.")


def _reason_to_install(code: Code) -> str:
    repository, text = code.repository, ""
    for file in repository.paths & set(map(PurePosixPath, PACKAGE_MANIFESTS)):
        with contextlib.suppress(InputError):
            text += re.sub(r"(?m)^\s*#.*", "", read_text(repository.root / file)) + "\n"
    if not re.search(r"(?m)\bsetup\s*\(|^\[(project|tool\.poetry)\]", text):
        return ""
    inits = (file for file in code.files if file.is_central and file.path.stem.strip("_") in _VERSION_MODULES)
    if any(use.name in _READS_METADATA and not use.is_optional for file in inits for use in file.references.uses):
        return "it reads its own version from its installation"
    return next((reason for reason, pattern in _NEEDS_INSTALLING.items() if re.search(pattern, text, re.MULTILINE)), "")


def add_own_package(code: Code, imported: ImportedRecipe) -> bool:
    """Installs the repository in editable mode, if the search path is not enough. Says whether it does."""
    if reason := _reason_to_install(code):
        spec = PipSpec("", location=imported.from_root(code.repository.root), editable=True)
        imported.pip.append(Request(spec))
        imported.note("guessed", spec, f"the repository is installed too, since {reason}")
    return bool(reason)
