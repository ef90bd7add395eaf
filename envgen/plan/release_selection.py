"""Chooses a framework's release, and the CUDA for it, or says why no pairing can work."""

from __future__ import annotations

import dataclasses
import re
from dataclasses import dataclass
from typing import NamedTuple

from packaging.version import Version

from envgen.errors import InputError
from envgen.frameworks import catalog
from envgen.frameworks.schema import Build, Distribution, Framework, Release
from envgen.frameworks.variants import cuda_of
from envgen.model.platforms import family
from envgen.model.recipe import DEFAULT_CHANNEL
from envgen.model.requirements import AnyRequest, PipRequest, PipSpec
from envgen.model.versions import series, within
from envgen.plan import own_cuda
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
    # The recipe leaves it no other source.
    source_is_fixed: bool = False
    # The same release in its other builds that suit the recipe.
    alternatives: tuple[ReleaseChoice, ...] = ()
    # The titles of the frameworks whose CUDA it shares, and whether they have a say in the versions of the wheels.
    shared_with: tuple[str, ...] = ()
    follows_wheels: bool = False

    @property
    def title(self) -> str:
        return f"{self.framework.title} {series(self.version)}"

    @property
    def is_newer(self) -> bool:
        return self.framework.is_newer(self.version)


class Variant(NamedTuple):
    """A build on the framework's own index, and those of the request's releases that have it."""

    name: str
    releases: tuple[str, ...]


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
        self.variant: Variant | None = None
        # A wheel with its own CUDA answers to the `cuda` key only if nothing else in the recipe does.
        self.heeds_cuda = not (framework.brings_cuda and shares_cuda)

    def refuse(self, message: str, hint: str, where: str = "") -> InputError:
        return InputError(message, hint, where=where or self.request.origin)

    @property
    def library_pins(self) -> list[PipRequest]:
        return self.constraints.pip_pins(self.framework.library.package) if self.framework.library else []

    def _pin_against(self, version: str) -> AnyRequest | None:
        """The recipe's line that rules out the library of a release's own time."""
        if not (library := self.framework.library):
            return None
        own = PipSpec(library.package, specifier=f"=={self.framework.newest_library(version)}")
        return self.constraints.overruling(own)

    def versions(self) -> list[str]:
        """Those that the request may mean, newest first."""
        framework, as_of = self.framework, "" if self.spec.is_exact else self.constraints.recipe.as_of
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
        self, version: str, *, custom: bool = False, may_swap: bool = True, solved: bool = False, variant: str = ""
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
        if (bound := framework.library_bound(version, accepted=True)) and (pin := constraints.overruling(bound.limit)):
            message = f"{framework.title} {version} cannot be imported beside `{pin.spec}`: it needs `{bound.limit}`"
            advice = "leave out the version of one of them" if release.newest_library else "give both the same version"
            raise Refusal(message, advice, pin)
        self._check_variant(choice)
        builds = framework.builds_of(release, choice.package, variants=True)
        if constraints.wants_cpu:
            return self._for_cuda_none(choice, builds, may_swap=may_swap)
        if framework.asks_for_cpu(self.spec.extras):
            return choice
        local = Version(version).local or ""
        if accelerator := catalog.cuda().other_accelerator(local):
            if constraints.cuda_key and self.heeds_cuda:
                message = f"the recipe asks for CUDA, but {choice.package} {version} is built for {accelerator}"
                raise self.refuse(message, "remove `cuda`, or ask for a CUDA build")
            return choice
        if not framework.has_gpu_wheel(version, constraints.platform) and not local.startswith("cu"):
            reason = f"{choice.title} has no GPU build on PyPI for {constraints.platform}"
            if framework.gpu_elsewhere and any(map(cuda_of, framework.variants_of(version, constraints.platform))):
                reason += f" (for the GPU, {framework.gpu_elsewhere})"
            return dataclasses.replace(choice, package=self._cpu_package(choice, may_swap=may_swap), cpu_reason=reason)
        builds = self._builds_asked_for(choice, builds, variant)
        if not builds:
            advice = f" (for the GPU, {framework.gpu_elsewhere})" if framework.gpu_elsewhere else ""
            beside = f" beside `{pin.spec}`" if (pin := self._pin_against(version)) else ""
            reason = f"{framework.title} {version} has no GPU build on PyPI{beside}{advice}"
            return dataclasses.replace(choice, cpu_reason=reason)
        if not constraints.add_plugins and self.is_plugin_unasked(builds[0]):
            reason = f"the CUDA packages of {framework.title} {version} conflict with other requirements"
            return dataclasses.replace(choice, cpu_reason=reason)
        gpu = next((each.name for each in framework.distributions if each.has_gpu(version)), "")
        own = self._distribution
        has_gpu = own.has_gpu(version) or bool(builds[0].variant) or custom
        if not own.gpu or local.startswith("cpu") or not (has_gpu or may_swap):
            reason = f"{own.name} {version} has no GPU support"
            if constraints.cuda_key and self.heeds_cuda:
                fix = f"ask for `{gpu}` in a GPU build, or set `cuda: none`"
                raise self.refuse(f"the recipe asks for CUDA, but {reason}", fix)
            return dataclasses.replace(choice, cpu_reason=reason if own.gpu and not local else "")
        choice = dataclasses.replace(choice, package=own.name if has_gpu else gpu)
        if flavour := cuda_of(local):
            builds = [build for build in builds if build.cuda == flavour] or [Build(flavour, "", (), sources=("pip",))]
        fitting, refusals = [], []
        for build in builds:
            try:
                fitting.append(self._with_cuda(choice, build, settled=solved or bool(flavour)))
            except InputError as refusal:
                refusals.append(refusal)
        if not fitting and (self.may_go_without(choice, builds[0]) or self._cuda_is_anothers(builds[0])):
            return dataclasses.replace(choice, cpu_reason=refusals[0].message)
        if not fitting:
            raise refusals[0]
        return dataclasses.replace(fitting[0], alternatives=tuple(fitting[1:]))

    def may_go_without(self, choice: ReleaseChoice, build: Build) -> bool:
        """Whether to run on the CPU where the build's CUDA cannot be had, instead of refusing.

        That takes a framework whose GPU support is a separate package that the recipe has not asked for. The recipe
        does not name the framework at all, or else the release has only one way to get CUDA.
        """
        is_named = self.constraints.names(choice.package)
        return self.is_plugin_unasked(build) and (not is_named or len(build.sources) == 1)

    def is_plugin_unasked(self, build: Build) -> bool:
        is_separate = bool(self.framework.library) and not build.variant
        return is_separate and self.framework.gpu_extras.isdisjoint(self.spec.extras)

    def _cuda_is_anothers(self, build: Build) -> bool:
        """Whether the recipe's CUDA can be meant for another framework, while this one is held to one release."""
        others = (each for each in catalog.frameworks().values() if each is not self.framework)
        names = (name for each in others for name in (*each.conda, *(d.name for d in each.distributions if d.gpu)))
        return self.is_plugin_unasked(build) and len(self.versions()) == 1 and any(map(self.constraints.names, names))

    @property
    def _distribution(self) -> Distribution:
        own = self.framework.distribution(self.spec.name)
        assert own
        return own

    def _for_cuda_none(self, choice: ReleaseChoice, builds: list[Build], *, may_swap: bool) -> ReleaseChoice:
        own = self._distribution
        if extras := set(self.spec.extras) & {name for build in builds for name in build.wheel_extras}:
            raise self.refuse(f"`[{min(extras)}]` brings CUDA, and the recipe says `cuda: none`", "remove one of them")
        if family(self.constraints.platform) == "osx" and not choice.custom:
            return dataclasses.replace(choice, package=self._cpu_package(choice, may_swap=may_swap))
        if own.has_gpu(choice.version) and any(build.linked for build in builds[:1]) and not choice.custom:
            fix = f"ask for `{self.framework.distributions[0].name}`, or remove `cuda: none`"
            raise self.refuse(f"{own.name} {choice.version} cannot be imported without CUDA", fix)
        return dataclasses.replace(choice, package=self._replacement(choice, may_swap=may_swap) or own.name)

    def _replacement(self, choice: ReleaseChoice, *, may_swap: bool) -> str:
        """The distribution that has this platform's wheels in place of the plain one, if there is one."""
        if not may_swap or choice.custom or self.constraints.has_other_indexes:
            return ""
        for each in self.framework.distributions:
            lacking = each.replaces_plain.get(self.constraints.platform, "")
            if within(choice.version, lacking) and within(choice.version, each.exists):
                return each.name
        return ""

    def _cpu_package(self, choice: ReleaseChoice, *, may_swap: bool) -> str:
        """What to install on a platform that has no GPU build."""
        framework, own = self.framework, self._distribution
        is_mac = family(self.constraints.platform) == "osx"
        has_plain = framework.gpu_use == "default" or (framework.gpu_use == "optional" and is_mac and may_swap)
        plain = framework.distributions[0].name if own.gpu and has_plain else own.name
        return self._replacement(choice, may_swap=may_swap) or plain

    def _builds_asked_for(self, choice: ReleaseChoice, builds: list[Build], variant: str) -> list[Build]:
        """A build that PyPI lacks counts only where it was locked, or where a pin or an extra names it."""
        variants = {variant, *(pin.spec.specifier.partition("+")[2] for pin in self.library_pins)} - {""}
        if named := [build for build in builds if build.variant in variants]:
            return named
        if named := [build for build in builds if build.all_extras & set(self.spec.extras)]:
            return named
        # The extra of such a release names its own version of the library.
        if choice.release.oldest_library and self._pin_against(choice.version):
            return []
        return [build for build in builds if not build.variant]

    def _with_cuda(self, choice: ReleaseChoice, build: Build, *, settled: bool) -> ReleaseChoice:
        constraints, recipe = self.constraints, self.constraints.recipe
        if self.framework.brings_cuda:
            if self.heeds_cuda and not choice.custom:
                own_cuda.check(constraints, self.framework, choice.version, build.cuda, settled=settled)
            return dataclasses.replace(choice, build=build, cuda=build.cuda, source="pip", source_is_fixed=True)
        allowed = constraints.toolkits()
        if self.framework.rebuilt_elsewhere and constraints.has_other_indexes and not any(map(build.runs_on, allowed)):
            choice = dataclasses.replace(choice, custom=True)
        fitting = [v for v in allowed if build.runs_on(v) or choice.custom or choice.is_newer]
        fitting += [v for v in allowed if v in build.beside_runtime and recipe.cuda_from == "system" and not fitting]
        cuda = build.default_toolkit if build.default_toolkit in allowed else next(reversed(fitting), "")
        if not cuda:
            runs_on = [t.version for t in catalog.cuda().toolkits if build.runs_on(t.version)]
            wrong = allowed[-1] if allowed else ""
            lacks = set(catalog.cuda().sonames(build.libraries, build.cuda, "")) - set(
                catalog.cuda().sonames(build.libraries, wrong, "") if wrong else ()
            )
            title = choice.package if self._distribution.builds else choice.title
            raise Refusal(
                f"{title} cannot run on CUDA {constraints.cuda}: it needs CUDA {_listed(runs_on)}"
                + (f", and opens {', '.join(sorted(lacks)[:3])}" if lacks and wrong else ""),
                f'set `cuda: "{build.default_toolkit}"`, or name no CUDA{self._others_for(allowed)}',
                constraints.cuda.first,
            )
        if build.cudnn and constraints.cudnn and not choice.custom:
            self._check_cudnn(choice, build)
        fixed = self._fixed_source(choice, build, cuda)
        source = fixed or self._default_source(build, cuda)
        if source == "pip" and not constraints.cuda:
            cuda = catalog.cuda().family(cuda).wheels_version or cuda
        return dataclasses.replace(choice, build=build, cuda=cuda, source=source, source_is_fixed=bool(fixed))

    def _check_cudnn(self, choice: ReleaseChoice, build: Build) -> None:
        wanted = self.constraints.cudnn
        major, minor, *_ = (*Version(build.cudnn).release, 0)
        if not any(wanted.allows(f"{major}.{each}") for each in range(minor, 99)):
            message = f"{choice.title} cannot run on cuDNN {wanted}: it needs {build.cudnn} or a later {major}.x"
            raise Refusal(message, "correct it, or name no cuDNN", wanted.first)

    def _fixed_source(self, choice: ReleaseChoice, build: Build, cuda: str) -> str:
        """Where the recipe says that CUDA comes from, if it does."""
        recipe, extras = self.constraints.recipe, set(self.spec.extras) - set(build.variant_extras)
        if wheels := extras & {name for each in self.framework.builds.values() for name in each.wheel_extras}:
            if "pip" not in build.sources or not build.wheel_extras & wheels:
                raise self.refuse(f"{choice.title} has no extra `[{min(wheels)}]`", "remove it; envgen adds CUDA")
            if recipe.cuda_from not in ("", "pip"):
                message = f"`[{min(wheels)}]` brings CUDA as wheels, so `cuda-from: {recipe.cuda_from}` would make two"
                raise self.refuse(message, "remove one of them", recipe.where("cuda-from"))
            return "pip"
        if recipe.cuda_from:
            if recipe.cuda_from not in build.sources:
                if recipe.cuda_from != "pip":
                    message = f"{choice.title} from PyPI takes CUDA only as NVIDIA's wheels"
                    raise self.refuse(message, "remove `cuda-from`, or take a later release", recipe.where("cuda-from"))
                message = f"NVIDIA's wheels do not go back to the CUDA {cuda} of {choice.title}"
                raise self.refuse(message, "use `cuda-from: conda`", recipe.where("cuda-from"))
            return recipe.cuda_from
        is_listed = self.constraints.listed("cudnn", *catalog.cuda().version_packages)
        return "conda" if is_listed and "conda" in build.sources else ""

    def _default_source(self, build: Build, cuda: str) -> str:
        recipe = self.constraints.recipe
        if not catalog.cuda().toolkit(cuda).conda_forge and recipe.channel_order == (DEFAULT_CHANNEL,):
            return "system"
        # On Windows, only Conda's libraries are on PATH.
        is_windows = family(self.constraints.platform) == "win"
        without_wheels = {build.local_extra, *build.variant_extras} & set(self.spec.extras)
        from_conda = cuda != build.default_toolkit or without_wheels or recipe.cudnn or is_windows
        return "conda" if from_conda and "conda" in build.sources else build.sources[0]

    def _others_for(self, toolkits: list[str]) -> str:
        framework = self.framework

        def suits(builds: list[Build]) -> bool:
            return any(build.runs_on(toolkit) for build in builds for toolkit in toolkits)

        if self._distribution.builds:
            names = [
                each.name
                for each in framework.distributions
                if suits([framework.builds[name] for name in each.builds.values()])
            ]
            return f"; that CUDA suits `{names[-1]}`" if names else ""
        others = [series(release.version) for release in framework.releases if suits(framework.builds_of(release))]
        return f"; that CUDA suits {framework.title} {_listed(list(dict.fromkeys(others)))}" if others else ""

    def _check_variant(self, choice: ReleaseChoice) -> None:
        if self.variant and Version(choice.version).local == self.variant.name and not choice.is_newer:
            known = map(series, self.variant.releases)
            if self.variant.releases and series(choice.version) not in known:
                raise self.refuse(f"{choice.title} has no `+{self.variant.name}` build", "allow a release that has one")

    def _in_variant(self, versions: list[str]) -> list[str]:
        """Those of these releases that have the chosen build, with its local version."""
        if self.variant is None:
            return versions
        having = [version for version in versions if version in self.variant.releases]
        if having and having[0] != versions[0]:
            self.last_refusal = f"no later release has a `+{self.variant.name}` build"
        return [version if "+" in version else f"{version}+{self.variant.name}" for version in having]

    def candidates(self) -> list[ReleaseChoice]:
        """Every pairing that can work, newest first. Empty for releases older than the catalog."""
        versions = self._in_variant(self.versions())
        # A release was tested with the library of its own version.
        paired = [version for version in versions if not self._pin_against(version)]
        if paired and (pin := self._pin_against(versions[0])):
            self.last_refusal = f"it goes with `{pin.spec}`"
        picks: list[ReleaseChoice] = []
        refusals = []
        for version in paired or versions:
            try:
                picks.append(self.select(version))
            except InputError as refusal:
                refusals.append(refusal)
                self.last_refusal = self.last_refusal if picks else refusal.message
        if refusals and not picks:
            raise refusals[0]
        # Where the recipe's CUDA rules out every GPU build, an older release without one is no answer.
        of_cuda = [each for each in refusals if not isinstance(each, UnsupportedPython)]
        if of_cuda and self.constraints.cuda_key and all(pick.cpu_reason for pick in picks):
            raise of_cuda[0]
        return picks
