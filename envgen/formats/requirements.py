"""The lines of a pip requirements file."""

from __future__ import annotations

import dataclasses
import functools
import re
from collections.abc import Iterator
from dataclasses import dataclass
from urllib.parse import parse_qs, unquote

from packaging.markers import InvalidMarker, Marker
from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import InvalidName, canonicalize_name

from envgen.errors import InputError, did_you_mean
from envgen.files import is_path, without_slash_before_drive
from envgen.model.requirements import PipSpec, is_url

ARCHIVE_SUFFIXES = (".whl", ".tar.gz", ".tgz", ".zip", ".tar.bz2", ".tar.xz")
_SHORT_OPTIONS = {"r": "requirement", "c": "constraint", "f": "find-links", "i": "index-url", "e": "editable"}
_VALUE_OPTIONS = (*_SHORT_OPTIONS.values(), "extra-index-url", "no-binary", "only-binary", "trusted-host")
_FLAG_OPTIONS = ("no-index", "pre", "prefer-binary", "require-hashes")
_NAME = r"[A-Za-z0-9](?:[\w.-]*[A-Za-z0-9])?"
_EXTRAS = r"(?:\[(?P<extras>[\w\s,.-]*)\])?"
MAX_LINE = 2000
_MAX_BRACKETS = 30
_NO_DEPS = re.compile(r"(?:^|\s)--no-dep(?:s|endencies)(?![\w-])")
_INSTEAD_OF_NO_DEPS = (
    "remove it; list each dependency that is not wanted under `without`, or give the versions to use under `overrides`"
)
# The algorithms that pip knows, and the number of hex digits in a digest of each.
_HASH_LENGTHS = {"md5": 32, "sha1": 40, "sha224": 56, "sha256": 64, "sha384": 96, "sha512": 128}
_HASH_OPTION = re.compile(r"\s--hash(?:=|\s+)(\S+)")


@dataclass(frozen=True)
class Option:
    name: str
    value: str = ""

    def __str__(self) -> str:
        return f"--{self.name} {self.value}".strip()


def fragment(location: str, key: str) -> str:
    return parse_qs(location.partition("#")[2]).get(key, [""])[0]


def _hash(text: str) -> str:
    algorithm, _, digest = text.strip("'\"").lower().partition(":")
    if algorithm not in _HASH_LENGTHS:
        raise InputError(f"`{text}` is not a hash", f"write `ALGORITHM:DIGEST`, with one of {', '.join(_HASH_LENGTHS)}")
    if not re.fullmatch(f"[0-9a-f]{{{_HASH_LENGTHS[algorithm]}}}", digest):
        raise InputError(
            f"`{text}` is not a hash", f"a digest of {algorithm} has {_HASH_LENGTHS[algorithm]} hex digits"
        )
    return f"{algorithm}:{digest}"


def fragment_hashes(location: str) -> list[str]:
    """The hashes in a URL's fragment, such as `#sha512=...`, each as `algorithm:digest`."""
    return [f"{name}:{digest.lower()}" for name in _HASH_LENGTHS if (digest := fragment(location, name))]


def without_hashes(line: str) -> str:
    return _HASH_OPTION.sub("", line)


def without_no_deps(line: str) -> str:
    return _NO_DEPS.sub("", line).strip()


def file_name(location: str) -> str:
    return unquote(re.split("[#?]", location)[0].rstrip("/").rpartition("/")[2])


def split_git(location: str) -> tuple[str, str]:
    """A `git+URL@ref#...` location's repository and ref."""
    url = location.removeprefix("git+").partition("#")[0]
    found = re.fullmatch(r"(\w+://[^/]*/[^@]*|\$\{\w+\}[^@]*)@(.+)", url)
    return (found[1], found[2]) if found else (url, "")


def logical_lines(text: str) -> Iterator[tuple[int, str]]:
    """Each line's number and content, with continuations joined and comments dropped."""
    pending: list[str] = []
    first = 0
    for number, raw in enumerate([*text.split("\n"), ""], 1):
        line = re.split(r"(?:^|\s)#", raw, maxsplit=1)[0].strip()
        first = first if pending else number
        pending.append(line.removesuffix("\\"))
        if not line.endswith("\\"):
            if joined := " ".join(pending).strip():
                yield first, joined
            pending = []


def _extras(text: str | None) -> tuple[str, ...]:
    return tuple(sorted({canonicalize_name(name) for name in re.findall(_NAME, text or "")}))


def _located(name: str, extras: tuple[str, ...], text: str) -> PipSpec:
    location, *marker = re.split(r"\s+;|;\s+", text, maxsplit=1)
    location = location.strip()
    if egg := re.search(rf"(?<=[#&])egg=(?P<name>{_NAME}){_EXTRAS}[^&]*&?", location):
        name, extras = name or egg["name"], extras or _extras(egg["extras"])
        location = location.replace(egg[0], "").rstrip("#&")
    if location.startswith("file:"):
        location = without_slash_before_drive(unquote(re.sub(r"^file:(//(localhost)?)?", "", location)))
    if not is_url(location):
        if trailing := re.search(_EXTRAS.removesuffix("?") + "$", location):
            location, extras = location[: trailing.start()], _extras(trailing["extras"])
        location = location.replace("\\", "/").strip()
        location = location if is_path(location) else f"./{location}"
    elif re.search(r"\s", location) or not re.match(r"(git\+(https?|ssh|file|git)|https?|git)://|(git\+)?\$", location):
        raise InputError(f"`{location}` is not a URL that envgen can fetch", "use `https://` or `git+https://`")
    elif location.startswith("git://"):
        location = f"git+{location}"
    if file_name(location).endswith(".whl"):
        name = name or file_name(location).partition("-")[0]
    if name and not re.fullmatch(_NAME, name, re.ASCII):
        raise InputError(f"`{file_name(location)}` is not the name of a wheel", "keep the name that it was built with")
    try:
        condition = str(Marker(marker[0])) if marker else ""
    except InvalidMarker:
        raise InputError(f"`{marker[0]}` is not a marker", 'write it like `sys_platform == "linux"`') from None
    return PipSpec(canonicalize_name(name), extras, marker=condition, location=location)


