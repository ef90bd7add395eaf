"""`envgen revive` on small dated repositories, with the real solvers and installers."""

import json

import pytest
from old_repository import OldRepository, checks, entries, notes

from envgen import InputError, Workspace

TRAIN = "import charts\ncharts.draw(colour=1)\n"
DRAWS = "def draw(colour): pass\n"


@pytest.fixture
def old(project, registry):
    return OldRepository(project, registry)


@pytest.fixture
def charts(old):
    old.release("charts", "1.0", "2023-01-01", DRAWS)
    old.release("charts", "2.0", "2024-01-01", "def draw(color): pass\n")
    old.release("charts", "3.0", "2025-01-01")
    return old


def test_an_undeclared_import_gets_the_release_of_its_day_and_the_code_runs(charts, project):
    charts.history("2023-06-01", {"src/lab/__init__.py": TRAIN, "tools/use.py": "import lab\n"})
    charts.commit("2025-06-01", {"README.md": "Archived.\n"})
    result = project("revive", "--cuda", "none")
    assert "Dated 2023-06-01: the last commit to code (certainty: high)" in result.out
    assert "guessed     charts (src/lab/__init__.py:1)" in result.out
    assert "project is ready" in result.out
    assert "- charts  # guessed: the code imports charts" in (project.root / "recipes/project.yml").read_text()
    project.spawn("run", "--", "python", "tools/use.py")
    assert project.git("status", "--porcelain", "--", ":!*.pyc").split() == ["??", "locks/", "??", "recipes/"]
    project("lock", "--check")
    project("remove")
    project("restore")
    project("verify")


def test_a_second_run_overwrites_nothing(charts, project):
    charts.history("2023-06-01", {"train.py": TRAIN})
    project.recipe("pip: [mine]\n")
    assert "exists already" in project("revive", "--name", "app", code=2).err
    assert project.files("recipes") == {"recipes/app.yml": b"pip: [mine]\n"}


def test_a_dry_run_prints_the_recipe_and_neither_writes_nor_runs(charts, project):
    marks = "import pathlib; pathlib.Path(%r).touch()\n" % str(project.root / "ran")  # noqa: UP031
    setup = marks + "from setuptools import setup\nsetup(name='lab', ext_modules=[], install_requires=['charts'])\n"
    charts.history("2023-06-01", {"train.py": marks + TRAIN, "setup.py": setup, "requirements.txt": "-e .\ncharts\n"})
    before = sorted(project.root.iterdir())
    result = project("revive", "--dry-run")
    assert sorted(project.root.iterdir()) == before
    assert result.out.startswith("description:")
    assert "- charts\n- -e .\n" in result.out
    assert "won         requirements.txt" in result.err


def test_the_default_check_runs_none_of_the_code(charts, project):
    charts.history(
        "2023-06-01", {"train.py": f"open({str(project.root / 'ran')!r}, 'w')\n" + TRAIN, "use.py": "import train"}
    )
    assert charts.revive()["ok"]
    assert not (project.root / "ran").exists()


def test_a_keyword_that_is_gone_sends_the_search_to_the_declarations_date(charts):
    charts.commit("2023-03-01", {"train.py": TRAIN, "requirements.txt": "charts\n"})
    charts.commit("2024-11-01", {"train.py": TRAIN + "# A comment.\n"})
    result = charts.revive()
    assert (result["as_of"], charts.installed("charts")) == ("2023-03-01", "1.0")
    assert "charts.draw() got an unexpected keyword argument 'colour'" in result["attempts"][0]
    assert [status for status, _ in checks(result)] == ["ok"]


def test_earlier_dates_are_tried_and_only_a_changed_lock_is_installed(charts):
    charts.history("2024-11-01", {"train.py": TRAIN})
    result = charts.revive()
    assert (result["as_of"], charts.installed("charts")) == ("2023-11-02", "1.0")
    assert "not installed" in result["attempts"][1]


def test_code_that_was_written_for_the_next_release_gets_it(charts):
    charts.history("2023-10-01", {"train.py": "import charts\ncharts.draw(color=1)\n"})
    charts.revive()
    assert charts.installed("charts") == "2.0"


def test_a_given_date_stays_and_fix_finds_the_bound(charts, project):
    charts.write({"train.py": TRAIN, "requirements.txt": "charts\n"})
    result = charts.revive("--as-of", "2025-02-01")
    assert (result["as_of"], result["certainty"], charts.installed("charts")) == ("2025-02-01", "given", "1.0")
    assert "charts<2" in entries(result)
    assert str(project.root.parent) not in result["text"]
    project("lock", "--check")


