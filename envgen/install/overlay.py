"""Puts wheels into an environment and takes distributions out."""

from __future__ import annotations

import contextlib
import glob
import json
import os
import re
import shutil
import zipfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from packaging.version import Version

from envgen import process
from envgen.cache import Cache
from envgen.errors import EnvgenError
from envgen.files import write_text
from envgen.formats.requirements import fragment, split_git
from envgen.install.contents import Distribution
from envgen.install.stamp import site_packages
from envgen.model.packages import PipPackage
from envgen.model.versions import series
from envgen.sources.urls import uv_program

OLDEST_FOR_UV = Version("3.6")
FROM_LISTED_FILES = ("--no-index", "--no-deps", "--require-hashes", "--requirement=wheels.txt")


@dataclass(frozen=True)
class Interpreter:
    """A Python to install into or build with. `base` is the prefix that has its standard library."""

    prefix: Path
    base: Path
    version: str
    env: Mapping[str, str]
    # Equal for two environments only if a wheel built in one is right for the other.
    identity: str
    may_run: bool = True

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


def requirements_for(wheels: Sequence[Path]) -> str:
    """By name, not by path, or `pip freeze` would show the cache's paths."""
    lines = []
    for wheel in wheels:
        name, version = wheel.name.split("-")[:2]
        lines += [f"--find-links {wheel.parent.as_uri()}", f"{name}=={version} --hash=sha256:{wheel.parent.name}"]
    return "\n".join(lines)


def _install_unrun(target: Interpreter, wheel: Path) -> None:
    """Without starting the environment's Python, as uv would. The files are copies, not links."""
    from installer import install as install_wheel
    from installer.destinations import SchemeDictionaryDestination
    from installer.sources import WheelFile

    prefix, python = target.prefix, f"python{series(target.version)}"
    site = next(iter(site_packages(prefix)), prefix / "lib" / python / "site-packages")
    headers = prefix / "include" / python / wheel.name.partition("-")[0]
    places = {"purelib": site, "platlib": site, "scripts": prefix / "bin", "data": prefix, "headers": headers}
    destination = SchemeDictionaryDestination(
        {name: str(path) for name, path in places.items()}, str(target.python), "posix", overwrite_existing=True
    )
    try:
        with WheelFile.open(wheel) as source:
            for (name, _, _), _, _ in source.get_contents():
                if name.startswith("/") or ".." in name.split("/"):
                    raise ValueError(f"{name} leads outside the environment")
                # Writing over a hard link would change the cache's copy too.
                if (site / name).is_file():
                    (site / name).unlink()
            install_wheel(source, destination, {"INSTALLER": b"envgen\n"})
    except (ValueError, KeyError, OSError, zipfile.BadZipFile) as error:
        raise EnvgenError(f"cannot install {wheel.name}: {error}", "mend the cause and run it again") from None


def install(cache: Cache, target: Interpreter, wheels: Sequence[Path], *, distrust_cache: bool = False) -> None:
    """Install wheels from the cache, where each lies alone in a folder named by its sha256."""
    if not wheels or not target.may_run or Version(target.version) < OLDEST_FOR_UV:
        for wheel in wheels:
            _install_unrun(target, wheel)
        return
    env = without_installer_settings(target.env)
    if distrust_cache:
        names = [wheel.name.partition("-")[0] for wheel in wheels]
        process.run(uv(cache, "cache", "clean", *names), "cannot clear uv's cache", env=env)
    with cache.scratch() as scratch:
        (scratch / "wheels.txt").write_text(requirements_for(wheels))
        command = uv(cache, "pip", "install", f"--python={target.python}", *FROM_LISTED_FILES)
        done = process.attempt([*command, *["--reinstall"] * distrust_cache], env=env, cwd=scratch)
    if done.returncode and not distrust_cache and re.search("cache entry|from the cache|wheel is invalid", done.stderr):
        install(cache, target, wheels, distrust_cache=True)
    elif done.returncode:
        raise EnvgenError(
            f"cannot install the pip overlay:\n{process.tail(done.stderr)}", "mend the cause and run it again"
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
