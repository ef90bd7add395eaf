"""A recipe's Conda channels: what they hold, and solutions among it."""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar
from urllib.request import getproxies

from envgen.backends.problems import CondaProblem, NoSolution
from envgen.backends.rattler.gateway import Gateway, GatewayOptions, RepodataError, is_valid_proxy
from envgen.backends.rattler.records import ChannelRecord
from envgen.errors import EnvgenError
from envgen.model.packages import CondaPackage
from envgen.model.recipe import Recipe
from envgen.model.requirements import CondaSpec
from envgen.sources.ahead import Once
from envgen.sources.client import Sources
from envgen.sources.conda_cutoff import CondaCutoff, Offer, fewest_late
from envgen.sources.conda_overrides import CondaOverrides
from envgen.sources.conda_solutions import CondaSolutions
from envgen.sources.cutoff import Cutoff, Need
from envgen.sources.faults import Unreachable
from envgen.sources.relay import Relay, placeholder_url

T = TypeVar("T")


class Channels:
    _relay: Relay
    _gateway: Gateway
    _solutions: CondaSolutions

    def __init__(self, sources: Sources, recipe: Recipe) -> None:
        context = sources.context
        self._log = context.log
        self._downloads, self._files = sources.downloads, sources.channel_files
        names = (*recipe.channel_order, *(request.spec.channel for request in recipe.conda))
        self.endpoints = {name: sources.urls.channel(name) for name in names if name}
        self._recipe = recipe
        self._ahead, self._http = sources.ahead, sources.http
        self._expected: Sequence[str] = ()
        self._read: Once[None] = Once()
        self._overrides: dict[str, CondaOverrides] = {}
        self._overridden: dict[tuple[str, tuple[CondaSpec, ...]], list[ChannelRecord] | None] = {}
        self._cutoffs: dict[str, CondaCutoff] = {}
        self._offers: dict[tuple[str, tuple[CondaSpec, ...]], Offer] = {}
        # One operation may lock many times, and reading the repodata takes longer than a solve.
        self._connections, self._key = sources.channel_connections, tuple(self.endpoints)
        if self._key in self._connections:
            self._relay, self._gateway, self._solutions = self._connections[self._key]
            return
        remote = [endpoint for endpoint in self.endpoints.values() if not endpoint.is_local]
        self._relay = Relay(context, sources.http, sources.ahead, remote)
        context.resources.enter_context(self._relay.running())
        # The only HTTPS requests that rattler makes itself are for shards that a channel keeps on another server.
        proxies = {"http": self._relay.proxy_url}
        if https_proxy := {**getproxies(), **sources.urls.network.conda_connection.proxies}.get("https"):
            url = https_proxy if "://" in https_proxy else f"http://{https_proxy}"
            # The relay refuses HTTPS, which leads to whole repodata files.
            proxies["https"] = url if is_valid_proxy(url) else self._relay.proxy_url
        options = GatewayOptions(
            {name: _with_slash(e.url) if e.is_local else placeholder_url(e) for name, e in self.endpoints.items()},
            context.cache.folder("repodata"),
            proxies,
            {_with_slash(e.url): placeholder_url(e) for e in remote if e.url.startswith("https:") and "?" not in e.url},
        )
        self._use(Gateway(options))

    def _use(self, gateway: Gateway) -> None:
        self._relay.versions.forget()
        self._gateway, self._solutions = gateway, CondaSolutions(gateway, self._relay.versions, self._log)
        self._connections[self._key] = self._relay, gateway, self._solutions

    def _ask(self, ask: Callable[[Gateway], T]) -> T:
        self._read_expected()
        return self._with_errors_explained(ask)

    def _read_expected(self) -> None:
        if platforms := tuple(self._expected):
            self._read.get(platforms, lambda: self._with_errors_explained(lambda gateway: gateway.load(platforms)))

    def _with_errors_explained(self, ask: Callable[[Gateway], T]) -> T:
        self._relay.failure = None
        try:
            return ask(self._gateway)
        except RepodataError as error:
            if isinstance(failure := self._relay.failure, EnvgenError):
                raise Unreachable(f"cannot read a Conda channel: {failure.message}", failure.hint) from None
            if failure:
                raise failure from None
            if error.channel_is_missing or not self._gateway.options.use_shards:
                hint = "check the channel's name, the network, and any mirror or proxy in .condarc"
                raise Unreachable(f"cannot read a Conda channel: {error.message}", hint) from None
            self._log.info(f"reading whole repodata files instead of shards, after: {error.message}")
        self._use(Gateway(dataclasses.replace(self._gateway.options, use_shards=False)))
        return self._with_errors_explained(ask)

    def start_reading(self, platforms: Sequence[str]) -> None:
        """Read these platforms' repodata together, and meanwhile. If that fails, the first question does."""
        self._expected = platforms
        if not all(endpoint.is_local for endpoint in self.endpoints.values()):
            self._http.load()
        self._ahead.start(self._read_expected)

    def all_records(self, platform: str, specs: Sequence[CondaSpec], *, recursive: bool = False) -> list[ChannelRecord]:
        """All that match, whatever their date."""
        return self._ask(lambda gateway: gateway.records(platform, specs, recursive=recursive))

    def peek(self, platform: str, specs: Sequence[CondaSpec]) -> list[ChannelRecord]:
        """As `all_records`, for a guess. A failure is not looked into, and changes nothing for those who really ask."""
        return self._gateway.records(platform, specs)

    def records(self, platform: str, specs: Sequence[CondaSpec], *, recursive: bool = False) -> list[ChannelRecord]:
        """All that match, and that `as-of` leaves to a recipe which asks for these specs."""
        records = self.all_records(platform, specs, recursive=recursive)
        return self.cutoff(platform).allowed(records, specs) if self._recipe.as_of else records

    def cutoff(self, platform: str) -> CondaCutoff:
        """For a recipe with `as-of`."""
        if platform not in self._cutoffs:
            self._cutoffs[platform] = CondaCutoff(
                Cutoff(self._recipe, platform), lambda names: self.all_records(platform, list(map(CondaSpec, names)))
            )
        return self._cutoffs[platform]

    def let_through(self, platform: str, needs: Iterable[Need]) -> None:
        """From now on, offer the later releases that these may call for."""
        if self.cutoff(platform).add_needs(needs):
            self._offers = {}

    def names(self, platform: str) -> list[str]:
        return self._ask(lambda gateway: gateway.names(platform))

    def _reachable(self, problem: CondaProblem) -> list[ChannelRecord]:
        """All that the specs could lead to, less what channel priority rules out."""
        records = self.all_records(problem.platform, problem.specs, recursive=True)
        channel_of = {spec.name: spec.channel for spec in problem.specs if spec.channel}
        order = list(self.endpoints)
        for record in sorted(records, key=lambda record: order.index(record.channel)):
            channel_of.setdefault(record.name, record.channel)
        return [record for record in records if channel_of[record.name] == record.channel]

    def _with_overrides(self, problem: CondaProblem) -> list[ChannelRecord] | None:
        """The reachable builds under the recipe's `overrides` and `without`. None if those change none of them."""
        platform = problem.platform
        if platform not in self._overrides:
            self._overrides[platform] = CondaOverrides(
                self._recipe, platform, lambda name: self.all_records(platform, [CondaSpec(name)])
            )
        if not (overrides := self._overrides[platform]):
            return None
        if (key := (platform, problem.specs)) not in self._overridden:
            records = self._reachable(problem)
            for record in records:
                overrides.apply(record)
            # Only the latest is kept: explaining a conflict asks about many, and each has thousands of builds.
            self._overridden = {key: records if any(record.overridden for record in records) else None}
        return self._overridden[key]

    def offer(self, problem: CondaProblem) -> Offer:
        """What a recipe's `as-of` leaves of the reachable builds."""
        if (key := (problem.platform, problem.specs)) not in self._offers:
            records = self._with_overrides(problem) or self._reachable(problem)
            self._offers = {key: self.cutoff(problem.platform).offer(records, problem.specs)}
        return self._offers[key]

    def _offered(self, problem: CondaProblem) -> list[ChannelRecord] | None:
        """None where the recipe takes the channels as they are."""
        return self.offer(problem).records if self._recipe.as_of else self._with_overrides(problem)

    def builds_of(self, problem: CondaProblem, name: str) -> list[ChannelRecord]:
        """The builds of one package that a problem may choose from."""
        if self._recipe.as_of:
            return [record for record in self.offer(problem).records if record.name == name]
        return self.all_records(problem.platform, [CondaSpec(name)])

    def candidates(self, problem: CondaProblem) -> list[ChannelRecord]:
        """All that the specs could lead to, less what the specs, the constraints or channel priority rule out."""
        limits: dict[str, list[CondaSpec]] = {}
        for spec in (*problem.constraints, *problem.specs):
            limits.setdefault(spec.name, []).append(spec)
        # Strict priority is settled first, since dropping a channel's last candidate must not open up the next.
        offered = self._offered(problem)
        records = self._reachable(problem) if offered is None else offered
        return [record for record in records if all(map(record.matches, limits.get(record.name, ())))]

    def less_unneeded(self, problem: CondaProblem, records: list[ChannelRecord]) -> list[ChannelRecord]:
        """For another solver, which cannot be told to take a release from after `as-of` only where it has to."""
        if not (self._recipe.as_of and (offer := self.offer(problem)).if_needed):
            return records
        return offer.narrowed(records, {record.name for record in self.solve(problem) if offer.is_extra(record)})

    def solve(self, problem: CondaProblem, among: Sequence[ChannelRecord] | None = None) -> list[ChannelRecord]:
        """Raises `NoSolution`. `among` takes the place of the channels."""
        if self._recipe.as_of:
            offer = self.offer(problem)
            return fewest_late(
                offer, offer.records if among is None else among, lambda records: self._solve(problem, records)
            )
        return self._solve(problem, self._offered(problem) if among is None else among)

    def _solve(self, problem: CondaProblem, among: Sequence[ChannelRecord] | None) -> list[ChannelRecord]:
        if among is None:
            return self._ask(lambda _: self._solutions.solve(problem))
        return self._ask(lambda gateway: gateway.solve(problem, among))

    def has_answer(self, problem: CondaProblem) -> bool:
        """Whether it has been solved before, with the channels as they are now."""
        return self._ask(lambda _: self._solutions.has(problem))

    def is_solvable(self, problem: CondaProblem) -> bool:
        try:
            self._solve(problem, self._offered(problem))
        except NoSolution:
            return False
        return True

    def package(self, record: ChannelRecord) -> CondaPackage:
        """A record as the lock names it. Where the channel gives no sha256, the file is fetched to find it."""
        if record.sha256:
            return record.to_package(record.sha256)
        fetch = functools.partial(self._downloads.fetch, file=record.file)
        return record.to_package(self._files.reach(record.channel, record.subdir, record.file, fetch).parent.name)

    def packages(self, records: Sequence[ChannelRecord]) -> tuple[CondaPackage, ...]:
        return tuple(sorted(map(self.package, records), key=lambda package: package.name))


def _with_slash(url: str) -> str:
    return f"{url.rstrip('/')}/"
