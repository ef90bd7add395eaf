"""Puts wheels into an environment and takes distributions out."""

from __future__ import annotations

import json
from collections.abc import Sequence
from pathlib import Path

from envgen.context import Context
from envgen.files import delete, write_text
from envgen.install import leftovers
from envgen.install.contents import Distribution
from envgen.install.placing import METHODS, Method, Placer, best_method, naming
from envgen.install.wheels import Wheel
from envgen.model.interpreter import Interpreter
from envgen.model.packages import PipPackage

_UV_LINK_MODES: dict[str, tuple[Method, ...]] = {"copy": ("copy",), "hardlink": ("hardlink", "copy")}


def methods(context: Context) -> tuple[Method, ...]:
    """Those by which wheels' files may be placed."""
    return _UV_LINK_MODES.get(context.settings.environ.get("UV_LINK_MODE", ""), METHODS)


def install(context: Context, target: Interpreter, wheels: Sequence[Wheel]) -> list[Distribution]:
    """Of two that ship a path, the last by name has it. Whatever is at one of their paths is replaced."""
    if not wheels:
        return []
    method, placed = best_method(wheels[0].manifest, target.prefix, methods(context)), []
    taken: set[str] = set()
    with Placer(target.prefix, method, sum(len(wheel.paths) for wheel in wheels)) as placer:
        for wheel in sorted(wheels, key=lambda wheel: wheel.name, reverse=True):
            placed.append(wheel.place(placer, lost=taken.intersection(wheel.paths)))
            taken.update(wheel.paths)
        placer.wait()
        for installed, record in placed:
            with naming(installed.name):
                placer.write(f"{installed.entry}/RECORD", [record])
    return [installed for installed, _ in placed]


def note_origin(installed: Distribution, package: PipPackage, folder: Path) -> None:
    """Tell `pip list` and `pip freeze` where a folder's or repository's package came from (PEP 610)."""
    from envgen.formats.requirements import fragment, split_git  # noqa: PLC0415 - slow to load, and rarely needed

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
    inside = f"{installed.entry}/"
    # Its RECORD goes last, so that a run which is killed here can be finished.
    paths = [path for path in installed.recorded if not path.startswith(inside)]
    leftovers.delete_files(installed.prefix, paths)
    if installed.path.suffix == ".egg-link":
        _forget_path(installed.path.with_name("easy-install.pth"), installed.path.read_text().split("\n")[0])
    delete(installed.path)


def _forget_path(pth: Path, entry: str) -> None:
    if pth.is_file():
        write_text(pth, "".join(f"{line}\n" for line in pth.read_text().splitlines() if line != entry))
