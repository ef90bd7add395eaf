import fcntl
import os
import pty
import shlex
import signal
import subprocess
import termios

import pytest
import yaml
from conftest import ENVGEN

AWKWARD = 'it\'s "$(touch pwned)" `touch pwned` \\ $HOME;\n(two lines)'
SHOW = "python -c \"import os; print(ascii([*map(os.getenv, ('NOTE', 'FROM_PACKAGE', 'LD_LIBRARY_PATH'))]))\""


@pytest.fixture
def app(project, registry):
    script = "echo noise; read line; set -- hijacked; export FROM_PACKAGE=yes\n"
    registry.conda("noisy", "1", files={"etc/conda/activate.d/noisy.sh": script})
    registry.conda(
        "cudatoolkit", "11.2.2", files={"lib/libcudart.so.11.0": "", "lib/libssl.so": "", "lib/libcurl.so": ""}
    )
    project.create(yaml.dump({"conda": ["noisy"], "cuda": "11.2", "variables": {"NOTE": AWKWARD}}))
    return project


def test_run_passes_on_arguments_stdin_and_status(app):
    code = "import sys; print(sys.argv[1:], sys.stdin.read()); sys.exit(7)"
    result = app.spawn("run", "--", "python", "-c", code, "--help", "a b", "--", "", stdin="input", code=7)
    assert result.out == "['--help', 'a b', '--', ''] input\n"
    assert app.spawn("run", "app", "python", "-c", "print(1)").out == "1\n"
    assert "absent" in app.spawn("run", "--", "absent", code=127).err


def test_run_passes_on_signals(app):
    code = "import signal, sys, time; signal.signal(15, lambda *_: sys.exit(42)); print(flush=True)\n"
    code += "while True: time.sleep(0.05)"  # Not `signal.pause()`, which misses a signal that comes just before it.
    process = app.start("run", "--", "python", "-c", code)
    process.stdout.readline()
    process.send_signal(signal.SIGTERM)
    assert process.wait() == 42
    app.spawn("run", "--", "sh", "-c", "kill -PIPE $$", code=-signal.SIGPIPE)


def test_run_wants_a_current_environment(app):
    app.lock("")
    assert "the lock has changed" in app.spawn("run", "--", "true").err
    app("remove")
    assert "envgen restore app" in app.spawn("run", "--", "true", code=1).err


def test_only_cuda_is_on_the_library_path(app):
    assert os.listdir(app.python("import os; print(os.environ['LD_LIBRARY_PATH'].split(':')[0])")) == [
        "libcudart.so.11.0"
    ]


def expected(app, package="yes"):
    inside = [AWKWARD, package, f"{app.prefix}/share/envgen/cuda/lib64:/mine"]
    return [ascii(inside), ascii(["before", None, "/mine"])]


def run_script(app, program, script):
    env = os.environ | {
        "NOTE": "before",
        "LD_LIBRARY_PATH": "/mine",
        "PATH": f"{os.path.dirname(ENVGEN[0])}:{os.environ['PATH']}",
    }
    done = subprocess.run([program, "-c", script], cwd=app.root, env=env, input="", capture_output=True, text=True)
    assert not (app.root / "pwned").exists()
    return [line for line in done.stdout.splitlines() if line != "noise"] or done.stderr


@pytest.mark.parametrize(
    "shell", ["bash", *(pytest.param(name, marks=pytest.mark.registry) for name in ("zsh", "fish"))]
)
def test_activate_twice_and_deactivate_once(app, request, shell):
    program = shell if shell == "bash" else request.getfixturevalue("tools") / shell
    command = shlex.join([*ENVGEN, "activate", "--shell", shell])
    enter = f"{command} | source" if shell == "fish" else f'eval "$({command})"'
    lines = run_script(
        app, program, f"{enter}; {enter}; {SHOW}; command -v python; envgen_deactivate; {SHOW}; echo $PATH"
    )
    assert [lines[0], lines[2]] == expected(app)
    assert lines[1] == str(app.prefix / "bin/python")
    assert str(app.prefix) not in lines[3]


@pytest.mark.registry
@pytest.mark.parametrize("shell", ["bash", "fish"])
def test_conda_lists_activates_and_deactivates(app, tools, shell):
    app.create(yaml.dump({"cuda": "11.2", "variables": {"NOTE": AWKWARD}}))
    hook = f'eval "$({tools}/conda shell.bash hook)"' if shell == "bash" else f"{tools}/conda shell.fish hook | source"
    script = f"{hook}; conda activate {app.prefix}; {SHOW}; conda deactivate; {SHOW}; conda list -p {app.prefix}"
    lines = run_script(app, shell if shell == "bash" else tools / shell, script)
    assert lines[:2] == expected(app, None)
    assert any(line.split()[:2] == ["cudatoolkit", "11.2.2"] and "conda-forge" in line for line in lines)


@pytest.mark.parametrize(
    "shell", ["bash", *(pytest.param(name, marks=pytest.mark.registry) for name in ("zsh", "fish"))]
)
def test_shell_wins_over_a_start_up_file_that_resets_path(app, request, tmp_path, shell):
    program = "/bin/bash" if shell == "bash" else str(request.getfixturevalue("tools") / shell)
    for name in (".bashrc", ".zshrc", ".config/fish/config.fish"):
        app.write(tmp_path / "home" / name, "export PATH=/usr/bin:/bin; export MINE=kept\n")
    leader, follower = pty.openpty()
    env = os.environ | {"SHELL": program, "TERM": "dumb"}
    terminal = {"stdin": follower, "stdout": follower, "stderr": follower, "start_new_session": True}
    process = app.start("shell", env=env, preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0), **terminal)
    os.write(leader, b"command -v python > seen; echo $MINE >> seen; exit 3\n")
    assert process.wait(60) == 3
    assert (app.root / "seen").read_text().split() == [str(app.prefix / "bin/python"), "kept"]
