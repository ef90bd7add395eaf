"""Warnings of an environment that is behind, `--sync`, default groups, and `run` without `--`."""

import os
import shutil
import subprocess
import sys

import pytest
from conftest import Project

from envgen import Workspace

GROUPS = "pip: [tool]\ngroups: {dev: {pip: [tester]}}\n"
IMPORT = ("python", "-c", "import extra; print(extra.version)")


@pytest.fixture
def lab(project, registry):
    for name in ("tool", "tester", "extra"):
        registry.wheel(name, "1.0")
    project.create(GROUPS)
    return project


def test_run_warns_in_one_line_of_what_is_behind_and_sync_mends_it(lab):
    lab("restore", "--group", "dev")
    assert lab.spawn("run", "true").err == ""
    lab.recipe(GROUPS.replace("[tool]", "[tool, extra]"))
    for _ in ("read", "remembered"):
        (line,) = lab.spawn("run", "true").err.splitlines()
        assert "`extra` (recipes/app.yml:1) is not in the lock" in line
    lab("lock")
    (line,) = lab.spawn("run", "true").err.splitlines()
    assert "`envgen restore app --group dev` or --sync" in line
    assert lab.spawn("run", "--sync", *IMPORT).out == "1.0\n"
    assert lab.python("import tester; print('kept')") == "kept"
    assert lab.spawn("run", "--sync", "true").err == ""


def test_auto_sync_locks_and_makes_the_environment_and_leaves_the_streams_to_the_command(project, registry):
    registry.wheel("extra", "1.0")
    project.recipe("auto-sync: true\n")
    assert project.spawn("run", "cat", stdin="mine").out == "mine"
    project.recipe("auto-sync: true\npip: [extra]\n")
    assert "is not in the lock" in project.spawn("run", "--no-sync", *IMPORT, code=1).err
    done = project.spawn("run", *IMPORT)
    assert (done.out, "+ extra 1.0" in done.err) == ("1.0\n", True)
    project.recipe("auto-sync: true\npip: [missing]\n")
    assert project.spawn("run", "echo", "ran", code=1).out == ""


def test_a_recipe_or_lock_that_cannot_be_read_does_not_stop_run(lab):
    lab.recipe("pip: [")
    assert "not valid YAML" in lab.spawn("run", "true").err
    lab.recipe(GROUPS)
    lab.lock_file.write_text("<<<<<<< ours\n")
    assert len(lab.spawn("run", "true").err.splitlines()) == 1


def test_the_check_reads_neither_file_twice(lab):
    lab.recipe("pip: [extra]\n")
    script = "import sys, envgen; envgen.Workspace().environment(); print('yaml' in sys.modules)"
    said = [subprocess.check_output([sys.executable, "-c", script], cwd=lab.root, text=True) for _ in range(2)]
    assert said == ["True\n", "False\n"]


def test_a_word_that_names_no_environment_starts_the_command(lab, tmp_path):
    assert lab.spawn("run", "echo", "-x", "--sync", "--", "-p", "app").out == "-x --sync -- -p app\n"
    assert lab.spawn("run", "echo", "a", "--", "b").out == "a -- b\n"
    assert lab.spawn("run", "app", "--no-sync", "echo", "a").out == "a\n"
    assert lab.spawn("run", "label", "--prefix", lab.prefix, "echo", "a").out == "a\n"
    assert lab.spawn("run", "--prefix", lab.prefix, "label", "echo", "a").out == "a\n"
    assert lab.spawn("run", "--prefix", lab.prefix, "test", "echo", "a").out == "a\n"
    assert lab.spawn("run", "-n", "app", "echo", "app", "--", "a").out == "app -- a\n"
    assert "did you mean `app`" in lab.spawn("run", "apps", "echo", code=1).err
    assert "no environment" in lab.spawn("run", "echo", "--", "a", code=1).err
    lab.spawn("run", "no-such-program", code=127)
    lab.recipe("", "other")
    lab("lock", "other")
    assert "name one: app, other" in lab.spawn("run", "echo", "a", code=2).err


