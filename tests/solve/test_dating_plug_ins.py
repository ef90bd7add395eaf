"""A plug-in is dated to the release that it has to suit."""

import pytest
from dated_packages import PLATFORM_TAG, RECENT, pip_versions, wheel, world  # noqa: F401 - fixtures


def test_a_plug_in_that_gives_a_range_is_believed_about_the_end_of_a_major_version(project, wheel, world):
    for version, day, wanted in (("1", "2021", ">=1,<2"), ("2", "2024", ">=1,<3"), ("3", "2025", ">=2,<3")):
        wheel("plugin", f"{version}.0", f"{day}-01-01", [f"app{wanted}"])
    project.lock("pip: [app<2, plugin]")
    assert pip_versions(project)["plugin"] == "2.0"


def test_an_extra_is_honoured_where_a_current_package_holds_its_host_back(project, wheel, world):
    wheel("holder", "1.0", RECENT, ["app<2"])
    for version in ("1.0", "1.5", "2.0"):
        wheel("plugin", version, RECENT, [f'app>={version[0]} ; extra == "app"'])
    project.lock("pip: [holder, plugin]")
    assert pip_versions(project)["plugin"] == "1.5"


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        (["app"], ["app>=0.5"], "2.0"),
        (['app ; extra == "app"'], ['app ; extra == "app"'], "2.0"),
        (['app>=1 ; extra == "ml"'], ['app>=2 ; extra == "ml"'], "2.0"),
        (["app"], [], "2.0"),
        (['app>=1 ; extra == "ml"'], ['app>=1 ; extra == "ml"'], "3.0"),
        (['app ; extra == "docs"'], ['app>=2 ; extra == "docs"'], "3.0"),
        ([], [], "3.0"),
    ],
    ids=["required", "extra", "extra refuses", "no longer declared", "extra accepts", "for its docs", "unrelated"],
)
def test_a_plug_in_comes_from_the_time_when_its_host_was_current(project, wheel, world, old, new, expected):
    wheel("plugin", "1.0", "2020-01-01", old)
    wheel("plugin", "2.0", "2021-06-01", old)
    wheel("plugin", "3.0", "2024-01-01", new)
    project.lock("pip: [app==1.0, plugin]")
    assert pip_versions(project)["plugin"] == expected
    assert ("which it has to suit" in project("why", "app", "plugin").out) == (expected == "2.0")


@pytest.mark.parametrize("day", ["", "2021-01-01"])
def test_an_extra_is_honoured_where_dates_say_nothing(project, wheel, day):
    for version in ("1.0", "2.0", "3.0"):
        wheel("host", version, day)
        wheel("plugin", version, day, [f'host>={version} ; extra == "host"'])
    project.lock("pip: [host==2.0, plugin]")
    assert pip_versions(project) == {"host": "2.0", "plugin": "2.0"}
    project.lock("pip: [plugin]", "--update-all")
    assert pip_versions(project) == {"plugin": "3.0"}


def test_a_request_that_an_old_release_can_make_use_of_is_dated(project, wheel):
    wheel("boost", "1.0", "2020-06-01")
    wheel("boost", "2.0", "2021-01-01", ['learn ; extra == "learn"'], python=">=3.99")
    wheel("learn", "1.0", "2020-01-01")
    wheel("learn", "2.0", "2024-01-01")
    project.lock("pip: [boost==1.0, learn]")
    assert pip_versions(project)["learn"] == "1.0"


def test_using_a_utility_makes_no_plug_in_but_being_named_after_it_does(project, wheel):
    for version, day in (("1.0", "2020-01-01"), ("2.0", "2024-01-01")):
        wheel("click", version, day)
        wheel("click-shell", version, day, ["click"])
        wheel("program", version, day, ["click"])
    project.lock("pip: [click==1.0, click-shell, program]")
    assert pip_versions(project) == {"click": "1.0", "click-shell": "1.0", "program": "2.0"}


def test_a_package_that_stopped_declaring_a_compiled_library_suits_its_old_major_version(project, wheel):
    wheel("app", "1.0", "2020-06-01", ["arrays"])
    wheel("app", "2.0", "2022-01-01", ["arrays"])
    for version, day in (("1.0", "2020-01-01"), ("2.0", "2024-01-01")):
        wheel("arrays", version, day, tag=f"py3-none-{PLATFORM_TAG}")
    wheel("columns", "1.0", "2020-01-01", ["arrays"])
    wheel("columns", "2.0", RECENT)
    wheel("plots", "1.0", "2020-01-01", ["arrays"])
    wheel("plots", "2.0", RECENT, ["arrays>=1"])
    project.lock("platforms: [linux-64]\npip: [app==1.0, columns, plots]")
    found = {package.name: package.version for package in project.solution("linux-64").pip}
    assert found == {"app": "1.0", "arrays": "1.0", "columns": "1.0", "plots": "2.0"}


def test_users_of_a_pinned_numpy_come_from_two_years_after_its_series(project, wheel):
    for version, day in (("1.21.0", "2021-06-22"), ("1.22.0", "2021-12-31"), ("2.0.0", "2024-06-16")):
        wheel("numpy", version, day)
    for version, day in (("1.0", "2021-01-01"), ("2.0", "2023-06-20"), ("3.0", "2023-06-25")):
        wheel("silent", version, day, ["numpy"])
        wheel("declaring", version, day, ["numpy>=1.20"])
    project.lock("pip: [numpy==1.21.0, silent, declaring]")
    assert pip_versions(project) == {"numpy": "1.21.0", "silent": "2.0", "declaring": "3.0"}
