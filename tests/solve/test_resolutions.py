"""uv's answers are kept, and are of use only while the problem and all that uv was told are the same."""

import shutil

import pytest

FROM_CACHE = "pip's answer is in the cache"
RECIPE = "pip: [app]\n"


@pytest.fixture(autouse=True)
def locked(project, registry):
    registry.wheel("app", "1.0", ["lib"])
    registry.wheel("lib", "1.0")
    registry.wheel("lib", "2.0")
    registry.wheel("lib", "3.0rc1")
    assert FROM_CACHE not in lock_afresh(project)


def lock_afresh(project, recipe=RECIPE):
    """What the lock said, in full."""
    shutil.rmtree(project.root / "locks", ignore_errors=True)
    return project.lock(recipe, "-v").err


def test_an_answer_is_used_again(project):
    first = project.files()
    assert FROM_CACHE in lock_afresh(project)
    assert project.files() == first


def test_prune_leaves_nothing_of_the_recipes_that_were_locked(project, tmp_path):
    lock_afresh(project, "pip: [app, lib<2]")
    project("cache", "prune", "--older-than", "1d")
    assert FROM_CACHE in lock_afresh(project)
    project("cache", "prune")
    assert [path for path in (tmp_path / "cache").rglob("*.json") if '"lib": ' in path.read_text()] == []
    assert FROM_CACHE not in lock_afresh(project)


def test_a_new_release_of_a_dependency_is_seen(project, registry):
    registry.wheel("lib", "2.1")
    assert FROM_CACHE not in lock_afresh(project)
    assert project.versions()["lib"] == "pip 2.1"


def test_a_yanked_release_is_seen(project, registry):
    registry.wheel("lib", "2.0", yanked=True)
    lock_afresh(project)
    assert project.versions()["lib"] == "pip 1.0"


def test_another_file_of_the_same_release_is_seen(project, registry):
    registry.wheel("app", "1.0", ["lib<2"])
    lock_afresh(project)
    assert project.versions()["lib"] == "pip 1.0"


@pytest.mark.parametrize(
    ("recipe", "version"),
    [
        ("pip: [app, --pre]", "pip 3.0rc1"),
        ("pip: [app, -c bounds.txt]", "pip 1.0"),
        (f"{RECIPE}overrides: [lib<2]", "pip 1.0"),
        (f"{RECIPE}conda: [lib]", "conda 1.5"),
    ],
)
def test_another_problem_has_another_answer(project, registry, recipe, version):
    registry.conda_python("lib", "1.5")
    project.write("bounds.txt", "lib<2\n")
    lock_afresh(project, recipe)
    assert project.versions()["lib"] == version


def test_a_pin_is_kept_where_a_fresh_lock_has_moved_on(project, registry):
    old = project.lock_file.read_bytes()
    registry.wheel("lib", "2.1")
    lock_afresh(project)
    project.lock_file.write_bytes(old)
    project.lock(RECIPE)
    assert project.versions()["lib"] == "pip 2.0"


def test_each_platform_has_its_own_answer(project, registry):
    registry.wheel("lib", "2.1", tag="py3-none-win_amd64")
    recipe = f"{RECIPE}platforms: [osx-arm64, win-64]"
    lock_afresh(project, recipe)
    assert lock_afresh(project, recipe).count(FROM_CACHE) == 2
    assert [project.versions(each)["lib"] for each in ("osx-arm64", "win-64")] == ["pip 2.0", "pip 2.1"]
