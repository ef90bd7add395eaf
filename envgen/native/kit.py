"""Everything that building TensorFlow takes, as a folder: a script, and a Dockerfile that runs it."""

from __future__ import annotations

import re
import shlex
import tarfile
from pathlib import Path

from packaging.version import Version

from envgen.context import Context
from envgen.errors import InputError
from envgen.exporters import build_folder, containers
from envgen.exporters.export import Export
from envgen.exporters.image.places import BASE_IMAGE
from envgen.files import display_path, write_text
from envgen.formats import requirements
from envgen.frameworks import catalog
from envgen.model.lock import Lock, Solution
from envgen.model.recipe import Recipe, SourceBuild, kit_version
from envgen.model.versions import series
from envgen.native import architectures, kit_data, kit_image, kit_tools, source_build
from envgen.project import Project
from envgen.system.platform import host_platform

_USUAL_CAPABILITIES = ("3.5", "5.2", "6.0", "7.0", "8.0")


def check(recipe: Recipe) -> None:
    """Raises if the recipe asks for what the release's `configure` would refuse."""
    build, where = recipe.build, recipe.where("build")
    assert build and build.tensorflow
    kit, cuda, limits = build.tensorflow, series(recipe.cuda), kit_data.load().release(recipe).bazel
    if not re.fullmatch(r"\d+\.\d+", cuda) or not recipe.cudnn or recipe.cuda_from != "system":
        hint = "set `cuda`, `cudnn` and `cuda-from: system`"
        raise InputError("TensorFlow is built against the host's or the image's CUDA", hint, where=where)
    if kit.bazel and not Version(limits.oldest) <= Version(kit.bazel) <= Version(limits.newest):
        hint = f"use {limits.oldest} to {limits.newest}, or leave `bazel` out"
        raise InputError(f"TensorFlow {kit_version(build)} does not build with Bazel {kit.bazel}", hint, where=where)
    possible = architectures.buildable(cuda)
    if wrong := [each for each in kit.capabilities if each not in possible]:
        hint = f"choose among {', '.join(possible)}"
        raise InputError(f"CUDA {cuda} cannot compile for compute capability {wrong[0]}", hint, where=where)


def _answers(recipe: Recipe) -> dict[str, str]:
    assert recipe.build and recipe.build.tensorflow
    data, kit, cuda = kit_data.load(), recipe.build.tensorflow, series(recipe.cuda)
    release = data.release(recipe)
    capabilities = kit.capabilities or [each for each in _USUAL_CAPABILITIES if each in architectures.buildable(cuda)]
    answers = {
        **data.answers,
        **release.answers,
        "TF_CUDA_VERSION": cuda,
        "TF_CUDNN_VERSION": recipe.cudnn.partition(".")[0],
        "TF_CUDA_COMPUTE_CAPABILITIES": ",".join(capabilities),
        "TF_ENABLE_XLA": str(int(kit.xla)),
        "TF_NCCL_VERSION": series(recipe.nccl) or release.nccl,
        "TF_NEED_TENSORRT": str(int(bool(recipe.tensorrt))),
        **({"TF_TENSORRT_VERSION": recipe.tensorrt.partition(".")[0]} if recipe.tensorrt else {}),
        **recipe.build.variables,
    }
    return {name: value for name, value in answers.items() if name not in release.unanswered}


def _clonable(build: SourceBuild) -> str:
    """The repository, if a plain `git clone` with no login gives the source. Any other source goes into the kit."""
    found = re.fullmatch(r"git\+(https?://[^#$]+)", build.source)
    return requirements.split_git(found[0])[0] if found else ""


