"""Variables whose values name the project's root or the environment's prefix."""

from __future__ import annotations

import string
from collections.abc import Mapping
from pathlib import PurePath

from envgen.errors import InputError

ROOT, PREFIX = "ENVGEN_PROJECT_ROOT", "CONDA_PREFIX"


class Expandable(str):
    """A value that was written under `expand`."""


def checked_expandable(text: str) -> str:
    hint = f"use `${{{ROOT}}}`, `${{{PREFIX}}}`, or `$$` for a dollar sign"
    try:
        string.Template(text).substitute({ROOT: "", PREFIX: ""})
    except KeyError as error:
        raise InputError(f"`${error.args[0]}` cannot be expanded", hint) from None
    except ValueError:
        raise InputError("a `$` under `expand` names nothing", hint) from None
    return text


def expanded(variables: Mapping[str, str], root: PurePath, prefix: PurePath) -> dict[str, str]:
    return {name: string.Template(text).substitute({ROOT: root, PREFIX: prefix}) for name, text in variables.items()}


def split(variables: Mapping[str, str]) -> tuple[dict[str, str], dict[str, str]]:
    """Those that are taken as written, and those that are expanded."""
    expandable = {name: str(text) for name, text in variables.items() if isinstance(text, Expandable)}
    return {name: text for name, text in variables.items() if name not in expandable}, expandable
