"""An old release gets the Python of its time."""

import pytest
from dated_packages import RECENT, python_of, wheel  # noqa: F401 - fixtures
from registry import HOST

from envgen.model.platforms import PLATFORMS


class TestPython:
    @pytest.fixture(autouse=True)
    def pythons(self, registry, wheel):
        # For a platform that is not this one's, where the channel's Pythons need not run.
        self.platform = "linux-aarch64" if HOST == "linux-64" else "linux-64"
        self.machine = PLATFORMS[self.platform].machine
        registry.repodata["conda-forge"][self.platform].clear()
        for version in ("3.7.12", "3.8.20", "3.9.23", "3.10.22", "3.13.5"):
            registry.conda("python", version, subdir=self.platform)
        wheel("app", "1.0", "2021-07-01", ["lib"])
        wheel("app", "2.0", "2023-01-01", ["lib"])

    def python(self, project, recipe):
        project.lock(f"platforms: [{self.platform}]\n{recipe}", "--update-all")
        return python_of(project, self.platform)

    def test_it_is_the_one_that_was_current(self, project, wheel):
        wheel("lib", "1.0", "2020-01-01")
        assert self.python(project, "pip: [app==1.0]") == "3.9.23"
        assert "dated for app 1.0" in project("why", "app", "python").out
        assert self.python(project, "pip: [app]") == "3.13.5"
        assert self.python(project, "pip: [app==1.0]\nunpinned: newest") == "3.13.5"
        assert self.python(project, "pip: [app==1.0]\npython: '3.13'") == "3.13.5"
        assert self.python(project, "pip: [app==1.0]\npython: '>=3.10'") == "3.10.22"

    def test_it_is_the_one_before_if_only_that_has_the_wheels_of_the_day(self, project, wheel):
        wheel("lib", "1.0", "2020-01-01", tag=f"cp38-cp38-manylinux2014_{self.machine}")
        wheel("lib", "2.0", "2022-06-01", tag=f"cp38-abi3-manylinux2014_{self.machine}")
        assert self.python(project, "pip: [app==1.0]") == "3.8.20"

    def test_a_wheel_for_a_python_that_had_just_come_out_is_no_reason_to_take_it(self, project, wheel):
        for tag in ("cp39-cp39", "cp310-cp310"):
            wheel("early", "1.0", "2021-12-15", tag=f"{tag}-manylinux2014_{self.machine}")
        wheel("early", "2.0", "2023-01-01")
        assert self.python(project, "pip: [early==1.0]") == "3.9.23"

    def test_it_gives_way_to_another_pin(self, project, wheel):
        wheel("lib", "1.0", "2020-01-01")
        wheel("modern", "1.0", RECENT, python=">=3.12")
        assert self.python(project, "pip: [app==1.0, modern==1.0]") == "3.13.5"

    def test_a_small_pin_does_not_age_the_rest(self, project, wheel):
        wheel("colours", "1.0", "2019-06-01")
        wheel("colours", "2.0", "2023-01-01")
        wheel("modern", "1.0", "2019-01-01")
        wheel("modern", "2.0", RECENT, python=">=3.10")
        assert self.python(project, "pip: [colours==1.0]") == "3.7.12"
        assert self.python(project, "pip: [colours==1.0, modern]") == "3.10.22"

    def test_a_small_pin_on_a_last_release_leaves_it_alone(self, project, registry, wheel):
        wheel("options", "1.0", "2014-06-01")
        assert self.python(project, "pip: [options==1.0]") == "3.13.5"

    def test_it_says_which_unrelated_requests_it_holds_back(self, project, wheel):
        wheel("lib", "1.0", "2020-01-01")
        wheel("modern", "1.0", "2019-01-01")
        wheel("modern", "2.0", RECENT, python=">=3.13")
        assert self.python(project, "pip: [app==1.0, modern]") == "3.9.23"
        assert "the newest modern cannot be had on Python 3.9" in "".join(project.said)

    def test_it_goes_up_to_a_year_later_for_an_unrelated_request(self, project, wheel):
        wheel("lib", "1.0", "2020-01-01")
        wheel("modern", "1.0", "2019-01-01")
        wheel("modern", "2.0", RECENT, python=">=3.10")
        assert self.python(project, "pip: [app==1.0, modern]") == "3.10.22"

    def test_a_late_patch_counts_from_the_end_of_its_series(self, project, wheel):
        wheel("late", "1.0", "2020-01-01")
        wheel("late", "1.0.9", "2023-06-01")
        wheel("late", "2.0", "2021-06-01")
        assert self.python(project, "pip: [late==1.0.9]") == "3.9.23"
