"""Parses Python of any age. A statement that today's Python refuses is left out, and the rest is kept."""

from __future__ import annotations

import ast
import contextlib
import functools
import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass

from parso.python.tokenize import tokenize
from parso.utils import PythonVersionInfo

# Each is looked for in a refused statement, with its strings emptied and a space between its tokens.
_PYTHON_2 = re.compile(
    r"""(^|[:;] )(print|exec) [\w"`{]|^except [^(]+ , \w+ :|^except \(.*\) , |(^|: )raise [\w. ]+ , |`|< >"""
    r"""|\b0 ?\d+\b|\d L\b|\bur "|\blambda \(|^def \w+ \( (.* , )?\("""
)
_ASYNC_AS_NAME = re.compile(r"\basync [=,)]|\. async\b")
_STAND_INS = {"elif": "elif 1:", "except": "except Exception:", "else": "else:", "try": "try:", "finally": "finally:"}
_BEFORE = {"elif": "if 1: pass\n", "else": "if 1: pass\n", "except": "try: pass\n", "finally": "try: pass\n"}
# What has another spelling in Python 3.
_RESPELLINGS = (
    (re.compile(r" <> "), " != "),
    (re.compile(r"(?<=[\s(,=])0(?=[0-7]+\b(?!\.))"), "0o"),
    (re.compile(r"(?<=\d)L\b"), ""),
    (re.compile(r"""\bur(?=["'])"""), "r"),
    (re.compile(r"^(\s*except\s+(?:[\w.]+|\([^()]*\)))\s*,"), r"\1 as "),
    (re.compile(r"^(\s*raise\s+[\w.]+)\s*,(.*)$"), r"\1(\2)"),
)
_LAYOUT = ("INDENT", "DEDENT", "ERROR_DEDENT")
# An unindented import, which backslashes or brackets may continue over several lines.
_IMPORT = re.compile(r"(?m)^(?:import|from) (?:[^\n(#\\]|\\\n)*(?:\((?:[^()#]|#.*\n)*\))?.*")
_TOP_LEVEL_NAME = re.compile(r"(?m)^(?:(?:async +)?def +|class +|(?=\w+ *[:=]))(\w+)")


@dataclass(frozen=True)
class Parsed:
    tree: ast.Module
    # The first line that only Python 2 accepts, and the first with `async` as a name, which 3.7 forbade. Else 0.
    python2_line: int = 0
    async_line: int = 0
    # The first line of a statement that was left out for any other reason. Else 0.
    broken_line: int = 0


@dataclass(frozen=True)
class _Statement:
    first: int
    last: int
    tokens: tuple[str, ...]


def _tree(text: str) -> ast.Module | None:
    with warnings.catch_warnings(), contextlib.suppress(SyntaxError, ValueError, RecursionError, MemoryError):
        warnings.simplefilter("ignore")
        return ast.parse(text)
    return None


def _statements(text: str) -> Iterator[_Statement]:
    first = 0
    tokens: list[str] = []
    for token in tokenize(text, version_info=PythonVersionInfo(3, 6)):
        kind = token.type.name
        if kind in ("NEWLINE", "ENDMARKER"):
            if tokens:
                yield _Statement(first, token.start_pos[0], tuple(tokens))
            tokens = []
        elif kind not in _LAYOUT:
            first = first if tokens else token.start_pos[0]
            tokens.append('""' if "STRING" in kind else token.string)


def _is_accepted(source: str, statement: _Statement) -> bool:
    """Whether it parses once it has the clauses that it cannot stand without."""
    word = statement.tokens[0]
    body = "\n pass" if statement.tokens[-1] == ":" else ""
    after = {"try": "\nfinally: pass", "@": "\ndef f(): pass"}.get(word, "")
    return _tree(_BEFORE.get(word, "") + source.lstrip() + body + after) is not None


def _stand_in(statement: _Statement) -> str:
    word, opens_block = statement.tokens[0], statement.tokens[-1] == ":"
    if word in _STAND_INS:
        return _STAND_INS[word] + ("" if opens_block else " pass")
    return "if 1:" if opens_block else "" if word == "@" else "pass"


def _respelled(source: str) -> str:
    for pattern, replacement in _RESPELLINGS:
        source = pattern.sub(replacement, source)
    return source


@functools.lru_cache(maxsize=10_000)
def _is_import(source: str) -> bool:
    return _tree(source) is not None


def only_imports(text: str) -> ast.Module:
    """The unindented imports, with their line numbers. Far quicker than `parse`."""
    parts, end = [], 0
    for found in _IMPORT.finditer(text):
        if _is_import(found[0]):
            parts += ["\n" * text.count("\n", end, found.start()), found[0]]
            end = found.end()
    return _tree("".join(parts)) or ast.Module([], [])


def top_level_names(text: str) -> set[str]:
    """What unindented lines seem to define or assign to. Far quicker than `parse`."""
    return set(_TOP_LEVEL_NAME.findall(text))


def parse(text: str) -> Parsed:
    if tree := _tree(text):
        return Parsed(tree)
    # Python 2 let tabs and spaces be mixed.
    lines = text.expandtabs(8).split("\n")
    python2_line = async_line = broken_line = 0
    for statement in _statements("\n".join(lines)):
        span = slice(statement.first - 1, statement.last)
        if not lines[span] or _is_accepted("\n".join(lines[span]), statement):
            continue
        words = " ".join(statement.tokens)
        python2_line = python2_line or (statement.first if _PYTHON_2.search(words) else 0)
        async_line = async_line or (statement.first if _ASYNC_AS_NAME.search(words) else 0)
        if _is_accepted(respelled := _respelled("\n".join(lines[span])), statement):
            lines[span] = respelled.split("\n")
            continue
        if not (_PYTHON_2.search(words) or _ASYNC_AS_NAME.search(words)):
            broken_line = broken_line or statement.first
        start, *rest = lines[span]
        lines[span] = [" " * (len(start) - len(start.lstrip())) + _stand_in(statement), *("" for _ in rest)]
    if tree := _tree("\n".join(lines)):
        return Parsed(tree, python2_line, async_line, broken_line)
    return Parsed(only_imports(text), python2_line, async_line, broken_line or 1)
