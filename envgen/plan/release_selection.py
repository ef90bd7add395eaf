"""Chooses a framework's release, and the CUDA for it, or says why no pairing can work."""

from __future__ import annotations

import dataclasses
import re
from dataclasses import dataclass

from packaging.version import Version

from envgen.errors import InputError
from envgen.frameworks import catalog
from envgen.frameworks.schema import Build, Framework, Release
from envgen.model.recipe import DEFAULT_CHANNEL
from envgen.model.requirements import PipRequest
from envgen.model.versions import series, within
from envgen.plan.constraints import RecipeConstraints
from envgen.plan.refusals import Refusal, StubRelease, UnsupportedPython


@dataclass(frozen=True)
class ReleaseChoice:
    framework: Framework
    release: Release
    version: str
    package: str
    # No build: it will run on the CPU, for `cpu_reason` unless the recipe wants that.
    build: Build | None = None
    cuda: str = ""
    source: str = ""
    cpu_reason: str = ""
    custom: bool = False

    @property
    def title(self) -> str:
        return f"{self.framework.title} {series(self.version)}"

    @property
    def is_newer(self) -> bool:
        return self.framework.is_newer(self.version)


def _listed(versions: list[str]) -> str:
    return versions[0] if len(versions) == 1 else f"{versions[0]} to {versions[-1]}"


