"""Imports modules in one process of an environment's Python, through `inside/import_modules.py`."""

from __future__ import annotations

import contextlib
import json
import os
import tempfile
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from envgen.install import launch, python_path
from envgen.local_context import LocalContext
from envgen.operating_system import LAYOUT, OS

_SCRIPT = Path(__file__).parent / "inside" / "import_modules.py"
_MOST_OUTPUT_BYTES = 200_000
# One module's import may take this many times the limit in all, even if it keeps loading others.
_LIMITS_IN_ALL = 10
# The limit for a side module, which may be a script that never ends. Stopping one fails nothing.
_SIDE_SECONDS = 10


@dataclass(frozen=True)
class Fault:
    """How one module failed. `messages` and `types` are those of the exception, and of each that led to it."""

    module: str
    ending: Literal["error", "crash", "timeout"]
    output: str
    messages: tuple[str, ...]
    types: frozenset[str] = frozenset()


class _Watch:
    def __init__(self, events: Path, limits: Sequence[float]) -> None:
        """`limits` has the seconds for each module."""
        self._events, self._limits, self._seconds = events, limits, limits[0]
        self._changed, self._size = 0, 0
        self._last_progress = self._module_start = time.monotonic()

    def is_stuck(self) -> bool:
        now = time.monotonic()
        with contextlib.suppress(OSError):
            found = self._events.stat()
            if found.st_size != self._size:
                self._size, self._module_start = found.st_size, now
                # Each module has two events.
                ended = self._events.read_bytes().count(b"\n") // 2
                self._seconds = self._limits[min(ended, len(self._limits) - 1)]
            if found.st_mtime_ns != self._changed:
                self._changed, self._last_progress = found.st_mtime_ns, now
        return now - self._last_progress > self._seconds or now - self._module_start > self._seconds * _LIMITS_IN_ALL


def _printed(output: Path, start: int, end: int) -> str:
    with output.open("rb") as file:
        start = file.seek(max(start, end - _MOST_OUTPUT_BYTES))
        return file.read(max(0, end - start)).decode("utf-8", "replace")


def _events(path: Path) -> list[dict[str, Any]]:
    """A last line that was cut short is left out."""
    return [json.loads(line) for line in path.read_text("utf-8").split("\n")[:-1]]


def _sudden_end(module: str, status: int | None, printed: str, seconds: float) -> Fault:
    if status is None:
        how = f"the import was stopped at the time limit of {seconds:g} seconds"
    elif crash := OS.describe_crash(status):
        how = f"Python {crash}"
    else:
        last_words = "".join(f": {line}" for line in printed.strip().splitlines()[-1:])
        how = f"Python exited with {status}{last_words}"
    return Fault(module, "timeout" if status is None else "crash", f"{printed}\n{how}\n".lstrip(), (how,))


class Importer:
    def __init__(self, context: LocalContext, prefix: Path, recipe_variables: Mapping[str, str]) -> None:
        self._context, self._python = context, prefix / LAYOUT.python
        self._seconds = context.settings.import_seconds
        self.env = launch.variables_in(context, prefix) | {"PYTHONDONTWRITEBYTECODE": "1", "PYTHONUNBUFFERED": "1"}
        self.env |= python_path.WITHOUT_FOLDERS
        # The caller's own settings would shadow the environment's packages, or turn their warnings into errors.
        if "PYTHONWARNINGS" not in recipe_variables:
            self.env.pop("PYTHONWARNINGS", None)
        if "PYTHONPATH" not in recipe_variables:
            callers = context.settings.environ.get("PYTHONPATH", "").split(os.pathsep)
            kept = [entry for entry in self.env.get("PYTHONPATH", "").split(os.pathsep) if entry not in callers]
            self.env["PYTHONPATH"] = os.pathsep.join(kept)

    def run(self, main: Sequence[str], side: Sequence[str] = ()) -> dict[str, Fault | None]:
        """Each module that was reached. It goes on after an exception, but a crash or a hang is the end."""
        modules = list(dict.fromkeys([*main, *side]))
        limits = dict.fromkeys(modules, min(self._seconds, _SIDE_SECONDS)) | dict.fromkeys(main, self._seconds)
        with tempfile.TemporaryDirectory(prefix="envgen-import-", ignore_cleanup_errors=True) as name:
            events, listing, output, empty = (Path(name, part) for part in ("events", "modules", "output", "work"))
            # Thousands of them do not fit on a command line.
            listing.write_text(json.dumps(modules), "ascii")
            events.touch()
            empty.mkdir()
            command: list[str | Path] = [self._python, _SCRIPT, events, listing]
            watch = _Watch(events, list(limits.values()))
            status = self._context.processes.supervise(command, watch.is_stuck, env=self.env, cwd=empty, output=output)
            found: dict[str, Fault | None] = {}
            current, start = modules[0], 0
            for event in _events(events):
                if "starts" in event:
                    current, start = event["starts"], event["offset"]
                elif "traceback" in event:
                    found[current] = Fault(
                        current,
                        "error",
                        _printed(output, start, event["offset"]) + event["traceback"],
                        tuple(cause["text"] for cause in event["causes"]),
                        frozenset(kind for cause in event["causes"] for kind in cause["types"]),
                    )
                else:
                    found[current] = None
            if not found.keys() >= set(modules):
                printed = _printed(output, start, output.stat().st_size)
                found[current] = _sudden_end(current, status, printed, limits[current])
        return found
