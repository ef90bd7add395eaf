"""What `revive` does, and says, past each of its limits. The limits are lowered, so that the inputs can be small."""

import json

import pytest
from old_repository import OldRepository, checks, entries, notes

from envgen.revive import code_files, git, history, name_check, repository, search

AS_OF = ("--as-of", "2023-06-01")


@pytest.fixture
def old(project, registry):
    made = OldRepository(project, registry)
    made.release("charts", "1.0", "2023-01-01", "line = bar = pie = 1\n")
    return made


def test_folders_past_the_limit_of_files_are_named(old, project, monkeypatch):
    monkeypatch.setattr(repository, "MAX_FILES", 3)
    old.write({f"images/{number}.jpg": "" for number in range(3)} | {"src/lab/train.py": "import charts\n"})
    gap = "files, 1 folder not opened (src)"
    assert f"after 3 {gap}" in project("revive", "--dry-run", code=2).err
    old.write({"main.py": ""})
    assert f"warning: after 4 {gap}" in project("revive", "--dry-run").err


def test_code_past_the_limit_is_reported_with_the_limit(old, project, monkeypatch):
    monkeypatch.setattr(code_files, "MAX_CODE_FILES", 1)
    old.write({"a.py": "", "b.py": "", "c.py": ""})
    said = project("revive", "--dry-run").err
    assert "2 files not read (past the limit of 1 files or 512 MiB of code): b.py; c.py\n" in said


def test_skimmed_code_gives_imports_of_several_lines_and_its_own_names(old, monkeypatch):
    monkeypatch.setattr(code_files, "MAX_PARSED_BYTES", 0)
    train = "from charts import (  # (all)\n    line,\n    bar,\n)\nfrom loading import \\\n    load, SIZE\n"
    old.write({"a.py": "pass\n", "train.py": train, "lib/loading.py": "SIZE = 1\ndef load(): pass\n"})
    result = old.draft(*AS_OF)
    assert (notes(result, "guessed"), notes(result, "unavailable")) == (["charts"], [])
    assert "lib" in entries(result)


def test_a_notebook_has_no_more_code_parsed_than_a_script(old):
    sources = ["import charts\ncharts.line", "charts.gone\n#" + "x" * (1 << 20), "charts.bar"]
    old.write({"n.ipynb": json.dumps({"cells": [{"cell_type": "code", "source": each} for each in sources]})})
    read = code_files.read_code_files(repository.survey(old.root))
    assert [use.name for use in read.files[0].references.uses] == ["charts", "charts.line", "charts.bar"]
    assert read.skimmed == 1


def test_names_past_the_limit_are_not_said_to_be_there(old, monkeypatch):
    monkeypatch.setattr(name_check, "MAX_NAMES", 2)
    old.write({"train.py": "import charts\ncharts.line\ncharts.gone\ncharts.pie\n"})
    status, detail = checks(old.revive(*AS_OF))[-1]
    assert status == "warn"
    assert detail.startswith("2 names not checked, such as charts.gone (train.py:3)")


def test_the_names_need_not_fit_on_a_command_line(old, project):
    """Linux allows a command a quarter of the stack's limit, and Windows allows 32,767 characters."""
    resource = pytest.importorskip("resource")
    names = [f"name{number}".ljust(180, "x") for number in range(1600)]
    old.release("wide", "1.0", "2023-01-01", "".join(f"{name} = 1\n" for name in names))
    old.write({"train.py": "import wide\n" + "".join(f"wide.{name}\n" for name in names)})
    limit = (1 << 20, 1 << 20)
    result = project.spawn("revive", *AS_OF, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_STACK, limit))
    assert "(1601 names)" in result.out


def test_commits_by_bots_do_not_use_up_the_history(old, monkeypatch):
    monkeypatch.setattr(history, "_MOST_COMMITS", 2)
    old.history("2023-06-01", {"train.py": "import charts\n"})
    for number in range(3):
        old.commit("2025-06-01", {"generated.py": f"# {number}\n"}, author="ci[bot]")
    result = old.draft()
    assert (result["as_of"], result["certainty"]) == ("2023-06-01", "high")


def test_each_search_of_the_history_that_is_given_up_is_reported(old, project, monkeypatch):
    old.history("2023-06-01", {"train.py": "import charts\ncharts.gone\n", "requirements.txt": "charts\n"})
    monkeypatch.setattr(git, "_SECONDS", 0)
    said = project("revive", code=1).err
    assert "the code is dated without it: git took more than 0 seconds" in said
    assert "pins that bots have changed may be missed: git took more than 0 seconds" in said
    assert "the last change to requirements.txt is not known: git took more than 0 seconds" in said


def test_no_attempt_follows_the_first_once_the_time_is_up(old):
    old.release("fastdraw", "1.0", "2023-01-01", "import charts\n")
    old.write({"train.py": "import fastdraw\n", "requirements.txt": "fastdraw\n"})
    assert len(old.revive(*AS_OF, "--minutes", "0.00001", code=1)["attempts"]) == 1


@pytest.mark.parametrize(("seconds", "is_shown"), [(0, True), (10**6, False)])
def test_an_attempt_shows_its_steps_only_once_it_has_taken_long(old, project, monkeypatch, seconds, is_shown):
    monkeypatch.setattr(search, "_QUIET_SECONDS", seconds)
    old.write({"train.py": "import charts\n"})
    attempt = project("revive", *AS_OF).err.partition("Trying it as of")[2].partition("checked, and none fails")
    assert (bool(attempt[1]), "Solving for" in attempt[0]) == (True, is_shown)
