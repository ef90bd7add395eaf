import re

import pytest

from envgen.install import restore
from envgen.version import __version__


@pytest.fixture
def app(project, registry):
    for version in ("1.0", "2.0"):
        registry.conda_python("base", version)
    registry.wheel("tool", "1.0", ["base<2"])
    project.recipe("conda: [base]\npip: [tool]\n")
    return project


@pytest.mark.parametrize("arguments", [["-v", "lock"], ["lock", "-v"], ["lock", "app", "--verbose"]])
def test_one_v_shows_rounds_decisions_and_subprocesses(app, arguments):
    result = app(*arguments)
    for part in (
        "solve round 1:",
        "asking Conda for what pip needs: base<2",
        "solve round 2: the halves agree",
        " pip compile ",
        "uv exited with 0",
    ):
        assert part in result.err
    assert "GET" not in result.err
    assert result.out.startswith("Locked app")
    assert "round" not in app("lock").err


@pytest.mark.parametrize("arguments", [["-vv", "create"], ["create", "-vv"], ["-v", "create", "-v"]])
def test_two_show_every_request_with_its_status(app, registry, arguments):
    registry.faults["/simple/tool/"] = [503]
    logged = re.findall(rf"(?m)\] (GET|HEAD) {registry.url}(\S+): (\d+)$", app(*arguments).err)
    assert sorted(logged) == sorted((each.method, each.path, str(each.status)) for each in registry.answers)
    assert ("GET", "/simple/tool/", "503") in logged


def test_a_v_after_the_command_to_run_is_that_commands(app):
    app("create")
    assert app.spawn("run", "app", "echo", "-v").out == "-v\n"
    result = app.spawn("run", "-v", "app", "--", "echo", "-v")
    assert (result.out, "running echo" in result.err) == ("-v\n", True)
    assert __version__ in app("cache", "dir", "-v").err


def test_an_unexpected_error_says_how_to_get_a_report_that_holds_no_secret(app, serve, monkeypatch):
    private = serve(login="me:hunter2hunter2")
    monkeypatch.setenv("PASSWORD", "hunter2hunter2")
    app.recipe(f"indexes: ['http://me:${{PASSWORD}}@{private.host}/simple']\npip: [tool]\n")

    def crash(context, request):
        raise KeyError(context.settings.environ["PASSWORD"])

    monkeypatch.setattr(restore, "restore", crash)
    app.may_crash = True
    private.wheel("tool", "1.0")
    report = app("create", "-v", code=1).err
    assert "unexpected KeyError: '***'" in report
    assert "Traceback" in report and "in crash" in report and __version__ in report
    short = app("create", code=1).err
    assert "again with -vv" in short and "Traceback" not in short
    assert "hunter2" not in report + short
