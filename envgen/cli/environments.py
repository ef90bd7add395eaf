"""`create`, `restore`, `run`, `shell`, `activate` and `remove`."""

from __future__ import annotations

import contextlib
import os
import signal
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

import click

from envgen import __version__
from envgen.cli.common import (
    current_project,
    environment_name,
    examples,
    lock_name,
    make_context,
    name_argument,
    no_scripts_option,
    prefix_of,
    prefix_option,
    read_lock,
    read_recipe,
    recipe_name,
    spelt,
)
from envgen.cli.display import reporter, say
from envgen.errors import InputError
from envgen.files import display_path, sha256_of
from envgen.install import launch, stamp
from envgen.project import Project
from envgen.settings import Settings
from envgen.system.platform import host_platform

if TYPE_CHECKING:
    from envgen.install.bundle import Bundle

group_option = click.option("--group", "groups", metavar="G", multiple=True, help="Also install this group.")


def _state_of(paths: list[str]) -> list[str]:
    return [sha256_of(Path(path)) if os.path.isfile(path) else "" for path in paths]


def say_if_recipe_changed(project: Project, name: str) -> None:
    """Reading both takes longer than all else in a restore with nothing to do, so agreement is remembered."""
    from envgen.cache import Cache

    cache, key = (
        Cache(Settings.read().cache_dir),
        ("agree", __version__, str(project.lock_file(name)), *project.recipes()),
    )
    if (known := cache.get(*key)) and _state_of(known[0]) == known[1]:
        return
    from envgen.formats.pyproject import DECLARING_FILES
    from envgen.lock import staleness
    from envgen.recipe.load import load

    lock = read_lock(project, name)
    try:
        if not (path := project.find_recipe(name)):
            return
        loaded = load(project, path)
        reasons = staleness.recipe_changes(loaded.recipe, lock, project.root)
    except InputError as error:
        reasons = [str(error).partition("\n")[0]]
    if not reasons:
        folders = [project.root / p.location for each in lock.platforms.values() for p in each.pip if p.is_folder]
        read = [path, project.lock_file(name), *loaded.parents, *loaded.included]
        paths = list(map(str, (*read, *(folder / file for folder in folders for file in DECLARING_FILES))))
        with contextlib.suppress(OSError):
            cache.put([paths, _state_of(paths)], *key)
    if reasons:
        more = f", and {len(reasons) - 1} more" * (len(reasons) > 1)
        reporter().warn(
            f"the recipe has changed since it was locked: {reasons[0]}{more}. `{spelt('lock', name)}` updates the lock"
        )


def restore_prefix(
    project: Project,
    name: str,
    prefix: Path,
    groups: tuple[str, ...],
    *,
    offline: bool = False,
    repair: bool = False,
    run_code: bool = True,
    bundle: Bundle | None = None,
) -> str:
    """Restore, and return a few words on what that took."""
    lock_sha256 = sha256_of(project.lock_file(name))
    if not repair and stamp.is_current(prefix, stamp.wanted(lock_sha256, groups, run_code)):
        return "already up to date"

    from envgen.cli.checking import warn_of_host
    from envgen.install.restore import restore
    from envgen.install.restore_plan import RestoreRequest
    from envgen.lock.graph import select_groups

    lock, context = read_lock(project, name), make_context(project, offline=offline or bool(bundle))
    solution = select_groups(lock.on(host_platform()), groups, lock.recipe.groups)
    stamp.check_ours(prefix)
    warn_of_host(solution, prefix)
    built = bundle.unpack(context, solution) if bundle else {}
    return str(
        restore(
            context,
            RestoreRequest(prefix, solution, lock.recipe.variables, lock_sha256, groups, repair, run_code, built),
        )
    )


def _open_bundle(project: Project, name: str | None, path: Path) -> tuple[str, Bundle]:
    """Its lock becomes the project's, so that `run` and `verify` work afterwards."""
    from envgen.cli.locking import write_lock
    from envgen.install.bundle import Bundle

    bundle = Bundle(path)
    name = name or bundle.name
    if not project.lock_file(name).exists():
        write_lock(project, name, bundle.lock)
    elif read_lock(project, name) != bundle.lock:
        lock_file = display_path(project.lock_file(name))
        lock_file = display_path(project.lock_file(name))
        message = f"{display_path(path)} was made from another lock than {lock_file}"
        raise InputError(message, "export it again, or give another NAME to restore it beside this one")
    return name, bundle


@click.command(epilog=examples("envgen create tf23-cuda10", "envgen create lab --prefix /scratch/lab"))
@name_argument
@prefix_option
@group_option
@click.option("--no-verify", is_flag=True, help="Skip the check that the environment works.")
@no_scripts_option
def create(name: str | None, prefix: Path | None, groups: tuple[str, ...], no_verify: bool, no_scripts: bool) -> None:
    """Lock if needed, restore, and verify."""
    from envgen.cli.checking import described, verify_prefix
    from envgen.cli.locking import current_lock, relock
    from envgen.cli.recipes import adopt_builtin

    project = current_project()
    name = recipe_name(project, name)
    target = prefix_of(project, name, prefix)
    stamp.check_ours(target)
    adopt_builtin(project, name)
    if project.find_recipe(name) or not project.lock_file(name).exists():
        recipe = read_recipe(project, name)
        found = current_lock(project, name, recipe)
        if found is None or not (recipe.platforms or host_platform() in found.platforms):
            relock(project, name, recipe, run_code=not no_scripts, also=(host_platform(),))
    outcome = restore_prefix(project, name, target, groups, run_code=not no_scripts)
    if not no_verify:
        verify_prefix(project, name, prefix, run_code=not no_scripts)
    stack = described(read_lock(project, name).on(host_platform()))
    say(f"{name} is ready in {display_path(target)} ({outcome}): {stack}.")
    say(f"Commit {display_path(project.root / 'recipes')}/ and {display_path(project.root / 'locks')}/. Next:")
    say(f"  {spelt('run', name, prefix)} -- python")


