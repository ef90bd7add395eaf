"""The two things that an engine does, and the default engine: rattler and uv."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from packaging.utils import canonicalize_name
from rattler import RepoDataRecord

from envgen import process
from envgen.errors import EnvgenError, Unsolvable
from envgen.install import overlay
from envgen.install.overlay import Interpreter
from envgen.solve.channels import Channels, CondaProblem
from envgen.sources.fetcher import Fetcher


@dataclass(frozen=True)
class PipProblem:
    index_url: str
    requirements: tuple[str, ...]
    constraints: tuple[str, ...]
    preferred: Mapping[str, str]
    prereleases: bool
    python: str
    # Gives the target's Python, on this machine, with these requirements installed in this folder.
    python_with: Callable[[Sequence[str], Path], Interpreter]

    def write(self, folder: Path) -> list[str]:
        """Lay the problem out as pip-compile and uv both read it, and return their arguments."""
        (folder / "bounds.txt").write_text("".join(f"{line}\n" for line in self.constraints))
        (folder / "asked.in").write_text("".join(f"{line}\n" for line in ("-c bounds.txt", *self.requirements)))
        (folder / "pins.txt").write_text("".join(f"{name}=={version}\n" for name, version in self.preferred.items()))
        return [
            "asked.in",
            "--output-file=pins.txt",
            f"--index-url={self.index_url}",
            "--no-header",
            "--no-annotate",
        ]


class Engine(Protocol):
    """Both methods raise `Unsolvable`, with the solver's own explanation, where there is no answer."""

    def solve_conda(self, channels: Channels, problem: CondaProblem) -> list[RepoDataRecord]: ...

    def resolve_pip(self, fetcher: Fetcher, problem: PipProblem) -> dict[str, str]:
        """The chosen version of each distribution."""


def read_pins(folder: Path) -> dict[str, str]:
    pins = re.findall(r"(?m)^([\w.-]+)(?:\[.*\])?==(\S+)", (folder / "pins.txt").read_text())
    return {canonicalize_name(name): version for name, version in pins}


def loopback_environment(env: Mapping[str, str]) -> dict[str, str]:
    kept = overlay.without_installer_settings(env)
    return {name: value for name, value in kept.items() if not name.lower().endswith("_proxy")}


class RattlerEngine:
    def solve_conda(self, channels: Channels, problem: CondaProblem) -> list[RepoDataRecord]:
        return channels.solve(problem)

    def resolve_pip(self, fetcher: Fetcher, problem: PipProblem) -> dict[str, str]:
        with fetcher.cache.scratch() as scratch:
            # The view holds no marker and no Requires-Python, so which Python uv itself runs on is moot.
            command = overlay.uv(fetcher.cache, "pip", "compile", *problem.write(scratch), f"--python={sys.executable}")
            command += ["--no-build", "--quiet", *["--prerelease=allow"] * problem.prereleases]
            patience = {"UV_HTTP_TIMEOUT": "3600", "UV_NO_WRAP": "1", "UV_CONCURRENT_DOWNLOADS": "16"}
            done = process.attempt(command, env=loopback_environment(os.environ) | patience, cwd=scratch)
            if done.returncode == 0:
                return read_pins(scratch)
        if "No solution found" not in done.stderr:
            raise EnvgenError(f"uv failed:\n{process.tail(done.stderr)}")
        text = re.sub(r"(?s).*No solution found[^\n]*\n|\n\s*hint:.*", "", done.stderr)
        raise Unsolvable("\n".join(re.sub(r"^\W*(cause: |Caused by: )?", "", line) for line in text.splitlines()))


def named(name: str) -> Engine:
    if name == "conda-lock":
        from envgen.solve.conda_lock import CondaLockEngine

        return CondaLockEngine()
    return RattlerEngine()
