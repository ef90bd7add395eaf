"""All that a repository says of the environment that it needs."""

from __future__ import annotations

import datetime
import functools
import itertools
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from envgen.context import Context
from envgen.errors import EnvgenError, InputError
from envgen.files import display_path
from envgen.reporting import count, listed
from envgen.revive.code import Code
from envgen.revive.code_date import CodeDate, find_date
from envgen.revive.declarations.choosing import Declared, read_declarations
from envgen.revive.declarations.known import Imports
from envgen.revive.history import CodeHistory
from envgen.revive.pin_dates import PinDates
from envgen.revive.repository import Repository, survey
from envgen.revive.uses import Use
from envgen.solve.dating.history import today
from envgen.solve.dating.python import OLDEST_MINOR
from envgen.solve.dating.rules import rules

_MOSTLY = 0.5


def latest_minor_by(day: datetime.date) -> int:
    """Of the Pythons that had come out by a day."""
    return next(minor for minor in itertools.count(OLDEST_MINOR) if rules().python_release(minor + 1) > day)


@dataclass
class Evidence:
    code: Code
    declared: Declared
    imports: Imports
    history: CodeHistory
    pins: PinDates
    date: CodeDate

    @property
    def winner(self) -> PurePosixPath | None:
        return next((each.file for each in self.declared.sources if each.role == "won"), None)

    @property
    def latest_minor(self) -> int:
        return latest_minor_by(self.date.day)

    @functools.cached_property
    def uses(self) -> list[Use]:
        return self.code.uses(self.latest_minor)

    @functools.cached_property
    def to_install(self) -> list[Use]:
        return self.code.to_install(self.latest_minor)


def _refuse_python2(code: Code) -> None:
    if not code.python2 or (share := code.share_of(code.with_importers(code.python2))) <= _MOSTLY:
        return
    raise EnvgenError(
        f"this code runs only on Python 2, and envgen makes environments for Python 3.{OLDEST_MINOR} and later\n"
        f"    {share:.0%} of it needs Python 2, as at {listed(list(code.python2.values()), 3)}",
        "convert a copy with `2to3 -w .` (in Python up to 3.12), or take a fork for Python 3, and revive that",
    )


def _unopened(repository: Repository) -> str:
    folders = f"{count(len(repository.unopened), 'folder')} not opened ({listed(repository.unopened, 3)})"
    return f"after {len(repository.files):,} files, {folders}; move the data out, or into a hidden folder"


def _warn_of_gaps(context: Context, code: Code) -> None:
    warn, read = context.report.warn, code.read
    if code.python2:
        warn(f"{count(len(code.python2), 'file')} will run only on Python 2: {listed(list(code.python2.values()), 3)}")
    central = [file for file in code.files if file.is_central and file.path not in code.python2]
    if names := [f"{name} ({at})" for file in central for name, at in file.references.python2_names.items()]:
        warn(f"these names exist only in Python 2, so the code fails where it reaches one: {listed(names, 3)}")
    if errors := [file.syntax_error for file in central if file.syntax_error]:
        warn(f"a statement that no Python accepts is passed over at {listed(errors, 3)}")
    for why in dict.fromkeys(why for _, why in read.unread):
        paths = [path for path, each in read.unread if each == why]
        warn(f"{count(len(paths), 'file')} not read ({why}): {listed(paths, 3)}")
    if read.skimmed:
        warn(f"there is much code, so only unindented imports are read from {count(read.skimmed, 'file')}")
    if code.repository.unopened:
        warn(_unopened(code.repository))
    if code.empty_submodules:
        warn(f"{listed(code.empty_submodules)}: empty, until `git submodule update --init` has run")


def gather(context: Context, root: Path, as_of: datetime.date | None, *, wants_cpu: bool) -> Evidence:
    """With `as_of`, that is taken for the code's date. Nothing is run, and nothing is written."""
    repository = survey(root)
    code = Code(repository)
    _refuse_python2(code)
    modules = {use.top_level for use in code.to_install(latest_minor_by(today()))}
    shell_lines = [line for file in code.files for line in file.shell_lines]
    declared = read_declarations(context, repository, modules, shell_lines, wants_cpu=wants_cpu)
    if not (code.files or declared.imported.requests):
        reasons = [
            *([_unopened(repository)] if repository.unopened else []),
            *(f"{each.file}: {each.why}" for each in declared.sources),
            *(f"{p}: {why}" for p, why in code.read.unread),
        ]
        found = "".join(f"\n    {reason}" for reason in reasons[:5])
        message = f"there is no Python code, and no list of packages, in {display_path(root)}{found}"
        raise InputError(message, "give the folder of the repository")
    passed_over = f", passing over {listed(repository.environments, 3)}" if repository.environments else ""
    context.report.note(f"read {count(len(code.files), 'file')} of code{passed_over}")
    _warn_of_gaps(context, code)
    imports, history = Imports(modules), CodeHistory(context, root)
    if history.top not in (None, root) and not any(each.role == "won" for each in declared.sources):
        context.report.warn(f"files above this folder are not read; the repository's top is {history.top}")
    pins = PinDates(context, declared, imports)
    date = CodeDate(as_of, "given", "the day that was asked for") if as_of else find_date(history, code, declared, pins)
    return Evidence(code, declared, imports, history, pins, date)
