"""The Docker export, built by buildah from a generated channel and index, and run with the entry point overridden."""

import json
import os
import shlex
import sys
import tarfile
from pathlib import Path
from types import SimpleNamespace

import pytest
from buildah import PYTHON as REAL_PYTHON
from buildah import SYSTEM_PATH, TOOL_IMAGE, Buildah, needs_buildah, serve_what_envgen_needs
from conftest import Project
from registry import PYTHON, SITE, Registry, source_files, wheel_bytes, write_files

pytestmark = [needs_buildah, pytest.mark.xdist_group("image")]

PASSWORD, TOKEN = "hunter2$hunter2", "9f8e7d6c5b4a3210"
NETRC = f"machine 127.0.0.1 login me password {PASSWORD}\n"
DRIVER = "/usr/local/nvidia/lib:/usr/local/nvidia/lib64"
VALUES = {
    "QUOTES": """it's "so" '' """,
    "DOLLARS": "$HOME ${PATH} $(touch /tmp/ran) `id` $$ ${X:-y}",
    "BACKSLASHES": "C:\\new\\\\ \\' \\\" \\$ \\",
    "UNICODE": "naïve 日本語\u00a0🙂\t# no comment",
    "EMPTY": "",
    "NVIDIA_VISIBLE_DEVICES": "0",
}
LINES = "one\nRUN false\r\n\n"
EXPECTED = VALUES | {"MODELS": "/opt/project/models $", "PLUGINS": "/opt/env/plugins", "CONDA_PREFIX": "/opt/env"}
ACTIVATED = EXPECTED | {"LINES_OF_TEXT": LINES, "DECLARED": "in JSON", "SCRIPTED": "/opt/env/data", "TIMES": "x"}
SCRIPT = 'export SCRIPTED="$CONDA_PREFIX/data" TIMES="${TIMES}x" EMPTY=package\nfalse\necho hello\n'
ENTRY = "/opt/env/bin/in-env"
SHOW = "import json, os; print(json.dumps(dict(os.environ)))"


def stock(public, private):
    # The program itself, since a script that starts it would be activated by bash.
    python = {"bin/python": REAL_PYTHON.read_bytes(), "pyvenv.cfg": f"home = {REAL_PYTHON.parent}\n", f"{SITE}/x": ""}
    public.conda("python", PYTHON, files=python)
    public.conda_python("pip", "24.0")
    public.conda_python("lib", "1.0")
    public.conda("nccl", "2.0", files={"lib/libnccl.so.2": "from Conda"})
    hooks = {
        "etc/conda/activate.d/hooks.sh": SCRIPT,
        "etc/conda/env_vars.d/hooks.json": '{"DECLARED": "in JSON"}',
        "bin/.hooks-post-link.sh": 'umask 077; mkdir "$PREFIX/closed"; echo open > "$PREFIX/closed/file"\n',
    }
    private.conda("hooks", "1", files=hooks, channel="team")
    public.wheel("nvidia-nccl-cu12", "2.0", files={"nvidia/nccl/libnccl.so.2": "from pip"})
    public.wheel("tool", "1.0", ["lib"])
    private.wheel("added", "1.0")
    for name in ("wanted", "unwanted"):
        public.wheel(name, "1.0")
    public.sdist("built", "1.0")
    serve_what_envgen_needs(public)


