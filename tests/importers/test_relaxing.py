"""Each way in which an imported recipe is changed so that it locks."""

import pytest
import yaml
from registry import HOST, SERIES, source_files, write_files

from envgen import Reporter, Workspace
from envgen.context import operation
from envgen.errors import CodeNotAllowed, EnvgenError, SourceFailed, Unsolvable
from envgen.formats.requirements import parse_spec
from envgen.importers import repair, source
from envgen.importers.recipe_text import recipe_text
from envgen.importers.relaxing.priorities import Priorities
from envgen.importers.relaxing.relaxer import Relaxer
from envgen.project import Project

FAILS = "raise SystemExit('no compiler')"


def on(day):
    return {"upload_time": f"{day}T12:00:00Z"}


def publish(registry, name, *versions, **more):
    for version in versions:
        registry.wheel(name, version, **more)


def bring(project, text, *options, code=0):
    """Runs `import --channel`. Returns the recipe's text, and the report as one line."""
    project.write("source", text)
    said = project("import", "source", "--name", "app", "--channel", "conda-forge", *options, code=code).out
    return (project.root / "recipes/app.yml").read_text(), " ".join(said.split())


def pip_of(text):
    return yaml.safe_load(text).get("pip", [])


@pytest.fixture
def relaxer(project):
    """Makes a Relaxer for a file's text, as a caller that knows the code would."""
    with operation(Project(project.root), Reporter()) as context:

        def make(text, needed=(), before_bots=(), kept=(), run_code=True, **keys):
            imported = source.read(project.root, project.write("source", text))
            imported.keys |= {key.replace("_", "-"): value for key, value in keys.items()}
            repair.repair(imported, will_relax=True)
            earlier = {spec.name: spec for spec in map(parse_spec, before_bots)}
            priorities = Priorities(frozenset(needed), earlier, frozenset(kept))
            return Relaxer(context, imported, priorities, run_code=run_code)

        yield make


def text_of(relaxer):
    return recipe_text(relaxer.imported, "")


def locked(relaxer):
    packages = relaxer.lock().on(HOST).packages
    return {each.name: each.version for each in packages if each.name not in ("python", "pip")}


def test_a_file_that_locks_is_left_as_it_is(project, registry):
    publish(registry, "lib", "1.0", "2.0")
    registry.wheel("withdrawn", "1.0", yanked=True)
    text, said = bring(project, "lib==1.0\nwithdrawn==1.0\n")
    assert pip_of(text) == ["lib==1.0", "withdrawn==1.0"]
    assert "#" not in text
    assert "changed" not in said


def test_dead_pins_take_the_nearest_release_and_say_so(project, registry):
    publish(registry, "gone", "1.1.0", "1.2.5", "2.0.0")
    publish(registry, "early", "0.9", "1.0", "1.1")
    publish(registry, "withdrawn", "1.0", "3.0")
    registry.wheel("withdrawn", "1.0.5", yanked=True)
    text, said = bring(project, "gone==1.2.3\nearly==1.0rc1\nwithdrawn>=1.0.2,<2\n")
    assert pip_of(text) == ["gone==1.2.5", "early==1.0", "withdrawn==1.0"]
    assert "- gone==1.2.5  # was ==1.2.3; the index has no such release" in text
    assert "gone==1.2.3 -> gone==1.2.5 (line 1)" in said
    project("lock")
    assert project.versions() == {"gone": "pip 1.2.5", "early": "pip 1.0", "withdrawn": "pip 1.0"}


def test_what_is_no_package_for_this_python_is_left_out_without_a_request(project, registry):
    registry.wheel("lib", "1.0")
    lines = ["pkg-resources==0.0.0", "futures==3.3.0", "functools32", "os", "python-apt==1.6", "dataclasses==0.8"]
    text, said = bring(project, "\n".join(["lib", *lines]))
    assert pip_of(text) == ["lib", 'dataclasses==0.8 ; python_version < "3.7"']
    assert [line for line in lines if line.partition("=")[0] not in said] == []
    assert "#   futures==3.3.0  (it is a backport for Python 2" in text
    assert not any("futures" in path or "pkg-resources" in path for path in registry.requests)