@click.command(epilog=examples("envgen restore", "envgen restore lab --group dev --offline"))
@name_argument
@prefix_option
@group_option
@click.option(
    "--bundle",
    "bundle_file",
    metavar="FILE",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Take the lock and every package from a bundle, with no network.",
)
@click.option("--offline", is_flag=True, help="Use only the cache.")
@click.option("--repair", is_flag=True, help="Also check every file, and reinstall what is damaged.")
@no_scripts_option
def restore(
    name: str | None,
    prefix: Path | None,
    groups: tuple[str, ...],
    bundle_file: Path | None,
    offline: bool,
    repair: bool,
    no_scripts: bool,
) -> None:
    """Make the environment equal the lock. Never solves."""
    project = current_project()
    name, bundle = _open_bundle(project, name, bundle_file) if bundle_file else (lock_name(project, name), None)
    target = prefix_of(project, name, prefix)
    say_if_recipe_changed(project, name)
    outcome = restore_prefix(
        project, name, target, groups, offline=offline, repair=repair, run_code=not no_scripts, bundle=bundle
    )
    say(f"{name} in {display_path(target)}: {outcome}")


def ready_prefix(name: str | None, prefix: Path | None) -> tuple[str, Path]:
    project = current_project()
    name = environment_name(project, name, prefix)
    target, lock = prefix_of(project, name, prefix), project.lock_file(name)
    mend = spelt("restore" if lock.is_file() else "create", name, prefix)
    made_from = stamp.require_ready(target, mend).lock_sha256
    if lock.is_file() and sha256_of(lock) != made_from:
        reporter().warn(f"the lock has changed since this environment was made; `{mend}` updates it")
    return name, target


def _replace_process(command: Sequence[str], env: Mapping[str, str]) -> NoReturn:
    """So that input, signals and the exit status need no relay."""
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    os.execvpe(command[0], list(command), dict(env))


class _RunCommand(click.Command):
    """Takes what follows `--`, or else what follows NAME, as the command, untouched."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        words = [i for i, arg in enumerate(args) if arg[:1] != "-" and args[i - 1 : i] not in (["--prefix"], ["-p"])]
        end = words[1] if len(words) > 1 else len(args)
        own, command = args[:end], args[end:]
        if "--" in own:
            own, command = args[: args.index("--")], args[args.index("--") + 1 :]
        ctx.obj = command
        return super().parse_args(ctx, own)

    def collect_usage_pieces(self, ctx: click.Context) -> list[str]:
        return [*super().collect_usage_pieces(ctx), "-- COMMAND..."]


@click.command(cls=_RunCommand, epilog=examples("envgen run lab -- python train.py --epochs 3"))
@name_argument
@prefix_option
@click.pass_obj
def run(command: list[str], name: str | None, prefix: Path | None) -> None:
    """Run a command in the environment."""
    if not command or command[0].startswith("-"):
        raise click.UsageError("give the command after `--`, as in `envgen run -- python train.py`")
    _replace_process(*launch.command_in(os.environ, ready_prefix(name, prefix)[1], command))


@click.command(epilog=examples("envgen shell lab"))
@name_argument
@prefix_option
def shell(name: str | None, prefix: Path | None) -> None:
    """Open a shell in the environment. `exit` leaves it."""

    name, target = ready_prefix(name, prefix)
    program = os.environ.get("SHELL") or "/bin/sh"
    _replace_process(*launch.subshell(make_context(current_project()), target, _label(name), program))


def _label(name: str) -> str:
    """A prompt is code to a shell, and a name that came from --prefix has not been checked."""
    return "".join(letter if letter.isalnum() or letter in "._+-" else "_" for letter in name)


@click.command(epilog=examples('eval "$(envgen activate lab)"', "envgen activate lab --shell fish | source"))
@name_argument
@prefix_option
@click.option("--shell", "dialect", type=click.Choice(["bash", "zsh", "fish"]), help="By default, that of $SHELL.")
def activate(name: str | None, prefix: Path | None, dialect: str | None) -> None:
    """Print code that activates the environment. `envgen_deactivate` undoes it."""
    name, target = ready_prefix(name, prefix)
    dialect = dialect or ("fish" if os.environ.get("SHELL", "").endswith("fish") else "bash")
    click.echo(
        os.fsencode(launch.activation_code(make_context(current_project()), target, _label(name), dialect)), nl=False
    )
    if os.isatty(1):
        command = spelt("activate", name, prefix)
        usage = f"{command} | source" if dialect == "fish" else f'eval "$({command})"'
        reporter().step(f"# To apply it: {usage}")


@click.command(epilog=examples("envgen remove lab"))
@name_argument
@prefix_option
def remove(name: str | None, prefix: Path | None) -> None:
    """Delete an environment. Its recipe and lock stay."""
    from envgen.install import transaction

    project = current_project()
    name = environment_name(project, name, prefix)
    target = prefix_of(project, name, prefix)
    stamp.check_ours(target)
    if stamp.is_ours(target):
        transaction.remove(target, reporter())
        say(f"Removed {display_path(target)}")
    elif name in (*project.locks(), *project.recipes()):
        say(f"There is no environment at {display_path(target)}")
    else:
        raise InputError(f"there is no environment at {display_path(target)}", "`envgen recipes` lists the names")


COMMANDS = (create, restore, run, shell, activate, remove)
