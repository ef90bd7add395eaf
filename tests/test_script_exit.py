"""A script that uses the API ends, and says nothing, while a request that nobody waits for has no answer."""

import signal
import subprocess
import sys
import threading

import pytest
from registry import SERIES

# Only a test that fails waits this long.
PATIENCE = 60
SCRIPT = """\
import envgen
from envgen.install import pipeline
pipeline.WORTH_STREAMING = {streamed_from}
try:
    envgen.Workspace(".").{method}("app")
except KeyboardInterrupt:
    print("interrupted")
"""


@pytest.fixture
def stall(registry):
    """Holds a path's request until the test is over. The event says that it has come."""

    def at(path):
        reached = threading.Event()
        registry.faults[path] = [lambda: reached.set() or registry.closing.wait()] * 10
        return reached

    return at


@pytest.fixture
def start(project, monkeypatch, request):
    monkeypatch.setenv("ENVGEN_HTTP_TIMEOUT", "3600")

    def script(method, streamed_from=1 << 30):
        command = [sys.executable, "-c", SCRIPT.format(method=method, streamed_from=streamed_from)]
        process = subprocess.Popen(command, cwd=project.root, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        request.addfinalizer(process.kill)
        return process

    return script


def outcome(script):
    return script.communicate(timeout=PATIENCE)[0].decode(), script.returncode


def test_after_a_page_was_asked_for_in_vain(project, registry, stall, start):
    registry.wheel("app", "1.0", ["lib"])
    registry.conda_python("lib", "1.0")
    registry.conda_python("bundle", "1.0", ["lib"])
    reached = stall("/simple/lib/")
    registry.faults["/noarch/repodata.json"] = [lambda: reached.wait(PATIENCE) and None]
    project.recipe(f"python: '{SERIES}'\nconda: [bundle]\npip: [app]\n")
    assert outcome(start("lock")) == ("", 0)
    assert reached.is_set()


@pytest.mark.parametrize("path", ["/noarch/repodata.json", "/simple/app/"])
def test_after_ctrl_c_during_a_lock(project, registry, stall, start, path):
    registry.wheel("app", "1.0")
    project.recipe("pip: [app]\n")
    reached, script = stall(path), start("lock")
    assert reached.wait(PATIENCE)
    script.send_signal(signal.SIGINT)
    assert outcome(script) == ("interrupted\n", 0)


@pytest.mark.parametrize("streamed_from", [0, 1 << 30], ids=["unpacked as it arrives", "saved first"])
def test_after_ctrl_c_during_a_download(project, registry, stall, start, streamed_from):
    wheel = registry.wheel("app", "1.0")
    project.lock("pip: [app]\n")
    project("cache", "clean")
    reached, script = stall(wheel), start("restore", streamed_from)
    assert reached.wait(PATIENCE)
    script.send_signal(signal.SIGINT)
    assert outcome(script) == ("interrupted\n", 0)
