"""An old release gets the dependencies of its time."""

import datetime
import os

import pytest
from dated_packages import PLATFORM_TAG, RECENT, conda, days_ago, pip_versions, wheel, world  # noqa: F401 - fixtures
from registry import source_files, write_files


@pytest.mark.parametrize("engine", ["rattler", pytest.param("conda-lock", marks=pytest.mark.registry)])
def test_dependencies_get_the_series_of_the_day_at_its_newest_patch(project, world, engine, request, monkeypatch):
    if engine == "conda-lock":
        monkeypatch.setenv("PATH", f"{os.environ['PATH']}:{request.getfixturevalue('tools')}")
    said = project.lock(f"engine: {engine}\npip: [app==1.0]").err
    assert pip_versions(project) == {"app": "1.0", "lib": "1.1.5", "deep": "3.0"}
    assert "from the time of app 1.0 (2020-06-01): lib 1.1.5, deep 3.0" in said
    assert "dated to 2020-06-01 for app 1.0, which needs it" in project("why", "app", "lib").out
    assert "by way of lib" in project("why", "app", "deep").out
    assert "lib<=1.1.5" in (project.root / "locks/app/requirements.in").read_text()


@pytest.mark.parametrize(
    ("recipe", "lib"),
    [
        ("pip: [app]", "2.0"),
        ("pip: [app>=1]", "2.0"),
        ("pip: [app<2]", "1.1.5"),
        ("pip: [app==1.0, lib]", "1.1.5"),
        ("pip: [app==1.0, lib==2.0]", "2.0"),
        ("pip: [app==1.0, lib>=1.2]", "1.2"),
        ("pip: [app, -c held.txt]", "1.1.5"),
        ("pip: [app]\noverrides: [app<2]", "1.1.5"),
        ("pip: [app!=2.0]", "2.0"),
        ("pip: [app==1.0]\nunpinned: newest", "2.0"),
        ("pip: [app==1.0]\nas-of: 2021-01-01", "1.2"),
        ("pip: [app==1.0]\noverrides: [lib>=1.2]", "1.2"),
        ("groups: {old: {pip: [app==1.0]}}", "1.1.5"),
    ],
)
def test_the_recipe_has_the_last_word(project, world, recipe, lib):
    project.write("held.txt", "app<2\n")
    project.lock(recipe)
    assert pip_versions(project)["lib"] == lib


def test_a_recipe_of_current_releases_locks_to_the_same_bytes_as_without_dating(project, wheel, world):
    wheel("modern", "5.0", RECENT, ["app<2", "lib", "deep"])
    project.lock("pip: [modern==5.0]\nunpinned: newest")
    newest = project.solution()
    project.lock("pip: [modern==5.0]", "--update-all")
    assert project.solution() == newest


def test_a_release_that_another_package_holds_back_is_dated_too(project, wheel, world):
    wheel("holder", "1.0", "2020-07-01", ["app<2"])
    project.lock("pip: [holder]")
    assert pip_versions(project) == {"holder": "1.0", "app": "1.0", "lib": "1.1.5", "deep": "3.0"}


@pytest.mark.parametrize(("days", "lib"), [(360, "2.0"), (370, "1.1.5")])
def test_another_package_holds_back_only_what_was_superseded_over_a_year_ago(project, wheel, world, days, lib):
    wheel("holder", "1.0", "2020-07-01", ["held<2"])
    wheel("held", "1.0", "2020-06-01", ["lib"])
    wheel("held", "2.0", days_ago(days), ["lib"])
    project.lock("pip: [holder]")
    assert pip_versions(project)["lib"] == lib


@pytest.mark.parametrize(("series", "lib"), [("0.4", "1.0"), ("1.4", "2.0")])
def test_a_later_patch_supersedes_a_pin_only_below_version_1(project, wheel, series, lib):
    wheel("app", f"{series}.1", days_ago(700), ["lib"])
    wheel("app", f"{series}.2", RECENT, ["lib"])
    wheel("lib", "1.0", days_ago(800))
    wheel("lib", "2.0", RECENT)
    project.lock(f"pip: [app=={series}.1]")
    assert pip_versions(project)["lib"] == lib


