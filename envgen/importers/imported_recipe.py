"""What has been read from a source so far, and an account of everything that was changed on the way."""

from __future__ import annotations

import dataclasses
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from envgen.backends.rattler import specs as conda_specs
from envgen.errors import InputError, at_line
from envgen.files import display_path, dotted_path_from
from envgen.formats import requirements, values
from envgen.formats.metadata import normalize_specifiers
from envgen.formats.requirements import Option
from envgen.formats.text import read_text
from envgen.importers.names import matches_any, names
from envgen.importers.python_lock import PythonLock
from envgen.model.lock import Solution
from envgen.model.recipe import DEFAULT_CHANNEL
from envgen.model.requirements import (
    AnyRequest,
    CondaRequest,
    CondaSpec,
    PipRequest,
    PipSpec,
    Request,
    Requirement,
    is_url,
)
from envgen.recipe.reader import MAX_INCLUDE_DEPTH, MAX_INCLUDES
from envgen.redaction import SECRET_NAME, blank_literals, holds_secret
from envgen.reporting import printable
from envgen.results import Action, ImportNote
from envgen.sources.urls import public_channel, public_index

TOKEN = "${SOURCE_TOKEN}"
# Another variable, a switch, or the path of a file of logins.
_NO_SECRET = re.compile(r"\$.*|[01]|true|false|[~.]{0,2}/[\w./ -]+\.\w{2,4}", re.IGNORECASE | re.DOTALL)


