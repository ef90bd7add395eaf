"""Keeps secrets and this machine's paths out of what `fix` says of a failure, since that goes into the recipe."""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterable, Mapping
from pathlib import Path, PurePosixPath

from envgen.redaction import SECRET_NAME

_VALUE = r"""(?P<value>"[^"]*"|'[^']*'|[^\s'",;)]+)"""
# `DB_PASSWORD=x`, `'api_key': 'x'`, `--token x` and `Bearer x`, but not the prose of `unexpected token: x`.
_NAMED_SECRET = re.compile(
    rf"""(?P<name>{SECRET_NAME}(?:[\w-]{{0,40}}=|['"]: ?)"""
    rf"""|--[\w-]{{0,40}}{SECRET_NAME} |\bBearer |PASSWORD: ){_VALUE}""",
    re.IGNORECASE,
)
_SHORTEST_SECRET = 4
_SWITCH = re.compile(r"true|false|none|null", re.IGNORECASE)
_FOLDERS = re.compile(
    r"""
    (?<=['"])/[^'"\n:]*/(?=[^'"/\n]*['"])            # in quotes, where names may hold spaces
    | (?<=file://)/\S*/
    | (?<![\w/])~[a-z]\w*/(?:[^\s/'"()]+/)*          # a user's home
    | (?: (?<![\w:/.~])(?:~|\.\.)?                   # at the start of a word
        | (?P<option>(?<![\w/-])-[A-Za-z]+)          # -I/usr/include
        | (?<=:)(?!//[^/])                           # host:/srv and sqlite:////srv, but not https://host
      ) /+(?:[^\s/'"()]+/+)+
    """,
    re.VERBOSE,
)
_PLAIN_WORD = re.compile(r"[\w.+-]{1,40}")


def without_paths(text: str, *folders: Path) -> str:
    """With only the last part of each absolute path. `folders` are known ones, whose names may hold spaces."""
    for folder in (folder for folder in folders if folder != folder.parent):
        text = text.replace(f"{folder}/", "/folder/").replace(str(folder), folder.name)
    return _FOLDERS.sub(r"\g<option>", re.sub(r" \((?:/[^()]+|unknown location)\)", "", text))


def secret_values(variables: Iterable[Mapping[str, str]], commands: Iterable[str]) -> set[str]:
    """The values of variables and options that are named like secrets. A check may print any of them."""
    pairs = (pair for each in variables for pair in each.items())
    values = [value for name, value in pairs if re.search(SECRET_NAME, name, re.IGNORECASE)]
    values += [found["value"].strip("'\"") for command in commands for found in _NAMED_SECRET.finditer(command)]
    return {value for value in values if len(value) >= _SHORTEST_SECRET and not _SWITCH.fullmatch(value)}


def without_secrets(text: str, values: Iterable[str]) -> str:
    """Without these values as whole words, nor any other that follows the name of a secret."""
    for value in sorted(values, key=len, reverse=True):
        text = re.sub(rf"(?<!\w){re.escape(value)}(?!\w)", "***", text)
    return _NAMED_SECRET.sub(r"\g<name>***", text)


def command_label(command: str) -> str:
    """Its first program, with the script or module that follows. Any other word may be a secret."""
    try:
        words = shlex.split(command)
    except ValueError:
        words = command.split()[:1]
    while words and re.match(r"\w+=", words[0]):
        del words[0]
    names = [PurePosixPath(word).name for word in words[:3]]
    if not names or not _PLAIN_WORD.fullmatch(names[0]):
        return "the check"
    has_script = len(names) > 1 and _PLAIN_WORD.fullmatch(names[1]) and names[1].endswith((".py", ".sh"))
    has_module = len(names) > 2 and names[0].startswith("python") and names[1] == "-m"
    kept = names[: 3 if has_module else 2 if has_script else 1]
    return f"`{' '.join(kept)}{' ...' * (len(words) > len(kept))}`"
