import json
import os
import re
import shutil
import subprocess
import sys

import pytest
from conftest import Project
from registry import SITE

from envgen.install.unpacking import conda


@pytest.fixture(autouse=True)
def packages(registry):
    for version in ("1.0", "2.0"):
        registry.conda_python("lib", version)
        registry.wheel("lib", version)
        registry.wheel(
            "tool", version, files={f"tool/only_{version[0]}.py": "", "tool/__init__.py": f"version = {version!r}"}
        )
    registry.conda("data", "1")
    registry.wheel("gone", "1.0", files={"gone/__init__.py": ""})


def stamps(prefix):
    return {path: path.lstat().st_mtime_ns for path in prefix.rglob("*")}


def test_locks_alone_suffice_and_a_second_run_does_nothing(project, registry, tmp_path, monkeypatch):
    project.lock("conda: [lib]\npip: [tool]\n")
    elsewhere = Project(tmp_path / "elsewhere")
    shutil.copytree(project.root / "locks", elsewhere.root / "locks")
    monkeypatch.setenv("ENVGEN_CACHE_DIR", str(tmp_path / "empty"))
    registry.requests.clear()
    elsewhere("restore")
    assert "/conda-forge/noarch/lib-2.0-0.tar.bz2" in registry.requests
    assert not any("repodata" in path for path in registry.requests)
    assert elsewhere.python("import lib, tool; print(lib.version, tool.version)") == "2.0 2.0"
    before, registry.requests[:] = stamps(elsewhere.prefix), []
    assert "already up to date" in elsewhere("restore").out
    assert (stamps(elsewhere.prefix), registry.requests) == (before, [])


def test_adds_replaces_and_removes_and_spares_the_users_files(project):
    project.create("conda: [lib=1, data]\npip: [tool==1.0, gone]\n")
    project.python("import gone")
    leaving = [project.prefix / path for path in ("share/data.txt", f"{SITE}/gone", f"{SITE}/tool/only_1.py")]
    assert all(path.exists() for path in leaving)
    project.write(".envgen/app/notes.txt", "mine")
    project.lock("conda: [lib=2]\npip: [tool==2.0]\n")
    assert "2 replaced, 2 removed" in project("restore").out
    assert project.python("import lib, tool; print(lib.version, tool.version)") == "2.0 2.0"
    assert not any(path.exists() for path in leaving)
    assert (project.prefix / "notes.txt").read_text() == "mine"
    project("verify")


def test_a_package_can_change_owner_both_ways(project):
    for recipe, owner in (("pip: [lib]\n", "pip"), ("conda: [lib]\n", "conda"), ("pip: [lib]\n", "pip")):
        project.create(recipe)
        assert project.python("import lib; print(getattr(lib, 'owner', 'pip'))") == owner
        project("verify")


def test_removing_a_package_keeps_a_file_that_another_shares(project, registry):
    for name in ("one", "two"):
        registry.wheel(name, "1.0", files={"space/__init__.py": "", f"space/{name}.py": ""})
    project.create("pip: [one, two]\n")
    project.create("pip: [one]\n")
    assert sorted(path.name for path in (project.prefix / SITE / "space").iterdir()) == ["__init__.py", "one.py"]


def test_a_changed_recipe_is_mentioned_and_the_lock_still_rules(project):
    project.lock("conda: [lib=1]\n")
    project.recipe("conda: [lib=2]\n")
    assert "the recipe has changed" in project("restore").err
    assert "the recipe has changed" in project("restore").err
    assert project.python("import lib; print(lib.version)") == "1.0"
    project.recipe("conda: [")
    assert "not valid YAML" in project("restore").err


def test_a_foreign_folder_is_neither_filled_nor_removed(project):
    project.lock("")
    project.write("other/conda-meta/history", "")
    for command in ("restore", "create", "remove"):
        assert "envgen did not make" in project(command, "--prefix", "other", code=2).err
    assert list(project.files("other")) == ["other/conda-meta/history"]
    (project.root / "empty").mkdir()
    project("restore", "--prefix", "empty")
    project("remove", "--prefix", "empty")
    assert not (project.root / "empty").exists()


def test_prefix_ignores_itself_and_records_channels_not_mirrors(project, registry):
    project.create("conda: [data]\n")
    project.commit()
    assert "locks/app/envgen.lock" in project.git("ls-files")
    assert ".envgen" not in project.git("ls-files")
    record = json.loads((project.prefix / "conda-meta/data-1-0.json").read_text())
    assert record["url"].endswith(f"/conda-forge/{record['subdir']}/data-1-0.tar.bz2")
    assert registry.host not in record["url"] + record["channel"]


def test_groups_are_solved_together_and_restored_on_request(project, registry):
    registry.wheel("tester", "1.0", ["tool<2", "gone"])
    project.create("pip: [tool]\ngroups:\n  dev: {pip: [tester], conda: [data]}\n")
    present = "import tool, importlib.util as u; print(tool.version, bool(u.find_spec('gone')))"
    assert project.python(present) == "1.0 False"
    assert "3 added" in project("restore", "--group", "dev").out
    assert project.python(present) == "1.0 True"
    project("verify")
    assert "3 removed" in project("restore").out
    assert "the lock has dev" in project("restore", "--group", "docs", code=2).err


