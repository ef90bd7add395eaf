"""What envgen knows of frameworks and CUDA. The facts are in `data/`; these are their records."""

from __future__ import annotations

import functools
import re
from dataclasses import dataclass, field
from pathlib import Path

from packaging.version import Version

from envgen.errors import InputError
from envgen.formats import records
from envgen.model.requirements import Manager, PipSpec
from envgen.model.versions import series, within

_DATA = Path(__file__).parent / "data"


@dataclass(frozen=True)
class Toolkit:
    version: str
    driver: str
    lowest: str
    highest: str
    gcc: str
    conda_forge: bool = True


@dataclass(frozen=True)
class Family:
    versions: str
    suffixes: dict[str, str]
    conda: tuple[str, ...]
    driver: str = ""
    compiles_forward: bool = False
    conda_compiler: tuple[str, ...] = ()
    conda_tools: tuple[str, ...] = ()
    pip_tools: tuple[str, ...] = ()
    wheels_version: str = ""
    wheels: tuple[str, ...] = ()
    cudnn_wheel: str = ""


@dataclass(frozen=True)
class CudnnFloor:
    versions: str
    lowest: str
    # The newest cuDNN that still runs on older GPUs.
    last_without: str
    source: str


@dataclass(frozen=True)
class Cuda:
    source: str
    toolkits: tuple[Toolkit, ...]
    families: tuple[Family, ...]
    cudnn_parts: dict[str, tuple[str, ...]]
    cudnn_floors: tuple[CudnnFloor, ...]
    version_packages: tuple[str, ...]
    conda_only_with_cuda: str
    pip_only_with_cuda: str
    links: dict[str, tuple[str, ...]]
    compiler_links: dict[str, tuple[str, ...]]
    capabilities: dict[str, str]

    def toolkit(self, version: str) -> Toolkit:
        """For a version that is not listed, the nearest before it."""
        earlier = [each for each in self.toolkits if Version(each.version) <= Version(version)]
        return earlier[-1] if earlier else self.toolkits[0]

    def family(self, version: str) -> Family:
        return next(family for family in self.families if within(series(version), family.versions))

    def sonames(self, components: tuple[str, ...], version: str, cudnn: str) -> tuple[str, ...]:
        suffixes = {**self.family(version).suffixes, "cudnn": cudnn.partition(".")[0]}
        present = (name for name in components if suffixes.get(name))
        return tuple(f"lib{name}.so.{suffixes[name].format(cuda=series(version))}" for name in present)


@dataclass(frozen=True)
class Build:
    """How a release's GPU wheel was compiled."""

    cuda: str
    cudnn: str
    sass: tuple[str, ...]
    ptx: tuple[str, ...] = ()
    libraries: tuple[str, ...] = ()
    # Other toolkits that it runs on.
    accepts: str = ""
    # Host toolkits that it runs on once its own runtime library is installed beside them.
    beside_runtime: tuple[str, ...] = ()
    conda_cudnn: str = ""
    # Where its CUDA may come from, the default first.
    sources: tuple[str, ...] = ("conda", "system")
    # The extras that add NVIDIA's wheels, and the one for GPU support without them.
    extra: str = ""
    extra_aliases: tuple[str, ...] = ()
    local_extra: str = ""
    # CUDA and the driver are linked, so it does not even import without them.
    linked: bool = False

    @property
    def wheel_extras(self) -> set[str]:
        return {self.extra, *self.extra_aliases} - {""}


@dataclass(frozen=True)
class Release:
    version: str
    python: str
    date: str
    builds: tuple[str, ...]

    @property
    def pythons(self) -> list[str]:
        first, last = (Version(end).minor for end in self.python.split("-"))
        return [f"3.{minor}" for minor in range(first, last + 1)]


@dataclass(frozen=True)
class Distribution:
    name: str
    gpu: tuple[str, ...] = ()
    exists: str = ">=0"

    def has_gpu(self, version: str) -> bool:
        return within(version, self.exists) and any(within(version, specifier) for specifier in self.gpu)


