"""The warning that pip may take a public package for a private one."""

import pytest
from registry import source_files, write_files

WARNING = "pip may install a public package in place of"


@pytest.fixture
def private(serve, registry):
    index = serve()
    index.wheel("ours", "1.0")
    registry.wheel("public", "1.0")
    return index


def warnings(result):
    return [line for line in result.err.splitlines() if WARNING in line]


def exported(project, format):
    return warnings(project("export", "app", "--format", format, "-o", f"{format}.out"))


def test_only_files_without_hashes_get_the_warning(project, private):
    [warning] = warnings(project.lock(f"indexes: [{private.url}/simple]\npip: [ours, public]"))
    assert f"requirements.in, {WARNING} ours:" in warning
    assert exported(project, "requirements") == []
    assert f"{WARNING} ours:" in exported(project, "environment")[0]


def test_a_folder_takes_the_hashes_away(project, private):
    write_files(project.root / "tool", source_files("tool", "1.0"))
    said = warnings(project.lock(f"indexes: [{private.url}/simple]\npip: [ours, ./tool]"))
    assert f"requirements.txt, {WARNING} ours:" in said[1]
    assert f"{WARNING} ours:" in exported(project, "requirements")[0]


def test_no_hash_covers_a_build_requirement(project, registry, private):
    registry.sdist("tool", "1.0", build_requires=["ours"])
    project.lock(f"indexes: [{private.url}/simple]\npip: [tool]")
    assert f"{WARNING} ours:" in exported(project, "requirements")[0]


def test_find_links_has_the_same_risk_unless_the_pin_is_a_local_version(project, private):
    for version, count in (("1.0", 1), ("1.0+cpu", 0)):
        path = private.wheel("ours", version)
        project.write("wheels/README", "")
        (project.root / "wheels" / path.rpartition("/")[2]).write_bytes(private.files[path])
        assert len(warnings(project.lock(f"pip: [-f ./wheels, ours=={version}]"))) == count
        assert len(exported(project, "environment")) == count
        (project.root / "wheels" / path.rpartition("/")[2]).unlink()


@pytest.mark.parametrize("lines", ["--index-url {}/simple, ours", "--extra-index-url {}/simple, public"])
def test_no_warning_where_nothing_can_be_shadowed(project, private, lines):
    assert warnings(project.lock(f"pip: [{lines.format(private.url)}]")) == []
    assert exported(project, "environment") == []


def test_a_private_index_beside_a_named_public_one(project, registry, private):
    registry.wheel("also-public", "1.0")
    indexes = f"--index-url {registry.url}/simple, --extra-index-url {private.url}/simple"
    assert f"{WARNING} ours, " in warnings(project.lock(f"pip: [{indexes}, ours, public, also-public]"))[0]
