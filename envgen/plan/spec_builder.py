"""A spec in the making, and the ways that CUDA gets into one."""

from __future__ import annotations

import dataclasses
from dataclasses import dataclass, field

from packaging.version import Version

from envgen.formats import matchspec
from envgen.formats.requirements import parse_spec
from envgen.frameworks import catalog
from envgen.frameworks.catalog import Bound, Framework, within
from envgen.lock.model import CUDA_TREE, Activation, Choice, Stack, series
from envgen.model.platforms import DEFAULT_GLIBC, family
from envgen.plan.constraints import RecipeConstraints
from envgen.recipe.model import Request


def from_catalog(spec: str, reason: str, group: str = "") -> Request:
    return Request(spec, group, origin=f"the catalog: {reason}")


@dataclass
class SpecBuilder:
    constraints: RecipeConstraints
    conda: list[Request]
    pip: list[Request]
    bounds: list[Request] = field(default_factory=list)
    conda_bounds: list[Request] = field(default_factory=list)
    # The newest CUDA that Conda may assume the driver to run.
    driver_cuda: str = ""
    stacks: list[Stack] = field(default_factory=list)
    activation: Activation = field(default_factory=Activation)
    choices: list[Choice] = field(default_factory=list)
    bound_reasons: list[Choice] = field(default_factory=list)
    unused_bound_reasons: list[Choice] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def choose(self, subject: str, value: str, reason: str) -> None:
        self.choices.append(Choice(subject, value, reason))

    def add_bounds(self, framework: Framework, version: str, manager: str) -> None:
        bounds = [
            bound
            for bound in framework.bounds
            if within(version, bound.versions)
            and not (bound.wheels_only if manager == "conda" else bound.conda_package)
        ]
        for name, companion in framework.companions.items():
            limits = (limit for versions, limit in companion.limits.items() if within(version, versions))
            bounds += [Bound(companion.reason, companion.source, package=name + each) for each in list(limits)[:1]]
        for bound in bounds:
            text = bound.package or bound.conda_package
            name, reason = parse_spec(text).name, f"for {framework.title} {series(version)}, {bound.reason}"
            if pin := self.constraints.overruling(parse_spec(text)):
                self.warnings.append(f"{pin.origin}: `{pin.spec}` is kept, but {reason} (it needs `{text}`)")
                continue
            (self.bounds if bound.package else self.conda_bounds).append(from_catalog(text, reason))
            self.pip += [from_catalog(text, reason)] * (bound.undeclared and manager == "pip")
            is_idle = name in framework.companions and not self.constraints.names(name)
            (self.unused_bound_reasons if is_idle else self.bound_reasons).append(Choice(name, text, reason))

    def _asked(self, spec: str, key: str, reason: str, group: str) -> Request:
        """A request that a recipe key made, or else the catalog."""
        origin = self.constraints.recipe.origins.get(key)
        return Request(spec, group, origin=origin) if origin else from_catalog(spec, reason, group)

    def _exact(self, cuda: str) -> str:
        key = self.constraints.cuda_key
        return key if key.startswith(f"{cuda}.") else cuda

    def pin_conda_cuda(self, cuda: str, reason: str, group: str = "") -> None:
        """Fix the toolkit's version, and leave it to Conda's packages which libraries they need."""
        package = catalog.cuda().family(cuda).conda[0]
        version = series(cuda) if package == "cuda-version" else self._exact(cuda)
        self.conda.append(self._asked(f"{package}={version}", "cuda", reason, group))
        self.driver_cuda = max(cuda, self.driver_cuda or "0", key=Version)

    def add_conda_cudnn(self, default: str, reason: str, group: str = "") -> None:
        version = self.constraints.recipe.cudnn or ("" if self.constraints.cudnn else default)
        if version:
            self.conda.append(self._asked(matchspec.with_version("cudnn", version), "cudnn", reason, group))

    def _conda_cuda_at_least(self, cuda: str, reason: str, group: str) -> None:
        """From CUDA 12 the libraries are packaged one by one, and any later minor version serves."""
        if self.constraints.cuda:
            self.pin_conda_cuda(cuda, reason, group)
            return
        major = Version(cuda).major
        self.conda.append(from_catalog(f"cuda-version>={cuda},<{major + 1}", reason, group))
        self.driver_cuda = f"{major}.99"

    def cuda_from_conda(self, cuda: str, reason: str, group: str = "", *, tools: bool = False) -> None:
        known = catalog.cuda().family(cuda)
        if len(known.conda) > 1:
            self._conda_cuda_at_least(cuda, reason, group)
        else:
            self.pin_conda_cuda(cuda, reason, group)
        names = known.conda[1:] + known.conda_tools * tools
        self.conda += [from_catalog(name, reason, group) for name in names]
        if tools and not known.conda_tools:
            self.pip += [from_catalog(name, "XLA runs ptxas", group) for name in known.pip_tools]

    def pin_wheels(self, cuda: str, reason: str) -> None:
        """Hold NVIDIA's wheels to the versions that the recipe's keys name."""
        known, recipe = catalog.cuda().family(cuda), self.constraints.recipe
        if "." in self.constraints.cuda_key:
            self.bounds.append(self._asked(f"{known.wheels[0]}=={series(cuda)}.*", "cuda", reason, ""))
        if recipe.cudnn:
            self.bounds.append(self._asked(f"{known.cudnn_wheel}=={recipe.cudnn}.*", "cudnn", reason, ""))

    def cuda_from_wheels(self, cuda: str, cudnn: str, reason: str, group: str = "", *, tools: bool = False) -> None:
        known = catalog.cuda().family(cuda)
        self.pip += [from_catalog(name, reason, group) for name in known.wheels + known.pip_tools * tools]
        if cudnn:
            spec = f"{known.cudnn_wheel}>={cudnn},<{Version(cudnn).major + 1}"
            self.pip.append(from_catalog(spec, reason, group))
        self.pin_wheels(cuda, reason)

    def make_findable(self, *, tools: bool = False) -> None:
        """Put CUDA's libraries, and only those, on the loader's path. Windows finds them through PATH."""
        if family(self.constraints.platform) == "linux":
            flags = {"XLA_FLAGS": f'--xla_gpu_cuda_data_dir="{{prefix}}/{CUDA_TREE}"'} if tools else {}
            self.activation = dataclasses.replace(
                self.activation,
                links=catalog.cuda().links,
                search_paths={"LD_LIBRARY_PATH": f"{CUDA_TREE}/lib64"},
                flags={**self.activation.flags, **flags},
            )

    def add_toolchain(self, cuda: str) -> None:
        """A host compiler that this CUDA accepts, nvcc where Conda has one, and a CUDA_HOME."""
        known, platform = catalog.cuda(), self.constraints.platform
        if family(platform) != "linux":
            self.conda.append(from_catalog("cxx-compiler", "part of the toolchain"))
            return
        newest = known.toolkit(cuda).gcc if cuda else ""
        compiler = f"gxx_{platform}" + f"<{int(newest or 0) + 1}" * bool(newest)
        reason = f"the nvcc of CUDA {cuda} accepts GCC up to {newest}" if cuda else "part of the toolchain"
        glibc = self.constraints.recipe.glibc or DEFAULT_GLIBC
        self.conda += [from_catalog(compiler, reason), from_catalog("make", "part of the toolchain")]
        self.conda_bounds.append(from_catalog(f"sysroot_{platform}<={glibc}", "what is built must run on that glibc"))
        self.choose(f"gxx_{platform}", compiler, reason)
        if not cuda:
            return
        nvcc = known.family(cuda).conda_compiler
        if nvcc and not any(matchspec.split(request.spec).name == "cuda-version" for request in self.conda):
            self._conda_cuda_at_least(cuda, "nvcc must be of the stack's CUDA", "")
        self.conda += [from_catalog(name, "part of the toolchain") for name in nvcc]
        if not nvcc:
            self.choose("cuda", f"nvcc {cuda} from the host", "conda-forge has no nvcc before CUDA 12")
        links = {
            name: known.links.get(name, ()) + known.compiler_links.get(name, ())
            for name in {*known.links, *known.compiler_links}
        }
        self.activation = dataclasses.replace(
            self.activation, links=links, locations={"CUDA_HOME": CUDA_TREE}, host_toolkit="" if nvcc else cuda
        )
