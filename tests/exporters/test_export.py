"""Each export, read by the tool that it is for."""

import json
import os
import re
import shutil
import subprocess
import sys
import tarfile
import zipfile
from importlib.util import find_spec
from pathlib import Path

import pytest
import tomli
from conftest import Project
from cyclonedx.schema import SchemaVersion
from cyclonedx.validation.json import JsonStrictValidator
from packaging.pylock import Pylock
from registry import SITE, source_files, write_files

from envgen.backends import uv


def sh(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout.strip()


@pytest.fixture
def app(project, registry):
    registry.conda_python("lib", "1.0", license="MIT")
    registry.conda("script", "1", files={"bin/where": "#!/bin/sh\necho /opt/placeholder\n"})
    registry.wheel("tool", "1.0", ["lib", "dep"])
    registry.wheel("dep", "1.0")
    registry.sdist("built", "1.0")
    project.lock("conda: [lib, script]\npip: [tool, built]\nvariables: {NOTE: 'a $(b)'}\n")
    registry.wheel("dep", "2.0")
    return project


CHECK = "import os, lib, tool, dep, built; print(dep.version, os.environ.get('NOTE'))"


@pytest.mark.parametrize("tool", ["pip", "pip-sync", "uv"])
def test_the_overlay_installs_with(app, tool):
    sh(sys.executable, "-m", "venv", "--without-pip", app.root / "venv")
    for part in Path(find_spec("pip").origin).parent.parent.glob("pip*"):
        if re.fullmatch(r"pip(-.*-info)?", part.name):
            shutil.copytree(part, app.root / "venv" / SITE / part.name, copy_function=os.symlink)
    python, file = app.root / "venv/bin/python", "pylock.toml" if tool == "uv" else "requirements.txt"
    said = app("export", "--format", "pylock" if tool == "uv" else "requirements", "-o", file).err
    assert "cannot carry the Conda half" in said
    commands = {
        "pip": [python, "-m", "pip", "install", "--require-hashes", "--no-deps", "-r"],
        "pip-sync": [sys.executable, "-m", "piptools", "sync", "--pip-args=--no-deps", "--python-executable", python],
        "uv": [uv.PROGRAM, "pip", "sync", "--no-config", "--python", python],
    }
    sh(*commands[tool], file, cwd=app.root, env=os.environ | {"PIP_CONFIG_FILE": os.devnull})
    assert sh(python, "-c", "import tool, dep, built; print(dep.version)") == "1.0"


def test_pylock_and_cyclonedx_meet_their_schemas(app, tmp_path):
    write_files(app.root / "mine", source_files("mine", "1"))
    app.commit(repository := write_files(tmp_path / "repo", source_files("theirs", "1")))
    app.lock(f"conda: [lib]\npip: [tool, built, -e ./mine, 'git+file://{repository}']\n")
    assert len(Pylock.from_dict(tomli.loads(app("export", "--format", "pylock", "-o", "-").out)).packages) == 5
    text = app("export", "--format", "cyclonedx", "-o", "-").out
    assert JsonStrictValidator(SchemaVersion.V1_6).validate_str(text) is None
    needs = {entry["ref"].split("@")[0]: entry["dependsOn"] for entry in json.loads(text)["dependencies"]}
    assert [ref.split("@")[0] for ref in needs["pkg:pypi/tool"]] == ["pkg:conda/lib", "pkg:pypi/dep"]
    assert "folders, left out (mine)" in app("export", "--format", "conda-lock", "-o", "conda-lock.yml").err


def test_any_platform_and_no_secret(project, serve, monkeypatch):
    private = serve(login="me:hunter2hunter2", under="/9f8e7d6c5b4a3210")
    private.basics().conda("lib", "1", subdir="win-64", channel="team")
    private.wheel("tool", "1.0")
    monkeypatch.setenv("PASSWORD", "hunter2hunter2")
    monkeypatch.setenv("TOKEN", "9f8e7d6c5b4a3210")
    monkeypatch.setenv("PIP_INDEX_URL", f"http://me:hunter2hunter2@{private.host}/9f8e7d6c5b4a3210/simple")
    channel = f"http://me:${{PASSWORD}}@{private.host}/${{TOKEN}}/team"
    project.lock(f"platforms: [win-64]\nchannels:\n- {channel}\n- conda-forge\nconda: [lib]\npip: [tool]\n")
    texts = {form: project("export", "--format", form, "-o", "-").out for form in ("conda-lock", "explicit", "pylock")}
    assert f"{channel}/win-64/lib-1-0.tar.bz2#" in texts["explicit"]
    assert not re.search("hunter2|9f8e7d", "".join(texts.values()))
    assert "on its own platform" in project("export", "--format", "archive", "-o", "x.tar.gz", code=2).err


def test_bundle_restores_with_no_network_cache_or_source(app, registry, tmp_path, monkeypatch):
    write_files(app.root / "mine", source_files("mine", "1"))
    app.lock((app.root / "recipes/app.yml").read_text().replace("built]", "built, -e ./mine]"))
    assert "editable" in app("export", "--format", "bundle", "-o", tmp_path / "app.bundle").err
    shutil.rmtree(app.root)
    monkeypatch.setenv("ENVGEN_CACHE_DIR", str(tmp_path / "empty"))
    registry.requests.clear()
    cluster = Project(tmp_path / "cluster")
    assert "Building" not in cluster("restore", "--bundle", tmp_path / "app.bundle").err
    assert cluster.python(f"import mine; {CHECK}") == "1.0 a $(b)"
    cluster("verify")
    assert registry.requests == []


@pytest.mark.parametrize(
    ("change", "code", "said"),
    [
        (
            lambda name, data: (name, data + b" " if name.endswith("dep-1.0-py3-none-any.whl") else data),
            1,
            "wrong sha256",
        ),
        (
            lambda name, data: (name, data.replace(b"name: app", b"name: ../../out") if name == "bundle.yml" else data),
            2,
            "`../../out` cannot be the name",
        ),
        (lambda name, data: (f"../../{name}" if name.startswith("files/") else name, data), 2, "lacks"),
        (
            lambda name, data: (name, data.replace(b"format: 1", b"format: 2") if name == "bundle.yml" else data),
            2,
            "upgrade",
        ),
    ],
)
def test_a_tampered_bundle_is_refused(app, tmp_path, monkeypatch, change, code, said):
    app("export", "--format", "bundle", "-o", "good")
    with zipfile.ZipFile(app.root / "good") as good, zipfile.ZipFile(app.root / "bad", "w") as bad:
        for name in good.namelist():
            bad.writestr(*change(name, good.read(name)))
    monkeypatch.setenv("ENVGEN_CACHE_DIR", str(tmp_path / "a/b/empty"))
    cluster = Project(tmp_path / "a/b/cluster")
    assert said in cluster("restore", "--bundle", app.root / "bad", code=code).err
    assert (os.listdir(tmp_path / "a"), cluster.prefix.exists()) == (["b"], False)


def test_archive_works_wherever_it_is_unpacked(app, tmp_path):
    app("export", "--format", "archive", "-o", "env.tar.gz")
    app("cache", "clean")
    with tarfile.open(app.root / "env.tar.gz") as archive:
        archive.extractall(tmp_path / "worker", filter="tar")
    assert sh(tmp_path / "worker/bin/in-env-python", "-c", CHECK) == "1.0 a $(b)"
    sh(tmp_path / "worker/bin/in-env", "conda-unpack")
    assert sh(tmp_path / "worker/bin/where") == str(tmp_path / "worker")


def test_a_folder_of_the_users_is_not_replaced(app):
    app.write("image/Dockerfile", "mine")
    before = app.files()
    for own in ("recipes/app.yml", "locks/app/requirements.txt"):
        assert "own files" in app("export", "--format", "requirements", "-o", own, code=2).err
    assert "did not write" in app("export", "--format", "docker", "-o", "image", code=2).err
    assert (app.files("image"), app.files()) == ({"image/Dockerfile": b"mine"}, before)


@pytest.mark.registry
@pytest.mark.xdist_group("consumers")
@pytest.mark.parametrize(
    ("form", "file", "command"),
    [
        ("conda-lock", "conda-lock.yml", "{python} -m conda_lock install --conda {tools}/micromamba -p {env}"),
        ("conda-lock", "conda-lock.yml", "{tools}/micromamba create -y -p {env} -f"),
        pytest.param("environment", "environment.yml", "{tools}/conda env create -p {env} -f", marks=pytest.mark.slow),
        ("explicit", "explicit.txt", "{tools}/micromamba create -y -p {env} -f"),
        (None, "locks/app/environment.yml", "{tools}/conda env create -p {env} -f"),
    ],
)
def test_conda_tools_build_the_environment(real, tools, tmp_path, shared_folder, form, file, command):
    real.lock("python: 3.8\nconda: [six=1.16.0]\npip: [python-dateutil==2.8.1, termcolor==1.1.0]\n")
    if form:
        real("export", "--format", form, "-o", file)
    caches = {"CONDA_PKGS_DIRS": str(shared_folder / "pkgs"), "MAMBA_ROOT_PREFIX": str(tmp_path), "HOME": str(tmp_path)}
    # micromamba would trust only its own environment's certificates, and not this machine's.
    if bundle := os.environ.get("SSL_CERT_FILE"):
        caches["MAMBA_SSL_VERIFY"] = bundle
    words = [word.format(python=sys.executable, tools=tools, env=tmp_path / "env") for word in command.split()]
    sh(*words, file, cwd=real.root, env=os.environ | caches)
    installed = sh(tmp_path / "env/bin/python", "-m", "pip", "list", "--format=freeze").split()
    overlay = set() if form == "explicit" else {"python-dateutil==2.8.1", "termcolor==1.1.0"}
    assert {"six==1.16.0", *overlay} <= set(installed)
    assert not form or {f"{p.stem}.json" for p in real.solution().conda} < set(os.listdir(tmp_path / "env/conda-meta"))


@pytest.mark.registry
@pytest.mark.skipif(not os.environ.get("ENVGEN_TEST_SPARK"), reason="set ENVGEN_TEST_SPARK=1; needs Java 17")
def test_spark_executors_import_from_an_archive(real):
    real.recipe("python: 3.11\npip: [pyspark==3.5.*]\n", "driver")
    real("create", "driver", "--no-verify")
    real.lock("python: 3.11\nconda: [numpy]\npip: [termcolor]\nvariables: {NOTE: activated}\n")
    real("export", "app", "--format", "archive", "-o", "env.tar.gz")
    real.write(
        "job.py",
        """\
        from pyspark import SparkContext
        def where(_):
            import numpy, os, termcolor
            return os.environ["NOTE"], "env" in termcolor.__file__.split("/"), int(numpy.arange(4).sum())
        print("RESULT", set(SparkContext().parallelize(range(4), 4).map(where).collect()))
        """,
    )
    submit = ["spark-submit", "--master", "local-cluster[2,1,1024]", "--archives", "env.tar.gz#env", "job.py"]
    pythons = {
        "PYSPARK_DRIVER_PYTHON": "python",
        "PYSPARK_PYTHON": "./env/bin/in-env-python",
        "SPARK_LOCAL_IP": "127.0.0.1",
    }
    said = real.spawn("run", "driver", "--", *submit, env=os.environ | pythons | {"SPARK_SCALA_VERSION": "2.12"}).out
    assert "RESULT {('activated', True, 6)}" in said


def test_a_new_format_is_one_new_module(app, extended):
    extended(
        "exporters/formats/name_list.py",
        """\
        from envgen.exporters.table import TextFormat

        FORMAT = TextFormat(lambda export, path: " ".join(package.name for package in export.solution.pip))
        """,
    )
    assert "name-list" in app.spawn("export", "--help").out
    assert app.spawn("export", "--format", "name-list", "-o", "-").out.endswith("\nbuilt dep tool")
    app.spawn("export", "--format", "name-list", "-o", "names.txt")
    assert (app.root / "names.txt").read_text().endswith("\nbuilt dep tool")


def test_each_format_warns_of_what_it_loses(project, registry):
    write_files(project.root / "mine", source_files("mine", "1"))
    project.lock("pip: [-e ./mine]\nvariables: {NOTE: a}\n")
    forms = ("conda-lock", "environment", "explicit", "requirements", "pylock")
    said = {form: project("export", "--format", form, "-o", "-").err for form in forms}
    assert [form for form in forms if "the recipe's variables" not in said[form]] == ["environment"]
    assert "any hashes, since pip has none for a folder or repository (mine)" in said["requirements"]
