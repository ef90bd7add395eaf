"""Files of every released format still open, whole. Those in `formats/` are never regenerated."""

from pathlib import Path

import pytest
import yaml

from envgen.lock import file


@pytest.mark.parametrize("number", range(1, file.FORMAT + 1))
def test_a_lock_of_each_format_opens_with_nothing_lost(number):
    path = Path(__file__).with_name("formats") / f"{number}.lock"
    written, lock = yaml.safe_load(path.read_text()), file.read(path)
    assert written["format"] == number
    for platform, solution in written["platforms"].items():
        expected = [(each["name"], each["sha256"]) for each in solution["conda"] + solution["pip"]]
        assert [(package.name, package.sha256) for package in lock.on(platform).packages] == expected
    assert number < file.FORMAT or yaml.safe_load(file.dumps(lock)) == written
