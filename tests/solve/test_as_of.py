"""`as-of` cuts off libraries, and lets the toolchain and exact pins through."""

import datetime
import sys

import pytest
import yaml
from registry import HOST, PYTHON, source_files, write_files

from envgen import Unsolvable, Workspace
from envgen.model.conflicts import TooNew, too_new_in
from envgen.model.platforms import PLATFORMS

AS_OF = "as-of: 2019-06-01\n"


def stamp(day):
    return int(datetime.datetime.fromisoformat(f"{day}T12:00:00+00:00").timestamp() * 1000)


@pytest.fixture
def wheel(registry):
    def publish(name, version, day, requires=(), **more):
        registry.wheel(name, version, requires, upload_time=f"{day}T12:00:00Z", **more)

    return publish


@pytest.fixture
def conda(registry):
    def publish(name, version, day, depends=(), **more):
        registry.conda_python(name, version, depends, timestamp=stamp(day), **more)

    return publish


@pytest.fixture(params=["conda", "pip"])
def half(request):
    return request.param


@pytest.fixture
def release(half, wheel, conda):
    return conda if half == "conda" else wheel


def versions(project):
    return {name: text.split()[1] for name, text in project.versions().items()}


def failure(project, text):
    project.recipe(text)
    with pytest.raises(Unsolvable) as raised:
        Workspace(project.root).lock()
    return raised.value


def test_the_toolchain_and_unasked_system_libraries_are_let_through(project, registry, conda, wheel):
    registry.repodata["conda-forge"][HOST].clear()
    registry.conda("python", PYTHON, ["libsystem"], timestamp=stamp("2024-01-01"))
    registry.conda("libsystem", "2.0", timestamp=stamp("2024-01-01"))
    registry.conda("cudatoolkit", "9.2", timestamp=stamp("2020-10-01"))
    conda("packaging", "24.0", "2024-01-01")
    conda("wheel", "0.46", "2025-01-01", ["packaging>=24"])
    wheel("setuptools", "70.0", "2024-01-01")
    wheel("tool", "1.0", "2019-01-01", ["setuptools"])
    wheel("tool", "2.0", "2020-01-01")
    said = project.lock(f"{AS_OF}conda: [wheel, cudatoolkit]\npip: [tool]").err
    assert versions(project) == {
        "libsystem": "2.0",
        "cudatoolkit": "9.2",
        "packaging": "24.0",
        "wheel": "0.46",
        "setuptools": "70.0",
        "tool": "1.0",
    }
    assert f"`as-of` let through python {PYTHON}, " in said
    assert "`as-of` let through packaging 24.0: needed by wheel" in said


def test_the_day_ends_at_midnight_utc_and_a_file_with_no_date_passes(project, registry):
    for version, moment in (("1.0", "2019-06-01T23:59:59"), ("2.0", "2019-06-02T00:00:00")):
        registry.wheel("tool", version, upload_time=f"{moment}Z")
        seconds = datetime.datetime.fromisoformat(f"{moment}+00:00").timestamp()
        registry.conda_python("lib", version, timestamp=int(seconds * 1000))
    registry.wheel("undated", "1.0")
    project.lock(f"{AS_OF}conda: [lib]\npip: [tool, undated]")
    assert versions(project) == {"lib": "1.0", "tool": "1.0", "undated": "1.0"}


@pytest.mark.parametrize(("spec", "code"), [("lib=1.2", 0), ("lib=1.3.0", 0), ("lib=1.3", 1)])
def test_a_conda_spec_is_exact_if_it_names_the_release(project, conda, spec, code):
    conda("lib", "1.2", "2020-01-01")
    conda("lib", "1.3.0", "2021-01-01")
    project.lock(f"{AS_OF}conda: [{spec}]", code=code)


@pytest.mark.parametrize("recipe", ["pip: [app, -c pins.txt]", "pip: [app]\noverrides: [lib==2.0]"])
def test_a_pin_in_a_constraint_or_override_is_let_through(project, wheel, recipe):
    wheel("app", "1.0", "2019-01-01", ["lib"])
    wheel("lib", "1.0", "2019-01-01")
    wheel("lib", "2.0", "2020-01-01")
    project.write("pins.txt", "lib==2.0\n")
    project.lock(AS_OF + recipe)
    assert versions(project)["lib"] == "2.0"


def test_a_conda_build_has_the_day_of_its_version(project, conda):
    conda("lib", "1.0", "2019-01-01", ["gone"])
    conda("lib", "1.0", "2022-01-01", build="1", build_number=1)
    conda("lib", "2.0", "2020-01-01")
    project.lock(f"{AS_OF}conda: [lib]")
    assert versions(project) == {"lib": "1.0"}


