"""Locked packages and recipes made directly, for tests that need no registry."""

import hashlib

from envgen.formats import matchspec
from envgen.formats.requirements import parse_spec
from envgen.model.packages import CondaPackage, PipPackage
from envgen.model.recipe import Recipe
from envgen.model.requirements import Request


def _sha256(name, version):
    return hashlib.sha256(f"{name} {version}".encode()).hexdigest()


def conda(name, version="1.0", depends=(), **more):
    file, specs = f"{name}-{version}-0.conda", tuple(map(matchspec.parse, depends))
    return CondaPackage(
        name, version, "0", "conda-forge", "noarch", file, _sha256(name, version), depends=specs, **more
    )


def wheel(name, version="1.0", requires=(), extras=None, **more):
    return PipPackage(
        name,
        version,
        "pypi",
        file=f"{name}-{version}-py3-none-any.whl",
        sha256=_sha256(name, version),
        requires=tuple(map(parse_spec, requires)),
        extras={extra: tuple(map(parse_spec, specs)) for extra, specs in (extras or {}).items()},
        **more,
    )


def recipe(conda=(), pip=(), **more):
    return Recipe(
        conda=tuple(Request(matchspec.parse(text), origin="app.yml:1") for text in conda),
        pip=tuple(Request(parse_spec(text), origin="app.yml:2") for text in pip),
        **more,
    )
