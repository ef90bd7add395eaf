"""Everything that building TensorFlow takes, as a folder: a script, and a Dockerfile that runs it."""

from __future__ import annotations

import functools
import json
import shlex
from dataclasses import dataclass
from pathlib import Path

from packaging.version import Version

from envgen.errors import InputError
from envgen.exporters import build_folder, containers
from envgen.exporters.export import Export
from envgen.files import write_text
from envgen.formats import records, requirements
from envgen.frameworks import catalog
from envgen.install.activation import ENTRY
from envgen.model.recipe import Recipe, SourceBuild, kit_version
from envgen.model.versions import series, within
from envgen.native import architectures

_KIT_FOLDER = catalog.FOLDER / "tensorflow"
_SYSTEM_PACKAGES = "build-essential ca-certificates curl git unzip xz-utils zip zlib1g-dev"


@dataclass(frozen=True)
class _Bazel:
    default: str
    oldest: str
    newest: str


@dataclass(frozen=True)
class _Release:
    versions: str
    bazel: _Bazel
    answers: dict[str, str]
    nccl: str = ""


@dataclass(frozen=True)
class _KitData:
    answers: dict[str, str]
    releases: tuple[_Release, ...]


@functools.cache
def _kit_data() -> _KitData:
    return records.load_data_file(_KitData, _KIT_FOLDER / "build-kit.yml")


def script(recipe: Recipe) -> str:
    """Raises if the recipe asks for what the release's `configure` would refuse."""
    build, where = recipe.build, recipe.where("build")
    assert build and build.tensorflow
    kit, version, cuda = build.tensorflow, kit_version(build), series(recipe.cuda)
    if (release := next((r for r in _kit_data().releases if within(version, r.versions)), None)) is None:
        raise InputError(f"envgen has no kit for TensorFlow {version}", "write `commands` instead", where=where)
    if "." not in cuda or not recipe.cudnn or recipe.cuda_from != "system":
        hint = "set `cuda`, `cudnn` and `cuda-from: system`"
        raise InputError("TensorFlow is built against the host's or the image's CUDA", hint, where=where)
    bazel, limits = kit.bazel or release.bazel.default, release.bazel
    if not Version(limits.oldest) <= Version(bazel) <= Version(limits.newest):
        hint = f"use {limits.oldest} to {limits.newest}, or leave `bazel` out"
        raise InputError(f"TensorFlow {version} does not build with Bazel {bazel}", hint, where=where)
    possible = architectures.buildable(cuda)
    if wrong := [each for each in kit.capabilities if each not in possible]:
        hint = f"choose among {', '.join(possible)}"
        raise InputError(f"CUDA {cuda} cannot compile for compute capability {wrong[0]}", hint, where=where)
    capabilities = kit.capabilities or [each for each in ("3.5", "5.2", "6.0", "7.0", "8.0") if each in possible]
    answers = {
        **_kit_data().answers,
        **release.answers,
        "TF_CUDA_VERSION": cuda,
        "TF_CUDNN_VERSION": recipe.cudnn.partition(".")[0],
        "TF_CUDA_COMPUTE_CAPABILITIES": ",".join(capabilities),
        "TF_ENABLE_XLA": str(int(kit.xla)),
        "TF_NCCL_VERSION": series(recipe.nccl) or release.nccl,
        "TF_NEED_TENSORRT": str(int(bool(recipe.tensorrt))),
        **({"TF_TENSORRT_VERSION": recipe.tensorrt.partition(".")[0]} if recipe.tensorrt else {}),
        **build.variables,
    }
    settings = {
        "repository": requirements.split_git(build.source)[0],
        "revision": build.revision,
        "bazel_version": bazel,
        "newest_gcc": catalog.cuda().toolkit(cuda).gcc,
    }
    lines = [f"{name}={shlex.quote(value)}" for name, value in settings.items()]
    lines += [f"bazel_options=({shlex.join(kit.options)})", f"inputs=({shlex.join(build.inputs)})", ""]
    lines += [f"export {name}={shlex.quote(value)}" for name, value in sorted(answers.items())]
    return (_KIT_FOLDER / "build.sh").read_text("utf-8").replace("# envgen: settings", "\n".join(lines))


def _dockerfile(build: SourceBuild, cuda: str, first_stage: list[str]) -> str:
    assert build.tensorflow
    lines = [
        first_stage[0],
        "# docker build --build-context inputs=FOLDER --output wheels .",
        "# FOLDER holds the files named below, which the build reads and the result does not contain.",
        f"ARG IMAGE={build.tensorflow.image or f'nvidia/cuda:{cuda}-devel-ubuntu18.04'}",
        *first_stage[1:],
        "",
        "FROM ${IMAGE} AS build",
        f"RUN apt-get update && apt-get install -y --no-install-recommends {_SYSTEM_PACKAGES}",
        f"COPY --from=restore {containers.PREFIX} {containers.PREFIX}",
        "COPY build.sh /opt/build.sh",
        "# The link step opens the driver's library, for which the toolkit has a stand-in.",
        "RUN ln -s libcuda.so /usr/local/cuda/lib64/stubs/libcuda.so.1",
    ]
    inputs = [f"{name}=/opt/inputs/{Path(path).name}" for name, path in build.inputs.items()]
    command = ["env", *inputs, "WHEEL_DIR=/opt/wheels", "LD_LIBRARY_PATH=/usr/local/cuda/lib64/stubs"]
    mount = "--mount=type=bind,from=inputs,target=/opt/inputs " if inputs else ""
    lines.append(f"RUN {mount}{json.dumps([*command, f'{containers.PREFIX}/{ENTRY}', 'bash', '/opt/build.sh'])}")
    return "\n".join([*lines, "", "FROM scratch", "COPY --from=build /opt/wheels /"]) + "\n"


def write(recipe: Recipe, environment: Export, path: Path) -> None:
    assert recipe.build
    with build_folder.writing(environment.context, path) as folder:
        write_text(folder / "build.sh", script(recipe))
        (folder / "build.sh").chmod(0o755)
        first_stage = containers.docker_stage(containers.lay_out(environment, folder))
        write_text(folder / "Dockerfile", _dockerfile(recipe.build, series(recipe.cuda), first_stage))
