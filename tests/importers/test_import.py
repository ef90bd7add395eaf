import subprocess
import sys

import pytest
import yaml
from registry import SERIES, source_files, write_files

from envgen.backends import uv


def bring(project, text, *options, file="source", encoding="utf-8", code=0):
    """Returns the recipe, less its description, and the report as one line."""
    (project.root / file).write_bytes(text.encode(encoding))
    said = project("import", file, "--name", "app", *options, code=code).out
    project("generate", "app")
    recipe = yaml.safe_load((project.root / "recipes/app.yml").read_text())
    del recipe["description"]
    return recipe, " ".join(said.split())


def test_a_full_windows_export_becomes_a_short_recipe_and_nothing_vanishes(project, registry):
    dropped = ["vc=14.2=h21ff451_1", "m2w64-gmp=6.1.0=2", "openssl=1.1.1i=h2bbff1b_0", "numpy-base=1.19.2=py38ha3_0"]
    rows = [
        "python=3.8.5=h5fd99cc_1",
        "numpy=1.19.2=py38hadc_0",
        "pkgs/main::six=1.15.0=py_0",
        "bioconda::tool=2=0",
        *dropped,
    ]
    text = "name: x\nchannels: [defaults, pytorch]\ndependencies:\n" + "".join(f"  - {row}\n" for row in rows)
    text += "  - pip:\n    - flask=1.1.2\n    - pywin32==227\n    - six==1.16.0\n"
    text += "variables: {A: b, API_TOKEN: hush}\nprefix: C:\\x\n"
    recipe, said = bring(project, text.replace("\n", "\r\n"), encoding="utf-16")
    assert recipe == {
        "python": "3.8.5",
        "channels": ["pytorch", "conda-forge"],
        "conda": ["numpy=1.19.2", "bioconda::tool=2"],
        "pip": ["flask==1.1.2", {"sel(win)": "pywin32==227"}, "six==1.16.0"],
        "variables": {"A": "b"},
    }
    assert [row for row in dropped if f"{row.partition('=')[0]} (line" not in said] == []
    assert "six=1.15.0 (line 6): it was in both halves" in said
    assert "unchecked pytorch, conda-forge, bioconda" in said
    assert "hush" not in said
    assert registry.requests == []


def test_hand_written_specs_selectors_and_odd_lines(project):
    text = """\
dependencies:
\t- python>=3.8
  - libpng >= 1.6
  - pandoc=<2.0
  - arrow=6.0=*cuda
  - gcc  # [linux and not aarch64]
  - sel(win): winreg
  - what is this
  - @broken
  - make
"""
    recipe, said = bring(project, text)
    assert recipe["python"] == ">=3.8"
    assert recipe["conda"] == [
        "libpng>=1.6",
        "pandoc<=2.0",
        "arrow=6.0=*cuda",
        {"sel(linux-64)": "gcc"},
        {"sel(win)": "winreg"},
        "make",
    ]
    assert "what is this (line 8)" in said
    assert "@broken (line 9)" in said


def test_requirements_and_freeze(project):
    project.write("more.txt", "rich >= 13  # colours\n-r source\n")
    write_files(project.root / "mine", source_files("mine", "1"))
    text = """\
-r more.txt
-r gone.txt
numpy @ file:///tmp/build/numpy_123/work
six @ file:///C:/ci/six-1.16.0-py2.py3-none-any.whl
pkg-resources==0.0.0
torch==1.12.1+cu113
-e ./mine
git+https://me:hunter2hunter2@example.org/r.git#egg=private
"""
    recipe, said = bring(project, text)
    assert recipe["pip"][0].startswith("--find-links https://")
    assert recipe["pip"][0].endswith("/cu113/torch/")
    private = "private @ git+https://me:${SOURCE_TOKEN}@example.org/r.git"
    assert recipe["pip"][1:] == ["rich>=13", "numpy", "six==1.16.0", "torch==1.12.1+cu113", "-e ./mine", private]
    assert "gone.txt (line 2): the file is missing" in said
    assert "hunter2" not in said


@pytest.mark.parametrize(
    "text",
    [
        "# platform: linux-64\nlibgcc-ng=11=h1_1\npython=3.8.0=h03_2\nscipy=1.5.2=py38_0\ntqdm=4.1=pypi_0\n",
        "# Name Version Build Channel\npython 3.8.0 h03_2\nscipy  1.5.2  py38_0  conda-forge\ntqdm 4.1 pypi_0 pypi\n",
        "@EXPLICIT\nhttps://example.org/conda-forge/linux-64/python-3.8.0-h03_2.conda#ab\n"
        "https://example.org/pkgs/main/noarch/scipy-1.5.2-py38_0.tar.bz2\n# pip tqdm==4.1\n",
    ],
)
def test_condas_text_formats(project, text):
    assert bring(project, text)[0] == {"python": "3.8.0", "conda": ["scipy=1.5.2"], "pip": ["tqdm==4.1"]}


