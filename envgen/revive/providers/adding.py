"""Gives each imported module a distribution: a declared one, a mentioned one, a dependency, or a confirmed guess."""

from __future__ import annotations

import functools
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from packaging.utils import canonicalize_name

from envgen.context import Context
from envgen.errors import Location
from envgen.formats.requirements import Option
from envgen.importers.imported_recipe import ImportedRecipe
from envgen.model.requirements import AnyRequest, CondaSpec, PipSpec, Request, Requirement
from envgen.revive.declarations.bounds import narrowed
from envgen.revive.declarations.declaration import set_requests
from envgen.revive.module_table import Need, any_is_under, unstated_needs
from envgen.revive.providers.expected import Packages, distribution_of
from envgen.revive.providers.guessing import Guess, Guesser, NoGuess
from envgen.revive.providers.offers import ReleasesOfTheDay
from envgen.revive.providers.wanted import Wanted, wanted_module, wanted_modules
from envgen.revive.uses import Use
from envgen.solve.dating.history import parse_day


@dataclass(frozen=True)
class Missing:
    module: str
    where: Location
    why: str
    hint: str
    # False also for a module that the code does not import, and that a package probably needs.
    is_central: bool
    depends_on_date: bool = False


@dataclass(frozen=True)
class Provided:
    # Each module, with the distribution that gives it. Conda's go by their names on the index.
    distributions: dict[str, str]
    missing: tuple[Missing, ...]
    # Unstated bounds that the recipe lacks, as the expected releases are within them. A lock may still go past one.
    spare_bounds: tuple[PipSpec, ...] = ()
    # The distributions that the recipe does not list, as they are expected to come as dependencies.
    indirect: frozenset[str] = frozenset()


@dataclass
class _Plan:
    packages: Packages
    distributions: dict[str, str] = field(default_factory=dict)
    mentioned: list[tuple[Wanted, AnyRequest]] = field(default_factory=list)
    guesses: list[tuple[Wanted, Guess]] = field(default_factory=list)
    missing: list[Missing] = field(default_factory=list)

    def settle(self, modules: Sequence[Wanted], among: Sequence[str] | None = None) -> list[Wanted]:
        """Returns those that no package holds."""
        holders = {each.module: self.packages.holder(each, among) for each in modules}
        self.distributions |= {module: holder for module, holder in holders.items() if holder}
        return [each for each in modules if not holders[each.module]]


def _applies(request: AnyRequest, platform: str) -> bool:
    return request.on(platform) and (isinstance(request.spec, CondaSpec) or request.spec.may_apply(platform))


class _Planner:
    def __init__(self, imported: ImportedRecipe, mentioned: Mapping[str, AnyRequest], guesser: Guesser) -> None:
        self.offers = guesser.offers
        self.guess = functools.cache(guesser.guess)
        platform = self.offers.platform
        self.declared = [each.spec for each in imported.requests if not each.group and _applies(each, platform)]
        self.without = [canonicalize_name(name) for name in imported.lists.get("without", ())]
        self.mentioned = {distribution_of(each.spec): each for each in mentioned.values() if _applies(each, platform)}

    def _count_brought(self, guess: Guess | NoGuess) -> int:
        packages = Packages(self.offers)
        packages.add([guess.spec] if isinstance(guess, Guess) else [])
        return len(packages.by_name)

    def _is_usable_mention(self, wanted: Wanted, name: str) -> bool:
        """A bare name in a Conda command may be of another channel, so a guess goes before it."""
        if not (request := self.mentioned.get(name)):
            return False
        return request.spec != CondaSpec(request.spec.name) or isinstance(self.guess(wanted), NoGuess)

    def plan(self, modules: Sequence[Wanted], absent: Collection[str]) -> _Plan:
        plan = _Plan(Packages(self.offers, self.without))
        plan.packages.add(self.declared)
        modules = plan.settle(modules, among=list(map(distribution_of, self.declared)))
        for wanted in modules:
            if name := next((name for name in wanted.accepted if self._is_usable_mention(wanted, name)), ""):
                plan.mentioned += [] if name in plan.distributions.values() else [(wanted, self.mentioned[name])]
                plan.distributions[wanted.module] = name
        plan.packages.add(request.spec for _, request in plan.mentioned)
        modules = [each for each in modules if each.module not in plan.distributions]
        modules = [each for each in modules if each.module in absent or plan.settle([each])]
        workers = self.offers.context.sources.workers
        counts = dict(
            zip(modules, workers.map(lambda each: self._count_brought(self.guess(each)), modules), strict=True)
        )
        # A package brings more than any of its dependencies, so in this order none of those is added before it.
        for wanted in sorted(modules, key=counts.__getitem__, reverse=True):
            if wanted.module not in absent and not plan.settle([wanted]):
                continue
            if isinstance(guess := self.guess(wanted), NoGuess):
                plan.missing.append(
                    Missing(
                        wanted.module, wanted.where, guess.why, guess.hint, wanted.is_central, guess.depends_on_date
                    )
                )
                continue
            plan.distributions[wanted.module] = name = distribution_of(guess.spec)
            is_guessed = any(distribution_of(each.spec) == name for _, each in plan.guesses)
            if name not in plan.packages.by_name or (wanted.module in absent and not is_guessed):
                plan.guesses.append((wanted, guess))
                plan.packages.add([guess.spec])
        return plan


