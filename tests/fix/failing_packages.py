"""Packages of which some releases fail, for the tests of `fix`."""

DAY = {"upload_time": "2024-01-01T00:00:00Z"}
VERSIONS = ["1.4", "1.5", "1.5.1", "1.6", "2.0", "2.1"]


def publish(registry, name, code, versions=VERSIONS, requires=(), **facts):
    """`code` gives a release's module, from its version as a tuple."""
    for version in versions:
        text = code(tuple(map(int, version.split("."))))
        registry.wheel(name, version, requires, files={f"{name}.py": text}, **(DAY | facts))


def top(registry, code, requires=("base",), name="top"):
    registry.wheel(name, "1.0", requires, files={f"{name}.py": code}, **DAY)


def drops_after(last, name="old"):
    """Both texts have one size, so that a compiled file which outlives its release would be noticed."""
    return lambda version: f"{name if version[:2] <= last else name.upper()} = 1\n"


def recipe_text(project):
    return (project.root / "recipes/app.yml").read_text()


def bounds(project, *options):
    return [each["name"] + each["versions"] for each in project("fix", "--json", *options).json["bounds"]]


def everything(project):
    return {**project.files("recipes"), **project.files("locks")}, sorted(map(str, project.root.glob("*")))


def scratch_folders(project):
    return list(project.root.parent.glob("cache/*/scratch/*"))


def break_project(project, registry):
    """Its one request fails to import with the newest release of what that needs."""
    publish(registry, "base", drops_after((1, 5)))
    top(registry, "from base import old\n")
    project.recipe("# Mine.\npip:\n  - top  # the tool\n")
    return project
