"""Recipes that have an answer which the quick rounds do not reach."""

import os
import re

import pytest
from registry import PYTHON, SERIES

from envgen import Unsolvable, Workspace
from envgen.model.conflicts import GaveUp, HalvesConflict


def rounds(result):
    return max(map(int, re.findall(r"solve round (\d+)", result.err)))


def in_step(registry, newest):
    """Each release of `top` needs the same release of `x`, and Conda's `old` needs an early one."""
    for version in map(str, range(1, newest + 1)):
        registry.conda_python("x", version)
        registry.wheel("x", version)
        registry.wheel("top", version, [f"x=={version}"])
    registry.conda_python("old", "1", ["x <3"])
    return "conda: [old]\npip: [top]\n"


def test_rounds_do_not_grow_with_versions(project, registry):
    taken = []
    for newest in (10, 40):
        taken.append(rounds(project.lock(in_step(registry, newest), "-v", "--update-all")))
        assert project.versions() == {"old": "conda 1", "x": "conda 2", "top": "pip 2"}
    assert taken[0] == taken[1] <= 4


@pytest.mark.registry
def test_the_conda_lock_engine_takes_the_answer(project, registry, tools, monkeypatch):
    monkeypatch.setenv("PATH", f"{os.environ['PATH']}:{tools}")
    project.lock(f"{in_step(registry, 25)}engine: conda-lock\n")
    assert project.versions() == {"old": "conda 1", "x": "conda 2", "top": "pip 2"}


def test_versions_that_are_tied_differently_in_each_half(project, registry):
    """Every version is possible alone, so no refusal rules out more than one pair."""
    for version in range(1, 31):
        registry.conda_python("left", str(version), [f"glue =={version}"])
        registry.conda_python("right", str(version), [f"glue =={version}"])
        registry.conda("glue", str(version))
        registry.wheel("top", str(version), [f"left=={version}", f"right=={max(1, version - 1)}"])
    assert rounds(project.lock("conda: [left, right]\npip: [top]\n", "-v")) <= 5
    assert project.versions() == {"left": "conda 1", "right": "conda 1", "glue": "conda 1", "top": "pip 1"}


def test_three_packages_that_clash_only_in_combination(project, registry):
    for number, name in enumerate("abc", 1):
        registry.conda("glue", str(number))
        registry.conda_python(name, "1", [f"glue !={number}"])
        registry.conda_python(name, "2")
    registry.wheel("top", "2", ["a<2", "b<2", "c<2"])
    registry.wheel("top", "1", ["a<2", "b<2"])
    project.lock("conda: [a, b, c]\npip: [top]\n")
    assert project.versions() == {"a": "conda 1", "b": "conda 1", "c": "conda 2", "glue": "conda 3", "top": "pip 1"}


def test_conda_moves_to_bring_what_pip_lacks(project, registry):
    registry.conda_python("app", "2")
    registry.conda_python("app", "1", ["middle"])
    registry.conda("middle", "2")
    registry.conda("middle", "1", ["unlike"])
    registry.conda_python("unlike", "1", dist="rare")
    registry.wheel("top", "1", ["rare"])
    project.lock("conda: [app]\npip: [top]\n")
    assert project.versions() == {"app": "conda 1", "middle": "conda 1", "unlike": "conda 1", "top": "pip 1"}


@pytest.mark.parametrize("by_url", [False, True])
def test_conda_moves_to_a_build_that_leaves_the_distribution_to_pip(project, registry, by_url):
    registry.conda_python("lib", "1")
    registry.conda("lib", "0.5", ["python"])
    url = registry.url + registry.wheel("lib", "2")
    project.lock(f"conda: [lib]\npip: ['lib{f' @ {url}' if by_url else '>=2'}']\n")
    solution = project.solution()
    assert ([p.version for p in solution.conda if p.name == "lib"], solution.pip[0].version) == (["0.5"], "2")


def test_an_extra_is_read_for_the_version_that_conda_gives(project, registry):
    registry.conda_python("lib", "2", requires=['absent ; extra == "more"'])
    registry.conda_python("lib", "1", requires=['helper ; extra == "more"'])
    registry.wheel("helper", "1")
    project.lock("conda: [lib]\npip: ['lib[more]']\n")
    assert project.versions() == {"lib": "conda 1", "helper": "pip 1"}


