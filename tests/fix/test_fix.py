"""Which bounds `envgen fix` finds for generated packages, with the real solvers and installers."""

import os
import re
import sys

import pytest
from failing_packages import (
    DAY,
    bounds,
    break_project,
    drops_after,
    everything,
    publish,
    recipe_text,
    scratch_folders,
    top,
)
from registry import SERIES, SITE

from envgen import EnvgenError, InputError, Workspace


@pytest.fixture
def broken(project, registry):
    return break_project(project, registry)


def test_the_release_before_a_name_was_dropped_is_found(broken):
    broken("create", code=1)
    result = broken("fix")
    reason = "with base 1.6, `import top` fails: ImportError: cannot import name 'old' from 'base'"
    assert recipe_text(broken) == f"# Mine.\npip:\n  - top  # the tool\n  - base<1.6  # {reason}\n"
    assert broken.versions() == {"top": "pip 1.0", "base": "pip 1.5.1"}
    assert "+  - base<1.6" in result.out and "~ base 2.1 -> 1.5.1" in result.out
    assert "trial 1, base 2.0: fails the same way" in result.err
    assert broken.python("import top; print(top.old)") == "1"
    broken("lock", "--check")
    broken("verify")
    assert not scratch_folders(broken)

    before = everything(broken)
    assert "Nothing fails" in (said := broken("fix").out) and "--check" in said
    assert "--check" not in broken("fix", "--check", "true").out
    assert everything(broken) == before


def test_a_name_that_only_a_few_releases_have(project, registry):
    versions = [f"1.{minor}" for minor in range(6)]
    publish(registry, "base", lambda version: "old = 1" * (version == (1, 2)), versions, upload_time=None)
    top(registry, "from base import old\n")
    project.recipe("pip: [top]\n")
    assert bounds(project) == ["base<1.3"]


def test_releases_that_are_broken_or_do_not_fit_are_passed_over(project, registry):
    publish(registry, "base", drops_after((1, 5)), ["1.3", "1.7", "2.0"])
    publish(registry, "base", lambda version: "1 / 0", ["1.0", "1.4"])
    publish(registry, "base", drops_after((1, 5)), ["1.5", "1.6"], requires=["nowhere"])
    publish(registry, "base", drops_after((1, 5)), ["1.5.1"], python="<3")
    top(registry, "from base import old\n")
    project.recipe("pip: [top]\n")
    result = project("fix")
    assert "skipped" in result.err and "pip: [top, base<1.4]" in recipe_text(project)
    assert project.versions()["base"] == "pip 1.3"
    assert "# with base 1.4, `import top` fails: ZeroDivisionError" in recipe_text(project)


def test_a_release_that_passes_during_a_bisection_is_not_left_for_one_that_fails_otherwise(project, registry):
    for patches, code in ((range(1, 10), "[][0]"), (range(10, 14), ""), (range(14, 17), "1 / 0"), ([17], "{}['a']")):
        publish(registry, "base", lambda version, code=code: code, [f"0.0.{patch}" for patch in patches])
    project.recipe("pip: [base]\n")
    tried = re.findall(r"trial \d+, base (\S+):", project("fix").err)
    assert tried == ["0.0.1", "0.0.9", "0.0.13", "0.0.15", "0.0.14"]
    assert "pip: [base<0.0.14]" in recipe_text(project)


def test_one_trial_rules_out_the_newer_releases_when_another_package_allows_none(project, registry):
    for minor in range(1, 9):
        registry.conda_python("base", f"1.{minor}")
    registry.conda("base-cpu", "1.1", ["base 1.1.*"])
    publish(registry, "top", lambda version: "from base import new" * (version > (1, 0)), ["1.0", "2.0"])
    project.recipe("conda: [base-cpu]\npip: [top]\n")
    result = project("fix")
    assert re.findall(r"trial \d+, base (\S+): skipped", result.err) == ["1.8"]
    assert "pip: [top<2]" in recipe_text(project)


def test_several_bounds_in_turn_leave_the_other_pins(project, registry):
    publish(registry, "base", drops_after((1, 5)), ["1.5", "1.6", "2.0"])
    publish(registry, "other", lambda version: f"def call({'way' * (version < (2,))}): pass", ["1.0", "1.1", "2.0"])
    publish(registry, "bystander", lambda version: "", ["1.0"])
    top(registry, "import other\nfrom base import old\nother.call(way=1)\n", ["base", "other", "bystander"])
    project.lock("pip: [top, 'Base>=1.2']\n")
    publish(registry, "bystander", lambda version: "", ["2.0"])
    assert bounds(project) == ["base<1.6", "other<2"]
    assert "pip: [top, 'Base>=1.2,<1.6', 'other<2']" in recipe_text(project)
    assert project.versions()["bystander"] == "pip 1.0"


