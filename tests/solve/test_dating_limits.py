"""The limits that hold for a whole kind of old release."""

import pytest
from dated_packages import PLATFORM_TAG, RECENT, conda, wheel, world  # noqa: F401 - fixtures


class TestLimits:
    @pytest.fixture(autouse=True)
    def numpy_and_setuptools(self, wheel):
        wheel("numpy", "1.26.4", "2024-02-05")
        wheel("numpy", "2.3.0", "2025-06-07")
        wheel("setuptools", "80.9.0", "2025-05-27")
        wheel("setuptools", "82.0.0", "2026-02-08")

    def lock(self, project, recipe, *options):
        said = project.lock(f"platforms: [linux-64]\n{recipe}", *options).err
        return {package.name: package.version for package in project.solution("linux-64").pip}, said

    @pytest.mark.parametrize(
        ("day", "tag", "numpy"),
        [
            ("2024-01-01", f"cp36-abi3-{PLATFORM_TAG}", "1.26.4"),
            ("2024-08-01", f"cp36-abi3-{PLATFORM_TAG}", "2.3.0"),
            ("2024-01-01", "py3-none-any", "2.3.0"),
        ],
    )
    def test_a_compiled_wheel_from_before_numpy_2_gets_numpy_1(self, project, wheel, day, tag, numpy):
        wheel("only", "1.0", day, ["numpy"], tag=tag)
        found, said = self.lock(project, "pip: [only]")
        assert found["numpy"] == numpy
        assert ("numpy<2: only 1.0 was compiled before numpy 2" in said) == (numpy == "1.26.4")
        before = project.files()
        project("lock", "app")
        assert project.files() == before

    def test_a_dated_numpy_that_has_to_move_stays_numpy_1(self, project, wheel):
        wheel("numpy", "1.24.4", "2023-06-26")
        wheel("only", "1.0", "2023-07-01", ["numpy"], tag=f"cp36-abi3-{PLATFORM_TAG}")
        wheel("only", "2.0", "2025-07-01", ["numpy"], tag=f"cp36-abi3-{PLATFORM_TAG}")
        assert self.lock(project, "pip: [only==1.0]")[0]["numpy"] == "1.24.4"
        assert self.lock(project, "pip: [only==1.0, numpy>=1.26]")[0]["numpy"] == "1.26.4"

    def test_a_limit_holds_for_an_undated_package_that_moves(self, project, wheel):
        wheel("numpy", "1.24.4", "2023-06-26")
        wheel("only", "1.0", "2023-07-01", ["numpy"], tag=f"cp36-abi3-{PLATFORM_TAG}")
        self.lock(project, "pip: [only, numpy==1.24.4]\nunpinned: newest")
        assert self.lock(project, "pip: [only, numpy>=1.26]")[0]["numpy"] == "1.26.4"

    def test_a_limit_gives_way_to_a_pin_and_to_an_earlier_lock(self, project, wheel):
        wheel("only", "1.0", "2024-01-01", ["numpy"], tag=f"cp36-abi3-{PLATFORM_TAG}")
        wheel("modern", "1.0", RECENT, ["numpy>=2"])
        found, said = self.lock(project, "pip: [only, numpy>=2]")
        assert found["numpy"] == "2.3.0"
        assert "`numpy>=2` is kept, but only 1.0 was compiled before numpy 2" in said
        assert self.lock(project, "pip: [only]")[0]["numpy"] == "2.3.0"
        assert self.lock(project, "pip: [only]", "--update", "numpy")[0]["numpy"] == "1.26.4"
        found, said = self.lock(project, "pip: [only, modern]", "--update-all")
        assert found["numpy"] == "2.3.0"
        assert "there is no solution with `numpy<2`" in said

    @pytest.mark.parametrize(
        ("code", "setuptools"),
        [
            ("import pkg_resources\n", "80.9.0"),
            ("import os, pkg_resources\n", "80.9.0"),
            ("import os  # , pkg_resources\nfrom mine import pkg_resources\n", None),
            ("try:\n    import pkg_resources\nexcept ImportError:\n    pass\n", None),
        ],
    )
    def test_a_user_of_pkg_resources_gets_a_setuptools_that_has_it(self, project, wheel, code, setuptools):
        wheel("only", "1.0", "2021-01-01", files={"only.py": code})
        assert self.lock(project, "pip: [only]")[0].get("setuptools") == setuptools
        before = project.files()
        project("lock", "app")
        assert project.files() == before

    def test_an_index_that_gives_no_sizes_gives_the_same_limit(self, project, registry, wheel):
        for name, size in (("small", 0), ("large", 11 << 20)):
            wheel(name, "1.0", "2021-01-01", files={f"{name}.py": "import pkg_resources\n", "data": bytes(size)})
            del registry.projects[name][f"{name}-1.0-py3-none-any.whl"]["size"]
        assert self.lock(project, "pip: [large]")[0] == {"large": "1.0"}
        assert self.lock(project, "pip: [small]")[0] == {"small": "1.0", "setuptools": "80.9.0"}

    def test_unpinned_newest_turns_the_limits_off_unless_there_is_a_date(self, project, wheel):
        wheel("only", "1.0", "2024-01-01", ["numpy"], tag=f"cp36-abi3-{PLATFORM_TAG}")
        assert self.lock(project, "pip: [only]\nunpinned: newest")[0]["numpy"] == "2.3.0"
        dated = "pip: [only]\nunpinned: newest\nas-of: 2026-01-01"
        assert self.lock(project, dated, "--update-all")[0]["numpy"] == "1.26.4"

    def test_without_wins_over_a_limit(self, project, wheel):
        wheel("only", "1.0", "2021-01-01", ["setuptools"], files={"only.py": "import pkg_resources\n"})
        assert self.lock(project, "pip: [only]\nwithout: [setuptools]")[0] == {"only": "1.0"}

    def test_an_old_pin_is_taken_to_need_it_where_setuptools_is_there_anyway(self, project, conda, world):
        conda("setuptools", "80.9.0", "2025-06-01")
        conda("setuptools", "82.0.0", "2026-02-09")
        conda("pip", "25.0", "2025-02-01", ["setuptools"])
        project.lock("pip: [app==1.0]")
        assert project.versions()["setuptools"] == "conda 80.9.0"
        assert "may import `pkg_resources`" in project("why", "app", "setuptools").out
