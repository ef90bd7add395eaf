"""Finds the packages that need CUDA, and for which the catalog has planned none. The signs are in `cuda.yml`."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping
from typing import NamedTuple

from packaging.utils import canonicalize_name

from envgen.frameworks import catalog, indexes
from envgen.frameworks.schema import Framework
from envgen.model.lock import Solution
from envgen.model.packages import CondaPackage, Package

LOCK_AGAIN = "run `envgen lock`, and if that keeps the pins as they are, `envgen lock --update-all`"


class UnknownPackage(NamedTuple):
    name: str
    detail: str
    hint: str


def _requirements(package: Package) -> set[str]:
    required = package.depends if isinstance(package, CondaPackage) else package.requires
    return {need.name for needs in (required, *package.extras.values()) for need in needs}


def _planned(solution: Solution, *, on_gpu: bool = False) -> list[Framework]:
    names = {stack.framework for stack in solution.stacks if stack.cuda or not on_gpu}
    return [framework for name, framework in catalog.frameworks().items() if name in names]


def _own_names(framework: Framework) -> set[str]:
    return {*framework.conda, *(each.name for each in framework.distributions)}


def _belongs(name: str, framework: Framework) -> bool:
    if framework.variant_index and indexes.named(framework.variant_index.name).serves(name):
        return True
    names = {*_own_names(framework), *framework.companions}
    return name in names or any(re.fullmatch(pattern, name) for pattern in framework.add_ons)


def explained(solution: Solution) -> set[str]:
    """The names of CUDA's own packages, the frameworks, their add-ons, and all that those require."""
    planned = _planned(solution)
    names = [*(p.name for p in solution.packages), *(each.name for each in solution.added.conda + solution.added.pip)]
    found = {name for name in names if catalog.cuda().has_part(name) or any(_belongs(name, each) for each in planned)}
    while more := {name for p in solution.packages if p.name in found for name in _requirements(p)} - found:
        found |= more
    return found


def _sign_in_name(name: str) -> str:
    signs = catalog.cuda().signs.names
    return next((sign.reason for sign in signs if re.fullmatch(sign.pattern, canonicalize_name(name))), "")


def _sign_in_contents(package: Package, linked: Collection[str], solution: Solution) -> str:
    """Nothing for a package that is built on a framework that has CUDA, since it takes that one's."""
    signs, requirements, on_gpu = catalog.cuda().signs, _requirements(package), _planned(solution, on_gpu=True)
    if any(requirements & _own_names(framework) for framework in on_gpu):
        return ""
    required = {name for name in requirements if re.fullmatch(signs.requirements, name)}
    if nvidia := required and sorted(required.intersection(each.name for each in solution.packages)):
        return f"it requires {nvidia[0]}"
    local = package.version.partition("+")[2]
    if re.fullmatch(signs.local_version, local) and not any(framework.variant_index for framework in on_gpu):
        return "its version says that it was built for a version of CUDA"
    supplied = {"libcuda.so.1", *(name for stack in solution.stacks for name in stack.libraries)} if on_gpu else set()
    libraries = sorted(name for name in linked if re.fullmatch(signs.libraries, name) and name not in supplied)
    return f"it links {libraries[0]}" if libraries else ""


def _unknown(name: str, version: str, sign: str, outdated: Collection[str] = ()) -> UnknownPackage:
    subject = f"{name} {version}".strip()
    if name in outdated:
        return UnknownPackage(name, f"{subject} was locked before the catalog had it, so it is not checked", LOCK_AGAIN)
    if any(each.distribution(name) and each.has_wheels(name) for each in catalog.frameworks().values()):
        hint = "unless the host supplies it, lock again without `cuda: none`, with a release that the catalog has"
        return UnknownPackage(name, f"{subject} needs CUDA, and the lock has none for it", hint)
    return UnknownPackage(
        name,
        f"{subject} seems to need CUDA ({sign}), and the catalog does not know which CUDA, driver or GPUs suit it",
        "see its own instructions; `cuda` and `cudnn` in the recipe add those libraries",
    )


def packages_in(
    solution: Solution, linked: Mapping[str, Collection[str]] | None = None, outdated: Collection[str] = ()
) -> list[UnknownPackage]:
    """`linked` has the libraries that each installed package links. For a mere plan, only names can tell.

    `outdated` names those that were locked before the catalog had them.
    """
    known = explained(solution)
    if not solution.packages:
        asked = dict.fromkeys(each.name for each in solution.added.conda + solution.added.pip if each.name not in known)
        return [_unknown(name, "", sign) for name in asked if (sign := _sign_in_name(name))]
    found = {}
    for package in (each for each in solution.packages if each.name not in known):
        libraries = (linked or {}).get(package.name, ())
        if sign := _sign_in_name(package.name) or _sign_in_contents(package, libraries, solution):
            found[package.name] = (package, sign)
    # One warning serves for a package and the parts that it requires.
    parts = {name for package, _ in found.values() for name in _requirements(package)}
    tops = [name for name in found if name not in parts] or list(found)
    return [_unknown(name, found[name][0].version, found[name][1], outdated) for name in tops]
