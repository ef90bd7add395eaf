"""Under `extends`, a child's entry replaces its parent's exactly where it applies."""

import itertools

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from registry import HOST

from envgen.model.platforms import PLATFORMS
from envgen.project import Project
from envgen.recipe.load import load
from envgen.solve.target import Target

DARWIN = 'sys_platform == "darwin"'


@pytest.fixture
def inherit(tmp_path):
    """Loads the last of some recipes, each of which extends the one before."""

    def loaded(*texts):
        for number, text in enumerate(texts):
            path = tmp_path / f"{number}.yml"
            path.write_text(f"extends: ./{number - 1}.yml\n{text}" if number else text)
        return load(Project(tmp_path), path).recipe

    return loaded


def asked(recipe, platform="linux-64", python="3.11.0"):
    markers = Target(platform, python).markers
    conda = [f"conda {r.spec}" for r in recipe.conda if r.on(platform)]
    return conda + [f"pip {r.spec.plain}" for r in recipe.pip if r.on(platform) and r.spec.applies(markers)]


def test_a_childs_marker_leaves_the_parents_pin_in_the_other_platforms_locks(project, registry):
    for version in ("1", "2", "3"):
        registry.wheel("b", version)
    project.recipe("pip: [b==1]", "base")
    project.lock(f"extends: base\nplatforms: [{HOST}, win-64]\npip:\n- b==2 ; os_name == 'nt'\n")
    assert (project.versions(), project.versions("win-64")) == ({"b": "pip 1"}, {"b": "pip 2"})
    project("lock", "--check")


@pytest.mark.parametrize(
    ("parent", "child", "linux", "mac"),
    [
        ("pip: [b==1]", f"pip: ['b==2 ; {DARWIN}']", "pip b==1", "pip b==2"),
        ("conda: [b=1]", f"pip: ['b==2 ; {DARWIN}']", "conda b=1", "pip b==2"),
        ("pip: [b==1]", "conda: [sel(osx): b=2]", "pip b==1", "conda b=2"),
        ("conda: [sel(unix): b=1]", "conda: [sel(osx-arm64): b=2]", "conda b=1", "conda b=2"),
        ("pip: ['b==1 ; os_name == \"posix\"']", f"pip: ['b==2 ; {DARWIN}']", "pip b==1", "pip b==2"),
    ],
)
def test_an_entry_for_one_platform_replaces_there_alone(inherit, parent, child, linux, mac):
    recipe = inherit(parent, child)
    assert (asked(recipe), asked(recipe, "osx-arm64")) == ([linux], [mac])


def test_the_last_recipes_python_decides_whether_a_conda_entry_is_replaced(inherit):
    chain = ("python: 3.12\nconda: [b=1]", "pip: ['b==2 ; python_version >= \"3.12\"']")
    assert asked(inherit(*chain), python="3.12.1") == ["pip b==2"]
    assert asked(inherit(*chain, "python: 3.9"), python="3.9.1") == ["conda b=1"]


def test_an_entry_for_one_platform_leaves_the_parents_python_key(inherit):
    assert inherit("python: 3.9", f"pip: ['python ; {DARWIN}']").python == "3.9"


@pytest.mark.parametrize(
    ("parent", "child", "left"),
    [
        ("conda: [pytorch, pytorch-gpu]", "pip: [torch]", ["pip torch"]),
        ("pip: [torch]", "conda: [pytorch-cpu]", ["conda pytorch-cpu"]),
        ("conda: [jax, jaxlib]", "pip: [jax]", ["pip jax"]),
        ("pip: [tensorflow-gpu]", "pip: [tensorflow-cpu]", ["pip tensorflow-cpu"]),
        ("pip: [tensorflow-gpu]", "conda: [tensorflow]", ["conda tensorflow"]),
        ("conda: [pytables]", "pip: [tables]", ["pip tables"]),
        ("pip: [graphviz]", "conda: [python-graphviz]", ["conda python-graphviz"]),
        ("conda: [graphviz]", "pip: [graphviz]", ["conda graphviz", "pip graphviz"]),
        ("pip: [jax]", "conda: [jaxlib]", ["conda jaxlib", "pip jax"]),
        ("conda: [pytorch=2.1]", "conda: [pytorch-gpu]", ["conda pytorch-gpu", "conda pytorch=2.1"]),
    ],
)
def test_a_package_is_known_under_the_other_halfs_name(inherit, parent, child, left):
    assert asked(inherit(parent, child)) == left


CONDITIONS = st.sampled_from(
    [
        DARWIN,
        'os_name != "nt"',
        'platform_machine == "x86_64"',
        'python_version < "3.10"',
        'python_version == "3.11"',
        'python_full_version > "3.11"',
        'python_full_version ~= "3.9.2"',
        'implementation_version != "3.12.4"',
    ]
)
MARKERS = st.builds(str.join, st.sampled_from([" and ", " or "]), st.lists(CONDITIONS, max_size=2))
ENTRIES = st.tuples(st.sampled_from(["", "", "linux", "unix", "osx-arm64"]), MARKERS)


@settings(max_examples=30)
@given(st.lists(ENTRIES, min_size=2, max_size=3))
def test_everywhere_the_last_entry_that_applies_is_the_only_one(inherit, entries):
    texts = []
    for number, (selector, marker) in enumerate(entries):
        line = f"'b=={number} ; {marker}'" if marker else f"b=={number}"
        texts.append(f"pip: [sel({selector}): {line}]" if selector else f"pip: [{line}]")
    alone, merged = [inherit(text) for text in texts], inherit(*texts)
    for where in itertools.product(PLATFORMS, ["3.9.1", "3.9.7", "3.10.0", "3.11.0", "3.11.3", "3.12.4", "3.12.5"]):
        assert asked(merged, *where) == [line for recipe in alone for line in asked(recipe, *where)][-1:]


@pytest.mark.parametrize(("python", "marker"), [("python=3.8, ", "3.7"), ("", "3")])
def test_a_marker_that_holds_for_every_possible_python_replaces_condas_entry(inherit, python, marker):
    recipe = inherit(f"conda: [{python}b=1]", f"pip: ['b==2 ; python_version >= \"{marker}\"']")
    assert [each for each in asked(recipe) if " b=" in each] == ["pip b==2"]


def test_a_conda_package_of_another_name_leaves_the_parents_extras(inherit):
    assert asked(inherit("pip: ['dask[distributed]']", "conda: [dask-core]"))[-1] == "pip dask[distributed]"
