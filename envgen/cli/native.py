"""`flags` and `build`."""

from __future__ import annotations

import shlex
from pathlib import Path

import click

from envgen.cli.checking import capability_option, find_python
from envgen.cli.common import (
    current_project,
    examples,
    make_context,
    name_argument,
    prefix_option,
    read_lock,
    read_recipe,
    recipe_name,
    spelt,
)
from envgen.cli.display import reporter, say, say_json
from envgen.cli.environments import ready_prefix
from envgen.errors import InputError
from envgen.files import display_path
from envgen.system.platform import host_platform


@click.command(
    epilog=examples("envgen flags lab --format make > flags.mk", "envgen flags lab --compute-capability 8.6")
)
@name_argument
@prefix_option
@click.option("--format", "form", type=click.Choice(["json", "make", "shell"]), default="json")
@capability_option
@click.option("--framework", metavar="NAME", help="Such as torch, where the environment has several.")
@click.option("--python", metavar="PATH", help="For this Python's environment, which envgen need not have made.")
def flags(
    name: str | None,
    prefix: Path | None,
    form: str,
    compute_capability: tuple[str, ...],
    framework: str | None,
    python: str | None,
) -> None:
    """Print the flags that compile an extension against the stack."""
    from envgen.install import launch
    from envgen.native.flags import flags_of, pick_stack
    from envgen.verify import probing

    context = make_context(current_project())
    if python:
        probed, stacks = probing.survey(context, find_python(python))
    else:
        name, target = ready_prefix(name, prefix)
        probed = probing.ProbeTarget(target / "bin/python", launch.variables_in(context, target), target)
        stacks = list(read_lock(current_project(), name).on(host_platform()).stacks)
    found = flags_of(context, probed, pick_stack(stacks, framework), compute_capability)
    if form == "json":
        say_json(vars(found))
    else:
        click.echo(found.for_make() if form == "make" else found.for_shell(), nl=False)


@click.command(epilog=examples("envgen build lab", "envgen build tf21-trt7-source --kit kit"))
@name_argument
@click.option("--kit", metavar="DIR", type=click.Path(path_type=Path), help="Only write TensorFlow's build kit, here.")
@click.option(
    "--wheel",
    metavar="FILE",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Take this wheel, which the kit built elsewhere.",
)
def build(name: str | None, kit: Path | None, wheel: Path | None) -> None:
    """Build the recipe's source into a wheel, and lock that."""
    from envgen.cli.locking import previous_pins, relock
    from envgen.cli.recipes import adopt_builtin
    from envgen.exporters.export import Export
    from envgen.native import kit as kits
    from envgen.native import receipt, source_build

    project = current_project()
    adopt_builtin(project, name := recipe_name(project, name))
    recipe, context = read_recipe(project, name), make_context(project)
    if (section := recipe.build) is None or (kit and not section.tensorflow):
        raise InputError(f"{name} has no `build{'.tensorflow' * bool(kit)}` section", "see docs/native.md")
    if wheel and (kit or wheel.suffix != ".whl"):
        raise click.UsageError("--wheel takes a .whl file, and does not go with --kit")
    commands = (f"# the kit's build.sh\n{kits.script(recipe)}",) if section.tensorflow else section.commands
    if not (kit or wheel):
        source_build.check_inputs(project, section)
    lock = source_build.environment_lock(context, name, recipe, previous_pins(project, name))
    if kit:
        kits.write(recipe, Export(name, lock, context, host_platform(), (host_platform(),)), kit)
        for missing in source_build.missing_inputs(project, section):
            reporter().warn(f"the build will need {missing}")
        docker = shlex.join(
            ["docker", "build", "--build-context", "inputs=inputs", "--output", str(kit / "wheels"), str(kit)]
        )
        adopt = f"{spelt('build', name)} --wheel {shlex.quote(str(kit))}/wheels/*.whl"
        say(f"Wrote the kit to {display_path(kit)}. Next:\n  {docker}\n  {adopt}")
        return
    earlier = receipt.read(project, name)
    same_source = earlier and (earlier.build.source, earlier.build.revision) == (section.source, section.revision)
    commit = earlier.built_from.commit if earlier and same_source and not wheel else ""
    with context.cache.scratch() as work:
        if not wheel:
            tree, commit = source_build.lay_out_source(context, section, commit, work / "source")
        wheels = [wheel] if wheel else source_build.run(context, section, lock, commands, tree, work)
        receipt.write(project, name, section, source_build.provenance(project, section, lock, commit), wheels)
    say(f"Put {', '.join(each.name for each in wheels)} in {display_path(receipt.folder_of(project, name))}")
    relock(project, name, recipe, pins=lock.platforms)
    say(f"Next:\n  {spelt('restore', name)}")


COMMANDS = (flags, build)
