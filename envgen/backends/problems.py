"""What the solvers are asked, and how they say that there is no answer."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from envgen.errors import Unsolvable
from envgen.model.packages import CondaPackage
from envgen.model.requirements import CondaSpec, PipSpec


@dataclass(frozen=True)
class CondaProblem:
    platform: str
    specs: tuple[CondaSpec, ...]
    constraints: tuple[CondaSpec, ...] = ()
    virtual_packages: Mapping[str, str] = field(default_factory=dict)
    preferred: tuple[CondaPackage, ...] = ()


@dataclass(frozen=True)
class PipProblem:
    index_url: str
    requirements: tuple[PipSpec, ...]
    constraints: tuple[PipSpec, ...]
    preferred: Mapping[str, str]
    prereleases: bool


class NoSolution(Unsolvable):
    """The message is the solver's own explanation, to be shown and not read. `names` may be the packages in it."""

    def __init__(self, explanation: str, names: Iterable[str]) -> None:
        super().__init__(explanation)
        self.names = frozenset(names)