def test_of_two_days_the_earlier_wins(project, wheel, world):
    wheel("earlier", "1.0", "2019-06-01", ["lib"])
    wheel("earlier", "2.0", "2024-06-01", ["lib"])
    project.lock("pip: [app==1.0, earlier==1.0]")
    assert pip_versions(project)["lib"] == "1.0"


@pytest.mark.parametrize(("first_wheel", "lib"), [("2021-05-25", "2.0"), ("2021-06-10", "1.0")])
def test_a_date_selects_an_sdist_only_with_no_wheel_within_a_year(project, registry, wheel, first_wheel, lib):
    wheel("app", "1.0", "2020-06-01", ["lib"])
    wheel("app", "2.0", "2025-01-01")
    registry.sdist("lib", "1.0", upload_time="2020-01-01T00:00:00Z")
    wheel("lib", "2.0", first_wheel)
    wheel("lib", "3.0", "2024-01-01")
    project.lock("pip: [app==1.0]")
    assert pip_versions(project)["lib"] == lib


def test_what_is_shared_goes_back_no_further_than_the_holder_was_tested_with(project, wheel, world):
    wheel("holder", "1.0", "2022-06-01", ["app<2", "lib"])
    project.lock("pip: [holder]")
    assert pip_versions(project) == {"holder": "1.0", "app": "1.0", "lib": "1.2", "deep": "4.0"}


def test_a_bound_of_the_catalog_on_a_dependency_starts_no_earlier_day(project, registry, wheel):
    wheel("tensorflow", "2.3.4", "2021-08-11", ["h5py"])
    wheel("tensorflow", "2.4.0", "2021-09-01")
    wheel("h5py", "2.10.0", "2019-09-06", ["lib"])
    wheel("h5py", "3.0.0", "2020-10-30", ["lib"])
    for version, day in (("1.0", "2019-01-01"), ("2.0", "2021-01-01"), ("3.0", "2024-01-01")):
        wheel("lib", version, day)
    registry.conda("python", "3.8.20", subdir="linux-64")
    project.lock("platforms: [linux-64]\ncuda: none\npip: [tensorflow==2.3.4]")
    found = {package.name: package.version for package in project.solution("linux-64").pip}
    assert found == {"tensorflow": "2.3.4", "h5py": "2.10.0", "lib": "2.0"}


def test_a_local_project_holds_a_release_back_as_the_recipe_would(project, world):
    write_files(project.root / "mine", source_files("mine", "0.1", ["app==1.0"]))
    project.lock("pip: [-e ./mine]")
    assert pip_versions(project)["lib"] == "1.1.5"


def test_a_pinned_last_release_is_dated_once_it_is_years_old(project, wheel, world):
    wheel("final", "1.0", "2020-06-01", ["lib"])
    for recipe, lib in (("pip: [final]", "2.0"), ("pip: [final==1.0]", "1.1.5")):
        project.lock(recipe, "--update-all")
        assert pip_versions(project)["lib"] == lib


def test_what_an_sdist_needs_is_dated(project, registry, world):
    registry.sdist("source", "1.0", ["lib"], upload_time="2020-06-01T00:00:00Z")
    registry.sdist("source", "2.0", ["lib"], upload_time="2024-06-01T00:00:00Z")
    project.lock("pip: [source==1.0]")
    assert pip_versions(project)["lib"] == "1.1.5"


def test_unrelated_requests_and_certificates_stay_newest(project, wheel, world):
    wheel("app", "1.0.1", "2020-06-02", ["lib", "certifi", "packaging", 'tester ; extra == "test"'])
    for name in ("certifi", "packaging", "tester"):
        wheel(name, "1.0", "2020-01-01")
    wheel("certifi", "9.0", RECENT)
    wheel("packaging", "2.0", "2021-01-01")
    wheel("packaging", "3.0", RECENT)
    wheel("tester", "9.0", RECENT, ["helper"])
    wheel("helper", "1.0", "2020-01-01", ["packaging"])
    wheel("helper", "9.0", RECENT, ["packaging>=2"])
    project.lock("pip: [app==1.0.1, tester]")
    found = pip_versions(project)
    assert (found["certifi"], found["tester"], found["helper"]) == ("9.0", "9.0", "9.0")
    # The nearest to the day that the newer package accepts.
    assert found["packaging"] == "2.0"


