"""What one lock is to be made from."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from envgen.model.lock import Solution
from envgen.model.recipe import ENGINES, Recipe


@dataclass(frozen=True)
class LockRequest:
    recipe: Recipe
    platforms: Sequence[str]
    # For each platform, the pins to keep where they still fit.
    previous: Mapping[str, Solution] = field(default_factory=dict)
    update: Collection[str] = ()
    # Overrides the recipe's.
    engine: str = ""
    run_code: bool = True
    # `previous` is one lock, of a recipe that means the same as this one.
    is_up_to_date: bool = False
    # Without `run_code`: choose as if code could run, and raise `CodeNotAllowed` where an sdist has to be read.
    stop_at_source: bool = False
    # Whether a conflict is solved again at later dates, to see if `as-of` is its cause.
    tries_dates: bool = True

    @property
    def engine_name(self) -> str:
        return self.engine or self.recipe.engine or ENGINES[0]

    def keeps(self, platform: str) -> bool:
        return self.is_up_to_date and not self.update and platform in self.previous
