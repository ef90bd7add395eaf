"""The reasons that a package is in a lock, and at its version."""

from __future__ import annotations

from packaging.utils import canonicalize_name

from envgen.lock.graph import Graph, chains_to
from envgen.model.lock import Solution
from envgen.model.packages import CondaPackage, Package
from envgen.model.recipe import Recipe
from envgen.model.requirements import Requirement


def _roots(recipe: Recipe, platform: str, solution: Solution) -> dict[Requirement, str]:
    """Each request that the solution answers, and who made it."""
    roots: dict[Requirement, str] = {}
    for requests, added in ((recipe.conda, solution.added.conda), (recipe.pip, solution.added.pip)):
        for request in requests:
            if request.on(platform):
                roots[request.spec] = f"the recipe's group {request.group}" if request.group else "the recipe"
        for spec in added:
            roots[spec] = "added for the stack"
    return roots


def explain(recipe: Recipe, platform: str, solution: Solution, package: Package) -> list[str]:
    names = {
        canonicalize_name(package.name),
        *(package.provides if isinstance(package, CondaPackage) else ()),
    }
    also = (
        f", which provides {', '.join(sorted(others))}" if (others := names - {canonicalize_name(package.name)}) else ""
    )
    lines = [f"{package.name} {package.version} from {package.manager}{also}"]
    lines += [f"  {chain}" for chain in chains_to(Graph(solution), _roots(recipe, platform, solution), package)]
    lines += [f"  constraint: {c.spec}" for c in recipe.constraints if c.spec.name in names]
    subjects = names | ({"cuda"} if package.name.startswith(("cud", "libcu", "nvidia-")) else set())
    return lines + [f"  catalog: {c.value}: {c.reason}" for c in solution.choices if c.subject in subjects]
