"""Puts wheels into an environment and takes distributions out."""

from __future__ import annotations

import contextlib
import glob
import json
import shutil
from collections.abc import Sequence
from pathlib import Path

from packaging.version import Version

from envgen.backends import uv
from envgen.context import Context
from envgen.files import write_text
from envgen.formats.requirements import fragment, split_git
from envgen.install.contents import Distribution
from envgen.model.interpreter import Interpreter
from envgen.model.packages import PipPackage


def install(context: Context, target: Interpreter, wheels: Sequence[Path], *, unpack_again: bool = False) -> bool:
    """Install wheels from the cache. Says whether they were unpacked afresh, as after uv finds its copy damaged."""
    if not wheels:
        return True
    if not target.may_run or Version(target.version) < uv.OLDEST_PYTHON:
        from envgen.install.plain_wheels import install_plainly  # noqa: PLC0415 - rarely needed

        for wheel in wheels:
            install_plainly(target, wheel)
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
