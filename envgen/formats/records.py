"""Frozen dataclasses to plain data and back, checked against their annotations.

A field is written under its name with dashes, and left out where it has its default. A record with nothing
but its first field is written as that value alone. `Annotated[str, check]` runs `check` on reading.
"""

from __future__ import annotations

import dataclasses
import functools
import types
import typing
from collections.abc import Callable
from typing import Annotated, Any, TypeVar

from envgen.errors import InputError

T = TypeVar("T")
_Reader = Callable[[Any], Any]


class SchemaError(Exception):
    def __init__(self, message: str, node: object) -> None:
        super().__init__(message)
        self.line: int = getattr(node, "line", 0)


@functools.cache
def _fields(kind: Any) -> list[tuple[str, str, Any]]:
    """Each recorded field's key, name and default."""
    return [
        (
            field.name.replace("_", "-"),
            field.name,
            field.default if field.default_factory is dataclasses.MISSING else field.default_factory(),
        )
        for field in dataclasses.fields(kind)
        if not field.metadata.get("unrecorded")
    ]


def to_data(value: Any) -> Any:
    if dataclasses.is_dataclass(value):
        fields = _fields(typing.cast(Any, type(value)))
        data = {key: to_data(v) for key, name, default in fields if (v := getattr(value, name)) != default}
        first, _, default = fields[0]
        alone = list(data) == [first] and default is dataclasses.MISSING and isinstance(data[first], str)
        return data[first] if alone else data
    if isinstance(value, dict):
        return {key: to_data(item) for key, item in sorted(value.items())}
    return [to_data(item) for item in value] if isinstance(value, tuple) else value


def _expect(node: Any, kind: type[T], what: str) -> T:
    if not isinstance(node, kind):
        raise SchemaError(f"expected {what}", node)
    return node


def _text(node: Any) -> str:
    if "\0" in _expect(node, str, "text"):
        raise SchemaError("text holds a NUL character", node)
    return str(node)


def _number(node: Any) -> int:
    if not (_text(node).isascii() and node.isdigit() and len(node) < 19):
        raise SchemaError("expected a whole number", node)
    return int(node)


def _truth(node: Any) -> bool:
    if node not in ("true", "false"):
        raise SchemaError("expected true or false", node)
    return bool(node == "true")


def _checked(check: Callable[[str], object], node: Any) -> str:
    try:
        check(_text(node))
    except InputError as error:
        raise SchemaError(error.message, node) from None
    return str(node)


@functools.cache
def _field_readers(kind: Any) -> dict[str, tuple[str, _Reader]]:
    hints = typing.get_type_hints(kind, include_extras=True)
    return {key: (name, _reader(hints[name])) for key, name, _ in _fields(kind)}


def _record(kind: Any, node: Any) -> Any:
    readers = _field_readers(kind)
    table = {next(iter(readers)): node} if isinstance(node, str) else _expect(node, dict, "a mapping")
    found = {}
    for key, item in table.items():
        if key not in readers:
            raise SchemaError(f"unknown key `{key}`", key)
        if item is None:
            raise SchemaError(f"`{key}` has no value", key)
        name, read = readers[key]
        found[name] = read(item)
    for key, name, default in _fields(kind):
        if default is dataclasses.MISSING and name not in found:
            raise SchemaError(f"`{key}` is missing", node)
    try:
        return kind(**found)
    except InputError as error:
        raise SchemaError(error.message, node) from None


def _reader(kind: Any) -> _Reader:
    origin, args = typing.get_origin(kind), typing.get_args(kind)
    if origin is Annotated:
        return functools.partial(_checked, args[1])
    if origin in (types.UnionType, typing.Union):
        return _reader(args[0])
    if origin is tuple:
        item = _reader(args[0])
        return lambda node: tuple(map(item, _expect(node, list, "a list")))
    if origin is dict:
        key, value = _reader(args[0]), _reader(args[1])
        return lambda node: {key(k): value(v) for k, v in _expect(node, dict, "a mapping").items()}
    if dataclasses.is_dataclass(kind):
        return functools.partial(_record, kind)
    simple: dict[Any, _Reader] = {str: _text, int: _number, bool: _truth}
    return simple[kind]


def from_data(kind: type[T], node: object) -> T:
    """Build a record from what `yamldoc.parse` gave. Raises `SchemaError`."""
    return typing.cast(T, _reader(kind)(node))
