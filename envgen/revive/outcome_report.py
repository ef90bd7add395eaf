"""What is said of an attempt, and of the checks in it."""

from __future__ import annotations

import textwrap
from collections.abc import Iterator, Sequence

from envgen.reporting import count, listed
from envgen.results import Check, Status
from envgen.revive.attempts import Attempt, Outcome
from envgen.revive.name_check import MAX_NAMES, NameFailure
from envgen.revive.providers.adding import Missing

_NAME = "code"
_MOST_CHECKS = 12


def _error_of(failure: NameFailure) -> str:
    return textwrap.shorten(failure.fault.messages[0], 200, placeholder="...")


def _by_error(failures: Sequence[NameFailure]) -> list[NameFailure]:
    """The first of each kind."""
    found: dict[str, NameFailure] = {}
    for failure in failures:
        found.setdefault(_error_of(failure), failure)
    return list(found.values())


def outcome_of(attempt: Attempt) -> str:
    if attempt.outcome is None:
        message = attempt.error.message if attempt.error else ""
        return textwrap.shorten(message, 300, placeholder="...")
    names, command = attempt.outcome.names, attempt.outcome.command
    if not names.failures:
        found = f"{count(len(names.passed), 'name')} checked, and none fails"
    else:
        errors = listed([_error_of(each) for each in _by_error(names.failures)], 2)
        found = (
            f"{count(len(names.passed) + len(names.failures), 'name')} checked, {len(names.failures)} failed ({errors})"
        )
    return f"{found}; {command}" if command else found


def _failure_check(failure: NameFailure, missing: Sequence[Missing], outcome: Outcome) -> Check:
    use = failure.use
    status: Status = "fail" if use.is_central and outcome.names_fail else "warn"
    place = f"{use.where} {'imports' if use.is_import else 'uses'} " if use.where else "a package needs "
    if lacking := next((each for each in missing if use.is_under(each.module)), None):
        hint = lacking.hint or "if you know its package, add that to the recipe and run `envgen create`"
        return Check(_NAME, status, f"{place}{lacking.module}, and no package was found for it: {lacking.why}", hint)
    return Check(_NAME, status, f"{place}{use.name}: {_error_of(failure)}")


def checks_of(outcome: Outcome, missing: Sequence[Missing], command_label: str) -> Iterator[Check]:
    """`command_label` is empty where there is no command."""
    names, failures = outcome.names, _by_error(outcome.names.failures)
    if not failures:
        yield Check(
            _NAME, "ok", f"what the code takes from other packages is there ({count(len(names.passed), 'name')})"
        )
    yield from (_failure_check(failure, missing, outcome) for failure in failures[:_MOST_CHECKS])
    if len(failures) > _MOST_CHECKS:
        yield Check(_NAME, "warn", f"and {len(failures) - _MOST_CHECKS} more", "-v shows them all")
    if names.unchecked:
        first = names.unchecked[0]
        detail = f"{count(len(names.unchecked), 'name')} not checked, such as {first.name} ({first.where})"
        yield Check(_NAME, "warn", detail, f"the limit is {MAX_NAMES:,} names; --check runs the code itself")
    for module, reason in names.excused:
        yield Check(_NAME, "skipped", f"{module}: {reason}")
    if outcome.command:
        yield Check("check", "fail", str(outcome.command), "-v shows its output")
    elif command_label:
        yield Check("check", "ok", command_label)
