"""Turns sdists, repositories and folders into wheels, on the environment's own Python."""

from __future__ import annotations

import base64
import dataclasses
import hashlib
import json
import os
import re
import shutil
import tarfile
import zipfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from envgen import process
from envgen.errors import EnvgenError
from envgen.formats import pyproject
from envgen.formats.requirements import fragment
from envgen.install import overlay
from envgen.install.overlay import Interpreter
from envgen.model.packages import PipPackage
from envgen.sources.fetcher import Fetcher
from envgen.sources.git import Repository

_HOOKS = Path(__file__).parent / "inside" / "hooks.py"


def unpack(archive: Path, into: Path) -> Path:
    """Unpack a source archive, refusing any member that leads outside, and return its top folder."""
    try:
        if zipfile.is_zipfile(archive):
            with zipfile.ZipFile(archive) as zipped:
                for member in zipped.infolist():
                    path = zipped.extract(member, into)
                    if member.external_attr >> 16 & 0o100:
                        os.chmod(path, 0o755)
        elif hasattr(tarfile, "data_filter"):
            with tarfile.open(archive) as tarred:
                tarred.extractall(into, filter="data")
        else:
            raise EnvgenError("this Python cannot unpack an sdist safely", "run envgen on 3.10.12, 3.11.4 or later")
    except (tarfile.TarError, zipfile.BadZipFile, EOFError) as error:
        raise EnvgenError(f"cannot unpack {archive.name}: {error}", "choose another release of it") from None
    entries = list(into.glob("*"))
    return entries[0] if len(entries) == 1 and entries[0].is_dir() else into


def source_tree(fetcher: Fetcher, package: PipPackage, into: Path) -> Path:
    """A package's source. A folder of the project is used where it is; anything else is laid out `into`."""
    if package.is_folder:
        top = (fetcher.root / package.location).resolve()
    elif package.commit:
        Repository(fetcher, package.location).check_out(package.commit, top := into)
    else:
        top = unpack(fetcher.package_file(package), into)
    tree = (top / fragment(package.location, "subdirectory")).resolve()
    has_project = any((tree / name).is_file() for name in ("pyproject.toml", "setup.py"))
    if not has_project or not tree.is_relative_to(top.resolve()):
        raise EnvgenError(
            f"{package.file or package.location} has no pyproject.toml or setup.py",
            "check the path, or name the package's folder with `#subdirectory=`",
        )
    return tree


def isolate(fetcher: Fetcher, base: Interpreter, packages: Sequence[PipPackage], into: Path) -> Interpreter:
    """A virtual environment on `base` that sees these packages and no others."""
    command: process.Command = [base.base / "bin/python", "-m", "venv", "--without-pip", into]
    env = overlay.without_installer_settings(base.env)
    process.run(command, f"cannot make a build environment on Python {base.version}", env=env)
    path = f"{into / 'bin'}{os.pathsep}{base.env.get('PATH', os.defpath)}"
    made = dataclasses.replace(base, prefix=into, env={**base.env, "PATH": path})
    overlay.install(fetcher.cache, made, fetcher.in_parallel(lambda p: wheel_of(fetcher, p, base), packages))
    return made


def call_backend(builder: Interpreter, tree: Path, action: str, out: Path, what: str) -> Any:
    system = pyproject.build_system(tree)
    out.mkdir(exist_ok=True)
    command: process.Command = [builder.python, _HOOKS, action, out, system.backend, *system.path]
    done = process.attempt(command, env=overlay.without_installer_settings(builder.env), cwd=tree)
    if done.returncode == 0 and (out / "answer.json").is_file():
        return json.loads((out / "answer.json").read_bytes())
    hint = "pin a release that has a wheel for this Python, take it from Conda, or install what the build lacks"
    if missing := re.search(r"No module named '?(\w+)", done.stderr):
        hint = f"if its setup.py imports {missing[1]}, add that to the recipe and this package to `no-build-isolation`"
    failure = f"cannot {'build' if action in ('wheel', 'editable') else 'read the requirements of'} {what}"
    raise EnvgenError(f"{failure} on Python {builder.version}:\n{process.tail(done.stdout + done.stderr)}", hint)


def _as_editable(wheel: Path, import_from: str) -> None:
    """Replace a wheel's modules with a pointer to the source."""
    with zipfile.ZipFile(wheel) as built:
        kept = {name: built.read(name) for name in built.namelist() if re.match(r"[^/]+\.(dist-info/|data/scr)", name)}
    record = next(name for name in kept if name.endswith(".dist-info/RECORD"))
    del kept[record]
    kept[f"__editable__.{wheel.name.split('-')[0]}.pth"] = os.fsencode(f"{import_from}\n")
    rows = [
        f"{name},sha256={base64.urlsafe_b64encode(hashlib.sha256(data).digest()).decode().rstrip('=')},{len(data)}"
        for name, data in kept.items()
    ]
    with zipfile.ZipFile(wheel, "w") as rewritten:
        for name, data in {**kept, record: "\n".join([*rows, f"{record},,"]).encode()}.items():
            rewritten.writestr(name, data)


def checkout_folder(prefix: Path, package: PipPackage) -> Path:
    """Where an editable repository lives. Its commit is in the name, so that no edit is ever overwritten."""
    return prefix / "src" / f"{package.name}-{package.commit[:12]}"


def _build(fetcher: Fetcher, package: PipPackage, base: Interpreter) -> Path:
    fetcher.report.step(f"Building {package.name} {package.version}")
    with fetcher.cache.scratch() as scratch:
        if package.editable and package.commit:
            folder = checkout_folder(base.prefix, package)
            if not folder.exists():
                source_tree(fetcher, package, scratch / "source")
                folder.parent.mkdir(exist_ok=True)
                shutil.move(scratch / "source", folder)
            tree = folder / fragment(package.location, "subdirectory")
        else:
            tree = source_tree(fetcher, package, scratch / "source")
        builder = isolate(fetcher, base, package.build_with, scratch / "env") if package.isolated else base
        action = "editable" if package.editable else "wheel"
        answer = call_backend(builder, tree, action, scratch / "out", f"{package.name} {package.version}")
        wheel = scratch / "out" / answer["wheel"]
        if "import_from" in answer:
            _as_editable(wheel, answer["import_from"])
        return fetcher.keep_file(wheel)


def _built_key(package: PipPackage, base: Interpreter) -> tuple[str, ...]:
    return "wheel", package.identity, base.identity, *(needed.identity for needed in package.build_with)


def built_wheel(fetcher: Fetcher, package: PipPackage, base: Interpreter) -> Path | None:
    """The wheel that an earlier build of this source left in the cache, on the same environment."""
    known = fetcher.cache.get(*_built_key(package, base))
    return fetcher.cached(*known) if known else None


def wheel_of(fetcher: Fetcher, package: PipPackage, base: Interpreter) -> Path:
    if package.is_wheel:
        return fetcher.package_file(package)
    if package.is_folder or package.editable:
        return _build(fetcher, package, base)
    with fetcher.cache.lock(*_built_key(package, base)):
        if not (wheel := built_wheel(fetcher, package, base)):
            wheel = _build(fetcher, package, base)
            fetcher.cache.put([wheel.parent.name, wheel.name], *_built_key(package, base))
        return wheel


def with_build_requirements(packages: Sequence[PipPackage]) -> Iterator[PipPackage]:
    for package in packages:
        yield package
        yield from with_build_requirements(package.build_with)
