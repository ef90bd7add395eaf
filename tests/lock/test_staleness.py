import dataclasses
from pathlib import Path

import pytest
from packages import conda, recipe, wheel

from envgen.lock import generated, generated_check, schema, staleness
from envgen.lock.stale_reasons import Kind
from envgen.model.lock import Inputs, Lock, Solution
from envgen.model.recipe import Recipe

RECIPE = recipe(
    ["lib>=1,<2"],
    ["tool[all]>=1", "-e ./my code"],
    channels=("./local", "conda-forge"),
    indexes=("https://example.org/simple",),
    find_links=("./wheels",),
    no_binary=("a", "b"),
    variables={"A": "1"},
)
SOLUTION = Solution(
    conda=(conda("lib"),),
    pip=(wheel("dep"), wheel("tool", requires=["dep"])),
    inputs=Inputs(("lib>=1,<2", "python=3.10"), ("-e ./my code", "tool[all]>=1")),
)
LOCK = Lock(RECIPE, {"linux-64": SOLUTION})
DEP_HASH = SOLUTION.pip[0].sha256


def kinds(reasons):
    return [(reason.kind, reason.subject) for reason in reasons]


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({"description": "new"}, []),
        ({"platforms": ("linux-64",)}, []),
        ({"conda": recipe(["lib >=1, <2"]).conda}, []),
        ({"cuda_from": "pip", "as_of": "2020-01-01"}, [(Kind.KEY_CHANGED, "as-of"), (Kind.KEY_CHANGED, "cuda-from")]),
        ({"channels": ("conda-forge", "./local")}, [(Kind.KEY_CHANGED, "channels")]),
        ({"platforms": ("linux-64", "win-64")}, [(Kind.KEY_CHANGED, "platforms")]),
        ({"conda": recipe(["lib=1"]).conda}, [(Kind.REQUEST_ADDED, "lib=1"), (Kind.REQUEST_REMOVED, "lib>=1,<2")]),
        ({"constraints": recipe(pip=["dep<2"]).pip}, [(Kind.REQUEST_ADDED, "dep<2")]),
    ],
)
def test_what_makes_a_lock_stale(tmp_path, change, expected):
    assert kinds(staleness.recipe_changes(dataclasses.replace(RECIPE, **change), LOCK, tmp_path)) == expected


def test_every_field_of_a_recipe_that_counts_is_in_the_file():
    assert {each.name for each in dataclasses.fields(Recipe) if each.compare} == set(schema.RECIPE_FIELDS)


def after_editing(folder, name, old, new, lock=LOCK):
    texts = generated.all_files("app", lock)
    assert old in texts[name]
    for each, text in {**texts, name: texts[name].replace(old, new)}.items():
        (folder / each).write_text(text)
    return [(reason.kind, Path(reason.subject).name) for reason in generated_check.changes("app", lock, folder)]


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("environment.yml", "- conda-forge\n", "- conda-forge\n- nodefaults\n"),
        ("environment.yml", "- lib>=1,<2\n- python=3.10\n", "- python 3.10.*\n- 'lib >=1, <2'\n"),
        ("environment.yml", "-r requirements.in", "--requirement=./requirements.in"),
        ("environment.yml", "name: app\n", "name: app\nplatforms: [linux-64]\n"),
        (
            "requirements.in",
            "--extra-index-url https://example.org/simple",
            "--extra-index-url=https://example.org/simple/",
        ),
        ("requirements.in", "--find-links ../../wheels", "-f ../../wheels/"),
        ("requirements.in", "--no-binary a\n--no-binary b", "--prefer-binary\n--no-binary b,a"),
        ("requirements.in", "tool[all]>=1", "Tool [all] >= 1  # from the recipe"),
        ("requirements.txt", " \\\n    --hash=", " --hash "),
        ("requirements.txt", "dep==1.0", "--require-hashes\nDep == 1.0"),
    ],
)
def test_another_wording_of_a_generated_file_is_not_stale(tmp_path, name, old, new):
    assert after_editing(tmp_path, name, old, new) == []


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("environment.yml", "lib>=1,<2", "lib>=1"),
        ("environment.yml", "- python=3.10\n", ""),
        ("environment.yml", "- ../../local\n- conda-forge", "- conda-forge\n- ../../local"),
        ("environment.yml", "A: '1'", "A: '2'"),
        ("environment.yml", "  - -r requirements.in", "  - -r requirements.in\n  - extra"),
        ("environment.yml", "- pip:\n  - -r requirements.in\n", ""),
        ("environment.yml", "dependencies:", "dependencies: ["),
        ("environment.yml", "- python=3.10", "- [python]"),
        ("requirements.in", "example.org", "example.com"),
        ("requirements.in", "--extra-index-url", "--index-url"),
        ("requirements.in", "tool[all]", "tool"),
        ("requirements.in", "my%20code", "other"),
        ("requirements.txt", "dep==1.0", "dep==2.0"),
        ("requirements.txt", DEP_HASH, "0" * 64),
        ("requirements.txt", "dep==1.0", "dep=1.0"),
    ],
)
def test_a_generated_file_that_asks_for_something_else_is_stale(tmp_path, name, old, new):
    assert after_editing(tmp_path, name, old, new) == [(Kind.GENERATED_DIFFERS, name)]


def test_files_for_each_platform_missing_and_left_over(tmp_path):
    lock = Lock(RECIPE, {"linux-64": SOLUTION, "win-64": dataclasses.replace(SOLUTION, pip=())})
    assert after_editing(tmp_path, "requirements-win-64.txt", "", "", lock) == []
    (tmp_path / "requirements-win-64.txt").rename(tmp_path / "requirements-osx-64.txt")
    assert [(reason.kind, Path(reason.subject).name) for reason in generated_check.changes("app", lock, tmp_path)] == [
        (Kind.GENERATED_LEFT_OVER, "requirements-osx-64.txt"),
        (Kind.GENERATED_MISSING, "requirements-win-64.txt"),
    ]
