import dataclasses

import pytest
from packages import conda, recipe, wheel

from envgen.formats import yamldoc
from envgen.lock import file, migrations, schema
from envgen.model.lock import Lock, Solution
from envgen.model.packages import PipPackage
from envgen.model.requirements import CondaSpec
from envgen.project import Project


@pytest.mark.parametrize("name", Project.builtin().locks())
def test_a_builtin_lock_is_written_back_to_the_same_bytes(name):
    path = Project.builtin().lock_file(name)
    assert file.dumps(file.read(path)) == path.read_text()


def test_a_conda_dependency_keeps_its_channels_spelling():
    package = conda("lib", depends=["python >=3.6, <3.7.0a0"])
    text = file.dumps(Lock(recipe(), {"linux-64": Solution(conda=(package,))}))
    assert "- python >=3.6, <3.7.0a0\n" in text
    assert file.loads(text, "lock").on("linux-64").conda[0].depends == (CondaSpec("python", ">=3.6,<3.7.0a0"),)


def test_a_new_field_of_the_model_does_not_change_the_file():
    @dataclasses.dataclass(frozen=True)
    class Later(PipPackage):
        uploaded: str = "2020-01-01"

    plain = wheel("tool", isolated=False, build_with=(wheel("helper"),))
    assert schema.PIP_PACKAGE.write(Later(**vars(plain))) == schema.PIP_PACKAGE.write(plain)


@pytest.mark.parametrize(("written", "expected"), [(1, "start 1-2 2-3"), (2, "start 2-3"), (3, "start")])
def test_a_document_goes_through_each_later_migration_in_order(written, expected):
    def step(label):
        return lambda document: document.update(trail=f"{document['trail']} {label}")

    document = yamldoc.parse("trail: start", "lock")
    migrations.upgrade(document, written, [step("1-2"), step("2-3")])
    assert document == {"trail": expected}
