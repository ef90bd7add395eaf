"""What solving needs installed in order to read a source's requirements. `install/scratch.py` provides it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Protocol

from envgen.model.interpreter import Interpreter
from envgen.model.lock import Solution
from envgen.model.packages import CondaPackage, PipPackage


class Installer(Protocol):
    def shared_python(self, solution: Solution) -> Interpreter:
        """A Python with nothing but what it needs itself, kept in the cache."""

    def isolated(self, base: Interpreter, packages: Sequence[PipPackage], folder: Path) -> Interpreter:
        """A virtual environment on `base` that sees these packages and no others."""

    def environment(self, solution: Solution, variables: Mapping[str, str], folder: Path) -> Interpreter:
        """A whole environment, in a scratch folder."""

    def conda_tool(self, packages: Sequence[CondaPackage], prefix: Path) -> None:
        """Conda packages alone, with no Python and no scripts."""
