"""When `envgen fix` is a dry run, gives up or is interrupted, nothing is changed."""

import signal
import time

import pytest
from failing_packages import break_project, everything, scratch_folders


@pytest.fixture
def broken(project, registry):
    return break_project(project, registry)


def test_a_dry_run_needs_no_lock_and_writes_nothing(broken):
    before = everything(broken)
    result = broken("fix", "--dry-run", "--json").json
    assert [(each["name"], each["versions"]) for each in result["bounds"]] == [("base", "<1.6")]
    assert not result["written"] and [each["after"] for each in result["changes"]] == ["1.5.1"]
    assert everything(broken) == before


def test_the_budget_ends_the_search(broken):
    before = everything(broken)
    error = broken("fix", "--trials", "1", code=1).err
    assert "the budget ran out after 1 trial " in error and "cannot import name 'old'" in error
    assert everything(broken) == before


def test_a_check_that_passes_by_chance_gives_no_bound(broken, tmp_path):
    broken.recipe("pip: [base]\n")
    before = everything(broken)
    once = f"test -e {tmp_path}/seen || {{ touch {tmp_path}/seen; exit 1; }}"
    assert "not repeatable" in broken("fix", "--check", once, code=1).err
    assert everything(broken) == before


@pytest.mark.parametrize("check", ["no-such-program", "python no-such-script.py", "echo 'open", " "])
def test_a_check_that_cannot_be_run_starts_no_search(broken, check):
    assert "trial" not in broken("fix", "--check", check, code=2).err


@pytest.mark.parametrize("exists", [True, False])
def test_a_failure_of_the_last_restore_undoes_everything(project, registry, exists):
    script = {"bin/.base-post-link.sh": 'case "$PREFIX" in */.envgen/*) exit 1;; esac', "share/works": ""}
    registry.conda("base", "1.0", files=script)
    registry.conda("base", "2.0")
    project.recipe("conda: [base]\n")
    if exists:
        project("create")
    before = everything(project)
    assert "Confirming" in project("fix", "--check", 'test -e "$CONDA_PREFIX/share/works"', code=1).err
    assert everything(project) == before
    if exists:
        project("verify")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGHUP])
def test_an_interrupt_changes_nothing(broken, tmp_path, number):
    broken.create("pip: [base]\n")
    before, mark = everything(broken), tmp_path / "waiting"
    process = broken.start(
        "fix",
        "--check",
        f"python -c 'from base import old' && touch {mark} && sleep 600",
        preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL),
    )
    while not mark.exists() and process.poll() is None:
        time.sleep(0.05)
    process.send_signal(number)
    process.communicate()
    assert process.returncode == 130
    assert everything(broken) == before and not scratch_folders(broken)


@pytest.mark.parametrize("handling", [signal.SIG_IGN, signal.SIG_DFL])
def test_a_program_that_is_run_keeps_the_callers_handling_of_a_hangup(project, registry, handling):
    project.create("pip: []\n")
    command = ["run", "app", "--", "python", "-c", "import signal; print(int(signal.getsignal(signal.SIGHUP)))"]
    assert int(project.spawn(*command, preexec_fn=lambda: signal.signal(signal.SIGHUP, handling)).out) == handling


def test_no_bound_that_got_further_is_recommended_when_none_did(broken):
    assert "hint: raise --trials or --minutes; -v shows" in broken("fix", "--trials", "1", code=1).err


def test_a_failed_search_lists_each_release_once(project, registry):
    for version, code in {"1.0": "[][0]", "2.0": "1 / 0", "3.0": "int('x')"}.items():
        registry.wheel("base", version, files={"base.py": code})
    project.recipe("pip: [base]\n")
    assert "tried base 2.0, 1.0\n" in project("fix", code=1).err
