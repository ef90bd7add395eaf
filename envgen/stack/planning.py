"""Recipe to spec: fills in what the recipe omits, applies the catalog's bounds, and records why."""

from __future__ import annotations

import dataclasses
import re
from collections.abc import Sequence

from packaging.version import Version

from envgen.errors import InputError
from envgen.formats import matchspec
from envgen.formats.requirements import parse_spec
from envgen.lock.model import Choice, Solution, Stack, series
from envgen.platforms import PLATFORMS, family
from envgen.recipe.model import Recipe, Request, kit_version
from envgen.stack import catalog
from envgen.stack.catalog import Framework, within
from envgen.stack.draft import Draft, from_catalog
from envgen.stack.picking import Found, Pick, Picker
from envgen.stack.spec import Spec
from envgen.stack.virtual import virtual_packages
from envgen.stack.wishes import Wishes

_XLA_TOOLS = ("libdevice.10.bc", "ptxas")
_GPU_BUILD = "^.*(cuda|gpu).*$"
_SOURCE_WORDS = {"conda": "Conda", "pip": "NVIDIA's wheels", "system": "the host"}


def frameworks_in(solution: Solution) -> list[Found]:
    versions = {package.name: package.version for package in solution.conda}
    cuda = next((series(versions[name]) for name in catalog.cuda().version_packages if name in versions), "")
    found = []
    for framework in catalog.frameworks().values():
        for name in (each.name for each in framework.distributions):
            if holder := solution.owners.get(name):
                cudnn = versions.get("cudnn", "")
                found.append(Found(framework.name, name, holder.provides[name], "conda", holder.name, cuda, cudnn))
            for package in (package for package in solution.pip if package.name == name):
                custom = bool(package.location) and not package.location.startswith("http")
                found.append(Found(framework.name, name, package.version, "pip", name, custom=custom))
    return found


def holding(found: Sequence[Found]) -> tuple[Request, ...]:
    """Bounds that keep the wheels just planned for from changing under the plan."""
    pins = (
        f"{each.package}=={series(Version(each.version).base_version)}.*" for each in found if each.manager == "pip"
    )
    return tuple(from_catalog(pin, "the release that the stack was planned for") for pin in pins)


def _add_bounds(draft: Draft, framework: Framework, version: str, manager: str) -> None:
    for bound in framework.bounds:
        if not within(version, bound.versions) or (bound.wheels_only if manager == "conda" else bound.conda_package):
            continue
        text = bound.package or bound.conda_package
        reason = f"for {framework.title} {series(version)}, {bound.reason}"
        if pin := draft.wishes.overruling(parse_spec(text)):
            draft.warnings.append(f"{pin.origin}: `{pin.spec}` is kept, but {reason} (it needs `{text}`)")
        else:
            (draft.bounds if bound.package else draft.conda_bounds).append(from_catalog(text, reason))
            draft.bound_reasons.append(Choice(parse_spec(text).name, text, reason))
            draft.pip += [from_catalog(text, reason)] * (bound.undeclared and manager == "pip")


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
        draft.choose("cuda", f"CUDA {pick.cuda} from {_SOURCE_WORDS[pick.source]}", reason + absent)
    cudnn = (wishes.recipe.cudnn if not framework.brings_cuda else "") or build.cudnn
    libraries = catalog.cuda().sonames(build.libraries, pick.cuda if pick.custom else build.cuda, cudnn)
    known = () if pick.is_newer else libraries
    stack = Stack(framework.name, pick.package, pick.version, "pip", pick.cuda, cudnn, pick.source, known)
    return extra, dataclasses.replace(stack, tools=_XLA_TOOLS * tools, custom=pick.custom)


def _pip_requests(draft: Draft, framework: Framework) -> list[Request]:
    known = PLATFORMS[draft.wishes.platform]
    system = {
        "sys_platform": known.sys_platform,
        "platform_system": known.system,
        "platform_machine": known.machine,
    }
    specs = ((request, parse_spec(request.spec)) for request in draft.pip)
    return [r for r, s in specs if framework.distribution(s.name) and ("python" in s.marker or s.applies(system))]


