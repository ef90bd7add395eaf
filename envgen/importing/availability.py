"""Holds an import against real channels and the index: what they lack is loosened, moved to pip, or listed."""

from __future__ import annotations

import dataclasses
import re
from collections.abc import Sequence

from rattler import MatchSpec, RepoDataRecord

from envgen.formats import matchspec
from envgen.formats.requirements import PipSpec, parse_spec
from envgen.importing.harvest import Harvest
from envgen.importing.names import among, names
from envgen.importing.repair import as_recipe
from envgen.lock.model import series
from envgen.platforms import host_platform
from envgen.recipe.model import Request
from envgen.solve.channels import Channels
from envgen.solve.releases import Releases
from envgen.solve.target import Target
from envgen.sources.fetcher import Fetcher
from envgen.stack import catalog
from envgen.stack.virtual import virtual_packages


def _as_pip(spec: matchspec.CondaSpec) -> PipSpec | None:
    name, version = names().on_pypi(spec.name), str(MatchSpec(spec.bare).version or "")
    if "|" in version:
        return None
    parts = (f"=={part}" if part[0].isdigit() else part for part in version.split(",") if part not in ("", "*"))
    text = ",".join(parts)
    # `=1.15.2` admits only that release in practice, and reads better so.
    return (
        parse_spec(name + re.sub(r"^(==\d+\.\d+\.\d+)\.\*$", r"\1", text))
        if re.fullmatch(r"[\w.*,<>=!~]*", text)
        else None
    )


class _Checker:
    def __init__(self, harvest: Harvest, fetcher: Fetcher) -> None:
        self.harvest = harvest
        self.platform = harvest.platforms[0] if harvest.platforms else host_platform()
        recipe = dataclasses.replace(as_recipe(harvest), conda=(), find_links=())
        self.channels = Channels(fetcher, recipe)
        self.pythons = self._pythons()
        assumed = virtual_packages(recipe, self.platform)
        system = assumed.get("__glibc") or assumed.get("__osx", "")
        self.indexes = [
            Releases(fetcher, recipe, Target(self.platform, python, system), (), {}) for python in self.pythons
        ]

    def _pythons(self) -> list[str]:
        """The newest of each Python series that the recipe allows."""
        wish = self.harvest.keys.get("python", "")
        found = self.channels.records(self.platform, [matchspec.with_version("python", wish)])
        if not found and re.fullmatch(r"\d+\.\d+\.\d+", wish):
            self.harvest.keys["python"] = series(wish)
            self.harvest.remark("guessed", f"python {wish}", "the channel lacks it, so any of its series will do")
            return self._pythons()
        if not found:
            self.harvest.remark("unavailable", f"python {wish}", "the channel has no such Python")
        versions = [str(version) for version in sorted({record.version for record in found})]
        final = (version for version in versions if re.fullmatch(r"3\.\d+\.\d+", version))
        return list({series(version): version for version in final}.values())[::-1]

    def _usable(self, record: RepoDataRecord) -> bool:
        on_python = [spec for spec in record.depends if spec.startswith("python ")]
        fits = not self.pythons or any(all(matchspec.allows(s, python) for s in on_python) for python in self.pythons)
        is_framework = any(record.name.normalized in each.conda for each in catalog.frameworks().values())
        needs_gpu = is_framework and self.harvest.keys.get("cuda") != "none" and self.platform == "linux-64"
        is_metapackage = record.name.normalized not in {each.conda_build_of for each in catalog.frameworks().values()}
        return fits and (not needs_gpu or is_metapackage or bool(re.search("cuda|gpu", str(record.build))))

    def on_channel(self, text: str) -> bool:
        records = self.channels.records(self.platform, [text])
        return bool(records) if "cpu" in text else any(map(self._usable, records))

    def on_index(self, spec: PipSpec) -> bool:
        return any(spec.allows(str(version)) for index in self.indexes for version in index.project(spec.name).releases)

    def conda(self, request: Request) -> None:
        harvest, spec = self.harvest, matchspec.split(request.spec)
        if not request.on(self.platform) or self.on_channel(request.spec):
            return
        everything = self.channels.records(self.platform, [spec.name])
        exact = re.fullmatch(r"==?(\d+\.\d+)\.[\w.]+", spec.rest)
        is_python = not everything or any(
            need.split()[0] in ("python", "tensorflow", "pytorch") for r in everything for need in r.depends
        )
        # NVIDIA's own packages on PyPI are not the same thing under the same name.
        movable = is_python and not among(spec.name, (catalog.cuda().conda_only_with_cuda,))
        moved = _as_pip(spec) if movable else None
        position = harvest.conda.index(request)
        if exact and self.on_channel(loose := f"{spec.name}={exact[1]}"):
            harvest.conda[position] = dataclasses.replace(request, spec=loose)
            harvest.remark(
                "guessed", request.spec, "the channel lacks it, so any of its series will do", request.origin
            )
        elif moved and self.on_index(moved):
            del harvest.conda[position]
            harvest.pip.append(dataclasses.replace(request, spec=str(moved)))
            harvest.remark("moved", request.spec, f"the channel lacks it, so it is now pip's `{moved}`", request.origin)
        else:
            versions = [str(version) for version in sorted({r.version for r in everything if self._usable(r)})]
            span = f"the channel has {versions[0]} to {versions[-1]}" if versions else "the channel has none that fits"
            harvest.remark("unavailable", request.spec, span + ", and nor has PyPI" * bool(moved), request.origin)

    def pip(self, request: Request) -> None:
        spec = parse_spec(request.spec)
        if spec.location or spec.marker or not request.on(self.platform) or self.on_index(spec):
            return
        if any("://" in option for option in self.harvest.pip_options):
            self.harvest.remark(
                "unchecked", request.spec, "PyPI lacks it; the file's other sources may not", request.origin
            )
        else:
            self.harvest.remark("unavailable", request.spec, "PyPI has no such release for this Python", request.origin)


def move_to_channels(harvest: Harvest, fetcher: Fetcher, channels: Sequence[str]) -> None:
    for old in (channel for channel in harvest.channels if channel not in channels):
        harvest.remark("dropped", old, f"this channel is replaced by {', '.join(channels)}")
    harvest.channels, harvest.is_locked = list(channels), harvest.is_locked and set(harvest.channels) <= set(channels)
    for position, request in enumerate(harvest.conda):
        if (spec := matchspec.split(request.spec)).channel:
            harvest.conda[position] = dataclasses.replace(request, spec=spec.bare)
            harvest.remark("changed", request.spec, "it no longer names its channel", request.origin)
    checker, listed = _Checker(harvest, fetcher), list(harvest.pip)
    if checker.indexes:
        fetcher.in_parallel(checker.indexes[0].project, {parse_spec(r.spec).name for r in listed if "/" not in r.spec})
    for request in list(harvest.conda):
        checker.conda(request)
    for request in listed if checker.indexes else ():
        checker.pip(request)
