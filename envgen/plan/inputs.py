"""What `environment.yml` and `requirements.in` must list for conda and pip to reach a working stack alone.

Each package gets one line, since old pips refuse a second and conda-lock keeps only the last.
"""

from __future__ import annotations

import dataclasses
import re
from collections.abc import Iterable, Mapping

from packaging.specifiers import Specifier
from packaging.utils import canonicalize_name
from packaging.version import Version

from envgen.backends.rattler import specs as conda_specs
from envgen.errors import InputError
from envgen.model.lock import Inputs, Solution
from envgen.model.packages import CondaPackage
from envgen.model.requirements import CondaSpec, PipSpec
from envgen.plan.spec import Spec


def _tightest(demands: Iterable[PipSpec]) -> str:
    """One range that says the same as all of these."""
    parts = {part for spec in demands for part in spec.versions}

    def ends(sign: str) -> list[Specifier]:
        found = (part for part in parts if part.operator.startswith(sign))
        return sorted(found, key=lambda part: (Version(part.version), part.operator in (">", "<=")))

    exact = sorted((part for part in parts if part.operator == "==" and "*" not in part.version), key=str)
    others = sorted((part for part in parts if part.operator[0] not in "<>"), key=str)
    return ",".join(map(str, exact[:1] or [*ends(">")[-1:], *ends("<")[:1], *others]))


def _as_conda(name: str, demands: Iterable[PipSpec]) -> CondaSpec:
    return CondaSpec(name, re.sub(r"\+[\w.]+", "", _tightest(demands)).replace("===", "=="))


def _shared(owner: CondaPackage, distribution: str, demands: list[PipSpec]) -> CondaSpec:
    """pip's demands in Conda's words. Where the two version schemes part ways, the locked version."""
    spec = _as_conda(owner.name, demands)
    try:
        alike = owner.provides[distribution] == owner.version
        if alike and conda_specs.allows(conda_specs.parse_strictly(str(spec)), owner.version):
            return spec
    except InputError:
        pass
    return CondaSpec(owner.name, f"=={owner.version}")


def _one_conda_line_each(specs: list[CondaSpec]) -> tuple[str, ...]:

    lines: dict[tuple[str, str], CondaSpec] = {}
    for spec in specs:
        mergeable = not re.search(r"[\[| ]|\w=", spec.constraint)
        first = lines.setdefault(key := (spec.name, "" if mergeable else spec.constraint), spec)
        if first is not spec and spec.constraint and not re.fullmatch(r"==[^*]+|=\d+\.\d+\.\d+", first.constraint):
            ranges = dict.fromkeys(conda_specs.version_range(each) for each in (first, spec) if each.constraint)
            lines[key] = first.with_constraint(",".join(ranges) if first.constraint else spec.constraint)
    return tuple(map(str, sorted(lines.values(), key=lambda spec: spec.name)))


def _one_pip_line_each(everything: list[PipSpec]) -> tuple[str, ...]:
    grouped: dict[tuple[str, str], list[PipSpec]] = {}
    for spec in everything:
        grouped.setdefault((spec.name or spec.location, spec.marker), []).append(spec)
    lines = []
    for _, specs in sorted(grouped.items()):
        located = next((spec for spec in specs if spec.location), None)
        extras = tuple(sorted({extra for spec in specs for extra in spec.extras}))
        lines.append(dataclasses.replace(located or specs[0], extras=extras, specifier=_tightest(specs)))
    return tuple(map(str, lines))


def _own(spec: Spec) -> tuple[list[CondaSpec], list[PipSpec]]:
    return [each.spec for each in spec.conda if not each.group], [each.spec for each in spec.pip if not each.group]


def before_solving(spec: Spec) -> Inputs:
    """With no lock to say who provides a package, a bound goes to Conda only if the recipe puts it there."""
    conda, pip = _own(spec)
    names: dict[str, str] = {canonicalize_name(each.name): each.name for each in conda}
    wanted = {each.name for each in pip} | {choice.subject for choice in spec.bound_reasons}
    for bound in (request.spec for request in spec.bounds):
        if bound.name in names:
            conda.append(_as_conda(names[bound.name], [bound]))
        elif bound.name in wanted:
            pip.append(bound)
    conda += [bound.spec for bound in spec.conda_bounds if bound.spec.name in names.values()]
    return Inputs(_one_conda_line_each(conda), _one_pip_line_each(pip))


def after_solving(spec: Spec, solution: Solution, demands: Mapping[str, list[PipSpec]]) -> Inputs:
    conda, pip = _own(spec)
    present = {package.name for package in solution.conda if not package.groups} - {"python_abi"}
    conda += [bound.spec for bound in spec.conda_bounds if bound.spec.name in present]
    owners = {name: owner for name, owner in solution.owners.items() if not owner.groups}
    conda += [_shared(owners[name], name, specs) for name, specs in sorted(demands.items()) if name in owners]
    overlay = {package.name for package in solution.pip if not package.groups}
    pip += [bound.spec for bound in spec.bounds if bound.spec.name in overlay]
    # conda runs `pip install -U`, which would put its own copy over one that Conda provides.
    for asked in [each for each in pip if each.name in owners]:
        pip.remove(asked)
        conda.append(CondaSpec(owners[asked.name].name))
        pip += [
            each for extra in asked.extras for each in owners[asked.name].extras.get(extra, ()) if each.name in overlay
        ]
    return Inputs(_one_conda_line_each(conda), _one_pip_line_each(pip))
