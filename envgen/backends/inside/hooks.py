"""Calls a source tree's build backend (PEP 517, PEP 660). Run in the tree: hooks.py ACTION OUT BACKEND [PATH...]"""

import glob
import importlib
import json
import os
import subprocess
import sys

MYPY = False
if MYPY:
    from typing import Any


def load_backend(name: str) -> "Any":
    module, _, attributes = name.partition(":")
    backend = importlib.import_module(module)  # type: Any
    for attribute in filter(None, attributes.split(".")):
        backend = getattr(backend, attribute)
    return backend


def develop(backend: "Any", out: str) -> "Any":
    """An editable install from a setuptools that predates PEP 660: its metadata, and a folder to import from."""
    wheel = backend.build_wheel(out)
    if os.path.exists("setup.py"):
        subprocess.check_call([sys.executable, "setup.py", "build_ext", "--inplace"])
    found = sorted(glob.glob("*.egg-info")) + sorted(glob.glob("*/*.egg-info"))
    return {
        "wheel": wheel,
        "import_from": os.path.dirname(os.path.abspath(found[0])) if found else os.getcwd(),
    }


def call(backend: "Any", action: str, out: str) -> "Any":
    if action in ("requires-wheel", "requires-editable"):
        hook = getattr(backend, "get_requires_for_build_" + action.partition("-")[2], None)
        return (hook or getattr(backend, "get_requires_for_build_wheel", list))()
    if action == "metadata" and hasattr(backend, "prepare_metadata_for_build_wheel"):
        return {"folder": backend.prepare_metadata_for_build_wheel(out)}
    if action != "editable":
        return {"wheel": backend.build_wheel(out)}
    if hasattr(backend, "build_editable"):
        return {"wheel": backend.build_editable(out)}
    return develop(backend, out)


def main() -> None:
    action, out, backend = sys.argv[1:4]
    sys.path[:1] = [os.path.abspath(path) for path in sys.argv[4:]]
    answer = call(load_backend(backend), action, out)
    with open(os.path.join(out, "answer.json"), "w") as file:
        json.dump(answer, file)


if __name__ == "__main__":
    main()
