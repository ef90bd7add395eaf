"""What a person last wrote for each pin that a bot has changed since."""

from __future__ import annotations

import contextlib
import tempfile
from collections.abc import Iterable
from pathlib import Path, PurePosixPath

from envgen.errors import InputError
from envgen.formats.text import read_bytes
from envgen.importers import source
from envgen.local_context import LocalContext
from envgen.model.requirements import PipSpec
from envgen.revive.declarations.bounds import specifier_of
from envgen.revive.declarations.known import main_name, pypi_name
from envgen.revive.git import Git, pathspec
from envgen.revive.repository import Repository

_MOST_COMMITS = 300
_LARGEST_FILE = 4 << 20

Specs = dict[str, PipSpec]


class _History:
    def __init__(self, git: Git, root: Path, scratch: Path) -> None:
        self._git, self._root, self._scratch = git, root, scratch
        self._read: dict[tuple[str, bytes], Specs | None] = {}

    def _specs_in(self, name: str, content: bytes) -> Specs | None:
        if (name, content) not in self._read:
            path = self._scratch / name
            path.write_bytes(content)
            self._read[name, content] = None
            with contextlib.suppress(InputError):
                imported = source.read(self._scratch, path, self._scratch)
                specs = [PipSpec(pypi_name(each.spec), specifier=specifier_of(each.spec)) for each in imported.conda]
                specs += [each.spec for each in imported.pip]
                locked = (package for solution in imported.pins.values() for package in solution.pip)
                specs += [PipSpec(package.name, specifier=f"=={package.version}") for package in locked]
                self._read[name, content] = {main_name(spec): spec for spec in specs}
            path.unlink()
        return self._read[name, content]

    def _specs_at(self, revision: str, file: PurePosixPath) -> Specs | None:
        name = f"{revision}:./{file}"
        size = self._git.output("cat-file", "-s", name)
        text = self._git.output("cat-file", "blob", name) if size and int(size) <= _LARGEST_FILE else None
        return None if text is None else self._specs_in(file.name, text.encode("utf-8", "surrogateescape"))

    def add_earlier_pins(self, file: PurePosixPath, found: Specs) -> None:
        commits = self._git.commits([pathspec(file)], _MOST_COMMITS)
        while commits and not commits[-1].is_by_bot:
            commits.pop()
        if not commits:
            return
        now = self._specs_in(file.name, read_bytes(self._root / file, _LARGEST_FILE)) or {}
        committed = self._specs_at("HEAD", file) or {}
        open_names = {name for name, spec in now.items() if committed.get(name) == spec} - set(found)
        for commit in commits:
            after, before = self._specs_at(commit.hash, file), self._specs_at(f"{commit.hash}^", file)
            if after is None or before is None or not open_names:
                return
            changed = {name for name in open_names if before.get(name) != after.get(name)}
            if commit.is_by_bot:
                # A bot may also add a pin, of a package that the person had left to the solver.
                found.update({name: before.get(name) or PipSpec(now[name].name) for name in changed})
            else:
                open_names -= changed


def pins_before_bots(context: LocalContext, repository: Repository, files: Iterable[PurePosixPath]) -> Specs:
    """By main name. With no git, no history or too little time, it is what could be found."""
    found: Specs = {}
    git = Git(context, repository.root)
    with tempfile.TemporaryDirectory() as scratch, git.optional("pins that bots have changed may be missed"):
        history = _History(git, repository.root, Path(scratch).resolve())
        for file in files:
            with contextlib.suppress(InputError):
                history.add_earlier_pins(file, found)
    return found
