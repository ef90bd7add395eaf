"""Reads sources that hold a whole resolved environment: `conda-lock.yml`, and a live prefix or virtualenv."""

from __future__ import annotations

import dataclasses
import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from packaging.utils import canonicalize_name

from envgen.errors import InputError
from envgen.files import display_path
from envgen.formats import matchspec, records, requirements, yamldoc
from envgen.formats.metadata import Metadata, split_metadata_name
from envgen.frameworks import catalog
from envgen.frameworks.detection import frameworks_in
from envgen.importers.imported_recipe import ImportedRecipe
from envgen.importers.lists import split_package_url
from envgen.importers.names import matches_any, names
from envgen.install.contents import Contents, Distribution
from envgen.lock import schema
from envgen.lock.graph import Graph, key_of
from envgen.model.lock import Solution
from envgen.model.packages import CondaPackage, Package, PipPackage
from envgen.model.platforms import PLATFORMS
from envgen.model.recipe import DEFAULT_CHANNEL, DEFAULT_INDEX
from envgen.model.requirements import CondaSpec, PipSpec, Request, Requirement
from envgen.model.versions import pip_version, series
from envgen.solve.target import Target
from envgen.system.platform import host_platform

# Stands in where a source gives no sha256. Such pins steer a solve, and are never written.
UNKNOWN = "0" * 64
_TOOLING = ("python", "pip", "setuptools", "wheel")


def _conda_package(
    imported: ImportedRecipe, url: str, hashes: Mapping[str, Any], depends: list[str], where: str
) -> CondaPackage:
    if not (parts := split_package_url(url)):
        raise InputError("not the address of a Conda package")
    channel, subdir, name, version, build = parts
    imported.add_channel(channel, where)
    specs = tuple(map(matchspec.parse, sorted(depends)))
    on_python = any(spec.name == "python" for spec in specs)
    number = re.search(r"(?:^|_)(\d+)(?:_[a-z]\w*)?$", build)
    package = CondaPackage(
        name,
        version,
        build,
        imported.channel_name(channel, where),
        subdir,
        requirements.file_name(url),
        str(hashes.get("sha256") or UNKNOWN),
        str(hashes.get("md5") or ""),
        build_number=int(number[1]) if number else 0,
        noarch="" if subdir != "noarch" else "python" if on_python else "generic",
        depends=specs,
    )
    return schema.CONDA_PACKAGE.read(yamldoc.parse(yamldoc.dump(schema.CONDA_PACKAGE.write(package)), where))


def _locked_pip(imported: ImportedRecipe, entry: Mapping[str, Any], where: str) -> PipPackage:
    name, url = canonicalize_name(entry["name"]), imported.without_secret(str(entry["url"]), where)
    requires = tuple(map(PipSpec, sorted(map(canonicalize_name, entry.get("dependencies") or ()))))
    common = PipPackage(
        name, pip_version(entry["version"]), DEFAULT_INDEX, file="unknown", sha256=UNKNOWN, requires=requires
    )
    if url.startswith("git+"):
        location = requirements.parse_spec(url).location
        commit = requirements.split_git(location)[1]
        return dataclasses.replace(
            common, index="", file="", sha256="", location=location, commit=commit, isolated=False
        )
    if not url.startswith("http"):
        raise InputError("it is a path on another machine")
    sha256, file = str((entry.get("hash") or {}).get("sha256") or UNKNOWN), requirements.file_name(url)
    # What an sdist builds with is not in the file, so until the next lock it builds with what is installed.
    package = dataclasses.replace(common, file=file, sha256=sha256, isolated=file.endswith(".whl"))
    direct = entry.get("source") or "+" in package.version
    return dataclasses.replace(package, index="", location=url.partition("#")[0]) if direct else package


def _needs_python(package: CondaPackage) -> bool:
    return any(spec.name == "python" for spec in package.depends)


def _with_guessed_provides(conda: list[CondaPackage], pip: list[PipPackage]) -> Solution:
    """The file does not say which distributions Conda provides. The next `envgen lock` reads that."""
    owners = {
        names().on_pypi(package.name): package.name
        for package in conda
        if package.name != "python_abi" and _needs_python(package)
    }
    held = {owner: name for name, owner in owners.items()}
    guessed = (
        dataclasses.replace(p, provides={held[p.name]: pip_version(p.version)} if p.name in held else {}) for p in conda
    )
    return Solution(conda=tuple(guessed), pip=tuple(package for package in pip if package.name not in owners))


