"""What a solution turned out to hold: its frameworks and its CUDA."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence

from packaging.version import Version

from envgen.lock.model import Solution, Stack, series
from envgen.recipe.model import Request
from envgen.stack import catalog
from envgen.stack.draft import from_catalog
from envgen.stack.picking import Found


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


def holding(stacks: Sequence[Stack], found: Sequence[Found]) -> tuple[Request, ...]:
    """Bounds that keep the wheels just planned for from changing under the plan."""
    planned = (each for each in found if each.manager == "pip" and each.version in {stack.version for stack in stacks})
    pins = (f"{each.package}=={series(Version(each.version).base_version)}.*" for each in planned)
    return tuple(from_catalog(pin, "the release that the stack was planned for") for pin in pins)


def with_locked_cuda(stack: Stack, solution: Solution) -> Stack:
    """The plan names the oldest CUDA that will do, where any later minor version may have been locked."""
    if stack.cuda_from not in ("conda", "pip"):
        return stack
    known = catalog.cuda().family(stack.cuda)
    names = known.wheels[:1] if stack.cuda_from == "pip" else known.conda[:1]
    locked = (series(package.version) for package in solution.packages if package.name in names)
    return dataclasses.replace(stack, cuda=next(locked, stack.cuda))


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
