"""Makes an environment equal its lock."""

from __future__ import annotations

import contextlib
from collections.abc import Collection
from pathlib import Path
from typing import TYPE_CHECKING

from envgen import operations
from envgen.context import Context
from envgen.environment import Environment
from envgen.errors import InputError
from envgen.files import display_path, sha256_of_text
from envgen.install import known_environments, stamp
from envgen.install import restore as installer
from envgen.install.restore_plan import RestoreRequest
from envgen.notebooks import kernelspecs
from envgen.operations import restore_inputs, shortcuts
from envgen.operations.environments import RestoreOptions, if_up_to_date, with_default_groups
from envgen.operations.names import lock_name
from envgen.operations.recipe_status import status_of
from envgen.reporting import count, listed
from envgen.system import host
from envgen.system.platform import host_platform
from envgen.verify import disk

if TYPE_CHECKING:
    from envgen.install.bundle import Bundle


def _warn_of_kernels(context: Context, name: str, prefix: Path | None) -> None:
    """They stay registered: notebooks store their names, and the next restore may bring ipykernel back."""
    if kernels := kernelspecs.registered(context.project.prefix(name, prefix)):
        names, command = [each.folder.name for each in kernels], context.project.command_line("kernel", name, prefix)
        context.report.warn(
            f"ipykernel is gone, so the Jupyter kernel{'s' * (len(names) > 1)} {', '.join(names)} can no longer start. "
            f"`{command} --yes` installs it again, and `{command} --remove` unregisters {'them' if names[1:] else 'it'}"
        )


def apply_lock(context: Context, name: str, options: RestoreOptions, bundle: Bundle | None = None) -> Environment:
    if current := if_up_to_date(context, name, options):
        return current
    project = context.project
    prefix, lock_sha256 = project.prefix(name, options.prefix), sha256_of_text(project.lock_file(name))
    machine = host.probe(context, prefix)
    recipe, solution, objections, from_catalog = restore_inputs.read(
        context, name, lock_sha256, options.groups, machine
    )
    stamp.check_ours(prefix)
    # These stop nothing: the environment may be meant for another machine.
    for check in (*objections, disk.check(solution, machine.free_bytes)):
        if check.status in ("warn", "fail"):
            hint = f"\n  hint: {check.hint}" if check.hint else ""
            context.report.warn(f"{check.name}: {check.detail}{hint}")
    request = RestoreRequest(
        prefix,
        solution,
        recipe.variables_at(project.root.resolve(), prefix),
        lock_sha256,
        options.groups,
        options.repair,
        options.run_code,
        built=bundle.offer(context, solution) if bundle else {},
        python_path=recipe.python_path,
        names_root=bool(recipe.expanded_variables),
        from_catalog=from_catalog,
        is_last_step=options.is_last_step,
    )
    had_ipykernel = kernelspecs.has_ipykernel(prefix)
    changes = installer.restore(context, request).changes
    known_environments.record(context, name, prefix, lock_sha256)
    shortcuts.update(context, name, prefix, for_restore=True)
    if had_ipykernel and not kernelspecs.has_ipykernel(prefix):
        _warn_of_kernels(context, name, options.prefix)
    return Environment(project, name, prefix, changes)


def explain_removals(context: Context, environment: Environment, *, unless: Collection[str] = ()) -> None:
    """Say which packages a restore has taken out, and why. `unless` names those that the user has been told of."""
    if not (environment.changes and environment.changes.removed):
        return
    solution = operations.lock_files.read_lock(context, environment.name).on(host_platform())
    locked = {package.name: package.groups for package in solution.packages}
    by_groups: dict[tuple[str, ...], list[str]] = {}
    for name in environment.changes.removed:
        if name not in unless:
            by_groups.setdefault(locked.get(name, ()), []).append(name)
    for groups, names in sorted(by_groups.items()):
        what = f"{count(len(names), 'package')} ({listed(names, 5).replace(';', ',')})"
        if set(groups) & set(status_of(context, environment.name).default_groups):
            context.report.note(f"removed {what} of the default group {' or '.join(groups)}")
        elif groups:
            context.report.warn(
                f"removed {what} of the group {' or '.join(groups)}, which was not asked for this time. "
                f"`--group {groups[0]}` installs it, and `default-groups: [{groups[0]}]` in the recipe keeps it"
            )
        else:
            context.report.note(f"removed {what} that the lock does not have")


def apply_and_explain(
    context: Context, name: str, options: RestoreOptions, *, unless: Collection[str] = ()
) -> Environment:
    """With the recipe's default groups, as far as the lock has them. If it cannot be read, with the installed ones."""
    status, prefix = status_of(context, name), context.project.prefix(name, options.prefix)
    if defaults := status.default_groups if status.is_readable else stamp.read(prefix).groups:
        locked = operations.lock_files.read_lock(context, name).recipe.groups
        options = with_default_groups(options, [group for group in defaults if group in locked])
    environment = apply_lock(context, name, options)
    explain_removals(context, environment, unless=unless)
    return environment


def warn_of_recipe_changes(context: Context, name: str) -> None:
    status = status_of(context, name)
    if status.stale_reason:
        operations.lock_files.read_lock(
            context, name
        )  # A lock that cannot be read is an error, and needs no warning first.
        advice = f". `{context.project.command_line('lock', name)}` updates the lock" if status.is_readable else ""
        context.report.warn(f"{status.problem}: {status.stale_reason}{advice}")


def restore(context: Context, name: str | None, options: RestoreOptions) -> Environment:
    name = lock_name(context.project, name)
    warn_of_recipe_changes(context, name)
    return apply_and_explain(context, name, options._replace(is_last_step=True))


def restore_bundle(context: Context, name: str | None, options: RestoreOptions, path: Path) -> Environment:
    """Its lock becomes the project's, so that `run` and `verify` work afterwards."""
    from envgen.install.bundle import Bundle  # noqa: PLC0415 - other restores are quicker without these
    from envgen.operations.lock_folder import write_lock  # noqa: PLC0415

    project = context.project
    bundle = context.resources.enter_context(contextlib.closing(Bundle(path)))
    name = name or bundle.name
    if not project.lock_file(name).exists():
        write_lock(context, name, bundle.lock)
    elif operations.lock_files.read_lock(context, name) != bundle.lock:
        message = f"{display_path(path)} was made from another lock than {display_path(project.lock_file(name))}"
        raise InputError(message, "export it again, or give another NAME to restore it beside this one")
    warn_of_recipe_changes(context, name)
    environment = apply_lock(context, name, options, bundle)
    explain_removals(context, environment)
    return environment