@dataclass(frozen=True)
class Bound:
    reason: str
    source: str
    versions: str = ""
    # One of these: a limit in whichever half has the package, or one on a package that only Conda has.
    package: PipSpec | None = None
    conda_package: PipSpec | None = None
    wheels_only: bool = False
    # The wheel needs the package, and does not say so.
    undeclared: bool = False

    def __post_init__(self) -> None:
        if bool(self.package) == bool(self.conda_package):
            raise InputError("a bound needs either `package` or `conda-package`")

    @property
    def limit(self) -> PipSpec:
        limit = self.package or self.conda_package
        assert limit
        return limit


@dataclass(frozen=True)
class Companion:
    """A package that is often added to a framework, and does not declare which releases of it it works with."""

    reason: str
    source: str
    # The limit on the companion: the first entry whose framework versions fit.
    limits: dict[str, str]


@dataclass(frozen=True)
class VariantIndex:
    """Where a framework publishes the builds that PyPI lacks, such as `+cu118`."""

    # With `{variant}` for the local version.
    url: str
    # A regular expression for the local versions that it has.
    variants: str
    packages: tuple[str, ...]


@dataclass(frozen=True)
class Framework:
    name: str
    title: str
    source: str
    distributions: tuple[Distribution, ...]
    conda: tuple[str, ...]
    conda_build_of: str
    gpu_platforms: dict[str, str]
    # The shared objects that open CUDA, as patterns under site-packages.
    loaders: tuple[str, ...]
    builds: dict[str, Build]
    releases: tuple[Release, ...]
    conda_cpu: tuple[str, ...] = ()
    # Its wheels always come with their own CUDA.
    brings_cuda: bool = False
    needs_avx: str = ""
    needs_search_path: str = ""
    needs_xla_tools: str = ""
    # The C++ standard of its headers: the first entry whose versions fit.
    cxx_standards: dict[str, str] = field(default_factory=dict)
    # Where its headers expect to find CUDA's, under an include folder.
    cuda_alias: str = ""
    nvcc_defines: tuple[str, ...] = ()
    companions: dict[str, Companion] = field(default_factory=dict)
    variant_index: VariantIndex | None = None
    stubs: tuple[Bound, ...] = ()
    bounds: tuple[Bound, ...] = ()

    def distribution(self, name: str) -> Distribution | None:
        return next((each for each in self.distributions if each.name == name), None)

    def is_newer(self, version: str) -> bool:
        return Version(version).release[:2] > Version(self.releases[-1].version).release[:2]

    def release(self, version: str) -> Release | None:
        """What is known of a version: its own entry, or its nearest in the series, or the newest of all."""
        if self.is_newer(version):
            return self.releases[-1]
        wanted = Version(Version(version).public)
        kin = [each for each in self.releases if Version(each.version).release[:2] == wanted.release[:2]]
        return next((each for each in reversed(kin) if Version(each.version) <= wanted), kin[0] if kin else None)

    def bounds_for(self, version: str, manager: Manager) -> list[Bound]:
        """What a release needs beyond its metadata, its companions' limits included."""
        bounds = [bound for bound in self.bounds if within(version, bound.versions)]
        if manager == "conda":
            bounds = [bound for bound in bounds if not bound.wheels_only]
        else:
            bounds = [bound for bound in bounds if not bound.conda_package]
        for name, companion in self.companions.items():
            limits = [limit for versions, limit in companion.limits.items() if within(version, versions)]
            if limits:
                bounds.append(Bound(companion.reason, companion.source, package=PipSpec(name, specifier=limits[0])))
        return bounds

    def builds_of(self, release: Release) -> list[Build]:
        return [self.builds[name] for name in release.builds]

    def build_for(self, version: str, cuda: str) -> Build | None:
        release = self.release(version)
        builds = self.builds_of(release) if release else []
        return next((build for build in builds if Version(build.cuda).major == Version(cuda).major), None)


@functools.cache
def cuda() -> Cuda:
    return records.load_data_file(Cuda, _DATA / "cuda.yml")


@functools.cache
def frameworks() -> dict[str, Framework]:
    found = (records.load_data_file(Framework, path) for path in sorted(_DATA.glob("*.yml")) if path.stem != "cuda")
    return {framework.name: framework for framework in found}


def variant_page(package: str, variant: str) -> str:
    """The page that lists a package's builds with this local version, if a framework's own index has them."""
    for index in filter(None, (framework.variant_index for framework in frameworks().values())):
        if package in index.packages and re.fullmatch(index.variants, variant):
            return f"{index.url.format(variant=variant)}/{package}/"
    return ""
