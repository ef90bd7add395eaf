"""What an sdist, a repository or a folder requires, read on the target's Python."""

from __future__ import annotations

import dataclasses
import json
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from envgen.backends.build_hooks import BuildFailed, call_hook
from envgen.context import Context
from envgen.errors import EnvgenError, InputError
from envgen.formats import pyproject, requirements
from envgen.formats.metadata import Metadata, admits_python
from envgen.model.interpreter import Interpreter
from envgen.model.packages import PipPackage
from envgen.model.requirements import PipSpec, is_url
from envgen.solve import hashes
from envgen.solve.engine import PythonWith
from envgen.solve.target import Target
from envgen.sources import wheel_metadata
from envgen.sources.client import Sources
from envgen.sources.git import Repository
from envgen.sources.source_trees import source_tree

# setuptools dropped pkg_resources, which many an old setup.py imports.
_WITH_PKG_RESOURCES = PipSpec("setuptools", specifier="<81")


class SourceMetadata(NamedTuple):
    metadata: Metadata
    build_requires: tuple[PipSpec, ...] = ()


def pin(sources: Sources, spec: PipSpec, previous: PipPackage | None) -> PipPackage:
    """Fix which content a location means: its commit, its sha256, or for a folder its declarations."""
    location, name, file = spec.location, spec.name or "unnamed", requirements.file_name(spec.location)
    local = not is_url(location)
    is_folder = local and (sources.context.project.root / location).is_dir()
    if spec.hashes and (is_folder or location.startswith("git+")):
        raise InputError(f"{location} is not a file, so its --hash cannot be checked", "remove the hash")
    if location.startswith("git+"):
        commit = Repository(sources, location).resolve(previous.commit if previous else "")
        return PipPackage(name, "0", location=location, commit=commit, editable=spec.editable)
    if is_folder:
        fingerprint = pyproject.fingerprint(sources.context.project.root / location)
        return PipPackage(name, "0", location=location, editable=spec.editable, fingerprint=fingerprint)
    sha256 = requirements.fragment(location, "sha256").lower() or (previous.sha256 if previous and not local else "")
    file = file if file.endswith(requirements.ARCHIVE_SUFFIXES) and " " not in file else f"{name}.tar.gz"
    path = sources.downloads.fetch(sources.urls.index(location), file, sha256)
    for given in requirements.fragment_hashes(location):
        if not hashes.matching([given], path.parent.name, lambda: path):
            raise EnvgenError(f"{location} does not have the hash in its URL", "check the file, or correct the hash")
    if spec.hashes and not hashes.matching(spec.hashes, path.parent.name, lambda: path):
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


def _build_requirements(texts: Iterable[object]) -> tuple[PipSpec, ...]:
    try:
        return tuple(requirements.parse_spec(str(text)) for text in texts)
    except InputError as error:
        raise EnvgenError(f"a source has a bad build requirement: {error.message}") from None


def _declared(tree: Path) -> Metadata | None:
    """The metadata that came out when the sdist was made."""
    if not (tree / "PKG-INFO").is_file():
        return None
    declared = Metadata((tree / "PKG-INFO").read_text("utf-8", "replace"))
    listed = sorted([*tree.glob("*.egg-info/requires.txt"), *tree.glob("*/*.egg-info/requires.txt")])
    return declared.with_egg_requirements(listed[0].read_text("utf-8", "replace")) if listed else declared


@dataclasses.dataclass(frozen=True)
class SourceReader:
    context: Context
    target: Target
    python_with: PythonWith
    run_code: bool
    # The recipe's. They reach a source that is read outside isolation.
    variables: Mapping[str, str] = dataclasses.field(default_factory=dict)

    def read(self, package: PipPackage, rest: Callable[[Path], Interpreter]) -> SourceMetadata:
        """`rest` installs the other packages in a folder, for a source that cannot be read in isolation."""
        if package.is_wheel:
            return SourceMetadata(Metadata(wheel_metadata.from_wheel(self.context.sources.packages.fetch(package))))
        what = package.file or package.location
        if not self.run_code:
            raise EnvgenError(f"reading {what} would run its code, which --no-scripts forbids", "use a wheel of it")
        key = ["source", package.identity, str(self.target.minor), str(package.isolated)]
        if not package.isolated:
            key.append(json.dumps(dict(self.variables), sort_keys=True))
        if not package.is_folder and (known := self.context.cache.get(*key)):
            return SourceMetadata(Metadata(known[0]), _build_requirements(known[1]))
        self.context.report.step(f"Reading the requirements of {what}")
        with self.context.cache.scratch() as scratch:
            tree = source_tree(self.context.sources, package, scratch / "source")
            declared = None if package.is_folder else _declared(tree)
            if declared and not (package.isolated and admits_python(declared.requires_python, self.target.python)):
                source = SourceMetadata(declared)
            elif not package.isolated:
                self.context.report.note(f"{what} declares no metadata, so all else is installed to read it")
                source = SourceMetadata(self._metadata(rest(scratch / "env"), tree, scratch, what))
            else:
                source = self._in_isolation(package, tree, scratch, declared)
        self.context.cache.put([str(source.metadata), list(map(str, source.build_requires))], *key)
        return source

    def _in_isolation(
        self, package: PipPackage, tree: Path, scratch: Path, declared: Metadata | None
    ) -> SourceMetadata:
        what, action = (
            package.file or package.location,
            f"requires-{'editable' if package.editable else 'wheel'}",
        )
        requires = _build_requirements(pyproject.build_system(tree).requires)
        try:
            builder = self.python_with(requires, scratch / "env")
            try:
                more = call_hook(self.context, builder, tree, action, scratch / "asked", what)
            except BuildFailed as error:
                if error.missing_module != "pkg_resources":
                    raise
                builder = self.python_with(requires := (*requires, _WITH_PKG_RESOURCES), scratch / "older")
                more = call_hook(self.context, builder, tree, action, scratch / "asked", what)
        except EnvgenError:
            # It may build only where it is going, beside a GPU or on another platform.
            if declared and declared.is_static:
                return SourceMetadata(declared, requires)
            raise
        more = [spec for spec in _build_requirements(more) if spec not in requires]
        if declared and declared.is_static:
            return SourceMetadata(declared, (*requires, *more))
        if more:
            builder = self.python_with((*requires, *more), scratch / "fuller")
        return SourceMetadata(self._metadata(builder, tree, scratch, what), (*requires, *more))

    def _metadata(self, builder: Interpreter, tree: Path, scratch: Path, what: str) -> Metadata:
        answer = call_hook(self.context, builder, tree, "metadata", scratch / "out", what)
        if "wheel" in answer:
            return Metadata(wheel_metadata.from_wheel(scratch / "out" / answer["wheel"]))
        return Metadata((scratch / "out" / answer["folder"] / "METADATA").read_text("utf-8", "replace"))
