"""Which frameworks a solution holds."""

from __future__ import annotations

from typing import NamedTuple

from envgen.frameworks import catalog
from envgen.model.lock import Solution
from envgen.model.requirements import Manager
from envgen.model.versions import series


class DetectedFramework(NamedTuple):
    """A framework as it turned out in a solution. `owner` is the package that has it."""

    framework: str
    package: str
    version: str
    manager: Manager
    owner: str
    cuda: str = ""
    cudnn: str = ""
    # Built by the user, so the catalog's word on its CUDA does not hold.
    custom: bool = False


def frameworks_in(solution: Solution) -> list[DetectedFramework]:
    versions = {package.name: package.version for package in solution.conda}
    cuda = next((series(versions[name]) for name in catalog.cuda().version_packages if name in versions), "")
    found = []
    for framework in catalog.frameworks().values():
        for name in (each.name for each in framework.distributions):
            if owner := solution.owners.get(name):
                cudnn = versions.get("cudnn", "")
                found.append(
                    DetectedFramework(framework.name, name, owner.provides[name], "conda", owner.name, cuda, cudnn)
                )
            for package in (package for package in solution.pip if package.name == name):
                custom = bool(package.location) and not package.location.startswith("http")
                found.append(DetectedFramework(framework.name, name, package.version, "pip", name, custom=custom))
    return found
