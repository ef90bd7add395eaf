import pytest
from packages import conda, wheel

from envgen.errors import InputError
from envgen.lock import diff
from envgen.lock.graph import Graph, assign_groups, chains_to, select_groups
from envgen.model.lock import Lock, Solution
from envgen.model.recipe import Recipe
from envgen.model.requirements import CondaSpec, PipSpec

ARRAY = conda("py-array", "1.5", ["python", "libblas >=3"], provides={"array": "1.5"})
SOLUTION = Solution(
    conda=(conda("libblas", "3.0"), ARRAY, conda("python", "3.10.0", ["pip"]), conda("pip", depends=["python"])),
    pip=(
        wheel("tool", requires=["array<2"], extras={"plots": ["chart"]}),
        wheel("chart", requires=["array"]),
        wheel("tester", requires=["tool"]),
    ),
)


def reached(*roots):
    return {edge.target.name for edge in Graph(SOLUTION).walk(roots)}


def test_a_walk_crosses_into_conda_and_ends_on_a_cycle():
    assert reached(PipSpec("tool")) == {"tool", "py-array", "libblas", "python", "pip"}


def test_an_extra_is_followed_only_where_it_is_asked_for():
    assert reached(PipSpec("tool", ("plots",))) - reached(PipSpec("tool")) == {"chart"}


def test_a_conda_spec_never_finds_a_wheel():
    assert reached(CondaSpec("tool")) == set()


def test_a_package_is_found_under_either_of_its_names():
    assert Graph(SOLUTION).find("Array") == Graph(SOLUTION).find("py_array") == [ARRAY]


def test_each_requirement_on_a_package_gets_its_shortest_chain():
    roots = {PipSpec("tester"): "the group", PipSpec("tool", ("plots",)): "the recipe"}
    chains = chains_to(Graph(SOLUTION), roots, ARRAY)
    assert list(map(str, chains)) == [
        "tool[plots] (the recipe) -> tool 1.0 needs array<2",
        "tool[plots] (the recipe) -> tool 1.0 needs chart -> chart 1.0 needs array",
    ]
    assert chains[0].last == PipSpec("array", specifier="<2")


def test_groups_mark_only_what_nothing_else_needs():
    roots = {"": [PipSpec("tool")], "dev": [PipSpec("tester"), PipSpec("chart")], "docs": [PipSpec("chart")]}
    marked = assign_groups(SOLUTION, roots)
    assert {p.name: p.groups for p in marked.packages if p.groups} == {"tester": ("dev",), "chart": ("dev", "docs")}
    assert [p.name for p in select_groups(marked, ["docs"], ["dev", "docs"]).pip] == ["tool", "chart"]
    with pytest.raises(InputError, match="no group `test`"):
        select_groups(marked, ["test"], ["dev", "docs"])


def test_a_package_that_changes_half_is_one_change():
    old = Lock(Recipe(), {"linux-64": Solution(pip=(wheel("six"), wheel("gone")))})
    new = Lock(Recipe(), {"linux-64": Solution(conda=(conda("six"),))})
    assert [(each.name, each.kind, each.labels) for each in diff.changes(old, new)] == [
        ("gone", "removed", ("1.0", "")),
        ("six", "changed", ("1.0 (pip)", "1.0 (conda)")),
    ]