def test_a_plain_list_for_conda_and_legacy_pip_ranges(project):
    assert bring(project, "python=3.8\nlibpng=1.6\ncpuonly\n")[0] == {
        "python": "3.8",
        "cuda": "none",
        "conda": ["libpng=1.6"],
    }
    (project.root / "recipes/app.yml").unlink()
    assert bring(project, "python==3.8\nurllib3>=1.2.*\n")[0] == {"python": "3.8", "pip": ["urllib3>=1.2"]}


def test_a_conda_pin_that_meets_pips_range_stays(project):
    assert bring(project, "dependencies: [numpy=1.21.6, {pip: [numpy>=1.19]}]\n")[0] == {"conda": ["numpy=1.21.6"]}


def test_a_cuda_that_the_framework_cannot_use_is_dropped(project):
    recipe, said = bring(
        project, "platforms: [linux-64]\ndependencies: [cudatoolkit=11.2, {pip: [tensorflow==2.4.1]}]\n"
    )
    assert "conda" not in recipe
    assert "cannot run on CUDA 11.2" in said
    assert "cudatoolkit=11.0" in (project.root / "locks/app/environment.yml").read_text()


def test_channel_moves_what_it_lacks_to_pip_and_lists_the_rest_at_once(project, registry):
    registry.conda_python("lib", "1.2.9")
    registry.conda("graphviz", "9")
    for name, version in (("old-tool", "1.15.0"), ("graphviz", "0.1"), ("tables", "3.0")):
        registry.wheel(name, version)
    rows = "[other::lib=1.2.3, old_tool==1.15, pytables, graphviz=0.1, nowhere, {pip: [absent]}]"
    recipe, said = bring(project, f"channels: [other]\ndependencies: {rows}\n", "--channel", "conda-forge", code=1)
    assert recipe == {"conda": ["lib=1.2", "graphviz=0.1", "nowhere"], "pip": ["absent", "old-tool==1.15", "tables"]}
    assert [entry.split()[0] for entry in said.split(" unavailable ")[1:]] == ["graphviz=0.1", "nowhere", "absent"]


def test_channel_loosens_pins_that_clash_there(project, registry):
    registry.conda("left", "1.0.0", ["right >=2"])
    for version in ("1.0.0", "2.0.0"):
        registry.conda("right", version)
    recipe, said = bring(project, "dependencies: [left, right=1.0.0]\n", "--channel", "conda-forge")
    assert recipe == {"conda": ["left", "right"]}
    assert "right=1.0 -> right (line 1)" in said


def test_channel_leaves_nothing_in_both_halves(project, registry):
    registry.conda("python", "3.8.0", subdir="linux-64")
    registry.conda_python("base", "2.0")
    registry.conda_python("lib", "1.0", ["base"])
    registry.conda_python("pytorch", "1.12.1", dist="torch", build="cpu_0")
    registry.conda_python("torchvision", "0.13.1", ["pytorch"])
    for name, version in (("base", "1.0"), ("torch", "1.12.1"), ("torchvision", "0.13.1")):
        registry.wheel(name, version)
    text = "platforms: [linux-64]\ndependencies: [lib, base=1.0, pytorch=1.12.1, torchvision=0.13.1]\n"
    recipe, _ = bring(project, text, "--channel", "conda-forge")
    assert (recipe["conda"], recipe["pip"]) == (["lib", "base"], ["torch==1.12.1", "torchvision==0.13.1"])
    project("lock")


def test_as_of_git(project, monkeypatch):
    monkeypatch.setenv("GIT_COMMITTER_DATE", "2020-03-04T12:00:00")
    project.write("source", "flask\n")
    assert "git has no commit of source" in project("import", "source", "--name", "app", "--as-of", "git", code=2).err
    project.commit()
    assert bring(project, "flask\n", "--as-of", "git")[0]["as-of"] == "2020-03-04"


@pytest.fixture
def stocked(project, registry):
    """An environment at 1.0 of everything, since when 2.0 has come out."""
    for version in ("1.0", "2.0"):
        registry.conda_python("base", version)
        registry.conda_python("lib", version, ["base"])
        registry.wheel("tool", version, ["dep", "base"])
        registry.wheel("dep", version)
        registry.wheel("base", version)
        if version == "1.0":
            project.create("conda: [lib]\npip: [tool]\n")
    return project


def pins(project, name):
    listed = project("list", name, "--json").json
    assert listed
    return [(each["name"], each["version"], each["sha256"]) for each in listed]


def test_a_live_prefix_gives_top_level_packages_and_installed_versions(stocked):
    stocked("import", stocked.prefix, "--name", "again")
    recipe = yaml.safe_load((stocked.root / "recipes/again.yml").read_text())
    assert (recipe["python"], recipe["conda"], recipe["pip"]) == (SERIES, ["lib"], ["tool"])
    assert pins(stocked, "again") == pins(stocked, "app")


