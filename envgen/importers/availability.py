"""Holds an import against real channels and the index: what they lack is loosened, moved to pip, or listed."""

from __future__ import annotations

import contextlib
import dataclasses
import re
from collections.abc import Sequence

from rattler import MatchSpec, RepoDataRecord

from envgen.errors import InputError, Unsolvable
from envgen.formats import matchspec
from envgen.formats.requirements import PipSpec, parse_spec
from envgen.frameworks import catalog
from envgen.importers.imported_recipe import ImportedRecipe
from envgen.importers.names import matches_any, names
from envgen.importers.repair import as_recipe
from envgen.lock.model import series
from envgen.plan import planning
from envgen.plan.virtual import virtual_packages
from envgen.recipe.model import Request
from envgen.solve.channels import Channels, CondaProblem
from envgen.solve.explain import clashing_requests
from envgen.solve.provides import pip_version
from envgen.solve.releases import Releases
from envgen.solve.target import Target
from envgen.sources.fetcher import Fetcher
from envgen.system.platform import host_platform

_MOST_LOOSENED = 60


def _as_pip(spec: matchspec.CondaSpec) -> PipSpec | None:
    name, version = names().on_pypi(spec.name), str(MatchSpec(spec.bare).version or "")
    if "|" in version:
        return None
    parts = (f"=={part}" if part[0].isdigit() else part for part in version.split(",") if part not in ("", "*"))
    # `=1.15.2` admits only that release in practice, and reads better so.
    text = re.sub(r"^(==\d+\.\d+\.\w+)\.\*$", r"\1", ",".join(parts))
    try:
        return parse_spec(name + text)
    except InputError:
        return None


def _looser(text: str) -> str:
    """`lib=1.2.3` gives `lib=1.2`, and that gives `lib`."""
    spec = matchspec.split(text)
    exact = re.fullmatch(r"==?(\d+\.\d+)\.\d[\w.]*", spec.rest)
    return f"{spec.name}={exact[1]}" if exact else spec.name


