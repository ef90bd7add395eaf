"""Reads channels' repodata, and solves against it."""

from __future__ import annotations

import contextlib
import functools
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import rattler
import tomli_w
from rattler.exceptions import GatewayError, SolverError

from envgen.backends.problems import CondaProblem, NoSolution
from envgen.backends.rattler.calls import call, call_often, on_one_line
from envgen.backends.rattler.client import config_for, new_client
from envgen.backends.rattler.records import ChannelRecord
from envgen.backends.rattler.specs import compiled, version_and_build
from envgen.errors import EnvgenError
from envgen.model.requirements import CondaSpec

SOLVER_VERSION: str = rattler.__version__
_MOST_REQUESTS = 32


class RepodataError(EnvgenError):
    def __init__(self, message: str) -> None:
        super().__init__(message)
        self.channel_is_missing = "could not find subdir" in message


@dataclass(frozen=True)
class GatewayOptions:
    # Each channel's name, and the URL that rattler knows it by, with a closing slash. In order of priority.
    channels: Mapping[str, str]
    cache_dir: Path
    # The proxy for each scheme. Giving any turns off those in the process's variables.
    proxies: Mapping[str, str]
    # URLs that start with a key are asked of its value instead.
    rewrites: Mapping[str, str]
    use_shards: bool = True


def no_solution(explanation: str) -> NoSolution:
    return NoSolution(explanation, re.findall(r"\w(?:[\w.+-]*[\w+])?", explanation))


def is_valid_proxy(url: str) -> bool:
    try:
        rattler.Config.from_toml(tomli_w.dumps({"proxy-config": {"https": url}}))
    except ValueError:
        return False
    return True


class Gateway:
    def __init__(self, options: GatewayOptions) -> None:
        self.options = options
        self._names = {url.rstrip("/"): name for name, url in reversed(list(options.channels.items()))}
        self._loaded: set[str] = set()
        mirrors = {url: [target] for url, target in options.rewrites.items()}
        self._gateway = rattler.Gateway(
            cache_dir=options.cache_dir,
            default_config=rattler.SourceConfig(sharded_enabled=options.use_shards),
            max_concurrent_requests=_MOST_REQUESTS,
            client=new_client(config_for(options.cache_dir, proxy_config=options.proxies, mirrors=mirrors)),
        )

    def _with_channel_names(self, error: Exception) -> str:
        text = str(error)
        for url, name in self._names.items():
            text = text.replace(url, name)
        return text

    @contextlib.contextmanager
    def _typed_errors(self) -> Iterator[None]:
        try:
            yield
        except SolverError as error:
            text = self._with_channel_names(error).removeprefix("Cannot solve the request because of: ")
            raise no_solution(text) from None
        except GatewayError as error:
            raise RepodataError(on_one_line(self._with_channel_names(error))) from None
        except Exception as error:
            if type(error).__name__ != "RustPanic":  # No module has this class.
                raise
            raise RepodataError("rattler broke down on its repodata, as it does on a malformed `base_url`") from None

    def _wrap(self, record: rattler.RepoDataRecord) -> ChannelRecord:
        return ChannelRecord(record, self._names[record.channel.rstrip("/")])

    def _query(
        self, subdirs: list[rattler.Subdir], specs: Iterable[CondaSpec], *, recursive: bool
    ) -> list[rattler.RepoDataRecord]:
        urls, wanted = self.options.channels.values(), list(map(compiled, specs))
        with self._typed_errors():
            found = call_often(
                lambda: self._gateway.query(urls, subdirs, wanted, recursive, channel_relations="disabled")
            )
        return [record for records in found for record in records]

    def records(self, platform: str, specs: Iterable[CondaSpec], *, recursive: bool = False) -> list[ChannelRecord]:
        wanted = list(specs)
        return list(map(self._wrap, self._query(_subdirs(platform), wanted, recursive=recursive))) if wanted else []

    def load(self, platforms: Iterable[str]) -> None:
        """Read the repodata of all these at once. Each subdir is read only once in any case."""
        if new := [platform for platform in platforms if platform not in self._loaded]:
            # Every lock has Python, so with shards this fetches nothing needless.
            self._query(_subdirs(*new), [CondaSpec("python", "<0a0")], recursive=False)
            self._loaded.update(new)

    def names(self, platform: str) -> list[str]:
        with self._typed_errors():
            found = call(lambda: self._gateway.names(self.options.channels.values(), _subdirs(platform)))
        return [name.normalized for name in found]

    def _with_channel(self, spec: CondaSpec) -> rattler.MatchSpec:
        # Given text, the solver would parse it strictly, and refuse specs that conda takes.
        return (
            rattler.MatchSpec(f"{self.options.channels[spec.channel]}::{spec.bare}") if spec.channel else compiled(spec)
        )

    def solve(self, problem: CondaProblem, among: Sequence[ChannelRecord] | None = None) -> list[ChannelRecord]:
        """Raises `NoSolution`. `among` takes the place of the channels."""
        files = {(package.channel, package.file) for package in problem.preferred}
        pins = [package.exact_spec for package in problem.preferred]
        offered = self.records(problem.platform, pins) if among is None else among
        kept = [record.raw for record in offered if (record.channel, record.file) in files]
        virtual = [
            rattler.GenericVirtualPackage(
                rattler.PackageName(name), rattler.Version(version), rattler.BuildString(build)
            )
            for name, assumed in problem.virtual_packages.items()
            for version, build in [version_and_build(assumed)]
        ]
        start = functools.partial(
            rattler.solve,
            list(self.options.channels.values()) if among is None else [],
            list(map(self._with_channel if among is None else compiled, problem.specs)),
            self._gateway,
            platforms=_subdirs(problem.platform),
            locked_packages=kept,
            additional_packages=[each.raw for each in among or () if (each.channel, each.file) not in files],
            virtual_packages=virtual,
            constraints=list(map(compiled, problem.constraints)),
            channel_relations="disabled",
        )
        with self._typed_errors():
            solved = list(map(self._wrap, call(start)))
        overridden = {(each.channel, each.file): each for each in among or () if each.overridden}
        return [overridden.get((each.channel, each.file), each) for each in solved]


def subdirs_of(*platforms: str) -> list[str]:
    return [*platforms, "noarch"]


def _subdirs(*platforms: str) -> list[rattler.Subdir]:
    return list(map(rattler.Subdir, subdirs_of(*platforms)))
