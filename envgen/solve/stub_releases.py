"""Locks the real wheel of an sdist that would only download it, or only say where it is.

What such a build fetches has no hash in the lock, and is missing from an offline restore.
"""

from __future__ import annotations

from pathlib import Path

from envgen.errors import SourceFailed
from envgen.formats import pyproject
from envgen.frameworks import indexes
from envgen.model.conflicts import Cause, Exclusion
from envgen.model.recipe import PipSource
from envgen.solve.releases import Release, Releases
from envgen.sources.faults import HttpStatusError, SourceUnreachable, Unreachable

_STUB_BACKEND = "wheel_stub.buildapi"
_COMPILED_SUFFIXES = frozenset(
    (".c", ".cc", ".cpp", ".cxx", ".h", ".hpp", ".cu", ".pyx", ".rs", ".go", ".f", ".f90", ".m", ".zig", ".i", ".in")
)
_NATIVE_BUILD_FILES = frozenset(("cmakelists.txt", "meson.build", "cargo.toml", "makefile", "configure"))
_LARGEST_OPENED = 1 << 20


def _index_of(tree: Path) -> str:
    """The URL of the index that a source tree leaves its contents to, if it does."""
    backend = pyproject.build_system(tree).backend
    if backend == _STUB_BACKEND:
        return str(pyproject.table(tree, "tool", "wheel_stub").get("index_url", ""))
    notice = (tree / "ERROR.txt").read_text("utf-8", "replace") if (tree / "ERROR.txt").is_file() else ""
    return next((each.url for each in indexes.known() if backend in each.stub_backends or each.url in notice), "")


def _has_nothing_to_compile(tree: Path) -> bool:
    files = (path for path in tree.rglob("*") if path.name != "MANIFEST.in")
    return not any(p.suffix.lower() in _COMPILED_SUFFIXES or p.name.lower() in _NATIVE_BUILD_FILES for p in files)


def _is_small(releases: Releases, sdist: Release) -> bool:
    """Where the index gives no size, one that has wheels beside it is taken for a real source."""
    size = sdist.link.size
    return size <= _LARGEST_OPENED if size else sdist.version not in releases.project(sdist.name).listed.with_wheels


def has_nothing_to_compile(releases: Releases, sdist: Release) -> bool:
    """Whether a project that once had compiled wheels has become a small sdist of Python alone."""
    is_alone = sdist.version not in releases.project(sdist.name).listed.with_wheels and _is_small(releases, sdist)
    return is_alone and releases.look_into(sdist, "pure", lambda tree: "yes" * _has_nothing_to_compile(tree)) == "yes"


def replace(releases: Releases, sdist: Release) -> bool:
    """If the sdist is a stub, offer the real wheels of the project's sdists in their place, and say so."""
    name, what = sdist.name, f"{sdist.name} {sdist.version}"
    if instead := indexes.instead_of_running_pip(name, str(sdist.version)):
        releases.rule_out(sdist, Exclusion(Cause.RUNS_PIP, instead))
        return True
    if not _is_small(releases, sdist) or not (url := releases.look_into(sdist, "stub", _index_of)):
        return False
    if (index := indexes.find(url.rstrip("/"))) is None or index.variants:
        raise SourceFailed(
            f"{what} only downloads its wheel from {url} while it builds, so the lock could not hold its hash",
            f"if you trust that index, add `package-indexes: {{{name}: {url}}}` to the recipe",
        )
    try:
        real = releases.at(PipSource(index.name), name)
    except (Unreachable, HttpStatusError) as error:
        raise SourceUnreachable(
            f"{what} only stands in for a wheel on {index.title}, and {error.message}",
            f"name a mirror of that index in {index.mirror_variable}, or pin a release that has a wheel of its own",
        ) from None
    project, no_wheel = releases.project(name), Exclusion(Cause.NO_WHEEL, f"{releases.target} on {index.title}")
    for stub in (each for each in project.newest_first() if not each.is_wheel):
        wheel = real.releases.get(stub.version)
        if wheel and wheel.is_wheel:
            link = wheel.link.replace(uploaded=stub.link.uploaded, yanked=wheel.link.yanked or stub.link.yanked)
            project.releases[stub.version] = Release(name, stub.version, link, real)
        elif stub == sdist or stub.version in real.listed.with_wheels:
            why = real.excluded.get(stub.version, no_wheel)
            releases.rule_out(stub, no_wheel if why.cause is Cause.NO_WHEEL else why)
    project.for_older_python |= real.for_older_python & project.excluded.keys()
    return True


def notes_on(locked: Release) -> list[str]:
    if not (locked.home and (index := indexes.find(locked.home.index))):
        return []
    return [f"{locked.name} {locked.version} comes from {index.title}, since its sdist only stands in for that wheel"]
