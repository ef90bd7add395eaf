"""How a request leads, through dependencies, to a requirement on some package."""

from __future__ import annotations

from dataclasses import dataclass

from envgen.model.requirements import Requirement


@dataclass(frozen=True)
class Step:
    """A release, and one thing that it requires."""

    name: str
    version: str
    requires: Requirement


@dataclass(frozen=True)
class Chain:
    root: Requirement
    origin: str
    steps: tuple[Step, ...] = ()

    @property
    def last(self) -> Requirement:
        return self.steps[-1].requires if self.steps else self.root

    def __str__(self) -> str:
        steps = (f"{step.name} {step.version} needs {step.requires}" for step in self.steps)
        return " -> ".join([f"{self.root} ({self.origin})", *steps])
