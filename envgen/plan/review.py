"""Holds a solution against its plan: the CUDA that was locked, and what deserves a warning."""

from __future__ import annotations

import dataclasses
import itertools
from collections.abc import Sequence

from packaging.version import Version

from envgen.frameworks import catalog
from envgen.frameworks.detection import DetectedFramework, frameworks_in
from envgen.model.lock import Solution, Stack
from envgen.model.requirements import CondaSpec, PipRequest, PipSpec
from envgen.model.versions import series
from envgen.plan.spec import Spec
from envgen.plan.spec_builder import from_catalog


def holding(stacks: Sequence[Stack], found: Sequence[DetectedFramework]) -> tuple[PipRequest, ...]:
    """Bounds that keep the wheels just planned for from changing under the plan."""
    planned = (each for each in found if each.manager == "pip" and each.version in {stack.version for stack in stacks})
    pins = (PipSpec(each.package, specifier=f"=={series(Version(each.version).base_version)}.*") for each in planned)
    return tuple(from_catalog(pin, "the release that the stack was planned for") for pin in pins)


def with_locked_cuda(stack: Stack, solution: Solution) -> Stack:
    """The plan names the oldest CUDA that will do, where any later minor version may have been locked."""
    if stack.cuda_from not in ("conda", "pip"):
        return stack
    known = catalog.cuda().family(stack.cuda)
    names = known.wheels[:1] if stack.cuda_from == "pip" else known.conda[:1]
    locked = (series(package.version) for package in solution.packages if package.name in names)
    return dataclasses.replace(stack, cuda=next(locked, stack.cuda))


def with_shared_needs(spec: Spec, solution: Solution) -> Spec:
    """The plan puts a framework's CUDA in one group. Every other group that has the framework needs it too."""
    conda, pip = list(spec.conda), list(spec.pip)
    for package in solution.pip:
        for need, group in itertools.product(spec.needs.get(package.name, ()), package.groups or ("",)):
            reason = f"{package.name} needs it"
            if isinstance(need, CondaSpec):
                conda.append(from_catalog(need, reason, group))
            elif not any(
                each.group == group and each.spec.name == need.name and set(need.extras) <= set(each.spec.extras)
                for each in pip
            ):
                pip.append(from_catalog(need, reason, group))
    return dataclasses.replace(spec, conda=tuple(dict.fromkeys(conda)), pip=tuple(pip))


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
    if solution.uses_host_cuda:
        copies.append("the host's")
    if len(copies) > 1:
        warnings.append(f"this stack has more than one copy of CUDA: {', '.join(copies)}; drop one if you can")
    return warnings