def _plan_from_pip(draft: Draft, framework: Framework, found: Sequence[Found], *, solved: bool, shared: bool) -> None:
    requests = _pip_requests(draft, framework)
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
            if solved:
                raise
    elif seen and solved:
        draft.warnings.append(f"{seen.package} {seen.version} is older than the catalog, so its stack is not checked")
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
        _add_bounds(draft, framework, pick.version, "pip")
    if (
        candidates
        and (draft.wishes.cuda or draft.wishes.cudnn)
        and series(candidates[0].version) != series(picker.versions()[0])
    ):
        major, minor = Version(candidates[0].version).release[:2]
        cap, reason = (
            f"{pick.package}<{major}.{minor + 1}",
            "later releases do not run on the recipe's CUDA and cuDNN",
        )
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


def _plan_from_conda(draft: Draft, framework: Framework, seen: Found | None) -> None:
    """Conda's builds declare their own CUDA. What is left is to make sure of getting a GPU build at all."""
    wishes = draft.wishes
    pinned_to_cpu = wishes.listed(*framework.conda_cpu) or [
        r for r in wishes.listed(*framework.conda) if "cpu" in r.spec
    ]
    on_gpu = not (wishes.wants_cpu or pinned_to_cpu) and wishes.platform in framework.gpu_platforms
    if pinned_to_cpu and wishes.cuda_key:
        message = f"the recipe asks for CUDA, but `{pinned_to_cpu[0].spec}` is a CPU build"
        raise InputError(message, "remove one of them", where=pinned_to_cpu[0].origin)
    if on_gpu and wishes.recipe.cuda_from not in ("", "conda"):
        message = f"{framework.title} from Conda brings its CUDA, so `cuda-from` would make two copies"
        raise InputError(message, "remove `cuda-from`, or take it from pip", where=wishes.recipe.where("cuda-from"))
    if on_gpu:
        reason = f"a GPU recipe gets a GPU build of {framework.title}; `cuda: none` allows the CPU one"
        draft.conda_bounds.append(from_catalog(f"{framework.conda_build_of}[build='{_GPU_BUILD}']", reason))
        draft.choose(framework.conda_build_of, f"{framework.conda_build_of} with CUDA", reason)
        draft.driver_cuda = (wishes.toolkits() or [catalog.cuda().toolkits[-1].version])[-1]
        if wishes.cuda_key:
            draft.pin_conda_cuda(draft.driver_cuda, "")
        draft.add_conda_cudnn("", "")
    elif wishes.wants_cpu and not wishes.listed("cudnn"):
        draft.conda_bounds.append(Request("cudnn<0a0", origin=wishes.recipe.where("cuda")))
    elif not pinned_to_cpu and family(wishes.platform) != "osx":
        draft.warnings.append(f"no GPU build of {framework.title} is known for {wishes.platform}")
    if seen:
        _add_bounds(draft, framework, seen.version, "conda")
        stack = Stack(framework.name, seen.holder, seen.version, "conda")
        if on_gpu and seen.cuda:
            libraries = catalog.cuda().sonames(("cudart", "cublas", "cudnn"), seen.cuda, seen.cudnn)
            stack = dataclasses.replace(stack, cuda=seen.cuda, cudnn=seen.cudnn, cuda_from="conda", libraries=libraries)
        draft.stacks.append(stack)