def test_a_contemporary_with_no_wheel_gives_way_to_the_nearest_that_has_one(project, registry, wheel):
    wheel("app", "1.0", "2020-06-01", ["fast"])
    wheel("app", "2.0", "2022-01-01", ["fast"])
    wheel("fast", "1.0", "2020-01-01", tag=f"cp27-cp27mu-{PLATFORM_TAG}")
    registry.sdist("fast", "1.0", code="raise SystemExit(1)", upload_time="2020-01-01T00:00:00Z")
    wheel("fast", "1.1", "2021-01-01")
    wheel("fast", "2.0", "2024-01-01")
    project.lock("pip: [app==1.0]")
    assert pip_versions(project)["fast"] == "1.1"


def test_a_contemporary_that_leaves_its_library_to_the_system_gives_way_to_one_that_brings_it(project, wheel):
    wheel("app", "1.0", "2020-06-01", ["sound", "device"])
    wheel("app", "2.0", "2022-01-01")
    for version, day in (("1.0", "2020-01-01"), ("2.0", "2022-01-01"), ("3.0", "2024-01-01")):
        for name in ("sound", "device"):
            wheel(name, version, day)
            wheel(name, version, day, tag="py3-none-win_amd64")
        if version != "1.0":
            wheel("sound", version, day, tag=f"py3-none-{PLATFORM_TAG}")
    project.lock("platforms: [linux-64]\npip: [app==1.0]")
    found = {package.name: package.version for package in project.solution("linux-64").pip}
    assert found == {"app": "1.0", "sound": "2.0", "device": "1.0"}


def test_what_needs_a_much_later_substitute_moves_to_its_time(project, wheel):
    wheel("app", "1.0", "2020-06-01", ["templates"])
    wheel("app", "2.0", "2025-01-01")
    wheel("fast", "1.0", "2020-01-01", tag=f"cp27-cp27mu-{PLATFORM_TAG}")
    wheel("fast", "2.0", "2022-06-01")
    for version, day in (("1.0", "2020-01-01"), ("2.0", "2022-01-01"), ("3.0", "2024-01-01")):
        wheel("templates", version, day, ["fast"])
    project.lock("pip: [app==1.0]")
    assert pip_versions(project) == {"app": "1.0", "templates": "2.0", "fast": "2.0"}


@pytest.mark.parametrize("fault", ["gone", "corrupt", "no tools", "does not build", "dead URL"])
def test_a_date_gives_way_to_a_contemporary_that_cannot_be_used(project, registry, wheel, fault):
    wheel("app", "1.0", "2020-06-01", ["lib"])
    wheel("app", "2.0", "2025-01-01")
    wheel("lib", "2.0", "2024-01-01")
    old = {"upload_time": "2020-01-01T00:00:00Z"}
    if fault == "gone":
        del registry.files[wheel("lib", "1.0", "2020-01-01")]
    elif fault == "corrupt":
        registry.publish("lib", "lib-1.0.tar.gz", b"not an archive", **old)
    elif fault == "dead URL":
        wheel("lib", "1.0", "2020-01-01", [f"other @ {registry.url}/files/other-1.0-py3-none-any.whl"])
    else:
        code, tools = ("", ["nowhere"]) if fault == "no tools" else ("raise SystemExit(1)", [])
        registry.sdist("lib", "1.0", code=code, build_requires=tools, **old)
    said = project.lock("pip: [app==1.0]").err
    assert pip_versions(project) == {"app": "1.0", "lib": "2.0"}
    assert ("nothing is dated" in said) == (fault in ("gone", "dead URL"))


def test_a_network_fault_does_not_change_what_is_locked(project, registry, world, monkeypatch):
    monkeypatch.setenv("PIP_RETRIES", "0")
    registry.faults["lib-1.1.5-py3-none-any.whl"] = [503] * 20
    assert "HTTP 503" in project.lock("pip: [app==1.0]", code=1).err


