"""Input from a stranger stays inside the prefix and the cache, and stays text."""

import os
import re
import resource

import pytest
from registry import SERIES, SITE, source_files, write_files


@pytest.fixture
def app(project, registry):
    registry.conda_python("lib", "1.0")
    registry.wheel("tool", "1.0")
    project.lock("conda: [lib]\npip: [tool]\nvariables: {NOTE: hello}\n")
    return project


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("file: lib-1.0-0.tar.bz2", "file: ../../../escape.tar.bz2", "`../../../escape.tar.bz2` is not a version"),
        ("name: lib\n", "name: ../escape\n", "`../escape` is not a package's name"),
        ("build: '0'", "build: 0/../../escape", "`0/../../escape` is not a version, build"),
        ("subdir: noarch", "subdir: ../..", "`../..` is not a version, build"),
        ("name: tool\n", "name: --target=/escape\n", "`--target=/escape` is not a package's name"),
        ("version: '1.0'\n      index", 'version: "1.0\\n--index-url x"\n      index', "--index-url x` is not"),
        ("sha256: ", "sha256: ../", "is not a sha256"),
        ("NOTE: hello", "'A;touch escape': hello", "`A;touch escape` is not a variable's name"),
        ("index: pypi", 'index: "x\\n--pre"', "--pre` is not"),
        (
            "    added:",
            "    activation: {links: {../../../escape: [bin/python]}}\n    added:",
            "`../../../escape` is not a path inside",
        ),
        ("    added:", "    activation: {aliases: [/escape]}\n    added:", "`/escape` is not a path inside"),
        ("noarch: python", "noarch: python\n      site-packages: ../../escape", "`../../escape` is not a path inside"),
    ],
)
def test_a_hostile_lock_is_refused_with_its_line(app, old, new, said):
    text = app.lock_file.read_text()
    assert old in text
    app.lock_file.write_text(text.replace(old, new))
    error = app("restore", code=2).err
    assert re.search(r"locks/app/envgen\.lock:\d+: ", error)
    assert said in error
    assert not app.prefix.exists()


@pytest.mark.parametrize(
    ("recipe", "said", "twin"),
    [
        ('pip: ["tool\\n--index-url x"]', "`tool --index-url x` has an option after its first item", 'pip: ["tool"]'),
        ("pip: [tool==1 --pre]", "`tool==1 --pre` has an option after its first item", "pip: [tool==1]"),
        ("conda: ['lib; touch x']", "`lib; touch x` is not a Conda spec", "conda: ['lib']"),
        ("conda: [--force]", "`--force` is not a Conda spec", "conda: [lib]"),
        (f"python: {SERIES};x", f"`{SERIES};x` is not a Python version", f"python: {SERIES}"),
        ("variables: {'A B': c}", "`A B` is not a variable's name", "variables: {'A_B': c}"),
        ("groups: {../x: {pip: [tool]}}", "`../x` is not a group's name", "groups: {x: {pip: [tool]}}"),
    ],
)
def test_a_recipe_cannot_smuggle_an_option_or_command(project, registry, recipe, said, twin):
    registry.conda_python("lib", "1.0")
    registry.wheel("tool", "1.0")
    assert f"recipes/app.yml:1: {said}" in project.lock(recipe, code=2).err
    assert (registry.requests, project.files()) == ([], {})
    project.create(twin)
    project("verify")


def test_a_git_ref_cannot_smuggle_an_option(project, tmp_path, monkeypatch):
    project.commit(repository := write_files(tmp_path / "repo", source_files("tool", "1.0")))
    project.write(tmp_path / "bin/mark", f"#!/bin/sh\ntouch '{tmp_path}/ran'\n").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}/bin:{os.environ['PATH']}")
    recipe = f"pip: ['git+file://{repository}@REF']\n"
    said = project.lock(recipe.replace("REF", "--upload-pack=mark y"), code=2).err
    assert re.search(r"recipes/app\.yml:1: `.*@--upload-pack=mark y` is not .* that envgen can fetch", said)
    said = project.lock(recipe.replace("REF", "--upload-pack=mark"), code=1).err
    assert "has no branch, tag or commit `--upload-pack=mark`" in said
    assert not (tmp_path / "ran").exists()
    project.create(recipe.replace("REF", "main"))
    assert project.python("import tool; print(tool.version)") == "1.0"


# From the prefix and from the cache alike, these lead no further up than the test's own folder.
WAYS_OUT = ["../escape", "../../escape", "../../../escape"]


@pytest.mark.parametrize("format", ["tar.bz2", "conda"])
def test_a_package_cannot_write_outside(project, registry, tmp_path, format):
    registry.conda("evil", "0", files={"share/harmless": "x"}, format=format)
    project.create("conda: [evil=0]\n")
    for version, path in enumerate(WAYS_OUT, 1):
        registry.conda("evil", str(version), files={path: "x"}, format=format)
        project.lock(f"conda: [evil={version}]\n")
        error = project("restore", code=1).err.partition("error:")[2]
        assert f"evil-{version}-0.{format}" in error
        assert path in error
        assert list(tmp_path.rglob("escape")) == []
        assert (project.prefix / "share/harmless").read_text() == "x"


def test_a_package_cannot_write_outside_by_way_of_its_own_folder(project, registry):
    """In the cache, the second path names the package's own file. From the prefix, it names a neighbour."""
    registry.conda("evil", "1", files={"payload": "x", "../evil-1-0/payload": "x"})
    project.lock("conda: [evil]\n")
    result = project("restore", code=None)
    assert not (project.prefix.parent / "evil-1-0").exists()
    assert (result.code, "../evil-1-0/payload" in result.err) == (1, True)


