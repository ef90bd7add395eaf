"""Input from a stranger stays inside the prefix and the cache, and stays text."""

import os
import resource

import pytest
from registry import SITE, tarred


@pytest.fixture
def app(project, registry):
    registry.conda_python("lib", "1.0")
    registry.wheel("tool", "1.0")
    project.lock("conda: [lib]\npip: [tool]\nvariables: {NOTE: hello}\n")
    return project


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("file: lib-1.0-0.tar.bz2", "file: ../../../escape.tar.bz2"),
        ("name: lib\n", "name: ../escape\n"),
        ("build: '0'", "build: 0/../../escape"),
        ("subdir: noarch", "subdir: ../.."),
        ("name: tool\n", "name: --target=/escape\n"),
        ("version: '1.0'\n      index", 'version: "1.0\\n--index-url x"\n      index'),
        ("sha256: ", "sha256: ../"),
        ("NOTE: hello", "'A;touch escape': hello"),
        ("index: pypi", 'index: "x\\n--pre"'),
        ("    added:", "    activation: {links: {../../../escape: [bin/python]}}\n    added:"),
        ("    added:", "    activation: {aliases: [/escape]}\n    added:"),
        ("noarch: python", "noarch: python\n      site-packages: ../../escape"),
    ],
)
def test_a_hostile_lock_is_refused_with_its_line(app, old, new):
    text = app.lock_file.read_text()
    assert old in text
    app.lock_file.write_text(text.replace(old, new))
    assert "locks/app/envgen.lock:" in app("restore", code=2).err
    assert not app.prefix.exists()


@pytest.mark.parametrize(
    "recipe",
    [
        'pip: ["tool\\n--index-url x"]',
        "pip: [tool==1 --pre]",
        "conda: ['lib; touch x']",
        "conda: [--force]",
        "python: 3.8;x",
        "variables: {'A B': c}",
        "groups: {../x: {pip: [tool]}}",
        "pip: ['git+https://example.org/r@--upload-pack=x y']",
    ],
)
def test_a_recipe_cannot_smuggle_an_option_or_command(project, recipe):
    project.lock(recipe, code=2)


@pytest.mark.parametrize("kind", ["conda", "wheel", "sdist"])
def test_a_package_cannot_write_outside(project, registry, tmp_path, kind):
    for depth in range(1, 9):
        path = "../" * depth + "escape"
        if kind == "conda":
            registry.conda("evil", str(depth), files={path: "x"})
        elif kind == "wheel":
            registry.wheel("evil", str(depth), files={path: "x"})
        else:
            registry.publish("evil", f"evil-{depth}.tar.gz", tarred({path: "x", "evil/setup.py": ""}, "w:gz"))
        project.recipe(f"{'conda' if kind == 'conda' else 'pip'}: [evil=={depth}]\n")
        project("create", "--no-verify", code=None)
    inside = (project.prefix, tmp_path / "cache")
    assert [path for path in tmp_path.parent.rglob("escape") if not any(map(path.is_relative_to, inside))] == []


def test_removal_follows_no_link_and_no_record_out_of_the_prefix(app, tmp_path):
    app("restore")
    precious = app.write(tmp_path / "outside/precious", "")
    (app.prefix / SITE / "door").symlink_to(precious.parent)
    app.write(app.prefix / SITE / "evil-1.dist-info/RECORD", f"{precious},,\ndoor/precious,,\n")
    app("restore")
    app("remove")
    assert precious.exists()


def test_no_scripts_runs_no_packages_code(project, registry, tmp_path):
    touch = f"touch {tmp_path}/ran"
    registry.conda("linker", "1", files={"bin/.linker-post-link.sh": touch, "etc/conda/activate.d/x.sh": touch})
    registry.wheel("tool", "1.0", files={"tool.pth": f"import os; os.system('{touch}')"})
    registry.wheel("other", "1.0")
    registry.sdist("built", "1.0", code=f"import os; os.system('{touch}')")
    project.recipe("pip: [built]\n")
    project("lock", "--no-scripts", code=1)
    for pip in ("tool", "tool, other"):
        project.recipe(f"conda: [linker]\npip: [{pip}]\nchecks: [{touch}]\n")
        project("create", "--no-scripts")
    assert not (tmp_path / "ran").exists()
    project.lock("pip: [built]\n")
    assert "would run their code" in project("restore", "--no-scripts", code=1).err


def capped():
    resource.setrlimit(resource.RLIMIT_DATA, (1 << 30, 1 << 30))
    resource.setrlimit(resource.RLIMIT_CPU, (20, 20))


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}, *a{n}, *a{n}]\n" for n in range(28))


@pytest.mark.parametrize("target", ["recipes/app.yml", "locks/app/envgen.lock", "environment.yml"])
@pytest.mark.parametrize(
    "text", [BOMB, "a: " + "[" * 200_000, "a: &a [*a]\n", None], ids=["aliases", "nesting", "loop", "size"]
)
def test_input_past_a_limit_is_refused_under_a_cap_on_memory_and_time(project, target, text):
    path = project.write(target, f"dependencies: []\n{text or ''}")
    if text is None:
        os.truncate(path, 8 << 30)
    command = {"recipes": ["lock"], "locks": ["list"]}.get(target.split("/")[0], ["import", target, "--name", "x"])
    said = project.spawn(*command, code=2, preexec_fn=capped).err
    assert "limit" in said or "refers to nothing" in said


def test_include_and_extends_limits(project):
    for level in range(20):
        project.write(f"r{level}.txt", f"-r r{level + 1}.txt\n" * 9)
        project.recipe(f"extends: {[f'r{level + 1}'] * 9}\n", f"r{level}")
    project.recipe("pip: [-r r0.txt]\n")
    for name in ("app", "r0"):
        assert "past the limit" in project.spawn("lock", name, code=2, preexec_fn=capped).err
