"""A build that a Conda channel offers."""

from __future__ import annotations

import datetime
import json
from collections.abc import Iterable

import rattler

from envgen.backends.rattler.specs import allows, compiled, version_key
from envgen.formats import matchspec
from envgen.model.packages import CondaPackage
from envgen.model.requirements import CondaSpec


class ChannelRecord:
    """Each field is converted when it is read, since a query may return thousands of these."""

    def __init__(self, record: rattler.RepoDataRecord, channel: str) -> None:
        self._record = record
        self.channel = channel

    @property
    def name(self) -> str:
        return self._record.name.normalized

    @property
    def version(self) -> str:
        return str(self._record.version)

    @property
    def build(self) -> str:
        return str(self._record.build)

    @property
    def subdir(self) -> str:
        return self._record.subdir

    @property
    def file(self) -> str:
        return self._record.file_name

    @property
    def sha256(self) -> str:
        """Empty if the channel gives none."""
        return (self._record.sha256 or b"").hex()

    @property
    def uploaded(self) -> datetime.datetime | None:
        return self._record.timestamp

    @property
    def depends(self) -> tuple[CondaSpec, ...]:
        return tuple(map(matchspec.parse, sorted(self._record.depends)))

    def matches(self, spec: CondaSpec) -> bool:
        return compiled(spec).matches(self._record)

    def runs_on(self, python: str) -> bool:
        return all(allows(spec, python) for spec in self.depends if spec.name == "python")

    def repodata_entry(self) -> dict[str, object]:
        return {k: v for k, v in json.loads(self._record.to_json()).items() if k not in ("url", "channel", "fn")}

    def to_package(self, sha256: str) -> CondaPackage:
        record = self._record
        return CondaPackage(
            name=self.name,
            version=self.version,
            build=self.build,
            channel=self.channel,
            subdir=self.subdir,
            file=self.file,
            sha256=sha256,
            md5=(record.md5 or b"").hex(),
            size=record.size or 0,
            build_number=record.build_number,
            noarch="python" if record.noarch.python else "generic" if record.noarch.generic else "",
            site_packages=record.python_site_packages_path or "",
            license=record.license or "",
            depends=self.depends,
            constrains=tuple(map(matchspec.parse, sorted(record.constrains))),
        )


def versions_of(records: Iterable[ChannelRecord]) -> list[str]:
    """Each version once, oldest first."""
    by_value = {version_key(version): version for version in sorted({record.version for record in records})}
    return [by_value[key] for key in sorted(by_value)]
