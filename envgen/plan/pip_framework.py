"""Plans around a framework that comes from pip."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence

from packaging.version import Version

from envgen.backends.rattler import specs as conda_specs
from envgen.errors import InputError
from envgen.frameworks import catalog
from envgen.frameworks.detection import DetectedFramework
from envgen.frameworks.schema import Framework
from envgen.model.lock import Choice, Stack
from envgen.model.platforms import family
from envgen.model.requirements import CondaSpec, PipRequest, PipSpec, Requirement
from envgen.model.versions import series, within
from envgen.plan.release_selection import ReleaseChoice, ReleaseSelector
from envgen.plan.spec_builder import SpecBuilder, from_catalog

_XLA_TOOLS = ("libdevice.10.bc", "ptxas")
_SOURCE_WORDS = {"conda": "Conda", "pip": "NVIDIA's wheels", "system": "the host"}


def _add_python(builder: SpecBuilder, choice: ReleaseChoice, candidates: Sequence[ReleaseChoice]) -> None:
    oldest = min((each.release.pythons[0] for each in (choice, *candidates)), key=Version)
    newest = Version(choice.release.pythons[-1])
    spec = CondaSpec("python", f">={oldest}" if choice.is_newer else f">={oldest},<3.{newest.minor + 1}")
    reason = f"{choice.title} has wheels for Python {choice.release.python}"
    allowed = [f"3.{minor}" for minor in range(30) if builder.constraints.python.allows(f"3.{minor}")]
    if not choice.custom and not (len(allowed) == 1 or all(conda_specs.allows_series(spec, each) for each in allowed)):
        builder.conda.append(from_catalog(spec, reason))
        builder.choose("python", str(spec), reason)


def _add_cuda(builder: SpecBuilder, choice: ReleaseChoice, group: str) -> tuple[str, Stack]:
    """Returns the extra to ask of the framework, and its stack."""
    framework, build, constraints = choice.framework, choice.build, builder.constraints
    assert build
    reason = f"{choice.title} was built for CUDA {build.cuda}"
    if build.cudnn:
        reason += f" and cuDNN {build.cudnn}"
    tools = within(choice.version, framework.needs_xla_tools)
    extra = build.extra if choice.source == "pip" else build.local_extra
    if choice.source == "conda":
        builder.cuda_from_conda(choice.cuda, reason, group, tools=tools)
        builder.add_conda_cudnn(build.conda_cudnn or build.cudnn, reason, group)
    elif choice.source == "pip" and (extra or framework.brings_cuda):
        if not framework.brings_cuda:
            builder.pin_wheels(choice.cuda, reason)
    elif choice.source == "pip":
        builder.cuda_from_wheels(choice.cuda, build.cudnn, reason, group, tools=tools)
    if choice.source == "system" or within(choice.version, framework.needs_search_path):
        builder.make_findable(tools=tools and choice.source != "system")

    if framework.brings_cuda:
        builder.choose("cuda", f"CUDA {choice.cuda} from pip", f"the wheel of {choice.title} brings its own")
    elif choice.cuda in build.beside_runtime and not choice.custom:
        runtime = catalog.cuda().sonames(("cudart",), build.cuda, "")[0]
        needs = f"{choice.title} opens {runtime}, so the host also needs the CUDA {build.cuda} runtime"
        builder.choose("cuda", f"CUDA {choice.cuda} from the host", needs)
    elif not (constraints.cuda and constraints.cudnn) and not choice.custom:
        absent = ", which conda-forge lacks" if choice.source == "system" and not constraints.recipe.cuda_from else ""
        is_exact = constraints.cuda or len(catalog.cuda().family(choice.cuda).conda) == 1
        cuda = choice.cuda if is_exact else Version(choice.cuda).major
        builder.choose("cuda", f"CUDA {cuda} from {_SOURCE_WORDS[choice.source]}", reason + absent)
    cudnn = (constraints.recipe.cudnn if not framework.brings_cuda else "") or build.cudnn
    libraries = catalog.cuda().sonames(build.libraries, choice.cuda if choice.custom else build.cuda, cudnn)
    known = () if choice.is_newer else libraries
    stack = Stack(framework.name, choice.package, choice.version, "pip", choice.cuda, cudnn, choice.source, known)
    return extra, dataclasses.replace(stack, tools=_XLA_TOOLS if tools else (), custom=choice.custom)


def pip_requests(builder: SpecBuilder, framework: Framework) -> list[PipRequest]:
    named = (request for request in builder.pip if framework.distribution(request.spec.name))
    return [request for request in named if request.spec.may_apply(builder.constraints.platform)]


def plan_from_pip(
    builder: SpecBuilder, framework: Framework, found: Sequence[DetectedFramework], *, solved: bool, shared: bool
) -> None:
    requests = pip_requests(builder, framework)
    # Of two distributions of one framework, the later in the catalog is the more specific.
    seen = found[-1] if found else None
    if any(request.spec.depends_on_python for request in requests):
        requests = [r for r in requests if seen and r.spec.allows(seen.version)]
    if not requests and not seen:
        return
    request = (
        requests[-1] if requests else from_catalog(PipSpec(seen.package if seen else ""), "another package needs it")
    )
    limits = (r.spec for r in (*requests, *builder.constraints.pip_constraints))
    asked = request.spec
    specifier = ",".join(filter(None, (each.specifier for each in limits if each.name == asked.name)))
    selector = ReleaseSelector(
        framework,
        builder.constraints,
        dataclasses.replace(request, spec=dataclasses.replace(asked, specifier=specifier)),
        shares_cuda=shared,
    )
    candidates = selector.candidates() if requests and not asked.location else []
    choice = candidates[0] if candidates else None
    if seen and framework.release(seen.version) and (solved or selector.spec.allows(seen.version)):
        try:
            may_swap = bool(requests) and not any(each.package == asked.name for each in found[:-1])
            choice = selector.select(seen.version, custom=seen.custom, may_swap=may_swap, solved=solved)
        except InputError:
            # Where it is only a dependency, an older release may suit both the recipe and what asks for it.
            if solved and not (candidates := [] if requests else selector.candidates()):
                raise
            choice = candidates[0] if solved else choice
    elif seen and solved:
        builder.warnings.append(
            f"{seen.package} {seen.version} is older than the catalog: it gets no CUDA, bounds or checks"
        )
        return
    if choice:
        _apply(builder, choice, request, candidates, selector)


def _apply(
    builder: SpecBuilder,
    choice: ReleaseChoice,
    request: PipRequest,
    candidates: list[ReleaseChoice],
    selector: ReleaseSelector,
) -> None:
    framework, asked = choice.framework, request.spec
    _add_python(builder, choice, candidates)
    if choice.is_newer:
        newest = f"{framework.title} {series(choice.release.version)}"
        builder.choose(
            choice.package,
            f"{choice.package} {series(choice.version)}",
            f"newer than the catalog; treated as {newest}",
        )
    else:
        builder.add_bounds(framework, choice.version, "pip")
    if candidates and series(candidates[0].version) != series(selector.versions()[0]):
        major, minor = Version(candidates[0].version).release[:2]
        cap, reason = PipSpec(choice.package, specifier=f"<{major}.{minor + 1}"), selector.last_refusal
        builder.bounds.append(from_catalog(cap, reason))
        builder.bound_reasons.append(Choice(choice.package, str(cap), reason))
    extras = set(asked.extras)
    needs: list[Requirement] = []
    if choice.build:
        conda_before, pip_before = len(builder.conda), len(builder.pip)
        extra, stack = _add_cuda(builder, choice, request.group)
        needs += [each.spec for each in builder.conda[conda_before:]] + [each.spec for each in builder.pip[pip_before:]]
        extras |= {extra} if extra and not extras & choice.build.wheel_extras else set()
        if for_cuda := extras & {extra, *choice.build.wheel_extras}:
            needs.append(PipSpec(choice.package, tuple(sorted(for_cuda))))
    else:
        stack = Stack(framework.name, choice.package, choice.version, "pip")
        if family(builder.constraints.platform) == "osx":
            extras -= {name for build in framework.builds.values() for name in (*build.wheel_extras, build.local_extra)}
        elif choice.cpu_reason:
            builder.warnings.append(
                f"{choice.cpu_reason}, so it will run on the CPU; `cuda: none` says that you mean it"
            )
        elif builder.constraints.wants_cpu and framework.brings_cuda and "+" not in choice.version:
            builder.choose(
                "cuda",
                "CPU only",
                f"{choice.title} from PyPI still brings CUDA; a `+cpu` or Conda build is smaller",
            )
    builder.stacks.append(stack)
    builder.needs[choice.package] = tuple(needs)
    if choice.package != asked.name:
        has = "has" if choice.build else "is"
        builder.choose(
            choice.package,
            choice.package,
            f"it {has} the {'GPU' if choice.build else 'only'} build of {choice.title}",
        )
    changed = dataclasses.replace(asked, name=choice.package, extras=tuple(sorted(extras)))
    if changed != request.spec:
        builder.pip = [each for each in builder.pip if each is not request] + [
            dataclasses.replace(request, spec=changed)
        ]
    # Another group may ask for it too, and must get the same distribution.
    same = [
        each for each in pip_requests(builder, framework) if each.spec.name == asked.name and not each.spec.location
    ]
    builder.pip = [
        dataclasses.replace(each, spec=dataclasses.replace(each.spec, name=choice.package)) if each in same else each
        for each in builder.pip
    ]