def test_nightlies_module_names_and_conda_names_become_the_real_packages(project, registry):
    publish(registry, "tensorflow-datasets", "3.0.0", "3.1.0", "3.2.0")
    for name in ("scikit-learn", "pyyaml", "tables"):
        publish(registry, name, "1.0", "2.0")
    text, _ = bring(project, "tfds-nightly==3.1.0.dev202005\nsklearn==0.0\nyaml\npyyaml==1.0\npytables==1.0\n")
    assert pip_of(text) == ["tensorflow-datasets==3.1.0", "scikit-learn", "pyyaml==1.0", "tables==1.0"]
    assert "# was pytables==1.0; that is Conda's name for tables" in text


def test_a_local_version_stays_only_if_a_source_has_it(project, registry):
    publish(registry, "kernels", "1.0")
    publish(registry, "ops", "1.0", "1.0+cu113")
    text, said = bring(project, "kernels==1.0+cu113\nops==1.0+cu113\n")
    assert pip_of(text) == ["kernels==1.0", "ops==1.0+cu113"]
    assert "add its index" not in said


def test_without_cuda_a_framework_is_its_plain_release(relaxer, registry):
    registry.wheel("torch", "2.5.1")
    made = relaxer("torch==2.5.1+cu118\nnvidia-cublas-cu11==11.11.3.6\n", ["torch"], cuda="none")
    assert made.imported.source_urls == []
    assert locked(made) == {"torch": "2.5.1"}


@pytest.mark.parametrize("as_of", ["2021-05-25", "2021-05-01"])
def test_a_release_that_only_conda_has_comes_from_there(relaxer, registry, as_of):
    registry.wheel("jaxlib", "0.4.20", **on("2023-11-01"))
    registry.conda_python("jaxlib", "0.1.67", timestamp=1621500000000)  # 2021-05-20
    registry.conda_python("jaxlib", "0.1.70", timestamp=1630000000000)
    made = relaxer("jaxlib>=0.1.65\n", ["jaxlib"], as_of=as_of, cuda="none")
    assert locked(made) == {"jaxlib": "0.1.67"}
    assert "- jaxlib=0.1.67  # was jaxlib>=0.1.65;" in text_of(made)


def test_a_refusal_of_the_catalog_is_given_as_the_reason(project, registry):
    registry.wheel("jaxlib", "0.4.20", **on("2023-11-01"))
    registry.conda_python("jaxlib", "0.1.67", timestamp=1621500000000)
    text = "platforms: [linux-64]\ndependencies: [{pip: [jaxlib>=0.1.65]}]\n"
    _, said = bring(project, text, "--as-of", "2021-05-25", code=1)
    assert "`cuda: none` allows the CPU one" in said.partition("unavailable jaxlib=0.1.67")[2]


def test_a_range_that_nothing_met_by_the_date_gets_its_first_release(relaxer, registry):
    for version, day in (("1.0", "2019-01-01"), ("2.0", "2021-01-01"), ("3.0", "2022-01-01")):
        registry.wheel("lib", version, **on(day))
    assert locked(relaxer("lib>=2\n", ["lib"], as_of="2020-01-01")) == {"lib": "2.0"}


def test_a_dependency_that_is_later_than_the_date_is_pinned(relaxer, registry):
    registry.wheel("app", "1.0", ["lib>=2"], **on("2021-02-01"))
    for version, day in (("1.0", "2019-01-01"), ("2.0", "2021-01-01")):
        registry.wheel("lib", version, **on(day))
    assert locked(relaxer("app==1.0\n", ["app"], as_of="2020-01-01")) == {"app": "1.0", "lib": "2.0"}


def test_an_sdist_that_fails_gives_way_to_a_wheel_or_to_conda(project, registry):
    for name in ("fast", "native"):
        registry.sdist(name, "1.0.0", code=FAILS)
    publish(registry, "fast", "1.0.2", "2.0.0")
    registry.conda_python("native", "1.0.0")
    text, _ = bring(project, "fast==1.0.0\nnative==1.0.0\n")
    assert (pip_of(text), yaml.safe_load(text)["conda"]) == (["fast==1.0.2"], ["native=1.0.0"])
    assert "1.0.0 does not build" in text