@pytest.mark.parametrize("day", ["9999-12-31", "1970-01-01"])
def test_an_impossible_date_is_no_date(project, wheel, day):
    for version in ("1.0", "2.0"):
        wheel("app", version, day, ["lib"])
        wheel("lib", version, f"202{version[0]}-01-01")
    project.lock("pip: [app==1.0]")
    assert pip_versions(project)["lib"] == "2.0"


def test_a_late_fix_of_an_old_series_counts_from_its_own_day(project, wheel, world):
    wheel("app", "1.0.9", "2023-06-01", ["lib"])
    wheel("app", "2.0.1", "2022-02-01", ["lib"])
    project.lock("pip: [app==1.0.9, deep<4]")
    assert pip_versions(project)["lib"] == "2.0"


def test_missing_dates_change_nothing_and_a_late_upload_is_seen_through(project, wheel):
    wheel("app", "1.0", "2020-06-01", ["undated", "again"])
    wheel("app", "2.0", "2022-01-01")
    wheel("undated", "1.0", "")
    wheel("undated", "2.0", "")
    for version, day in (("1.0", "2019-01-01"), ("1.1", "2025-01-01"), ("1.1.1", "2020-04-01"), ("2.0", "2021-01-01")):
        wheel("again", version, day)
    project.lock("pip: [app==1.0]")
    assert pip_versions(project) == {"app": "1.0", "undated": "2.0", "again": "1.1.1"}


def test_a_misdated_pin_counts_from_the_releases_that_follow_it(project, wheel, world):
    wheel("app", "0.9", "2025-05-01", ["lib"])
    wheel("app", "1.0.1", "2020-06-02", ["lib"])
    project.lock("pip: [app==0.9]")
    assert pip_versions(project)["lib"] == "1.1.5"


def test_both_halves_are_dated(project, conda, wheel):
    for name in ("shared", "below", "tool"):
        for version, day in (("1.0", "2020-01-01"), ("1.0.3", "2020-09-01"), ("2.0", "2023-01-01")):
            conda(name, version, day)
    conda("old", "1.0", "2020-06-01", ["below"])
    conda("old", "2.0", "2023-06-01", ["below"])
    wheel("app", "1.0", "2020-06-01", ["shared"])
    wheel("app", "2.0", "2022-01-01")
    wheel("addon", "1.0", "2021-01-01", ["old"])
    wheel("addon", "2.0", "2024-01-01", ["old"])
    project.lock("conda: [old=1.0, shared, tool]\npip: [app==1.0, addon]")
    assert project.versions() == {
        **{"old": "conda 1.0", "below": "conda 1.0.3", "shared": "conda 1.0.3", "tool": "conda 2.0"},
        **{"app": "pip 1.0", "addon": "pip 1.0"},
    }
    assert "below<=1.0.3" in (project.root / "locks/app/environment.yml").read_text()


def test_a_conda_date_never_takes_openssl_back(project, registry, conda):
    registry.conda("openssl", "1.1")
    registry.conda("openssl", "3.0")
    conda("old", "1.0", "2020-06-01", ["secure", "other"])
    conda("old", "2.0", "2023-06-01")
    conda("secure", "0.1", "2015-01-01")
    conda("secure", "1.0", "2020-01-01", ["openssl <2"])
    conda("secure", "2.0", "2021-01-01", ["openssl >=3"])
    conda("secure", "3.0", "2024-01-01", ["openssl >=3"])
    conda("other", "1.0", "2020-01-01")
    conda("other", "2.0", "2024-01-01")
    project.lock("conda: [old=1.0]")
    assert project.versions() == {
        "old": "conda 1.0",
        "secure": "conda 2.0",
        "other": "conda 1.0",
        "openssl": "conda 3.0",
    }


def test_a_conda_metapackage_is_dated_by_what_its_part_needs(project, registry, conda):
    for version, day in (("1.0", "2020-06-01"), ("2.0", "2023-06-01")):
        conda("charts-base", version, day, ["below"])
        conda("below", version, day)
        stamp = int(datetime.datetime.fromisoformat(day).timestamp() * 1000) + 86_400_000
        registry.conda("charts", version, [f"charts-base {version} 0"], timestamp=stamp)
    project.lock("conda: [charts=1.0]")
    assert project.versions()["below"] == "conda 1.0"