def test_a_release_that_was_uploaded_again_is_no_later_than_its_successor(project, half, release):
    release("lib", "1.0.0", "2023-01-01")
    release("lib", "1.0.1", "2019-01-01")
    project.lock(f"{AS_OF}{half}: [lib<1.0.1]")
    assert versions(project) == {"lib": "1.0.0"}


def test_a_later_pin_is_let_through_with_what_it_needs_and_no_more(project, half, release):
    release("app", "2.0", "2021-01-01", ["needed>=2", "spare"])
    for name in ("needed", "spare", "other"):
        for version, day in (("1.0", "2019-01-01"), ("2.0", "2020-06-01"), ("3.0", "2022-01-01")):
            release(name, version, day)
    said = project.lock(f"{AS_OF}{half}: [app==2.0, other]").err
    assert versions(project) == {"app": "2.0", "needed": "2.0", "spare": "1.0", "other": "1.0"}
    assert "`as-of` let through app 2.0: pinned exactly" in said
    assert "`as-of` let through needed 2.0: needed by app 2.0" in said
    assert "let through by `as-of`: needed by app 2.0" in project("why", "app", "needed").out
    before = project.files()
    assert "let through" not in project("lock", "app").err.replace("let them through", "")
    assert project.files() == before


def test_a_pip_pin_may_need_a_later_conda_package(project, conda, wheel):
    for version, day in (("1.0", "2019-01-01"), ("2.0", "2020-06-01"), ("3.0", "2022-01-01")):
        conda("lib", version, day)
    wheel("app", "2.0", "2021-01-01", ["lib>=2"])
    project.lock(f"{AS_OF}conda: [lib]\npip: [app==2.0]")
    assert project.versions() == {"app": "pip 2.0", "lib": "conda 2.0"}


def test_a_local_package_gets_the_first_release_that_it_can_use(project, wheel):
    for version, day in (("1.0", "2019-01-01"), ("2.0", "2020-06-01"), ("3.0", "2022-01-01")):
        wheel("lib", version, day)
    write_files(project.root / "mine", source_files("mine", "0.1", ["lib>=2"]))
    project.lock(f"{AS_OF}pip: [./mine]")
    assert versions(project) == {"mine": "0.1", "lib": "2.0"}


def test_build_tools_are_dated_and_not_cut_off(project, registry, wheel):
    year = 2011 + sys.version_info.minor
    wheel("tool", "2.0", f"{year}-06-01")
    wheel("tool", "3.0", f"{year + 1}-06-01")
    registry.sdist("built", "1.0", build_requires=["tool"], upload_time="2019-01-01T00:00:00Z")
    project.lock(f"{AS_OF}pip: [built]")
    assert [tool.version for tool in project.solution().pip[0].build_with] == ["2.0"]


class TestErrors:
    def test_a_request_with_no_release_by_the_day(self, project, half, release):
        for version, day in (("1.0", "2019-01-01"), ("2.0", "2020-06-01"), ("3.0", "2022-01-01")):
            release("lib", version, day)
        error = failure(project, f"{AS_OF}{half}: [lib>=2]")
        assert too_new_in(error.reason) == (TooNew("lib", half, "2.0", "2020-06-01"),)
        assert "app.yml:1) is the cause" in error.message
        assert "set `as-of` to 2020-06-01 or later, or pin `lib==2.0`" in error.hint

    def test_a_conflict_that_a_later_release_ends(self, project, half, release):
        release("lib", "1.0", "2018-01-01")
        release("lib", "2.0", "2019-01-01")
        release("app", "1.0", "2018-01-01", ["lib<2"])
        release("app", "1.1", "2019-09-01", ["lib<2"])
        release("app", "1.2", "2020-01-01", ["lib"])
        release("app", "1.3", "2021-01-01", ["lib"])
        error = failure(project, f"{AS_OF}{half}: [app, lib>=2]")
        assert too_new_in(error.reason) == (TooNew("app", half, "1.2", "2020-01-01"),)

    def test_another_request_that_needs_a_later_day_does_not_hide_the_first_release(self, project, conda, wheel):
        conda("app", "1.0", "2018-01-01", ["lib"])
        conda("app", "2.0", "2021-01-01", ["lib"])
        conda("lib", "1.0", "2020-01-01")
        wheel("tool", "1.0", "2022-01-01")
        error = failure(project, f"{AS_OF}conda: [app]\npip: [tool]")
        assert too_new_in(error.reason) == (TooNew("lib", "conda", "1.0", "2020-01-01"),)

    def test_a_conflict_between_the_halves(self, project, conda, wheel):
        conda("lib", "1.0", "2018-01-01")
        conda("lib", "2.0", "2019-01-01")
        conda("app", "1.0", "2018-01-01", ["lib<2"])
        conda("app", "2.0", "2020-01-01", ["lib"])
        wheel("tool", "1.0", "2019-02-01", ["lib>=2"])
        error = failure(project, f"{AS_OF}conda: [app]\npip: [tool]")
        assert too_new_in(error.reason) == (TooNew("app", "conda", "2.0", "2020-01-01"),)

    def test_a_conflict_that_no_date_ends(self, project, half, release):
        release("lib", "1.0", "2018-01-01")
        release("lib", "2.0", "2019-01-01")
        release("app", "1.0", "2018-01-01", ["lib<2"])
        release("app", "2.0", "2021-01-01", ["lib<2"])
        error = failure(project, f"{AS_OF}{half}: [app, lib>=2]")
        assert too_new_in(error.reason) == ()
        assert "as-of" not in f"{error.message} {error.hint}"