def read_conda_lock(imported: ImportedRecipe, path: Path, text: str) -> None:
    document: Any = yamldoc.parse(text, display_path(path))
    if not isinstance(document.get("package"), list) or document.get("version") not in (None, "1"):
        raise InputError(
            "is not a conda-lock file of version 1", "write it again with conda-lock", where=display_path(path)
        )
    metadata = document.get("metadata") if isinstance(document.get("metadata"), dict) else {}
    for channel in metadata.get("channels") or ():
        imported.add_channel(str(channel.get("url") if isinstance(channel, dict) else channel), display_path(path))
    found: dict[str, dict[tuple[str, str], Package]] = {}
    for entry in filter(None, document["package"]):
        where = f"{display_path(path)}:{entry.line}"
        try:
            if entry["platform"] not in PLATFORMS:
                raise InputError(f"envgen does not lock {entry['platform']}")
            package: Package
            if entry["manager"] == "conda":
                depends = [f"{name} {limit or ''}".strip() for name, limit in (entry.get("dependencies") or {}).items()]
                package = _conda_package(imported, str(entry["url"]), entry.get("hash") or {}, depends, where)
            else:
                package = _locked_pip(imported, entry, where)
        except (InputError, records.SchemaError, KeyError, TypeError, AttributeError) as error:
            why = error.message if isinstance(error, InputError) else "the entry is incomplete or malformed"
            imported.note("dropped", str(entry.get("name") if isinstance(entry, dict) else entry), why, where)
            continue
        packages, group = found.setdefault(str(entry["platform"]), {}), str(entry.get("category") or "main")
        earlier = packages.get(key_of(package))
        main = group == "main" or (earlier and not earlier.groups)
        groups = () if main else (*(earlier.groups if earlier else ()), group)
        packages[key_of(package)] = dataclasses.replace(package, groups=groups)
    for platform, packages in sorted(found.items()):
        ordered = [packages[key] for key in sorted(packages)]
        pip = [each for each in ordered if isinstance(each, PipPackage)]
        solution = _with_guessed_provides([each for each in ordered if isinstance(each, CondaPackage)], pip)
        for twin in (each for each in pip if each not in solution.pip):
            imported.note("moved", f"{twin.name}=={twin.version}", "it was in both halves, and is now Conda's")
        imported.pins[platform] = solution
    everything = [package for solution in imported.pins.values() for package in solution.packages]
    altered = any(note.action in ("moved", "dropped") for note in imported.notes)
    is_sound = not (altered or imported.replaced_channels or imported.had_login)
    imported.is_locked = is_sound and all(package.sha256 != UNKNOWN for package in everything)
    imported.platforms = list(imported.pins)
    _ask_for_top_level(imported, set(), set())


def _installed_pip(imported: ImportedRecipe, installed: Distribution, markers: Mapping[str, str]) -> PipPackage | None:
    folder = installed.path
    files = [folder / "METADATA", folder / "PKG-INFO", folder / "EGG-INFO/PKG-INFO", folder]
    if folder.suffix == ".egg-link":
        imported.add_pip(f"-e {folder.read_text().splitlines()[0]}", display_path(folder), folder.parent)
        return None
    metadata = Metadata(next((path.read_text("utf-8", "replace") for path in files if path.is_file()), ""))
    if (folder / "requires.txt").is_file():
        metadata = metadata.with_egg_requirements((folder / "requires.txt").read_text("utf-8", "replace"))
    if not metadata.name:
        imported.note("unreadable", folder.name, "it has no metadata", display_path(folder))
        return None
    requires = tuple(spec.plain for spec in metadata.needs(markers).requires)
    version, location, editable = pip_version(metadata.version), "", False
    if (folder / "direct_url.json").is_file():
        origin = json.loads((folder / "direct_url.json").read_bytes())
        commit, editable = (
            origin.get("vcs_info", {}).get("commit_id"),
            origin.get("dir_info", {}).get("editable", False),
        )
        location = f"git+{origin['url']}@{commit}" if commit else origin["url"]
        location += f"#subdirectory={origin['subdirectory']}" if "subdirectory" in origin else ""
        if not (location.startswith("file:") and not Path(requirements.parse_spec(location).location).exists()):
            imported.add_pip(
                f"-e {location}" if editable else f"{metadata.name} @ {location}", display_path(folder), folder
            )
    return PipPackage(metadata.name, version, DEFAULT_INDEX, file="unknown", sha256=UNKNOWN, requires=requires)


