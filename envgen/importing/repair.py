"""Mends, with no network, what makes an old file fail or work on one machine only."""

from __future__ import annotations

import dataclasses
import re
import sys
import tempfile
from pathlib import Path

from envgen import process
from envgen.errors import InputError
from envgen.formats import matchspec
from envgen.formats.requirements import parse_spec
from envgen.importing.harvest import Harvest
from envgen.importing.names import among, names
from envgen.platforms import host_platform
from envgen.recipe import values
from envgen.recipe.model import DEFAULT_CHANNEL, Recipe, Request
from envgen.solve.provides import pip_version
from envgen.sources.addresses import uv_program
from envgen.stack import catalog, planning

_WITH_BUILD = re.compile(r"=?=?(?P<version>[<>!~=]*\d[^= ]*[\w*]|\d)[= ](?P<build>[\w.+*]+)")
_PINNED_PLUMBING_OF_AN_EXPORT = 4


def _without_build(harvest: Harvest, request: Request) -> Request:
    """An exact build belongs to one system and one day. What it says of CPU, GPU or BLAS is kept."""
    spec = matchspec.split(request.spec)
    found = _WITH_BUILD.fullmatch(spec.rest)
    if not found or "*" in found["build"] or (found["build"].isalpha() and not harvest.is_export):
        return request
    is_framework = any(spec.name in framework.conda for framework in catalog.frameworks().values())
    flavour = "=*cpu*" if is_framework and "cpu" in found["build"] else ""
    harvest.remark("changed", spec.name, "its build string is dropped", request.origin)
    rest = found["version"] if found["version"][0] in "<>!~" else f"={found['version']}{flavour}"
    return dataclasses.replace(request, spec=str(spec._replace(rest=rest)))


def _tidy_conda(harvest: Harvest) -> None:
    specs = [matchspec.split(request.spec) for request in harvest.conda]
    pinned = sum(among(spec.name, names().plumbing) and bool(re.match(r"==?\d", spec.rest)) for spec in specs)
    harvest.is_export |= pinned >= _PINNED_PLUMBING_OF_AN_EXPORT
    kept = []
    for request, spec in zip(harvest.conda, specs, strict=True):
        if among(spec.name, names().foreign) and not request.only:
            harvest.remark("dropped", spec.name, "it belongs to one system's or channel's runtime", request.origin)
        elif harvest.is_export and among(spec.name, names().plumbing):
            harvest.remark("dropped", spec.name, "the solver brings it in where it is needed", request.origin)
        elif spec.name == "cpuonly":
            harvest.keys["cuda"] = "none"
            harvest.remark("changed", spec.name, "a recipe says that with `cuda: none`", request.origin)
        elif request.spec != "pip":
            kept.append(_without_build(harvest, request))
    harvest.conda = kept
    for request in [each for each in kept if matchspec.split(each.spec).name == "python" and not each.only][:1]:
        version = re.sub(r"^==?([\d.]+?)\.?\*?$", r"\1", matchspec.split(request.spec).rest)
        try:
            harvest.keys["python"] = values.python(version)
            harvest.conda.remove(request)
        except InputError:
            pass


def _move_to_conda(harvest: Harvest) -> None:
    for request in list(harvest.pip):
        if (spec := parse_spec(request.spec)).name in names().conda_only and not spec.location:
            harvest.pip.remove(request)
            harvest.add_conda(spec.name + spec.specifier.replace("==", "="), request.origin, request.only)
            harvest.remark("moved", request.spec, "pip cannot install it, so it is now Conda's", request.origin)


def _tidy_pip(harvest: Harvest) -> None:
    kept = []
    for request in harvest.pip:
        spec = parse_spec(request.spec)
        systems = (("win", names().windows_only_on_pypi), ("osx", names().macos_only_on_pypi))
        only = next((system for system, patterns in systems if among(spec.name, patterns)), "")
        if among(spec.name, names().not_on_pypi):
            harvest.remark("dropped", spec.name, "it comes with Conda or the system, not from an index", request.origin)
        elif only and not (request.only or spec.marker):
            harvest.remark("changed", spec.name, f"it is now limited to {only}", request.origin)
            kept.append(dataclasses.replace(request, only=only))
        else:
            kept.append(request)
    harvest.pip = kept