@pytest.fixture(scope="module")
def image(tmp_path_factory):
    """Every server wants a secret, and the sources are gone by the time of the build."""
    folder = tmp_path_factory.mktemp("image")
    public, private = Registry(under=f"/{TOKEN}").start(), Registry(login=f"me:{PASSWORD}").start()
    stock(public, private)
    secrets = {
        "PIP_INDEX_URL": f"{public.url}/simple\n",
        "condarc": f"channel_alias: {public.url}\n",
        "TEAM_PASSWORD": PASSWORD,
    }
    home = write_files(folder / "home", {".condarc": secrets["condarc"], ".netrc": NETRC})
    env = {"PATH": os.environ["PATH"], "HOME": str(home)}
    env |= {"PIP_INDEX_URL": f"{public.url}/simple", "TEAM_PASSWORD": PASSWORD}
    project, buildah = Project(folder / "project"), Buildah(folder / "buildah")
    write_files(project.root, source_files("mine", "1"))
    project.commit(repository := write_files(folder / "repository", source_files("theirs", "1")))
    wheel, data = wheel_bytes("nvidia-nvtx-cu12", "1.0")
    (project.root / wheel).write_bytes(data)
    expanded = {
        "MODELS": {"expand": "${ENVGEN_PROJECT_ROOT}/models $$"},
        "PLUGINS": {"expand": "${CONDA_PREFIX}/plugins"},
    }

    def export(*more, form="docker"):
        recipe = {
            "channels": [f"http://me:${{TEAM_PASSWORD}}@{private.host}/team", "conda-forge"],
            "conda": ["lib", "nccl", "hooks"],
            "pip": ["tool", "built", "nvidia-nccl-cu12", f"./{wheel}", "-e .", f"git+file://{repository}", *more],
            "package-indexes": dict.fromkeys(more, f"{private.url}/simple"),
            "groups": {name: {"pip": [name]} for name in ("wanted", "unwanted")},
            "variables": VALUES | expanded | {"LINES_OF_TEXT": LINES},
        }
        project.recipe(json.dumps(recipe, ensure_ascii=False))
        project.spawn("lock", env=env)
        project.spawn("export", "--format", form, "--group", "wanted", "-o", form, env=env, umask=0o077)
        return project.root / form

    try:
        buildah.stand_in_with_this_machine()
        log = buildah.build(export(), "app", secrets)
        container = buildah.container("app")
        yield SimpleNamespace(buildah=buildah, export=export, secrets=secrets, log=log, container=container)
    finally:
        public.stop()
        private.stop()
        buildah.remove_all()


def run(image, *command, **options):
    return image.buildah.run(image.container, *command, **options)


def variables(image, *command, **options):
    return json.loads(run(image, *command, **options))


def only(found, expected):
    return {name: found.get(name) for name in expected}


def test_every_kind_of_package_imports_for_a_user_with_no_name(image):
    code = "import lib, tool, built, mine, theirs, wanted, nvidia_nvtx_cu12; print(open('/opt/env/closed/file').read())"
    assert run(image, "python", "-c", code) == "open"
    assert run(image, "find", "/opt/env", "!", "-type", "l", "!", "-perm", "-o+r", "-o", "-name", "unwanted*") == ""
    assert run(image, "find", f"/opt/env/{SITE}/__pycache__", "-name", "tool.*.pyc")
    assert run(image, "ls", "-A", "/opt", "/opt/project").split() == ["/opt:", "env", "project", "/opt/project:"]


def test_any_program_gets_the_recipes_variables_as_they_are_written(image):
    found = dict(each.split("=", 1) for each in run(image, "env", "-0").split("\0") if each)
    assert only(found, EXPECTED) == EXPECTED
    assert found["PATH"] == f"/opt/env/bin:/stand-in:{SYSTEM_PATH}:/usr/local/nvidia/bin"
    assert found["LD_LIBRARY_PATH"] == f"{sys.base_prefix}/lib:{DRIVER}"
    assert found["LANG"] == "C.UTF-8"
    assert image.buildah.config("app")["config"]["Entrypoint"] == [ENTRY]


@pytest.mark.parametrize(
    "command",
    [
        ["python", "-c", SHOW],
        [ENTRY, "python", "-c", SHOW],
        [f"{ENTRY}-python", "-c", SHOW],
        ["bash", "-euc", f"python -S -c {shlex.quote(SHOW)}"],
        [ENTRY, "bash", "-lc", f"python -S -c {shlex.quote(SHOW)}"],
    ],
    ids=["python", "entry point", "in-env-python", "bash", "login shell"],
)
def test_every_way_in_activates_once_and_lets_the_callers_variables_win(image, command):
    found = variables(image, *command, options=["--env", "QUOTES=mine", "--env", "LD_LIBRARY_PATH=/mine"])
    assert only(found, ACTIVATED) == ACTIVATED | {"QUOTES": "mine"}
    assert found["LD_LIBRARY_PATH"] == f"/mine:{DRIVER}"
    assert found["PATH"].split(":").count("/opt/env/bin") == 1


