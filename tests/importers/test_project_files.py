import pytest
import yaml
from project_files import groups_of, read, recipe_of

from envgen.errors import InputError
from envgen.importers import source
from envgen.importers.projects import versions
from envgen.importers.recipe_text import recipe_text

SAMPLES = {
    "pyproject.toml": '[project]\nname = "me"\ndependencies = ["a>=1"]\n[dependency-groups]\ndev = ["b"]\n',
    "setup.py": 'from setuptools import setup\nsetup(install_requires=["a>=1"], extras_require={"dev": "b"})\n',
    "setup.cfg": "[options]\ninstall_requires =\n\ta>=1\n[options.extras_require]\ndev = b\n",
    "Pipfile": '[packages]\na = ">=1"\n[dev-packages]\nb = "*"\n',
    "pixi.toml": '[workspace]\nchannels = ["conda-forge"]\n[pypi-dependencies]\na = ">=1"\n'
    '[feature.dev.pypi-dependencies]\nb = "*"\n',
}


@pytest.mark.parametrize("name", SAMPLES)
def test_each_file_imports_as_windows_saves_it_and_locks(project, registry, name):
    registry.wheel("a", "1.0")
    registry.wheel("b", "2.0")
    (project.root / name).write_bytes(SAMPLES[name].replace("\n", "\r\n").encode("utf-16"))
    project("import", name, "--name", "app")
    assert registry.requests == []
    project("lock", "app")
    assert {p.name: p.groups for p in project.solution().pip} == {"a": (), "b": ("dev",)}


@pytest.mark.parametrize("name", SAMPLES)
def test_a_file_under_another_name_is_told_by_its_content(project, name):
    recipe = recipe_of(project, {"download (1).txt": SAMPLES[name]})
    assert (recipe["pip"], groups_of(recipe)) == (["a>=1"], {"dev": ["b"]})


def test_extras_and_dependency_groups_may_include_each_other(project):
    text = """
        [project]
        name = "My_Tool"
        requires-python = ">=3.9,<4"
        dependencies = ["a", "w; sys_platform == 'win32'"]
        [project.optional-dependencies]
        Fast_IO = ["b"]
        all = ["my-tool[fast-io]", "c"]
        [dependency-groups]
        test = ["d"]
        dev = [{include-group = "test"}, {include-group = "dev"}, "e"]
    """
    recipe = recipe_of(project, {"pyproject.toml": text})
    assert (recipe["python"], recipe["pip"]) == (">=3.9", ["a", 'w ; sys_platform == "win32"'])
    assert groups_of(recipe) == {"fast-io": ["b"], "all": ["c", "b"], "test": ["d"], "dev": ["e", "d"]}


def test_of_groups_that_rule_each_other_out_the_first_is_kept(project):
    text = '[project]\ndependencies = ["a"]\n[project.optional-dependencies]\nold = ["b<2"]\nnew = ["b>=2"]\n'
    imported = read(project, {"pyproject.toml": text})
    assert [str(request.spec) for request in imported.pip] == ["a", "b<2"]
    assert [(note.what, note.where) for note in imported.notes if "b>=2" in note.why] == [
        ("the group new", f"{project.root}/pyproject.toml:5")
    ]


@pytest.mark.parametrize(
    ("constraint", "specifier"),
    [
        ("^1.2.3", ">=1.2.3,<2"),
        ("^0.0.3", ">=0.0.3,<0.0.4"),
        ("~1.2", ">=1.2,<1.3"),
        ("1.2.x", "==1.2.*"),
        (">= 1.2 < 2", ">=1.2,<2"),
        ("*", ""),
        ("^1.0 || ^3.0", ">=1.0,<4,!=2.*"),
    ],
)
def test_poetrys_constraints(constraint, specifier):
    assert versions.one_specifier(versions.alternatives(constraint)) == specifier


