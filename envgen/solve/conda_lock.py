"""The second engine: conda-lock for the Conda half, and pip-compile on the target's Python for the overlay.

Both are shown only what they may choose from, conda-lock in local channels and pip-compile in the view.
So constraints, pins, `as-of`, mirrors and logins work exactly as with the default engine.
"""

from __future__ import annotations

import importlib.util
import json
import os
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path

from rattler import MatchSpec, RepoDataRecord

from envgen import process
from envgen.errors import EnvgenError, InputError, Unsolvable
from envgen.files import digest
from envgen.formats import yamldoc
from envgen.install import conda_half, restore
from envgen.model.recipe import Recipe
from envgen.model.requirements import CondaSpec
from envgen.model.versions import series
from envgen.plan.virtual import virtual_packages
from envgen.solve.channels import Channels, CondaProblem
from envgen.solve.engine import PipProblem, loopback_environment, read_pins
from envgen.sources.fetcher import Fetcher
from envgen.system.platform import host_platform

_PIP_CONFLICTS = (
    "ResolutionImpossible",
    "DistributionNotFound",
    "Could not find a version",
    "No matching distribution",
    "requires a different Python",
    "Incompatible requirements",
)


def _conda_program(fetcher: Fetcher) -> str:
    """The machine's own, or else micromamba from conda-forge, kept in the cache."""
    for name in ("micromamba", "mamba", "conda"):
        if found := shutil.which(name):
            return found
    prefix = fetcher.cache.folder("tools") / "micromamba"
    with fetcher.cache.lock("micromamba"):
        if not (prefix / "complete").exists():
            fetcher.report.step("Fetching micromamba for conda-lock")
            channels, platform = Channels(fetcher, Recipe()), host_platform()
            problem = CondaProblem(platform, (CondaSpec("micromamba"),), (), virtual_packages(Recipe(), platform))
            packages = channels.packages(channels.solve(problem))
            restore.fetch(fetcher, packages)
            shutil.rmtree(prefix, ignore_errors=True)
            conda_half.link(fetcher, prefix, packages, packages, run_scripts=False)
            (prefix / "complete").touch()
    return str(prefix / "bin" / "micromamba")


def _candidates(channels: Channels, problem: CondaProblem) -> list[RepoDataRecord]:
    limits: dict[str, list[MatchSpec]] = {}
    constraints = list(problem.constraints)
    if problem.preferred:
        # conda-lock cannot merely prefer a pin, so those that can all stay are made the only choice.
        files = {package.file for package in problem.preferred}
        staying = (record for record in channels.solve(problem) if record.file_name in files)
        constraints += [CondaSpec(record.name.normalized, f"=={record.version} {record.build}") for record in staying]
    for text in (*constraints, *problem.specs):
        limits.setdefault(text.name, []).append(MatchSpec(text.bare))
    sources = {spec.name: spec.channel for spec in problem.specs if spec.channel}
    records = channels.records(problem.platform, problem.specs, recursive=True)
    # Strict priority is settled here too, since dropping a channel's last candidate must not open up the next.
    order = list(channels.bases)
    for record in sorted(records, key=lambda record: order.index(channels.name_of(record))):
        sources.setdefault(record.name.normalized, channels.name_of(record))
    return [
        record
        for record in records
        if sources[record.name.normalized] == channels.name_of(record)
        and all(spec.matches(record) for spec in limits.get(record.name.normalized, ()))
    ]


def _write_channel(folder: Path, platform: str, records: Sequence[RepoDataRecord]) -> None:
    for subdir in (platform, "noarch"):
        listed: dict[str, dict[str, object]] = {"packages": {}, "packages.conda": {}}
        for record in (record for record in records if (record.subdir == "noarch") == (subdir == "noarch")):
            entry = {k: v for k, v in json.loads(record.to_json()).items() if k not in ("url", "channel", "fn")}
            entry.setdefault("md5", digest(record.file_name)[:32])  # conda-lock insists on one, and only copies it.
            listed["packages.conda" if record.file_name.endswith(".conda") else "packages"][record.file_name] = entry
        (folder / subdir).mkdir(parents=True)
        (folder / subdir / "repodata.json").write_text(json.dumps({"info": {"subdir": subdir}, **listed}))


