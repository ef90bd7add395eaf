"""What Conda's match specs and versions mean."""

from __future__ import annotations

import functools
import re
from typing import Any

import rattler
from rattler.exceptions import InvalidMatchSpecError

from envgen.errors import InputError
from envgen.formats import matchspec
from envgen.model.packages import CondaPackage
from envgen.model.requirements import CondaSpec


def parse_strictly(text: str) -> CondaSpec:
    """A spec that a person wrote, in its normal spelling."""
    spec = matchspec.parse(text)
    if ";" in spec.constraint or re.fullmatch(r"\[[\w,-]+\].*", spec.constraint):
        raise InputError(
            f"`{text}` has pip's markers or extras",
            f"move it to `pip`, or limit it to one system with `sel(linux): {spec.name}`",
        )
    try:
        parsed = rattler.MatchSpec(spec.bare)
    except InvalidMatchSpecError as error:
        raise InputError(
            f"`{text}` is not a Conda spec: {error}",
            f"write it like `{spec.name}=1.2` or `{spec.name}>=1.2,<2`",
        ) from None
    normal = CondaSpec(spec.name, spec.constraint, spec.channel)
    if (
        re.search(r"[^\w.*+^$|()\[\]-]", parsed.build or "")
        or re.match(r"[a-zA-Z]{2}|[^\w=<>!~\[(*]", spec.constraint)
        or "#" in spec.constraint
        or matchspec.parse(str(normal)) != normal
    ):
        raise InputError(f"`{text}` is not one Conda spec", "give each package a list item of its own")
    return normal


def meaning(spec: CondaSpec) -> str:
    """Equal for two spellings of one spec."""
    try:
        return f"{spec.channel}::{rattler.MatchSpec(spec.bare)}"
    except InvalidMatchSpecError:
        return str(spec)


def version_range(spec: CondaSpec) -> str:
    """The spec's limit on versions alone, in rattler's spelling. Empty if it has none."""
    return str(compiled(spec).version or "")


@functools.lru_cache(maxsize=1 << 12)
def allows(spec: CondaSpec, version: str) -> bool:
    """Whether a spec's version part admits exactly this version."""
    wanted = version_range(spec)
    return not wanted or rattler.VersionSpec(wanted).matches(rattler.Version(version))


def version_and_build(assumed: str) -> tuple[str, str]:
    """Of a virtual package's value, such as `2.28` or `1 x86_64_v3`."""
    version, _, build = assumed.partition(" ")
    return version, build or "0"


@functools.lru_cache(maxsize=1 << 10)
def allows_virtual(spec: CondaSpec, assumed: str) -> bool:
    version, build = version_and_build(assumed)
    record = rattler.PackageRecord(spec.name, version, rattler.BuildString.new_unchecked(build), 0, "noarch")
    return compiled(spec).matches(record)


@functools.lru_cache(maxsize=1 << 12)
def pins(spec: CondaSpec, version: str) -> bool:
    """Whether a spec names exactly this version, as `==1.2` and `=1.2.3` do. `=1.2` names a series, and so of its
    releases only one that is itself called 1.2."""
    named = re.fullmatch(r"==[^,|*]+|(?P<start>\d[^,|*]*)\.\*", version_range(spec))
    if not (named and allows(spec, version)):
        return False
    return named["start"] in (None, version) or named["start"].count(".") >= 2


def allows_series(spec: CondaSpec, series: str) -> bool:
    """Whether a spec admits some release of a series such as `3.8`."""
    named = [v for v in re.findall(r"\d+(?:\.\d+)+", spec.constraint) if v.startswith(f"{series}.")]
    return any(allows(spec, version) for version in (*named, f"{series}.0", f"{series}.9999"))


@functools.lru_cache(maxsize=1 << 10)
def compiled(spec: CondaSpec) -> rattler.MatchSpec:
    """Without its channel."""
    return rattler.MatchSpec(spec.bare)


def matches(spec: CondaSpec, package: CondaPackage) -> bool:
    return compiled(spec).matches(to_record(package, "file:///", "file:///"))


def version_key(version: str) -> rattler.Version:
    """For sorting and comparing in Conda's order."""
    return rattler.Version(version)


def default_channel_url(name: str) -> str:
    return rattler.Channel(name).base_url.rstrip("/")


def to_record(package: CondaPackage, url: str, channel: str) -> rattler.RepoDataRecord:
    noarch: Any = package.noarch or None
    record = rattler.PackageRecord(
        package.name,
        package.version,
        rattler.BuildString.new_unchecked(package.build),
        package.build_number,
        package.subdir,
        noarch=noarch,
        depends=list(map(str, package.depends)),
        constrains=list(map(str, package.constrains)),
        sha256=bytes.fromhex(package.sha256),
        md5=bytes.fromhex(package.md5) or None,
        size=package.size or None,
        license=package.license or None,
        python_site_packages_path=package.site_packages or None,
    )
    return rattler.RepoDataRecord(record, package.file, url, channel)
