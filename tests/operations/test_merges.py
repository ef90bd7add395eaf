"""After a merge has left a lock in conflict, `lock` keeps what each branch did to it."""

import shutil

import pytest


def merge(project, ours, theirs):
    """Commits the project, lets each function change one branch, and merges them."""
    project.commit()
    project.git("checkout", "-qb", "side")
    theirs()
    project.commit()
    project.git("checkout", "-q", "main")
    ours()
    project.commit()
    project.git("merge", "side", check=False)
    assert "<<<<<<<" in project.lock_file.read_text()


def listing(versions, operator=None):
    entries = (f"{name}{operator}{version}" if operator else name for name, version in sorted(versions.items()))
    return f"pip: [{', '.join(entries)}]\n"


def lock_at(project, versions):
    project.lock(listing(versions, "=="))
    project.lock(listing(versions))


@pytest.fixture
def releases(registry):
    for name in "abcd":
        for version in "1234":
            registry.wheel(name, version)


@pytest.mark.parametrize("is_staged", [False, True])
def test_entries_that_git_has_mixed_up_keep_their_pins(project, releases, is_staged):
    base, ours, theirs = {"a": "1"}, dict.fromkeys("abcd", "2"), {"a": "1", "b": "3", "d": "3"}
    lock_at(project, base)
    merge(project, lambda: lock_at(project, ours), lambda: lock_at(project, theirs))
    project.recipe(listing(ours | theirs))
    if is_staged:
        project.git("add", "-A")
    assert "not kept" not in project("lock").err
    newer = {name: max(side.get(name, "") for side in (ours, theirs)) for name in ours | theirs}
    assert project.versions() == {name: f"pip {version}" for name, version in newer.items()}


def test_a_pin_that_one_side_moved_back_stays_there(project, releases):
    lock_at(project, {"a": "3", "d": "1"})
    merge(project, lambda: lock_at(project, {"a": "3", "d": "3"}), lambda: lock_at(project, {"a": "1", "d": "2"}))
    project("lock")
    assert project.versions() == {"a": "pip 1", "d": "pip 3"}


def test_a_package_that_one_side_gave_to_pip_keeps_that_pin(project, registry, releases):
    registry.conda_python("a", "1")
    project.lock("conda: [a]\npip: [d==1]\n")
    merge(project, lambda: project.lock("conda: [a]\npip: [d==3]\n"), lambda: lock_at(project, {"a": "2", "d": "2"}))
    project.lock("pip: [a, d]\n")
    assert project.versions() == {"a": "pip 2", "d": "pip 3"}


def test_the_other_sides_reasons_are_kept(project, registry, releases):
    for version, day in (("1.0", "2020-01-01"), ("2.0", "2023-01-01")):
        registry.wheel("old", version, ["lib"], upload_time=f"{day}T12:00:00Z")
        registry.wheel("lib", version, upload_time=f"{day}T12:00:00Z")
    project.lock("pip: [d==1]\n")
    merge(project, lambda: project.lock("pip: [d==3]\n"), lambda: project.lock("pip: [d==2, old==1.0]\n"))
    project.lock("pip: [d, old==1.0]\n")
    assert "dated to 2020-01-01 for old 1.0" in project("why", "app", "lib").out


def test_without_the_repository_the_sides_are_read_from_the_file(project, releases):
    lock_at(project, {"a": "1"})
    merge(project, lambda: lock_at(project, {"a": "2"}), lambda: lock_at(project, {"a": "3"}))
    shutil.rmtree(project.root / ".git")
    project("lock")
    assert project.versions() == {"a": "pip 3"}


@pytest.mark.parametrize("by_git", [True, False], ids=["git-apply", "markers-alone"])
def test_an_earlier_conflict_that_git_remembers_is_not_taken_for_this_one(project, releases, by_git):
    lock_at(project, {"a": "1", "b": "1"})
    merge(project, lambda: lock_at(project, {"a": "2", "b": "1"}), lambda: lock_at(project, {"a": "3", "b": "1"}))
    project("lock")
    project.commit()
    lock_at(project, {"a": "4", "b": "2"})
    project.commit()
    texts = {"base": project.lock_file.read_text()}
    lock_at(project, {"a": "4", "b": "3"})
    texts["theirs"], patch = project.lock_file.read_text(), project.git("diff", "--", project.lock_file)
    lock_at(project, {"a": "4", "b": "4"})
    project.commit()
    if by_git:
        project.git("apply", "--3way", project.write("change.patch", f"{patch}\n"), check=False)
    else:
        others = [project.write(name, text) for name, text in texts.items()]
        project.git("merge-file", project.lock_file, *others, check=False)
    assert "<<<<<<<" in project.lock_file.read_text()
    project("lock")
    assert project.versions() == {"a": "pip 4", "b": "pip 4"}
