"""What is read from a repository's code."""

import json

import pytest

from envgen.importers.imported_recipe import ImportedRecipe
from envgen.revive.code import Code
from envgen.revive.own_package import add_own_package
from envgen.revive.repository import survey


@pytest.fixture
def read(tmp_path):
    def code_of(files):
        for name, content in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return Code(survey(tmp_path))

    return code_of


def modules(code, minor=8):
    return sorted({use.top_level for use in code.to_install(minor)})


def test_aliases_attributes_and_keywords_are_resolved(read):
    code = read({"a.py": "import numpy as np\nfrom torch import nn\nnp.linalg.norm(x, axis=1)\nnn.Linear\n"})
    found = {(use.name, use.keywords) for use in code.uses(8) if not use.is_import}
    assert found == {("numpy.linalg.norm", ("axis",)), ("torch.nn.Linear", ())}


def test_a_local_name_hides_an_import(read):
    code = read({"a.py": "import numpy as np\ndef f(np):\n    return np.gone\n"})
    assert [use.name for use in code.uses(8)] == ["numpy"]


@pytest.mark.parametrize(
    "text",
    [
        "try:\n    import apex\nexcept ImportError:\n    apex = None\n",
        "import sys\nif sys.platform == 'win32':\n    import apex\n",
        "from typing import TYPE_CHECKING\nif TYPE_CHECKING:\n    import apex\n",
        "import contextlib\nwith contextlib.suppress(ImportError):\n    import apex\n",
        "'''\nimport apex\n'''\n# import apex\n",
    ],
)
def test_optional_imports_are_left_out(read, text):
    assert modules(read({"a.py": text})) == []


@pytest.mark.parametrize(
    "text",
    [
        "found = hasattr(gym.envs, 'atari') and isinstance(x, gym.envs.atari.Env)\n",
        "lacks = gym.__version__ < '0.9' or gym.envs.atari.Env\n",
        "def f():\n    if not hasattr(gym.envs, 'atari'):\n        return\n    gym.envs.atari.Env\n",
        "def f():\n    gym.envs.atari.Env\nif getattr(gym.envs, 'atari', None):\n    f()\n",
    ],
)
def test_a_name_that_the_code_tests_for_is_optional(read, text):
    code = read({"a.py": f"import gym\n{text}flag and gym.make()\n"})
    required = {use.name for use in code.uses(8) if not use.is_optional}
    assert "gym.make" in required
    assert "gym.envs.atari.Env" not in required


def test_an_import_whose_failure_is_fatal_is_required(read):
    assert modules(read({"a.py": "try:\n    import yaml\nexcept ImportError:\n    raise SystemExit('no')\n"})) == [
        "yaml"
    ]


def test_the_standard_library_is_that_of_the_time(read):
    code = read({"a.py": "import dataclasses, imp, cPickle, os\n"})
    assert (modules(code, 6), modules(code, 12)) == (["dataclasses"], [])


def test_own_modules_are_told_from_packages_of_the_same_name(read):
    code = read(
        {
            "train.py": "import utils, helpers\nimport tensorboard\ntensorboard.program\n",
            "utils.py": "",
            "lib/helpers.py": "",
            "tools/tensorboard.py": "def show(): pass\n",
        }
    )
    assert modules(code) == ["tensorboard"]
    assert list(map(str, code.own.search_path())) == [".", "lib"]


@pytest.mark.parametrize(
    "content",
    [
        b"\xef\xbb\xbfimport yaml\r\nx = 1\r\n",
        b"# -*- coding: latin-1 -*-\n# caf\xe9\nimport yaml\n",
        b"import yaml\rx = 1\r",
        "import yaml\n".encode("utf-16"),
        b"def f():\n\tif 1:\n\t        print 'x'\n\timport yaml\n",
        b"x = tensor.cuda(async=True)\nimport yaml\n",
        b"import yaml\ndef broken(:\n",
    ],
)
def test_files_as_people_save_them(read, content):
    assert modules(read({"a.py": content})) == ["yaml"]


def test_python_2_is_found_by_syntax_and_by_module(read):
    code = read(
        {"a.py": "x = 1\nprint 'a'\n", "b.py": "import urllib2\n", "c.py": "print('fine')\n", "d.py": "import a"}
    )
    assert {str(path): where.line for path, where in code.python2.items()} == {"a.py": 2, "b.py": 1}
    assert set(map(str, code.with_importers(code.python2))) == {"a.py", "b.py", "d.py"}


def test_a_notebooks_magics_are_understood(read):
    sources = ["%matplotlib inline\n!pip install seaborn==0.9\nimport pandas as pd\npd?", "%%bash\nimport nothing"]
    code = read({"n.ipynb": json.dumps({"cells": [{"cell_type": "code", "source": each} for each in sources]})})
    assert modules(code) == ["matplotlib", "pandas"]
    assert "pip install seaborn==0.9" in [line for _, line in code.files[0].shell_lines]


def test_a_vendored_environment_and_a_broken_notebook_are_passed_over(read):
    files = {"env/pyvenv.cfg": "", "env/lib/x.py": "import one", "libs/site-packages/y.py": "import two"}
    code = read(files | {"a.py": "import yaml", "n.ipynb": "{"})
    assert modules(code) == ["yaml"]
    assert [str(path) for path, _ in code.read.unread] == ["n.ipynb"]


PROJECT = '[project]\nname = "lab"\n'
OWN_VERSION = "from importlib.metadata import version\nversion('lab')\n"


@pytest.mark.parametrize(
    ("files", "is_installed"),
    [
        ({"setup.py": "setup(name='lab')"}, False),
        ({"setup.py": "setup(name='lab', scripts=[])"}, False),
        ({"setup.py": "setup(ext_modules=[fast])"}, True),
        ({"setup.py": "setup(scripts=['bin/lab'])"}, True),
        ({"setup.py": "setup()", "setup.cfg": "[options]\nscripts =\n  bin/lab\n"}, True),
        ({"pyproject.toml": PROJECT + '[project.scripts]\nlab = "lab:main"\n'}, True),
        ({"pyproject.toml": PROJECT + '[tool.setuptools]\next-modules = [{name = "fast"}]\n'}, True),
        ({"pyproject.toml": PROJECT + '[[tool.setuptools.ext-modules]]\nname = "fast"\n'}, True),
        ({"pyproject.toml": PROJECT + '[build-system]\nbuild-backend = "scikit_build_core.build"\n'}, True),
        ({"pyproject.toml": PROJECT, "lab/__init__.py": OWN_VERSION}, True),
        ({"pyproject.toml": PROJECT, "lab/_version.py": OWN_VERSION}, True),
        ({"pyproject.toml": PROJECT, "lab/report.py": OWN_VERSION}, False),
    ],
)
def test_the_repository_is_installed_where_a_search_path_is_not_enough(read, tmp_path, files, is_installed):
    assert add_own_package(read({"train.py": "", **files}), ImportedRecipe(tmp_path)) == is_installed
