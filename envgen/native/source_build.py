"""Runs a recipe's `build` section in a locked environment of its own."""

from __future__ import annotations

import dataclasses
from collections.abc import Collection, Mapping
from pathlib import Path

from envgen.context import Context
from envgen.errors import EnvgenError, InputError
from envgen.files import digest, sha256_of, write_text
from envgen.formats import requirements
from envgen.install.scratch import ScratchInstaller
from envgen.lock import file, staleness
from envgen.model.lock import Lock, Solution
from envgen.model.packages import Provenance
from envgen.model.recipe import Recipe, SourceBuild
from envgen.model.requirements import CondaSpec, Request
from envgen.native import bazel, kit_tools, optional_tools
from envgen.project import LOCK_FILE, Project
from envgen.solve.lock_request import LockRequest
from envgen.solve.locking import make_lock
from envgen.sources import source_trees
from envgen.sources.git import Repository
from envgen.system.platform import host_platform

_DEFAULT_COMMAND = 'python -m pip wheel --no-deps --no-build-isolation --no-index --wheel-dir "$WHEEL_DIR" .'


def _lock_file(project: Project, name: str) -> Path:
    return project.lock_dir(name) / "build" / LOCK_FILE


def _read_lock(project: Project, name: str) -> Lock | None:
    return file.read(path) if (path := _lock_file(project, name)).exists() else None


def environment_lock(context: Context, name: str, recipe: Recipe, pins: Mapping[str, Solution]) -> Lock:
    """The recipe's own stack plus the build's packages, so that the wheel is compiled against what it will meet."""
    assert recipe.build
    project = context.project
    tools = tuple(
        Request(CondaSpec(tool), origin="always in a build's environment") for tool in ("setuptools", "wheel")
    )
    wanted = dataclasses.replace(
        recipe,
        conda=(*(each for each in recipe.conda if not each.group), *recipe.build.conda, *tools),
        pip=(*(each for each in recipe.pip if not each.group), *recipe.build.pip),
        variables={**recipe.variables, **recipe.build.variables},
        platforms=(),
        groups=(),
        python_path=(),
        expanded_variables={},
        pins_from="",
        checks=(),
        build=None,
    )
    optional = optional_tools.not_listed(wanted, [*kit_tools.optional_tools(recipe)] if recipe.build.tensorflow else [])
    old, platform = _read_lock(project, name), host_platform()
    if old and platform in old.platforms:
        as_locked = optional_tools.as_in(old, wanted, optional)
        if not staleness.recipe_changes(as_locked, old, project.root):
            return old
    # A built-in lock gives only pins, so that channels which have more of the tools supply them.
    start = old or _read_lock(Project.builtin(), name)
    previous = start.platforms if start else pins

    def solve(trial: Recipe) -> Lock:
        return make_lock(context, ScratchInstaller(context), LockRequest(trial, [platform], previous))

    made = optional_tools.lock_with(context, wanted, optional, solve)
    write_text(_lock_file(project, name), file.dumps(made))
    return made


def missing_inputs(project: Project, build: SourceBuild, spare: Collection[str] = ()) -> list[str]:
    """`spare` are those that the build can do without."""
    absent = {name: path for name, path in build.all_inputs.items() if not (project.root / path).is_file()}
    return [f"{name}: {path}" for name, path in absent.items() if name not in spare]


def check_inputs(project: Project, build: SourceBuild, spare: Collection[str] = ()) -> None:
    if missing := missing_inputs(project, build, spare):
        listed = "".join(f"\n    {each}" for each in missing)
        hint = "put them at these paths in the project; NVIDIA's are on its developer site, most behind a login"
        raise InputError(f"the build needs files that are not there:{listed}", hint)


def provenance(project: Project, build: SourceBuild, lock: Lock, commit: str) -> Provenance:
    packages = digest(*(package.sha256 for package in lock.on(host_platform()).packages))
    present = {
        name: sha256_of(project.root / path)
        for name, path in build.all_inputs.items()
        if (project.root / path).is_file()
    }
    return Provenance(build.source, commit, packages, present)


def lay_out_source(context: Context, build: SourceBuild, commit: str, into: Path) -> tuple[Path, str]:
    """The folder to build in, and its commit. `commit` keeps a tag that has since been moved where it was."""
    if build.source.startswith("git+"):
        repository = Repository(context.sources, build.source)
        repository.check_out(commit := repository.resolve(commit or build.revision), top := into)
    else:
        endpoint = context.sources.urls.index(build.source.partition("#")[0])
        sha256 = requirements.fragment(build.source, "sha256")
        archive = context.sources.downloads.fetch(endpoint, requirements.file_name(build.source), sha256)
        top, commit = source_trees.unpack(archive, into), archive.parent.name
    tree = (top / requirements.fragment(build.source, "subdirectory")).resolve()
    if not (tree.is_dir() and tree.is_relative_to(top.resolve())):
        raise InputError(f"{build.source} has no such subdirectory", "check what follows `#subdirectory=`")
    return tree, commit


def run(
    context: Context, build: SourceBuild, lock: Lock, commands: tuple[str, ...], tree: Path, work: Path
) -> list[Path]:
    """Returns the wheels, which lie under `work`."""
    builder = ScratchInstaller(context).environment(lock.on(host_platform()), lock.recipe.variables, work / "env")
    bazel.renew(work / "env")
    out = work.resolve() / "wheels"
    out.mkdir()
    inputs = {variable: str(context.project.root / path) for variable, path in build.all_inputs.items()}
    env = {**builder.env, **inputs, "WHEEL_DIR": str(out), "SOURCE_DIR": str(tree)}
    before = set(tree.glob("dist/*.whl"))
    for command in commands or (_DEFAULT_COMMAND,):
        first_line = command.partition("\n")[0]
        context.report.step(f"$ {first_line}")
        if status := context.processes.stream(
            ["bash", "-eo", "pipefail", "-c", command], context.report.note, env=env, cwd=tree
        ):
            raise EnvgenError(f"the build failed: `{first_line}` exited with {status}", "its output is above")
    if not (wheels := sorted(out.glob("*.whl")) or sorted(set(tree.glob("dist/*.whl")) - before)):
        raise EnvgenError("the build made no wheel", 'have a command write one to "$WHEEL_DIR" or to dist/')
    return wheels
