"""What a kit locks, and what its folder holds."""

import json
import re
import subprocess
import tarfile
import time

import pytest
from conftest import Project
from kit_stand_ins import KITS, bazel, configure, nvcc, program
from registry import HOST, tarred, wheel_bytes

from envgen.lock import file
from envgen.project import Project as Home

RECIPE = """\
cuda: '10.0'
cudnn: '7.6'
cuda-from: system
build:
  source: {source}
  revision: v2.1.0
  inputs: {{CUDA_INSTALLER: inputs/cuda.run, CUDNN_ARCHIVE: 'inputs/cudnn $7 "a".tgz'}}
  tensorflow: {section}
"""


def recipe(project, section="{}", source="https://example.org/tf.git"):
    project.recipe(RECIPE.format(source=source, section=section))


def locked(project, name="app"):
    solution = file.read(project.root / f"locks/{name}/build/envgen.lock").on(HOST)
    return {package.name: package.version for package in solution.conda}


@pytest.fixture
def channel(registry):
    for name in ("setuptools", "wheel"):
        registry.conda_python(name, "1.0")
    for version in ("7.5.0", "12.1.0"):
        registry.conda(f"gxx_{HOST}", version, files={"bin/x86_64-conda-linux-gnu-gcc": program(f"echo {version}")})
    registry.conda(f"sysroot_{HOST}", "2.17")
    registry.conda(f"sysroot_{HOST}", "2.28")
    registry.conda("cudatoolkit", "10.0.130")
    registry.conda("cudnn", "7.6.5", ["cudatoolkit 10.0.*"], {"lib/libcudnn.so.7": "", "include/cudnn.h": ""})
    for version in ("0.27.1", "5.0.0"):
        files = {"bin/bazel": bazel(version), "share/bazel/install/key/server.jar": ""}
        registry.conda("bazel", version, files=files)
    return registry


def test_the_locked_tools_build_the_wheel_that_is_then_locked(project, channel, monkeypatch):
    name, data = wheel_bytes("tensorflow", "2.1.0")
    project.write(name, "").write_bytes(data)
    packer = "tf/bazel-bin/tensorflow/tools/pip_package/build_pip_package"
    for path, text in (
        ("tf/configure", configure("0.27.1")),
        (packer, program(f'cp answers.txt {project.root} && cp {project.root / name} "$1"')),
        ("cuda/bin/nvcc", nvcc("10.0")),
        ("cuda/include/cupti.h", ""),
    ):
        project.write(path, text).chmod(0o755)
    project.commit("tf")
    project.git("tag", "v2.1.0", cwd="tf")
    recipe(project, source="./tf")
    missing = project("build", code=2).err
    assert ("CUDA_INSTALLER" in missing, "CUDNN_ARCHIVE" in missing) == (True, False)
    wanted = {f"gxx_{HOST}": "7.5.0", f"sysroot_{HOST}": "2.17", "bazel": "0.27.1", "cudnn": "7.6.5"}
    assert wanted.items() <= locked(project).items()
    monkeypatch.setenv("CUDA_HOME", str(project.root / "cuda"))
    project("build")
    assert "/bin/x86_64-conda-linux-gnu-gcc\n" in (project.root / "answers.txt").read_text()
    assert project.versions() == {"tensorflow": "pip 2.1.0"}
    # A lock from when the built-in recipes named images, and no installer, is still current.
    earlier = RECIPE.format(source="./tf", section="{image: example.org/cuda}")
    project.recipe(earlier.replace("CUDA_INSTALLER: inputs/cuda.run, ", ""))
    project("lock", "--check")
    project("lock")

    project("build", "--kit", "kit")
    with tarfile.open(project.root / "kit/source.tar") as source:
        assert ("source/configure" in source.getnames(), "source/.git" in source.getnames()) == (True, False)


def test_condas_bazel_has_its_files_dated_as_far_ahead_as_it_demands(project, channel):
    check = 'find "$CONDA_PREFIX/share/bazel" -name server.jar -newermt "9 years" | grep jar'
    project.write("a.tar", "").write_bytes(tarred({"a": ""}, "w"))
    project.recipe(f"build:\n  source: a.tar\n  conda: [bazel]\n  commands: ['{check}']\n")
    assert "the build made no wheel" in project("build", code=1).err
    assert [path.stat().st_mtime < time.time() + 1 for path in project.root.parent.rglob("server.jar")] == [True]


