"""What a recipe asks for, with `extends` and included files folded in."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Annotated, Literal

from envgen.model.platforms import selects
from envgen.recipe import values

Manager = Literal["conda", "pip"]
DEFAULT_CHANNEL = "conda-forge"
DEFAULT_INDEX = "pypi"
ENGINES = ("rattler", "conda-lock")
CUDA_SOURCES = ("conda", "pip", "system")
# A field with this metadata is never written to a lock and never makes one stale.
UNRECORDED = {"unrecorded": True}
Source = Annotated[str, values.source]
Variable = Annotated[str, values.variable]
Group = Annotated[str, values.group]


@dataclass(frozen=True)
class Request:
    """One package that is asked for, in its manager's own syntax."""

    spec: str
    group: Group = ""
    only: str = ""
    origin: str = field(default="", compare=False, metadata=UNRECORDED)

    def on(self, platform: str) -> bool:
        return selects(self.only, platform)


@dataclass(frozen=True)
class TensorflowKit:
    """How to build TensorFlow with Bazel. envgen writes the commands."""

    bazel: str = ""
    image: str = ""
    capabilities: tuple[str, ...] = ()
    xla: bool = False
    options: tuple[str, ...] = ()


@dataclass(frozen=True)
class SourceBuild:
    """A wheel to build, in the recipe's own stack plus `conda` and `pip`."""

    source: str
    revision: str = ""
    conda: tuple[Request, ...] = ()
    pip: tuple[Request, ...] = ()
    variables: dict[Variable, str] = field(default_factory=dict)
    # Files that the user must supply, each under the variable that the commands find it in.
    inputs: dict[Variable, str] = field(default_factory=dict)
    commands: tuple[str, ...] = ()
    tensorflow: TensorflowKit | None = None


@dataclass(frozen=True)
class Recipe:
    description: str = field(default="", compare=False, metadata=UNRECORDED)
    python: Annotated[str, values.version_range] = ""
    cuda: Annotated[str, values.cuda] = ""
    cudnn: Annotated[str, values.library] = ""
    nccl: Annotated[str, values.library] = ""
    tensorrt: Annotated[str, values.library] = ""
    cuda_from: str = ""
    toolchain: bool = False
    glibc: Annotated[str, values.glibc] = ""
    macos: Annotated[str, values.macos] = ""
    as_of: Annotated[str, values.date] = ""
    engine: str = ""
    platforms: tuple[str, ...] = ()
    channels: tuple[Source, ...] = ()
    indexes: tuple[Source, ...] = ()
    find_links: tuple[Source, ...] = ()
    no_default_index: bool = False
    prereleases: bool = False
    conda: tuple[Request, ...] = ()
    pip: tuple[Request, ...] = ()
    constraints: tuple[Request, ...] = ()
    groups: tuple[Group, ...] = ()
    no_binary: tuple[str, ...] = ()
    only_binary: tuple[str, ...] = ()
    no_build_isolation: tuple[str, ...] = ()
    variables: dict[Variable, str] = field(default_factory=dict)
    checks: tuple[str, ...] = ()
    build: SourceBuild | None = None
    origins: dict[str, str] = field(default_factory=dict, compare=False, metadata=UNRECORDED)

    @property
    def channel_order(self) -> tuple[str, ...]:
        return self.channels or (DEFAULT_CHANNEL,)

    @property
    def index_order(self) -> tuple[str, ...]:
        """The recipe's own indexes, then the public one, so that it can shadow none of them."""
        implied = () if self.no_default_index or DEFAULT_INDEX in self.indexes else (DEFAULT_INDEX,)
        return self.indexes + implied

    def where(self, key: str) -> str:
        """The file and line that set a key."""
        return self.origins.get(key, "the recipe")


def kit_version(build: SourceBuild) -> str:
    """The TensorFlow release that a tag such as `v1.5.0-rc1` names."""
    return build.revision.removeprefix("v").replace("-", "")
