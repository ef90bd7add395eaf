"""Remembers the wheels that a bundle brought in place of sources, for an offline restore without that bundle.

Such a wheel cannot be checked against a lock. So it serves only the lock that it came with, and only with --offline.
"""

from __future__ import annotations

import contextlib

from envgen.context import Context
from envgen.errors import EnvgenError
from envgen.install import cache_keys, fetching
from envgen.install.restore_plan import RestorePlan, RestoreRequest
from envgen.install.store import Store
from envgen.model.packages import PipPackage
from envgen.system.platform import host_platform


def _key(request: RestoreRequest, source: PipPackage) -> tuple[str, ...]:
    return "bundled wheel", request.lock_sha256, host_platform(), source.identity


def remember(context: Context, store: Store, request: RestoreRequest) -> None:
    """After a restore from a bundle, which has copied only the wheels that it installed."""
    for source in request.solution.pip:
        if (wheel := request.built.get(source.identity)) and store.has(wheel.sha256):
            with contextlib.suppress(OSError):
                cache_keys.note_bundled(context.cache, wheel.sha256, source)
                context.cache.put([wheel.file, wheel.sha256], *_key(request, source))


def _is_at_hand(context: Context, store: Store, package: PipPackage) -> bool:
    """Along with its build tools. Only for an offline restore, where fetching reads nothing but this machine."""
    try:
        fetching.fetch(context, store, [package])
    except EnvgenError as error:
        context.log.info(f"for {package.name}, {error.message}")
        return False
    return not package.is_folder or (context.project.root / package.location).is_dir()


def recall(context: Context, store: Store, request: RestoreRequest) -> dict[str, PipPackage]:
    """As `RestoreRequest.built`. A source whose files may have changed since is built, wherever that can be done."""
    found = {}
    for source in request.solution.pip:
        if source.is_wheel or not (known := context.cache.get(*_key(request, source))):
            continue
        if cache_keys.is_always_built(source) and request.run_code and _is_at_hand(context, store, source):
            continue
        wheel = PipPackage(source.name, source.version, "bundle", file=known[0], sha256=known[1])
        if _is_at_hand(context, store, wheel):
            found[source.identity] = wheel
    return found


def report(context: Context, request: RestoreRequest, plan: RestorePlan) -> None:
    """Say which of the recalled wheels have been installed."""
    sources = [package for package in plan.pip if package.identity in request.built]
    if fixed := [each.name for each in sources if not cache_keys.is_always_built(each)]:
        context.report.note(f"took {', '.join(fixed)} already built, from an earlier bundle")
    for source in filter(cache_keys.is_always_built, sources):
        context.report.warn(
            f"{source.name} cannot be built here, so it is installed as it was in an earlier bundle, "
            "without any later change to its files\n"
            "  hint: to build it once its tools can be fetched, run `envgen remove` and then `envgen restore`"
        )