def test_what_the_main_overlay_needs_from_a_groups_conda_package_is_always_installed(project, registry):
    registry.wheel("user", "1.0", ["lib"])
    project.create("pip: [user]\ngroups:\n  dev: {conda: [lib]}\n")
    assert project.python("import lib; print(lib.owner)") == "conda"


def test_link_scripts_run_and_a_failing_one_fails_the_restore(project, registry):
    registry.conda("good", "1", files={"bin/.good-post-link.sh": 'rm "$PREFIX/share/spent"', "share/spent": ""})
    registry.conda("bad", "1", files={"bin/.bad-post-link.sh": "exit 1"})
    project.create("conda: [good]\n")
    assert not (project.prefix / "share/spent").exists()
    project("verify")
    project.lock("conda: [bad]\n")
    assert "link script of bad failed" in project("restore", code=1).err


def test_a_large_bz2_is_unpacked_without_rattler(project, registry, tmp_path, monkeypatch):
    pytest.importorskip("indexed_bzip2")
    monkeypatch.setattr(conda, "LARGE_BZ2", 0)
    monkeypatch.delattr(conda, "extract")
    project.create("conda: [lib, data]\n")
    project("verify")
    registry.conda("data", "1", files={"share/data.txt": "rebuilt under the same name"})
    project("lock")
    project("restore")
    (unpacked,) = (tmp_path / "cache").glob("*/packages/*/lib-*/site-packages/lib.py")
    unpacked.unlink()
    project("restore", "--prefix", "second")
    project("verify", "--prefix", "second")
    assert (project.root / "second/share/data.txt").read_text() == "rebuilt under the same name"


def test_nothing_to_do_and_run_load_no_heavy_library(project):
    project.create("conda: [lib]\npip: [tool]\n")
    project("restore")
    for command in (["restore"], ["run", "--", "true"]):
        imports = project.spawn(*command, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}).err
        loaded = set(re.findall(r"\| +(\w+)\n", imports))
        assert "envgen" in loaded
        assert loaded.isdisjoint({"rattler", "uv", "requests", "yaml", "rich", "packaging"})


def test_packages_built_in_the_environment_come_after_what_they_require(project, registry):
    for tool in ("setuptools", "wheel"):
        registry.conda_python(tool, "1.0")
    info = "Metadata-Version: 2.2\nName: {}\nVersion: 1.0\n"
    registry.sdist("kernel", "1.0", extra_files={"PKG-INFO": info.format("kernel")})
    needs = {"PKG-INFO": info.format("addon") + "Requires-Dist: kernel\n"}
    registry.sdist("addon", "1.0", ["kernel"], code="import kernel", extra_files=needs)
    project.create("pip: [addon]\nno-build-isolation: [addon, kernel]\n")
    assert project.python("import addon; print(addon.version)") == "1.0"


@pytest.mark.parametrize("options", [(), ("--offline",)])
def test_a_restore_from_the_cache_loads_neither_the_network_nor_a_solver(project, registry, options):
    registry.wheel("tool", "1.0")
    project.create("pip: [tool]")
    project("remove")
    command = [sys.executable, "-X", "importtime", "-m", "envgen", "restore", *options]
    said = subprocess.run(command, cwd=project.root, capture_output=True, text=True, check=True).stderr
    imported = {line.rpartition(" ")[2] for line in said.splitlines()}
    assert "envgen.install.wheels" in imported
    assert imported & {"envgen.sources.client", "rattler", "requests", "yaml"} == set()


@pytest.mark.parametrize("link", ["loop", ".envgen"])
def test_a_prefix_under_a_loop_of_links_is_a_plain_error(project, link):
    project.lock("conda: [data]\n")
    (project.root / link).symlink_to(link)
    said = project("restore", *(["--prefix", "loop/env"] if link == "loop" else []), code=1).err
    assert link in said and "unexpected" not in said


def test_packages_of_one_name_in_both_halves_are_counted_apart(project, registry):
    registry.conda("zones", "1.0")
    registry.wheel("zones", "1.0")
    registry.wheel("clock", "1.0", ["zones"])
    project.create("conda: [zones]\n")
    project.lock("conda: [zones]\npip: [clock]\n")
    assert project("restore").out.endswith(": 2 added\n")
    project.lock("conda: [zones]\n")
    assert project("restore").out.endswith(": 2 removed\n")


@pytest.mark.parametrize("link", ["recipes/app.yml", "more.txt"])
def test_a_recipe_or_included_file_that_links_to_itself_is_a_plain_error(project, link):
    project.recipe("pip: [-r more.txt]\n")
    (project.root / link).unlink(missing_ok=True)
    (project.root / link).symlink_to(project.root / link)
    said = project("lock", "app", code=None).err
    assert "error: " in said and link in said and "unexpected" not in said
