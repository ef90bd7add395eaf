"""`list`, `why` and `diff`. They read the lock and never change it."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from envgen.cli.common import (
    current_project,
    examples,
    json_option,
    lock_name,
    make_context,
    name_argument,
    platform_of,
    platform_option,
    read_lock,
)
from envgen.cli.display import say, say_json, say_table
from envgen.errors import EnvgenError, did_you_mean
from envgen.reporting import human_size

if TYPE_CHECKING:
    from envgen.lock.diff import Change
    from envgen.model.packages import Package


def _entry(package: Package, platform: str) -> dict[str, object]:
    from envgen.model.packages import CondaPackage

    pass

    return {
        "name": package.name,
        "version": package.version,
        "manager": package.manager,
        "platform": platform,
        "sha256": package.sha256 or None,
        "build": package.build if isinstance(package, CondaPackage) else None,
        "source": package.channel if isinstance(package, CondaPackage) else package.index or package.location,
        "file": package.file or None,
        "size": package.size or None,
        "groups": list(package.groups),
    }


@click.command("list", epilog=examples("envgen list lab", "envgen list lab --json"))
@name_argument
@platform_option
@json_option
def list_packages(name: str | None, platform: str | None, as_json: bool) -> None:
    """List the locked packages."""
    project = current_project()
    lock = read_lock(project, lock_name(project, name))
    found = [
        (package, _entry(package, each))
        for each in ([platform] if platform else lock.platforms)
        for package in sorted(lock.on(each).packages, key=lambda package: package.name)
    ]
    if as_json:
        say_json([entry for _, entry in found])
        return
    keys = ["name", "version", "build", "manager", "source", "size"]
    keys += ["platform"] * (len(lock.platforms) > 1) + ["groups"] * bool(lock.recipe.groups)
    cells = ({**entry, "size": p.size and human_size(p.size), "groups": ",".join(p.groups)} for p, entry in found)
    say_table([[key.upper() for key in keys], *([str(row[key] or "") for key in keys] for row in cells)])


@click.command(epilog=examples("envgen why lab numpy"))
@click.argument("words", metavar="[NAME] PKG", nargs=-1, required=True)
@platform_option
def why(words: tuple[str, ...], platform: str | None) -> None:
    """Show what brings a package in, and what limits its version."""
    from envgen.lock import why
    from envgen.lock.graph import Graph

    if len(words) > 2:
        raise click.UsageError("give one package, after the lock's name if there are several")
    project = current_project()
    lock = read_lock(project, lock_name(project, words[0] if len(words) == 2 else None))
    platform = platform_of(lock, platform)
    solution = lock.on(platform)
    if not (packages := Graph(solution).find(words[-1])):
        hint = did_you_mean(words[-1], [package.name for package in solution.packages], "`envgen list` shows what is")
        raise EnvgenError(f"`{words[-1]}` is not in the lock for {platform}", hint)
    say("\n".join(line for package in packages for line in why.explain(lock.recipe, platform, solution, package)))


def _change_entry(change: Change) -> dict[str, object]:
    old, new = (package and _entry(package, change.platform) for package in (change.old, change.new))
    latest = change.new or change.old
    assert latest
    common = {"name": change.name, "manager": latest.manager, "platform": change.platform}
    return {**common, "change": change.kind, "old": old, "new": new}


@click.command(epilog=examples("envgen diff lab", "envgen diff lab origin/main --format markdown"))
@name_argument
@click.argument("revision", metavar="[REV]", required=False)
@click.option("--format", "form", type=click.Choice(["table", "markdown", "json"]), default="table")
@json_option
def diff(name: str | None, revision: str | None, form: str, as_json: bool) -> None:
    """Compare the lock with its state at a git revision, by default HEAD."""

    from envgen.formats.text import decode, tidy
    from envgen.lock import file
    from envgen.lock.diff import changes
    from envgen.sources.git import file_at

    project = current_project()
    if name and not revision and len(project.locks()) == 1 and name not in (*project.locks(), *project.recipes()):
        name, revision = None, name
    name, revision = lock_name(project, name), revision or "HEAD"
    text = file_at(make_context(project).processes, revision, project.lock_file(name))
    old = (
        None
        if text is None
        else file.loads(
            tidy(tidy(decode(text.encode("utf-8", "surrogateescape"), "the lock"))), f"the lock at {revision}"
        )
    )
    found = changes(old, read_lock(project, name))
    header = ["Package", "Change", "Before", "After", "Manager", "Platform"]
    rows = [[change.name, change.kind, *change.labels, change.manager, change.platform] for change in found]
    if as_json or form == "json":
        say_json(list(map(_change_entry, found)))
    elif not rows:
        say(f"No package differs from {revision}.")
    elif form == "markdown":
        escaped = [[cell.replace("|", r"\|").replace("_", r"\_") for cell in row] for row in rows]
        say("\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *escaped)))
    else:
        say_table([list(map(str.upper, header)), *rows])


COMMANDS = (list_packages, why, diff)
