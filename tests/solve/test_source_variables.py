"""What a source requires can depend on the recipe's variables."""

CODE = "import os; requires = [os.environ['BACKEND']]"


def test_a_source_that_sees_the_variables_is_read_again_when_they_change(project, registry):
    for name in ("setuptools", "wheel"):
        registry.conda_python(name, "1.0")
    for name in ("first", "second"):
        registry.wheel(name, "1.0")
    registry.sdist("tool", "1.0", code=CODE)
    for name in ("first", "second"):
        project.lock(f"pip: [tool]\nno-build-isolation: [tool]\nvariables: {{BACKEND: {name}}}")
        assert {package.name for package in project.solution().pip} == {"tool", name}
