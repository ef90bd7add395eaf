"""Puts wheels into an environment and takes distributions out."""

from __future__ import annotations

import contextlib
import glob
import json
import shutil
import zipfile
from collections.abc import Sequence
from pathlib import Path

from installer import install as install_wheel
from installer.destinations import SchemeDictionaryDestination
from installer.sources import WheelFile
from packaging.version import Version

from envgen.backends import uv
from envgen.context import Context
from envgen.errors import EnvgenError
from envgen.files import write_text
from envgen.formats.requirements import fragment, split_git
from envgen.install.contents import Distribution
from envgen.install.stamp import site_packages
from envgen.model.interpreter import Interpreter
from envgen.model.packages import PipPackage
from envgen.model.versions import series


def _install_without_python(target: Interpreter, wheel: Path) -> None:
    """Without starting the environment's Python, as uv would. The files are copies, not links."""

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
        raise EnvgenError(f"cannot install {wheel.name}: {error}", "fix the cause and run it again") from None


def install(context: Context, target: Interpreter, wheels: Sequence[Path], *, unpack_again: bool = False) -> bool:
    """Install wheels from the cache. Says whether they were unpacked afresh, as after uv finds its copy damaged."""
    if not wheels or not target.may_run or Version(target.version) < uv.OLDEST_PYTHON:
        for wheel in wheels:
            _install_without_python(target, wheel)
        return True
    try:
        uv.install(context, target, wheels, unpack_again=unpack_again)
    except uv.InstallFailed as error:
        if unpack_again or not error.cache_is_suspect:
            raise
        context.log.info(error.message)
        uv.install(context, target, wheels, unpack_again=True)
        return True
    return unpack_again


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
