"""A recipe's Conda channels, read through rattler without ever showing it a secret that it would store."""

from __future__ import annotations

import asyncio
import base64
import contextlib
import datetime
import os
import re
from collections.abc import Awaitable, Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar
from urllib.parse import urlsplit

import rattler
from rattler import RepoDataRecord
from rattler.exceptions import GatewayError, SolverError
from rattler.networking import AddHeadersMiddleware, Client, MirrorMiddleware, RetryMiddleware

from envgen import settings
from envgen.errors import EnvgenError, Unsolvable
from envgen.files import digest
from envgen.formats import matchspec
from envgen.model.packages import CondaPackage
from envgen.model.recipe import Recipe
from envgen.model.requirements import CondaSpec
from envgen.sources.config import Route
from envgen.sources.fetcher import Fetcher
from envgen.sources.http import USER_AGENT, pause_after
from envgen.sources.urls import Endpoint, public_channel

T = TypeVar("T")
_BROKEN_BODY = re.compile("response body|body from connection|end of file before")


@dataclass(frozen=True)
class CondaProblem:
    platform: str
    specs: tuple[CondaSpec, ...]
    constraints: tuple[CondaSpec, ...] = ()
    virtual_packages: Mapping[str, str] = field(default_factory=dict)
    preferred: tuple[CondaPackage, ...] = ()


@contextlib.contextmanager
def _routed(route: Route) -> Iterator[None]:
    """rattler takes its proxy and certificates from variables alone, at the moment a client is made."""
    wanted = {f"{scheme.upper()}_PROXY": url for scheme, url in route.proxies.items() if scheme.isalpha()}
    if route.ca_bundle:
        wanted["SSL_CERT_DIR" if os.path.isdir(route.ca_bundle) else "SSL_CERT_FILE"] = route.ca_bundle
    before = dict(os.environ)
    os.environ.update(wanted)
    try:
        yield
    finally:
        for name in wanted:
            del os.environ[name]
        os.environ.update({name: before[name] for name in wanted if name in before})


def _placeholder_url(address: Endpoint) -> str:
    """rattler writes a channel's address into its cache, so it gets one that says nothing."""
    if address.is_local or address.url == public_channel(address.label):
        return f"{address.url.rstrip('/')}/"
    return f"https://{digest(address.url)[:16]}.invalid/channel/"