@pytest.mark.parametrize("online", [True, False])
def test_a_virtualenv(stocked, registry, monkeypatch, online):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", stocked.root / "venv"], check=True)
    subprocess.run(
        [uv.PROGRAM, "pip", "install", "-q", "-p", "venv", "-i", f"{registry.url}/simple", "tool<2", "dep<2"],
        cwd=stocked.root,
        check=True,
    )
    monkeypatch.setenv("ENVGEN_HTTP_RETRIES", "0")
    registry.faults["repodata.json"] = [] if online else [500] * 99
    stocked("import", "venv", "--name", "again")
    recipe = yaml.safe_load((stocked.root / "recipes/again.yml").read_text())
    assert recipe["pip"] == (["tool"] if online else ["base==2.0", "dep==1.0", "tool==1.0"])
    assert not online or {("dep", "1.0"), ("tool", "1.0")} <= {entry[:2] for entry in pins(stocked, "again")}


def test_conda_lock_round_trip_keeps_every_pin_with_no_network(stocked, registry):
    stocked("export", "app", "--format", "conda-lock", "-o", "conda-lock.yml")
    registry.requests.clear()
    stocked("import", "conda-lock.yml", "--name", "again")
    assert (pins(stocked, "again"), registry.requests) == (pins(stocked, "app"), [])
    stocked("create", "again")
    stocked("lock", "again")
    assert pins(stocked, "again") == pins(stocked, "app")


@pytest.mark.parametrize("data", [b"", b"\x89PNG\r\n\x1a\n\0\0\0", b"# only a comment\n", b"dependencies:\n"])
def test_a_file_with_no_package_is_refused(project, data):
    (project.root / "source").write_bytes(data)
    assert "no package could be read" in project("import", "source", "--name", "app", code=2).err
    assert project.files("recipes") == {}


def test_a_file_whose_only_line_is_unreadable_is_refused_with_the_reason(project):
    (project.root / "source").write_text("foo bar baz\n")
    said = project("import", "source", "--name", "app", code=2).err
    assert "source:1: foo bar baz  (write it like `requests>=2.27,<3`)" in said


def test_a_new_format_is_one_new_module(project, extended):
    extended(
        "importers/formats/shopping.py",
        """\
        from envgen.importers.table import ImportFormat

        def read(imported, source):
            for name in source.text.split()[1:]:
                imported.add_pip(name, str(source.path), source.path.parent)

        FORMAT = ImportFormat("a shopping list", lambda source: source.text.startswith("BUY "), read)
        """,
    )
    project.write("list", "BUY flask rich\n")
    assert "Read list as a shopping list." in project.spawn("import", "list", "--name", "app").out
    assert yaml.safe_load((project.root / "recipes/app.yml").read_text())["pip"] == ["flask", "rich"]


def test_only_the_pin_that_is_refused_is_dropped_from_a_line(project):
    text = "platforms: [linux-64]\ndependencies: [numpy, cudatoolkit=11.2, {pip: [tensorflow==2.4.1]}]\n"
    assert bring(project, text)[0]["conda"] == ["numpy"]


def test_a_stub_release_and_an_unsupported_python_are_replaced(project):
    text = "platforms: [linux-64]\ndependencies: [python=3.6, {pip: [tensorflow-gpu==2.12.0]}]\n"
    assert bring(project, text)[0] == {"platforms": ["linux-64"], "pip": ["tensorflow==2.12.0"]}


def test_variables_that_are_named_like_secrets_are_dropped(project):
    secrets = ["HF_TOKEN", "DB_PASSWD", "db_pass", "APIKEY", "AWS_ACCESS_KEY", "SSH_PASSPHRASE"]
    kept = {"TOKENIZERS_PARALLELISM": "no", "KEYBOARD": "us", "N_PASSES": "two"}
    kept |= {"FIRST_PASS": "true", "GOOGLE_APPLICATION_CREDENTIALS": "/etc/gcp.json"}
    variables = kept | dict.fromkeys(secrets, "hunter2")
    recipe, said = bring(project, yaml.safe_dump({"dependencies": ["a"], "variables": variables}))
    assert recipe["variables"] == kept
    assert [name for name in secrets if name not in said] == []


def test_a_recipe_is_never_overwritten(project):
    project.recipe("pip: [mine]\n")
    assert "exists already" in project("import", project.write("source", "a\n"), "--name", "app", code=2).err
    assert project.files("recipes") == {"recipes/app.yml": b"pip: [mine]\n"}


def test_a_recipe_that_would_be_too_large_to_read_is_refused_by_name(project):
    project.write("requirements.txt", "".join(f"{f'p{number}'.ljust(1023, 'x')}\n" for number in range(1024)))
    said = project("import", "requirements.txt", "--name", "app", code=2).err
    assert "recipes/app.yml would be larger than the limit of 1 MiB" in said
    assert not project.files("recipes")