def _plan_bare_cuda(draft: Draft) -> None:
    """CUDA that the recipe asks for and no known framework has claimed."""
    wishes, recipe = draft.wishes, draft.wishes.recipe
    cuda = next(reversed(wishes.toolkits()), "") if wishes.cuda else ""
    if wishes.cuda_key and not cuda:
        raise InputError(f"no CUDA release is {wishes.cuda}", "name one, as in 11.8", where=wishes.cuda.origin)
    if not cuda and wishes.listed(*catalog.cuda().version_packages):
        cuda = catalog.cuda().toolkits[-1].version
    draft.driver_cuda = cuda
    if recipe.cuda_from == "pip" and wishes.cuda_key:
        if not catalog.cuda().family(cuda).wheels:
            message = f"NVIDIA's wheels do not go back to CUDA {cuda}"
            raise InputError(message, "use `cuda-from: conda`", where=recipe.where("cuda-from"))
        draft.cuda_from_wheels(cuda, recipe.cudnn, f"part of CUDA {cuda}")
    elif recipe.cuda_from in ("", "conda"):
        if wishes.cuda_key:
            draft.cuda_from_conda(cuda, f"part of CUDA {cuda}")
        draft.add_conda_cudnn("", "")
    if wishes.cuda_key and recipe.cuda_from != "system":
        draft.make_findable()


def _without_cuda(recipe: Recipe) -> Recipe:
    known = catalog.cuda()
    return dataclasses.replace(
        recipe,
        cuda="none" if recipe.cuda == "none" else "",
        cudnn="",
        nccl="",
        tensorrt="",
        cuda_from="",
        conda=tuple(
            r for r in recipe.conda if not re.fullmatch(known.conda_only_with_cuda, matchspec.split(r.spec).name)
        ),
        pip=tuple(r for r in recipe.pip if not re.fullmatch(known.pip_only_with_cuda, parse_spec(r.spec).name)),
    )


def _add_native(draft: Draft) -> None:
    """NCCL, TensorRT, and what compiling against the stack takes."""
    recipe, stacks = draft.wishes.recipe, [stack for stack in draft.stacks if stack.cuda]
    if recipe.cuda_from == "system":
        wanted = {"cudnn": recipe.cudnn, "nccl": recipe.nccl, "nvinfer": recipe.tensorrt}
        sonames = tuple(f"lib{name}.so.{v.partition('.')[0]}" for name, v in wanted.items() if v)
        files = tuple(f"lib{name}.so.{'.'.join(v.split('.')[:3])}" for name, v in wanted.items() if "." in v)
        if not stacks and draft.driver_cuda:
            runtime = catalog.cuda().sonames(("cudart", "cublas"), draft.driver_cuda, "")
            stacks = [
                Stack("cuda", "cuda", draft.driver_cuda, "system", draft.driver_cuda, recipe.cudnn, "system", runtime)
            ]
            draft.stacks += stacks
            draft.make_findable()
        draft.stacks = [
            dataclasses.replace(each, libraries=tuple(dict.fromkeys(each.libraries + sonames)), host_files=files)
            if each.cuda_from == "system"
            else each
            for each in draft.stacks
        ]
    elif recipe.tensorrt:
        hint = "set `cuda-from: system`, or list NVIDIA's `tensorrt` under `pip`"
        raise InputError("`tensorrt` names the host's TensorRT", hint, where=recipe.where("tensorrt"))
    elif recipe.nccl:
        draft.conda.append(Request(f"nccl={recipe.nccl}", origin=recipe.where("nccl")))
    if recipe.toolchain:
        draft.add_toolchain(stacks[0].cuda if stacks else series(draft.wishes.cuda_key and draft.driver_cuda))
    aliases = (catalog.frameworks()[s.framework].cuda_alias for s in stacks if s.framework in catalog.frameworks())
    if family(draft.wishes.platform) == "linux":
        draft.activation = dataclasses.replace(draft.activation, aliases=tuple(f"include/{a}" for a in aliases if a))


def _add_implicit(draft: Draft) -> None:
    """Each is an extra spec beside the user's, so it can never loosen theirs."""
    wishes, recipe = draft.wishes, draft.wishes.recipe
    if recipe.python:
        draft.conda.append(Request(matchspec.with_version("python", recipe.python), origin=recipe.where("python")))
    implied = ["python", "pip", *(["setuptools", "wheel"] if recipe.no_build_isolation else [])]
    named = {matchspec.split(request.spec).name for request in draft.conda if not request.group}
    draft.conda += [Request(name, origin="always in the environment") for name in implied if name not in named]
    if not any("pypy" in request.spec for request in wishes.conda):
        draft.conda_bounds.append(from_catalog("python_abi * *_cp*", "wheels are chosen for CPython"))


