"""Whether the two halves load together, whichever is imported first.

The first file to need a shared library such as libstdc++ decides which copy the whole process gets.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from envgen.install.contents import Contents
from envgen.install.inside import elf
from envgen.install.inside.libraries import COMPILER_RUNTIMES, OTHER_SHARED
from envgen.local_context import LocalContext
from envgen.results import Check
from envgen.verify.probing import ProbeTarget, ask, error_summary

_NAME = "load order"
_LIBRARY = re.compile(r"lib/.*\.so(\.[\d.]+)?")


def _libraries(prefix: Path, files: Iterable[str]) -> list[elf.Library]:
    """The smallest first."""
    paths = [prefix / file for file in files if _LIBRARY.fullmatch(file)]
    plain = [path for path in paths if path.is_file() and not path.is_symlink()]
    found = (elf.read(str(path)) for path in sorted(plain, key=lambda path: (path.stat().st_size, path)))
    return [library for library in found if library]


def _first_users(libraries: list[elf.Library], names: Iterable[str]) -> Iterator[str]:
    """For each name, one file in site-packages that links it."""
    for name in names:
        yield from [each.path for each in libraries if name in each.needed and "/site-packages/" in each.path][:1]


def _problems(name: str, own: Path, copies: dict[str, str], libraries: list[elf.Library]) -> Iterator[str]:
    """`copies` has each copy that was loaded, and after which file. What no copy has is not a matter of order."""
    versions = {path: found.versions if (found := elf.read(path)) else set() for path in (str(own), *copies)}
    available = set().union(*versions.values())
    for path, first in copies.items():
        for library in libraries:
            if lacking := library.needed_versions.get(name, set()) & available - versions[path]:
                yield f"after {first}, {name} is {path}, which lacks the {max(lacking)} that {library.path} needs"
                break


def check(context: LocalContext, prefix: Path, target: ProbeTarget, restore_command: str) -> list[Check]:
    """Nothing where the environment has none of those libraries, or no wheel links one."""
    names = [name for name in COMPILER_RUNTIMES + OTHER_SHARED if (prefix / "lib" / name).is_file()]
    contents = Contents(prefix)
    wheels = [_libraries(prefix, each.files) for each in contents.overlay] if names else []
    if not (firsts := [path for libraries in wheels for path in _first_users(libraries, names)]):
        return []
    conda = _libraries(prefix, (file for record in contents.conda.values() for file in record.files))
    firsts = list(dict.fromkeys([*firsts, *_first_users(conda, names)]))
    answer = ask(context, target, None, ["first_loads"], {"files": firsts, "libraries": names})["first_loads"]
    if "error" in answer:
        return [Check(_NAME, "fail", error_summary(answer["error"]))]
    copies: dict[str, dict[str, str]] = defaultdict(dict)
    for first, loaded in answer["result"].items():
        for name, path in loaded.items():
            copies[name].setdefault(path, first)
    everything = conda + [library for libraries in wheels for library in libraries]
    problems = [each for name in copies for each in _problems(name, prefix / "lib" / name, copies[name], everything)]
    if problems:
        hint = f"run `{restore_command} --repair`, and see that LD_PRELOAD names no older copy"
        return [Check(_NAME, "fail", "; ".join(problems).replace(f"{prefix}/", ""), hint)]
    return [Check(_NAME, "ok", f"either half may be the first to load {', '.join(sorted(copies)) or 'a library'}")]
