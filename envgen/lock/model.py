"""The records of a lock. Their annotations are the file's schema, and guard against a hostile one."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Annotated, ClassVar

from packaging.version import InvalidVersion, Version

from envgen.errors import InputError
from envgen.formats import matchspec, requirements
from envgen.model.platforms import PLATFORMS
from envgen.recipe import values
from envgen.recipe.model import Group, Manager, Recipe, Source, Variable


def _pip_version(text: str) -> None:
    try:
        if Version(text) and text == text.strip():
            return
    except InvalidVersion:
        pass
    raise InputError(f"`{text}` is not a version")


def _location(text: str) -> None:
    if not requirements.parse_spec(values.no_secret(text)).location:
        raise InputError(f"`{text}` is not an address or path")


def _pattern(pattern: str, what: str) -> values.Check:
    return values.matching(pattern, what, "")


_SEGMENT = r"(?!\.\.(/|$))[\w.*+\[\]-]+"
Name = Annotated[str, _pattern(r"\w[\w.+-]*", "a package's name")]
Word = Annotated[str, _pattern(r"\w[\w.+!-]*", "a version, build or file name")]
Number = Annotated[str, _pattern(r"\d+(\.\d+)*", "a version number")]
PipVersion = Annotated[str, _pip_version]
Sha256 = Annotated[str, _pattern(r"[0-9a-f]{64}", "a sha256")]
Inside = Annotated[str, _pattern(rf"{_SEGMENT}(/{_SEGMENT})*", "a path inside the environment")]
Line = Annotated[str, _pattern(r"[^\x00-\x1f\x7f]*", "one line of text")]
CondaSpecText = Annotated[str, matchspec.split]
PipSpecText = Annotated[str, requirements.parse_spec]


@dataclass(frozen=True)
class CondaPackage:
    manager: ClassVar[Manager] = "conda"

    name: Name
    version: Word
    build: Word
    channel: Source
    subdir: Word
    file: Word
    sha256: Sha256
    md5: Annotated[str, _pattern(r"[0-9a-f]{32}", "an md5")] = ""
    size: int = 0
    build_number: int = 0
    noarch: Annotated[str, _pattern("python|generic", "a kind of noarch")] = ""
    site_packages: Inside = ""
    license: str = ""
    depends: tuple[CondaSpecText, ...] = ()
    constrains: tuple[CondaSpecText, ...] = ()
    provides: dict[Name, PipVersion] = field(default_factory=dict)
    extras: dict[Name, tuple[PipSpecText, ...]] = field(default_factory=dict)
    groups: tuple[Group, ...] = ()

    @property
    def stem(self) -> str:
        return f"{self.name}-{self.version}-{self.build}"


@dataclass(frozen=True)
class Provenance:
    """What `envgen build` made a wheel from. `environment` is a digest of the packages that it was built with."""

    source: Line
    commit: Line = ""
    environment: Sha256 = ""
    inputs: dict[Variable, Sha256] = field(default_factory=dict)


@dataclass(frozen=True)
class PipPackage:
    """A file of `index`, or else whatever is at `location`: an archive, a repository or a folder."""

    manager: ClassVar[Manager] = "pip"

    name: Name
    version: PipVersion
    index: Source = ""
    find_links: bool = False
    location: Annotated[str, _location] = ""
    commit: Annotated[str, _pattern(r"[0-9a-f]{40}|[0-9a-f]{64}", "a full commit id")] = ""
    editable: bool = False
    file: Word = ""
    sha256: Sha256 = ""
    size: int = 0
    fingerprint: Sha256 = ""
    requires: tuple[PipSpecText, ...] = ()
    extras: dict[Name, tuple[PipSpecText, ...]] = field(default_factory=dict)
    groups: tuple[Group, ...] = ()
    isolated: bool = True
    build_with: tuple[PipPackage, ...] = ()
    built_from: Provenance | None = None

    def __post_init__(self) -> None:
        is_file = bool(self.index or self.file) or not (self.commit or self.is_folder)
        if bool(self.index) == bool(self.location) or (is_file and not (self.file and self.sha256)):
            raise InputError(f"`{self.name}` lacks its index or location, its file, or its sha256")

    @property
    def is_wheel(self) -> bool:
        return self.file.endswith(".whl")

    @property
    def is_folder(self) -> bool:
        return bool(self.location) and not self.file and not requirements.is_url(self.location)

    @property
    def identity(self) -> str:
        """Changes exactly when the package has to be installed again."""
        return self.sha256 or f"{self.location} {self.commit}{self.fingerprint} {self.editable}"


Package = CondaPackage | PipPackage


@dataclass(frozen=True)
class Choice:
    """Something that the catalog decided, such as a Python, a CUDA or a bound."""

    subject: Line
    value: Line
    reason: Line


@dataclass(frozen=True)
class Stack:
    """A framework in the environment, and the CUDA that it runs on. No `cuda`: it runs on the CPU."""

    framework: Name
    package: Name
    version: Word
    manager: Name
    cuda: Number = ""
    cudnn: Number = ""
    cuda_from: Name = ""
    libraries: tuple[Word, ...] = ()
    tools: tuple[Word, ...] = ()
    # Files whose names show that the host has a library at the recipe's very version.
    host_files: tuple[Word, ...] = ()
    # Built by the user, so the catalog does not know which GPUs it has code for.
    custom: bool = False


# Every folder in `Activation.links` is under this one, which envgen owns.
LINKS_DIR = "share/envgen"
CUDA_TREE = f"{LINKS_DIR}/cuda"


@dataclass(frozen=True)
class Activation:
    """What makes CUDA findable. All paths are relative to the prefix."""

    links: dict[Inside, tuple[Inside, ...]] = field(default_factory=dict)
    search_paths: dict[Variable, Inside] = field(default_factory=dict)
    flags: dict[Variable, Line] = field(default_factory=dict)
    locations: dict[Variable, Inside] = field(default_factory=dict)
    # Further names for `CUDA_TREE`, under `LINKS_DIR`.
    aliases: tuple[Inside, ...] = ()
    # The version of the host's toolkit whose compiler and headers complete the tree.
    host_toolkit: Number = ""


@dataclass(frozen=True)
class Inputs:
    """Specs for each half."""

    conda: tuple[CondaSpecText, ...] = ()
    pip: tuple[PipSpecText, ...] = ()


@dataclass(frozen=True)
class Solution:
    """Everything locked for one platform."""

    virtual_packages: dict[Name, Number] = field(default_factory=dict)
    stacks: tuple[Stack, ...] = ()
    choices: tuple[Choice, ...] = ()
    activation: Activation = field(default_factory=Activation)
    # What was asked for beyond the recipe's own lists.
    added: Inputs = field(default_factory=Inputs)
    # What `environment.yml` and `requirements.in` list.
    inputs: Inputs = field(default_factory=Inputs)
    conda: tuple[CondaPackage, ...] = ()
    pip: tuple[PipPackage, ...] = ()

    def __post_init__(self) -> None:
        for names in ([p.name for p in self.conda], [*self.owners, *(p.name for p in self.pip)]):
            if len(set(names)) < len(names):
                raise InputError(f"`{next(n for n in names if names.count(n) > 1)}` is locked twice")

    @property
    def packages(self) -> tuple[Package, ...]:
        return self.conda + self.pip

    @property
    def owners(self) -> dict[str, CondaPackage]:
        """The Conda package behind each Python distribution that Conda provides."""
        return {name: package for package in self.conda for name in package.provides}

    @property
    def python(self) -> CondaPackage:
        found = next((package for package in self.conda if package.name == "python"), None)
        if found is None:
            raise InputError("the lock has no Python", "run `envgen lock`, or take the lock from git again")
        return found


@dataclass(frozen=True)
class Lock:
    recipe: Recipe
    platforms: dict[Annotated[str, _pattern("|".join(PLATFORMS), "a platform")], Solution]

    def __post_init__(self) -> None:
        if not self.platforms:
            raise InputError("no platform is locked")
        for request in self.recipe.conda:
            matchspec.split(request.spec)
        for request in self.recipe.pip + self.recipe.constraints:
            requirements.parse_spec(request.spec)

    def on(self, platform: str) -> Solution:
        if platform not in self.platforms:
            raise InputError(
                f"the lock covers {', '.join(self.platforms)}, but not {platform}",
                f"put `platforms: [{', '.join([*self.platforms, platform])}]` in the recipe and run `envgen lock`",
            )
        return self.platforms[platform]


def series(version: str) -> str:
    """`3.6` for `3.6.15`."""
    return ".".join(version.split(".")[:2])
