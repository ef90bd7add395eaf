import signal

import pytest

from envgen import InputError, Workspace
from envgen.formats.shell_code import with_arguments

RECIPE = """
variables: {WHO: recipe}
tasks:
  show: python -c "import sys; print(sys.argv[1:])"
  prepare: echo prepare; mkdir -p out
  first: {command: echo first, depends-on: prepare}
  report:
    description: Say where we are
    command: echo "$WHO $DATA $PWD"
    folder: out
    variables: {WHO: "a 'task'", DATA: {expand: "${ENVGEN_PROJECT_ROOT}/data"}}
    depends-on: [first, prepare]
  fail: exit 7
  never: {cmd: echo never, depends-on: [fail]}
  all: {depends-on: [first]}
  wait: python wait.py
  script: python wait.py; echo never
  piped: (exit 3) | cat
  later: {command: echo later, depends-on: wait}
"""


@pytest.fixture
def lab(project):
    project.create(RECIPE)
    return project


def test_arguments_are_passed_on_as_text_and_the_status_back(lab):
    args = ["--epochs", "3", "-n", "a b", "$(touch x)", "*", "", "--help"]
    assert lab.spawn("task", "-n", "app", "show", *args).out == f"{args}\n"
    assert lab.spawn("task", "show", "--", "-v").out == "['-v']\n"
    lab.spawn("task", "fail", code=7)
    lab.spawn("task", "piped", code=3)
    assert 'write "$@"' in lab.spawn("task", "piped", "data.csv", code=2).err
    assert lab.spawn("task", "never", code=7).out == ""


def test_dependencies_run_once_and_in_order_and_a_task_has_its_own_folder_and_variables(lab):
    assert lab.spawn("task", "report").out == f"prepare\nfirst\na 'task' {lab.root}/data {lab.root}/out\n"
    assert Workspace(lab.root).run_task("all").stdout == "first\n"
    assert Workspace(lab.root).run_task("never").returncode == 7


WAIT = """
import signal, sys, time
signal.signal(signal.SIGTERM, lambda *_: (time.sleep(0.2), print("stopped"), sys.exit()))
print("started", flush=True)
time.sleep(30)
"""


@pytest.mark.parametrize("task", ["later", "script"])
def test_a_signal_reaches_the_program_and_stops_the_rest(lab, task):
    lab.write("wait.py", WAIT)
    with lab.start("task", task) as job:
        assert job.stdout.readline() == "started\n"
        job.send_signal(signal.SIGTERM)
        assert (job.stdout.read(), job.wait()) == ("stopped\n", 128 + signal.SIGTERM)


def test_tasks_are_listed_and_inherited_and_make_no_lock_stale(lab):
    before = lab.files()
    lab.recipe(RECIPE, "base")
    lab.recipe("extends: base\ntasks: {fail: 'true', new: [echo, $HOME]}\n")
    assert "Say where we are" in lab("task").out
    assert [each["name"] for each in lab("task", "--json").json][-2:] == ["later", "new"]
    done = lab.spawn("task", "new")
    assert (done.out, "warning" in done.err) == ("$HOME\n", False)
    assert lab.spawn("task", "never").out == "never\n"
    assert "envgen task -n app new" in lab.spawn("run", "new", code=1).err
    lab("lock", "--check")
    lab("lock")
    assert lab.files() == before


@pytest.mark.parametrize(
    ("tasks", "message"),
    [
        ("{tt: x}", "the tasks are tt"),
        ("{t: {depends-on: u}, u: {depends-on: t}}", "app.yml:1: `depends-on` forms a cycle: u -> t -> u"),
        ("{t: {depends-on: gone}}", "`gone`, which is no task"),
        ("{t: {comand: x}}", "did you mean `command`"),
        ("{t: {description: x}}", "does nothing"),
        ("{t: {command: x, folder: /tmp}}", "not a relative path"),
        ("{t: }", "has no command"),
        ("[t]", "must be a mapping"),
    ],
)
def test_a_mistake_is_named(project, tasks, message):
    project.recipe(f"tasks: {tasks}\n")
    with pytest.raises(InputError) as raised:
        Workspace(project.root).task_commands("t")
    assert message in str(raised.value)


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("a; b;", 'a; b "$@";'),
        ("a  # it's $1\n# more", 'a "$@"  # it\'s $1\n# more'),
        ("awk '{print $1} # x'", "awk '{print $1} # x' \"$@\""),
        ("a | tee log", None),
        ("a &", None),
        ("for x in y; do a; done", None),
        ("python - <<END\nx\nEND", None),
        ("a | b; c $(d | e) 2>&1", 'a | b; c $(d | e) 2>&1 "$@"'),
        ("a && b ${C}", 'a && b ${C} "$@"'),
        ('a "$@" | b', 'a "$@" | b'),
        ("a --rate ${1:-3}", "a --rate ${1:-3}"),
    ],
)
def test_where_the_arguments_go(command, expected):
    assert with_arguments(command) == expected
