"""Finds the environment for `run`, `shell`, `activate` and `task`: warns if it is behind, or brings it up to date."""

from __future__ import annotations

import shlex
from pathlib import Path

from envgen import operations
from envgen.context import Context
from envgen.environment import Environment
from envgen.errors import EnvgenError
from envgen.files import display_path, sha256_of_text
from envgen.install import project_root, stamp
from envgen.operating_system import OS
from envgen.operations import other_prefixes, shortcuts
from envgen.operations.names import name_of_environment
from envgen.operations.recipe_status import status_of


def _why_behind_lock(context: Context, name: str, target: Path, made: stamp.Stamp) -> str:
    lock = context.project.lock_file(name)
    if lock.is_file() and sha256_of_text(lock) != made.lock_sha256:
        return "the lock has changed since this environment was made"
    if project_root.has_moved(target, context.project.root):
        return "`python-path` or a variable was set up for a project at another path"
    return ""


def _may_sync_unasked(context: Context, name: str, prefix: Path | None) -> bool:
    """A --prefix may hold the environment of another project or recipe, which a sync would replace."""
    return prefix is None or not stamp.is_ours(prefix) or other_prefixes.is_only_for(context, name, prefix)


def _sync(context: Context, name: str, prefix: Path | None) -> Environment:
    if not prefix and (others := other_prefixes.in_place_of_default(context, name)):
        option = OS.command_line(["--prefix", display_path(others[0])])
        context.report.warn(f"making another environment of {name}; `{option}` uses the one that exists")
    return operations.creating.sync(context, name, prefix)


def find_ready(
    context: Context, name: str | None, prefix: Path | None, sync: bool | None = False, *, has_sync_option: bool = True
) -> Environment:
    """Where `sync` is None, the recipe's `auto-sync` decides."""
    project = context.project
    if not (name or prefix or project.locks()) and project.recipes():
        name = operations.recipe_files.recipe_name(project, name)
    name = name_of_environment(project, name, prefix)
    target, has_lock = project.prefix(name, prefix), project.has_lock(name)
    status, made = status_of(context, name), stamp.read(target)
    is_usable = made.ready and made.prefix == str(target) and stamp.has_python(target)
    behind = _why_behind_lock(context, name, target, made) if is_usable else ""
    if is_usable and not (behind or status.stale_reason):
        shortcuts.update(context, name, target, for_restore=False)
    if sync or (sync is None and status.auto_sync and _may_sync_unasked(context, name, prefix)):
        if status.stale_reason or behind or not is_usable or not set(status.default_groups) <= set(made.groups):
            return _sync(context, name, prefix)
        return Environment(project, name, target)
    command = project.command_line("restore" if has_lock else "create", name, prefix)
    stamp.require_ready(target, command)
    if not is_usable:
        raise EnvgenError(f"the Python of {display_path(target)} is gone", f"run `{command}`")
    if status.stale_reason and has_lock:
        remedy = "--sync" if has_sync_option else f"`{project.command_line('create', name, prefix)}`"
        advice = f". {remedy} updates the lock and the environment" if status.is_readable else ""
        context.report.warn(f"{status.problem}: {status.stale_reason}{advice}")
    elif behind:
        groups = "".join(f" --group {shlex.quote(each)}" for each in made.groups if each not in status.default_groups)
        context.report.warn(f"{behind}; `{command}{groups}`{' or --sync' if has_sync_option else ''} updates it")
    return Environment(project, name, target)
