"""Proof that an environment equals its lock and computes correctly."""

from __future__ import annotations

import dataclasses
import re
import shutil
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

from envgen.errors import EnvgenError
from envgen.frameworks import catalog
from envgen.frameworks.schema import Framework
from envgen.install import integrity, launch, stamp
from envgen.install.contents import Contents
from envgen.install.shared_files import CLASH_HINT
from envgen.local_context import LocalContext
from envgen.model.lock import CUDA_TREE, Solution, Stack
from envgen.model.recipe import Recipe
from envgen.operating_system import LAYOUT, OS
from envgen.reporting import count, listed
from envgen.results import Check
from envgen.system import host
from envgen.system.host import Host
from envgen.system.host_cuda import HostCuda
from envgen.system.platform import host_platform
from envgen.verify import declared, direct_start, doctor, import_checks, load_order, python_path
from envgen.verify.probing import ProbeTarget, ask, error_summary, prefix_of, survey

# Of the largest value. TensorFloat-32, which newer GPUs use by default, stays under a tenth of this.
GPU_TOLERANCE = 0.01


class Commands(NamedTuple):
    """What the hints tell the user to run."""

    restore: str
    update: str
    fix: str


def against_lock(prefix: Path, solution: Solution, restore_command: str) -> list[Check]:
    contents, made = Contents(prefix), stamp.read(prefix)
    damage = integrity.file_damage(prefix, contents, made)
    differences = integrity.package_differences(prefix, contents, solution, made)
    replaced = [each for each in differences if each.replaced_by_pip]
    wrong = [each for each in differences if each not in replaced] + damage.damaged
    taken = damage.overwritten or replaced
    advice = f"`{restore_command} --repair` fixes it"
    return [
        Check("lock", "fail", listed(wrong), advice)
        if wrong
        else Check("lock", "ok", f"{count(len(solution.packages), 'package')}, every file as locked"),
        Check("ownership", "fail", listed(taken), f"{advice}; if both are locked, keep one in the recipe")
        if taken
        else Check("ownership", "warn", listed(damage.clashes), CLASH_HINT)
        if damage.clashes
        else Check("ownership", "ok", "pip has overwritten nothing of Conda's"),
    ]


def _find_tool(context: LocalContext, name: str, target: ProbeTarget, stack: Stack) -> bool:
    """XLA looks in the folder that XLA_FLAGS names, beside its wheels, and in the host's toolkit."""
    homes = [
        Path(found) for found in re.findall(r'cuda_data_dir="?([^"]+?)"?(?: --|$)', target.env.get("XLA_FLAGS", ""))
    ]
    if target.prefix is None or stack.cuda_from == "system":
        homes += [
            *(each for site in stamp.site_packages(prefix_of(target.python)) for each in site.glob("nvidia/*")),
            *HostCuda(context).homes(stack.cuda),
        ]
    on_path = target.prefix is None and shutil.which(name, path=target.env.get("PATH"))
    return bool(on_path) or any((home / part / name).exists() for home in homes for part in ("bin", "nvvm/libdevice"))


def _files_of(sonames: Iterable[str]) -> tuple[str, ...]:
    return catalog.cuda().file_names(sonames, host_platform())


def _library_check(
    context: LocalContext, name: str, target: ProbeTarget, stack: Stack, answer: dict[str, Any]
) -> Check:
    if "error" in answer:
        return Check(name, "fail", error_summary(answer["error"]))
    problems = []
    for soname, found in answer["result"].items():
        foreign = (
            target.prefix and stack.cuda_from != "system" and not Path(found["path"]).is_relative_to(target.prefix)
        )
        if not found["path"]:
            problems.append(f"{soname} is not found")
        elif "error" in found:
            problems.append(f"{soname} does not load: {found['error']}")
        elif foreign:
            problems.append(f"{soname} comes from outside the environment: {found['path']}")
    problems += [f"{tool} is not found" for tool in stack.tools if not _find_tool(context, tool, target, stack)]
    if not problems:
        return Check(name, "ok", f"{', '.join([*_files_of(stack.libraries), *stack.tools])} resolve")
    on_host = stack.cuda_from == "system"
    hint = "install them on the host, or point CUDA_HOME at them, and restore again" if on_host else ""
    return Check(name, "fail", listed(problems), hint)