def test_what_is_in_the_way_is_listed_and_the_rest_is_settled(project, registry):
    registry.sdist("broken", "1.0", code=FAILS)
    registry.wheel("gone", "1.1")
    registry.wheel("needy", "1.0", ["absent"])
    text, said = bring(project, "broken==1.0\ngone==1.0\nneedy==1.0\n", code=1)
    assert pip_of(text) == ["broken==1.0", "gone==1.1", "needy==1.0"]
    assert "unavailable broken==1.0 (line 1): 1.0 does not build" in said
    assert "unavailable needy==1.0 (line 3): it needs absent" in said


def test_a_build_that_fails_at_install_is_answered_once(project, relaxer, registry):
    facts = {"PKG-INFO": "Metadata-Version: 2.2\nName: fast\nVersion: 1.0.0\n"}
    registry.sdist("fast", "1.0.0", code=FAILS, extra_files=facts)
    registry.wheel("fast", "1.0.2")
    made = relaxer("fast==1.0.0\n", ["fast"])
    assert locked(made) == {"fast": "1.0.0"}
    project.recipe(text_of(made))
    with pytest.raises(SourceFailed) as failure:
        Workspace(project.root).create("app", verify=False)
    error = failure.value
    assert not made.after_failed_build(EnvgenError("fast 1.0.0 does not build"))
    assert made.after_failed_build(error)
    assert locked(made) == {"fast": "1.0.2"}
    assert not made.after_failed_build(error)


def rivals(registry, first, second, days=("2019-01-01", "2019-01-01")):
    """The pins `==2.0` of the two conflict, and either can give way to 1.0."""
    for name, limit, day in zip((first, second), ("<2", ">=2"), days, strict=True):
        registry.wheel(name, "1.0", **on("2018-01-01"))
        registry.wheel(name, "2.0", [f"shared{limit}"], **on(day))
    publish(registry, "shared", "1.0", "2.0", **on("2018-01-01"))


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(
    ("late", "known"),
    [
        pytest.param("stays", {"needed": ["yields"], "before_bots": ["yields==1.0"]}, id="bot before late"),
        pytest.param("yields", {"needed": ["yields"]}, id="late before not imported"),
        pytest.param("", {"needed": ["stays"]}, id="not imported before imported"),
        pytest.param("stays", {"needed": ["yields"], "kept": ["stays"]}, id="kept last"),
    ],
)
def test_the_order_in_which_pins_give_way(relaxer, registry, late, known, order):
    names = ["stays", "yields"][::order]
    rivals(registry, *names, ["2021-01-01" if name == late else "2019-01-01" for name in names])
    made = relaxer("".join(f"{name}==2.0\n" for name in names), as_of="2020-01-01", **known)
    versions = locked(made)
    assert (versions["stays"], versions["yields"]) == ("2.0", "1.0")
    assert list(made.imported.comments) == ["yields"]


def test_the_framework_gives_way_last(project, registry):
    registry.wheel("torch", "2.5.1", ["lib<2"])
    registry.wheel("torch", "2.5.0")
    publish(registry, "lib", "1.0", "2.0")
    text, _ = bring(project, "torch==2.5.1\nlib==2.0\n")
    assert pip_of(text) == ["torch==2.5.1", "lib"]
    assert "- lib  # was ==2.0; it conflicts with torch==2.5.1" in text


def test_python_gives_way_after_other_pins_and_before_the_framework(relaxer, registry):
    registry.conda("python", "3.9.0")
    registry.wheel("torch", "2.5.1", tag="cp39-none-any")
    registry.wheel("torch", "2.5.0")
    registry.wheel("lib", "1.0", tag="cp39-none-any")
    registry.wheel("lib", "1.1")
    made = relaxer("lib==1.0\n", ["lib"], python=SERIES)
    assert (locked(made), made.imported.keys["python"]) == ({"lib": "1.1"}, SERIES)
    made = relaxer("torch==2.5.1\n", ["torch"], python=SERIES, cuda="none")
    assert (locked(made), made.imported.keys["python"]) == ({"torch": "2.5.1"}, "3.9")


