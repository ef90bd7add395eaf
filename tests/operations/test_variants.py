"""`pins-from`, `lock --all`, `lock --dry-run`, and a project's own `pyproject.toml`."""

import sys

import pytest
from registry import HOST, PYTHON, source_files, wheel_bytes, write_files

from envgen import Workspace

OTHER = "osx-arm64" if HOST != "osx-arm64" else "linux-64"


@pytest.fixture
def pair(project, registry):
    for version in ("1.0", "2.0", "3.0"):
        registry.conda_python("lib", version)
        registry.wheel("lib", version)
        registry.wheel("tool", version, ["lib"])
        for subdir in (HOST, OTHER):
            registry.conda("native", version, subdir=subdir)
    project.recipe("conda: [lib<3, native<2]\npip: [tool<3]\n", "server")
    return project


def test_a_recipe_takes_the_others_versions_across_halves_and_platforms(pair):
    pair.recipe(f"pins-from: server\nplatforms: [{OTHER}]\nconda: [native]\npip: [tool]\n")
    assert "envgen lock server" in pair("lock", "app", code=2).err
    assert [each.name for each in Workspace(pair.root).lock_all()] == ["server", "app"]
    assert pair.versions(OTHER) == {"lib": "pip 2.0", "tool": "pip 2.0", "native": "conda 1.0"}
    assert "==" not in (pair.root / "locks/app/requirements.in").read_text()
    before = pair.files()
    pair("lock", "--all")
    pair("lock", "--check")
    assert pair.files() == before


def test_drift_fails_the_check_until_the_recipe_is_locked_again(pair):
    pair.recipe("pins-from: server\npip: [tool]\n")
    pair("lock", "--all")
    pair.recipe("conda: [lib<3]\npip: [tool==1.0]\n", "server")
    pair("lock", "server")
    assert "tool is 2.0, and 1.0 in server" in pair("lock", "--check", code=1).err
    assert "drifted from that of server" in pair("restore", "app").err
    assert "~ tool 2.0 -> 1.0" in pair("create", "app", "--no-verify").out
    pair("lock", "--check")
    assert "fails until the two agree" in pair("lock", "app", "--update", "tool").err
    pair("lock", "--check", code=1)
    pair.recipe("conda: [lib<3]\npip: [tool<3]\n", "server")
    pair("lock", "--all", "--update", "tool")
    assert pair.versions()["tool"] == "pip 2.0"


def test_a_pin_that_cannot_be_taken_is_a_warning_and_the_others_are_taken(pair):
    pair.recipe("pins-from: server\nconda: [native]\npip: [tool, lib>=3]\n")
    assert "lib is 3.0, and 2.0 in server" in pair("lock", "--all").err
    assert pair.versions() == {"lib": "pip 3.0", "tool": "pip 2.0", "native": "conda 1.0"}
    assert "not every pin can be taken" in pair("lock", "--check").err
    pair.lock("pins-from: server\nconda: [native]\npip: [tool, lib]\n")
    assert pair.versions()["lib"] == "pip 2.0"


def test_the_warning_names_every_python_package_that_differs_and_counts_the_native_ones(project, registry):
    natives, modules = [f"alib{number}" for number in range(6)], [f"module{number}" for number in range(6)]
    for subdir, version in ((HOST, "2.0"), (OTHER, "1.0")):
        for name in natives:
            registry.conda(name, version, subdir=subdir)
        registry.conda("module0", "5.0", subdir=subdir)  # As Conda's tzdata is not pip's.
        registry.conda("tool", version, [*natives, "module0"], subdir=subdir)
    for name in modules:
        registry.wheel(name, "1.0")
        registry.wheel(name, "2.0")
    registry.wheel("top", "1.0", [*modules, *(f"{name}<2; sys_platform != '{sys.platform}'" for name in modules)])
    project.recipe("conda: [tool]\npip: [top]\n", "server")
    project.recipe(f"extends: server\npins-from: server\nplatforms: [{OTHER}]\n")
    lines = [f"{name} is 1.0, and 2.0 in server" for name in ("tool", *modules)] + ["6 native packages, which -v lists"]
    warning = "\n    ".join([f"warning: not every pin can be taken on {OTHER}:", *lines])
    assert warning in project("lock", "--all").err
    assert warning in project("lock", "--check").err
    assert "alib5 is 1.0, and 2.0 in server" in project("lock", "--check", "-v").err