class Channels:
    def __init__(self, fetcher: Fetcher, recipe: Recipe) -> None:
        self.fetcher = fetcher
        named = (request.spec.channel for request in recipe.conda)
        self.addresses = {name: fetcher.addresses.channel(name) for name in (*recipe.channel_order, *named) if name}
        self.bases = {name: _placeholder_url(address) for name, address in self.addresses.items()}
        self.cutoff = None
        if recipe.as_of:
            day = datetime.datetime.fromisoformat(recipe.as_of).replace(tzinfo=datetime.timezone.utc)
            self.cutoff = day + datetime.timedelta(days=1)
        mirrors = {
            self.bases[name]: [f"{address.url.rstrip('/')}/"]
            for name, address in self.addresses.items()
            if self.bases[name].endswith(".invalid/channel/")
        }
        middlewares: list[Any] = [RetryMiddleware(settings.http_retries()), MirrorMiddleware(mirrors)]
        if any(address.login for address in self.addresses.values()):
            middlewares.append(AddHeadersMiddleware(self._authorization))
        with _routed(fetcher.addresses.machine.conda_route):
            self.client = Client(middlewares, user_agent=USER_AGENT, timeout=max(1, round(settings.http_timeout() * 5)))
        self.gateway = self._new_gateway()

    def _new_gateway(self) -> rattler.Gateway:
        return rattler.Gateway(cache_dir=self.fetcher.cache.folder("repodata"), client=self.client)

    async def retrying(self, call: Callable[[], Awaitable[T]]) -> T:
        """rattler repeats a request that gets no good answer, but not one whose body then breaks off."""
        for attempt in range(settings.http_retries()):
            try:
                return await call()
            except Exception as error:  # rattler's exceptions have no common base
                if not _BROKEN_BODY.search(str(error)):
                    raise
            await asyncio.sleep(pause_after(attempt))
            self.gateway = self._new_gateway()
        return await call()

    def _authorization(self, host: str, path: str) -> dict[str, str] | None:
        for address in self.addresses.values():
            split = urlsplit(address.url)
            if address.login and split.hostname == host and path.startswith(f"{split.path.rstrip('/')}/"):
                return {"Authorization": f"Basic {base64.b64encode(':'.join(address.login).encode()).decode()}"}
        return None

    def readable(self, text: str) -> str:
        """A message of rattler's, with each channel under the name that the recipe gives it."""
        for name, base in self.bases.items():
            text = text.replace(base.rstrip("/"), name).replace(self.addresses[name].url.rstrip("/"), name)
        return text

    def unreachable(self, error: Exception) -> EnvgenError:
        causes = dict.fromkeys(line.removeprefix("Caused by: ") for line in self.readable(str(error)).splitlines())
        text = ": ".join(causes)
        hint = "check the channel's name, the network, and any mirror or proxy in .condarc"
        if "401" in text or "403" in text:
            hint = "give or check the login, as `${NAME}` in the address or in ~/.netrc"
        return EnvgenError(f"cannot read a Conda channel: {text}", hint)

    def _spec(self, spec: CondaSpec) -> rattler.MatchSpec:
        # Given text, rattler would parse it strictly, and refuse specs that conda takes.
        return rattler.MatchSpec(f"{self.bases[spec.channel]}::{spec.bare}" if spec.channel else spec.bare)

    def records(self, platform: str, specs: Iterable[CondaSpec], *, recursive: bool = False) -> list[RepoDataRecord]:
        """All that match, and that existed on the recipe's date."""
        subdirs = [rattler.Subdir(platform), rattler.Subdir("noarch")]
        bare = [rattler.MatchSpec(spec.bare) for spec in specs]
        query = self.retrying(
            lambda: self.gateway.query(self.bases.values(), subdirs, bare, recursive, channel_relations="disabled")
        )
        try:
            found = [record for records in asyncio.run(query) for record in records]
        except GatewayError as error:
            raise self.unreachable(error) from None
        cutoff = self.cutoff
        return [r for r in found if not cutoff or not r.timestamp or r.timestamp < cutoff]

    def names(self, platform: str) -> list[str]:
        subdirs = [rattler.Subdir(platform), rattler.Subdir("noarch")]
        return [name.normalized for name in asyncio.run(self.gateway.names(self.bases.values(), subdirs))]

    def solve(self, problem: CondaProblem) -> list[RepoDataRecord]:
        files = {(package.channel, package.file) for package in problem.preferred}
        exact = (p.exact_spec for p in problem.preferred)
        kept = [r for r in self.records(problem.platform, exact) if (self.name_of(r), r.file_name) in files]
        virtual = [
            rattler.GenericVirtualPackage(rattler.PackageName(name), rattler.Version(version), rattler.BuildString("0"))
            for name, version in problem.virtual_packages.items()
        ]
        try:
            return asyncio.run(
                self.retrying(
                    lambda: rattler.solve(
                        list(self.bases.values()),
                        [self._spec(spec) for spec in problem.specs],
                        self.gateway,
                        platforms=[rattler.Subdir(problem.platform), rattler.Subdir("noarch")],
                        locked_packages=kept,
                        virtual_packages=virtual,
                        constraints=[rattler.MatchSpec(str(each)) for each in problem.constraints],
                        exclude_newer=self.cutoff,
                        timestamp_policy="allow-missing",
                        channel_relations="disabled",
                    )
                )
            )
        except SolverError as error:
            raise Unsolvable(self.readable(str(error)).removeprefix("Cannot solve the request because of: ")) from None
        except GatewayError as error:
            raise self.unreachable(error) from None

    def is_solvable(self, problem: CondaProblem) -> bool:
        try:
            self.solve(problem)
        except Unsolvable:
            return False
        return True

    def name_of(self, record: RepoDataRecord) -> str:
        return next(name for name, base in self.bases.items() if base == f"{record.channel.rstrip('/')}/")

    def url_of(self, package: CondaPackage) -> str:
        """For `self.client` only."""
        return f"{self.bases[package.channel]}{package.subdir}/{package.file}"

    def package(self, record: RepoDataRecord) -> CondaPackage:
        channel, sha256 = self.name_of(record), (record.sha256 or b"").hex()
        if not sha256:
            address = self.addresses[channel].join(record.subdir, record.file_name)
            sha256 = self.fetcher.download(address, record.file_name).parent.name
        return CondaPackage(
            name=record.name.normalized,
            version=str(record.version),
            build=str(record.build),
            channel=channel,
            subdir=record.subdir,
            file=record.file_name,
            sha256=sha256,
            md5=(record.md5 or b"").hex(),
            size=record.size or 0,
            build_number=record.build_number,
            noarch="python" if record.noarch.python else "generic" if record.noarch.generic else "",
            site_packages=record.python_site_packages_path or "",
            license=record.license or "",
            depends=tuple(map(matchspec.parse, sorted(record.depends))),
            constrains=tuple(map(matchspec.parse, sorted(record.constrains))),
        )

    def packages(self, records: Sequence[RepoDataRecord]) -> tuple[CondaPackage, ...]:
        return tuple(sorted(map(self.package, records), key=lambda package: package.name))