def _requirement(text: str) -> PipSpec:
    if named := re.fullmatch(rf"(?P<name>{_NAME})\s*{_EXTRAS}\s*@\s*(?P<rest>.+)", text):
        return _located(named["name"], _extras(named["extras"]), named["rest"])
    head = re.split(r"[;\[]", text)[0].strip()
    if head.startswith((".", "file:", "git+$")) or re.search(r"[/\\]", head) or head.endswith(ARCHIVE_SUFFIXES):
        return _located("", (), text)
    try:
        parsed = Requirement(text)
        name = canonicalize_name(parsed.name, validate=True)
    except (InvalidRequirement, InvalidName):
        doubled = re.sub(r"(?<![=<>!~])=(?!=)", "==", text, count=1)
        single = doubled != text and not re.search("=[<>]", text)
        hint = f"pip pins with two signs: `{doubled}`" if single else "write it like `requests>=2.27,<3`"
        raise InputError(f"`{text}` is not a pip requirement", hint) from None
    return PipSpec(
        name,
        _extras(",".join(parsed.extras)),
        ",".join(sorted(map(str, parsed.specifier), key=lambda part: (part[0] != ">", part))),
        str(parsed.marker or ""),
    )


def _option(text: str) -> Option:
    found = re.fullmatch(r"(?:--(?P<long>[\w-]+)|-(?P<short>\w))[=\s]*(?P<value>.*)", text)
    name = (found["long"] or _SHORT_OPTIONS.get(found["short"], "")) if found else ""
    if not found or name not in _VALUE_OPTIONS + _FLAG_OPTIONS:
        known = [f"--{option}" for option in _VALUE_OPTIONS + _FLAG_OPTIONS]
        word = re.split(r"[=\s]", text)[0]
        hint = did_you_mean(word, known, f"remove it; the options are {', '.join(known)}")
        if word == "--no-build-isolation":
            hint = "list the package under the recipe's `no-build-isolation` key"
        elif word.startswith("--build-constraint"):
            hint = "list the bounds under the recipe's `build-constraints` key"
        raise InputError(f"`{word}` is not a pip option that envgen takes", hint)
    if bool(found["value"]) != (name in _VALUE_OPTIONS):
        takes = "needs a value" if name in _VALUE_OPTIONS else "takes no value"
        raise InputError(f"`--{name}` {takes}", "give each option a line of its own")
    return Option(name, found["value"].strip("'\""))


def _unambiguous(spec: PipSpec, text: str, *, hashes: tuple[str, ...] = (), editable: bool = False) -> PipSpec:
    """Specs are stored as text, so one that would read back as something else is refused."""
    stored = " ".join(str(spec).split())
    if spec.location and (not stored.isprintable() or _requirement(stored) != spec or re.search(r"\s-", stored)):
        raise InputError(f"`{text}` can be read in more than one way", "simplify the path or URL")
    return dataclasses.replace(spec, hashes=hashes, editable=editable)


def parse_line(text: str) -> PipSpec | Option:
    hashes = tuple(sorted(set(map(_hash, _HASH_OPTION.findall(text)))))
    text = " ".join(without_hashes(text).split())
    # `import` shows only the hints.
    if len(text) > MAX_LINE:
        raise InputError("this line is too long", f"keep it to {MAX_LINE:,} characters, with one package on a line")
    if text.count("(") > _MAX_BRACKETS:
        raise InputError("this line has too many brackets", f"keep it to {_MAX_BRACKETS} pairs of brackets")
    if not text.isprintable():
        unseen = next(each for each in text if not each.isprintable())
        raise InputError("this line has an invisible character", f"delete the invisible U+{ord(unseen):04X}")
    if _NO_DEPS.search(text):
        raise InputError("`--no-deps` is not a pip option that envgen takes", _INSTEAD_OF_NO_DEPS)
    if re.search(r"\s-[-\w]", text):
        raise InputError(f"`{text}` has an option after its first item", "give each option a line of its own")
    if not text.startswith("-"):
        return _unambiguous(_requirement(text), text, hashes=hashes)
    option = _option(text)
    if option.name != "editable":
        if hashes:
            raise InputError(f"`{text}` takes no --hash", "put each hash after its package")
        return option
    spec = _requirement(option.value if re.search(r"[/@\\]|^\.|^file:", option.value) else f"./{option.value}")
    if not spec.location:
        raise InputError(f"`{text}` names no folder or repository", "write it like `-e ./src`")
    return _unambiguous(spec, text, hashes=hashes, editable=True)


@functools.lru_cache(maxsize=1 << 14)
def parse_spec(text: str) -> PipSpec:
    parsed = parse_line(text)
    if isinstance(parsed, Option):
        raise InputError(f"`{text}` is an option, not a requirement", "name a package")
    return parsed