def test_the_users_command_decides_too(old):
    old.release("maths", "1.0", "2023-01-01", "def half(n): return n // 2\n")
    old.release("maths", "2.0", "2024-01-01", "def half(n): return n / 2\n")
    old.history("2024-03-01", {"train.py": "import maths\nassert maths.half(3) == 1\n"})
    result = old.revive("--check", "python train.py")
    assert (old.installed("maths"), checks(result, "check")) == ("1.0", [("ok", "`python train.py`")])


def test_a_command_that_cannot_run_stops_at_once(charts, project):
    charts.history("2023-06-01", {"train.py": TRAIN})
    assert "cannot be run" in project("revive", "--check", "python trian.py", code=2).err
    assert not project.files("recipes")


def test_a_bots_bump_is_undone_where_the_check_fails(charts):
    charts.history("2023-06-01", {"train.py": TRAIN, "requirements.txt": "charts==1.0\n"})
    charts.commit("2025-06-01", {"requirements.txt": "charts==3.0\n"}, author="dependabot[bot]")
    assert "charts==1.0" in entries(charts.revive())


def test_a_pin_that_lacks_what_the_code_uses_gives_way(charts):
    charts.history("2023-06-01", {"train.py": TRAIN, "requirements.txt": "charts==3.0\n"})
    assert notes(charts.revive(), "changed") == ["charts==3.0 -> charts"]
    assert charts.installed("charts") == "1.0"


def test_what_a_package_needs_without_saying_so_is_added(old):
    old.release("charts", "1.0", "2023-01-01", "import colours\n" + DRAWS)
    old.release("colours", "1.0", "2023-01-01")
    old.history("2023-06-01", {"train.py": TRAIN})
    assert notes(old.revive(), "guessed")[:2] == ["charts", "colours"]


@pytest.mark.parametrize(
    ("package", "version", "module", "needed", "good", "bad"),
    [
        ("librosa", "0.7.2", "librosa", "numba", "0.49", "0.51"),
        ("tensorboardx", "2.1", "tensorboardX", "protobuf", "3.20.1", "4.21"),
    ],
)
def test_an_unstated_bound_holds_where_a_later_pin_takes_the_lock_past_the_date(
    old, package, version, module, needed, good, bad
):
    old.release("six", "1.0", "2023-01-01")
    old.release(package, version, "2023-01-01", f"from {needed} import early\n", module, requires=[needed])
    old.release(needed, "0.1", "2023-01-01", "early = 1\n")
    old.release(needed, good, "2024-01-01", "early = 1\n")
    old.release(needed, bad, "2024-02-01")
    old.release("late", "1.0", "2024-03-01", requires=[f"{needed}>={good}"])
    old.history("2023-06-01", {"train.py": f"import {module}\n", "requirements.txt": f"{package}\nlate==1.0\n"})
    result = old.revive()
    assert (result["as_of"], old.installed(needed)) == ("2023-06-01", good)
    assert len(result["attempts"]) == 2
    assert result["attempts"][1].startswith(f"with {needed}<")


def test_a_pin_is_not_given_up_for_an_unstated_bound_that_cures_nothing(old):
    old.release("six", "1.0", "2023-01-01")
    old.release("tensorboardx", "2.1", "2023-01-01", "import protobuf\n", "tensorboardX", requires=["protobuf"])
    old.release("protobuf", "3.20.1", "2023-01-01")
    old.release("protobuf", "4.21", "2024-02-01")
    old.release("late", "0.5", "2023-01-01", requires=["protobuf"])
    old.release("late", "1.0", "2024-03-01", requires=["protobuf>=4"])
    old.release("charts", "1.0", "2023-01-01")
    files = {"train.py": "import tensorboardX, late\n" * 20, "examples/demo.py": "import charts\ncharts.gone\n"}
    old.history("2023-06-01", files | {"requirements.txt": "tensorboardx\nlate==1.0\ncharts\n"})
    assert old.revive()["attempts"][1].startswith("with protobuf<")
    assert (old.installed("late"), old.installed("protobuf")) == ("1.0", "4.21")


def test_a_module_that_a_dependency_was_expected_to_bring_is_added_where_the_lock_lacks_it(old):
    old.release("colours", "1.0", "2023-01-01")
    old.release("charts", "1.0", "2023-01-01", requires=["colours"])
    old.release("charts", "2.0", "2024-02-01")
    old.release("late", "1.0", "2024-03-01", requires=["charts>=2"])
    old.history("2023-06-01", {"train.py": "import charts, colours, late\n", "requirements.txt": "charts\nlate==1.0\n"})
    assert old.revive()["attempts"][1].startswith("with colours")
    assert (old.installed("late"), old.installed("colours")) == ("1.0", "1.0")