def test_a_package_that_lists_an_absolute_path_is_refused(project, registry, tmp_path):
    registry.conda("evil", "1", files={f"{tmp_path}/escape": "x"})
    project.lock("conda: [evil]\n")
    said = project.spawn("restore", code=1, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_CORE, (0, 0))).err
    assert f"{tmp_path}/escape" in said.partition("error:")[2]
    assert not (tmp_path / "escape").exists()


def test_a_wheel_is_installed_without_a_file_that_leads_outside(project, registry, tmp_path):
    for version, path in enumerate(["harmless", *WAYS_OUT]):
        registry.wheel("evil", str(version), files={"evil.py": f"version = {version}", path: "x"})
        project.create(f"pip: [evil=={version}]\n")
        assert project.python("import evil; print(evil.version)") == str(version)
        assert (project.prefix / SITE / "harmless").exists() == (path == "harmless")
        assert list(tmp_path.rglob("escape")) == []


def test_an_sdist_cannot_write_outside(project, registry, tmp_path):
    registry.sdist("evil", "0", extra_files={"harmless": "x"})
    project.create("pip: [evil==0]\n")
    assert project.python("import evil; print(evil.version)") == "0"
    for version, path in enumerate(WAYS_OUT, 1):
        # The first step up only leaves the sdist's own top folder.
        registry.sdist("evil", str(version), extra_files={f"../{path}": "x"})
        said = project.lock(f"pip: [evil=={version}]\n", code=1).err
        assert f"cannot unpack evil-{version}.tar.gz" in said
        assert f"evil-{version}/../{path}" in said
        assert list(tmp_path.rglob("escape")) == []


def test_removal_follows_no_link_and_no_record_out_of_the_prefix(app, tmp_path):
    app("restore")
    precious = app.write(tmp_path / "outside/precious", "")
    (app.prefix / SITE / "door").symlink_to(precious.parent)
    app.write(app.prefix / SITE / "evil-1.dist-info/RECORD", f"{precious},,\ndoor/precious,,\n")
    assert "1 removed" in app("restore").out
    assert precious.exists()
    assert not (app.prefix / SITE / "evil-1.dist-info").exists()
    app("remove")
    assert (precious.exists(), app.prefix.exists()) == (True, False)


def test_no_scripts_runs_no_packages_code(project, registry, tmp_path):
    touch = f"touch {tmp_path}/ran"
    registry.conda("linker", "1", files={"bin/.linker-post-link.sh": touch, "etc/conda/activate.d/x.sh": touch})
    registry.wheel("tool", "1.0", files={"tool.pth": f"import os; os.system('{touch}')"})
    registry.wheel("other", "1.0")
    registry.sdist("built", "1.0", code=f"import os; os.system('{touch}')")
    project.recipe("pip: [built]\n")
    assert "built 1.0 would have to be built, which is ruled out" in project("lock", "--no-scripts", code=1).err
    for pip in ("tool", "tool, other"):
        project.recipe(f"conda: [linker]\npip: [{pip}]\nchecks: [{touch}]\n")
        project("create", "--no-scripts")
    assert not (tmp_path / "ran").exists()
    assert all((project.prefix / path).exists() for path in ("bin/.linker-post-link.sh", f"{SITE}/tool.pth"))
    project("restore")
    assert (tmp_path / "ran").exists()
    project.lock("pip: [built]\n")
    (tmp_path / "ran").unlink()
    assert "would run their code" in project("restore", "--no-scripts", code=1).err
    assert not (tmp_path / "ran").exists()


def capped():
    resource.setrlimit(resource.RLIMIT_DATA, (1 << 30, 1 << 30))
    resource.setrlimit(resource.RLIMIT_CPU, (20, 20))


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}, *a{n}, *a{n}]\n" for n in range(28))


@pytest.mark.parametrize("target", ["recipes/app.yml", "locks/app/envgen.lock", "environment.yml"])
@pytest.mark.parametrize(
    ("text", "refusal"),
    [
        (BOMB, "aliases expand past the limit"),
        ("a: " + "[" * 200_000, "nested deeper than the limit"),
        ("a: &a [*a]\n", "`*a` refers to nothing"),
        (None, "is larger than the limit"),
    ],
    ids=["aliases", "nesting", "loop", "size"],
)
def test_input_past_a_limit_is_refused_under_a_cap_on_memory_and_time(project, target, text, refusal):
    path = project.write(target, f"dependencies: []\n{text or ''}")
    if text is None:
        os.truncate(path, 8 << 30)
    command = {"recipes": ["lock"], "locks": ["list"]}.get(target.split("/")[0], ["import", target, "--name", "x"])
    said = project.spawn(*command, code=2, preexec_fn=capped).err
    assert target in said
    assert refusal in said


def test_include_and_extends_limits(project):
    for level in range(20):
        project.write(f"r{level}.txt", f"-r r{level + 1}.txt\n" * 9)
        project.recipe(f"extends: {[f'r{level + 1}'] * 9}\n", f"r{level}")
    project.recipe("pip: [-r r0.txt]\n")
    for name, refusal in (("app", "includes go past the limit"), ("r0", "`extends` goes past the limit")):
        assert refusal in project.spawn("lock", name, code=2, preexec_fn=capped).err
