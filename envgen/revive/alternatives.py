"""What to try after an attempt has failed."""

from __future__ import annotations

import dataclasses
import datetime
from collections.abc import Callable, Collection, Iterator
from pathlib import Path, PurePosixPath

from envgen.errors import Location
from envgen.model.requirements import PipSpec
from envgen.revive import standard_library
from envgen.revive.addresses import has_addresses
from envgen.revive.attempts import Attempt
from envgen.revive.capping import Caps, capped_date
from envgen.revive.code_date import CodeDate
from envgen.revive.declarations import places
from envgen.revive.declarations.known import is_conda_framework, main_name
from envgen.revive.drafting import Choice
from envgen.revive.evidence import Evidence
from envgen.revive.name_check import NameFailure
from envgen.revive.removals import tightest_of
from envgen.revive.uses import Use
from envgen.solve.dating.history import today
from envgen.verify import import_causes
from envgen.verify.import_rules import system_libraries

# Each is applied to the best attempt so far.
Alternative = tuple[str, Callable[[Attempt], Choice]]

_DAY = datetime.timedelta(days=1)
_STEPS = {"half a year": 183 * _DAY, "a year": 365 * _DAY, "two years": 730 * _DAY, "three years": 1095 * _DAY}
_NEAR = 365
# The oldest day on which the index has a stack for Python 3.6.
_EARLIEST = datetime.date(2017, 2, 15)


def package_of(attempt: Attempt, failure: NameFailure) -> str:
    """By its main name. Empty if no package gives the module."""
    given = attempt.draft.provided.distributions
    return next((main_name(PipSpec(name)) for module, name in given.items() if failure.use.is_under(module)), "")


def completed(evidence: Evidence, attempt: Attempt, prefix: Path) -> Choice:
    """Its choice, with the modules and shared libraries that it turned out to lack. `prefix` holds the attempt."""
    choice, outcome = attempt.choice, attempt.outcome
    if outcome is None:
        return choice
    lacking = {each.missing_module: each.use.where for each in outcome.fixable}
    libraries = dict(choice.libraries)
    outputs = {import_causes.missing_library(each.fault): each.fault.output for each in outcome.fixable}
    if outcome.command:
        lacking[outcome.command.missing_module] = Location("the check")
    for first, output in outputs.items():
        for library in import_causes.libraries_to_add(first, output, prefix) if first else ():
            if package := system_libraries().package_of(library):
                libraries[library] = package
    provided = attempt.draft.provided
    # A later pin can lead to another release of the package that was expected to bring one.
    not_brought = provided.indirect - {*attempt.solution.owners, *(package.name for package in attempt.solution.pip)}
    known = {module for module, name in provided.distributions.items() if name not in not_brought}
    known |= {"", *(each.module for each in provided.missing)}
    known |= {use.name for use in choice.modules}
    modules = [
        Use(module, module, where, is_import=True, is_central=False)
        for module, where in lacking.items()
        if not (
            module in known or evidence.code.own.has_file_named(module) or standard_library.is_ever_standard(module)
        )
    ]
    return dataclasses.replace(choice, modules=(*choice.modules, *modules), libraries=tuple(libraries.items()))


def _at(date: CodeDate) -> Alternative:
    return f"as of {date.day}, {date.why}", lambda best: dataclasses.replace(best.choice, date=date)


def _other_dates(evidence: Evidence, start: CodeDate, *, is_serious: bool, has_environment: bool) -> Iterator[CodeDate]:
    def dated(day: datetime.date, why: str) -> CodeDate:
        return CodeDate(min(max(day, _EARLIEST), today()), "medium", why)

    code = evidence.date
    dates = [code]
    if declared_on := evidence.winner and evidence.history.last_change(evidence.winner):
        dates.append(dated(declared_on, "the last change to the declaration"))
    fault = "the check fails" if has_environment else "nothing installs"
    earlier = [dated(start.day - span, f"{words} before {start.day}, where {fault}") for words, span in _STEPS.items()]
    later = [dated(code.day + span, f"{words} after {code.day}, where {fault}") for words, span in _STEPS.items()]
    if has_environment:
        # The code may have been written against a release that had yet to come out.
        dates += earlier + later[: 1 if code.certainty == "high" else None]
    else:
        # Indexes and channels lose their oldest files first.
        dates += later[:2] + earlier + later[2:]
    seen = {start.day}
    for date in dates:
        if date.day not in seen and (is_serious or date == code or abs(date.day - start.day).days <= _NEAR):
            seen.add(date.day)
            yield date


def _unpinning(*, absent: bool, among: Collection[str] | None = None) -> Callable[[Attempt], Choice]:
    """The packages that load and lack a name if `absent`, and else those that do not load."""

    def change(best: Attempt) -> Choice:
        failures = [each for each in best.outcome.fixable if each.use.is_central] if best.outcome else []
        names = {package_of(best, each) for each in failures if each.is_absence == absent} - {""}
        names = {name for name in names if among is None or name in among}
        return dataclasses.replace(best.choice, unpinned=best.choice.unpinned | names)

    return change


def _pinned_by_documents(evidence: Evidence) -> set[str]:
    """A README's versions are seldom kept up to date."""
    origins = ((each.spec, getattr(each.origin, "file", "")) for each in evidence.declared.imported.requests)
    return {main_name(spec) for spec, file in origins if places.form_of(PurePosixPath(Path(file).name)) == "document"}


def _changing(label: str, **changes: object) -> Alternative:
    return label, lambda best: dataclasses.replace(best.choice, **changes)


def alternatives(evidence: Evidence, caps: Caps, first: Attempt) -> Iterator[Alternative]:
    """The likeliest first. A fault in a small part of the code is no reason to move far, or to unpin what imports."""
    start, is_serious = first.choice.date, first.outcome is None or first.outcome.is_serious
    if first.error and has_addresses(first.draft.imported):
        yield _changing("without the repository's own addresses", uses_addresses=False)
    if first.draft.installs_itself and first.error:
        yield _changing("without installing the repository", installs_itself=False)
    fails_to_load = not first.outcome or first.outcome.command or not all(f.is_absence for f in first.outcome.fixable)
    if fails_to_load and any(is_conda_framework(request.spec) for request in first.draft.imported.conda):
        yield _changing("with the frameworks from pip", frameworks_from_pip=True)
    if evidence.declared.before_bots:
        yield _changing("with the pins as they were before bots changed them", undoes_bots=True)
    if caps.doubtful and is_serious:
        every = tightest_of((*caps.usual, *caps.doubtful))
        yield _changing("with every bound that the code calls for", caps=every, date=capped_date(evidence, every))
    if caps.usual and is_serious:
        yield _changing("without the bounds that the code calls for", caps=(), date=capped_date(evidence, ()))
    if evidence.declared.python_hint and is_serious:
        yield _changing("with the Python of the day", takes_python_hint=False)
    among = None if is_serious else _pinned_by_documents(evidence)
    yield "without the pins of packages that lack a name", _unpinning(absent=True, among=among)
    not_importing = "without the pins of packages that do not import", _unpinning(absent=False)
    if not is_serious:
        yield not_importing
    if start.certainty != "given":
        yield from map(_at, _other_dates(evidence, start, is_serious=is_serious, has_environment=not first.error))
    yield not_importing