def test_a_bound_that_a_later_one_makes_needless_is_dropped(project, registry):
    publish(registry, "base", drops_after((1, 5)), ["1.5", "2.0"])
    publish(registry, "other", drops_after((1, 0)), ["1.0"], requires=["base<2"])
    publish(registry, "other", drops_after((1, 0)), ["2.0"])
    top(registry, "from base import old\nfrom other import old\n", ["base", "other"])
    project.recipe("pip: [top]\n")
    assert bounds(project) == ["other<2"]


def test_the_newest_release_that_works_is_locked_even_if_it_moves_another_pin(project, registry):
    publish(registry, "base", drops_after((1, 5)), ["1.0", "1.6"], requires=["other"])
    publish(registry, "base", drops_after((1, 5)), ["1.5"], requires=["other<2"])
    publish(registry, "other", lambda version: "", ["1.0", "2.0"])
    top(registry, "from base import old\n")
    project.recipe("pip: [top]\n")
    assert bounds(project) == ["base<1.6"]
    assert project.versions() == {"top": "pip 1.0", "base": "pip 1.5", "other": "pip 1.0"}


def test_a_newer_release_gives_a_lower_bound(project, registry):
    publish(registry, "base", lambda version: "", ["1.0", "1.1"])
    top(registry, "import base\nbase.new\n")
    project.lock("pip: [top]\n")
    publish(registry, "base", lambda version: "new = 1" * (version >= (1, 4)), ["1.2", "1.3", "1.4", "1.5", "2.0"])
    assert bounds(project) == ["base>=1.4"]


def test_a_check_that_prints_no_traceback(project, registry, tmp_path):
    publish(registry, "base", drops_after((1, 5)), ["1.4", "1.5", "1.6"])
    top(registry, "import base\nworks = hasattr(base, 'old')\n")
    project.write("check.py", "import sys, top\nsys.exit(not top.works)\n")
    project.recipe("pip: [top]\nvariables: {SCRIPT: check.py}\n")
    assert bounds(project, "--check", 'test -d recipes && python "$SCRIPT"', "--prefix", tmp_path / "env") == [
        "base<1.6"
    ]
    assert (tmp_path / "env/bin/python").exists() and not project.prefix.exists()


@pytest.mark.parametrize("fault", ["import time; time.sleep(600)", "import os; os.kill(os.getpid(), 11)"])
def test_a_hang_or_crash_in_a_recipes_check(project, registry, fault):
    publish(registry, "base", lambda version: f"def work():\n {fault if version > (1, 5) else 'pass'}", ["1.5", "1.6"])
    publish(registry, "aside", lambda version: "", ["1.0", "2.0"])
    top(registry, "from base import work", ["aside", "base"])
    project.recipe("pip: [top]\nchecks: ['python -c \"import top; top.work()\" && true']\n")
    result = project("fix", "--timeout", "3", "--json").json
    # One trial: the stack named the package.
    assert (result["bounds"][0]["name"], result["trials"]) == ("base", 1)


def test_a_package_of_the_conda_half(project, registry):
    for version in ("1.4", "1.5", "1.6", "2.0"):
        registry.conda_python("py-base", version, dist="base")
    top(registry, "import base\nassert base.version < '1.6'\n")
    registry.conda_python("lib", "1.0", ["py-base"])
    project.create("conda: [lib]\npip: [top]\n")
    # This leaves a compiled file, and the releases' modules all have one size and time.
    assert project.python("import base; print(base.version)") == "2.0"
    project("fix")
    assert project.python("import base; print(base.version)") == "1.5"
    assert "conda: [lib, py-base<1.6]" in recipe_text(project) and project.versions()["py-base"] == "conda 1.5"


def test_an_undeclared_setuptools_is_added_at_a_release_that_has_the_module(project, registry):
    for version in ("80.0", "81.0", "82.0"):
        files = {"setuptools.py": ""} | ({"pkg_resources/__init__.py": ""} if version < "82" else {})
        registry.wheel("setuptools", version, files=files)
    top(registry, "import pkg_resources\n", [])
    project.recipe("pip: [top]\nunpinned: newest\n")
    assert bounds(project) == ["setuptools<82"]


