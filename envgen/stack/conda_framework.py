"""Plans around a framework that comes from Conda."""

from __future__ import annotations

import dataclasses

from envgen.errors import InputError
from envgen.lock.model import Stack
from envgen.platforms import family
from envgen.recipe.model import Request
from envgen.stack import catalog
from envgen.stack.catalog import Framework
from envgen.stack.draft import Draft, from_catalog
from envgen.stack.picking import Found

_GPU_BUILD = "^.*(cuda|gpu).*$"


def plan_from_conda(draft: Draft, framework: Framework, seen: Found | None) -> None:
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
        draft.add_bounds(framework, seen.version, "conda")
        stack = Stack(framework.name, seen.holder, seen.version, "conda")
        if on_gpu and seen.cuda:
            libraries = catalog.cuda().sonames(("cudart", "cublas", "cudnn"), seen.cuda, seen.cudnn)
            stack = dataclasses.replace(stack, cuda=seen.cuda, cudnn=seen.cudnn, cuda_from="conda", libraries=libraries)
        draft.stacks.append(stack)
