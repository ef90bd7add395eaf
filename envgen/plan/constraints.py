"""What a recipe says about Python, CUDA and cuDNN, whether by key or in its list of Conda packages."""

from __future__ import annotations

import re
from dataclasses import dataclass

from packaging.version import Version

from envgen.formats import matchspec
from envgen.formats.requirements import PipSpec, parse_spec
from envgen.frameworks import catalog
from envgen.lock.model import series
from envgen.recipe.model import Recipe, Request


@dataclass(frozen=True)
class VersionConstraint:
    """Conda specs that all bear on one thing."""

    requests: tuple[Request, ...] = ()

    def __bool__(self) -> bool:
        return any(matchspec.split(request.spec).rest for request in self.requests)

    def allows(self, version: str) -> bool:
        return all(matchspec.allows_series(request.spec, version) for request in self.requests)

    @property
    def origin(self) -> str:
        return self.requests[0].origin if self.requests else ""

    def __str__(self) -> str:
        return " and ".join(matchspec.split(request.spec).rest.lstrip("=") for request in self.requests)


class RecipeConstraints:
    def __init__(self, recipe: Recipe, platform: str) -> None:
        self.recipe = recipe
        self.platform = platform
        self.conda = [request for request in recipe.conda if request.on(platform)]
        self.pip = [request for request in recipe.pip if request.on(platform)]
        self.wants_cpu = recipe.cuda == "none"
        self.cuda_key = "" if self.wants_cpu else recipe.cuda
        self.python = self._constraint("python", recipe.python, "python")
        self.cuda = self._constraint("cuda", series(self.cuda_key), *catalog.cuda().version_packages)
        self.cudnn = self._constraint("cudnn", series(recipe.cudnn), "cudnn")

    def listed(self, *names: str) -> list[Request]:
        return [request for request in self.conda if matchspec.split(request.spec).name in names]

    def names(self, package: str) -> bool:
        return bool(self.listed(package)) or any(parse_spec(request.spec).name == package for request in self.pip)

    def _constraint(self, key: str, value: str, *packages: str) -> VersionConstraint:
        own = [Request(matchspec.with_version(key, value), origin=self.recipe.where(key))] if value else []
        return VersionConstraint((*own, *self.listed(*packages)))

    def toolkits(self) -> list[str]:
        """The CUDA versions that the recipe allows, oldest first. One that it names counts even if unknown."""
        named = {found for r in self.cuda.requests for found in re.findall(r"=(\d+\.\d+)", r.spec) if "<" not in r.spec}
        known = {toolkit.version for toolkit in catalog.cuda().toolkits}
        return sorted(filter(self.cuda.allows, known | named), key=Version)

    def overruling(self, bound: PipSpec) -> Request | None:
        """The user's own request for a package, if it leaves no version inside a bound."""
        for request in (*self.pip, *self.recipe.constraints):
            spec = parse_spec(request.spec)
            if spec.name == bound.name and not any(map(spec.allows, _samples(bound, spec.specifier))):
                return request
        for request in self.listed(bound.name):
            if not any(matchspec.allows(request.spec, version) for version in _samples(bound, request.spec)):
                return request
        return None


def _samples(bound: PipSpec, other: str) -> list[str]:
    """Versions inside a bound, on and either side of every edge of it and of another range."""
    found = ["0.0.1"]
    for text in re.findall(r"\d+(?:\.\d+)*", f"{bound.specifier} {other}"):
        *head, last = map(int, re.sub(r"(\.0)+$", "", text).split("."))
        found += [text, f"{text}.0.1", ".".join(map(str, [*head, max(0, last - 1), 9999]))]
    return [version for version in found if bound.allows(version)]
