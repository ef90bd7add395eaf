"""Deletes the entries of the cache that no known lock needs and no running command has claimed."""

from __future__ import annotations

import contextlib
import functools
import time
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from envgen.context import Context
from envgen.files import delete
from envgen.formats import durations
from envgen.install import cache_entries
from envgen.install.cache_entries import PACKAGE_KINDS, UNPACKED_CONDA, UNPACKED_WHEELS, Entry
from envgen.operations.cache_needs import Needs, projects_of_earlier_restores
from envgen.operations.cache_size import summarize
from envgen.reporting import count
from envgen.results import PruneResult
from envgen.system.disk_usage import DiskUsage


class _Plan(NamedTuple):
    entries: list[Entry]
    obsolete_records: list[Path]
    locks: set[Path]
    cautions: list[str]


class _Planner:
    def __init__(self, context: Context, older_than: float | None) -> None:
        self._context = context
        self._used_before = float("inf") if older_than is None else time.time() - older_than
        self._other_projects = set(projects_of_earlier_restores(context))
        self.usage_of = functools.cache(DiskUsage)

    def _linked_elsewhere(self, unneeded: list[Entry], installed: set[str]) -> list[Entry]:
        """Unpacked packages whose hard links show that an environment which is not known has them installed."""
        whole = DiskUsage.total(self.usage_of(entry.paths) for entry in unneeded)
        return [
            entry
            for entry in unneeded
            if entry.kind in (UNPACKED_CONDA, UNPACKED_WHEELS)
            and entry.keys.isdisjoint(installed)
            and self.usage_of(entry.paths).linked_outside(whole)
        ]

    def plan(self, *, tidy: bool = False) -> _Plan:
        context = self._context
        # In this order, since a restore writes its record before it gives up its claims.
        claimed = context.cache.claims.of_others(tidy=tidy)
        needs = Needs(context, self._other_projects)
        cautions, kept = needs.cautions, needs.keys | claimed | {context.cache.claims.id}
        entries = [entry for entry in cache_entries.read(context.cache) if entry.keys.isdisjoint(kept)]
        if needs.is_incomplete:
            entries = [entry for entry in entries if entry.kind not in PACKAGE_KINDS]
        linked = [] if context.force else self._linked_elsewhere(entries, needs.installed)
        theirs = {key for entry in linked for key in entry.keys}
        needs.keep_moved(theirs)
        entries = [entry for entry in entries if entry.keys.isdisjoint(theirs) and entry.keys.isdisjoint(needs.keys)]
        if linked := [entry for entry in linked if entry.keys.isdisjoint(needs.keys)]:
            cautions.append(
                f"an environment with no record links to {count(len(linked), 'package')}, kept for that reason, "
                "though not its sources and build tools; "
                "`envgen restore` in its project records it, or give --force"
            )
        if claimed:
            cautions.append("another envgen command is running, so what it uses is kept")
        entries = [entry for entry in entries if entry.last_used < self._used_before]
        # A restore that is running may be making the environment of an obsolete record again.
        return _Plan(entries, [] if claimed else needs.obsolete, needs.locks, cautions)


def _delete(context: Context, paths: Iterable[Path]) -> bool:
    try:
        for path in paths:
            delete(path)
    except OSError as error:
        context.report.warn(f"cannot delete {error.filename}: {error.strerror}")
        return False
    return True


def _move(entry: Entry, trash: Path | None, number: int) -> list[Path]:
    """Returns where the entry's files are afterwards. A full disk may have no room for a rename."""
    places = []
    for index, path in enumerate(entry.paths):
        try:
            places.append(path.rename(trash / f"{number}-{index}") if trash else path)
        except OSError:
            places.append(path)
    return places


def _apply(context: Context, planner: _Planner) -> tuple[_Plan, dict[Entry, DiskUsage]]:
    """Other commands wait only while entries are chosen and moved aside, not while they are deleted."""
    with contextlib.ExitStack() as stack:
        trash = None
        with contextlib.suppress(OSError):
            # What other commands left is in the plan, which counts it.
            trash = stack.enter_context(context.cache.scratch(sweep=False))
        moved, deleted = {}, {}
        with context.cache.claims.paused():
            plan = planner.plan(tidy=True)
            usages = {entry: planner.usage_of(entry.paths) for entry in plan.entries}
            for number, entry in enumerate(plan.entries):
                places = _move(entry, trash, number)
                if _delete(context, set(places) & set(entry.paths)):
                    moved[entry] = [place for place in places if place not in entry.paths]
            _delete(context, plan.obsolete_records)
        for entry, places in moved.items():
            if _delete(context, places):
                deleted[entry] = usages[entry]
    return plan, deleted


def prune(context: Context, older_than: object, *, dry_run: bool) -> PruneResult:
    seconds = None if older_than is None else durations.seconds(older_than)
    context.cache.require_writable()
    planner = _Planner(context, seconds)
    # This also reads the locks and measures the entries, so that planning again keeps nobody waiting long.
    plan = planner.plan()
    usages = {entry: planner.usage_of(entry.paths) for entry in plan.entries}
    if not dry_run and (plan.entries or plan.obsolete_records):
        plan, usages = _apply(context, planner)
    for caution in plan.cautions:
        context.report.warn(caution)
    parts = summarize(usages)
    size, shared = sum(part.size for part in parts), sum(part.shared for part in parts)
    return PruneResult(size - shared, shared, parts, tuple(sorted(plan.locks)), tuple(plan.cautions), dry_run)