def test_restore_says_which_group_it_removes_and_keeps_the_default_ones(lab):
    lab("restore", "--group", "dev")
    assert "removed 1 package (tester) of the group dev" in lab("restore").err
    lab.recipe(GROUPS + "default-groups: [dev]\nauto-sync: false\n")
    lab("lock", "--check")
    assert "1 added" in lab("restore").out
    assert "already up to date" in lab("restore").out
    assert "1 removed" in lab("restore", "--no-default-groups").out
    assert Workspace(lab.root).environment(sync=True).changes.added == ("tester",)
    lab.recipe(GROUPS + "default-groups: [deev]\n")
    assert "cannot be read" in lab("restore").err
    assert lab.python("import tester; print('kept')") == "kept"
    assert "did you mean `dev`" in lab("lock", code=2).err


def test_a_variable_names_the_root_and_the_prefix_only_under_expand(project, tmp_path):
    prefix = tmp_path / "env"
    root = "${ENVGEN_PROJECT_ROOT}"
    project.recipe(f"variables:\n  A: {root}\n  B: {{expand: '{root}/data:$CONDA_PREFIX:$$5'}}\n")
    project("create", "--prefix", prefix)
    show = ("python", "-c", "import os; print(os.environ['A'], os.environ['B'])")
    assert project.spawn("run", "-p", prefix, *show).out == f"{root} {project.root}/data:{prefix}:$5\n"
    assert str(tmp_path) not in project.lock_file.read_text()
    moved = Project(shutil.move(project.root, tmp_path / "it's $(here)"))
    assert "another path" in moved.spawn("run", "-p", prefix, "true").err
    moved("restore", "-p", prefix)
    assert f"{moved.root}/data" in subprocess.check_output([prefix / "bin/python", *show[1:]], env={}, text=True)
    assert f"{moved.root}/data" in moved.spawn("run", "-p", prefix, *show).out
    assert "`$HOME` cannot be expanded" in moved.lock("variables: {B: {expand: $HOME}}\n", code=2).err


def test_auto_sync_leaves_another_projects_environment_alone(lab, tmp_path):
    mine = Project(tmp_path / "mine")
    mine.lock("auto-sync: true\n")
    assert "warning" in mine.spawn("run", "-p", lab.prefix, "--", "python", "-c", "import tool").err
    mine("restore", "-p", tmp_path / "own")
    mine.recipe("auto-sync: true\npip: [extra]\n")
    assert mine.spawn("run", "-p", tmp_path / "own", "--", *IMPORT).out == "1.0\n"


def test_a_plain_run_does_not_load_the_command_line(lab):
    profiled = os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
    for start in (
        "run",
        "run --",
        "run app",
        "run app --",
        "run -n app",
        "run --sync --name=app --",
        "run app --no-sync -p .envgen/app",
        "-C . run --prefix .envgen/app --",
    ):
        done = lab.spawn(*start.split(), "echo", "app", "--sync", env=profiled)
        assert ("envgen.workspace" in done.err, "click" in done.err, done.out) == (False, False, "app --sync\n"), start


@pytest.mark.parametrize("cure", [["restore"], ["run", "--sync", "true"]])
def test_no_other_python_runs_in_place_of_one_that_is_gone(lab, cure):
    lab.spawn("run", "true")
    (lab.prefix / "bin/python").unlink()
    assert "is gone" in lab.spawn("run", "python", "-c", "pass", code=1).err
    lab.spawn(*cure)
    assert lab.spawn("run", "python", "-c", "import sys; print(sys.prefix)").out == f"{lab.prefix}\n"


def test_a_command_that_cannot_start_is_one_line_and_the_shells_status(lab):
    lab.write("train.py", "")
    lab.write(lab.prefix / "bin/plain", "")
    environment = Workspace(lab.root).environment()
    for word, status, why in (
        ("nosuch", 127, "is not a program in the environment or on PATH"),
        ("cd", 127, "is not a program in the environment or on PATH"),
        ("train.py", 127, "is not a program in the environment or on PATH; give its interpreter first"),
        ("./nosuch", 127, "does not exist"),
        ("./train.py", 126, "is not executable"),
        ("plain", 126, "is not executable"),
        ("./recipes", 126, "is a folder"),
    ):
        done = environment.run([word], cwd=lab.root, env={"PATH": "/nowhere"})
        assert (done.returncode, done.stderr.count("\n")) == (status, 1)
        assert done.stderr.startswith(f"error: `{word}` {why}")
