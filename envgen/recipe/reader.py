"""Turns one recipe file into a `Recipe`, noting every mistake with its line."""

from __future__ import annotations

import contextlib
import dataclasses
import re
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from packaging.utils import canonicalize_name

from envgen.backends.rattler import specs as conda_specs
from envgen.errors import InputError, at_line, did_you_mean
from envgen.files import display_path, dotted_path_from, is_absolute
from envgen.formats import matchspec, requirements, values, yamldoc
from envgen.formats.requirements import Option
from envgen.formats.text import read_text
from envgen.formats.yamldoc import Items, Node, Table, Text
from envgen.frameworks import indexes
from envgen.model.platforms import SELECTORS
from envgen.model.recipe import AUTO, CUDA_SOURCES, DEFAULT_INDEX, PYTORCH_INDEX, UNPINNED
from envgen.model.requirements import PipSpec, Request, S, is_url
from envgen.model.variables import Expandable, checked_expandable
from envgen.project import checked_name
from envgen.recipe import project_lists

MAX_INCLUDE_DEPTH = 16
MAX_INCLUDES = 200


def python_version(text: str) -> str:
    text = values.version_range("".join(text.split()))
    problem = InputError(f"`{text}` is not a Python version", 'write it like "3.10" or ">=3.9,<3.12"')
    if not re.match(r"[=<>!~]*[23](?!\d)", text) or re.search(r",\d", text):
        raise problem
    try:
        conda_specs.parse_strictly(str(matchspec.with_version("python", text)))
    except InputError:
        raise problem from None
    return text


def pytorch_index(text: str) -> str:
    if (value := text.lower().removeprefix("+")) in (AUTO, DEFAULT_INDEX) or indexes.named(PYTORCH_INDEX).has_variant(
        value
    ):
        return value
    hint = f"write `{AUTO}` for the one that suits `cuda`, `{DEFAULT_INDEX}`, or a name such as cpu, cu118 or rocm6.2"
    raise InputError(f"`{values.no_secret(text)}` is not a build on PyTorch's index", hint)


def _left_out(text: str) -> str:
    if not re.fullmatch(r"\w[\w.+-]*", text, re.ASCII):
        hint = "give each name a list item of its own; to change a package's versions, use `overrides`"
        raise InputError(f"`{text}` is not a package's name alone", hint)
    if text.startswith("_"):
        what = "describes the machine" if text.startswith("__") else "only tells Conda which builds go together"
        raise InputError(f"`{text}` {what}, and cannot be left out", "remove it from `without`")
    if (name := canonicalize_name(text)) in ("python", "pip"):
        raise InputError(f"{name} is always in the environment", "remove it from `without`")
    return name


_SCALARS: dict[str, Callable[[str], object]] = {
    "description": str,
    "python": python_version,
    "cuda": values.cuda,
    "cudnn": values.library,
    "nccl": values.library,
    "tensorrt": values.library,
    "toolchain": values.truth,
    "cuda-from": values.one_of(CUDA_SOURCES, "a source of CUDA"),
    "glibc": values.glibc,
    "macos": values.macos,
    "as-of": values.date,
    "unpinned": values.one_of(UNPINNED, "a way to choose unpinned packages"),
    "engine": values.engine,
    "pytorch-index": pytorch_index,
    "pins-from": checked_name,
    "auto-sync": values.truth,
}
_LISTS: dict[str, values.Validator] = {
    "platforms": values.platform,
    "channels": values.source,
    "indexes": values.source,
    "no-build-isolation": canonicalize_name,
    "python-path": values.relative_folder,
    "checks": str,
    "skip-imports": canonicalize_name,
    "without": _left_out,
    "default-groups": values.group,
}
# Lists of pip requirements that limit packages and bring none in.
_LIMITS = ("overrides", "build-constraints")
_SECTIONS = ("conda", "pip", "groups", "variables", "tasks", "build", "archspec", "package-indexes")
KEYS = (*_SCALARS, *_LISTS, *_LIMITS, "extends", *_SECTIONS)
_GROUP_KEYS = ("conda", "pip", "extras", "dependency-groups")
_FROM_ENVIRONMENT_YML = {
    "name": "remove it: a recipe is named by its file",
    "dependencies": "list packages under `conda` and `pip`, or convert the file with `envgen import`",
}
_selector = values.one_of(SELECTORS, "a selector")


# Reads a key that has a module of its own.
SectionReader = Callable[["RecipeReader", Node], object]


