"""Makes a prefix equal a lock. It never solves."""

from __future__ import annotations

import dataclasses
import os
from pathlib import Path

from envgen.context import Context
from envgen.errors import EnvgenError, InputError
from envgen.files import display_path
from envgen.install import (
    applying,
    bundled_wheels,
    fetching,
    leftovers,
    overlay,
    prefix_files,
    stamp,
    transaction,
)
from envgen.install.contents import Contents
from envgen.install.placing import THREADS, best_method
from envgen.install.restore_plan import (
    RestorePlan,
    RestoreRequest,
    check_platform_tags,
    check_prefix_path,
    plan_restore,
)
from envgen.install.store import Store
from envgen.model.packages import is_unpacked
from envgen.operating_system import OS
from envgen.unpacked import MANIFEST


def _say_how_files_are_placed(context: Context, store: Store, request: RestoreRequest, plan: RestorePlan) -> None:
    """Unless they are hard links, or reflinks within one file system, which cost neither time nor room."""
    if not (first := next(filter(is_unpacked, plan.conda + request.as_installed(plan.pip)), None)):
        return
    manifest, state = store[first.sha256].entry / MANIFEST, request.prefix / stamp.STATE_DIR
    method, cache = best_method(manifest, state), context.cache.root.parent
    context.log.info(f"files are placed by {method}")
    if method == "copy":
        context.report.note(
            f"copying files on {THREADS} threads, since they cannot be linked from {cache}; "
            "an ENVGEN_CACHE_DIR on the environment's file system saves that time and space"
        )
    elif method == "reflink" and best_method(manifest, state, ("hardlink", "copy")) == "copy":
        context.report.note(f"using reflinks, since files cannot be hard-linked from {cache}")


def _device_of(folder: Path) -> int:
    """It need not exist yet."""
    return next(each for each in (folder, *folder.parents) if os.path.exists(each)).stat().st_dev


def _only_links(context: Context, request: RestoreRequest) -> bool:
    """Whether the wheels' files will be neither copied nor checked."""
    may_link = overlay.methods(context) != ("copy",) and _device_of(request.prefix) == _device_of(context.cache.root)
    return request.is_last_step and may_link


def _prepare(context: Context, store: Store, request: RestoreRequest, contents: Contents) -> RestorePlan:
    """Decide what to do and fetch what it takes, without touching the prefix."""
    for path in contents.unreadable:
        if path.stem.count("-") < 2:  # A damaged record is still named NAME-VERSION-BUILD.
            raise EnvgenError(f"{display_path(path)} is not the record of a Conda package", "move it elsewhere")
    plan = plan_restore(request, contents)
    unbuilt = [package.name for package in request.as_installed(plan.pip) if not package.is_wheel]
    if unbuilt and not request.run_code:
        raise EnvgenError(
            f"building {', '.join(unbuilt)} would run their code, which --no-scripts forbids",
            "take them from Conda, or pin releases that have wheels",
        )
    if request.run_code:
        check_platform_tags(request.as_installed(plan.pip))
    for package in plan.conda + plan.pip:
        if request.repair and package.sha256:
            context.cache.mark_unchecked(package.sha256, package.file)
    fetching.fetch(context, store, plan.conda + request.as_installed(plan.pip))
    return plan


def _check_scripts_can_run(request: RestoreRequest, paths: applying.Paths) -> None:
    """rattler writes the prefix into a batch file as it is."""
    script = next((path for path in paths.linked if path.endswith("-link.bat")), "")
    if OS.is_windows and script and request.run_code and "%" in str(request.prefix):
        raise InputError(f"{script} cannot run in a path that has a `%`", "rename the folder, or choose a --prefix")


def _warn_of_long_paths(context: Context, prefix: Path) -> None:
    """envgen and the installers can write files that the environment's Python cannot open."""
    if limit := OS.longest_path():
        contents = Contents(prefix)
        paths = (*contents.conda_files, *(path for each in contents.overlay for path in each.recorded))
        longest = max((path for path in paths if path.endswith((".py", ".pyd", ".dll"))), key=len, default="")
        if (excess := len(str(prefix / longest)) - limit) > 0:
            context.report.warn(
                f"Python cannot load {longest}, since the whole path is longer than {limit} characters\n"
                f"  hint: choose a --prefix that is {excess} shorter, or turn on LongPathsEnabled in Windows"
            )


def restore(context: Context, request: RestoreRequest) -> RestorePlan:
    check_prefix_path(request.prefix)
    stamp.check_ours(request.prefix)
    store = Store(context, hash_all=request.repair, only_links=_only_links(context, request))
    has_bundle = bool(request.built)
    if context.offline and not has_bundle:
        request = dataclasses.replace(request, built=bundled_wheels.recall(context, store, request))
    if not stamp.is_ours(request.prefix):
        # Where a download fails, no folder is left behind.
        _prepare(context, store, request, Contents(request.prefix))
    with transaction.lock(context, request.prefix):
        contents, before = Contents(request.prefix), stamp.read(request.prefix)
        plan = _prepare(context, store, request, contents)
        for difference in plan.differences:
            context.log.info(str(difference))
        if not plan.is_empty:
            transaction.check_not_in_use(request.prefix)
        paths = applying.paths_of(context, store, request, plan, contents, before)
        _check_scripts_can_run(request, paths)
        _say_how_files_are_placed(context, store, request, plan)
        # A wheel's file is never deleted through a link that leads out of the prefix.
        inside = leftovers.inside(request.prefix, paths.uninstalled)
        prefix_files.protect(context, request.prefix, {*paths.linked, *paths.unlinked, *inside})
        with transaction.changing(context, request.prefix, keep_copy=not plan.is_empty, adds_only=paths.are_only_added):
            stamp.write(request.prefix, applying.apply(context, store, request, plan, paths, contents, before))
    if has_bundle:
        bundled_wheels.remember(context, store, request)
    else:
        bundled_wheels.report(context, request, plan)
    if not plan.is_empty:
        _warn_of_long_paths(context, request.prefix)
    return plan