def test_a_pre_release_that_only_conda_has_counts(project, registry):
    for version in ("1rc1", "2", "3"):
        registry.conda_python("x", version)
    registry.conda_python("old", "1", ["x <2|>=3"])
    registry.wheel("top", "1", ["x<3"])
    for version in range(2, 30):
        registry.conda_python("x", f"2.{version}")
        registry.wheel("top", str(version), [f"x==2.{version}"])
    project.lock("conda: [old]\npip: [top]\n")
    assert project.versions()["x"] == "conda 1rc1"


def only_on_this_python(registry):
    registry.conda("python", "3.99.0")
    registry.conda_python("base", "2")
    registry.conda_python("base", "1", [f"python {SERIES}.*"])
    registry.wheel("top", "1", ["base<2"])


def test_an_open_python_moves_for_a_conda_package_that_pip_needs(project, registry):
    only_on_this_python(registry)
    assert "there is no solution on Python 3.99.0" in project.lock("conda: [base]\npip: [top]\n").err
    assert (project.solution().python.version, project.versions()["base"]) == (PYTHON, "conda 1")


def test_a_locked_python_moves_up_if_it_must(project, registry):
    registry.wheel("top", "1", python=">=3.99")
    project.lock("conda: [pip]\n")
    registry.conda("python", "3.99.0")
    project.lock("conda: [pip]\npip: [top]\n")
    assert project.solution().python.version == "3.99.0"


def test_a_patch_release_that_conda_needs_and_pip_refuses_is_left_out(project, registry):
    for patch in range(3):
        registry.conda("python", f"3.99.{patch}")
        registry.conda_python("base", str(patch + 1), [f"python 3.99.{patch}"])
    registry.conda_python("old", "1", ["base !=4"])
    registry.conda_python("base", "4")
    registry.wheel("top", "2", ["base==4"])
    registry.wheel("top", "1", ["base<3"], python="!=3.99.1")
    project.lock("python: '3.99'\nconda: [old]\npip: [top]\n")
    assert (project.solution().python.version, project.versions()["base"]) == ("3.99.0", "conda 1")


def test_a_search_keeps_the_pins_that_it_can(project, registry):
    recipe = in_step(registry, 25).replace("[old]", "[old, idle]")
    registry.conda_python("idle", "1")
    project.lock("conda: [x, idle]\n")
    registry.conda_python("idle", "2")
    project.lock(recipe)
    assert project.versions() == {"old": "conda 1", "x": "conda 2", "top": "pip 2", "idle": "conda 1"}


def test_a_true_conflict_among_many_versions_takes_few_rounds(project, registry):
    project.recipe(in_step(registry, 40).replace("[top]", "[top>=3]"))
    assert rounds(project("lock", "app", "-v", code=1)) <= 4
    with pytest.raises(Unsolvable) as raised:
        Workspace(project.root).lock()
    assert (type(raised.value.reason), raised.value.reason.names) == (HalvesConflict, ("x",))


@pytest.mark.parametrize("limit", ["search.MAX_ROUNDS", "pip_half.MAX_PASSES"])
def test_a_limit_is_not_reported_as_a_conflict(project, registry, monkeypatch, limit):
    monkeypatch.setattr(f"envgen.solve.{limit}", 0)
    project.recipe(in_step(registry, 5))
    with pytest.raises(Unsolvable, match=r"^gave up") as raised:
        Workspace(project.root).lock()
    assert isinstance(raised.value.reason, GaveUp)


def test_a_failure_on_another_python_is_not_reported_as_a_conflict(project, registry):
    only_on_this_python(registry)
    del registry.files[registry.conda_python("base", "1", [f"python {SERIES}.*"])]
    said = project.lock("conda: [base]\npip: [top]\n", code=1).err
    assert "gave up" in said
    assert f"On Python {PYTHON}, " in said


@pytest.mark.registry
def test_aiobotocore_from_conda_with_boto3_from_pip(real):
    real.lock('python: "3.11"\nconda: ["aiobotocore<2.25"]\npip: [boto3]\n')
    versions = real.versions()
    assert versions["aiobotocore"].startswith("conda 2.24.")
    assert (versions["botocore"].split(".")[:2], versions["boto3"].split(".")[:2]) == (
        ["conda 1", "40"],
        ["pip 1", "40"],
    )
