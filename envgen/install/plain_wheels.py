"""Installs a wheel without starting the environment's Python, as uv would. The files are copies, not links."""

from __future__ import annotations

import zipfile
from pathlib import Path
from typing import BinaryIO

from installer import install as install_wheel
from installer.destinations import SchemeDictionaryDestination
from installer.records import RecordEntry
from installer.sources import WheelFile
from installer.utils import Scheme

from envgen.errors import EnvgenError
from envgen.model.interpreter import Interpreter
from envgen.model.versions import series


class _Destination(SchemeDictionaryDestination):
    def write_to_fs(self, scheme: Scheme, path: str, stream: BinaryIO, is_executable: bool) -> RecordEntry:
        if path.startswith("/") or ".." in path.split("/"):
            raise ValueError(f"{path} leads outside the environment")
        # Writing over a hard link would change the cache's copy too.
        Path(self.scheme_dict[scheme], path).unlink(missing_ok=True)
        return super().write_to_fs(scheme, path, stream, is_executable)


def install_plainly(target: Interpreter, wheel: Path) -> None:
    prefix, python, site = target.prefix, f"python{series(target.version)}", target.prefix / target.site
    headers = prefix / "include" / python / wheel.name.partition("-")[0]
    places = {"purelib": site, "platlib": site, "scripts": prefix / "bin", "data": prefix, "headers": headers}
    destination = _Destination({name: str(path) for name, path in places.items()}, str(target.python), "posix")
    try:
        with WheelFile.open(wheel) as source:
            install_wheel(source, destination, {"INSTALLER": b"envgen\n"})
    except (ValueError, KeyError, OSError, zipfile.BadZipFile) as error:
        raise EnvgenError(f"cannot install {wheel.name}: {error}", "fix the cause and run it again") from None