def test_one_pin_that_conflicts_with_several_is_the_only_one_changed(project, registry):
    publish(registry, "core", "1.0", "2.0")
    for name in ("left", "middle", "right"):
        registry.wheel(name, "1.0", ["core<2"])
        registry.wheel(name, "2.0")
    text, _ = bring(project, "left==1.0\nmiddle==1.0\nright==1.0\ncore==2.0\n")
    assert pip_of(text) == ["left==1.0", "middle==1.0", "right==1.0", "core"]


def test_a_pip_pin_of_what_conda_brings_in_takes_the_channels_version(project, registry):
    registry.conda_python("pip", "25.0", ["tools"])
    del registry.repodata["conda-forge"]["noarch"]["pip-24.0-0.tar.bz2"]
    registry.conda_python("tools", "2.0")
    publish(registry, "tools", "1.0", "2.0")
    text, _ = bring(project, "tools==1.0\n")
    assert "- tools  # was ==1.0; Conda packages need it, and the channel lacks that version" in text


def test_a_conflict_among_needed_packages_is_the_solvers_error(relaxer, registry):
    registry.wheel("left", "1.0", ["shared<2"])
    registry.wheel("right", "1.0", ["shared>=2"])
    publish(registry, "shared", "1.0", "2.0")
    with pytest.raises(Unsolvable):
        relaxer("left\nright\n", ["left", "right"]).lock()
    assert locked(relaxer("left\nright\n", ["left"])) == {"left": "1.0", "shared": "1.0"}


def test_the_project_itself_is_locked_and_its_dead_pins_are_overridden(project, registry):
    registry.wheel("gone", "1.1")
    write_files(project.root, source_files("own", "0.1", ["gone==1.0", "futures"]))
    text, _ = bring(project, "-e .\n")
    recipe = yaml.safe_load(text)
    assert (recipe["pip"], recipe["overrides"], recipe["without"]) == (["-e ."], ["gone==1.1"], ["futures"])
    assert "/simple//" not in registry.requests
    project("lock")
    assert project.versions() == {"own": "pip 0.1", "gone": "pip 1.1"}


@pytest.mark.parametrize("line", ["-e ./own", "git+file://{root}/own#egg=own"])
def test_without_run_code_no_source_runs_and_the_changes_stay(project, relaxer, registry, line):
    registry.wheel("gone", "1.1")
    sign = project.root / "ran"
    write_files(project.root / "own", source_files("own", "0.1", code=f"open({str(sign)!r}, 'w')"))
    project.commit("own")
    made = relaxer(f"gone==1.0\n{line.format(root=project.root)}\n", ["gone"], run_code=False)
    with pytest.raises(CodeNotAllowed):
        made.lock()
    assert "gone==1.1" in pip_of(text_of(made))
    assert not sign.exists()


def test_only_binary_stays_and_follows_a_change_of_name(project, relaxer, registry):
    sign = project.root / "ran"
    for name in ("guess", "pyyaml"):
        registry.sdist(name, "2.0", code=f"open({str(sign)!r}, 'w')")
    registry.wheel("absl-py", "1.0")
    made = relaxer("--only-binary guess,yaml,absl\nguess\nyaml\nabsl\n", ["guess", "pyyaml", "absl-py"])
    assert locked(made) == {"absl-py": "1.0"}
    assert pip_of(text_of(made)) == ["--only-binary guess,yaml,absl,absl-py", "absl-py"]
    assert [note.what for note in made.imported.notes if note.action == "unavailable"] == ["guess", "yaml"]
    assert not sign.exists()


@pytest.mark.parametrize("line", ["git+file://{root}/nowhere#egg={name}", "{name} @ {url}/files/{name}.zip"])
def test_a_source_that_is_gone_is_replaced_only_by_a_wheel(project, relaxer, registry, line):
    sign = project.root / "ran"
    registry.wheel("lib", "1.0")
    for name in ("lib", "stranger"):
        registry.sdist(name, "2.0", code=f"open({str(sign)!r}, 'w')")
    lines = (line.format(root=project.root, url=registry.url, name=name) for name in ("lib", "stranger"))
    assert locked(relaxer("\n".join(lines), ["lib", "stranger"])) == {"lib": "1.0"}
    assert not sign.exists()


