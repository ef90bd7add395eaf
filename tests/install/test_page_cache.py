"""The very large files of a wheel are dropped from the page cache as they are written."""

import os
import random
import sys
import tempfile
import threading

import pytest
from registry import SITE

from envgen.install import pipeline
from envgen.install.unpacking import page_cache

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux takes the advice")

LIBRARY = random.Random(0).randbytes(3_000_000)


@pytest.fixture
def advised(project, registry, monkeypatch):
    """The names of the files, on a disk so slow that no advice returns until the test ends."""
    names, has_ended = [], threading.Event()

    def stalled(descriptor, *arguments):
        names.append(os.path.basename(os.readlink(f"/proc/self/fd/{descriptor}")))
        has_ended.wait()

    registry.wheel("tool", "1.0", files={"small.py": "", "library.so": LIBRARY})
    project.lock("pip: [tool]\n")
    project("cache", "clean")
    monkeypatch.setattr(pipeline, "WORTH_STREAMING", 0)
    monkeypatch.setattr(page_cache, "STEP", 1 << 20)
    monkeypatch.setattr(os, "posix_fadvise", stalled)
    yield names
    has_ended.set()


def test_a_slow_disk_does_not_hold_up_the_restore(project, advised):
    project("restore")
    assert advised == ["library.so"]
    assert (project.prefix / SITE / "library.so").read_bytes() == LIBRARY


def test_files_that_are_about_to_be_copied_stay_in_memory(project, advised):
    with tempfile.TemporaryDirectory(dir="/dev/shm") as elsewhere:
        assert "as it arrives" in project("restore", "-v", "--prefix", f"{elsewhere}/env").err
    assert advised == []


@pytest.mark.parametrize(("command", "mode"), [("create", "hardlink"), ("restore", "copy")])
def test_files_that_are_about_to_be_read_here_stay_in_memory(project, advised, monkeypatch, command, mode):
    monkeypatch.setenv("UV_LINK_MODE", mode)
    assert "as it arrives" in project(command, "-v").err
    assert advised == []
