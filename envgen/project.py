"""Where a project keeps its recipes, locks and environments."""

from __future__ import annotations

import os
import re
from pathlib import Path

from envgen.errors import InputError, did_you_mean
from envgen.files import display_path
from envgen.operating_system import OS

LOCK_FILE = "envgen.lock"
RECIPE_SUFFIXES = (".yml", ".yaml")
_NAME = re.compile(r"\w[\w.+-]{0,99}")


def checked_name(name: str) -> str:
    if not _NAME.fullmatch(name):
        raise InputError(
            f"`{name}` cannot be the name of a recipe",
            "use letters, digits, `-`, `_` and `.`, as in `tf23-cuda10`",
        )
    return name


class Project:
    def __init__(self, root: Path, *, is_explicit: bool = False) -> None:
        self.root = root
        # It was named, not found, so a suggested command has to name it too.
        self.is_explicit = is_explicit

    @classmethod
    def at(cls, root: Path | None) -> Project:
        """The project in this folder; with none, the one that the working directory is in."""
        return cls.find(Path.cwd()) if root is None else cls(root, is_explicit=True)

    @classmethod
    def find(cls, start: Path) -> Project:
        """The nearest folder, from `start` upward, that has recipes or locks; else `start`."""
        for folder in (start, *start.parents):
            project = cls(folder)
            if project.recipes() or project.locks():
                return project
        return cls(start)

    @classmethod
    def builtin(cls) -> Project:
        """The recipes that ship with envgen: inside the wheel, or beside the package in a checkout."""
        package = Path(__file__).resolve().parent
        return cls(package / "builtin" if (package / "builtin").is_dir() else package.parent)

    def _recipe_files(self) -> list[Path]:
        found = sorted(self.root.glob("recipes/*"))
        return [p for p in found if p.suffix.lower() in RECIPE_SUFFIXES and _NAME.fullmatch(p.stem)]

    def recipes(self) -> list[str]:
        return sorted({path.stem for path in self._recipe_files()})

    def locks(self) -> list[str]:
        names = (path.parent.name for path in self.root.glob(f"locks/*/{LOCK_FILE}"))
        return sorted(name for name in names if _NAME.fullmatch(name))

    def environments(self) -> list[str]:
        """Those in the default place."""
        return sorted(path.name for path in self.root.glob(".envgen/[!.]*/"))

    def names(self) -> set[str]:
        return {*self.recipes(), *self.locks(), *self.environments()}

    def has_lock(self, name: str) -> bool:
        return self.lock_file(name).is_file()

    def find_recipe(self, name: str) -> Path | None:
        found = [path for path in self._recipe_files() if path.stem == name]
        if len(found) > 1:
            raise InputError(
                f"{' and '.join(map(display_path, found))} both define `{name}`", "delete or rename one of them"
            )
        return found[0] if found else None

    def recipe_file(self, name: str) -> Path:
        if found := self.find_recipe(checked_name(name)):
            return found
        known = self.recipes() + Project.builtin().recipes()
        raise InputError(
            f"there is no recipe `{name}` in {self.root / 'recipes'}",
            did_you_mean(name, known, f"`envgen recipes` lists them, and `envgen new {name}` writes one"),
        )

    def lock_dir(self, name: str) -> Path:
        return self.root / "locks" / checked_name(name)

    def lock_file(self, name: str) -> Path:
        return self.lock_dir(name) / LOCK_FILE

    def prefix(self, name: str, chosen: Path | None = None) -> Path:
        return chosen or Path(os.path.realpath(self.root / ".envgen" / checked_name(name)))

    def command_line(self, command: str, name: str, prefix: Path | None = None) -> str:
        """A command to suggest, with the options that make it mean this same environment."""
        return OS.command_line(self.command_words(command, name, prefix))

    def command_words(self, command: str, name: str, prefix: Path | None = None) -> list[str]:
        is_elsewhere = self.is_explicit and Project.at(None).root != self.root
        words = ["envgen", "-C", display_path(self.root)] if is_elsewhere else ["envgen"]
        words += [command, name]
        if prefix:
            words += ["--prefix", display_path(prefix)]
        return words
