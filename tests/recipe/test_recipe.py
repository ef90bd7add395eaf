import codecs

import pytest

from envgen.project import Project
from envgen.recipe.load import load

CLEAN = "# café\ndescription: café\npython: 3.10\nconda:\n  - numpy=1.18.5\n  - scipy>=1,<2\npip: [flask==2.0]\n"


def read(project, name="app"):
    home = Project(project.root)
    return load(home, home.recipe_file(name)).recipe


def specs(requests):
    return [str(request.spec) for request in requests]


@pytest.mark.parametrize(
    "saved",
    [
        codecs.BOM_UTF8 + CLEAN.encode(),
        CLEAN.replace("\n", "\r\n").encode(),
        CLEAN.replace("\n", "\r").encode(),
        CLEAN.encode("utf-16"),
        CLEAN.encode("utf-16-be"),
        CLEAN.encode("cp1252"),
        f"```yaml\n{CLEAN}```\n".encode(),
        CLEAN.replace("numpy", "NumPy").replace("flask", "Flask").encode(),
        CLEAN.replace("scipy>=1,<2", "scipy >= 1, < 2").replace("flask==", "flask == ").encode(),
        CLEAN.replace("\n  - numpy=1.18.5\n  - scipy>=1,<2", " [scipy>=1,<2, numpy=1.18.5]").encode(),
        f"---\n{CLEAN}\t\n...\n".replace("  - ", "\xa0\xa0-\xa0").encode(),
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(project, saved):
    project.recipe(CLEAN, "clean")
    (project.root / "recipes/app.yaml").write_bytes(saved)
    recipe = read(project)
    assert recipe == read(project, "clean")
    assert (recipe.python, recipe.description, specs(recipe.conda)) == ("3.10", "café", ["numpy=1.18.5", "scipy>=1,<2"])


def test_every_mistake_is_reported_at_once_with_line_and_suggestion(project):
    said = project.lock(
        """\
        pyton: 3.8
        cuda: ten
        conda:
          - numpy>=
          - pandas: 1.0
        pip:
          - flask=2.0
        platforms: [linux64]
        cuda: 11.2
        variables: {2X: a}
        """,
        code=2,
    ).err
    expected = [
        ":1: unknown key `pyton`\n  hint: did you mean `python`?",
        ":2: `ten` is not a CUDA version",
        ":4: `numpy>=` is not a Conda spec",
        ":5: `pandas: ...` is not a package\n  hint: write it like `pandas=1.0`",
        ":7: `flask=2.0` is not a pip requirement\n  hint: pip pins with two signs: `flask==2.0`",
        ":8: `linux64` is not a platform\n  hint: did you mean `linux-64`?",
        ":9: duplicate key `cuda`",
        ":10: `2X` is not a variable's name",
    ]
    assert [part for part in expected if f"recipes/app.yml{part}" not in said] == []
    assert not (project.root / "locks").exists()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("conda:\n\t- numpy\n", "spaces, not tabs"),
        ("pip: [jax[cuda12]]\n", "quote an item"),
        ("python: >=3.8\n", "quote a value"),
        ("- numpy\n", "must be a mapping"),
        ("dependencies: [numpy]\n", "envgen import"),
        ("conda: [numpy scipy]\n", "not one Conda spec"),
        ("pip: [numpy scipy]\n", "not a pip requirement"),
        ("pip: [-r gone.txt]\n", "no file `gone.txt`"),
        ("pip: [-e ./gone]\n", "pyproject.toml or setup.py"),
        ("pip: [flask --install-option=x]\n", "option after its first item"),
        ("as-of: 01/02/2024\n", "year, month and day"),
        ("cuda: none\ncudnn: 8\n", "no meaning beside"),
        ("python: 3.8\n---\npython: 3.9\n", "second YAML document"),
        ("extends: tf23-cuda1\n", "did you mean `tf23-cuda10`"),
    ],
)
def test_bad_recipe(project, text, expected):
    assert expected in project.lock(text, code=2).err


def test_child_replaces_parents_entries_in_either_half(project):
    project.recipe("conda: [python=3.6, numpy=1.1, six]\npip: [flask]\nvariables: {A: a, B: b}\n", "base")
    project.recipe("extends: base\npython: 3.8\npip: [NumPy==2]\nvariables: {B: c}\n")
    recipe = read(project)
    assert (specs(recipe.conda), specs(recipe.pip)) == (["six"], ["flask", "numpy==2"])
    assert (recipe.python, recipe.variables) == ("3.8", {"A": "a", "B": "c"})


def test_extends_a_path_and_a_builtin(project):
    project.write("common/base.yaml", "extends: tf23-cuda10\nconda: [numpy=1.17]\n")
    project.recipe("extends: ../common/base.yaml\n")
    recipe = read(project)
    assert recipe.cuda == "10.1"
    assert [spec for spec in specs(recipe.conda) if "numpy" in spec] == ["numpy=1.17"]


def test_extends_cycle(project):
    project.recipe("extends: app\n", "other")
    assert (
        "recipes/other.yml:1: `extends` forms a cycle: app -> other -> app"
        in project.lock("extends: other\n", code=2).err
    )


def test_included_files_are_read_with_their_own_lines(project):
    project.write(
        "requirements.txt",
        "Flask>=2 # web\n-r more/base.txt\nrich \\\n  >=13\n--extra-index-url=https://example.org/s/\n",
    )
    project.write("more/base.txt", "-c pins.txt\n")
    project.write("more/pins.txt", "\nclick<8\n")
    project.recipe("pip: [-r requirements.txt]\n")
    recipe = read(project)
    assert (specs(recipe.pip), specs(recipe.constraints)) == (["flask>=2", "rich>=13"], ["click<8"])
    assert recipe.constraints[0].origin.endswith("pins.txt:2")
    assert recipe.index_order == ("https://example.org/s", "pypi")


def test_new_writes_a_recipe_and_never_overwrites(project):
    project("new", "app", "--conda", "numpy>=1,<2", "--pip", "jax[cuda12]", "--python", "3.10")
    recipe = read(project)
    assert (recipe.python, specs(recipe.conda), specs(recipe.pip)) == ("3.10", ["numpy>=1,<2"], ["jax[cuda12]"])
    assert "exists already" in project("new", "app", code=2).err
    assert "`a=1` is not a pip requirement" in project("new", "bad", "--pip", "a=1", code=2).err
    assert "`../bad` cannot be the name of a recipe" in project("new", "../bad", code=2).err
    assert list(project.files("recipes")) == ["recipes/app.yml"]


def test_a_folder_whose_name_ends_like_extras_is_refused(project):
    project.write("lib[1]/setup.py", "")
    assert "would be read as extras" in project.lock("pip: ['./lib[1]/']\n", code=2).err


@pytest.mark.parametrize("manager", ["conda", "pip"])
def test_an_item_that_is_indented_too_far_is_explained(project, manager):
    project.recipe(f"{manager}:\n  - pytest\n    - tabulate\n")
    assert "hint: indent every `-` of the list alike" in project("generate", "app", code=2).err


@pytest.mark.parametrize("item", ["-r 'list - Copy.txt'", "./Project - Copy"])
def test_a_dash_in_a_path_is_not_taken_for_indentation(project, item):
    project.recipe(f"pip:\n  - {item}\n")
    assert "indent" not in project("generate", "app", code=2).err
