"""What the git repository around a file knows of its past."""

from __future__ import annotations

from pathlib import Path

from envgen.errors import InputError
from envgen.process import Processes


def file_at(processes: Processes, revision: str, path: Path) -> str | None:
    """A file as the project's own repository has it at a revision; None if it is not in that revision."""
    verify = ["git", "rev-parse", "--verify", "-q", "--end-of-options", f"{revision}^{{commit}}"]
    if not (commit := processes.run(verify, cwd=path.parent).stdout.strip()):
        raise InputError(f"git knows no revision `{revision}` here", "give a commit, branch or tag of this project")
    done = processes.run(["git", "show", f"{commit}:./{path.name}"], cwd=path.parent)
    return None if done.returncode else done.stdout


def last_commit_date(processes: Processes, path: Path) -> str:
    """Empty if git has no commit of the file."""
    return processes.run(
        ["git", "log", "-1", "--format=%cs", "--", path.name], cwd=path.absolute().parent
    ).stdout.strip()
