"""Puts wheels into an environment and takes distributions out."""

from __future__ import annotations

import contextlib
import glob
import json
import os
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from packaging.version import Version

from envgen import process
from envgen.files import write_text
from envgen.formats.requirements import fragment, split_git
from envgen.lock.model import PipPackage
from envgen.prefix.contents import Distribution
from envgen.sources.addresses import uv_program
from envgen.sources.cache import Cache

OLDEST_FOR_UV = Version("3.6")


@dataclass(frozen=True)
class Interpreter:
    """A Python to install into or build with. `base` is the prefix that has its pip and standard library."""

    prefix: Path
    base: Path
    version: str
    env: Mapping[str, str]
    # Equal for two environments only if a wheel built in one is right for the other.
    identity: str

    @property
    def python(self) -> Path:
        return self.prefix / "bin" / "python"


def without_installer_settings(env: Mapping[str, str]) -> dict[str, str]:
    dropped = ("UV_", "PIP_", "PYTHONPATH", "PYTHONHOME", "VIRTUAL_ENV")
    kept = {name: value for name, value in env.items() if not name.startswith(dropped) or name == "UV_LINK_MODE"}
    return {**kept, "PIP_CONFIG_FILE": os.devnull, "PYTHONNOUSERSITE": "1"}


def uv(cache: Cache, *arguments: str | Path) -> list[str | Path]:
    common = ["--no-config", "--no-python-downloads", "--color=never", f"--cache-dir={cache.folder('uv')}"]
    return [uv_program(), *arguments, *common]


def install(cache: Cache, target: Interpreter, wheels: Sequence[Path], *, distrust_cache: bool = False) -> None:
    """Install wheels from the cache, where each lies alone in a folder named by its sha256."""
    if not wheels:
        return
    with cache.scratch() as scratch:
        lines = []
        for wheel in wheels:
            name, version = wheel.name.split("-")[:2]
            lines += [
                f"--find-links {wheel.parent.as_uri()}",
                f"{name}=={version} --hash=sha256:{wheel.parent.name}",
            ]
        (scratch / "wheels.txt").write_text("\n".join(lines))
        common: list[str | Path] = ["--no-index", "--no-deps", "--require-hashes", "-r", "wheels.txt"]
        if Version(target.version) >= OLDEST_FOR_UV:
            command = uv(cache, "pip", "install", f"--python={target.python}", *common)
            if distrust_cache:
                names = [wheel.name.split("-")[0] for wheel in wheels]
                process.run(uv(cache, "cache", "clean", *names), "cannot clear uv's cache")
        else:
            command = [target.base / "bin/python", "-m", "pip", "install", *common, "--ignore-installed"]
            command += [
                "--no-cache-dir",
                "--no-compile",
                "--disable-pip-version-check",
                f"--prefix={target.prefix}",
            ]
        env = without_installer_settings(target.env)
        process.run(
            command,
            "cannot install the pip overlay",
            hint="mend the cause and run it again",
            env=env,
            cwd=scratch,
        )


def note_origin(installed: Distribution, package: PipPackage, folder: Path) -> None:
    """Tell `pip list` and `pip freeze` where a folder's or repository's package came from (PEP 610)."""
    origin: dict[str, object] = {"url": folder.as_uri(), "dir_info": {"editable": package.editable}}
    if package.commit and not package.editable:
        origin = {
            "url": split_git(package.location)[0],
            "vcs_info": {"vcs": "git", "commit_id": package.commit},
        }
        if subdirectory := fragment(package.location, "subdirectory"):
            origin["subdirectory"] = subdirectory
    write_text(installed.path / "direct_url.json", json.dumps(origin))
    record = (installed.path / "RECORD").read_text("utf-8").rstrip("\n")
    write_text(installed.path / "RECORD", f"{record}\n{installed.path.name}/direct_url.json,,\n")


def uninstall(installed: Distribution) -> None:
    """Delete a distribution's files. It needs no working Python in the prefix."""
    prefix = installed.prefix
    folders: set[Path] = set()
    for name in installed.files:
        path = prefix / name
        if path.parent.resolve().is_relative_to(prefix) and (path.is_symlink() or path.is_file()):
            path.unlink()
            folders.update(path.parents[: len(Path(name).parts) - 1])
            if path.suffix == ".py" and (compiled := path.parent / "__pycache__").is_dir():
                folders.add(compiled)
                for stale in compiled.glob(f"{glob.escape(path.stem)}.*.pyc"):
                    stale.unlink()
    if installed.path.suffix == ".egg-link":
        _forget_path(installed.path.with_name("easy-install.pth"), installed.path.read_text().split("\n")[0])
    if installed.path.is_dir() and not installed.path.is_symlink():
        shutil.rmtree(installed.path)
    else:
        installed.path.unlink(missing_ok=True)
    # An empty folder left behind would still import, as a namespace package.
    for folder in sorted(folders - {installed.path.parent}, reverse=True):
        with contextlib.suppress(OSError):
            folder.rmdir()


def _forget_path(pth: Path, entry: str) -> None:
    if pth.is_file():
        write_text(pth, "".join(f"{line}\n" for line in pth.read_text().splitlines() if line != entry))