@dataclass
class ImportedRecipe:
    root: Path
    kind: str = ""
    # It lists a whole environment, not what someone asked for.
    is_export: bool = False
    keys: dict[str, str] = field(default_factory=dict)
    channels: list[str] = field(default_factory=list)
    platforms: list[str] = field(default_factory=list)
    conda: list[CondaRequest] = field(default_factory=list)
    pip: list[PipRequest] = field(default_factory=list)
    pip_options: list[Option] = field(default_factory=list)
    variables: dict[str, str] = field(default_factory=dict)
    # The recipe's other keys that hold a list, such as `overrides` and `without`.
    lists: dict[str, list[str]] = field(default_factory=dict)
    # The comment to write beside a key, or beside the entries of a package, under its name.
    comments: dict[str, str] = field(default_factory=dict)
    # What a lock file or a live environment has, exactly. `is_locked`: with every sha256.
    pins: dict[str, Solution] = field(default_factory=dict)
    is_locked: bool = False
    # Where the pins come from, if they depend on the Python. `python_is_open`: the source allows several.
    lock: PythonLock | None = None
    python_is_open: bool = False
    notes: list[ImportNote] = field(default_factory=list)
    # Lines that need the user's hand, kept in the recipe as comments.
    set_aside: list[str] = field(default_factory=list)
    # The channels of Conda's `defaults`, and the mirrors, that the source named and the recipe does not.
    replaced_channels: set[str] = field(default_factory=set)
    renamed_mirrors: set[str] = field(default_factory=set)
    # Whether the source held a login, which the recipe names by a variable or leaves out.
    had_login: bool = False
    # The resolved folder of a repository that is not trusted. No file outside it is included.
    boundary: Path | None = None
    _included: list[Path] = field(default_factory=list)

    def may_read(self, path: Path) -> bool:
        return not self.boundary or Path(os.path.realpath(path)).is_relative_to(self.boundary)

    def note(self, action: Action, what: object, why: str, where: str = "") -> None:
        self.notes.append(ImportNote(action, " ".join(blank_literals(str(what)).split())[:200], why, where))

    def put_aside(self, action: Action, text: str, why: str, where: str) -> None:
        self.note(action, text, why, where)
        self.set_aside.append(printable(f"{self.notes[-1].what}  ({why})"))

    def without_secret(self, text: str, where: str) -> str:
        # A file that is not trusted may not choose which of this machine's variables a server gets.
        if self.boundary and (plain := re.sub(r"(https?://)[^/\s]+@", r"\1", text)) != text:
            self.had_login = True
            self.note("changed", plain, "its login is left out; put yours in ~/.netrc", where)
            text = plain
        if not holds_secret(text):
            return text
        self.had_login = True
        self.note("changed", text, f"a login is replaced by {TOKEN}; export that, or use ~/.netrc", where)
        return blank_literals(re.sub(r"(?<=://)([^/:@\s]+):[^/\s]+@", rf"\1:{TOKEN}@", text)).replace("***", TOKEN)

    def channel_name(self, text: str, where: str) -> str:
        """A channel as a recipe names it. Which mirror serves it is the machine's business."""
        name = re.sub(r"/(noarch|(linux|osx|win)-\w+)$", "", self.without_secret(text.strip(), where).rstrip("/"))
        last = name.rpartition("/")[2]
        if matches_any(name, names().default_channels):
            if name not in self.replaced_channels:
                self.replaced_channels.add(name)
                self.note("changed", name, f"replaced by {DEFAULT_CHANNEL}, which any machine can reach", where)
            return DEFAULT_CHANNEL
        if "://" in name and name.startswith(base := public_channel("name").removesuffix("name")) and "$" not in name:
            return name.removeprefix(base)
        if "://" in name and (last == DEFAULT_CHANNEL or "/anaconda/cloud/" in name):
            if name not in self.renamed_mirrors:
                self.renamed_mirrors.add(name)
                self.note(
                    "changed", name, "a mirror, so it is now named by its channel; set mirrors in .condarc", where
                )
            return last
        return name

    def add_channel(self, text: str, where: str) -> None:
        if matches_any(text.rstrip("/"), names().default_channels):
            self.channel_name(text, where)  # What replaces it goes last, so that it shadows no other channel.
        elif text != "nodefaults" and (name := self.channel_name(text, where)) not in self.channels:
            self.channels.append(name)

    def add_variable(self, name: str, value: str, where: str) -> None:
        text = self.without_secret(value, where)
        try:
            if re.search(SECRET_NAME, name.upper()) and not _NO_SECRET.fullmatch(text):
                raise InputError("it looks like a secret, which has no place in a lock; export it instead")
            self.variables[values.variable(name)] = text
        except InputError as error:
            self.note("dropped", name, error.message, where)

    def add_conda(self, text: str, where: str, only: str = "", group: str = "") -> None:
        if found := re.fullmatch(r"([\w.-]+)=([^=]+)=pypi_0", text.strip()):
            self.add_pip(f"{found[1]}=={found[2]}", where, self.root, only)
            return
        corrected = re.sub(r"=([<>])(?!=)", r"\1=", self.without_secret(text, where))
        try:
            spec = conda_specs.parse_strictly(corrected)
        except InputError as error:
            self.put_aside("unreadable", text, error.hint, where)
            return
        if corrected != text and not holds_secret(text):
            self.note("guessed", text, f"read as `{spec}`", where)
        channel = self.channel_name(spec.channel, where) if spec.channel else ""
        spec = spec.with_channel("" if channel == DEFAULT_CHANNEL else channel)
        self.conda.append(Request(spec, group, only, where))

    def add_pip(self, text: str, where: str, beside: Path, only: str = "", depth: int = 0) -> None:
        line = self.without_secret(re.split(r"\s#", text)[0].strip(), where)
        if (rest := requirements.without_no_deps(line)) != line:
            why = "list each dependency that is not wanted under `without`, or give its versions under `overrides`"
            self.put_aside("dropped", "--no-deps", why, where)
            if not (line := rest):
                return
        if "/" not in line and line[:1] != "-":
            single = re.sub(r"^([\w.\[\],-]+)\s*=\s*(\d[\w.*+!]*)(=\w+)?", r"\1==\2", line)
            single = normalize_specifiers(single) if ";" not in single else single
            if single != line:
                self.note("guessed", line, f"read as `{single}`", where)
            line = single
        try:
            parsed = requirements.parse_line(requirements.without_hashes(line))
        except InputError as error:
            self.put_aside("unreadable", line, error.hint, where)
            return
        if isinstance(parsed, Option):
            self._add_option(parsed, where, beside, only, depth)
        elif spec := self._reachable(parsed, where, beside):
            if requirements.without_hashes(line) != line:
                self.note("dropped", spec.name, "its --hash: the lock will hold one", where)
            self.pip.append(Request(spec, only=only, origin=where))

    def from_root(self, path: Path) -> str:
        return dotted_path_from(self.root, path.absolute())

    def _reachable(self, spec: PipSpec, where: str, beside: Path) -> PipSpec | None:
        if not spec.location or is_url(spec.location):
            return spec
        path = beside / spec.location
        if os.path.isfile(path) or any(os.path.isfile(path / name) for name in ("pyproject.toml", "setup.py")):
            return dataclasses.replace(spec, location=self.from_root(path))
        if spec.name and not spec.editable:
            version = requirements.file_name(spec.location).split("-")[1:2] if spec.location.endswith(".whl") else []
            why = "its path is on another machine, so it comes from the index" + ("" if version else ", at any version")
            self.note("guessed", spec.name, why, where)
            return PipSpec(spec.name, spec.extras, "".join(f"=={each}" for each in version), spec.marker)
        self.put_aside("dropped", str(spec), "there is no such package here; add it back once there is", where)
        return None

    def _add_option(self, option: Option, where: str, beside: Path, only: str, depth: int) -> None:
        line, value = str(option), option.value
        path = beside / value.removeprefix("file:")
        if option.name in ("trusted-host", "require-hashes", "prefer-binary"):
            self.note("dropped", line, "envgen checks hashes and certificates, and prefers wheels, anyway", where)
        elif option.name == "index-url" and value.rstrip("/") == public_index().rstrip("/"):
            self.note("dropped", "--index-url", "it names the default index", where)
        elif option.name not in ("requirement", "constraint", "find-links") or (
            option.name == "find-links" and is_url(value)
        ):
            self.pip_options.append(option)
        elif not self.may_read(path):
            self.put_aside("dropped", line, "it is outside the repository", where)
        elif not (os.path.isfile(path) or (option.name == "find-links" and os.path.isdir(path))):
            self.put_aside("dropped", line, "the file is missing", where)
        elif option.name != "requirement":
            self.pip_options.append(Option(option.name, self.from_root(path)))
        elif path.resolve() in self._included or depth >= MAX_INCLUDE_DEPTH or len(self._included) > MAX_INCLUDES:
            self.note("dropped", line, "it is included already, or nested past the limit", where)
        else:
            self.add_requirements(path, read_text(path), only, depth + 1)

    def add_requirements(self, path: Path, text: str, only: str = "", depth: int = 0) -> None:
        self._included.append(path.resolve())
        for number, line in requirements.logical_lines(text):
            self.add_pip(line, at_line(display_path(path), number), path.parent, only, depth)

    @property
    def requests(self) -> list[AnyRequest]:
        return [*self.conda, *self.pip]

    @property
    def source_urls(self) -> list[Option]:
        """The options that name an index or a find-links page by URL."""
        return [option for option in self.pip_options if "://" in option.value]

    def all_channels(self) -> list[str]:
        named = (request.spec.channel for request in self.conda)
        return list(dict.fromkeys(filter(None, (*self.channels, *named))))

    def ask_on(self, wanted: Mapping[tuple[Requirement, str], Sequence[str]]) -> None:
        """Adds each requirement to its group, for its platforms among those of `pins`."""
        for (spec, group), platforms in wanted.items():
            for only in [""] if len(platforms) == len(self.pins) else platforms:
                if isinstance(spec, CondaSpec):
                    self.conda.append(Request(spec, group, only))
                else:
                    self.pip.append(Request(spec, group, only))
