"""Conda lines that the channels cannot meet, and packages that would end up in both halves."""

from __future__ import annotations

from collections.abc import Sequence

from packaging.version import Version

from envgen.backends.rattler.records import ChannelRecord, versions_of
from envgen.frameworks import catalog
from envgen.importers.names import matches_any, names
from envgen.importers.relaxing.draft import Draft, Line, limit_of, respecified
from envgen.importers.relaxing.offers import Offers
from envgen.importers.relaxing.priorities import Rank, is_cuda, is_framework
from envgen.importers.relaxing.ranking import Ranking
from envgen.importers.relaxing.versions import as_pip, named_version, neighbours, series_of
from envgen.model.conflicts import CondaOwned
from envgen.model.requirements import CondaSpec, PipSpec
from envgen.model.versions import pip_version
from envgen.recipe.pypi_names import pypi_names


def _is_python_package(name: str, records: Sequence[ChannelRecord]) -> bool:
    """Taken to be so where the channels do not have it."""
    signs = {"python", *(each for framework in catalog.frameworks().values() for each in framework.conda)}
    is_by_name = name not in pypi_names().not_python
    return is_by_name and (not records or any(need.name in signs for record in records for need in record.depends))


def _nearest(spec: CondaSpec, versions: Sequence[str]) -> str:
    by_value = {Version(pip_version(each)): each for each in versions}
    found = neighbours(named_version(spec) or Version("0"), by_value, lambda version: True)
    return by_value[found[0]] if found else ""


def settle_conda_line(draft: Draft, offers: Offers, line: Line, pythons: Sequence[str]) -> None:
    spec = line.spec
    assert isinstance(spec, CondaSpec)
    if offers.builds(spec, pythons, by_date=not is_cuda(spec)):
        return
    everything = offers.records(CondaSpec(spec.name))
    versions = versions_of(record for record in everything if offers.is_usable(record, pythons))
    is_python = _is_python_package(spec.name, everything) and not is_cuda(spec)
    moved = as_pip(spec) if is_python else None
    if moved and not everything and draft.priorities.needed is not None:
        draft.guess(moved.name)
    in_series = spec.with_constraint(f"={series_of(spec)}")
    later = versions_of(offers.builds(spec, pythons, by_date=False))
    nearest, wanted = _nearest(spec, versions), named_version(spec)
    # A program or C library in another major version is the user's decision.
    is_close = bool(wanted and nearest) and Version(pip_version(nearest)).major == (wanted and wanted.major)
    lack = "the channel has no build that fits" if everything else "the channel lacks it"
    if series_of(spec) and offers.builds(in_series, pythons):
        draft.change(line, in_series, "the channel lacks it, so any of its series will do")
    elif moved and offers.on_index(moved, pythons):
        draft.change(line, moved, f"{lack}, so it is now pip's")
    elif later:
        draft.change(line, spec.with_constraint(f"={later[0]}"), f"the channel had none by {draft.as_of}")
    elif is_cuda(spec):
        draft.drop(line, "the channel lacks it, so the framework decides on CUDA")
    elif matches_any(spec.name, names().low_level):
        draft.drop(line, "the channel lacks it, and the solver brings in what is needed")
    elif moved and (is_framework(spec) or not nearest) and offers.project(moved.name).uploads:
        draft.change(line, moved, f"{lack}, so it is now pip's")
    elif nearest and (is_python or is_close or draft.priorities.needed is not None):
        draft.change(line, spec.with_constraint(f"={nearest}"), "the channel lacks it, and this is the nearest")
    else:
        span = f"the channel has {versions[0]} to {versions[-1]}" if versions else "the channel has none that fits"
        draft.give_up(line, f"{span}, and nor has PyPI" if moved else span)


def _channel_meets(offers: Offers, spec: PipSpec, owner: str, pythons: Sequence[str]) -> bool:
    records = offers.builds(CondaSpec(owner), pythons, by_date=False)
    return any(spec.allows(pip_version(record.version)) for record in records)


def loosen_conda_owned(ranking: Ranking, owned: Sequence[CondaOwned], pythons: Sequence[str]) -> bool:
    """For pip's pins of what Conda brings in and lacks that version of. Says whether any has changed."""
    draft, offers, changed = ranking.draft, ranking.offers, False
    for each in owned:
        for line in draft.named(each.distribution):
            spec, owner = line.spec, each.owner.name
            if not isinstance(spec, PipSpec) or not spec.specifier or _channel_meets(offers, spec, owner, pythons):
                continue
            if Rank.BUMPED_BY_BOT < ranking.of(line) <= Rank.OTHER:
                in_series = respecified(spec, series_of(spec) and f"=={series_of(spec)}.*")
                looser = in_series if _channel_meets(offers, in_series, owner, pythons) else respecified(spec, "")
                draft.change(line, looser, "Conda packages need it, and the channel lacks that version")
                changed = True
    return changed


def settle_owners(draft: Draft, offers: Offers, records: Sequence[ChannelRecord], pythons: Sequence[str]) -> bool:
    """Conda's solution, `records`, may hold what pip is asked for. Says whether any line moved."""
    lines = draft.active(draft.platform)
    solved, before = {record.name: record for record in records}, [line.spec for line in lines]
    brought = {pypi_names().of(name): name for name in solved if name not in pypi_names().not_python}
    for line in lines:
        spec = line.spec
        if not isinstance(spec, PipSpec) or spec.location or (owner := brought.get(spec.name)) is None:
            continue
        if is_framework(spec):
            _follow_to_pip(draft, offers, owner, solved, pythons)
        elif limit_of(spec) and not _channel_meets(offers, spec, owner, pythons):
            why = "other Conda packages need it, so it is Conda's, at a version that the channel has"
            draft.change(line, CondaSpec(owner), why)
    return [line.spec for line in lines] != before


def _follow_to_pip(
    draft: Draft, offers: Offers, framework: str, solved: dict[str, ChannelRecord], pythons: Sequence[str]
) -> None:
    """What is built on Conda's framework cannot stay behind when the framework is pip's."""
    for line in draft.active(draft.platform):
        if not isinstance(spec := line.spec, CondaSpec) or spec.name not in solved:
            continue
        moved = as_pip(spec)
        is_built_on_it = any(need.name == framework for need in solved[spec.name].depends)
        if is_built_on_it and moved and moved not in line.history and offers.on_index(moved, pythons):
            draft.change(line, moved, f"it follows {framework} to pip")
