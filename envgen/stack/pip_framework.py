"""Plans around a framework that comes from pip."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence

from packaging.version import Version

from envgen.errors import InputError
from envgen.formats import matchspec
from envgen.formats.requirements import parse_spec
from envgen.lock.model import Choice, Stack, series
from envgen.platforms import PLATFORMS, family
from envgen.recipe.model import Request
from envgen.stack import catalog
from envgen.stack.catalog import Framework, within
from envgen.stack.draft import Draft, from_catalog
from envgen.stack.picking import Found, Pick, Picker

_XLA_TOOLS = ("libdevice.10.bc", "ptxas")
_SOURCE_WORDS = {"conda": "Conda", "pip": "NVIDIA's wheels", "system": "the host"}


def _add_python(draft: Draft, pick: Pick, candidates: Sequence[Pick]) -> None:
    oldest = min((each.release.pythons[0] for each in (pick, *candidates)), key=Version)
    newest = Version(pick.release.pythons[-1])
    spec = f"python>={oldest}" + ("" if pick.is_newer else f",<3.{newest.minor + 1}")
    reason = f"{pick.title} has wheels for Python {pick.release.python}"
    allowed = [f"3.{minor}" for minor in range(30) if draft.wishes.python.allows(f"3.{minor}")]
    if not pick.custom and not (len(allowed) == 1 or all(matchspec.allows_series(spec, each) for each in allowed)):
        draft.conda.append(from_catalog(spec, reason))
        draft.choose("python", spec, reason)


def _add_cuda(draft: Draft, pick: Pick, group: str) -> tuple[str, Stack]:
    """Returns the extra to ask of the framework, and its stack."""
    framework, build, wishes = pick.framework, pick.build, draft.wishes
    assert build
    reason = f"{pick.title} was built for CUDA {build.cuda} and cuDNN {build.cudnn}"
    tools = within(pick.version, framework.needs_xla_tools)
    extra = build.extra if pick.source == "pip" else build.local_extra
    if pick.source == "conda":
        draft.cuda_from_conda(pick.cuda, reason, group, tools=tools)
        draft.add_conda_cudnn(build.conda_cudnn or build.cudnn, reason, group)
    elif pick.source == "pip" and (extra or framework.brings_cuda):
        if not framework.brings_cuda:
            draft.pin_wheels(pick.cuda, reason)
    elif pick.source == "pip":
        draft.cuda_from_wheels(pick.cuda, build.cudnn, reason, group, tools=tools)
    if pick.source == "system" or within(pick.version, framework.needs_search_path):
        draft.make_findable(tools=tools and pick.source != "system")

    if framework.brings_cuda:
        draft.choose("cuda", f"CUDA {pick.cuda} from pip", f"the wheel of {pick.title} brings its own")
    elif pick.cuda in build.beside_runtime and not pick.custom:
        runtime = catalog.cuda().sonames(("cudart",), build.cuda, "")[0]
        needs = f"{pick.title} opens {runtime}, so the host also needs the CUDA {build.cuda} runtime"
        draft.choose("cuda", f"CUDA {pick.cuda} from the host", needs)
    elif not (wishes.cuda and wishes.cudnn) and not pick.custom:
        absent = ", which conda-forge lacks" if pick.source == "system" and not wishes.recipe.cuda_from else ""
        is_exact = wishes.cuda or len(catalog.cuda().family(pick.cuda).conda) == 1
        cuda = pick.cuda if is_exact else Version(pick.cuda).major
        draft.choose("cuda", f"CUDA {cuda} from {_SOURCE_WORDS[pick.source]}", reason + absent)
    cudnn = (wishes.recipe.cudnn if not framework.brings_cuda else "") or build.cudnn
    libraries = catalog.cuda().sonames(build.libraries, pick.cuda if pick.custom else build.cuda, cudnn)
    known = () if pick.is_newer else libraries
    stack = Stack(framework.name, pick.package, pick.version, "pip", pick.cuda, cudnn, pick.source, known)
    return extra, dataclasses.replace(stack, tools=_XLA_TOOLS * tools, custom=pick.custom)


def pip_requests(draft: Draft, framework: Framework) -> list[Request]:
    known = PLATFORMS[draft.wishes.platform]
    system = {
        "sys_platform": known.sys_platform,
        "platform_system": known.system,
        "platform_machine": known.machine,
    }
    specs = ((request, parse_spec(request.spec)) for request in draft.pip)
    return [r for r, s in specs if framework.distribution(s.name) and ("python" in s.marker or s.applies(system))]


def plan_from_pip(draft: Draft, framework: Framework, found: Sequence[Found], *, solved: bool, shared: bool) -> None:
    requests = pip_requests(draft, framework)
    # Of two distributions of one framework, the later in the catalog is the more specific.
    seen = found[-1] if found else None
    if any("python" in parse_spec(request.spec).marker for request in requests):
        requests = [r for r in requests if seen and parse_spec(r.spec).allows(seen.version)]
    if not requests and not seen:
        return
    request = requests[-1] if requests else from_catalog(seen.package if seen else "", "another package needs it")
    limits = (parse_spec(r.spec) for r in (*requests, *draft.wishes.recipe.constraints))
    asked = parse_spec(request.spec)
    specifier = ",".join(filter(None, (each.specifier for each in limits if each.name == asked.name)))
    picker = Picker(
        framework,
        draft.wishes,
        dataclasses.replace(asked, specifier=specifier),
        request.origin,
        shares_cuda=shared,
    )
    candidates = picker.candidates() if requests and not asked.location else []
    pick = candidates[0] if candidates else None
    if seen and framework.release(seen.version) and (solved or picker.spec.allows(seen.version)):
        try:
            may_swap = bool(requests) and not any(each.package == asked.name for each in found[:-1])
            pick = picker.pick(seen.version, custom=seen.custom, may_swap=may_swap, solved=solved)
        except InputError:
            # Where it is only a dependency, an older release may suit both the recipe and what asks for it.
            if solved and not (candidates := [] if requests else picker.candidates()):
                raise
            pick = candidates[0] if solved else pick
    elif seen and solved:
        draft.warnings.append(
            f"{seen.package} {seen.version} is older than the catalog: it gets no CUDA, bounds or checks"
        )
        return
    if pick:
        _apply(draft, pick, request, candidates, picker)


def _apply(draft: Draft, pick: Pick, request: Request, candidates: list[Pick], picker: Picker) -> None:
    framework, asked = pick.framework, parse_spec(request.spec)
    _add_python(draft, pick, candidates)
    if pick.is_newer:
        newest = f"{framework.title} {series(pick.release.version)}"
        draft.choose(
            pick.package,
            f"{pick.package} {series(pick.version)}",
            f"newer than the catalog; treated as {newest}",
        )
    else:
        draft.add_bounds(framework, pick.version, "pip")
    if candidates and series(candidates[0].version) != series(picker.versions()[0]):
        major, minor = Version(candidates[0].version).release[:2]
        cap, reason = f"{pick.package}<{major}.{minor + 1}", picker.last_refusal
        draft.bounds.append(from_catalog(cap, reason))
        draft.bound_reasons.append(Choice(pick.package, cap, reason))
    extras = set(asked.extras)
    if pick.build:
        extra, stack = _add_cuda(draft, pick, request.group)
        extras |= {extra} if extra and not extras & pick.build.wheel_extras else set()
    else:
        stack = Stack(framework.name, pick.package, pick.version, "pip")
        if family(draft.wishes.platform) == "osx":
            extras -= {name for build in framework.builds.values() for name in (*build.wheel_extras, build.local_extra)}
        elif pick.cpu_reason:
            draft.warnings.append(f"{pick.cpu_reason}, so it will run on the CPU; `cuda: none` says that you mean it")
        elif draft.wishes.wants_cpu and framework.brings_cuda and "+" not in pick.version:
            draft.choose(
                "cuda",
                "CPU only",
                f"{pick.title} from PyPI still brings CUDA; a `+cpu` or Conda build is smaller",
            )
    draft.stacks.append(stack)
    if pick.package != asked.name:
        has = "has" if pick.build else "is"
        draft.choose(
            pick.package,
            pick.package,
            f"it {has} the {'GPU' if pick.build else 'only'} build of {pick.title}",
        )
    changed = str(dataclasses.replace(asked, name=pick.package, extras=tuple(sorted(extras))))
    if changed != request.spec:
        draft.pip = [each for each in draft.pip if each is not request] + [dataclasses.replace(request, spec=changed)]