def test_a_module_without_a_package_fails_only_if_much_of_the_code_needs_it(charts, project):
    charts.history("2023-06-01", {"train.py": TRAIN * 9, "convert.py": "import nowhere\n"})
    [(status, detail)] = checks(charts.revive())
    assert status == "warn"
    assert "convert.py:1 imports nowhere" in detail
    charts.write({"train.py": TRAIN * 9 + "import convert\n"})
    result = project("revive", "--name", "other", code=1)
    assert "the best environment that was found is in .envgen/other" in result.err
    assert "#   nowhere  (" in (project.root / "recipes/other.yml").read_text()


def test_a_guessed_sdist_is_built_only_with_consent(old, project, registry):
    code = f"open({str(project.root.parent / 'built')!r}, 'w')"
    registry.sdist("charts", "1.0", code=code, extra_files={"charts.py": ""}, upload_time="2023-01-01T00:00:00Z")
    old.history("2023-06-01", {"train.py": "import charts\n"})
    assert "--build charts" in json.dumps(old.revive(code=1))
    assert not (project.root.parent / "built").exists()
    project("revive", "--name", "other", "--build", "charts")
    assert (project.root.parent / "built").exists()


def test_a_declared_package_that_nothing_uses_need_not_import(charts, project):
    charts.release("editor", "1.0", "2023-01-01", "raise RuntimeError('broken')\n")
    charts.history("2023-06-01", {"train.py": TRAIN, "requirements.txt": "charts\neditor==1.0\n"})
    assert notes(charts.revive(), "unchecked") == ["editor"]
    project("verify")


def test_a_crash_in_one_module_does_not_hide_the_others(charts):
    charts.release("fastdraw", "1.0", "2023-01-01", "def f(): pass\nimport os; os.abort()\n")
    charts.history("2023-06-01", {"train.py": TRAIN * 9, "demo/a.py": "import fastdraw\nfastdraw.f()\n"})
    [(status, detail)] = checks(charts.revive())
    assert (status, "killed by SIGABRT" in detail) == ("warn", True)


def test_python_2_gets_a_plain_statement(old, project):
    old.write({"train.py": "import model\nprint 'hello'\n", "model.py": "import cPickle\n"})
    assert "runs only on Python 2" in project("revive", code=1).err
    assert not (project.root / "recipes").exists()


def test_the_recipe_may_be_kept_outside_the_repository(charts, project):
    charts.write({"clone/lab.py": TRAIN})
    result = Workspace(project.root).revive(project.root / "clone", as_of="2023-06-01")
    assert (result.ok, result.recipe) == (True, project.root / "recipes/clone.yml")
    assert project.python("import lab; print(lab.charts.__version__)", "clone") == "1.0"
    assert [path.name for path in (project.root / "clone").glob("*.*")] == ["lab.py"]


@pytest.mark.parametrize(
    "options", [{"as_of": "soon"}, {"cuda": "yes"}, {"name": "../x"}, {"minutes": 0}, {"check": " "}, {}]
)
def test_bad_input_is_refused(project, options):
    if options:
        project.write("train.py", "")
    with pytest.raises(InputError):
        Workspace(project.root).revive(**options)
    assert not (project.root / "recipes").exists()


def test_a_guess_that_is_too_late_for_the_code_sends_the_search_to_earlier_dates(charts):
    charts.commit("2025-06-01", {"train.py": TRAIN})
    result = charts.revive()
    assert "No module named 'charts'" in result["attempts"][0]
    assert charts.installed("charts") == "1.0"


def test_a_given_date_does_not_admit_a_project_that_is_younger_than_the_code(old):
    old.release("labutil", "1.0", "2025-01-01")
    old.history("2023-06-01", {"train.py": "import labutil\n"})
    assert notes(old.draft("--as-of", "2025-06-01"), "unavailable") == ["labutil"]


def test_a_history_that_git_refuses_or_lacks_is_reported(charts, project):
    charts.history("2023-06-01", {"train.py": TRAIN})
    project.git("clone", "-q", "--depth", "1", project.root.as_uri(), "shallow")
    assert "git fetch --unshallow" in project("revive", "shallow", "--dry-run").err
    project.write(".git/config", "[broken")
    assert "the history cannot be read" in project("revive", "--dry-run", "--as-of", "2023-06-01").err


def test_a_package_that_hides_the_repositorys_own_is_reported(charts):
    own = {"charts/__init__.py": "def mine(): pass\n", "bin/train.py": "import charts\ncharts.mine()\n"}
    charts.history("2023-06-01", {**own, "requirements.txt": "charts\n"})
    assert ("warn", "bin/train.py imports charts, and an installed package hides the repository's own") in checks(
        charts.revive()
    )


def test_a_file_that_the_check_changes_is_reported(charts, project):
    charts.history("2023-06-01", {"train.py": TRAIN, "version.txt": "1"})
    assert "has changed version.txt" in project("revive", "--check", "echo 22 > version.txt").err