def _one_owner(harvest: Harvest) -> None:
    """conda ran pip last, so pip's version was the one in use, unless Conda's already met pip's line."""
    for request in list(harvest.pip):
        spec = parse_spec(request.spec)
        for twin in list(harvest.conda):
            name = matchspec.split(twin.spec).name
            if spec.name != names().on_pypi(name) or among(name, names().not_python):
                continue
            if (twin.only, twin.group) != (request.only, request.group):
                continue
            pinned = re.fullmatch(r"==?(\d[\w.]*?)(\.?\*)?", matchspec.split(twin.spec).rest)
            fits = not spec.specifier or bool(
                pinned and "==" not in spec.specifier and spec.allows(pip_version(pinned[1]))
            )
            if spec.location or spec.extras or not fits:
                harvest.conda.remove(twin)
                harvest.remark("moved", twin.spec, f"it was in both halves; pip's `{spec}` is kept", twin.origin)
            elif request in harvest.pip:
                harvest.pip.remove(request)
                harvest.remark(
                    "moved", request.spec, f"it was in both halves; Conda's `{twin.spec}` is kept", request.origin
                )


def pytorch_page(flavour: str, project: str) -> str:
    """Where PyTorch publishes a build, as uv knows it. Offline, uv only logs the address that it would ask."""
    command = [uv_program(), "pip", "install", "--dry-run", "--offline", "--no-cache", "--no-config", "--verbose"]
    command += [f"--python={sys.executable}", "--target=.", f"--torch-backend={flavour}", "--no-deps", f"{project}==0"]
    with tempfile.TemporaryDirectory() as folder:
        said = process.attempt(command, env=process.environment_without("UV_", "RUST_LOG"), cwd=Path(folder)).stderr
    found = re.search(rf"https://\S+/{re.escape(flavour)}/{re.escape(project)}/", said)
    return found[0] if found else ""


def _sources_for_local_versions(harvest: Harvest) -> None:
    given = [option for option in harvest.pip_options if "://" in option]
    for request in harvest.pip:
        spec = parse_spec(request.spec)
        local = re.search(r"\+([\w.]+)", spec.specifier)
        if not local or any(local[1] in option or option.startswith("--find-links") for option in given):
            continue
        if page := pytorch_page(local[1], spec.name):
            # Its own page, not the whole index, which would also shadow numpy and others with old copies.
            harvest.pip_options.append(f"--find-links {page}")
            harvest.remark("guessed", request.spec, f"PyPI has no such build, so it comes from {page}", request.origin)
        else:
            harvest.remark("unchecked", request.spec, "PyPI has no such build; add its index", request.origin)


def as_recipe(harvest: Harvest) -> Recipe:
    """Enough of the recipe to plan with."""
    return Recipe(
        python=harvest.keys.get("python", ""),
        cuda=harvest.keys.get("cuda", ""),
        as_of=harvest.keys.get("as-of", ""),
        channels=tuple(harvest.channels),
        find_links=tuple(option.split()[-1] for option in harvest.pip_options if "://" in option),
        conda=tuple(harvest.conda),
        pip=tuple(harvest.pip),
    )


def apply_catalog(harvest: Harvest) -> None:
    """Where the file pairs a framework with a CUDA or Python that it cannot run on, the framework stays."""
    platform = harvest.platforms[0] if harvest.platforms else host_platform()
    while True:
        try:
            spec = planning.plan(as_recipe(harvest), platform)
            break
        except InputError as error:
            pins = [r for r in harvest.conda if r.origin == error.where and r.origin]
            stubs = [r for r in harvest.pip if r.origin == error.where and "stub" in error.message]
            if pins:
                harvest.conda.remove(pins[0])
                harvest.remark("dropped", pins[0].spec, error.message, error.where)
            elif "no wheel for Python" in error.message and "python" in harvest.keys:
                harvest.remark("dropped", f"python {harvest.keys.pop('python')}", error.message)
            elif stubs:
                harvest.pip.remove(stubs[0])
                harvest.pip.append(dataclasses.replace(stubs[0], spec=error.hint.split("`")[1]))
                harvest.remark("changed", stubs[0].spec, f"{error.message}; {error.hint}", error.where)
            else:
                harvest.remark("unavailable", error.message, error.hint, error.where)
                return
    for choice in spec.choices + spec.bound_reasons:
        harvest.remark("guessed", choice.value, f"locking will apply this: {choice.reason}")
    for warning in spec.warnings:
        harvest.remark("unchecked", "a pin", warning)


def repair(harvest: Harvest) -> None:
    if not harvest.pins:
        _move_to_conda(harvest)
        _tidy_conda(harvest)
        _one_owner(harvest)
    _tidy_pip(harvest)
    _sources_for_local_versions(harvest)
    if DEFAULT_CHANNEL not in harvest.channels and not harvest.is_locked:
        if harvest.channels and not any(DEFAULT_CHANNEL in remark.why for remark in harvest.remarks):
            harvest.remark("guessed", DEFAULT_CHANNEL, "added last, where conda would have added its defaults")
        harvest.channels.append(DEFAULT_CHANNEL)
    if "python" not in harvest.keys and not any(matchspec.split(r.spec).name == "python" for r in harvest.conda):
        harvest.remark("guessed", "python", "the source names none, so it will be the newest that the packages allow")
