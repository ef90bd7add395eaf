"""YAML in which every scalar is text (so `3.10` stays 3.10) and everything knows its line."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

import yaml

from envgen.errors import InputError, Location, at_line
from envgen.formats import yaml_writing

MAX_DEPTH = 32
MAX_ALIASED_NODES = 10_000
_Loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_NULLS = ("", "~", "null", "Null", "NULL")
CONFLICT_MARKER = re.compile(r"^(<{7}|>{7})( |$)", re.MULTILINE)


class YamlSyntaxError(InputError):
    def __init__(self, problem: str, hint: str, where: Location) -> None:
        super().__init__(f"not valid YAML: {problem}", hint, where=where)
        self.line = where.line


class Text(str):
    line = 0


class Items(list[Any]):
    line = 0


class Table(dict[Text, Any]):
    line = 0


Node = Text | Items | Table | None


def _size(node: Node, depth: int = 0) -> int:
    if depth > MAX_DEPTH:
        return MAX_ALIASED_NODES + 1
    children = node.values() if isinstance(node, Table) else node if isinstance(node, Items) else ()
    return 1 + sum(_size(child, depth + 1) for child in children)


class _Builder:
    def __init__(self, events: Iterator[Any], file: str, errors: list[InputError] | None) -> None:
        self.events = events
        self.file = file
        self.errors = errors
        self.anchors: dict[str, Node] = {}
        self.aliased = 0

    def error(self, line: int, message: str, hint: str) -> InputError:
        return InputError(message, hint, where=at_line(self.file, line))

    def too_deep(self, line: int) -> InputError:
        return self.error(line, f"nested deeper than the limit of {MAX_DEPTH} levels", "flatten it")

    def node(self, event: Any, depth: int) -> Node:
        line = event.start_mark.line + 1
        made: Text | Items | Table
        if isinstance(event, yaml.ScalarEvent):
            if not event.style and event.value in _NULLS:
                return None
            made = Text(event.value)
        elif isinstance(event, yaml.AliasEvent):
            return self.alias(str(event.anchor), line)
        elif depth >= MAX_DEPTH:
            raise self.too_deep(line)
        elif isinstance(event, yaml.SequenceStartEvent):
            made = Items()
            while not isinstance(child := next(self.events), yaml.SequenceEndEvent):
                made.append(self.node(child, depth + 1))
        else:
            made = self.table(depth)
        made.line = line
        if event.anchor:
            self.anchors[event.anchor] = made
        return made

    def alias(self, anchor: str, line: int) -> Node:
        if anchor not in self.anchors:
            raise self.error(line, f"`*{anchor}` refers to nothing", "quote text that starts with `*`")
        self.aliased += _size(self.anchors[anchor])
        if self.aliased > MAX_ALIASED_NODES:
            raise self.error(
                line, f"aliases expand past the limit of {MAX_ALIASED_NODES} values", "write the values out"
            )
        return self.anchors[anchor]

    def table(self, depth: int) -> Table:
        made, merged = Table(), Table()
        lines: dict[str, int] = {}
        while not isinstance(event := next(self.events), yaml.MappingEndEvent):
            key, value = self.node(event, depth + 1), self.node(next(self.events), depth + 1)
            if not isinstance(key, Text):
                raise self.error(event.start_mark.line + 1, "a key must be plain text", "write `key: value`")
            if key == "<<" and isinstance(value, Table):
                merged.update(value)
            elif key in lines:
                hint = f"merge it with the one on line {lines[key]}"
                duplicate = self.error(key.line, f"duplicate key `{key}`", hint)
                if self.errors is None:
                    raise duplicate
                self.errors.append(duplicate)
            else:
                made[key], lines[key] = value, key.line
        made.update({key: value for key, value in merged.items() if key not in made})
        return made


def _syntax_hint(line: str) -> str:
    if "\t" in line:
        return "indent with spaces, not tabs"
    if re.search(r":\s+[<>]", line):
        return 'quote a value that starts with `>` or `<`, as in ">=3.8"'
    if re.search(r"[\w:/@]\[|\$\{", line):
        return 'inside `[...]`, quote an item that has brackets or braces, as in ["jax[cuda12]"]'
    return "check the indentation, brackets and quotes on this line and the one before"


def parse(text: str, file: str, errors: list[InputError] | None = None) -> Node:
    """Read one document. Duplicate keys go to `errors` if that is given; all else is raised."""
    if marker := CONFLICT_MARKER.search(text):
        line = text.count("\n", 0, marker.start()) + 1
        raise InputError("has git conflict markers", "finish the merge", where=at_line(file, line))
    # Editors leave these behind, and YAML would take them for content or bad indentation.
    text = re.sub(r"(?m)^[ \t]+$", "", text)
    if "\xa0" in text:
        text = re.sub(r"(?m)^[ \xa0]*\xa0[ \xa0]*|(?<=[:-])\xa0", lambda m: " " * len(m[0]), text)
    documents = []
    try:
        events = iter(yaml.parse(text, Loader=_Loader))
        builder = _Builder(events, file, errors)
        for event in events:
            if isinstance(event, yaml.DocumentStartEvent):
                documents.append(builder.node(next(events), 0))
    except yaml.MarkedYAMLError as error:
        # The parser's own text quotes the line, which may hold a password.
        lines = text.split("\n")
        line = min(error.problem_mark.line + 1 if error.problem_mark else 1, len(lines))
        hint = _syntax_hint(lines[line - 1])
        if "nesting depth" in str(error.problem):  # libyaml reads ahead, and can meet its own limit first
            raise builder.too_deep(line) from None
        raise YamlSyntaxError(str(error.problem), hint, at_line(file, line)) from None
    except (yaml.YAMLError, UnicodeError):
        raise InputError("is not a text file", "save it as plain UTF-8", where=file) from None
    filled = [document for document in documents if document is not None]
    if len(filled) > 1:
        raise builder.error(filled[1].line, "a second YAML document starts here", "remove the `---` above it")
    return filled[0] if filled else None


def dump(data: object) -> str:
    """Block style, in the order given, one value a line."""
    # `parse` takes a no-break space in these places for a plain one. Text that has one is in double quotes.
    return re.sub("(?<=[:-])\xa0", r"\\_", yaml_writing.dump(data))