def test_no_package_is_installed_by_the_name_of_a_module(project, registry):
    publish(registry, "lookalike", lambda version: "", ["1.0"])
    top(registry, "import lookalike\n", [])
    project.recipe("pip: [top]\n")
    assert "hint: no package here has the module `lookalike`" in project("fix", code=1).err
    assert not any("lookalike" in path for path in registry.requests)


def test_a_module_that_an_earlier_release_had(project, registry):
    registry.wheel("base", "1.0", files={"base.py": "", "compat.py": ""})
    registry.wheel("base", "2.0")
    top(registry, "import compat\n")
    project.recipe("pip: [top]\n")
    assert bounds(project) == ["base<2"]


def test_the_search_comes_back_from_a_suspect_that_only_fails_differently(project, registry):
    publish(registry, "base", drops_after((1, 0)), ["1.0", "2.0"])
    publish(registry, "middle", lambda version: "", ["1.0", "1.1"])
    publish(
        registry, "middle", lambda version: "import base\ndef work(): assert 'old' in vars(base)", ["2.0"], ["base"]
    )
    top(registry, "import middle\nmiddle.work()\n", ["middle"])
    project.recipe("pip: [top]\n")
    result = project("fix")
    assert "middle 1.1: `import top` fails" in result.err and "pip: [top, base<2]" in recipe_text(project)


def test_no_release_from_after_as_of_is_tried(project, registry):
    publish(registry, "base", lambda version: "", ["1.0", "2.0"])
    publish(registry, "base", lambda version: "new = 1", ["3.0"], upload_time="2025-01-01T00:00:00Z")
    top(registry, "from base import new\n")
    project.recipe("as-of: 2024-06-01\npip: [top]\n")
    assert "tried base 1.0\n" in project("fix", code=1).err


def test_a_missing_system_library_is_added_from_conda(project, registry):
    registry.conda("libgl", "1.0", files={"lib/libGL.so.1": ""})
    message = "libGL.so.1: cannot open shared object file: No such file or directory"
    code = f"import os, sys\nif not os.path.exists(sys.prefix + '/lib/libGL.so.1'): raise ImportError({message!r})\n"
    top(registry, code, [])
    project.recipe("pip: [top]\n")
    assert bounds(project) == ["libgl"]


def test_the_api(broken):
    workspace = Workspace(broken.root)
    with pytest.raises(InputError, match="above 0"):
        workspace.fix(trials=0)
    with pytest.raises(EnvgenError, match="budget"):
        workspace.fix(minutes=1e-9)
    result = workspace.fix()
    assert result.written and [(each.name, each.manager, each.versions) for each in result.bounds] == [
        ("base", "pip", "<1.6")
    ]


def older_python(registry, version, module=""):
    """This Python again, under an older number."""
    real = os.path.realpath(sys._base_executable)
    files = {"bin/python": f'#!/bin/bash\nexec -a "$0" "{real}" "$@"\n', f"{SITE}/{module or 'other'}.py": ""}
    registry.conda("python", version, files=files | {"pyvenv.cfg": f"home = {os.path.dirname(real)}\n"})


def test_an_older_python_where_the_recipe_leaves_it_open(project, registry):
    older_python(registry, "3.9.1")
    older_python(registry, "3.8.1", "dummy_threading")
    check = "checks: [python -c 'import dummy_threading']\n"
    project.recipe(f"python: '>=3.9'\n{check}")
    assert "no bound was found" in project("fix", code=1).err
    project.recipe(f"python: '>=3.7'\n{check}")
    assert project("fix", "--json").json["trials"] == 1
    assert recipe_text(project).startswith("python: '>=3.7,<3.9'  # with python ")
    assert project.solution().python.version == "3.8.1"


def test_a_release_that_needs_an_older_python(project, registry):
    older_python(registry, "3.9.1")
    registry.conda("tool", "1.0", ["python <3.10"], files={"bin/tool": "#!/bin/sh\n"})
    registry.conda("tool", "2.0", ["python"], files={"bin/tool": "#!/bin/sh\nexit 1\n"})
    project.recipe("conda: [tool]\n")
    result = project("fix", "--check", "tool")
    assert "tool 1.0 on Python 3.9: passes" in result.err
    # This trial is on Python 3.9 too: only the line in the recipe is gone.
    assert "without writing python<3.10: passes" in result.err
    assert recipe_text(project).endswith("conda: [tool<2]\n") and project.solution().python.version == "3.9.1"