class TestPython:
    # Not this machine's, so the channel's Pythons need not run.
    PLATFORM = "linux-aarch64" if HOST == "linux-64" else "linux-64"

    @pytest.fixture(autouse=True)
    def pythons(self, registry):
        registry.repodata["conda-forge"][self.PLATFORM].clear()
        for version in ("3.6.15", "3.7.12", "3.8.20", "3.13.5"):
            registry.conda("python", version, subdir=self.PLATFORM, timestamp=stamp("2025-06-01"))

    def tag(self, abi):
        return f"{abi.removesuffix('m')}-{abi}-manylinux2014_{PLATFORMS[self.PLATFORM].machine}"

    def python(self, project, recipe):
        project.lock(f"platforms: [{self.PLATFORM}]\n{recipe}")
        return project.solution(self.PLATFORM).python.version

    @pytest.mark.parametrize(
        ("recipe", "python"),
        [
            ("as-of: 2016-01-01", "3.6.15"),
            ("as-of: 2018-06-26", "3.6.15"),
            ("as-of: 2018-06-27", "3.7.12"),
            ("as-of: 2019-11-01", "3.7.12"),
            ("as-of: 2020-09-01", "3.8.20"),
            ("as-of: 2017-06-01\npython: '>=3.8'", "3.8.20"),
        ],
    )
    def test_it_is_that_of_the_day(self, project, recipe, python):
        assert self.python(project, recipe) == python

    def test_it_is_an_earlier_one_if_only_that_has_the_wheels_of_the_day(self, project, wheel):
        wheel("lib", "1.0", "2018-01-01", tag=self.tag("cp37m"))
        wheel("lib", "2.0", "2019-01-01", tag=self.tag("cp36m"))
        wheel("lib", "3.0", "2020-01-01", tag=self.tag("cp37m"))
        assert self.python(project, f"{AS_OF}pip: [lib]") == "3.6.15"

    def test_it_gives_way_to_a_later_pin(self, project, wheel):
        wheel("lib", "3.0", "2021-01-01", tag=self.tag("cp38"))
        assert self.python(project, f"{AS_OF}pip: [lib==3.0]") == "3.8.20"

    def test_a_day_before_the_oldest_python_gets_the_first_wheel_for_that(self, project, wheel):
        wheel("lib", "1.0", "2016-06-01", tag=self.tag("cp35m"))
        wheel("lib", "2.0", "2017-02-01", tag=self.tag("cp36m"))
        wheel("lib", "3.0", "2017-05-01", tag=self.tag("cp36m"))
        assert self.python(project, "as-of: 2016-09-01\npip: [lib]") == "3.6.15"
        assert project.versions(self.PLATFORM) == {"lib": "pip 2.0"}


def test_import_with_a_date_gives_the_lock_of_a_recipe_with_it(project, registry, conda, wheel):
    registry.repodata["conda-forge"][HOST].clear()
    registry.conda("python", PYTHON, timestamp=stamp("2024-01-01"))
    conda("pip", "24.0", "2024-01-01")
    for release, names in ((conda, ("lib", "held")), (wheel, ("tool", "pinned"))):
        for name in names:
            release(name, "1.0.0", "2019-01-01")
            release(name, "2.0.0", "2020-01-01")
    project.lock(f"{AS_OF}python: '{PYTHON}'\nconda: [lib, held=2.0.0]\npip: [tool, pinned==2.0.0]")
    assert versions(project) == {"lib": "1.0.0", "held": "2.0.0", "tool": "1.0.0", "pinned": "2.0.0"}
    listed = [f"python={PYTHON}", "lib", "held=2.0.0", {"pip": ["tool", "pinned==2.0.0"]}]
    project.write("environment.yml", yaml.safe_dump({"dependencies": listed}))
    project("import", "environment.yml", "--name", "imported", "--channel", "conda-forge", "--as-of", "2019-06-01")
    project("lock", "imported")
    locks = (yaml.safe_load(path.read_text()) for path in project.root.glob("locks/*/envgen.lock"))
    written, imported = (lock["platforms"] for lock in locks)
    assert imported == written