def _training_check(name: str, answer: dict[str, Any]) -> Check:
    if "error" in answer:
        return Check(name, "fail", error_summary(answer["error"]))
    result = answer["result"]
    if result is None:
        return Check(name, "skipped", "its probe trains no model")
    losses = f"loss {result['first']:.3f} to {result['last']:.3f}"
    if not result["last"] < result["first"]:
        return Check(name, "fail", f"a small model does not learn: {losses}")
    if not result["drift"] < 1e-4:
        return Check(name, "fail", f"a reloaded model predicts differently, by {result['drift']:.1e}")
    return Check(name, "ok", f"a small model trains ({losses}), saves and reloads")


def _gpu_check(context: LocalContext, name: str, target: ProbeTarget, stack: Stack, machine: Host) -> Check:
    if not stack.cuda:
        return Check(name, "skipped", "this is a CPU stack")
    if not machine.gpus or target.env.get("CUDA_VISIBLE_DEVICES") in ("", "-1"):
        return Check(name, "skipped", "CUDA_VISIBLE_DEVICES hides the GPU" if machine.gpus else "there is no GPU here")
    answer = ask(context, target, catalog.frameworks()[stack.framework], ["compare"])["compare"]
    return comparison_check(name, answer, machine)


def comparison_check(name: str, answer: dict[str, Any], machine: Host) -> Check:
    hint = "`envgen doctor` says whether this stack suits this GPU"
    if "error" in answer:
        return Check(name, "fail", error_summary(answer["error"]), hint)
    if answer["result"] is None:
        return Check(name, "skipped", "its probe computes nothing to compare")
    errors = ", ".join(f"{operation} by {error:.1e}" for operation, error in answer["result"].items())
    if all(error < GPU_TOLERANCE for error in answer["result"].values()):
        return Check(name, "ok", f"{machine.gpus[0].name} matches the CPU (off in {errors})")
    return Check(name, "fail", f"{machine.gpus[0].name} computes wrong results (off in {errors})", hint)


def _library_request(
    context: LocalContext, framework: Framework, stack: Stack, machine: Host
) -> tuple[dict[str, object], bool]:
    """What the probe's `libraries` step takes, and whether the framework links a driver that is not here."""
    loader_cache = HostCuda(context).loader_cache
    cudnn = stack.cudnn.partition(".")[0]
    parts = [f"libcudnn_{part}.so.{cudnn}" for part in catalog.cuda().cudnn_parts.get(cudnn, ())]
    lacks_driver = framework.needs_driver(stack) and "libcuda.so.1" not in loader_cache and not machine.driver
    request: dict[str, object] = {
        "loaders": () if lacks_driver else framework.loaders,
        "libraries": _files_of(stack.libraries),
        "parts": dict.fromkeys(_files_of([f"libcudnn.so.{cudnn}"]), _files_of(parts)),
        "cache": loader_cache,
    }
    return request, lacks_driver


def of_framework(context: LocalContext, target: ProbeTarget, stack: Stack, machine: Host) -> Iterator[Check]:
    framework, name = catalog.frameworks().get(stack.framework), stack.framework
    if framework is None:
        yield Check(name, "skipped", "this envgen does not know the framework", "upgrade envgen")
        return
    request, lacks_driver = _library_request(context, framework, stack, machine)
    steps = ["describe", "libraries", "train"] if stack.libraries else ["describe", "train"]
    answer = ask(
        context, target, framework, [step for step in steps if step == "libraries" or not lacks_driver], request
    )
    title = f"{framework.title} {stack.version}"
    if lacks_driver:
        yield Check(f"{name} import", "skipped", f"{title} links NVIDIA's driver, and there is none here")
    elif "error" in answer["describe"]:
        yield Check(f"{name} import", "fail", error_summary(answer["describe"]["error"]))
    elif stack.cuda and not answer["describe"]["result"]["gpu_build"]:
        yield Check(f"{name} import", "fail", f"{title} is a CPU build, in a stack that has CUDA")
    else:
        yield Check(f"{name} import", "ok", title)
    if stack.libraries:
        yield _library_check(context, f"{name} libraries", target, stack, answer["libraries"])
    else:
        why = "this build links its CUDA, or is newer than the catalog" if stack.cuda else "this is a CPU stack"
        yield Check(f"{name} libraries", "skipped", why)
    if lacks_driver or "error" in answer["describe"]:
        yield from (Check(f"{name} {step}", "skipped", "it cannot be imported") for step in ("training", "gpu"))
    else:
        yield _training_check(f"{name} training", answer["train"])
        yield _gpu_check(context, f"{name} gpu", target, stack, machine)


