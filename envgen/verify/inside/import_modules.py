"""Imports modules in order, in the Python that runs this file: import_modules.py EVENTS MODULES

MODULES is a file with a JSON list, in which an item with a colon is a name for `resolve_name.py`. EVENTS gets a line of
JSON before and after each, so that a crash shows where it happened. Its time of change advances whenever Python looks
for another module, which tells a slow import from a stuck one.
"""

import sys

del sys.path[0]

import faulthandler  # noqa: E402
import json  # noqa: E402
import os  # noqa: E402
import traceback  # noqa: E402

MYPY = False
if MYPY:
    from typing import Any, Dict, List, Optional


class ProgressFinder:
    """Finds nothing."""

    def __init__(self, events: str) -> None:
        self.events = events

    def find_spec(self, *arguments: "Any", **options: "Any") -> None:
        try:
            os.utime(self.events)
        except OSError:
            pass

    # For code that goes through `sys.meta_path` itself, with the older protocol.
    find_module = find_spec

    def invalidate_caches(self) -> None:
        pass


def causes(error: "Optional[BaseException]") -> "List[Dict[str, Any]]":
    """An exception, and then each that led to it."""
    found = []  # type: List[Dict[str, Any]]
    while error is not None and len(found) < 20:
        types = [kind.__module__ + "." + kind.__name__ for kind in type(error).__mro__]
        text = "".join(traceback.format_exception_only(type(error), error))
        if isinstance(error, ImportError) and str(error).startswith("No module named"):
            types.append("builtins.ModuleNotFoundError")  # Python 3.5 has no such class.
        found.append({"types": types, "text": text})
        error = error.__cause__ or error.__context__
    return found


def load_resolver() -> "Any":
    sys.path.insert(0, os.path.dirname(os.path.abspath(__file__)))
    before, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    try:
        return __import__("resolve_name")
    finally:
        sys.dont_write_bytecode = before
        del sys.path[0]


def attempt(module: str) -> "Dict[str, Any]":
    try:
        if ":" in module:
            load_resolver().resolve(module)
        else:
            __import__(module)
    except BaseException as error:
        own_frame = error.__traceback__
        lines = traceback.format_exception(type(error), error, own_frame and own_frame.tb_next)
        return {"traceback": "".join(lines), "causes": causes(error)}
    return {}


def make_crashes_quiet() -> None:
    """No core file, and on Windows no dialog to wait for."""
    if sys.platform == "win32":
        import ctypes

        ctypes.WinDLL("kernel32").SetErrorMode(0x8003)
    else:
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


def main() -> None:
    events, process = sys.argv[1], os.getpid()
    with open(sys.argv[2]) as listing:
        modules = json.load(listing)
    # Some modules parse the command line when they are imported.
    sys.argv = [""]
    make_crashes_quiet()
    output = os.dup(2)
    faulthandler.enable(output)
    output_path = os.path.join(os.path.dirname(events), "output")

    def note(event: "Dict[str, Any]") -> None:
        if os.getpid() != process:  # A module has forked, and this is the copy.
            os._exit(0)
        with open(events, "a") as file:
            file.write(json.dumps(dict(event, offset=os.path.getsize(output_path))) + "\n")

    finders = sys.meta_path  # type: List[Any]
    finders.insert(0, ProgressFinder(events))
    for module in modules:
        note({"starts": module})
        note(dict(attempt(module), ends=module))
    # Threads that a module has left running would keep Python from ending.
    os._exit(0)


if __name__ == "__main__":
    main()
