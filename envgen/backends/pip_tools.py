"""The adapter for pip-tools, which resolves the overlay on the target's own Python."""

from __future__ import annotations

import importlib.util
import sys
from collections.abc import Mapping
from pathlib import Path

from envgen.backends.pip_interface import loopback_environment, no_solution, read_pins, write_problem
from envgen.backends.problems import PipProblem
from envgen.errors import EnvgenError
from envgen.local_context import LocalContext
from envgen.model.versions import series
from envgen.process import tail

_PIP_CONFLICTS = (
    "ResolutionImpossible",
    "DistributionNotFound",
    "Could not find a version",
    "No matching distribution",
    "requires a different Python",
    "Incompatible requirements",
)


def own_interpreter(context: LocalContext, python: str) -> tuple[Path, Mapping[str, str]] | None:
    """envgen's own Python and variables, if it is of this version's series and has pip-tools."""
    if series(python) == "{}.{}".format(*sys.version_info) and importlib.util.find_spec("piptools"):
        return Path(sys.executable), context.settings.environ
    return None


def resolve(
    context: LocalContext, problem: PipProblem, python: Path, version: str, env: Mapping[str, str]
) -> dict[str, str]:
    """The chosen version of each distribution. Raises `NoSolution`."""
    with context.cache.scratch() as scratch:
        command = [str(python), "-m", "piptools", "compile", *write_problem(problem, scratch)]
        command += ["--allow-unsafe", f"--cache-dir={scratch}"]
        if problem.prereleases:
            command.append("--pre")
        if series(version) not in ("3.5", "3.6"):  # Their releases of pip-tools do not backtrack, and lack the option.
            command.append("--resolver=backtracking")
        own = {"LC_ALL": "C.UTF-8", "PIP_DEFAULT_TIMEOUT": "3600", "PIP_DISABLE_PIP_VERSION_CHECK": "1"}
        done = context.processes.run(command, env=loopback_environment(env) | own, cwd=scratch)
        if done.returncode == 0:
            return read_pins(scratch)
    if not any(sign in done.stderr for sign in _PIP_CONFLICTS):
        raise EnvgenError(f"pip-compile failed:\n{tail(done.stderr)}", "try the default engine")
    before, _, traceback = done.stderr.partition("Traceback")
    exception = traceback.strip().rpartition("\n")[2]
    raise no_solution(f"{before}{exception}".replace(problem.index_url.rstrip("/"), "the indexes"))
