"""Makes a recipe from the evidence, for one choice among those that the evidence leaves open."""

from __future__ import annotations

import copy
import dataclasses
import re
from dataclasses import dataclass

from envgen.context import Context
from envgen.formats.requirements import Option
from envgen.importers import repair
from envgen.importers.imported_recipe import ImportedRecipe
from envgen.importers.relaxing.priorities import Priorities
from envgen.model.requirements import CondaSpec, PipSpec, Request
from envgen.revive import addresses
from envgen.revive.capping import apply_caps, with_bound
from envgen.revive.code_date import CodeDate
from envgen.revive.declarations.bounds import specifier_of
from envgen.revive.declarations.declaration import set_requests
from envgen.revive.declarations.known import is_conda_framework, main_name, pypi_name
from envgen.revive.evidence import Evidence
from envgen.revive.own_package import add_own_package, set_search_path
from envgen.revive.providers.adding import Provided, add_providers
from envgen.revive.providers.offers import ReleasesOfTheDay
from envgen.revive.python_version import set_python
from envgen.revive.removals import Cap
from envgen.revive.uses import Use

_KERNEL = "ipykernel"
_SEARCH_VARIABLES = re.compile(r"PYTHON(PATH|HOME|STARTUP|USERBASE)|(LD|DYLD)_\w+|BASH_ENV|ENV|PATH")


@dataclass(frozen=True)
class Choice:
    date: CodeDate
    caps: tuple[Cap, ...]
    # The recipe's key. Empty leaves it to the declaration and the catalog.
    cuda: str
    takes_python_hint: bool = True
    installs_itself: bool = True
    uses_addresses: bool = True
    undoes_bots: bool = False
    frameworks_from_pip: bool = False
    # The main names of the packages whose declared versions are set aside.
    unpinned: frozenset[str] = frozenset()
    # What an earlier attempt turned out to lack: modules, and for each shared library its Conda package.
    modules: tuple[Use, ...] = ()
    libraries: tuple[tuple[str, str], ...] = ()
    # The unstated bounds that its lock went past.
    bounds: tuple[PipSpec, ...] = ()


@dataclass(frozen=True)
class Draft:
    imported: ImportedRecipe
    provided: Provided
    priorities: Priorities
    installs_itself: bool


def _change_pins(evidence: Evidence, imported: ImportedRecipe, choice: Choice) -> None:
    requests, before_bots = imported.requests, evidence.declared.before_bots
    for place, request in enumerate(requests):
        spec = request.spec
        if main_name(spec) in choice.unpinned and specifier_of(spec):
            made, why = with_bound(request, ""), "the check fails with the declared version"
        elif choice.undoes_bots and (earlier := before_bots.get(pypi_name(spec))):
            made, why = with_bound(request, earlier.specifier), "a bot changed it, and the check fails with that"
        else:
            continue
        requests[place] = made
        imported.note("changed", f"{spec} -> {made.spec}", why, request.origin)
        imported.comments[spec.name] = f"was {specifier_of(spec)}; {why}"
    set_requests(imported, requests)


def _move_frameworks_to_pip(imported: ImportedRecipe) -> None:
    for request in [request for request in imported.conda if is_conda_framework(request.spec)]:
        spec = PipSpec(pypi_name(request.spec), specifier=specifier_of(request.spec))
        imported.conda.remove(request)
        imported.pip.append(Request(spec, only=request.only, origin=request.origin))
        imported.note("moved", request.spec, "the code fails with Conda's build, so it comes from pip", request.origin)
        imported.comments[spec.name] = f"was Conda's {request.spec.name}"


def _drop_search_variables(imported: ImportedRecipe) -> None:
    for name in list(filter(_SEARCH_VARIABLES.fullmatch, imported.variables)):
        del imported.variables[name]
        imported.put_aside("dropped", f"the variable {name}", "it chooses which code runs, on another machine", "")


def _add_kernel(evidence: Evidence, imported: ImportedRecipe) -> None:
    has_notebooks = any(file.notebook and file.is_central for file in evidence.code.files)
    if has_notebooks and not {pypi_name(each.spec) for each in imported.requests} & {_KERNEL, "jupyter", "notebook"}:
        imported.pip.append(Request(PipSpec(_KERNEL)))
        imported.pip_options.append(Option("only-binary", _KERNEL))
        imported.comments[_KERNEL] = "guessed: it runs the notebooks"
        imported.note("guessed", _KERNEL, "it runs the notebooks")


def _add_libraries(context: Context, imported: ImportedRecipe, libraries: tuple[tuple[str, str], ...]) -> None:
    """Each at its newest release, since an old build seldom bounds the libraries that it is linked to."""
    for library, package in libraries:
        if all(request.spec.name != package for request in imported.conda):
            newest = ReleasesOfTheDay(context, imported).builds(CondaSpec(package))[:1]
            imported.conda.append(Request(CondaSpec(package, "".join(f"=={each.version}" for each in newest))))
            imported.comments[package] = f"a wheel needs {library}"
            imported.note("guessed", package, f"a wheel needs {library}, and this machine lacks it")


class Drafter:
    def __init__(
        self, context: Context, evidence: Evidence, essential: frozenset[str], may_build: tuple[str, ...]
    ) -> None:
        self._context, self._evidence, self._essential, self._may_build = context, evidence, essential, may_build

    def _start(self, choice: Choice) -> ImportedRecipe:
        imported, date = copy.deepcopy(self._evidence.declared.imported), choice.date
        if choice.cuda:
            imported.keys["cuda"] = choice.cuda
        imported.keys["as-of"] = date.day.isoformat()
        imported.comments["as-of"] = "" if date.certainty == "given" else date.why
        _drop_search_variables(imported)
        return imported

    def draft(self, choice: Choice) -> Draft:
        """Its pins have yet to be relaxed."""
        evidence, day, imported = self._evidence, choice.date.day, self._start(choice)
        private = addresses.drop_those_with_variables(imported)
        if not choice.uses_addresses:
            addresses.drop_optional(imported)
        repair.repair(imported, will_relax=True)
        if choice.frameworks_from_pip:
            _move_frameworks_to_pip(imported)
        _change_pins(evidence, imported, choice)
        set_python(evidence, imported, day, takes_hint=choice.takes_python_hint)
        uses = [*evidence.to_install, *choice.modules]
        mentioned = addresses.without_variables(evidence.declared.mentioned)
        existed_by = (evidence.history.last_day or max(day, evidence.date.day)).isoformat()
        absent = {use.name for use in choice.modules}
        provided = add_providers(
            self._context, imported, uses, mentioned, self._may_build, existed_by, private, choice.bounds, absent
        )
        # A bound must not bring in a package whose guess was refused.
        missing = {each.module for each in provided.missing}
        apply_caps(evidence, imported, [cap for cap in choice.caps if cap.removal.module not in missing], day)
        _add_kernel(evidence, imported)
        _add_libraries(self._context, imported, choice.libraries)
        set_search_path(evidence.code, imported)
        installs_itself = choice.installs_itself and add_own_package(evidence.code, imported)
        capped = {name for cap in choice.caps for name in (cap.removal.package.name, *cap.removal.also)}
        priorities = Priorities(frozenset(provided.distributions.values()), kept=self._essential & capped)
        if not choice.undoes_bots:
            priorities = dataclasses.replace(priorities, before_bots=evidence.declared.before_bots)
        return Draft(imported, provided, priorities, installs_itself)
