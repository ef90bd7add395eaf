"""`run`, `activate` and `shell` with awkward values, and on machines that lack a home or a cache."""

import fcntl
import os
import pty
import pwd
import shlex
import subprocess
import termios

import pytest
import yaml
from conftest import ENVGEN

from envgen import Workspace

VALUE = "a\rb\r\nc\r"
SHOW = "import os; print(ascii(os.environ['NOTE']))"
SHELLS = ["bash", *(pytest.param(name, marks=pytest.mark.registry) for name in ("zsh", "fish"))]


@pytest.fixture
def app(project):
    project.create(yaml.dump({"variables": {"NOTE": VALUE}}))
    return project


def program_of(request, shell):
    return "/bin/bash" if shell == "bash" else str(request.getfixturevalue("tools") / shell)


def in_terminal(app, launch, typed):
    leader, follower = pty.openpty()
    terminal = {"stdin": follower, "stdout": follower, "stderr": follower, "start_new_session": True}
    env = launch.env | {"TERM": "dumb"}
    process = subprocess.Popen(
        launch.args, env=env, cwd=app.root, preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0), **terminal
    )
    os.write(leader, f"{typed} > seen; exit 3\n".encode())
    assert process.wait(60) == 3
    return (app.root / "seen").read_bytes().decode()


def open_shell(app, monkeypatch, program):
    monkeypatch.setenv("SHELL", program)
    with monkeypatch.context() as patch:
        patch.setattr(os, "isatty", lambda _: True)
        return Workspace(app.root).environment("app").shell()


def test_a_carriage_return_reaches_commands_checks_and_builds(project, registry):
    registry.sdist("built", "1", code=f"import os; assert os.environ.get('NOTE', {VALUE!r}) == {VALUE!r}")
    check = shlex.join(["python", "-c", f"import os; assert os.environ['NOTE'] == {VALUE!a}"])
    project.create(yaml.dump({"variables": {"NOTE": VALUE}, "pip": ["built"], "checks": [check]}))
    project("verify")
    project("lock", "--check")
    assert project.python(SHOW) == ascii(VALUE)
    assert subprocess.check_output([project.prefix / "bin/in-env", "printenv", "NOTE"]) == f"{VALUE}\n".encode()


@pytest.mark.parametrize("shell", SHELLS)
def test_a_carriage_return_survives_activate_and_shell(app, request, monkeypatch, shell):
    program, command = program_of(request, shell), shlex.join([*ENVGEN, "activate", "--shell", shell])
    enter = f"{command} | source" if shell == "fish" else f'eval "$({command})"'
    assert subprocess.check_output([program, "-c", f"{enter}; printenv NOTE"], cwd=app.root) == f"{VALUE}\n".encode()
    assert in_terminal(app, open_shell(app, monkeypatch, program), "printenv NOTE") == f"{VALUE}\n"


@pytest.mark.parametrize("shell", SHELLS)
def test_shell_needs_neither_a_home_nor_a_cache_to_write_in(app, request, monkeypatch, shell):
    program = program_of(request, shell)
    # Even root cannot make a folder under a file.
    monkeypatch.setenv("ENVGEN_CACHE_DIR", str(app.lock_file / "cache"))
    home = os.environ["HOME"]
    with monkeypatch.context() as patch:
        patch.delenv("HOME")
        patch.setattr(pwd, "getpwuid", lambda uid: {}[uid])
        launch = open_shell(app, patch, program)
        assert "export" in app("activate", "--shell", "bash").out
    app.write(f"{home}/.zshrc", "")
    assert (
        in_terminal(app, launch._replace(env=launch.env | {"HOME": home}), "command -v python")
        == f"{app.prefix}/bin/python\n"
    )


@pytest.mark.registry
def test_zsh_activates_where_its_own_start_up_file_moves_the_others(app, request, monkeypatch):
    app.write(f"{os.environ['HOME']}/.zshenv", "ZDOTDIR=$HOME/config\n")
    app.write(f"{os.environ['HOME']}/config/.zshrc", "PATH=/usr/bin:/bin; MINE=kept; precmd_functions=()\n")
    launch = open_shell(app, monkeypatch, program_of(request, "zsh"))
    assert in_terminal(app, launch, "echo $MINE $(command -v python)") == f"kept {app.prefix}/bin/python\n"
