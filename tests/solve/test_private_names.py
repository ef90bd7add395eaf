"""No index is asked for the name of a package that comes from a folder or a URL."""

import pytest
from registry import SERIES, source_files, wheel_bytes, write_files

OVERRIDE = "overrides: [secret @ ./lib]\n"
# With one Python to choose from, pages are read ahead. An upper limit has dating read them before the solver does.
READ_AHEAD = f"python: '{SERIES}'\n"
AS_OF = "as-of: 2021-01-01\n"


def folder(path, name, requires=(), *, is_declared=True):
    files = source_files(name, "1.0", requires)
    if is_declared:
        files["pyproject.toml"] += f"[project]\nname = {name!r}\ndependencies = {list(requires)}\n"
    write_files(path, files)


@pytest.fixture(autouse=True)
def url(project, registry, serve):
    """Where `secret` is on a private server. It is in `lib` too."""
    private = serve()
    url = private.url + private.publish("secret", *wheel_bytes("secret", "1.0"))
    folder(project.root / "lib", "secret")
    folder(project.root / "top", "top", [f"secret @ {url}"])
    folder(project.root / "undeclared", "top", [f"secret @ {url}"], is_declared=False)
    for name, requires in {"app": ["secret"], "linked": [f"secret @ {url}", "app"]}.items():
        registry.wheel(name, "1.0", requires, upload_time="2020-01-01T00:00:00Z")
        registry.wheel(name, "2.0", requires, upload_time="2022-01-01T00:00:00Z")
    return url


def heard(registry):
    return [path for path in registry.requests if "secret" in path]


def location(project):
    return next(package.location for package in project.solution().pip if package.name == "secret")


@pytest.mark.parametrize(
    "recipe",
    [
        f"{READ_AHEAD}pip: [app<2]\n{OVERRIDE}",
        f"{READ_AHEAD}pip: [secret]\n{OVERRIDE}",
        f"{AS_OF}pip: [secret==1.0]\n{OVERRIDE}",
        "pip: [app<2, secret @ ./lib]\n",
        "pip: [app<2, secret, ./lib]\n",
        "pip: [app, secret @ ./lib]\nno-build-isolation: [secret]\n",
        "pip: [app<2, ./top]\n",
        "pip: [secret, ./undeclared]\n",
        f"{READ_AHEAD}pip: [app, ./undeclared]\n",
        f"{READ_AHEAD}pip: [linked]\n",
        "pip: [linked<2]\n",
        f"{AS_OF}pip: [linked==2.0]\n",
    ],
)
def test_no_index_hears_of_it(project, registry, recipe):
    for name in ("setuptools", "wheel"):
        registry.conda_python(name, "1.0")
    project.lock(recipe)
    assert heard(registry) == []
    assert location(project)
    project("lock", "--check")


@pytest.mark.parametrize("setting", ["", AS_OF])
@pytest.mark.parametrize("recipe", ["pip: [app<2, secret, 'secret @ URL']", "pip: [linked<2]"])
def test_nor_while_a_python_is_chosen(project, registry, url, setting, recipe):
    registry.conda("python", "3.8.0")
    project.lock(setting + recipe.replace("URL", url))
    assert (heard(registry), location(project)) == ([], url)


def test_an_override_takes_the_place_of_a_public_package_that_was_locked(project, registry):
    registry.wheel("secret", "9.0")
    project.lock("pip: [secret]\n")
    registry.requests.clear()
    project.create(f"pip: [secret]\n{OVERRIDE}")
    assert (heard(registry), project.python("import secret; print(secret.version)")) == ([], "1.0")


def test_the_recipes_own_versions_hold_for_an_override(project, registry):
    assert "secret" in project.lock(f"pip: [secret>1]\n{OVERRIDE}", code=1).err
    assert heard(registry) == []


def test_a_name_that_is_met_before_its_url_still_comes_from_there(project, url):
    project.lock("pip: [secret, linked]\n")
    assert location(project) == url


def test_the_url_of_a_release_that_is_not_chosen_does_not_count(project, registry, url):
    registry.wheel("secret", "9.0")
    registry.wheel("tool", "2.0", [f"secret @ {url}", "app<1"])
    registry.wheel("tool", "1.0", ["app"])
    project.lock("pip: [tool]\n")
    assert (project.versions()["secret"], location(project)) == ("pip 9.0", "")


def test_a_location_for_another_python_does_not_count(project, registry):
    registry.wheel("secret", "9.0")
    project.lock("pip: [app]\noverrides: ['secret @ ./lib ; python_version < \"3.7\"']\n")
    assert project.versions()["secret"] == "pip 9.0"


def test_a_build_requirement_still_comes_from_an_index(project, registry):
    registry.wheel("secret", "9.0")
    registry.sdist("built", "1.0", build_requires=["secret"])
    project.lock("pip: [built, secret @ ./lib]\n")
    assert [tool.version for package in project.solution().pip for tool in package.build_with] == ["9.0"]
