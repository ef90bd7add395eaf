"""What the git repository around a file knows of its past."""

from __future__ import annotations

from pathlib import Path

from envgen.errors import EnvgenError, InputError
from envgen.process import Processes


def file_at(processes: Processes, revision: str, path: Path) -> str | None:
    """A file as the project's own repository has it at a revision; None if it is not in that revision."""
    verify = ["git", "rev-parse", "--verify", "-q", "--end-of-options", f"{revision}^{{commit}}"]
    if not (commit := processes.run(verify, cwd=path.parent).stdout.strip()):
        raise InputError(f"git knows no revision `{revision}` here", "give a commit, branch or tag of this project")
    done = processes.run(["git", "show", f"{commit}:./{path.name}"], cwd=path.parent)
    return None if done.returncode else done.stdout


def merge_versions(processes: Processes, path: Path) -> dict[int, str]:
    """A conflicted file as each of git's stages has it: 1 is the base, 2 is ours and 3 is theirs.

    git remembers them after `git add` too. Empty if it knows of no conflict, or is not installed.
    """
    folder, listing = path.absolute().parent, ["git", "ls-files", "--unmerged", "--resolve-undo", "--", path.name]
    try:
        rows = [line.split()[1:3] for line in processes.run(listing, cwd=folder).stdout.splitlines()]
        read = ["git", "cat-file", "blob"]
        return {int(stage): processes.output([*read, blob], "git failed", cwd=folder) for blob, stage in rows}
    except EnvgenError:
        return {}


def last_commit_date(processes: Processes, path: Path) -> str:
    """Empty if git has no commit of the file."""
    return processes.run(
        ["git", "log", "-1", "--format=%cs", "--", path.name], cwd=path.absolute().parent
    ).stdout.strip()