class _Checker:
    def __init__(self, imported: ImportedRecipe, fetcher: Fetcher) -> None:
        self.imported = imported
        self.platform = imported.platforms[0] if imported.platforms else host_platform()
        recipe = dataclasses.replace(as_recipe(imported), conda=(), find_links=())
        self.channels = Channels(fetcher, recipe)
        self.pythons = self._pythons()
        assumed = virtual_packages(recipe, self.platform)
        system = assumed.get("__glibc") or assumed.get("__osx", "")
        self.indexes = [
            Releases(fetcher, recipe, Target(self.platform, python, system), (), {}) for python in self.pythons
        ]

    def _pythons(self) -> list[str]:
        """The newest of each Python series that the recipe allows."""
        wish = self.imported.keys.get("python", "")
        found = self.channels.records(self.platform, [matchspec.with_version("python", wish)])
        if not found and re.fullmatch(r"\d+\.\d+\.\d+", wish):
            self.imported.keys["python"] = series(wish)
            self.imported.note("guessed", f"python {wish}", "the channel lacks it, so any of its series will do")
            return self._pythons()
        if not found:
            self.imported.note("unavailable", f"python {wish}", "the channel has no such Python")
        versions = [str(version) for version in sorted({record.version for record in found})]
        final = (version for version in versions if re.fullmatch(r"3\.\d+\.\d+", version))
        return list({series(version): version for version in final}.values())[::-1]

    def _usable(self, record: RepoDataRecord) -> bool:
        on_python = [spec for spec in record.depends if spec.startswith("python ")]
        fits = not self.pythons or any(all(matchspec.allows(s, python) for s in on_python) for python in self.pythons)
        is_framework = any(record.name.normalized in each.conda for each in catalog.frameworks().values())
        needs_gpu = is_framework and self.imported.keys.get("cuda") != "none" and self.platform == "linux-64"
        is_metapackage = record.name.normalized not in {each.conda_build_of for each in catalog.frameworks().values()}
        return fits and (not needs_gpu or is_metapackage or bool(re.search("cuda|gpu", str(record.build))))

    def on_channel(self, text: str) -> bool:
        records = self.channels.records(self.platform, [text])
        return bool(records) if "cpu" in text else any(map(self._usable, records))

    def on_index(self, spec: PipSpec) -> bool:
        return any(spec.allows(str(version)) for index in self.indexes for version in index.project(spec.name).releases)

    def conda(self, request: Request) -> None:
        imported, spec = self.imported, matchspec.split(request.spec)
        if not request.on(self.platform) or self.on_channel(request.spec):
            return
        everything = self.channels.records(self.platform, [spec.name])
        loose = _looser(request.spec)
        is_python = not everything or any(
            need.split()[0] in ("python", "tensorflow", "pytorch") for r in everything for need in r.depends
        )
        # NVIDIA's own packages on PyPI are not the same thing under the same name.
        movable = is_python and not matches_any(spec.name, (catalog.cuda().conda_only_with_cuda,))
        moved = _as_pip(spec) if movable else None
        position = imported.conda.index(request)
        if loose != spec.name and self.on_channel(loose):
            imported.conda[position] = dataclasses.replace(request, spec=loose)
            imported.note("guessed", request.spec, "the channel lacks it, so any of its series will do", request.origin)
        elif moved and self.on_index(moved):
            del imported.conda[position]
            imported.pip.append(dataclasses.replace(request, spec=str(moved)))
            imported.note("moved", request.spec, f"the channel lacks it, so it is now pip's `{moved}`", request.origin)
        else:
            versions = [str(version) for version in sorted({r.version for r in everything if self._usable(r)})]
            span = f"the channel has {versions[0]} to {versions[-1]}" if versions else "the channel has none that fits"
            imported.note("unavailable", request.spec, span + ", and nor has PyPI" * bool(moved), request.origin)

    def _settle_owners(self, records: Sequence[RepoDataRecord]) -> bool:
        """Conda may still bring in what pip is asked for, in a version that it lacks. Says whether any moved."""
        imported, before = self.imported, list(self.imported.conda)
        solved = {record.name.normalized: record for record in records}
        brought = {names().on_pypi(name): name for name in solved if not matches_any(name, names().not_python)}
        for request in list(imported.pip):
            spec = parse_spec(request.spec)
            if (owner := brought.get(spec.name)) is None or spec.location or not request.on(self.platform):
                continue
            if any(each.distribution(spec.name) for each in catalog.frameworks().values()):
                self._follow_to_pip(owner, solved)
            elif not any(
                spec.allows(pip_version(str(record.version))) and self._usable(record)
                for record in self.channels.records(self.platform, [owner])
            ):
                imported.pip.remove(request)
                imported.conda.append(dataclasses.replace(request, spec=owner))
                why = "other Conda packages need it, so it is Conda's, at a version that the channel has"
                imported.note("guessed", request.spec, why, request.origin)
        return imported.conda != before

    def _follow_to_pip(self, framework: str, solved: dict[str, RepoDataRecord]) -> None:
        """What is built on Conda's framework cannot stay behind when the framework is pip's."""
        for request in list(self.imported.conda):
            spec = matchspec.split(request.spec)
            needs = {need.split()[0] for need in solved[spec.name].depends} if spec.name in solved else set()
            if framework in needs and (moved := _as_pip(spec)) and self.on_index(moved):
                self.imported.conda.remove(request)
                self.imported.pip.append(dataclasses.replace(request, spec=str(moved)))
                self.imported.note("moved", request.spec, f"it follows {framework} to pip", request.origin)

    def reconcile(self) -> None:
        """Pins that fitted together on one channel may not on another. Those of the framework and CUDA stay."""
        imported = self.imported
        fixed = {"python", "cudnn", *catalog.cuda().version_packages}
        fixed |= {name for framework in catalog.frameworks().values() for name in framework.conda}
        for _ in range(_MOST_LOOSENED):
            listed = {note.what for note in imported.notes if note.action == "unavailable"}
            recipe = as_recipe(imported)
            try:
                available = tuple(request for request in recipe.conda if request.spec not in listed)
                spec = planning.plan(dataclasses.replace(recipe, conda=available), self.platform)
            except InputError:
                return
            texts, bounds = (tuple(request.spec for request in each) for each in (spec.conda, spec.conda_bounds))
            problem = CondaProblem(self.platform, texts, bounds, spec.virtual_packages)
            with contextlib.suppress(Unsolvable):
                if self._settle_owners(self.channels.solve(problem)):
                    continue
                return
            clash = clashing_requests(self.channels, spec, problem)[0]
            own = [request for request in clash if request in imported.conda]
            pinned = [r for r in own if _looser(r.spec) != r.spec and matchspec.split(r.spec).name not in fixed]
            why = "on this channel it clashes with the rest"
            if re.fullmatch(r"\d+\.\d+\.\d+", recipe.python) and f"python={recipe.python}" in {r.spec for r in clash}:
                imported.keys["python"] = series(recipe.python)
                imported.note("guessed", f"python {recipe.python} -> {series(recipe.python)}", why)
            elif pinned:
                request = max(pinned, key=lambda each: each.spec.count("."))
                imported.conda[imported.conda.index(request)] = dataclasses.replace(request, spec=_looser(request.spec))
                imported.note("guessed", f"{request.spec} -> {_looser(request.spec)}", why, request.origin)
            elif own:
                others = ", ".join(request.spec for request in clash if request is not own[0]) or "what it needs"
                imported.note("unavailable", own[0].spec, f"the channel cannot give it with {others}", own[0].origin)
            else:
                return

    def pip(self, request: Request) -> None:
        spec = parse_spec(request.spec)
        if spec.location or spec.marker or not request.on(self.platform) or self.on_index(spec):
            return
        if any("://" in option for option in self.imported.pip_options):
            self.imported.note(
                "unchecked", request.spec, "PyPI lacks it; the file's other sources may not", request.origin
            )
        else:
            self.imported.note("unavailable", request.spec, "PyPI has no such release for this Python", request.origin)


def move_to_channels(imported: ImportedRecipe, fetcher: Fetcher, channels: Sequence[str]) -> None:
    for old in (channel for channel in imported.channels if channel not in channels):
        imported.note("dropped", old, f"this channel is replaced by {', '.join(channels)}")
    imported.channels, imported.is_locked = (
        list(channels),
        imported.is_locked and set(imported.channels) <= set(channels),
    )
    for position, request in enumerate(imported.conda):
        if (spec := matchspec.split(request.spec)).channel:
            imported.conda[position] = dataclasses.replace(request, spec=spec.bare)
            imported.note("changed", request.spec, "it no longer names its channel", request.origin)
    checker, listed = _Checker(imported, fetcher), list(imported.pip)
    if checker.indexes:
        fetcher.in_parallel(checker.indexes[0].project, {parse_spec(r.spec).name for r in listed if "/" not in r.spec})
    for request in list(imported.conda):
        checker.conda(request)
    if not imported.pins and checker.pythons:
        checker.reconcile()
    for request in (each for each in listed if checker.indexes and each in imported.pip):
        checker.pip(request)
