"""What is read while Conda's half is solved. The channel holds its answer back until the index has been asked."""

import shutil
import threading

import pytest
from registry import SERIES, source_files, write_files

from envgen.backends import uv
from envgen.context import operation
from envgen.model.recipe import Recipe
from envgen.model.requirements import CondaSpec
from envgen.project import Project
from envgen.reporting import Reporter
from envgen.solve import conda_guess
from envgen.sources import ahead
from envgen.sources.channels import Channels
from envgen.system.platform import host_platform

RECIPE = f"python: '{SERIES}'\npip: [app]\n"
# Only a test that fails waits this long.
PATIENCE = 60


@pytest.fixture(autouse=True)
def wheels(registry):
    registry.wheel("app", "1.0", ["middle"])
    registry.wheel("middle", "1.0", ["leaf"])
    registry.wheel("leaf", "1.0")


def hold_channel_until(registry, path, patience=PATIENCE):
    """The list is filled with whether the path was asked for while the channel was still waited for."""
    asked, outcome = threading.Event(), []
    registry.faults[path] = [asked.set]
    registry.faults["/noarch/repodata.json"] = [lambda: outcome.append(asked.wait(patience))]
    return outcome


def test_dependencies_are_followed_before_conda_has_answered(project, registry):
    outcome = hold_channel_until(registry, "leaf-1.0-py3-none-any.whl")
    project.lock(RECIPE)
    assert outcome == [True]
    of_index = [path for path in registry.requests if path.startswith(("/simple/", "/files/"))]
    assert len(of_index) == len(set(of_index)) == 6


def test_the_pages_of_the_last_lock_are_read_first_and_afresh(project, registry):
    project.lock("pip: [app]")
    shutil.rmtree(project.root / "locks")
    registry.wheel("leaf", "2.0")
    outcome = hold_channel_until(registry, "/simple/leaf/")
    project.lock("pip: [app]")
    assert outcome == [True]
    assert project.versions()["leaf"] == "pip 2.0"


def test_a_failure_counts_only_if_the_page_is_needed(project, registry):
    registry.conda_python("middle", "1.0")
    registry.conda_python("bundle", "1.0", ["middle"])
    hold_channel_until(registry, "/simple/middle/")
    registry.faults["/simple/middle/"][0] = lambda asked=registry.faults["/simple/middle/"][0]: asked() or 418
    project.lock(f"{RECIPE}conda: [bundle]")
    assert project.versions()["middle"] == "conda 1.0"


def test_a_failure_that_was_met_ahead_is_reported_and_not_tried_again(project, registry):
    registry.faults["/simple/app/"] = [418]
    assert "418" in project.lock(RECIPE, code=None).err
    assert registry.requests.count("/simple/app/") == 1


def test_no_index_hears_of_a_name_that_only_another_has_mentioned(project, registry, serve):
    private = serve()
    private.wheel("secret-app", "1.0", ["secret-lib", "secret-other"])
    private.wheel("secret-other", "1.0")
    registry.conda_python("secret-lib", "1.0")
    registry.conda_python("bundle", "1.0", ["secret-lib"])
    index = f"{private.url}/simple"
    bound = f"package-indexes: {{secret-app: '{index}', secret-other: '{index}'}}"
    outcome, asked = [], threading.Event()
    private.faults["/simple/secret-other/"] = [asked.set]
    registry.faults["/noarch/repodata.json"] = [lambda: outcome.append(asked.wait(PATIENCE))]
    project.lock(f"python: '{SERIES}'\nconda: [bundle]\npip: [secret-app]\n{bound}")
    assert outcome == [True]
    assert [path for path in registry.requests if path.startswith("/simple/secret")] == []


def secrets_heard(project, registry, recipe):
    """The names that the public index is asked for while the recipe is locked."""
    outcome = hold_channel_until(registry, "/simple/secret-lib/", patience=0.5)
    project.lock(recipe)
    assert outcome
    return [path for path in registry.requests if path.startswith("/simple/secret")]


@pytest.mark.parametrize("setting", ["indexes: ['URL']", "package-indexes: {secret-*: 'URL', app: 'URL'}"])
@pytest.mark.parametrize("keeps_lock", [True, False])
def test_a_name_from_an_index_that_the_recipe_has_dropped_goes_to_no_other(
    project, registry, serve, setting, keeps_lock
):
    private = serve()
    private.wheel("app", "2.0", ["secret-lib"])
    private.wheel("secret-lib", "1.0")
    project.lock(RECIPE + setting.replace("URL", f"{private.url}/simple"))
    if not keeps_lock:
        shutil.rmtree(project.root / "locks")
    assert secrets_heard(project, registry, RECIPE) == []