def _needs_that_hold(plan: _Plan, uses: Sequence[Use]) -> Iterator[tuple[Need, Use]]:
    """Each with a use that calls for it."""
    uses = sorted(uses, key=lambda use: not use.is_central)
    by_name: dict[str, Use] = {}
    for use in uses:
        by_name.setdefault(use.name, use)
    central = [name for name, use in by_name.items() if use.is_central]
    for need in unstated_needs():
        if need.package:
            package = plan.packages.by_name.get(need.package.name)
            if not package or (package.version and not need.package.allows(package.version)):
                continue
        if any_is_under(central, need.unless_central) or (
            need.if_central and not any_is_under(central, need.if_central)
        ):
            continue
        if need.uses:
            calling = [use for name, use in by_name.items() if any_is_under([name], need.uses)]
        else:
            owner = need.package and need.package.name
            calling = [use for use in uses if plan.distributions.get(use.top_level) == owner] or list(uses[:1])
        if calling:
            yield need, calling[0]


def _add(imported: ImportedRecipe, spec: Requirement, only: str, origin: str) -> None:
    if isinstance(spec, PipSpec):
        imported.pip.append(Request(spec, only=only, origin=origin))
    else:
        imported.conda.append(Request(spec, only=only, origin=origin))


def _apply(plan: _Plan, imported: ImportedRecipe) -> None:
    for wanted, request in plan.mentioned:
        _add(imported, request.spec, request.only, request.origin)
        why = wanted.reason or f"{wanted.where} imports {wanted.module}"
        imported.note("changed", request.spec, f"it is now required: {why}", request.origin)
        if request.spec.name:
            imported.comments.setdefault(request.spec.name, wanted.reason or f"the code imports {wanted.module}")
    for wanted, guess in sorted(plan.guesses, key=lambda pair: pair[1].spec.name):
        _add(imported, guess.spec, "", wanted.where)
        if guess.is_wheel_only:
            imported.pip_options.append(Option("only-binary", guess.spec.name))
        why = wanted.reason or f"the code imports {wanted.module}"
        imported.note("guessed", guess.spec, f"{why}; {guess.evidence}", wanted.where)
        imported.comments[guess.spec.name] = f"guessed: {why}"


def _add_bounds(
    plan: _Plan, imported: ImportedRecipe, need: Need, where: Location, overstepped: Collection[PipSpec]
) -> list[PipSpec]:
    """Where a release is past them. A request with an upper bound of its own stays. Returns the spare ones."""
    spare = []
    for bound in need.bounds:
        expected, requests = plan.packages.by_name.get(bound.name), imported.requests
        own = [request for request in requests if distribution_of(request.spec) == bound.name]
        bounded = [narrowed(request, bound) for request in own] if own else [Request(bound)]
        if not all(bounded):
            continue
        if bound in overstepped or (expected and expected.version and not bound.allows(expected.version)):
            others = (request for request in requests if request not in own)
            set_requests(imported, [*others, *filter(None, bounded)])
            imported.note("changed", bound, need.reason, where)
            imported.comments[bound.name] = "; ".join(filter(None, (imported.comments.get(bound.name), need.reason)))
        else:
            spare.append(bound)
    return spare


def add_providers(
    context: Context,
    imported: ImportedRecipe,
    uses: Sequence[Use],
    mentioned: Mapping[str, AnyRequest],
    may_build: Collection[str],
    existed_by: str,
    private: Collection[str] = (),
    overstepped: Collection[PipSpec] = (),
    absent: Collection[str] = (),
) -> Provided:
    """Adds to `imported` what the code needs and it lacks. No package's code is run.

    `mentioned` has the requests that the repository names without requiring them. `may_build` has the guesses whose
    sdists may be built. `existed_by` is the repository's own date, by which a guessed project must have had a release.
    `private` has the names that the repository takes from addresses of its own, and that are never guessed.
    `overstepped` has the unstated bounds that an earlier lock went past, and `absent` the modules that one lacked.
    """
    offers = ReleasesOfTheDay(context, imported)
    date = parse_day(existed_by) or offers.day
    planner = _Planner(imported, mentioned, Guesser(offers, set(map(canonicalize_name, may_build)), date, private))
    modules = {each.module: each for each in wanted_modules(uses, str(date))}
    while True:
        plan, count = planner.plan(list(modules.values()), absent), len(modules)
        needs = list(_needs_that_hold(plan, uses))
        for need, use in needs:
            for module in need.modules:
                modules.setdefault(module, wanted_module(module, [use], str(date), need.reason))
        # Planning starts over, since a package that is needed may bring one that had been guessed.
        if len(modules) == count:
            break
    _apply(plan, imported)
    spare_bounds = []
    for need, use in needs:
        spare_bounds += _add_bounds(plan, imported, need, use.where, overstepped)
        for name, value in need.variables.items():
            if name not in imported.variables:
                imported.variables[name] = value
                imported.note("guessed", f"{name}={value}", need.reason, use.where)
    missing = sorted(plan.missing, key=lambda each: each.module)
    indirect = set(plan.distributions.values()) - {distribution_of(request.spec) for request in imported.requests}
    return Provided(dict(sorted(plan.distributions.items())), tuple(missing), tuple(spare_bounds), frozenset(indirect))