def test_names_of_python_2_and_broken_statements_are_reported(old, project):
    guarded = "try:\n    text = unicode\nexcept NameError:\n    text = str\nfrom six.moves import input as raw_input\n"
    old.write(
        {"train.py": "for i in xrange(3): pass\n", "util.py": guarded + "raw_input()\n", "bad.py": "import a b\n"}
    )
    said = project("revive", "--dry-run", "--as-of", "2023-06-01").err
    assert "where it reaches one: xrange (train.py:1)\n" in said
    assert "passed over at bad.py:1" in said


def test_scripts_without_a_suffix_are_read_and_installed_packages_are_not(charts):
    installed = {"lib/old-1.0.dist-info/RECORD": "", "lib/old.py": "print 'x'\n" * 99}
    charts.history(
        "2023-06-01", {"bin/train": "#!/usr/bin/env python3\n" + TRAIN, "LICENSE": "import x\n", **installed}
    )
    assert entries(charts.draft())[:2] == ["--only-binary charts", "charts"]


def test_a_file_name_that_is_not_text_reaches_neither_the_recipe_nor_the_terminal(charts, project):
    charts.write({"train.py": TRAIN, "requirements-caf\udce9\x1b[2J.txt": "charts\n"})
    assert "won         requirements-caf[2J.txt" in project("revive", "--as-of", "2023-06-01").out


def test_nothing_is_written_through_a_link_that_leaves_the_project(charts, project, tmp_path):
    charts.write({"train.py": TRAIN})
    (project.root / "recipes").symlink_to(tmp_path)
    assert "is not a folder in the project" in project("revive", code=2).err


def test_a_fault_that_no_date_cures_is_no_reason_to_move_for_the_tests(charts):
    charts.history("2025-06-01", {"train.py": "import charts\ncharts.typo\n", "tests/test_a.py": TRAIN})
    charts.write({"requirements.txt": "charts\n"})
    assert charts.revive(code=1)["as_of"] == "2025-06-01"


def test_a_pin_that_does_not_import_gives_way_even_for_a_small_part_of_the_code(charts):
    charts.release("loader", "1.0", "2023-01-01", "raise RuntimeError('not on this Python')\n")
    charts.release("loader", "1.1", "2023-02-01")
    files = {"train.py": TRAIN * 9, "data.py": "import loader\n", "requirements.txt": "charts\nloader==1.0\n"}
    charts.history("2023-06-01", files)
    assert notes(charts.revive(), "changed") == ["loader==1.0 -> loader"]


def test_a_framework_whose_conda_build_does_not_import_comes_from_pip(old, registry):
    old.release("torchtext", "1.0", "2023-01-01")
    files = {"site-packages/torchtext.py": "raise ImportError('undefined symbol')\n"}
    registry.conda("torchtext", "1.0", ["python"], files, noarch="python", timestamp=1672531200000)
    old.history("2023-06-01", {"train.py": "import torchtext\n", "environment.yml": "dependencies: [torchtext]\n"})
    assert notes(old.revive(), "moved") == ["torchtext"]
    assert old.installed("torchtext") == "1.0"


def test_a_line_that_moves_to_pip_unchanged_is_named_once(charts):
    charts.history("2023-06-01", {"train.py": TRAIN, "environment.yml": "dependencies: [charts==1.0]\n"})
    result = charts.revive()
    assert notes(result, "moved") == ["charts==1.0"]
    assert "- charts==1.0  # the channel lacks it" in result["text"]


def test_a_package_that_needs_its_makers_own_files_is_no_reason_to_search(old):
    old.release("robots", "1.0", "2023-01-01", "raise Exception('You appear to be missing MuJoCo.')\n")
    old.history("2023-06-01", {"train.py": "import robots\n"})
    result = old.revive()
    assert (len(result["attempts"]), checks(result)[-1][0]) == (1, "skipped")


def test_a_failure_to_lock_names_the_line_of_the_recipe(charts):
    charts.release("top", "1.0", "2023-01-01", requires=["charts<1"])
    charts.write({"train.py": "import top\n", "requirements.txt": "top\n"})
    result = charts.draft("--as-of", "2023-06-01", code=1)
    assert f"(draft):{result['text'].splitlines().index('- top') + 1}\n" in result["failure"]


def test_a_system_library_that_a_wheel_lacks_is_added(old, registry):
    needs = "if not os.path.exists(sys.prefix + '/share/libgl.txt'):\n    raise ImportError(MESSAGE)\n"
    message = "libGL.so.1: cannot open shared object file: No such file or directory"
    old.release("viewer", "1.0", "2023-01-01", f"import os, sys\nMESSAGE = {message!r}\n{needs}")
    registry.conda("libgl", "1.7")
    old.history("2023-06-01", {"train.py": "import viewer\n"})
    assert "libgl==1.7" in entries(old.revive())
