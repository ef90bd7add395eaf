"""The date that `revive` gives a repository, and the bounds that follow from what its code uses."""

import datetime
import json
import os

import pytest
from old_repository import OldRepository, entries, notes

USES = {"train.py": "import charts\n"}


@pytest.fixture
def old(project, registry):
    old = OldRepository(project, registry)
    old.release("charts", "1.0", "2017-01-01")
    old.release("charts", "2.0", "2021-05-01")
    return old


def dated(result):
    return result["as_of"], result["certainty"]


def test_bots_and_packaging_do_not_date_the_code(old):
    old.history("2019-03-01", USES)
    old.commit("2022-01-01", {"setup.py": "", "ops/setup.py": "", "docs/conf.py": ""})
    old.commit("2023-01-01", {"train.py": "import charts  # formatted\n"}, author="pre-commit-ci[bot]")
    assert dated(old.draft()) == ("2019-03-01", "high")


def test_with_no_history_the_pins_come_first(old):
    old.write(USES | {"requirements.txt": "charts==2.0\n", "README.md": "year = {2017}\n"})
    assert dated(old.draft()) == ("2021-05-01", "medium")


def test_a_fresh_commit_of_old_code_is_no_history(old):
    old.commit(datetime.date.today() - datetime.timedelta(2), USES | {"README.md": "@article{a,\n year={2018}}\n"})
    assert dated(old.draft()) == ("2018-12-31", "low")


def test_a_notebook_dates_itself_and_gets_a_kernel(old):
    old.release("ipykernel", "5.0", "2018-01-01")
    ran = {"ExecuteTime": {"end_time": "2020-02-03T10:00:00Z"}}
    cells = [{"cell_type": "code", "source": ["%time import charts\n", "!ls\n"], "metadata": ran}]
    old.write({"study.ipynb": json.dumps({"cells": cells, "metadata": {}})})
    result = old.draft()
    assert dated(result) == ("2020-02-03", "medium")
    assert notes(result, "guessed")[:2] == ["charts", "ipykernel"]


def test_an_unpacked_archive_has_the_date_of_its_files(old):
    old.write(USES)
    moment = datetime.datetime(2019, 4, 5, 12, tzinfo=datetime.timezone.utc).timestamp()
    os.utime(old.root / "train.py", (moment, moment))
    assert dated(old.draft()) == ("2019-04-05", "medium")


def test_a_removed_name_bounds_its_package(old):
    old.release("scipy", "1.2.1", "2019-02-09")
    old.release("scipy", "1.3.0", "2019-05-17")
    old.history("2020-01-01", {"train.py": "from scipy import misc\nmisc.imread('a')\n", "requirements.txt": "scipy\n"})
    result = old.draft()
    assert "- scipy<1.3  # the code uses scipy.misc.imread" in result["text"]
    assert result["as_of"] == "2020-01-01"


def test_a_pin_outranks_a_removed_name_in_a_small_part_of_the_code(old):
    old.release("scipy", "1.3.0", "2019-05-17")
    files = {"unused.py": "from scipy.misc import imread\n", "train.py": "import charts\n" * 20}
    old.history("2020-01-01", files | {"requirements.txt": "scipy==1.3.0\n"})
    assert "scipy==1.3.0" in entries(old.draft())


@pytest.mark.parametrize(("subject", "day"), [("Fix a typo", "2021-03-24"), ("Support Gensim 4", "2022-01-01")])
def test_code_that_was_not_ported_stays_before_a_major_release(old, subject, day):
    old.release("gensim", "3.8.3", "2020-05-04")
    old.release("gensim", "4.0.0", "2021-03-25")
    old.history("2020-06-01", {"train.py": "import gensim\n" * 9})
    old.commit("2022-01-01", {"small.py": "import gensim\n"}, subject=subject)
    assert old.draft()["as_of"] == day


def test_the_standard_library_bounds_python(old):
    old.history("2023-06-01", {"train.py": "import tomllib\n"})
    assert "python: '>=3.11'  # the code imports tomllib" in old.draft(code=None)["text"]


@pytest.mark.parametrize(
    ("written", "code", "listed", "day"),
    [
        pytest.param("2019-03-01", "tf.contrib", "tensorflow", "2019-09-29", id="before the removal"),
        pytest.param("2019-03-01", "", "tensorflow==1.13.1", "2019-12-15", id="half a year after the successor"),
        pytest.param("2021-03-01", "tf.contrib", "tensorflow", "2021-03-01", id="not before the median"),
        pytest.param("2019-03-01", "tf.contrib", "tensorflow\nlater==1.0", "2020-05-05", id="not before a pin"),
    ],
)
def test_a_late_edit_does_not_date_code_for_an_old_framework(old, written, code, listed, day):
    for version, released in (("1.13.1", "2019-02-26"), ("1.14.0", "2019-06-18"), ("2.0.0", "2019-09-30")):
        old.release("tensorflow", version, released)
    old.release("later", "1.0", "2020-05-05")
    old.registry.conda("python", "3.7.12")
    old.history(written, {"train.py": f"import tensorflow as tf\n{code}\n", "requirements.txt": listed})
    old.commit("2022-01-01", {"small.py": "x = 1\n"})
    assert dated(old.draft("--cuda", "none")) == (day, "medium")