def plan(recipe: Recipe, platform: str, found: Sequence[Found] = (), *, solved: bool = False) -> Spec:
    """`found` is what an earlier lock had, and is only a preference; or, if `solved`, what is there now."""
    wishes = Wishes(_without_cuda(recipe) if family(platform) == "osx" else recipe, platform)
    if not found and recipe.build and recipe.build.tensorflow:
        found = [Found("tensorflow", "tensorflow", kit_version(recipe.build), "pip", "tensorflow", custom=True)]
    draft = Draft(wishes, list(wishes.conda), list(wishes.pip))
    draft.bounds += [request for request in recipe.constraints if request.on(platform)]
    frameworks = list(catalog.frameworks().values())
    present = [
        f
        for f in frameworks
        if _pip_requests(draft, f) or wishes.listed(*f.conda) or f.name in {e.framework for e in found}
    ]
    for framework in frameworks:
        draft.bounds += [from_catalog(stub.package, stub.reason) for stub in framework.stubs]
    for framework in present:
        own = [each for each in found if each.framework == framework.name]
        from_conda = next((each for each in own if each.manager == "conda"), None)
        if wishes.listed(*framework.conda) or (from_conda and (solved or not _pip_requests(draft, framework))):
            _plan_from_conda(draft, framework, from_conda)
        else:
            shared = any(not other.brings_cuda for other in present)
            _plan_from_pip(
                draft,
                framework,
                [each for each in own if each.manager == "pip"],
                solved=solved,
                shared=shared,
            )
    if not draft.driver_cuda and not any(stack.cuda for stack in draft.stacks) and not wishes.wants_cpu:
        _plan_bare_cuda(draft)
    elif not draft.driver_cuda and wishes.listed(*catalog.cuda().version_packages):
        draft.driver_cuda = next(reversed(wishes.toolkits()), "")
    _add_native(draft)
    _add_implicit(draft)
    return Spec(
        platform,
        tuple(dict.fromkeys(draft.conda)),
        tuple(dict.fromkeys(draft.pip)),
        tuple(dict.fromkeys(draft.bounds)),
        tuple(dict.fromkeys(draft.conda_bounds)),
        virtual_packages(recipe, platform, draft.driver_cuda),
        tuple(draft.stacks),
        draft.activation,
        tuple(draft.choices),
        tuple(dict.fromkeys(draft.bound_reasons)),
        tuple(draft.warnings),
    )


def review(solution: Solution) -> list[str]:
    """What is odd about a solution, and was the recipe's own doing."""
    found, warnings = frameworks_in(solution), []
    for name in dict.fromkeys(each.framework for each in found):
        if len(twins := [each.package for each in found if each.framework == name and each.manager == "pip"]) > 1:
            warnings.append(f"{' and '.join(twins)} are both locked, and overwrite each other's files")
    # A toolchain brings Conda's small runtime library to link against, which is no second CUDA.
    runtimes = {"cudatoolkit", "libcublas", *(f.wheels[0] for f in catalog.cuda().families if f.wheels)}
    copies = [f"{package.name} {package.version}" for package in solution.packages if package.name in runtimes]
    has_wheels = any(package.name in runtimes for package in solution.pip)
    copies += [f"the one inside {s.package}" for s in solution.stacks if s.cuda_from == "pip" and not has_wheels]
    copies += ["the host's"] * any(stack.cuda_from == "system" for stack in solution.stacks)
    if len(copies) > 1:
        warnings.append(f"this stack has more than one copy of CUDA: {', '.join(copies)}; drop one if you can")
    return warnings
