"""What an sdist, a repository or a folder requires, learnt on the target's Python."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from envgen.errors import EnvgenError
from envgen.formats import pyproject, requirements
from envgen.formats.metadata import Metadata, admits_python
from envgen.install import building
from envgen.install.overlay import Interpreter
from envgen.model.packages import PipPackage
from envgen.model.requirements import PipSpec, is_url
from envgen.solve.target import Target
from envgen.sources import wheel_metadata
from envgen.sources.fetcher import Fetcher
from envgen.sources.git import Repository

# setuptools dropped pkg_resources, which many an old setup.py imports.
_WITH_PKG_RESOURCES = "setuptools<81"


class Reading(NamedTuple):
    metadata: Metadata
    build_requires: tuple[str, ...] = ()


def pin(fetcher: Fetcher, spec: PipSpec, previous: PipPackage | None) -> PipPackage:
    """Fix which content a location means: its commit, its sha256, or for a folder its declarations."""
    location, name, file = spec.location, spec.name or "unnamed", requirements.file_name(spec.location)
    if location.startswith("git+"):
        commit = Repository(fetcher, location).resolve(previous.commit if previous else "")
        return PipPackage(name, "0", location=location, commit=commit, editable=spec.editable)
    local = not is_url(location)
    if local and (folder := fetcher.root / location).is_dir():
        fingerprint = pyproject.fingerprint(folder)
        return PipPackage(name, "0", location=location, editable=spec.editable, fingerprint=fingerprint)
    sha256 = requirements.fragment(location, "sha256") or (previous.sha256 if previous and not local else "")
    file = file if file.endswith(requirements.ARCHIVE_SUFFIXES) and " " not in file else f"{name}.tar.gz"
    path = fetcher.download(fetcher.addresses.index(location), file, sha256)
    if spec.hashes and path.parent.name not in spec.hashes:
        raise EnvgenError(f"{location} does not have the given --hash", "check the file, or correct the hash")
    return PipPackage(name, "0", location=location, file=file, sha256=path.parent.name, size=path.stat().st_size)


def check_fit(spec: PipSpec, package: PipPackage, metadata: Metadata, target: Target) -> None:
    """A location is not chosen among others, so all that can be done is to say that it is wrong."""
    if not metadata.name:
        problem = "is not a Python package"
    elif spec.name not in ("", metadata.name):
        problem = f"holds {metadata.name}, not {spec.name}"
    elif package.is_wheel and target.rank("-".join(package.file[:-4].split("-")[-3:])) is None:
        problem = f"is not a wheel for {target}"
    elif not admits_python(metadata.requires_python, target.python):
        problem = f"needs Python {metadata.requires_python}, and the lock has {target.python}"
    else:
        return
    raise EnvgenError(f"{spec.location} {problem}", "correct the entry, or set `python` to suit it")


def _declared(tree: Path) -> Metadata | None:
    """The metadata that came out when the sdist was made."""
    if not (tree / "PKG-INFO").is_file():
        return None
    declared = Metadata((tree / "PKG-INFO").read_text("utf-8", "replace"))
    listed = sorted([*tree.glob("*.egg-info/requires.txt"), *tree.glob("*/*.egg-info/requires.txt")])
    return declared.with_egg_requirements(listed[0].read_text("utf-8", "replace")) if listed else declared


@dataclasses.dataclass(frozen=True)
class SourceReader:
    fetcher: Fetcher
    target: Target
    python_with: Callable[[Sequence[str], Path], Interpreter]
    run_code: bool

    def read(self, package: PipPackage, rest: Callable[[Path], Interpreter]) -> Reading:
        """`rest` installs the other packages in a folder, for a source that cannot be read in isolation."""
        if package.is_wheel:
            return Reading(Metadata(wheel_metadata.from_wheel(self.fetcher.package_file(package))))
        what = package.file or package.location
        if not self.run_code:
            raise EnvgenError(f"reading {what} would run its code, which --no-scripts forbids", "use a wheel of it")
        key = ("source", package.identity, str(self.target.minor), str(package.isolated))
        if not package.is_folder and (known := self.fetcher.cache.get(*key)):
            return Reading(Metadata(known[0]), tuple(known[1]))
        self.fetcher.report.step(f"Reading the requirements of {what}")
        with self.fetcher.cache.scratch() as scratch:
            tree = building.source_tree(self.fetcher, package, scratch / "source")
            declared = None if package.is_folder else _declared(tree)
            if declared and not (package.isolated and admits_python(declared.requires_python, self.target.python)):
                reading = Reading(declared)
            elif not package.isolated:
                self.fetcher.report.note(f"{what} declares no metadata, so all else is installed to read it")
                reading = Reading(self._metadata(rest(scratch / "env"), tree, scratch, what))
            else:
                reading = self._in_isolation(package, tree, scratch, declared)
        self.fetcher.cache.put([str(reading.metadata), reading.build_requires], *key)
        return reading

    def _in_isolation(self, package: PipPackage, tree: Path, scratch: Path, declared: Metadata | None) -> Reading:
        what, action = (
            package.file or package.location,
            f"requires-{'editable' if package.editable else 'wheel'}",
        )
        requires = pyproject.build_system(tree).requires
        try:
            builder = self.python_with(requires, scratch / "env")
            try:
                more = building.call_backend(builder, tree, action, scratch / "asked", what)
            except EnvgenError as error:
                if "No module named 'pkg_resources'" not in error.message:
                    raise
                builder = self.python_with(requires := (*requires, _WITH_PKG_RESOURCES), scratch / "older")
                more = building.call_backend(builder, tree, action, scratch / "asked", what)
        except EnvgenError:
            # It may build only where it is going, beside a GPU or on another platform.
            if declared and declared.is_static:
                return Reading(declared, requires)
            raise
        more = [str(spec) for spec in more if spec not in requires]
        if declared and declared.is_static:
            return Reading(declared, (*requires, *more))
        if more:
            builder = self.python_with((*requires, *more), scratch / "fuller")
        return Reading(self._metadata(builder, tree, scratch, what), (*requires, *more))

    def _metadata(self, builder: Interpreter, tree: Path, scratch: Path, what: str) -> Metadata:
        answer = building.call_backend(builder, tree, "metadata", scratch / "out", what)
        if "wheel" in answer:
            return Metadata(wheel_metadata.from_wheel(scratch / "out" / answer["wheel"]))
        return Metadata((scratch / "out" / answer["folder"] / "METADATA").read_text("utf-8", "replace"))