def test_a_tool_that_is_absent_or_conflicts_is_left_out_until_the_recipe_changes(project, channel):
    channel.conda("git", "2.0", ["python 2.7.*"])
    channel.conda("zip", "3.0")
    recipe(project, "{bazel: 0.29.1}")
    assert "none that fits: Bazel 0.29.1, curl, git, patch, unzip, xz\n" in project("build", "--kit", "kit").err
    assert {"bazel", "git", "zip", "cudnn"} & locked(project).keys() == {"zip", "cudnn"}
    dockerfile = (project.root / "kit/Dockerfile").read_text()
    assert "ARG IMAGE=debian:bookworm-slim\n" in dockerfile
    assert re.search(r"(?m)^FROM --platform=linux/\w+ \$\{IMAGE\} AS toolchain$", dockerfile)
    assert "ca-certificates curl git patch unzip xz-utils)" in dockerfile
    command = json.loads(dockerfile[dockerfile.rindex("[") : dockerfile.rindex("]") + 1])
    assert 'CUDNN_ARCHIVE=/opt/inputs/cudnn $7 "a".tgz' in command

    channel.requests.clear()
    project("build", "--kit", "kit")
    assert channel.requests == []
    recipe(project, "{bazel: 0.27.1, image: 'example.org/cuda:10.0'}")
    project("build", "--kit", "kit")
    assert locked(project)["bazel"] == "0.27.1"
    assert "ARG IMAGE=example.org/cuda:10.0\n" in (project.root / "kit/Dockerfile").read_text()


def test_a_kit_says_what_its_plain_image_lacks_and_carries_local_packages(project, channel):
    name, data = wheel_bytes("own", "1.0")
    project.write(name, "").write_bytes(data)
    project.recipe(
        f"cuda: '9.1'\ncudnn: '7.6'\ncuda-from: system\npip: [./{name}]\n"
        "build: {source: 'https://example.org/tf.git@v1.5.0', tensorflow: {}}\n"
    )
    said = project("build", "--kit", "kit").err
    assert all(each in said for each in ("add CUDA_INSTALLER", "add CUDNN_ARCHIVE", "--build-arg IMAGE="))
    assert (locked(project)[f"gxx_{HOST}"], "cudnn" in locked(project)) == ("7.5.0", False)
    (project.root / name).unlink()
    project("-C", "kit/project", "restore", "--prefix", "env")
    assert list((project.root / "env").rglob("own.py"))


def test_the_docker_command_names_the_folder_that_holds_the_inputs(project, channel):
    def written(inputs, user=project):
        project.recipe(re.sub("inputs: .*", f"inputs: {{{inputs}}}", RECIPE.format(source=source, section="{}")))
        return user("build", "--kit", "kit")

    source = "https://example.org/tf.git"
    one_folder = "CUDA_INSTALLER: from nvidia/cuda.run, CUDNN_ARCHIVE: from nvidia/cudnn.tgz"
    assert "docker build --build-context 'inputs=from nvidia' --output" in written(one_folder).out
    assert "'inputs=../from nvidia'" in written(one_folder, Project(project.root / "below")).out
    assert "docker build --output" in written("").out

    two_folders = "CUDA_INSTALLER: a/cuda.run, CUDNN_ARCHIVE: b/cudnn.tgz"
    project.write("a/cuda.run", "")
    assert "inputs=a " in written(two_folders).out
    project.write("b/cudnn.tgz", "")
    said = written(two_folders)
    assert "inputs=FOLDER " in said.out
    assert "copy a/cuda.run, b/cudnn.tgz into one folder" in said.err


@pytest.mark.registry
@pytest.mark.parametrize("name", KITS)
def test_a_built_in_kit_has_the_shipped_pins_and_passes_shellcheck(real, tools, name):
    assert "CUDA_INSTALLER" in real("build", name, "--kit", "kit").err
    subprocess.run([tools / "shellcheck", real.root / "kit/build.sh"], check=True)
    shipped = locked(Home.builtin(), name)
    assert shipped[f"gxx_{HOST}"].startswith("7.")
    # Channels that have the Bazel add it, with what it needs.
    assert "bazel" in locked(real, name) or locked(real, name) == shipped
    assert "nvidia/" not in (real.root / "kit/Dockerfile").read_text()