def test_a_release_whose_dependency_needs_an_older_python_is_not_passed_over(project, registry):
    older_python(registry, "3.8.1")
    older_python(registry, "3.9.1")
    works = {"bin/tool": "#!/bin/sh\n"}
    registry.conda("helper", "1.0", ["python <3.10"])
    registry.conda("tool", "1.0", ["python <3.9"], files=works)
    registry.conda("tool", "1.1", ["python >=3.9", "helper"], files=works)
    registry.conda("tool", "2.0", ["python"], files={"bin/tool": "#!/bin/sh\nexit 1\n"})
    project.recipe("conda: [tool]\n")
    project("fix", "--check", "tool")
    assert recipe_text(project).endswith("conda: [tool<2]\n") and project.versions()["tool"] == "conda 1.1"


CATALOG = f"""
name: zebra
title: Zebra
source: Made up.
distributions:
- {{name: zebra, gpu: [">=0"]}}
gpu-platforms: {{linux-64: ">=0"}}
builds:
  eleven: {{cuda: "11.2"}}
releases:
- {{version: "1.0", python: {SERIES}-{SERIES}, date: 2021-01-01, builds: [eleven]}}
"""


PROBE = """
def describe():
    return {"gpu_build": True}

def train(folder, arrays):
    import base
    return {"first": 2, "last": base.old, "drift": 0}
"""


def test_a_frameworks_check(broken, registry, extended):
    extended("frameworks/zebra/catalog.yml", CATALOG)
    extended("frameworks/zebra/probe.py", PROBE)
    top(registry, "", name="zebra")
    registry.conda("cudatoolkit", "11.2.2")
    broken.recipe("pip: [zebra]\n")
    broken.spawn("fix")
    assert "# with base 1.6, the check `zebra training` fails: AttributeError" in recipe_text(broken)


@pytest.mark.parametrize("files", [{"notes.txt": ""}, {"helper.py": ""}])
def test_a_release_without_the_module_is_no_cure(project, registry, files):
    registry.wheel("top", "0.0.1", files=files, **DAY)
    registry.wheel("top", "2.0", files={"top.py": "1 / 0", "helper.py": ""}, **DAY)
    project.recipe("pip: [top]\n")
    error = project("fix", code=1).err
    assert "top 0.0.1: `import top` fails: ModuleNotFoundError" in error and recipe_text(project) == "pip: [top]\n"


def test_the_side_modules_of_a_bounded_dependency_do_not_count(project, registry):
    for version, code in (("1.5", "old = 1"), ("1.6", "")):
        registry.wheel("base", version, files={"base.py": code, "base_win.py": "from ctypes import windll"}, **DAY)
    top(registry, "from base import old\n")
    project.recipe("pip: [top]\n")
    assert bounds(project) == ["base<1.6"]


def test_a_conda_bound_leaves_out_the_prereleases_of_the_release_that_fails(project, registry):
    for version in ("1.5", "1.6.0rc1", "1.6.0"):
        registry.conda_python("base", version)
    top(registry, "import base\nassert base.version == '1.5'\n")
    project.recipe("conda: [base]\npip: [top]\n")
    assert bounds(project) == ["base<1.6.0a0"]
    project("lock", "--update-all")
    assert project.versions()["base"] == "conda 1.5"


def test_a_fault_that_has_been_mended_since_brings_no_downgrade(project, registry):
    publish(registry, "base", drops_after((1, 5)), ["1.5", "1.6"])
    top(registry, "from base import old\n")
    project.lock("pip: [top]\n")
    publish(registry, "base", lambda version: "old = 1", ["1.6.1", "2.0"])
    assert bounds(project) == ["base>=1.6.1"]
    assert project.versions()["base"] == "pip 2.0"


@pytest.mark.parametrize(
    ("sdists", "unfit", "bound"), [(["1.2"], ["1.0", "1.1"], "base<1.3"), (["1.0", "1.1"], ["1.2"], "base<1.2")]
)
def test_wheels_that_do_not_fit_rule_out_no_sdist(project, registry, sdists, unfit, bound):
    for version in sdists:
        registry.sdist("base", version, extra_files={"base.py": "old = 1\n"}, **DAY)
    for version in (*unfit, "1.3", "1.4", "1.5"):
        registry.wheel("base", version, ["other<1"] if version in unfit else [], files={"base.py": ""}, **DAY)
    registry.wheel("other", "0.5", **DAY)
    registry.wheel("other", "1.0", **DAY)
    top(registry, "from base import old\n", ["base", "other>=1"])
    project.recipe("pip: [top]\n")
    project("fix")
    assert bound in recipe_text(project)
