"""The joint solve against brute force, on seeded small worlds. ENVGEN_TEST_WORLDS=0:1000 runs other seeds."""

import itertools
import operator
import os
import random
from dataclasses import dataclass, field

import pytest

from envgen import Unsolvable, Workspace
from envgen.model.conflicts import GaveUp

OPERATORS = {"<=": operator.le, ">=": operator.ge, "==": operator.eq, "!=": operator.ne}
NAMES, VERSIONS, PYTHONS = "abcdef", (1, 2, 3), ("3.8", "3.9")


@dataclass(frozen=True)
class Need:
    name: str
    sign: str = ">="
    edge: int = 1
    extra: bool = False

    def allows(self, version):
        return OPERATORS[self.sign](version, self.edge)

    def for_conda(self):
        return f"c-{self.name} {self.sign}{self.edge}"

    def for_pip(self):
        return f"{self.name}{'[more]' * self.extra}{self.sign}{self.edge}"


@dataclass
class Release:
    """A wheel, or a Conda build that holds the distribution of its name at version `holds`, if that is not None."""

    version: int
    holds: int | None
    depends: list
    more: list
    python: str = ""
    constrains: list = field(default_factory=list)
    build: str = "0"


class World:
    def __init__(self, seed):
        self.chance = chance = random.Random(seed)
        self.pythons = PYTHONS if chance.random() < 0.25 else PYTHONS[:1]
        self.in_conda = sorted(chance.sample(NAMES, 5))
        self.conda = {name: list(self.builds(name)) for name in self.in_conda}
        self.pip = {
            name: [self.release(name, version, NAMES) for version in VERSIONS if chance.random() < 0.8]
            for name in NAMES
        }
        self.conda_roots = [self.root(name) for name in chance.sample(self.in_conda, chance.randint(1, 2))]
        self.pip_roots = [self.root(name) for name in chance.sample(NAMES, 2)]
        self.bounds = self.needs("", NAMES, 0, 0, 1)

    def root(self, name):
        return Need(name) if self.chance.random() < 0.8 else self.needs("", name, 1)[0]

    def needs(self, name, pool, *counts):
        chance, others = self.chance, [other for other in pool if other != name]
        return [
            Need(other, chance.choice(list(OPERATORS)), chance.choice(VERSIONS), chance.random() < 0.15)
            for other in chance.sample(others, chance.choice(counts))
        ]

    def release(self, name, version, pool):
        python = self.chance.choice(["", *self.pythons])
        return Release(version, version, self.needs(name, pool, 0, 1, 1, 2, 3), self.needs(name, NAMES, 0, 1), python)

    def builds(self, name):
        holds = self.chance.choice([*[VERSIONS] * 6, (3, 1, 2), (None, 2, 3), (1, 2, None)])
        for version, held in zip(VERSIONS, holds, strict=True):
            more = self.needs(name, NAMES, 0, 1)
            for build in "01"[: self.chance.choice([1, 1, 1, 2])]:
                release = self.release(name, version, self.in_conda)
                release.holds, release.more, release.build = held, more, build
                release.constrains = self.needs(name, self.in_conda, 0, 0, 0, 1)
                yield release

    def publish(self, registry):
        for python in self.pythons:
            registry.conda("python", f"{python}.0")
        for name, release in listed(self.conda):
            depends = [need.for_conda() for need in release.depends] + [f"python {release.python or 3}.*"]
            more = {"constrains": [need.for_conda() for need in release.constrains], "build": release.build}
            if release.holds is None:
                registry.conda(f"c-{name}", str(release.version), depends, **more)
            else:
                more |= {"dist": name, "dist_version": str(release.holds), "requires": extra_lines(release)}
                registry.conda_python(f"c-{name}", str(release.version), depends, **more)
        for name, release in listed(self.pip):
            requires = [need.for_pip() for need in release.depends] + extra_lines(release)
            registry.wheel(name, str(release.version), requires, python=release.python and f"=={release.python}.*")
        # envgen takes a request that no index has for a mistake, and does not try it on other Pythons.
        for name, version in itertools.product(NAMES, (0, *VERSIONS)):
            registry.wheel(name, str(version), tag="py3-none-plan9")

    def recipe(self):
        conda, pip = [need.for_conda() for need in self.conda_roots], [need.for_pip() for need in self.pip_roots]
        return f"python: '<3.10'\nconda: {conda}\npip: {[*pip, '-c bounds.txt']}\n"

    def conda_is_valid(self, python, conda):
        """Every dependency is met, and nothing is there that the recipe does not lead to."""
        pending, reached = list(self.conda_roots), set()
        while pending:
            need = pending.pop()
            if need.name not in conda or not need.allows(conda[need.name].version):
                return False
            if need.name not in reached:
                reached.add(need.name)
                pending += conda[need.name].depends
        limits = [need for release in conda.values() for need in release.constrains if need.name in conda]
        return (
            reached == set(conda)
            and all(release.python in ("", python) for release in conda.values())
            and all(need.allows(conda[need.name].version) for need in limits)
        )

    def pip_is_valid(self, python, conda, pip):
        held = {name: release for name, release in conda.items() if release.holds}
        present, pending, seen = held | pip, list(self.pip_roots), set()
        while pending:
            if (need := pending.pop()) not in seen:
                seen.add(need)
                if need.name not in present or not need.allows(present[need.name].holds):
                    return False
                pending += present[need.name].more * need.extra + (pip[need.name].depends if need.name in pip else [])
        return (
            not held.keys() & pip.keys()
            and all(release.python in ("", python) for release in pip.values())
            and all(need.allows(present[need.name].holds) for need in self.bounds if need.name in present)
        )

    def verdicts(self):
        """For each valid Conda half, whether some pip half goes with it."""
        for python in self.pythons:
            for conda in selections(self.conda, python, self.conda_roots):
                if self.conda_is_valid(python, conda):
                    rest = {name: each for name, each in self.pip.items() if name not in conda or not conda[name].holds}
                    yield any(self.pip_is_valid(python, conda, pip) for pip in selections(rest, python, self.pip_roots))

    def accepts(self, solution):
        python = solution.python.version.removesuffix(".0")
        builds = {(f"c-{n}", str(each.version), each.build): each for n in self.conda for each in self.conda[n]}
        wheels = {(name, str(each.version)): each for name in self.pip for each in self.pip[name]}
        conda = {p.name[2:]: builds[p.name, p.version, p.build] for p in solution.conda if p.name.startswith("c-")}
        pip = {p.name: wheels[p.name, p.version] for p in solution.pip}
        return self.conda_is_valid(python, conda) and self.pip_is_valid(python, conda, pip)