class CondaLockEngine:
    def __init__(self) -> None:
        if not importlib.util.find_spec("conda_lock"):
            hint = 'install envgen with its extra, as in `pip install "./envgen[conda-lock]"`'
            raise InputError("the conda-lock engine is not installed", hint)

    def solve_conda(self, channels: Channels, problem: CondaProblem) -> list[RepoDataRecord]:
        fetcher, platform = channels.fetcher, problem.platform
        records = _candidates(channels, problem)
        # The candidates meet every spec already, and conda-lock would keep only one spec for each name.
        names = sorted({text.name for text in problem.specs})
        with fetcher.cache.scratch() as scratch:
            _write_channel(scratch / "channel", platform, records)
            files = {
                "environment.yml": {
                    "channels": [(scratch / "channel").as_uri()],
                    "dependencies": names,
                },
                "virtual.yml": {"subdirs": {platform: {"packages": dict(problem.virtual_packages)}}},
            }
            for name, content in files.items():
                (scratch / name).write_text(yamldoc.dump(content))
            (scratch / "names.json").write_text("{}")
            command = [
                sys.executable,
                "-m",
                "conda_lock",
                "lock",
                "--file=environment.yml",
                f"--platform={platform}",
            ]
            command += [f"--conda={_conda_program(fetcher)}", "--virtual-package-spec=virtual.yml"]
            command += [f"--pypi_to_conda_lookup_file={(scratch / 'names.json').as_uri()}"]
            own = {"HOME": str(scratch), "MAMBA_ROOT_PREFIX": str(scratch / "root"), "TMPDIR": str(scratch)}
            done = process.attempt(
                command, env=process.environment_without("CONDA", "MAMBA", "XDG_") | own, cwd=scratch
            )
            if done.returncode:
                channels.solve(problem)  # raises, and in plainer words, if there is no answer
                raise EnvgenError(f"conda-lock failed:\n{process.tail(done.stderr)}", "try the default engine")
            locked = yamldoc.parse((scratch / "conda-lock.yml").read_text(), "conda-lock.yml")
        assert isinstance(locked, dict)
        chosen = {package["url"].rpartition("/")[2] for package in locked[yamldoc.Text("package")]}
        return list({r.file_name: r for r in records if r.file_name in chosen}.values())

    def resolve_pip(self, fetcher: Fetcher, problem: PipProblem) -> dict[str, str]:
        with fetcher.cache.scratch() as scratch:
            python, env = Path(sys.executable), dict(os.environ)
            same_python = series(problem.python) == "{}.{}".format(*sys.version_info)
            if not (same_python and importlib.util.find_spec("piptools")):
                made = problem.python_with(["pip-tools"], scratch / "tools")
                python, env = made.python, dict(made.env)
            command: list[str | Path] = [python, "-m", "piptools", "compile", *problem.write(scratch)]
            command += ["--allow-unsafe", f"--cache-dir={scratch}", *["--pre"] * problem.prereleases]
            # The Python 3.5 and 3.6 releases of pip-tools do not backtrack, and lack the option.
            command += ["--resolver=backtracking"] * (series(problem.python) not in ("3.5", "3.6"))
            own = {"LC_ALL": "C.UTF-8", "PIP_DEFAULT_TIMEOUT": "3600", "PIP_DISABLE_PIP_VERSION_CHECK": "1"}
            done = process.attempt(command, env=loopback_environment(env) | own, cwd=scratch)
            if done.returncode == 0:
                return read_pins(scratch)
        if not any(sign in done.stderr for sign in _PIP_CONFLICTS):
            raise EnvgenError(f"pip-compile failed:\n{process.tail(done.stderr)}", "try the default engine")
        before, _, traceback = done.stderr.partition("Traceback")
        said = f"{before}{traceback.strip().rpartition(chr(10))[2]}"
        raise Unsolvable(said.replace(problem.index_url.rstrip("/"), "the indexes"))
