"""Imports what the code imports, and looks up the names that it uses. None of the repository's code is run."""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from envgen.install import python_path
from envgen.local_context import LocalContext
from envgen.revive.uses import Use
from envgen.system import host
from envgen.verify import import_causes
from envgen.verify.import_process import Fault, Importer

_SCRIPT = Path(import_causes.__file__).parent / "inside" / "resolve_name.py"
MAX_NAMES = 8_000


@dataclass(frozen=True)
class NameFailure:
    use: Use
    fault: Fault

    @property
    def is_absence(self) -> bool:
        """Whether the package loads, and merely lacks the name or the keyword."""
        owner = re.escape(self.use.top_level)
        said = rf"(AttributeError: (module|class) '|TypeError: |\w+Error: No module named '){owner}[.']"
        return bool(re.match(said, self.fault.messages[0])) and self.missing_module != self.use.top_level

    @property
    def missing_module(self) -> str:
        found = re.search(r"No module named '(\w+)'$", self.fault.messages[0].strip())
        return found[1] if found else ""


@dataclass(frozen=True)
class NameCheck:
    passed: tuple[Use, ...] = ()
    failures: tuple[NameFailure, ...] = ()
    # Each module that cannot be imported on this machine, and why.
    excused: tuple[tuple[str, str], ...] = ()
    # Those past `MAX_NAMES`.
    unchecked: tuple[Use, ...] = ()


def _text(use: Use) -> str:
    return f"{use.module}:{use.name[len(use.module) + 1 :]}:{','.join(use.keywords)}"


def _by_text(uses: Iterable[Use]) -> dict[str, Use]:
    """The central imports first."""
    found: dict[str, Use] = {}
    for use in sorted(uses, key=lambda each: (not each.is_central, not each.is_import)):
        if len(found) < MAX_NAMES:
            found.setdefault(_text(use), use)
    return found


def _faults(importer: Importer, uses: Mapping[str, Use]) -> dict[str, Fault | None]:
    """A crash or a hang ends a process. It counts for the rest of that module, and the next process goes on."""
    found: dict[str, Fault | None] = {}
    while waiting := [text for text in uses if text not in found]:
        reached = importer.run(waiting)
        found |= reached
        for text, fault in reached.items():
            if fault and fault.ending != "error":
                found |= {
                    other: fault for other in waiting if other not in found and uses[other].is_under(uses[text].module)
                }
    return found


def check_names(context: LocalContext, prefix: Path, variables: Mapping[str, str], uses: Sequence[Use]) -> NameCheck:
    by_text, importer = _by_text(uses), Importer(context, prefix, variables)
    # The next attempt, `verify` and the user's first run then need not compile the packages again.
    del importer.env["PYTHONDONTWRITEBYTECODE"]
    faults, machine = _faults(importer, by_text), host.probe(context, prefix)
    passed, failures, excused = [], [], {}
    for text, use in by_text.items():
        if not (fault := faults[text]):
            passed.append(use)
        elif reason := import_causes.excuse([use.top_level], fault, machine, importer.env):
            excused[use.top_level] = reason
        else:
            failures.append(NameFailure(use, fault))
    for output in dict.fromkeys(failure.fault.output for failure in failures):
        context.log.info(f"a name failed:\n{output}")
    unchecked = {text: use for use in uses if (text := _text(use)) not in by_text}
    return NameCheck(tuple(passed), tuple(failures), tuple(excused.items()), tuple(unchecked.values()))


def as_command(uses: Sequence[Use], file: Path) -> str:
    """A shell command that fails unless all of these resolve. It reads them from `file`, which is written here."""
    file.write_text("".join(f"{text}\n" for text in _by_text(uses)), "utf-8")
    variables = (f"{name}={value}" for name, value in python_path.WITHOUT_FOLDERS.items())
    return shlex.join([*variables, "python", "-B", str(_SCRIPT), str(file)])