class _Line(NamedTuple):
    """An item of a package list, before it is parsed."""

    text: str
    group: str
    only: str
    origin: str

    def request(self, spec: S) -> Request[S]:
        return Request(spec, self.group, self.only, self.origin)


class RecipeReader:
    """Reads one file. `fields` then holds what it sets, under the names of `Recipe`'s fields."""

    def __init__(self, path: Path, root: Path, errors: list[InputError], sections: Mapping[str, SectionReader]) -> None:
        self.sections = sections
        self.path = path
        self.root = root
        self.errors = errors
        self.fields: dict[str, Any] = {"origins": {}}
        self.extends: list[Text] = []
        self.included: list[Path] = []

    def at(self, node: Node) -> str:
        return at_line(display_path(self.path), node.line if node is not None else 1)

    @contextlib.contextmanager
    def collecting_errors(self, where: str) -> Iterator[None]:
        """Record a mistake made inside the block, and carry on after it."""
        try:
            yield
        except InputError as error:
            error.where = error.where or where
            self.errors.append(error)

    def read(self, text: str | None = None) -> None:
        document = yamldoc.parse(read_text(self.path) if text is None else text, display_path(self.path), self.errors)
        for key, node in self.table(document, "a recipe", "python: 3.10").items():
            self.fields["origins"][str(key)] = self.at(key)
            with self.collecting_errors(self.at(key)):
                self.read_key(key, node)

    def read_key(self, key: Text, node: Node) -> None:
        name = key.replace("-", "_")
        if key not in KEYS:
            hint = _FROM_ENVIRONMENT_YML.get(key) or did_you_mean(key, KEYS, f"the keys are {', '.join(KEYS)}")
            raise InputError(f"unknown key `{key}`", hint)
        if node is None:
            return
        if key in _SCALARS:
            self.fields[name] = _SCALARS[key](str(self.text(node, key)).strip())
        elif key in _LISTS:
            for item in self.items(node):
                with self.collecting_errors(self.at(item)):
                    self.add_to_list(name, _LISTS[key](str(self.text(item, key)).strip()))
        elif key in _LIMITS:
            self.read_limits(key, node, "")
        elif key == "extends":
            self.extends = [self.text(item, key) for item in self.items(node)]
        elif key == "variables":
            self.fields[name] = self.variables(node)
        elif key in self.sections:
            self.fields[name] = self.sections[key](self, node)
        elif key == "groups":
            self.read_groups(node)
        else:
            self.read_packages(key, node, "", "")

    def text(self, node: Node, key: str) -> Text:
        if not isinstance(node, Text):
            hint = "write one value, and quote it if it holds a colon or brackets"
            raise InputError(f"`{key}` takes text here, not a list or mapping", hint)
        if "\0" in node:
            raise InputError(f"`{key}` holds a NUL character", "remove it")
        return node

    def items(self, node: Node) -> list[Node]:
        return [item for item in (node if isinstance(node, Items) else [node]) if item is not None]

    def table(self, node: Node, what: str, example: str) -> Table:
        if node is not None and not isinstance(node, Table):
            raise InputError(f"{what} must be a mapping", f"write lines like `{example}`", where=self.at(node))
        return node or Table()

    def add(self, name: str, item: object) -> None:
        self.fields.setdefault(name, []).append(item)

    def add_format(self, field: str, name: str) -> None:
        """As in pip, a later `--no-binary` or `--only-binary` undoes what an earlier one said of the same packages."""
        if name == ":none:":
            self.fields[field] = []
            return
        other = "only_binary" if field == "no_binary" else "no_binary"
        self.fields[other] = [each for each in self.fields.get(other, ()) if name not in (each, ":all:")]
        self.add(field, name)

    def add_to_list(self, name: str, item: str) -> None:
        if name in ("channels", "indexes") and item.startswith("."):
            item = self.relative(self.find(item, self.path.parent))
        elif name == "indexes" and item.lower() == DEFAULT_INDEX:
            item = DEFAULT_INDEX
        elif name == "indexes" and not is_url(item) and not is_absolute(item):
            by_name = indexes.is_name(item) or item == PYTORCH_INDEX
            hint = (
                "name it in `package-indexes`, or use `pytorch-index`"
                if by_name
                else f"give its URL, or `{DEFAULT_INDEX}`"
            )
            raise InputError(f"`{item}` is not an index" + (" for every package" if by_name else ""), hint)
        if (name, item) != ("channels", "nodefaults"):
            self.add(name, item)

    def variables(self, node: Node) -> dict[str, str]:
        found = {}
        for name, value in self.table(node, "`variables`", "NAME: value").items():
            with self.collecting_errors(self.at(name)):
                found[values.variable(str(name))] = self.variable_value(value, name)
        return found

    def variable_value(self, node: Node, name: str) -> str:
        if isinstance(node, Table) and list(node) == ["expand"]:
            return Expandable(checked_expandable(self.variable_value(self.text(node[Text("expand")], "expand"), name)))
        return "" if node is None else values.no_secret(str(self.text(node, name)))

    def read_groups(self, node: Node) -> None:
        for group, halves in self.table(node, "`groups`", "dev: {pip: [pytest]}").items():
            with self.collecting_errors(self.at(group)):
                self.add("groups", values.group(str(group)))
                for key, packages in self.table(halves, f"group `{group}`", "pip: [pytest]").items():
                    with self.collecting_errors(self.at(key)):
                        kind = values.one_of(_GROUP_KEYS, "a key of a group")(key)
                        if kind in ("conda", "pip"):
                            self.read_packages(kind, packages, str(group), "")
                        else:
                            self.read_project_lists(kind, packages, str(group))

    def read_project_lists(self, key: str, node: Node, group: str) -> None:
        """A group's `extras` or `dependency-groups`."""
        self.included.append(self.root / "pyproject.toml")
        for item in self.items(node):
            with self.collecting_errors(self.at(item)):
                name = values.group(str(self.text(item, key)).strip())
                is_extra = key == "extras"
                texts = (
                    [project_lists.extra_line(self.root, name)]
                    if is_extra
                    else project_lists.group_lines(self.root, name)
                )
                for text in texts:
                    self.read_pip_line(_Line(text, group, "", self.at(item)), "pip", (self.path,))

    def read_packages(self, manager: str, node: Node, group: str, only: str) -> None:
        for item in _rejoined(self.items(node)):
            with self.collecting_errors(self.at(item)):
                if isinstance(item, Table):
                    self.read_selected(manager, item, group)
                    continue
                line = _Line(str(self.text(item, manager)).strip(), group, only, self.at(item))
                try:
                    self.read_package(manager, line)
                except InputError as error:
                    # YAML joins an item to the one before it if it is indented further.
                    if re.match(r"\w[^/\\]* - ", line.text):
                        error.hint = "indent every `-` of the list alike"
                    raise

    def read_package(self, manager: str, line: _Line) -> None:
        if manager == "pip":
            self.read_pip_line(line, "pip", (self.path,))
        else:
            self.add("conda", line.request(conda_specs.parse_strictly(values.no_secret(line.text))))

    def read_selected(self, manager: str, item: Table, group: str) -> None:
        for key, packages in item.items():
            if found := re.fullmatch(r"sel\((.*)\)", key):
                self.read_packages(manager, packages, group, _selector(found[1]))
            elif key == "pip":
                raise InputError("`pip` is nested in a list", "make `pip` a key of its own, beside `conda`")
            else:
                sign = "==" if manager == "pip" else "="
                version = packages if isinstance(packages, Text) else "1.2"
                raise InputError(f"`{key}: ...` is not a package", f"write it like `{key}{sign}{version}`")

    def read_limits(self, key: str, node: Node, only: str) -> None:
        """Requirements, or a mapping from names to versions."""
        for item in _rejoined(self.items(node)):
            for name, value in item.items() if isinstance(item, Table) else [(None, item)]:
                with self.collecting_errors(where := self.at(name or item)):
                    if found := re.fullmatch(r"sel\((.*)\)", name or ""):
                        self.read_limits(key, value, _selector(found[1]))
                        continue
                    text = "" if value is None else str(self.text(value, key)).strip()
                    line = _Line(_with_versions(name, text) if name else text, "", only, where)
                    self.read_pip_line(line, key.replace("-", "_"), (self.path,))

    def read_pip_line(self, line: _Line, into: str, chain: tuple[Path, ...]) -> None:
        parsed = requirements.parse_line(values.no_secret(line.text))
        if isinstance(parsed, Option):
            self.read_pip_option(parsed, line, into, chain)
            return
        if parsed.location and into == "constraints":
            raise InputError("a constraint cannot be a URL or path", "move it to `pip`")
        if parsed.location and into == "build_constraints":
            raise InputError("a build constraint cannot be a URL or path", "give versions, as in `setuptools<66`")
        if into == "overrides" and not parsed.name:
            raise InputError("an override needs its package's name", f"write it like `NAME @ {parsed.location}`")
        if into == "overrides" and parsed.name == "python":
            raise InputError("Python cannot be overridden", "set the recipe's `python` key")
        self.add(into, line.request(self.anchored(parsed, chain[-1].parent)))

    def read_pip_option(self, option: Option, line: _Line, into: str, chain: tuple[Path, ...]) -> None:
        value = option.value
        is_limit = into.replace("_", "-") in _LIMITS
        if option.name in ("requirement", "constraint"):
            self.include(value, line, "constraints" if option.name == "constraint" and not is_limit else into, chain)
        elif is_limit:
            raise InputError(f"`--{option.name}` has no meaning under `{into.replace('_', '-')}`", "move it to `pip`")
        elif option.name in ("index-url", "extra-index-url"):
            self.add_to_list("indexes", values.source(value))
        elif option.name == "find-links" and is_url(value):
            self.add("find_links", value)
        elif option.name == "find-links":
            self.add("find_links", self.relative(self.find(value, chain[-1].parent)))
        elif option.name in ("no-binary", "only-binary"):
            for name in value.split(","):
                self.add_format(option.name.replace("-", "_"), canonicalize_name(name.strip()))
        elif option.name == "pre":
            self.fields["prereleases"] = True
        if option.name in ("index-url", "no-index"):
            self.fields["no_default_index"] = True

    def include(self, name: str, line: _Line, into: str, chain: tuple[Path, ...]) -> None:
        if is_url(name):
            raise InputError("an included file must be local", "save it in the project")
        beside = chain[-1].parent / name.removeprefix("file:")
        path = (beside if beside.is_file() else self.root / name.removeprefix("file:")).resolve()
        if not path.is_file():
            raise InputError(f"there is no file `{name}`", "give its path from this file or the project's root")
        if path in chain:
            raise InputError(f"`{name}` includes itself", "remove this line")
        self.included.append(path)
        if len(chain) > MAX_INCLUDE_DEPTH or len(self.included) > MAX_INCLUDES:
            limits = f"{MAX_INCLUDE_DEPTH} levels or {MAX_INCLUDES} files"
            raise InputError(f"includes go past the limit of {limits}", "merge some of the files")
        for number, text in requirements.logical_lines(read_text(path)):
            where = at_line(display_path(path), number)
            with self.collecting_errors(where):
                self.read_pip_line(line._replace(text=text, origin=where), into, (*chain, path))

    def anchored(self, spec: PipSpec, beside: Path) -> PipSpec:
        """A local requirement with its path made relative to the project's root."""
        if not spec.location or is_url(spec.location):
            return spec
        location = self.relative(self.find(spec.location, beside, package=True))
        if location.endswith("]"):
            raise InputError(f"the end of `{location}` would be read as extras", "rename the folder")
        return dataclasses.replace(spec, location=location)

    def find(self, name: str, beside: Path, *, package: bool = False) -> Path:
        for path in (self.root / name, beside / name):
            is_project = any((path / file).is_file() for file in ("pyproject.toml", "setup.py"))
            if path.is_file() or (is_project if package else path.is_dir()):
                return path
        what = "a wheel, an sdist, or a folder with pyproject.toml or setup.py" if package else "there"
        raise InputError(f"`{name}` is not {what}", "give its path from the project's root")

    def relative(self, path: Path) -> str:
        return dotted_path_from(self.root, path)


def _with_versions(name: str, versions: str) -> str:
    """The requirement that `numpy: "<2"` or `numpy: 1.26.4` stands for."""
    if not versions:
        raise InputError(f"`{name}` has no versions", f'write it like `{name}: "<2"`, or `"*"` for any')
    return name if versions == "*" else f"{name}{'==' if versions[0].isdigit() else ' '}{versions}"


def _rejoined(items: list[Node]) -> list[Node]:
    """Undo YAML's split of `[numpy>=1.16,<1.19]` at the comma."""
    joined: list[Node] = []
    for item in items:
        last = joined[-1] if joined else None
        if isinstance(item, Text) and isinstance(last, Text) and re.match(r"[<>=!~]", item):
            whole = Text(f"{last},{item}")
            whole.line = last.line
            joined[-1] = whole
        else:
            joined.append(item)
    return joined