class ReleaseSelector:
    """For a framework that pip supplies."""

    def __init__(
        self, framework: Framework, constraints: RecipeConstraints, request: PipRequest, *, shares_cuda: bool
    ) -> None:
        self.framework = framework
        self.constraints = constraints
        self.request = request
        self.spec = request.spec
        # Why the release just after the newest candidate will not do.
        self.last_refusal = ""
        # A wheel with its own CUDA answers to the `cuda` key only if nothing else in the recipe does.
        self.heeds_cuda = not (framework.brings_cuda and shares_cuda)

    def refuse(self, message: str, hint: str, where: str = "") -> InputError:
        return InputError(message, hint, where=where or self.request.origin)

    def versions(self) -> list[str]:
        """Those that the request may mean, newest first."""
        framework, as_of = self.framework, self.constraints.recipe.as_of
        named = re.findall(r"\d+(?:\.\d+)*[\w.+]*", self.spec.specifier.replace(".*", ""))
        wanted = dataclasses.replace(self.spec, specifier=re.sub(r"\+[\w.]+", "", self.spec.specifier))
        known = [r.version for r in framework.releases if wanted.allows(r.version) and (not as_of or r.date <= as_of)]
        if "+" in self.spec.specifier or not known:
            later = [f"{text}.1" for text in named if re.fullmatch(r"[\d.]+", text)]
            known = [v for v in (*named, *later) if self.spec.allows(v) and framework.release(v)][:1]
        distribution = framework.distribution(self.spec.name)
        existing = [version for version in known if distribution and within(version, distribution.exists)]
        for stub in framework.stubs:
            if known and not existing and stub.limit.name == self.spec.name:
                fix = dataclasses.replace(self.spec, name=framework.distributions[0].name)
                raise StubRelease(self.request, stub.reason, fix)
        return existing[::-1]

    def select(
        self, version: str, *, custom: bool = False, may_swap: bool = True, solved: bool = False
    ) -> ReleaseChoice:
        framework, constraints = self.framework, self.constraints
        release = framework.release(version)
        assert release
        choice = ReleaseChoice(framework, release, version, self.spec.name, custom=custom)
        if not (choice.is_newer or custom or solved or any(map(constraints.python.allows, release.pythons))):
            raise UnsupportedPython(
                f"{framework.title} {version} has no wheel for Python {constraints.python}",
                f"use Python {_listed(release.pythons)}, or leave `python` out",
                constraints.python.first,
            )
        gpu = next((each.name for each in framework.distributions if each.has_gpu(version)), "")
        own = framework.distribution(choice.package)
        assert own
        builds = framework.builds_of(release)
        if constraints.wants_cpu:
            if extras := set(self.spec.extras) & {name for build in builds for name in build.wheel_extras}:
                raise self.refuse(
                    f"`[{min(extras)}]` brings CUDA, and the recipe says `cuda: none`", "remove one of them"
                )
            if own.has_gpu(version) and builds[0].linked and not custom:
                fix = f"ask for `{framework.distributions[0].name}`, or remove `cuda: none`"
                raise self.refuse(f"{own.name} {version} cannot be imported without CUDA", fix)
            return choice
        local = Version(version).local or ""
        if not within(version, framework.gpu_platforms.get(constraints.platform, "")) and not local.startswith("cu"):
            plain = framework.distributions[0].name if own.gpu else own.name
            reason = f"{choice.title} has no GPU build on PyPI for {constraints.platform}"
            return dataclasses.replace(choice, package=plain, cpu_reason=reason)
        if not own.gpu or local.startswith("cpu") or not (own.has_gpu(version) or may_swap or custom):
            reason = f"{own.name} {version} has no GPU support"
            if constraints.cuda_key and self.heeds_cuda:
                fix = f"ask for `{gpu}` in a GPU build, or set `cuda: none`"
                raise self.refuse(f"the recipe asks for CUDA, but {reason}", fix)
            return dataclasses.replace(choice, cpu_reason=reason if own.gpu and not local else "")
        choice = dataclasses.replace(choice, package=own.name if own.has_gpu(version) or custom else gpu)
        if flavour := re.match(r"cu(\d+)(\d)", local):
            cuda = f"{flavour[1]}.{flavour[2]}"
            builds = [build for build in builds if build.cuda == cuda] or [Build(cuda, "", (), sources=("pip",))]
        asked = [b for b in builds if {*b.wheel_extras, b.local_extra} & set(self.spec.extras)] or builds
        refusals = []
        for build in asked:
            try:
                return self._with_cuda(choice, build, settled=solved or bool(flavour))
            except InputError as refusal:
                refusals.append(refusal)
        raise refusals[0]

    def _with_cuda(self, choice: ReleaseChoice, build: Build, *, settled: bool) -> ReleaseChoice:
        constraints, recipe = self.constraints, self.constraints.recipe
        if self.framework.brings_cuda:
            self._check_own_cuda(choice, build, settled=settled)
            return dataclasses.replace(choice, build=build, cuda=build.cuda, source="pip")
        allowed = constraints.toolkits()
        fitting = [v for v in allowed if within(v, build.accepts) or choice.custom or choice.is_newer]
        fitting += [v for v in allowed if v in build.beside_runtime and recipe.cuda_from == "system" and not fitting]
        cuda = build.cuda if build.cuda in allowed else next(reversed(fitting), "")
        if not cuda:
            runs_on = [t.version for t in catalog.cuda().toolkits if within(t.version, build.accepts)] or [build.cuda]
            wrong = allowed[-1] if allowed else ""
            lacks = set(catalog.cuda().sonames(build.libraries, build.cuda, "")) - set(
                catalog.cuda().sonames(build.libraries, wrong, "") if wrong else ()
            )
            raise Refusal(
                f"{choice.title} cannot run on CUDA {constraints.cuda}: it needs CUDA {_listed(runs_on)}"
                + (f", and opens {', '.join(sorted(lacks)[:3])}" if lacks and wrong else ""),
                f'set `cuda: "{build.cuda}"`, or name no CUDA{self._others_for(allowed)}',
                constraints.cuda.first,
            )
        if build.cudnn and constraints.cudnn and not choice.custom:
            self._check_cudnn(choice, build)
        source = self._source(choice, build, cuda)
        if source == "pip" and not constraints.cuda:
            cuda = catalog.cuda().family(cuda).wheels_version or cuda
        return dataclasses.replace(choice, build=build, cuda=cuda, source=source)

    def _check_cudnn(self, choice: ReleaseChoice, build: Build) -> None:
        wanted = self.constraints.cudnn
        major, minor, *_ = (*Version(build.cudnn).release, 0)
        if not any(wanted.allows(f"{major}.{each}") for each in range(minor, 99)):
            message = f"{choice.title} cannot run on cuDNN {wanted}: it needs {build.cudnn} or a later {major}.x"
            raise Refusal(message, "correct it, or name no cuDNN", wanted.first)

    def _check_own_cuda(self, choice: ReleaseChoice, build: Build, *, settled: bool) -> None:
        constraints, recipe = self.constraints, self.constraints.recipe
        or_conda = f", or list `{self.framework.conda[0]}` under `conda` instead" if self.framework.conda else ""
        if not self.heeds_cuda or choice.custom:
            return
        if recipe.cuda_from not in ("", "pip"):
            message = f"{choice.title} from pip brings its own CUDA, so `cuda-from: {recipe.cuda_from}` would make two"
            raise self.refuse(message, f"remove `cuda-from`{or_conda}", recipe.where("cuda-from"))
        # Another index may have a build for another CUDA, which only solving shows.
        certain = (settled or not (recipe.indexes or recipe.find_links)) and not choice.is_newer
        if certain and constraints.cuda_key and not f"{build.cuda}.".startswith(f"{series(constraints.cuda_key)}."):
            release = Version(choice.version).public if "==" in self.spec.specifier else "VERSION"
            flavour = f"{choice.package}=={release}+cu{series(constraints.cuda_key).replace('.', '')}"
            raise self.refuse(
                f"this wheel of {choice.title} brings CUDA {build.cuda}, and cannot use CUDA {constraints.cuda_key}",
                f"remove `cuda`, or ask for `{flavour}` from an index that has it{or_conda}",
                recipe.where("cuda"),
            )

    def _source(self, choice: ReleaseChoice, build: Build, cuda: str) -> str:
        recipe, extras = self.constraints.recipe, set(self.spec.extras)
        if wheels := extras & {name for each in self.framework.builds.values() for name in each.wheel_extras}:
            if "pip" not in build.sources or not build.wheel_extras & wheels:
                raise self.refuse(f"{choice.title} has no extra `[{min(wheels)}]`", "remove it; envgen adds CUDA")
            if recipe.cuda_from not in ("", "pip"):
                message = f"`[{min(wheels)}]` brings CUDA as wheels, so `cuda-from: {recipe.cuda_from}` would make two"
                raise self.refuse(message, "remove one of them", recipe.where("cuda-from"))
            return "pip"
        if recipe.cuda_from:
            if recipe.cuda_from not in build.sources:
                message = f"NVIDIA's wheels do not go back to the CUDA {cuda} of {choice.title}"
                raise self.refuse(message, "use `cuda-from: conda`", recipe.where("cuda-from"))
            return recipe.cuda_from
        if self.constraints.listed("cudnn", *catalog.cuda().version_packages):
            return "conda"
        if not catalog.cuda().toolkit(cuda).conda_forge and recipe.channel_order == (DEFAULT_CHANNEL,):
            return "system"
        return "conda" if cuda != build.cuda or build.local_extra in extras or recipe.cudnn else build.sources[0]

    def _others_for(self, toolkits: list[str]) -> str:
        framework = self.framework
        others = [
            series(release.version)
            for release in framework.releases
            if any(v == b.cuda or within(v, b.accepts) for b in framework.builds_of(release) for v in toolkits)
        ]
        return f"; that CUDA suits {framework.title} {_listed(list(dict.fromkeys(others)))}" if others else ""

    def candidates(self) -> list[ReleaseChoice]:
        """Every pairing that can work, newest first. Empty for releases older than the catalog."""
        picks, refusals = [], []
        for version in self.versions():
            try:
                picks.append(self.select(version))
            except InputError as refusal:
                refusals.append(refusal)
                self.last_refusal = self.last_refusal if picks else refusal.message
        if refusals and not picks:
            raise refusals[0]
        return picks
