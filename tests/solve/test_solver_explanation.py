"""Reading the tree in which rattler explains a conflict."""

from envgen.backends.rattler.explanation import dependencies_in

TREE = """\
└─ tool 1.0 would require
   ├─ lib >=2, for which no candidates were found.
   └─ and constrain plugin <1, which conflicts with plugin 1.5 (A)
"""


def test_a_constraint_among_requirements_is_read_as_one():
    found = [(each.requirements, each.is_constraint) for each in dependencies_in(TREE)]
    assert found == [(("lib >=2",), False), (("plugin <1",), True)]