def script(recipe: Recipe) -> str:
    check(recipe)
    build, data = recipe.build, kit_data.load()
    assert build and build.tensorflow
    release = data.release(recipe)
    settings = {
        "repository": _clonable(build),
        "revision": build.revision,
        "bazel_version": build.tensorflow.bazel or release.bazel.default,
        "oldest_bazel": release.bazel.oldest,
        "newest_bazel": release.bazel.newest,
        "newest_gcc": catalog.cuda().toolkit(series(recipe.cuda)).gcc,
        "old_gcc_image": data.old_gcc_image,
    }
    lines = [f"{name}={shlex.quote(value)}" for name, value in settings.items()]
    required = [name for name in build.inputs if name not in data.own_inputs]
    lines += [f"bazel_options=({shlex.join(build.tensorflow.options)})", f"inputs=({shlex.join(required)})", ""]
    lines += [f"export {name}={shlex.quote(value)}" for name, value in sorted(_answers(recipe).items())]
    lines += [f"unset {name}" for name in release.unanswered]
    return (kit_data.FOLDER / "build.sh").read_text("utf-8").replace("# envgen: settings", "\n".join(lines))


def _pack_source(context: Context, build: SourceBuild, commit: str, target: Path) -> None:
    def kept(member: tarfile.TarInfo) -> tarfile.TarInfo | None:
        """The same source gives the same bytes."""
        member.mtime, member.uid, member.gid, member.uname, member.gname = 1_000_000_000, 0, 0, "", ""
        return None if member.name == "source/.git" else member

    with context.cache.scratch() as scratch, tarfile.open(target, "w") as archive:
        tree, _ = source_build.lay_out_source(context, build, commit, scratch / "source")
        archive.add(tree, "source", filter=kept)


def write(context: Context, name: str, recipe: Recipe, lock: Lock, commit: str, path: Path) -> None:
    """`lock` is the build's own, and `commit` the one that its tag was at before, if any."""
    assert recipe.build
    platform, has_source = host_platform(), not _clonable(recipe.build)
    with build_folder.writing(context, path) as folder:
        write_text(folder / "build.sh", script(recipe))
        (folder / "build.sh").chmod(0o755)
        if has_source:
            _pack_source(context, recipe.build, commit, folder / kit_image.SOURCE_FILE)
        solution = containers.lay_out(Export(name, lock, context, platform, (platform,)), folder)
        write_text(folder / "Dockerfile", kit_image.dockerfile(recipe, platform, solution, has_source=has_source))


def _input_files(project: Project, build: SourceBuild) -> list[Path]:
    """Those that exist, since the build may do without the others. If none does, all."""
    paths = [project.root / path for path in build.all_inputs.values()]
    return [path for path in paths if path.is_file()] or paths


def input_folders(project: Project, build: SourceBuild) -> tuple[Path, ...]:
    return tuple(dict.fromkeys(path.parent for path in _input_files(project, build)))


def _gaps_in_image(recipe: Recipe, build: SourceBuild, solution: Solution) -> list[str]:
    gaps = [
        f"neither the lock nor the image has {part.title}; add {part.input} under `inputs`, or name an `image` with it"
        for part in kit_tools.unlocked_cuda(recipe, solution)
        if part.input not in build.all_inputs
    ]
    if not kit_tools.nvcc_accepts_compiler(recipe, solution):
        gaps.append(
            f"neither the lock nor the image has a GCC that nvcc {series(recipe.cuda)} accepts; "
            f"give Docker --build-arg IMAGE={kit_data.load().old_gcc_image}"
        )
    return gaps


def warnings(context: Context, recipe: Recipe, lock: Lock) -> list[str]:
    """What the image's build would stop for. What an image of the user's holds cannot be known."""
    build, solution = recipe.build, lock.on(host_platform())
    assert build and build.tensorflow
    spare = kit_data.load().own_inputs - {part.input for part in kit_tools.unlocked_cuda(recipe, solution)}
    said = [f"the build will need {each}" for each in source_build.missing_inputs(context.project, build, spare)]
    if len(input_folders(context.project, build)) > 1:
        files = ", ".join(map(display_path, _input_files(context.project, build)))
        said.append(f"Docker takes all inputs from one place: copy {files} into one folder, and give that as FOLDER")
    is_plain = build.tensorflow.image in ("", BASE_IMAGE)
    return said + (_gaps_in_image(recipe, build, solution) if is_plain else [])
