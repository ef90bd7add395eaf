"""The adapter for conda-lock, which chooses Conda packages among the candidates that it is shown."""

from __future__ import annotations

import importlib.util
import json
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from envgen.backends.problems import CondaProblem
from envgen.backends.rattler.records import ChannelRecord
from envgen.errors import EnvgenError, InputError
from envgen.files import digest
from envgen.formats import yamldoc
from envgen.local_context import LocalContext
from envgen.process import tail


class CondaLockFailed(EnvgenError):
    """Either there is no solution, or conda-lock broke: it does not say which."""


def check_installed() -> None:
    if not importlib.util.find_spec("conda_lock"):
        hint = 'install envgen with its extra, as in `pip install "./envgen[conda-lock]"`'
        raise InputError("the conda-lock engine is not installed", hint)


def _write_channel(folder: Path, platform: str, records: Sequence[ChannelRecord]) -> None:
    for subdir in (platform, "noarch"):
        listed: dict[str, dict[str, object]] = {"packages": {}, "packages.conda": {}}
        for record in (record for record in records if (record.subdir == "noarch") == (subdir == "noarch")):
            entry = record.repodata_entry()
            entry.setdefault("md5", digest(record.file)[:32])  # conda-lock insists on one, and only copies it.
            listed["packages.conda" if record.file.endswith(".conda") else "packages"][record.file] = entry
        (folder / subdir).mkdir(parents=True)
        (folder / subdir / "repodata.json").write_text(json.dumps({"info": {"subdir": subdir}, **listed}))


def solve(
    context: LocalContext, problem: CondaProblem, candidates: Sequence[ChannelRecord], conda_program: str
) -> list[ChannelRecord]:
    """The candidates must meet every spec already, since conda-lock would keep only one spec for each name."""
    platform, names = problem.platform, sorted({spec.name for spec in problem.specs})
    with context.cache.scratch() as scratch:
        _write_channel(scratch / "channel", platform, candidates)
        environment = {"channels": [(scratch / "channel").as_uri()], "dependencies": names}
        virtual = {"subdirs": {platform: {"packages": dict(problem.virtual_packages)}}}
        (scratch / "environment.yml").write_text(yamldoc.dump(environment))
        (scratch / "virtual.yml").write_text(yamldoc.dump(virtual))
        (scratch / "names.json").write_text("{}")
        command = [sys.executable, "-m", "conda_lock", "lock", "--file=environment.yml", f"--platform={platform}"]
        command += [f"--conda={conda_program}", "--virtual-package-spec=virtual.yml"]
        command += [f"--pypi_to_conda_lookup_file={(scratch / 'names.json').as_uri()}"]
        own = {"HOME": str(scratch), "MAMBA_ROOT_PREFIX": str(scratch / "root"), "TMPDIR": str(scratch)}
        done = context.processes.run(
            command, env=context.settings.environ_without("CONDA", "MAMBA", "XDG_") | own, cwd=scratch
        )
        if done.returncode:
            raise CondaLockFailed(f"conda-lock failed:\n{tail(done.stderr)}", "try the default engine")
        locked: Any = yamldoc.parse((scratch / "conda-lock.yml").read_text(), "conda-lock.yml")
    chosen = {package["url"].rpartition("/")[2] for package in locked["package"]}
    return list({record.file: record for record in candidates if record.file in chosen}.values())
