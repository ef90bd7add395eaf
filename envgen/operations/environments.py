"""What can be told of an environment without reading its lock. `run` waits for this module, so it loads little."""

from __future__ import annotations

import contextlib
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from envgen.context import Context
from envgen.environment import Environment
from envgen.files import display_path, sha256_of_text
from envgen.install import known_environments, project_root, stamp
from envgen.operations import shortcuts
from envgen.operations.names import lock_name
from envgen.operations.recipe_status import status_of


class RestoreOptions(NamedTuple):
    prefix: Path | None = None
    groups: tuple[str, ...] = ()
    repair: bool = False
    run_code: bool = True
    # Whether to install the recipe's `default-groups` as well.
    default_groups: bool = True
    # Whether nothing follows that reads all the files, as `verify` does.
    is_last_step: bool = False


def if_up_to_date(context: Context, name: str, options: RestoreOptions) -> Environment | None:
    """Every restore begins with this, so it also frees the room that interrupted commands have taken."""
    context.cache.sweep()
    project = context.project
    prefix, lock_sha256 = project.prefix(name, options.prefix), sha256_of_text(project.lock_file(name))
    if options.repair or not stamp.is_current(prefix, stamp.wanted(lock_sha256, options.groups, options.run_code)):
        return None
    if project_root.has_moved(prefix, project.root):
        return None
    context.log.info(f"{display_path(prefix)} was made from this lock, and no package has come or gone since")
    known_environments.record(context, name, prefix, lock_sha256)
    shortcuts.update(context, name, prefix, for_restore=True)
    return Environment(project, name, prefix)


def with_default_groups(options: RestoreOptions, groups: Sequence[str]) -> RestoreOptions:
    return options._replace(groups=tuple(sorted({*options.groups, *groups}))) if options.default_groups else options


def if_nothing_to_do(context: Context, name: str | None, options: RestoreOptions) -> Environment | None:
    """The environment, if a restore would neither change it nor have anything to say."""
    name = lock_name(context.project, name)
    status = status_of(context, name)
    return (
        None
        if status.stale_reason
        else if_up_to_date(context, name, with_default_groups(options, status.default_groups))
    )


def start_checking_cache(context: Context, name: str | None, options: RestoreOptions) -> None:
    """Before a restore that makes a new environment, and so will need every package."""
    from envgen.install.early_check import EarlyCheck  # noqa: PLC0415 - `run` starts no child

    project, name = context.project, lock_name(context.project, name)
    if not (options.repair or stamp.is_ours(project.prefix(name, options.prefix))):
        with contextlib.suppress(OSError):
            check = EarlyCheck()
            check.start(context.cache.root, project.lock_file(name), context.resources)
            context.is_known_whole = check.found_whole
