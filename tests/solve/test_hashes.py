"""Every hash that a recipe gives is checked."""

import hashlib

import pytest
from registry import source_files, write_files


def digest(registry, path, algorithm):
    return hashlib.new(algorithm, registry.files[path]).hexdigest()


def wrong(algorithm):
    return hashlib.new(algorithm, b"another file").hexdigest()


@pytest.mark.parametrize("algorithm", ["sha512", "sha384", "md5"])
def test_a_hash_of_any_algorithm_is_checked(project, registry, algorithm):
    path = registry.wheel("tool", "1.0")
    line = f"pip: [tool==1.0 --hash={algorithm}:%s]"
    assert "no file with the given --hash" in project.lock(line % wrong(algorithm), code=1).err
    project.lock(line % digest(registry, path, algorithm).upper())
    project("lock", "--check")
    project.recipe(line % wrong(algorithm))
    project("lock", "--check", code=1)


@pytest.mark.parametrize("key", ["-r", "-c"])
def test_the_hash_chooses_the_file_and_no_other_release_is_fetched(project, registry, key):
    newer = registry.wheel("tool", "2.0")
    registry.wheel("tool", "1.0")
    path = registry.wheel("tool", "1.0", tag="py30-none-any")
    project.write(
        "pins.txt", f"tool==1.0 --hash=sha256:{wrong('sha256')} --hash sha512:{digest(registry, path, 'sha512')}"
    )
    project.lock(f"pip: [tool, {key} pins.txt]")
    assert project.solution().pip[0].file == "tool-1.0-py30-none-any.whl"
    assert newer not in registry.requests


def test_a_hash_is_checked_where_the_index_gives_none(project, registry):
    path = registry.wheel("tool", "1.0", hashes={})
    project.lock(f"pip: [tool==1.0 --hash=sha256:{wrong('sha256')}]", code=1)
    project.lock(f"pip: [tool==1.0 --hash=sha256:{digest(registry, path, 'sha256')}]")


def test_the_hash_of_a_constraint_is_checked_beside_the_requirements_own(project, registry):
    path = registry.wheel("tool", "1.0")
    project.write("pins.txt", f"tool==1.0 --hash=sha256:{wrong('sha256')}")
    said = project.lock(f"pip: [tool --hash=sha256:{digest(registry, path, 'sha256')}, -c pins.txt]", code=1).err
    assert "pins.txt:1: tool-1.0-py3-none-any.whl does not have the given --hash" in said


@pytest.mark.parametrize("suffix", [" --hash=sha512:", "#sha512="])
def test_the_hash_of_a_url_is_checked(project, registry, suffix):
    path = registry.wheel("tool", "1.0")
    line = f"pip:\n- tool @ {registry.url}{path}{suffix}"
    assert "does not have the" in project.lock(line + wrong("sha512"), code=1).err
    project.lock(line + digest(registry, path, "sha512"))


@pytest.mark.parametrize("option", ["--hash=sha256:abc", "--hash=crc32:0a0a0a0a", f"--hash={'a' * 64}"])
def test_a_malformed_hash_is_refused(project, option):
    assert "is not a hash" in project.lock(f"pip: [tool==1.0 {option}]", code=2).err


@pytest.mark.parametrize("line", ["./tool", "-e ./tool"])
def test_a_hash_of_a_folder_is_refused(project, line):
    write_files(project.root / "tool", source_files("tool", "1.0"))
    assert "cannot be checked" in project.lock(f"pip: [{line} --hash=sha256:{wrong('sha256')}]", code=2).err


def test_a_hash_of_what_conda_provides_gets_a_warning(project, registry):
    registry.conda_python("lib", "1.0")
    assert "is not checked" in project.lock(f"conda: [lib]\npip: [lib --hash=sha256:{wrong('sha256')}]").err


def test_import_reports_each_hash_that_it_drops(project):
    project.write("requirements.txt", f"tool==1.0 --hash=sha512:{wrong('sha512')}\nlib==1.0 --hash=sha256:abc\n")
    result = project("import", "requirements.txt", "--name", "app")
    assert "tool (line 1), lib (line 2): its --hash" in result.out