def read_live(imported: ImportedRecipe, prefix: Path) -> None:
    contents, platform = Contents(prefix), host_platform()
    conda: list[CondaPackage] = []
    asked: set[str] = set()
    for record in contents.conda.values():
        data, where = record.data, display_path(record.path)
        try:
            url = data.get("url") or f"{DEFAULT_CHANNEL}/{data['subdir']}/{data['fn']}"
            package = _conda_package(imported, url, data, list(data.get("depends", ())), where)
        except (InputError, records.SchemaError, KeyError):
            imported.note("unreadable", record.name, "its record is incomplete", where)
            continue
        present = (split_metadata_name(Path(e).name) for e in record.metadata_entries if (prefix / e).exists())
        taken = {name for each in conda for name in each.provides}
        provides = {name: pip_version(version, package.version) for name, version in present if name not in taken}
        conda.append(dataclasses.replace(package, provides=provides))
        asked |= (
            {record.name}
            if data.get("requested_spec") not in (None, "", "None") or data.get("requested_specs")
            else set()
        )
    settings = (prefix / "pyvenv.cfg").read_text("utf-8", "replace") if (prefix / "pyvenv.cfg").is_file() else ""
    version = re.search(r"(?m)^version(?:_info)? *= *(\d+\.\d+\.\d+)", settings)
    folder = next(
        (path.name.removeprefix("python") for path in prefix.glob("lib/python*.*") if not path.is_symlink()), ""
    )
    python = next((p.version for p in conda if p.name == "python"), version[1] if version else folder)
    if not python:
        raise InputError(
            f"{display_path(prefix)} has no Python", "give the folder of a Conda environment or a virtualenv"
        )
    imported.keys["python"] = series(python)
    markers = Target(platform, python).markers
    pip, by_location = {}, set()
    for installed in contents.overlay:
        requested_before = len(imported.pip)
        if found := _installed_pip(imported, installed, markers):
            pip[found.name] = found
        if len(imported.pip) > requested_before:
            by_location.add(installed.name)
    for name in pip.keys() & {names().on_pypi(package.name) for package in conda if _needs_python(package)}:
        imported.note("moved", f"{name}=={pip[name].version}", "pip had replaced Conda's copy; it now has one owner")
    conda = [dataclasses.replace(p, provides={n: v for n, v in p.provides.items() if n not in pip}) for p in conda]
    overlay = tuple(package for name, package in sorted(pip.items()) if name not in _TOOLING)
    imported.pins[platform] = Solution(conda=tuple(conda), pip=overlay)
    state = prefix / "conda-meta/state"
    if state.is_file() and (variables := json.loads(state.read_bytes()).get("env_vars")):
        imported.note("dropped", ", ".join(variables), "variables may hold secrets; copy those you want by hand")
    _ask_for_top_level(imported, asked if len(asked) < len(conda) / 2 else set(), by_location)


def _by_name(package: Package) -> Requirement:
    return CondaSpec(package.name) if package.manager == "conda" else PipSpec(package.name)


def _top_level(solution: Solution, asked: set[str]) -> list[Package]:
    """What nothing else in its group needs, and then whatever only a cycle holds."""
    graph = Graph(solution)
    needed = {key_of(each) for p in solution.packages for each in graph.needed_by(p) if each.groups == p.groups}
    frameworks = {each.owner for each in frameworks_in(solution)}
    tops = [p for p in solution.packages if key_of(p) not in needed or p.name in asked | frameworks]
    while True:
        roots = [CondaSpec("python"), *map(_by_name, tops)]
        reached = {key_of(edge.target) for edge in graph.walk(roots)}
        if not (left := [package for package in solution.packages if key_of(package) not in reached]):
            return tops
        tops.append(left[0])


def _requirement_for(package: Package, *, is_framework: bool) -> Requirement:
    if isinstance(package, CondaPackage):
        return CondaSpec(package.name, f"={series(package.version)}" if is_framework else "")
    if package.location:
        return PipSpec(package.name, location=package.location)
    return PipSpec(package.name, specifier=f"=={package.version}" if is_framework else "")


def _ask_for_top_level(imported: ImportedRecipe, asked: set[str], by_location: set[str]) -> None:
    """`by_location` names the packages that the recipe has already, by URL or path."""
    wanted: dict[tuple[Requirement, str], list[str]] = {}
    for platform, solution in imported.pins.items():
        frameworks = {each.owner for each in frameworks_in(solution)}
        for package in _top_level(solution, asked):
            if package.name not in ("python", "pip", *by_location):
                spec = _requirement_for(package, is_framework=package.name in frameworks)
                for group in package.groups or ("",):
                    wanted.setdefault((spec, group), []).append(platform)
        if python := next((package.version for package in solution.conda if package.name == "python"), ""):
            imported.keys.setdefault("python", series(python))
    for (spec, group), platforms in wanted.items():
        for only in [""] if len(platforms) == len(imported.pins) else platforms:
            if isinstance(spec, CondaSpec):
                imported.conda.append(Request(spec, group, only))
            else:
                imported.pip.append(Request(spec, group, only))
    known, packages = catalog.cuda(), [p for solution in imported.pins.values() for p in solution.packages]
    has_cuda = any(
        matches_any(package.name, (known.conda_only_with_cuda, known.pip_only_with_cuda)) for package in packages
    )
    found = [each for solution in imported.pins.values() for each in frameworks_in(solution)]
    if not has_cuda and any(
        each.manager == "conda" or not catalog.frameworks()[each.framework].brings_cuda for each in found
    ):
        imported.keys["cuda"] = "none"
        imported.note("guessed", "cuda: none", "no CUDA package is installed; remove the line to get a GPU stack")
