"""The cache's scratch folders go once their command has ended, and never before."""

import contextlib
import os
import re
import signal
import time

import pytest
from conftest import Project

from envgen import claims
from envgen.cache import Cache

CLEANERS = [("restore",), ("restore", "--prefix", "second"), ("cache", "prune", "--force")]


@pytest.fixture
def cache(project, tmp_path):
    project.create("")
    project("restore")
    return tmp_path / "cache/envgen-1"


@pytest.fixture
def building(registry, tmp_path):
    """A restore in another project, which has got as far as a build and waits there."""
    started, go = tmp_path / "started", tmp_path / "go"
    wait = f"import os\nif os.path.exists({str(go)!r}):\n open({str(started)!r}, 'w').close(); open({str(go)!r}).read()"
    registry.sdist("built", "1.0", code=wait)
    other = Project(tmp_path / "other")
    other.lock("pip: [built]\n")
    for fifo in (started, go):
        os.mkfifo(fifo)
    with other.start("restore", start_new_session=True) as restore:
        started.read_text()
        yield restore
        with contextlib.suppress(ProcessLookupError):
            os.killpg(restore.pid, signal.SIGKILL)


def scratch(cache):
    return sorted(cache.glob("scratch/*"))


def age(cache, days):
    then = time.time() - days * 86400
    for path in (*scratch(cache), *cache.glob("running/*")):
        os.utime(path, (then, then))


@pytest.mark.parametrize(
    ("number", "command"),
    [*((signal.SIGINT, each) for each in CLEANERS), (signal.SIGKILL, CLEANERS[1])],
    ids=["idle restore", "restore", "prune", "killed"],
)
def test_they_stay_while_their_command_runs_and_go_when_it_has_ended(project, cache, building, number, command):
    assert (before := scratch(cache))
    age(cache, days=30)
    project("restore", "--repair")
    project("cache", "prune", "--force")
    assert scratch(cache) == before

    age(cache, days=0)
    building.send_signal(number)
    building.wait()
    assert scratch(cache) == before
    said = project.spawn(*command).out
    assert scratch(cache) == []
    assert "prune" not in command or "scratch" in said


@pytest.mark.parametrize("command", CLEANERS[1:], ids=["restore", "prune"])
def test_those_of_a_machine_whose_locks_cannot_be_seen_stay_until_it_falls_silent(project, cache, building, command):
    building.kill()
    building.wait()
    listed = next(path for path in cache.glob("running/*") if not path.suffix)
    listed.write_text(re.sub("machine/.*", "machine/another", listed.read_text()))
    assert (before := scratch(cache))
    age(cache, days=2)
    listed.touch()
    for each in CLEANERS:
        project(*each)
    assert scratch(cache) == before
    age(cache, days=2)
    project(*command)
    assert scratch(cache) == []


def test_a_running_command_shows_other_machines_that_it_is_alive(tmp_path, monkeypatch):
    monkeypatch.setattr(claims, "_HEARTBEAT_SECONDS", 0.01)
    with contextlib.ExitStack() as resources:
        cache = Cache(tmp_path, resources, print)
        cache.claim("anything")
        os.utime(listed := cache.root / "running" / cache.claims.id, (0, 0))
        deadline = time.monotonic() + 60  # Only a test that fails waits this long.
        while not listed.stat().st_mtime:
            assert time.monotonic() < deadline


def test_a_command_that_could_not_register_keeps_its_folder(project, cache):
    (cache / "running").rmdir()
    (cache / "running").write_text("")
    with contextlib.ExitStack() as resources, Cache(cache.parent, resources, print).scratch() as folder:
        project("restore")
        assert folder.is_dir()


def test_only_envgens_own_folders_go(project, cache):
    mine = project.write(cache / "scratch/my-own/notes.txt", "mine")
    project.write(cache / "scratch/tmpabcd1234/file", "of an older envgen")
    age(cache, days=2)
    project("restore", "--repair")
    assert len(scratch(cache)) == 2
    age(cache, days=8)
    project("restore", "--repair")
    assert scratch(cache) == [mine.parent]