def test_poetry(project):
    text = """
        [tool.poetry.dependencies]
        python = "~3.8"
        a = {version = "^1.2", extras = ["x"], python = "<3.9"}
        b = {git = "https://me:hunter22@example.org/b.git", tag = "v1"}
        c = {version = "2.0", optional = true}
        d = {version = "*", source = "own"}
        [tool.poetry.extras]
        plot = ["c"]
        [tool.poetry.group.docs.dependencies]
        e = "*"
        [[tool.poetry.source]]
        name = "own"
        url = "https://example.org/simple"
        priority = "explicit"
    """
    recipe = recipe_of(project, {"pyproject.toml": text})
    assert recipe["python"] == ">=3.8,<3.9"
    assert recipe["pip"] == [
        "--find-links https://example.org/simple/d/",
        'a[x]>=1.2,<2 ; python_version < "3.9"',
        "b @ git+https://me:${SOURCE_TOKEN}@example.org/b.git@v1",
        "d",
    ]
    assert groups_of(recipe) == {"plot": ["c==2.0"], "docs": ["e"]}


def test_the_tables_of_uv_pdm_and_flit(project):
    text = """
        [tool.flit.metadata]
        requires = ["a (>=1)", "b"]
        [tool.pdm.dev-dependencies]
        lint = ["c"]
        [tool.uv]
        dev-dependencies = ["d"]
        override-dependencies = ["e<2"]
        sources.b = {git = "https://example.org/b", rev = "abc"}
    """
    recipe = recipe_of(project, {"pyproject.toml": text})
    assert (recipe["pip"], recipe["overrides"]) == (["a>=1", "b @ git+https://example.org/b@abc"], ["e<2"])
    assert groups_of(recipe) == {"lint": ["c"], "dev": ["d"]}


def test_pixi_in_toml_1_1(project):
    text = """
        [workspace]
        channels = ["conda-forge"]
        platforms = ["linux-64", "win-64", "emscripten-wasm32"]
        [dependencies]
        python = "3.11.*"
        a = {
            version = ">=1",
        }
        [target.win-64.dependencies]
        b = "*"
        [feature.test.dependencies]
        c = "*"
        [activation.env]
        MODE = "fast"
        API_TOKEN = "hush"
    """
    assert recipe_of(project, {"pixi.toml": text}) == {
        "python": "3.11",
        "platforms": ["linux-64", "win-64"],
        "conda": ["a>=1", {"sel(win-64)": "b"}],
        "groups": {"test": {"conda": ["c"]}},
        "variables": {"MODE": "fast"},
    }


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("A = ['a']\nB = A + ['b%s' % '>=1']\nB.append('c')\nsetup(install_requires=B)", ["a", "b>=1", "c"]),
        ("with open('reqs.txt') as f:\n  r = f.read().splitlines()\nsetup(install_requires=r)", ["x==1", "y"]),
        (
            "def read(n):\n  path = os.path.join(os.path.dirname(__file__), n)\n"
            "  return [l.strip() for l in open(path) if not l.startswith('#')]\n"
            "setup(**dict(install_requires=read('reqs.txt')))",
            ["x==1", "y"],
        ),
        ("from me.about import NEEDS\nsetup(install_requires=NEEDS)", ["z"]),
        (
            "r = ['a']\nif sys.version_info < (3, 7): r += ['b']\nif os.name == 'nt': r += ['c']\n"
            "setup(install_requires=r)",
            ["a", 'b ; python_version < "3.7"', 'c ; sys_platform == "win32"'],
        ),
        (
            "print 'hi'\ntry:\n\tr = [ur'a']\nexcept IOError, e:\n\traise SystemExit, e\n"
            "if 0755 <> 493L:\n\tr = []\nsetup(install_requires=r)",
            ["a"],
        ),
        ("os.system('touch ran')\nopen('ran', 'w').write('x')\nsetup(install_requires=['a'])", ["a"]),
    ],
)
def test_a_setup_script_is_evaluated_and_never_run(project, monkeypatch, script, expected):
    monkeypatch.chdir(project.root)
    files = {
        "setup.py": f"import os, sys\nfrom setuptools import setup\n{script}\n",
        "reqs.txt": "# pins\nx==1\n\ny\n",
        "me/about.py": "NEEDS = ['z']\n",
    }
    assert recipe_of(project, files)["pip"] == expected
    assert not (project.root / "ran").exists()