def test_a_conda_name_that_the_channel_lacks_moves_to_pip_only_as_a_wheel(project, relaxer, registry):
    sign = project.root / "ran"
    registry.wheel("lib", "1.0")
    for name in ("lib", "stranger"):
        registry.sdist(name, "2.0", code=f"open({str(sign)!r}, 'w')")
    assert locked(relaxer("dependencies: [lib, stranger]\n", ["lib", "stranger"])) == {"lib": "1.0"}
    assert not sign.exists()


def test_an_index_that_refuses_leaves_the_pip_lines_and_settles_conda(project, registry, serve):
    private = serve(login="user:word")
    registry.conda("tool", "1.2.9")
    rows = f"[tool=1.2.3, {{pip: ['--extra-index-url {private.url}/simple', lib==1.0]}}]"
    text, said = bring(project, f"dependencies: {rows}\n", code=1)
    assert (yaml.safe_load(text)["conda"], pip_of(text)[-1]) == (["tool=1.2"], "lib==1.0")
    assert "unavailable the pip half" in said


def test_python_2_is_not_blamed_on_the_channel(project, registry):
    registry.conda("python", "2.7.18")
    registry.wheel("lib", "1.0")
    text, _ = bring(project, "dependencies: [python=2.7, {pip: [lib]}]\n")
    assert "was =2.7; envgen needs Python 3" in text


def test_a_python_that_relaxing_chooses_is_reported_once(project, registry):
    registry.conda("python", "3.6.15")
    publish(registry, "lib", "1.0", "2.0")
    registry.wheel("app", "1.0", ["lib>=2"])
    _, said = bring(project, "app==1.0\nlib==1.0\n")
    assert "it suits the most pins" in said
    assert "the newest that the packages allow" not in said


def test_a_range_with_only_yanked_releases_is_met_from_conda(project, registry):
    for name in ("both", "alone"):
        registry.wheel(name, "1.5", yanked=True)
        registry.wheel(name, "3.0")
    registry.conda_python("both", "1.5")
    text, _ = bring(project, "both>=1,<2\nalone>=1,<2\n")
    assert (yaml.safe_load(text).get("conda"), pip_of(text)) == (["both=1.5"], ["alone==3.0"])
    assert "# was >=1,<2; every such release was yanked" in text


@pytest.mark.parametrize(("names", "python", "version"), [("ab", SERIES, "1.1"), ("abc", "3.9", "1.0")])
def test_three_pins_are_worth_another_python(relaxer, registry, names, python, version):
    registry.conda("python", "3.9.0")
    for name in names:
        registry.wheel(name, "1.0", tag="cp39-none-any")
        registry.wheel(name, "1.1")
    made = relaxer("".join(f"{name}==1.0\n" for name in names), names, python=SERIES)
    assert (locked(made), made.imported.keys["python"]) == (dict.fromkeys(names, version), python)


def test_giving_up_is_told_from_a_conflict_that_no_change_solves(project, registry, monkeypatch):
    monkeypatch.setattr("envgen.importers.relaxing.relaxer._MOST_TRIALS", 1)
    publish(registry, "lib", "1.0", "2.0")
    registry.wheel("tool", "1.0", ["lib>=2"])
    _, said = bring(project, "lib==1.0\ntool==1.0\n", code=1)
    assert "envgen gave up after 1 failed solve. In the last, the pip half has no solution" in said


def test_a_long_series_of_failed_solves_is_reported_as_it_goes(project, registry, monkeypatch):
    monkeypatch.setattr("envgen.importers.relaxing.relaxer._TRIALS_BETWEEN_REPORTS", 2)
    for number in range(3):
        publish(registry, f"lib{number}", "1.0", "2.0")
        registry.wheel(f"tool{number}", "1.0", [f"lib{number}>=2"])
    project.write("source", "".join(f"lib{number}==1.0\ntool{number}==1.0\n" for number in range(3)))
    said = project("import", "source", "--name", "app", "--channel", "conda-forge").err
    assert [line for line in said.splitlines() if "again" in line] == [
        "Solving again with more changes, after 2 failures"
    ]