def test_a_user_with_no_name_gets_one_and_a_home(image):
    code = (
        "import getpass, os, pathlib; (pathlib.Path.home() / 'file').touch(); os.mkdir(os.environ['MODELS']);"
        "os.rmdir(os.environ['MODELS']); print(getpass.getuser(), pathlib.Path.home())"
    )
    assert run(image, "env", "-u", "HOME", "python", "-c", code) == "user12345 /tmp/home-12345"
    assert run(image, "env", "HOME=/tmp/mine", "USER=me", "python", "-c", code) == "me /tmp/mine"
    assert run(image, "env", "HOME=/", "TMPDIR=/usr", "python", "-c", "print('read-only')") == "read-only"


def layer_contents(image, name, folder):
    image.buildah("push", "--disable-compression", name, f"dir:{folder}")
    contents = []
    for layer in json.loads((folder / "manifest.json").read_text())["layers"]:
        with tarfile.open(folder / layer["digest"].partition(":")[2]) as archive:
            contents.append({member.name for member in archive if member.isfile()})
    return contents


def test_no_secret_is_in_the_log_the_folder_or_the_image(image, tmp_path):
    layer_contents(image, "app", tmp_path)
    files = [*tmp_path.iterdir(), *(image.buildah.folder.parent / "project/docker").rglob("*")]
    everything = b"".join([image.log.encode(), *(path.read_bytes() for path in files if path.is_file())])
    assert b"libnccl.so.2" in everything
    assert b"hunter2" not in everything
    assert TOKEN.encode() not in everything


def test_a_change_to_the_pip_half_keeps_the_layers_below(image, tmp_path):
    """The later build also lacks the secrets that only those layers need."""
    secrets = {"PIP_INDEX_URL": image.secrets["PIP_INDEX_URL"], "netrc": NETRC}
    log = image.buildah.build(image.export("added"), "changed", secrets)
    assert "Linking" in image.log
    assert "Linking" not in log
    before, after = map(image.buildah.layers, ("app", "changed"))
    assert after[:-1] == before[:-1]
    _, cuda, conda, pip = layer_contents(image, "changed", tmp_path)
    site = f"opt/env/{SITE}"
    assert {"opt/env/lib/libnccl.so.2", f"{site}/nvidia/nccl/libnccl.so.2", f"{site}/nvidia_nvtx_cu12.py"} <= cuda
    assert f"{site}/lib.py" in conda
    assert {f"{site}/tool.py", f"{site}/added.py"} <= pip
    assert not [name for name in conda | pip if "nccl" in name]


@pytest.mark.slow
def test_no_later_stage_copies_cuda(image, tmp_path):
    image.buildah.build(image.export(), "stage", image.secrets, "--target=with-conda")
    assert not [name for name in layer_contents(image, "stage", tmp_path)[-1] if "libnccl" in name]


@pytest.mark.slow
def test_a_missing_secret_is_named(image):
    folder = image.export()
    (folder / "layers/conda/changed").touch()
    for cached in (image.buildah.folder / "tmp").iterdir():
        cached.rename(cached.with_name(f"old-{cached.name}"))
    log = image.buildah.build(folder, "failed", {"condarc": image.secrets["condarc"]}, code=1)
    assert "TEAM_PASSWORD" in log.rpartition("error:")[2]
    assert "only as build secrets. It got: condarc" in log
    (folder / "layers/conda/changed").unlink()


@pytest.mark.slow
def test_the_apptainer_definitions_scripts_work_in_a_buildah_container(image, tmp_path):
    """Apptainer itself is not run, so this shows nothing about how it reads the file."""
    folder, buildah = image.export(form="apptainer"), image.buildah
    parts = (part.partition("\n") for part in (folder / "Apptainer.def").read_text().split("\n%"))
    sections = {name: body.partition("\nBootstrap")[0] for name, _, body in parts}
    container = buildah.container(TOOL_IMAGE)
    for line in sections["files"].strip().splitlines():
        source, target = line.split()
        buildah("copy", container, Path(folder, source), target)
    bound = [f"--volume={write_files(tmp_path, image.secrets)}:/media:ro"]
    buildah.run(container, "sh", "-c", sections["post"], user="0", options=bound)
    script = f"{sections['environment']}\n{sections['runscript']}"
    found = json.loads(buildah.run(container, "sh", "-c", script, "runscript", "python", "-S", "-c", SHOW))
    assert only(found, ACTIVATED) == ACTIVATED
    assert found["LD_LIBRARY_PATH"].endswith(DRIVER)
    assert buildah.run(container, "cat", "/opt/env/closed/file") == "open"
