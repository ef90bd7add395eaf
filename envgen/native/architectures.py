"""Which GPU code nvcc is to generate. With the wrong one, a kernel ends in "no kernel image is available"."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from packaging.version import Version

from envgen.errors import InputError
from envgen.frameworks import catalog


class Architectures(NamedTuple):
    flags: list[str]
    capabilities: list[str]
    warnings: list[str]


def buildable(cuda: str) -> list[str]:
    known = catalog.cuda()
    lowest = Version(known.toolkit(cuda).lowest)
    found = (each for each, first in known.capabilities.items() if Version(first) <= Version(cuda))
    return sorted((each for each in found if Version(each) >= lowest), key=Version)


def choose(wanted: Sequence[str], cuda: str) -> Architectures:
    """Machine code for each card, or the nearest below it, and PTX of the highest, for cards yet to come."""
    known, chosen, warnings = buildable(cuda), set(), []
    portable = set()
    for card in wanted:
        below = [each for each in known if Version(each) <= Version(card)]
        if not below:
            hint = f"it starts at {known[0]}; use a stack on an older CUDA"
            raise InputError(f"CUDA {cuda} cannot compile for compute capability {card}", hint)
        chosen.add(below[-1])
        if Version(below[-1]).major != Version(card).major:
            portable.add(below[-1])
            warnings.append(f"CUDA {cuda} cannot compile for {card}; the driver will compile the PTX of {below[-1]}")
    ordered = sorted(chosen, key=Version)
    digits = {each: each.replace(".", "") for each in ordered}
    flags = [f"-gencode=arch=compute_{digits[each]},code=sm_{digits[each]}" for each in ordered]
    as_ptx = [each for each in ordered if each in portable or each == ordered[-1]]
    flags += [f"-gencode=arch=compute_{digits[each]},code=compute_{digits[each]}" for each in as_ptx]
    return Architectures(flags, ordered, warnings)
