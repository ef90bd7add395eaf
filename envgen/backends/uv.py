"""The adapter for uv, which resolves the overlay."""

from __future__ import annotations

import re
import sys

import uv

from envgen.backends.pip_interface import (
    loopback_environment,
    no_solution,
    read_pins,
    write_problem,
)
from envgen.backends.problems import PipProblem
from envgen.errors import EnvgenError
from envgen.local_context import LocalContext
from envgen.process import tail

# Looked up on import, since that reads sysconfig, which is not safe to load from two threads.
PROGRAM = uv.find_uv_bin()
_MOST_SECONDS_TO_PREPARE = 10


def _command(context: LocalContext, *arguments: str) -> list[str]:
    common = ["--no-config", "--no-python-downloads", "--color=never", f"--cache-dir={context.cache.folder('uv')}"]
    return [PROGRAM, *arguments, *common]


def prepare(context: LocalContext) -> None:
    """With an empty cache, uv first asks Python about itself, which takes as long as a resolution."""
    if not any(context.cache.folder("uv").glob("interpreter-v*")):
        with context.cache.scratch() as scratch:
            command = _command(context, "python", "find", "--no-project", sys.executable)
            env = loopback_environment(context.settings.environ)
            context.processes.run(command, env=env, cwd=scratch, timeout=_MOST_SECONDS_TO_PREPARE)


def resolve(context: LocalContext, problem: PipProblem) -> dict[str, str]:
    """The chosen version of each distribution. Raises `NoSolution`."""
    with context.cache.scratch() as scratch:
        # The index holds no marker and no Requires-Python, so it does not matter which Python uv is given.
        command = _command(context, "pip", "compile", *write_problem(problem, scratch), f"--python={sys.executable}")
        command += ["--no-build", "--quiet"]
        if problem.prereleases:
            command.append("--prerelease=allow")
        own = {"UV_HTTP_TIMEOUT": "3600", "UV_NO_WRAP": "1", "UV_CONCURRENT_DOWNLOADS": "16"}
        done = context.processes.run(command, env=loopback_environment(context.settings.environ) | own, cwd=scratch)
        if done.returncode == 0:
            return read_pins(scratch)
    if "No solution found" not in done.stderr:
        raise EnvgenError(f"uv failed:\n{tail(done.stderr)}")
    text = re.sub(r"(?s)\A.*No solution found[^\n]*\n|\n *hint:.*", "", done.stderr)
    raise no_solution("\n".join(re.sub(r"^\W*(cause: |Caused by: )?", "", line) for line in text.splitlines()))