def test_what_agrees_does_not_move_for_a_dependency_and_a_missing_version_gives_way_to_its_series(project, registry):
    for version in ("1.0", "2.0"):
        registry.wheel("frame", version, ["zones"] if version == "2.0" else [])
        registry.wheel("zones", version)
    for version in ("1.0.0", "1.0.1", "2.0.0"):
        registry.wheel("net", version)
    project.recipe("pip: [frame, net==1.0.1]\n", "server")
    project.write("limits.txt", "zones<2")
    project.recipe("pins-from: server\npip: [frame, net!=1.0.1, -c limits.txt]\n")
    project("lock", "--all")
    assert project.versions() == {"frame": "pip 2.0", "zones": "pip 1.0", "net": "pip 1.0.0"}


def test_lock_all_refuses_a_cycle_and_leaves_out_a_recipe_that_is_only_extended(pair):
    pair.recipe("pins-from: server\n", "base")
    pair.recipe("extends: base\n")
    pair.recipe("extends: base\n", "server")
    assert "there is no lock" in pair("lock", "--all", "--check", code=1).err
    pair("lock", "--all")
    assert sorted(path.name for path in (pair.root / "locks").iterdir()) == ["app", "server"]
    pair.recipe("pins-from: app\n", "server")
    assert "forms a cycle" in pair("lock", "--all", code=2).err


def test_a_dry_run_shows_the_change_and_writes_nothing(pair):
    pair.recipe("pins-from: server\npip: [tool]\n")
    before = pair.files(".")
    assert pair("lock", "--all", "--dry-run").out.count("+ tool 2.0") == 2
    assert pair.files(".") == before
    pair("lock", "server")
    pair.recipe("pip: [tool==1.0]\n", "server")
    before = pair.files(".")
    changes = pair("lock", "server", "--dry-run", "--json").json
    assert [each["new"]["version"] for each in changes if each["name"] == "tool"] == ["1.0"]
    assert pair.files(".") == before


def test_python_follows_what_a_local_package_requires(project, registry):
    registry.conda("python", "3.99.0")
    file, data = wheel_bytes("mine", "1.0", (), ">=3.6,<3.99", "py3-none-any", None)
    (project.root / file).write_bytes(data)
    assert "`requires-python` of ./mine" in project.lock(f"pip: [./{file}]\n").err
    assert project.solution().python.version == PYTHON
    before = project.files()
    project("lock")
    assert project.files() == before
    assert "needs Python" in project.lock(f"python: '3.99'\npip: [./{file}]\n", code=1).err


def test_a_group_names_the_projects_extras_and_dependency_groups(project, registry):
    for name in ("plotter", "tester", "linter"):
        registry.wheel(name, "1.0")
    files = source_files("mine", "1.0", ["plotter ; extra == 'plot'"])
    files["pyproject.toml"] += '[dependency-groups]\nlint = ["linter"]\nDev = ["tester", {include-group = "lint"}]\n'
    write_files(project.root, files)
    project.lock("pip: [-e .]\ngroups:\n  plot: {extras: plot}\n  dev: {dependency-groups: [dev]}\n")
    groups = {package.name: package.groups for package in project.solution().pip}
    assert groups == {"mine": (), "plotter": ("plot",), "tester": ("dev",), "linter": ("dev",)}
    project.write("pyproject.toml", files["pyproject.toml"].replace('["linter"]', "[]"))
    assert "`linter` is no longer asked for" in project("lock", "--check", code=1).err
    project.write("pyproject.toml", files["pyproject.toml"].replace('["linter"]', '[{include-group = "dev"}]'))
    assert "cannot be read" in project("lock", code=2).err
    assert "did you mean `lint`" in project.lock("groups: {a: {dependency-groups: lnt}}\n", code=2).err


def test_a_folders_declared_python_is_known_before_it_is_built(project, registry):
    registry.conda("python", "3.99.0")
    files = source_files("mine", "1.0")
    files["pyproject.toml"] += '[project]\nname = "mine"\nrequires-python = "~=3.6, <3.99"\n'
    write_files(project.root, files)
    project.lock("pip: [-e .]\n")
    assert project.solution().python.version == PYTHON
    assert "<3.99" in (project.root / "locks/app/environment.yml").read_text()
