"""Installs a wheel without starting the environment's Python, as uv would. The files are copies, not links."""

from __future__ import annotations

import zipfile
from pathlib import Path

from installer import install as install_wheel
from installer.destinations import SchemeDictionaryDestination
from installer.sources import WheelFile

from envgen.errors import EnvgenError
from envgen.install.stamp import site_packages
from envgen.model.interpreter import Interpreter
from envgen.model.versions import series


def install_plainly(target: Interpreter, wheel: Path) -> None:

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