@pytest.mark.parametrize(
    ("name", "text", "said"),
    [
        ("setup.py", "import helper, setuptools\nsetuptools.setup(install_requires=helper.needs())\n", "not known"),
        ("setup.py", "from setuptools import setup\nr = ['a' 1]\nsetup(install_requires=r)\n", "setup.py:2"),
        ("setup.py", "from setuptools import setup\nsetup(install_requires=open('gone').readlines())\n", "no file"),
        ("setup.py", "from setuptools import setup\nsetup(name='me')\n", "declares no dependencies"),
        ("setup.py", "s = ['a']\nwhile True:\n  s = s + s\n", "without running it"),
        ("setup.cfg", "[flake8]\nmax-line-length = 88\n", "declares no dependencies"),
        ("pyproject.toml", "[tool.black]\nline-length = 88\n", "declares no dependencies"),
        ("pyproject.toml", '[project]\ndynamic = ["dependencies"]\n', "only the project's build"),
        ("pyproject.toml", "[project]\ndependencies = {a = 1}\n", "must be a list"),
        ("Pipfile", '[packages]\n<<<<<<< HEAD\na = "*"\n', "finish the merge"),
        ("train.py", "import os\npass\n", "not a kind of file"),
        ("Cargo.lock", 'version = 3\n[[package]]\nname = "a"\n', "not a kind of file"),
        ("poetry.lock", '[[package]]\nname = "a"\n', "not a whole poetry.lock"),
        ("uv.lock", "version = 2\n", "version 1"),
        ("pylock.toml", 'lock-version = "2.0"\n', "must be 1.x"),
        ("pixi.lock", "version: 6\nenvironments: [a]\npackages: []\n", "malformed"),
    ],
)
def test_what_is_not_understood_is_refused(project, name, text, said):
    project.write(name, text)
    assert said in " ".join(project("import", name, "--name", "app", code=2).err.split())
    assert not (project.root / "recipes").exists()


@pytest.mark.parametrize(
    ("name", "text", "linked", "outside"),
    [
        ("setup.py", "from setuptools import setup\nsetup(install_requires=open('r').read())", "r", "secret"),
        ("setup.py", "from setuptools import setup\nsetup()", "setup.cfg", "[options]\ninstall_requires = secret"),
        ("setup.cfg", "[options]\ninstall_requires = file: r", "r", "secret"),
        ("pyproject.toml", '[tool.setuptools.dynamic]\ndependencies = {file = "r"}', "r", "secret"),
        ("Pipfile.lock", '{"_meta": {}, "default": {}}', "Pipfile", '[packages]\nsecret = "*"'),
    ],
)
def test_no_file_outside_the_boundary_is_read(project, name, text, linked, outside):
    path = project.write(f"repo/{name}", text)
    (path.parent / linked).symlink_to(project.write("elsewhere", outside))
    assert "secret" in recipe_text(source.read(project.root, path), "")
    with pytest.raises(InputError):
        source.read(project.root, path, path.parent.resolve())


def test_what_only_conda_has_stays_in_its_group(project):
    project.write(
        "pyproject.toml", '[project]\ndependencies = ["a"]\noptional-dependencies = {gpu = ["cudatoolkit"]}\n'
    )
    project("import", "pyproject.toml", "--name", "app")
    recipe = yaml.safe_load((project.root / "recipes/app.yml").read_text())
    assert (recipe.get("conda"), groups_of(recipe)) == (None, {"gpu": ["cudatoolkit"]})


def test_setup_py_and_setup_cfg_are_read_together(project):
    script = "setup(tests_require=['t'], python_requires='>=3.7', dependency_links=['https://example.org/links/'])"
    files = {"setup.py": f"from setuptools import setup\n{script}\n", "setup.cfg": "[options]\ninstall_requires = a\n"}
    recipe = recipe_of(project, files)
    assert (recipe["python"], recipe["pip"]) == (">=3.7", ["--find-links https://example.org/links/", "a"])
    assert groups_of(recipe) == {"test": ["t"]}


def test_pbr_and_hatch(project):
    pbr = {"setup.py": "from setuptools import setup\nsetup(pbr=True)\n", "setup.cfg": "[metadata]\nname = me\n"}
    recipe = recipe_of(project, pbr | {"requirements.txt": "a\n", "test-requirements.txt": "t\n"})
    assert (recipe["pip"], groups_of(recipe)) == (["a"], {"test": ["t"]})
    hatch = '[project]\ndependencies = ["b"]\n[tool.hatch.envs.lint]\ndependencies = ["c"]\n'
    recipe = recipe_of(project, {"other/pyproject.toml": hatch})
    assert (recipe["pip"], groups_of(recipe)) == (["b"], {"lint": ["c"]})