def listed(releases):
    return [(name, release) for name, each in releases.items() for release in each]


def extra_lines(release):
    return [f'{need.for_pip()} ; extra == "more"' for need in release.more]


def selections(releases, python, roots):
    """Every way to take one release of each root, and at most one of each other name."""
    asked = {need.name for need in roots}
    options = (
        [None] * (name not in asked) + [release for release in each if release.python in ("", python)]
        for name, each in releases.items()
    )
    for chosen in itertools.product(*options):
        yield {name: release for name, release in zip(releases, chosen, strict=True) if release}


def hard_world(seed, has_answer):
    """One where Conda has several solutions, and pip can live with few of them or with none."""
    for attempt in itertools.count():
        world = World(f"{seed} {attempt}")
        verdicts = list(world.verdicts())
        if len(verdicts) >= 4 and any(verdicts) == has_answer and sum(verdicts) <= len(verdicts) / 4:
            return world
    raise AssertionError


@pytest.mark.parametrize("seed", range(*map(int, os.environ.get("ENVGEN_TEST_WORLDS", "0:16").split(":"))))
def test_the_verdict_is_that_of_brute_force(project, registry, seed):
    has_answer = seed % 2 == 0
    world = hard_world(seed, has_answer)
    world.publish(registry)
    project.write("bounds.txt", "".join(f"{need.name}{need.sign}{need.edge}\n" for need in world.bounds))
    project.recipe(world.recipe())
    if has_answer:
        Workspace(project.root).lock()
        assert world.accepts(project.solution())
    else:
        with pytest.raises(Unsolvable) as raised:
            Workspace(project.root).lock()
        assert not isinstance(raised.value.reason, GaveUp)
        assert "envgen-" not in str(raised.value)
