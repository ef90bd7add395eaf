"""`doctor` and `verify`."""

from __future__ import annotations

import os
import re
import shutil
import textwrap
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from envgen.cli.common import (
    current_project,
    examples,
    json_option,
    lock_name,
    make_context,
    name_argument,
    no_scripts_option,
    platform_of,
    platform_option,
    prefix_of,
    prefix_option,
    read_lock,
    read_recipe,
    recipe_name,
    spelt,
)
from envgen.cli.display import reporter, say, say_json
from envgen.errors import EnvgenError, InputError
from envgen.project import Project
from envgen.system.platform import host_platform

if TYPE_CHECKING:
    from envgen.model.checks import Check
    from envgen.model.lock import Solution


_Command = Callable[..., None]


def described(solution: Solution) -> str:
    from envgen.frameworks import catalog

    parts = [f"Python {solution.python.version}"] if solution.conda else []
    for stack in (stack for stack in solution.stacks if stack.manager != "system"):
        known = catalog.frameworks().get(stack.framework)
        device = f"CUDA {stack.cuda}" if stack.cuda else "the CPU"
        parts.append(f"{known.title if known else stack.framework} {stack.version} on {device}")
    return ", ".join(parts)


def _show(checks: Sequence[Check], verdict: str, *, as_json: bool) -> None:
    import dataclasses

    if as_json:
        say_json({"verdict": verdict, "checks": [dataclasses.asdict(check) for check in checks]})
        return
    width = max(len(check.name) for check in checks)
    colours = {"ok": "green", "warn": "yellow", "fail": "red", "skipped": "bright_black"}
    for check in checks:
        status = click.style(f"{check.status:7}", fg=None if os.environ.get("NO_COLOR") else colours[check.status])
        say(f"  {status}  {check.name:{width}}  {check.detail}")
        if check.hint:
            say(textwrap.indent(f"hint: {check.hint}", " " * (width + 13)))


def warn_of_host(solution: Solution, prefix: Path) -> None:
    """What `doctor` would object to. It stops nothing: the environment may be meant for another machine."""
    from envgen.system import host
    from envgen.verify import doctor

    for check in doctor.examine(solution, host.probe(make_context(current_project()), prefix)):
        if check.status in ("warn", "fail"):
            reporter().warn(f"{check.name}: {check.detail}" + f"\n  hint: {check.hint}" * bool(check.hint))


def _conclude(checks: Sequence[Check], what: str, *, as_json: bool) -> None:
    failed = [check.name for check in checks if check.status == "fail"]
    _show(checks, "fail" if failed else "ok", as_json=as_json)
    if failed:
        raise EnvgenError(f"{what} failed verification: {', '.join(dict.fromkeys(failed))}")


def verify_prefix(
    project: Project, name: str, prefix: Path | None, *, as_json: bool = False, run_code: bool = True
) -> None:
    from envgen.install import stamp
    from envgen.lock.graph import select_groups

    lock, target, mend = (
        read_lock(project, name),
        prefix_of(project, name, prefix),
        spelt("restore", name, prefix),
    )
    groups = [group for group in stamp.require_ready(target, mend).groups if group in lock.recipe.groups]
    solution = select_groups(lock.on(host_platform()), groups, lock.recipe.groups)
    mend += "".join(f" --group {group}" for group in groups)
    reporter().step(f"Verifying {name}")
    from envgen.verify.checks import of_prefix

    checks = of_prefix(make_context(project), target, solution, lock.recipe.checks, mend, run_code=run_code)
    _conclude(checks, name, as_json=as_json)


@click.command(epilog=examples("envgen verify tf23-cuda10", "envgen verify --python ~/miniconda/envs/old/bin/python"))
@name_argument
@prefix_option
@click.option("--python", metavar="PATH", help="Check this Python's environment, which envgen need not have made.")
@no_scripts_option
@json_option
def verify(name: str | None, prefix: Path | None, python: str | None, no_scripts: bool, as_json: bool) -> None:
    """Check that the environment equals the lock and computes correctly."""
    if python is None:
        project = current_project()
        verify_prefix(project, lock_name(project, name), prefix, as_json=as_json, run_code=not no_scripts)
        return
    from envgen.verify.checks import of_python

    if name or prefix or no_scripts:
        raise click.UsageError(
            "--python names the environment and runs it, so it goes with no NAME, --prefix or --no-scripts"
        )
    _conclude(of_python(make_context(current_project()), find_python(python)), python, as_json=as_json)


