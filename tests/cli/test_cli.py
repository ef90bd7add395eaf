import os
import pty
import re
import subprocess

import click
import pytest
from conftest import ENVGEN

from envgen import __version__
from envgen.cli import cli
from envgen.project import Project


def every_command(group=cli, path=()):
    for name, command in group.commands.items():
        yield (*path, name)
        if isinstance(command, click.Group):
            yield from every_command(command, (*path, name))


def test_every_help_shows_an_example_of_its_own_command(project):
    paths = list(every_command())
    assert {("lock",), ("cache", "clean")} <= set(paths)
    for path in paths:
        assert f"envgen {' '.join(path)}" in project(*path, "--help").out.partition("Example")[2]
    assert project("--version").out == f"envgen {__version__}\n"


def test_completion_offers_recipe_names(project):
    project.recipe("", "tf-mine")
    words = {"_ENVGEN_COMPLETE": "bash_complete", "COMP_WORDS": "envgen create tf", "COMP_CWORD": "2"}
    offered = project.spawn(env=os.environ | words).out
    assert "tf-mine" in offered
    assert "tf23-cuda10" in offered
    subprocess.run(["bash", "-ec", project("completion", "bash").out + "complete -p envgen"], check=True)


def test_root_is_found_from_below_or_given(project, tmp_path):
    project.recipe("")
    (project.root / "src/deep").mkdir(parents=True)
    subprocess.run([*ENVGEN, "generate"], cwd=project.root / "src/deep", check=True)
    assert (project.root / "locks/app/environment.yml").exists()
    assert project("-C", tmp_path, "recipes", "--json").json[0]["origin"] == "built-in"


def test_name_is_needed_only_among_several(project):
    assert "envgen recipes" in project("restore", code=2).err
    project.recipe("", "base")
    project.recipe("extends: base\n")
    assert "Locked app" in project("lock").out
    project.recipe("", "other")
    assert "name one: app, other" in project("lock", code=2).err
    assert "did you mean `tf23-cuda10`" in project("create", "tf23-cuda", code=2).err


def test_builtin_is_copied_with_its_parent_and_lock_and_needs_no_network(project, registry):
    project("generate", "tf23-cuda10-datascience")
    assert sorted(project.files("recipes")) == ["recipes/tf23-cuda10-datascience.yml", "recipes/tf23-cuda10.yml"]
    project("lock", "--check")
    assert {"pandas", "tensorflow-gpu"} <= {package["name"] for package in project("list", "--json").json}
    assert registry.requests == []


@pytest.mark.parametrize("name", Project.builtin().locks())
def test_builtin_lock_fits_its_recipe_and_holds_no_url(project, name):
    assert "up to date" in project("-C", Project.builtin().root, "lock", "--check", name).out
    assert not any("://" in path.read_text() for path in Project.builtin().lock_dir(name).iterdir())


def test_create_ends_with_the_next_command_and_logs_plain_lines(project):
    project.recipe("")
    result = project("create")
    assert result.out.splitlines()[-1] == "  envgen run app -- python"
    assert "Downloading" in result.err
    assert "\x1b" not in result.err
    assert "\r" not in result.err


def test_a_terminal_gets_bars_with_sizes(project, registry):
    registry.conda("big", "1", files={"share/big": os.urandom(300_000)})
    project.lock("conda: [big]\n")
    leader, follower = pty.openpty()
    process = project.start("restore", stderr=follower, env=os.environ | {"TERM": "xterm", "COLUMNS": "120"})
    os.close(follower)
    screen = b""
    try:
        while chunk := os.read(leader, 1 << 16):
            screen += chunk
    except OSError:
        pass
    process.communicate()
    assert re.search(r"big-1-0.tar.bz2.*━.*/30\d\.\d kB", screen.decode())


def test_cache_clean_spares_other_files_and_environments(project, tmp_path):
    project.create("")
    (tmp_path / "cache/mine.txt").write_text("")
    assert project("cache", "dir").out.strip() == str(tmp_path / "cache")
    assert len(list((tmp_path / "cache").iterdir())) > 1
    project("cache", "clean")
    assert [path.name for path in (tmp_path / "cache").iterdir()] == ["mine.txt"]
    project("verify")