def _libraries_unactivated(context: LocalContext, activated: ProbeTarget, stack: Stack, machine: Host) -> list[Check]:
    """Nothing where the libraries are not found with activation either, which has its own check."""
    framework = catalog.frameworks().get(stack.framework)
    if not framework or not stack.libraries:
        return []
    request, lacks_driver = _library_request(context, framework, stack, machine)
    if lacks_driver:
        return []

    def search(target: ProbeTarget) -> Check:
        answer = ask(context, target, framework, ["libraries"], request)["libraries"]
        return _library_check(context, stack.framework, target, dataclasses.replace(stack, tools=()), answer)

    # The host's CUDA may need the host's search path.
    kept = ("PATH" if OS.is_windows else "LD_LIBRARY_PATH",) if stack.cuda_from == "system" else ()
    found = search(dataclasses.replace(activated, env=direct_start.few_variables(context, *kept)))
    return [] if found.status == "fail" and search(activated).status == "fail" else [found]


def _recipe_check(context: LocalContext, command: str, target: ProbeTarget) -> Check:
    try:
        for step in launch.check_steps(target.env, command, context.project.root):
            if (done := context.processes.run(step.args, env=step.env, cwd=step.cwd)).returncode:
                ending, said = f"`{command}` exited with {done.returncode}", error_summary(done.stdout + done.stderr)
                return Check("check", "fail", f"{ending}: {said}" if said else ending)
    except EnvgenError as error:
        return Check("check", "fail", f"`{command}` cannot run: {error.message}", error.hint)
    return Check("check", "ok", command)


def of_prefix(
    context: LocalContext,
    prefix: Path,
    solution: Solution,
    recipe: Recipe,
    commands: Commands,
    *,
    run_code: bool,
) -> list[Check]:
    restore_command = commands.restore

    def of_files() -> list[Check]:
        requirements = declared.of_prefix(prefix, solution, recipe, commands.update)
        folders = python_path.check(prefix, context.project.root, recipe.python_path, restore_command)
        return [*against_lock(prefix, solution, restore_command), requirements, *folders]

    variables = recipe.variables_at(context.project.root.resolve(), prefix)
    start = direct_start.of_files(prefix, variables, solution.activation, restore_command)
    if not run_code:
        skipped = Check("frameworks and checks", "skipped", "--no-scripts forbids running them")
        return [*of_files(), *start, skipped, Check("imports", "skipped", "--no-scripts forbids them")]
    target, machine = (
        ProbeTarget(prefix / LAYOUT.python, launch.variables_in(context, prefix), prefix),
        host.probe(context, prefix),
    )
    with ThreadPoolExecutor(1) as pool:
        files = pool.submit(of_files)
        try:
            context.processes.output([target.python, "-c", "pass"], "it does not start", env=target.env)
        except EnvgenError as error:
            return [*files.result(), Check("python", "fail", " ".join(error.message.split()))]
        frameworks = [stack for stack in solution.stacks if stack.manager != "system"]
        checks = load_order.check(context, prefix, target, restore_command)
        if not start:
            cuda = [check for stack in frameworks for check in _libraries_unactivated(context, target, stack, machine)]
            start = direct_start.of_python(context, target.python, variables, cuda)
        tried = {stack.package: list(of_framework(context, target, stack, machine)) for stack in frameworks}
        # The first of a framework's checks is its import.
        proven = [package for package, found in tried.items() if found[0].status == "ok"]
        checks += start + [check for found in tried.values() for check in found]
        checks += import_checks.of_requested(context, prefix, solution, recipe, commands.fix, proven)
    for stack in (stack for stack in solution.stacks if stack.cuda_from == "system"):
        checks.append(doctor.host_cuda(stack, machine, prefix / CUDA_TREE / "lib64"))
    if not frameworks:
        checks.append(Check("framework", "skipped", "none that the catalog knows is installed"))
    return [*files.result(), *checks, *(_recipe_check(context, command, target) for command in recipe.checks)]


def of_python(context: LocalContext, python: Path) -> list[Check]:
    """For an environment that envgen did not make: everything that needs no lock."""
    target, stacks = survey(context, python)
    machine, checks = (
        host.probe(context, python.parent),
        [Check("lock", "skipped", "envgen did not make this environment"), declared.of_python(context, target)],
    )
    if not stacks:
        names = ", ".join(framework.title for framework in catalog.frameworks().values())
        checks.append(Check("framework", "fail", f"this Python has none of {names}", "check the path"))
    return checks + [check for stack in stacks for check in of_framework(context, target, stack, machine)]