def find_python(given: str) -> Path:
    if not (found := shutil.which(os.path.join(given, "bin/python") if os.path.isdir(given) else given)):
        raise InputError(f"there is no Python at {given}", "give the path of the environment's `bin/python`")
    return Path(found).absolute()


def _version_option(flag: str, pattern: str, example: str, about: str) -> Callable[[_Command], _Command]:
    def checked(ctx: click.Context, parameter: click.Parameter, value: str | None) -> str | None:
        if value is not None and not re.fullmatch(pattern, value):
            raise click.BadParameter(f"`{value}` should look like {example}")
        return value

    return click.option(flag, metavar="V", callback=checked, help=f"{about}, such as {example}.")


def capabilities(ctx: click.Context, parameter: click.Parameter, given: tuple[str, ...]) -> tuple[str, ...]:
    found = []
    for text in (part.strip() for each in given for part in re.split("[,;]", each)):
        if not (parts := re.fullmatch(r"(?:sm_|compute_)?([1-9]\d?)\.?(\d)", text)):
            raise click.BadParameter(f"`{text}` should look like 8.6")
        found.append(f"{parts[1]}.{parts[2]}")
    return tuple(dict.fromkeys(found))


capability_option = click.option(
    "--compute-capability",
    metavar="CC",
    multiple=True,
    callback=capabilities,
    help="Such as 8.6. Repeat for more.",
)


def _solution_or_plan(project: Project, name: str, platform: str | None) -> Solution:
    """The lock if it is current, and otherwise what the catalog makes of the recipe."""
    from envgen.model.lock import Solution

    if not project.find_recipe(name) and not project.lock_file(name).exists() and Project.builtin().find_recipe(name):
        project = Project.builtin()
    if project.lock_file(name).exists() and not project.find_recipe(name):
        lock = read_lock(project, name)
        return lock.on(platform_of(lock, platform))
    from envgen.cli.locking import current_lock

    recipe = read_recipe(project, name)
    if current := current_lock(project, name, recipe):
        return current.on(platform_of(current, platform))
    from envgen.plan import planning

    spec = planning.plan(recipe, platform or host_platform())
    return Solution(spec.virtual_packages, spec.stacks, activation=spec.activation)


@click.command(
    epilog=examples("envgen doctor tf23-cuda10", "envgen doctor lab --driver 535.104 --compute-capability 8.6")
)
@name_argument
@_version_option("--driver", r"\d{3,4}(\.\d+){0,2}", "535.104.05", "NVIDIA's driver")
@capability_option
@_version_option("--glibc", r"2\.\d+", "2.17", "The C library")
@click.option("--avx/--no-avx", default=None, help="Whether the processor has AVX.")
@platform_option
@json_option
def doctor(
    name: str | None,
    driver: str | None,
    compute_capability: tuple[str, ...],
    glibc: str | None,
    avx: bool | None,
    platform: str | None,
    as_json: bool,
) -> None:
    """Say whether this host, or one that the options describe, can run the stack."""
    from envgen.system import host
    from envgen.verify import doctor

    project = current_project()
    name = recipe_name(project, name)
    solution = _solution_or_plan(project, name, platform)
    gpus = tuple(host.Gpu("", capability) for capability in compute_capability)
    machine = host.Host(driver or "", gpus, glibc or "", avx)
    if machine == host.Host():
        machine = host.probe(make_context(project), project.prefix(name))
    checks = doctor.examine(solution, machine)
    verdict = doctor.verdict(checks, solution, machine)
    _show(checks, verdict, as_json=as_json)
    if not as_json:
        say(f"{name}{f' ({stack})' if (stack := described(solution)) else ''}: {verdict}")
    click.get_current_context().exit(1 if verdict == "fail" else 0)


COMMANDS = (doctor, verify)
