"""What a bundle has brought stays in the cache, so that `restore --offline` can do without the bundle."""

import shutil

import pytest
from conftest import Project
from registry import source_files, write_files

from envgen.install import store


@pytest.fixture
def cluster(project, registry, tmp_path, monkeypatch):
    """A copy of the project with a cache of its own, which has had nothing but the bundle."""
    monkeypatch.setattr(store, "LARGE_ARCHIVE", 0)
    registry.wheel("helper", "1.0")
    registry.sdist("built", "1.0", build_requires=["helper"])
    project.commit(repository := write_files(tmp_path / "repo", source_files("cloned", "1.0")))
    write_files(project.root / "mine", source_files("mine", "1.0", build_requires=["helper"]))
    project.lock(f"pip: [built, 'cloned @ git+{repository.as_uri()}', -e ./mine]\n")
    project("export", "--format", "bundle", "-o", bundle := tmp_path / "app.bundle")
    monkeypatch.setenv("ENVGEN_CACHE_DIR", str(tmp_path / "other-cache"))
    made = Project(shutil.copytree(project.root, tmp_path / "cluster"))
    made("restore", "--bundle", bundle)
    bundle.unlink()
    registry.requests.clear()
    return made


def test_every_kind_of_source_restores_and_repairs_offline_even_after_a_prune(cluster, registry):
    cluster("remove")
    cluster("cache", "prune", "--force")
    said = cluster("restore", "--offline").err
    assert "Building" not in said
    assert "took built, cloned already built" in said
    assert "warning: mine cannot be built here" in said
    next(cluster.prefix.rglob("built.py")).unlink()
    cluster("restore", "--offline", "--repair", "--no-scripts")
    assert cluster.python("import built, cloned, mine; print(built.version)") == "1.0"
    cluster("verify")
    assert registry.requests == []


def test_sources_are_built_online_for_another_lock_and_where_they_may_have_changed(cluster, tmp_path):
    shutil.rmtree(next((tmp_path / "other-cache").glob("*/packages/*/*/cloned.py")).parents[1])
    lacking = cluster("restore", "--offline", "--prefix", "lost", code=1).err
    assert "the cache lacks 1 file" in lacking and "/repo at " in lacking

    cluster.recipe("pip: [built]\n", "other")
    cluster("lock", "other")
    assert "Building built" in cluster("restore", "other", "--offline").err
    assert "bundle" not in cluster("restore", "app", "--prefix", "online").err

    cluster("remove", "app")
    cluster.write("mine/mine.py", "version = 'edited'")
    cluster("restore", "app", "--offline")
    assert cluster.python("import mine; print(mine.version)") == "edited"
