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

    After `git add`, they are those of the last conflict, however old. Empty if git knows none, or is not installed.
    """
    folder = path.absolute().parent

    def listed(option: str) -> str:
        return processes.run(["git", "ls-files", option, "--", path.name], cwd=folder).stdout

    try:
        rows = [line.split()[1:3] for line in (listed("--unmerged") or listed("--resolve-undo")).splitlines()]
        read = ["git", "cat-file", "blob"]
        return {int(stage): processes.output([*read, blob], "git failed", cwd=folder) for blob, stage in rows}
    except EnvgenError:
        return {}


def last_commit_date(processes: Processes, path: Path) -> str:
    """Empty if git has no commit of the file."""
    return processes.run(
        ["git", "log", "-1", "--format=%cs", "--", path.name], cwd=path.absolute().parent
    ).stdout.strip()
