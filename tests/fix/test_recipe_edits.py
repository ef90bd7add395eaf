"""What `envgen fix` writes into a recipe, and what it keeps out of it."""

import pytest
from failing_packages import break_project, everything, recipe_text, scratch_folders, top
from registry import HOST

OTHER_PLATFORM = "osx-arm64" if HOST != "osx-arm64" else "linux-64"


@pytest.fixture
def broken(project, registry):
    return break_project(project, registry)


def test_a_groups_package_stays_in_its_group(broken):
    broken.recipe("groups:\n  dev:\n    pip: [top]\n")
    assert "Nothing fails" in broken("fix").out
    broken("create", "--group", "dev", "--no-verify")
    broken("fix")
    assert "    pip: [top, base<1.6]\n" in recipe_text(broken)
    assert {each.name: each.groups for each in broken.solution().pip} == {"top": ("dev",), "base": ("dev",)}
    assert broken.python("import top; print(top.old)") == "1"


def test_a_platform_without_the_package_does_not_get_it(broken):
    broken.recipe(f"platforms: [{HOST}, {OTHER_PLATFORM}]\npip:\n- sel({HOST}): top\n")
    broken("fix")
    assert broken.versions(OTHER_PLATFORM) == {} and broken.versions()["base"] == "pip 1.5.1"


def test_a_bound_that_another_platform_cannot_meet_holds_here_alone(broken, registry):
    top(registry, "", ["base>=2"], name="native")
    broken.recipe(f"platforms: [{HOST}, {OTHER_PLATFORM}]\npip:\n- top\n- base\n- sel({OTHER_PLATFORM}): native\n")
    broken("fix")
    assert (broken.versions()["base"], broken.versions(OTHER_PLATFORM)["base"]) == ("pip 1.5.1", "pip 2.1")


def test_an_inherited_entry_keeps_its_extras_and_bounds(broken):
    parent = broken.recipe("pip: [top, 'base[fast]>=1.2']\n", "parent")
    broken.recipe("extends: parent\n")
    broken("fix", "app")
    assert "  - base[fast]>=1.2,<1.6  # " in recipe_text(broken)
    assert parent.read_text() == "pip: [top, 'base[fast]>=1.2']\n"


def test_the_users_pin_is_never_contradicted(broken):
    broken.create("pip: [top, base>=1.6]\n")
    before = everything(broken)
    error = broken("fix", code=1).err
    assert "no bound was found" in error and "tried base 2.0, 1.6\n" in error
    assert everything(broken) == before and not scratch_folders(broken)


def test_no_secret_or_path_reaches_the_recipe(broken, monkeypatch, tmp_path):
    monkeypatch.setenv("SERVICE_TOKEN", "opensesame")
    broken.recipe("pip: [base]\n")
    code = (
        "import base, os\nassert hasattr(base, 'old'), f\"{os.environ['SERVICE_TOKEN']} {base.__file__}\\nchecks: x\""
    )
    result = broken("fix", "--check", f"python {broken.write('check.py', code)}")
    assert "`python check.py` fails: AssertionError: *** base.py\n" in recipe_text(broken)
    assert "opensesame" not in result.out + result.err and str(tmp_path) not in recipe_text(broken)


def test_no_secret_of_the_command_or_the_exception_is_repeated(broken, monkeypatch):
    monkeypatch.setenv("MAIL_PASSWORD", "tiny5")
    broken.recipe("pip: [base]\n")
    message = "' '.join([os.environ['API_TOKEN'], os.environ['MAIL_PASSWORD'], 'DB_PASSWORD=s3cret7'])"
    broken.write("c.py", f"import base, os\nassert hasattr(base, 'old'), {message}")
    result = broken("fix", "--json", "--check", "API_TOKEN=hunter2hunter2 python c.py positional9")
    assert "`python c.py ...` fails: AssertionError: *** *** DB_PASSWORD=***\n" in recipe_text(broken)
    assert not [word for word in ("hunter2", "tiny5", "s3cret7", "positional9") if word in result.out + result.err]
