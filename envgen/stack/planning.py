"""Recipe to spec: fills in what the recipe omits, applies the catalog's bounds, and records why."""

from __future__ import annotations

import dataclasses
import re
from collections.abc import Sequence

from envgen.errors import InputError
from envgen.formats import matchspec
from envgen.formats.requirements import parse_spec
from envgen.lock.model import Stack, series
from envgen.platforms import family
from envgen.recipe.model import Recipe, Request, kit_version
from envgen.stack import catalog
from envgen.stack.conda_framework import plan_from_conda
from envgen.stack.draft import Draft, from_catalog
from envgen.stack.picking import Found
from envgen.stack.pip_framework import pip_requests, plan_from_pip
from envgen.stack.spec import Spec
from envgen.stack.virtual import virtual_packages
from envgen.stack.wishes import Wishes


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
        if pip_requests(draft, f) or wishes.listed(*f.conda) or f.name in {e.framework for e in found}
    ]
    for framework in frameworks:
        draft.bounds += [from_catalog(stub.package, stub.reason) for stub in framework.stubs]
    for framework in present:
        own = [each for each in found if each.framework == framework.name]
        from_conda = next((each for each in own if each.manager == "conda"), None)
        if wishes.listed(*framework.conda) or (from_conda and (solved or not pip_requests(draft, framework))):
            plan_from_conda(draft, framework, from_conda)
        else:
            shared = any(not other.brings_cuda for other in present)
            plan_from_pip(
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
        tuple(draft.idle_reasons),
    )