@pytest.mark.parametrize(
    "recipe",
    [
        "pip: [./lib, secret-lib]",
        "pip: [secret-lib @ ./lib, secret-lib>=1]",
        "channels: [team, conda-forge]\nconda: [bundle]\npip: [secret-lib]",
    ],
)
def test_no_index_hears_of_a_request_that_a_folder_or_a_private_channel_meets(project, registry, recipe):
    write_files(project.root / "lib", source_files("secret-lib", "1.0"))
    registry.conda_python("secret-lib", "1.0", channel="team")
    registry.conda_python("bundle", "1.0", ["secret-lib"], channel="team")
    assert secrets_heard(project, registry, recipe) == []


def test_each_platforms_wheel_is_read_once(project, registry):
    for tag in ("manylinux_2_17_x86_64", "macosx_11_0_arm64", "win_amd64"):
        registry.wheel("native", "1.0", tag=f"py3-none-{tag}")
    project.lock("platforms: [linux-64, osx-arm64, win-64]\npip: [native]")
    read = [path for path in registry.requests if path.startswith("/files/native")]
    assert len(read) == len(set(read)) == 3


def test_guessing_at_condas_builds_changes_no_lock_and_reads_none_twice(project, registry):
    names = [f"lib{number}" for number in range(12)]
    for name in names:
        registry.conda_python(name, "1.0", ["base <2"] if name == "lib0" else ["base"])
    registry.conda_python("base", "1.0")
    # The best build, which the solver cannot take. A guess is all that would ask for it.
    registry.faults[registry.conda_python("base", "2.0")] = [418]
    project.lock(f"conda: [{', '.join(names)}]")
    assert project.versions() == dict.fromkeys([*names, "base"], "conda 1.0")
    assert project.solution().owners.keys() >= {*names, "base"}
    read = [path for path in registry.requests if path.endswith(".tar.bz2")]
    assert len(read) == len(set(read))


def test_a_guess_takes_the_build_for_the_python_that_its_abi_names(project, registry):
    registry.conda("array", "1.0", ["python", f"python_abi {SERIES}.* *_cp*"])
    registry.conda("array", "2.0", ["python", "python_abi 3.99.* *_cp*"])
    with operation(Project(project.root), Reporter()) as context:
        channels = Channels(context.sources, Recipe())
        (python,), builds = (channels.all_records(host_platform(), [CondaSpec(name)]) for name in ("python", "array"))
        assert conda_guess.likeliest(builds, python).version == "1.0"


def test_beside_a_held_release_the_wheels_that_dating_starts_from_are_read(project, registry):
    registry.wheel("old", "1.0")
    registry.wheel("old", "2.0")
    for wheel in ("old-2.0-py3-none-any.whl", "middle-1.0-py3-none-any.whl"):
        shutil.rmtree(project.root / "locks", ignore_errors=True)
        project("cache", "clean")
        outcome = hold_channel_until(registry, wheel)
        project.lock(f"python: '{SERIES}'\npip: [old==1.0, app]")
        assert outcome == [True]


def test_repodata_that_cannot_be_read_is_reported_and_not_asked_for_again(project, registry):
    registry.faults["/noarch/repodata.json"] = [418]
    assert "418" in project.lock(RECIPE, code=1).err


@pytest.mark.parametrize("ends", [True, False])
def test_jobs_wait_for_a_pause_to_end_but_not_for_ever(monkeypatch, ends):
    monkeypatch.setattr(ahead, "_LONGEST_PAUSE", PATIENCE if ends else 0.01)
    jobs, has_run = ahead.Ahead(), threading.Event()
    with jobs.paused():
        jobs.start(has_run.set)
        assert has_run.wait(0.1 if ends else PATIENCE) is not ends
    assert has_run.wait(PATIENCE)
    jobs.close()


def test_a_shard_that_fails_a_guess_is_not_tried_all_over_by_the_solver(project, serve, monkeypatch):
    server = serve(repodata="shards").basics()
    for name in ("one", "two"):
        server.conda_python(name, "1.0")
    monkeypatch.setenv("CONDA_CHANNEL_ALIAS", server.url)
    monkeypatch.setenv("ENVGEN_HTTP_RETRIES", "1")
    server.faults[shard := server.shard_of("one")] = [503] * 10
    assert "HTTP 503 (tried 2 times)" in project.lock("conda: [one, two]", code=1).err
    assert sum(path.endswith(shard) for path in server.requests) == 2


def test_uv_that_was_started_ahead_does_not_outlive_the_lock(project, registry, monkeypatch):
    started, ended, prepare = threading.Event(), threading.Event(), uv.prepare

    def slowly(context):
        started.set()
        context.sources.workers.stop.wait(1)
        prepare(context)
        ended.set()

    monkeypatch.setattr(uv, "prepare", slowly)
    registry.faults["/noarch/repodata.json"] = [lambda: started.wait(PATIENCE) and 418]
    project.lock("pip: [app]\nunpinned: newest", code=1)
    assert ended.is_set()
