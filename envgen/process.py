"""The one place that starts other programs."""

from __future__ import annotations

import os
import signal
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

from envgen.errors import EnvgenError

if TYPE_CHECKING:
    import subprocess  # Loaded on use: `run` and a restore with nothing to do start no child.

Command = Sequence[str | Path]


def attempt(
    command: Command,
    *,
    env: Mapping[str, str] | None = None,
    cwd: Path | None = None,
    timeout: float | None = None,
) -> subprocess.CompletedProcess[str]:
    """Run a program with no input and capture its output, whatever its exit status."""
    import subprocess

    try:
        return subprocess.run(
            [str(part) for part in command],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="surrogateescape",
            env=env,
            cwd=cwd,
            timeout=timeout,
            check=False,
        )
    except OSError as error:
        raise EnvgenError(
            f"cannot start {command[0]}: {error.strerror}", "check that it is installed and executable"
        ) from None
    except subprocess.TimeoutExpired:
        raise EnvgenError(f"{command[0]} did not finish within {timeout:.0f} seconds") from None


def tail(text: str, lines: int = 25) -> str:
    return "\n".join(f"    {line}" for line in text.strip().splitlines()[-lines:])


def run(
    command: Command,
    failure: str,
    *,
    hint: str = "",
    env: Mapping[str, str] | None = None,
    cwd: Path | None = None,
) -> str:
    """Return a program's output. If it fails, raise `failure` with the end of what it printed."""
    done = attempt(command, env=env, cwd=cwd)
    if done.returncode:
        raise EnvgenError(f"{failure}:\n{tail(done.stdout + done.stderr)}", hint)
    return done.stdout


def watch(command: Command, show: Callable[[str], None], *, env: Mapping[str, str], cwd: Path) -> int:
    """Run a long job, passing on each line that it prints. If envgen is interrupted, all of the job ends too."""
    import subprocess

    with subprocess.Popen(
        [str(part) for part in command],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
        env=env,
        cwd=cwd,
        start_new_session=True,
    ) as job:
        try:
            for line in job.stdout or ():
                show(line.rstrip())
        except BaseException:
            os.killpg(job.pid, signal.SIGTERM)
            raise
    return job.returncode


def become(command: Sequence[str], env: Mapping[str, str]) -> NoReturn:
    """Replace this process, so that input, signals and the exit status need no relay."""
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    os.execvpe(command[0], list(command), dict(env))


def environment_without(*prefixes: str) -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if not name.startswith(prefixes)}
