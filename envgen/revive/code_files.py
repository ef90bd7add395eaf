"""Reads a repository's modules, scripts and notebooks, within limits that keep a huge one quick."""

from __future__ import annotations

import contextlib
import functools
import re
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from envgen.errors import InputError, Location, at_line
from envgen.files import display_path
from envgen.formats import python_source
from envgen.formats.text import read_text
from envgen.revive.notebooks import Notebook, read_notebook
from envgen.revive.references import References, find_references
from envgen.revive.repository import Repository

MAX_CODE_FILES = 10_000
# Of the code beyond this much, only the imports are read.
MAX_PARSED_BYTES = 4 << 20
_MAX_SCRIPT_BYTES, _MAX_NOTEBOOK_BYTES, _MAX_BYTES_IN_ALL = 1 << 20, 64 << 20, 512 << 20
_SIDE_FOLDER = re.compile(
    r"(?i)(unit_?)?test(s|ing)?|examples?|samples|demos?|benchmarks?|contrib|tools|misc|docs?|tutorials?"
    r"|third[-_]?party|3rd[-_]?party|externals?|_?vendor(ed)?|deprecated|legacy|old|archived?"
)
# Where a script may have no suffix.
_SCRIPT_FOLDERS = ("", "bin", "scripts")
_TEST_FILE = re.compile(r"test_.*|.*_tests?|conftest")
# They package or document the project, and need tools that its code does not.
_TOOLING = re.compile(
    r"(.*/)?(setup|ez_setup|versioneer|noxfile|fabfile)\.py|docs?/(.*/)?(conf|autogen)\.py|build/lib.*"
)


@dataclass
class CodeFile:
    path: PurePosixPath
    size: int
    references: References
    is_central: bool
    python2: Location | None = None
    async_as_name: Location | None = None
    notebook: Notebook | None = None
    shell_lines: list[tuple[Location, str]] = field(default_factory=list)
    syntax_error: Location | None = None
    # Whether some of it was read for its imports alone.
    is_skimmed: bool = False


@dataclass
class CodeFiles:
    files: list[CodeFile] = field(default_factory=list)
    # Each with the reason.
    unread: list[tuple[PurePosixPath, str]] = field(default_factory=list)

    @property
    def skimmed(self) -> int:
        return sum(file.is_skimmed for file in self.files)


def is_tooling(path: PurePosixPath) -> bool:
    return bool(_TOOLING.fullmatch(str(path)))


def _is_code(repository: Repository, path: PurePosixPath) -> bool:
    if path.suffix or path.parent.name not in _SCRIPT_FOLDERS:
        return path.suffix in (".py", ".ipynb")
    with contextlib.suppress(OSError), (repository.root / path).open("rb") as file:
        return bool(re.match(rb"#!.*\bpython", file.readline(200)))
    return False


def _is_aside(path: PurePosixPath) -> bool:
    return any(map(_SIDE_FOLDER.fullmatch, path.parts[:-1])) or bool(_TEST_FILE.fullmatch(path.stem))


def _central(paths: list[PurePosixPath]) -> set[PurePosixPath]:
    """Notebooks are central only where they outnumber the modules, and examples only where there is nothing else."""
    main = [path for path in paths if not _is_aside(path)]
    main = main if any(path.stem != "__init__" for path in main) else paths
    modules = [path for path in main if path.suffix != ".ipynb"]
    return set(modules if 2 * len(modules) > len(main) else main)


def read_script(repository: Repository, path: PurePosixPath, *, is_central: bool, skim: bool = False) -> CodeFile:
    text = read_text(repository.root / path, _MAX_SCRIPT_BYTES)
    parsed = python_source.Parsed(python_source.only_imports(text)) if skim else python_source.parse(text)
    locate = functools.cache(functools.partial(at_line, display_path(repository.root / path)))
    lines = (parsed.python2_line, parsed.async_line, parsed.broken_line)
    python2, async_as_name, broken = (locate(line) if line else None for line in lines)
    references = find_references([(parsed.tree, locate)])
    return CodeFile(
        path, len(text), references, is_central, python2, async_as_name, syntax_error=broken, is_skimmed=skim
    )


def _cells_to_parse(notebook: Notebook) -> set[int]:
    """As many as hold no more code than a script may. A syntax tree takes hundreds of times the memory of its text."""
    numbers, room = set(), _MAX_SCRIPT_BYTES
    for number, text in notebook.code:
        if len(text) <= room:
            numbers.add(number)
            room -= len(text)
    return numbers


def _read_notebook(repository: Repository, path: PurePosixPath, *, is_central: bool, skim: bool) -> CodeFile:
    if (notebook := read_notebook(read_text(repository.root / path, _MAX_NOTEBOOK_BYTES))) is None:
        raise InputError("is not a notebook")
    label = display_path(repository.root / path)

    def at_cell(number: int, line: int = 0) -> Location:
        return Location(f"{label}, cell {number}")

    in_full = set() if skim else _cells_to_parse(notebook)
    cells = {
        n: python_source.parse(text) if n in in_full else python_source.Parsed(python_source.only_imports(text))
        for n, text in notebook.code
    }
    return CodeFile(
        path,
        sum(len(text) for _, text in notebook.code),
        find_references([(cell.tree, functools.partial(at_cell, number)) for number, cell in cells.items()]),
        is_central,
        next((at_cell(number) for number, cell in cells.items() if cell.python2_line), None),
        next((at_cell(number) for number, cell in cells.items() if cell.async_line), None),
        notebook,
        [(at_cell(number), line) for number, line in notebook.shell_lines],
        is_skimmed=len(in_full) < len(cells),
    )


def _add_defined_names(repository: Repository, files: list[CodeFile]) -> None:
    """To the skimmed modules that an import may mean. Their names tell them from other people's packages."""
    imported = {use.top_level for file in files for use in file.references.uses}
    for file in files:
        path = repository.root / file.path
        module = path.parent.name if path.name == "__init__.py" else path.stem
        if file.is_skimmed and path.suffix == ".py" and module in imported:
            with contextlib.suppress(InputError):
                file.references.defined |= python_source.top_level_names(read_text(path, _MAX_SCRIPT_BYTES))


def read_code_files(repository: Repository) -> CodeFiles:
    paths = [path for path in repository.files if _is_code(repository, path) and not is_tooling(path)]
    central, found = _central(paths), CodeFiles()
    parsed_bytes = all_bytes = 0
    too_much = f"past the limit of {MAX_CODE_FILES:,} files or {_MAX_BYTES_IN_ALL >> 20} MiB of code"
    for number, path in enumerate(sorted(paths, key=lambda each: each not in central)):
        if number >= MAX_CODE_FILES or all_bytes > _MAX_BYTES_IN_ALL:
            found.unread.append((path, too_much))
            continue
        read, skim = _read_notebook if path.suffix == ".ipynb" else read_script, parsed_bytes > MAX_PARSED_BYTES
        try:
            found.files.append(read(repository, path, is_central=path in central, skim=skim))
        except InputError as error:
            found.unread.append((path, f"it {error.message}"))
            continue
        parsed_bytes += found.files[-1].size
        all_bytes += (repository.root / path).stat().st_size
    _add_defined_names(repository, found.files)
    return found
