"""The program's start. Loading the command line takes longer than all the rest of a `run` or an idle `restore`.

So where an environment's note says that all is in step (`shortcut.py`), these two are done here. Any other case, and
any doubt, is left to `cli`.
"""

from __future__ import annotations

import os
import sys

from envgen import shortcut

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NoReturn

_WITH_VALUE = {"-n": "name", "--name": "name", "-p": "prefix", "--prefix": "prefix"}
# Neither makes a difference where all is in step.
_RUN_FLAGS, _RESTORE_FLAGS = ("--sync", "--no-sync"), ("--offline",)


def _take_options(words: list[str], flags: tuple[str, ...], options: dict[str, str]) -> list[str]:
    """Moves the options at the start of the words into `options`, and returns the rest."""
    while words:
        flag, equals, value = words[0].partition("=")
        if words[0] in flags:
            words = words[1:]
        elif equals and flag in ("--name", "--prefix"):
            options[_WITH_VALUE[flag]], words = value, words[1:]
        elif words[0] in _WITH_VALUE and words[1:]:
            options[_WITH_VALUE[words[0]]], words = words[1], words[2:]
        else:
            break
    return words


def _nearest_project() -> str:
    """The first folder that might be the project. It is, if an environment has a note of it."""
    folder = os.getcwd()
    while not any(os.path.isdir(os.path.join(folder, name)) for name in ("recipes", "locks")):
        if folder == os.path.dirname(folder):
            break
        folder = os.path.dirname(folder)
    return folder


def _locks(root: str) -> list[str]:
    return [name for name in shortcut.names_in(f"{root}/locks") if os.path.lexists(f"{root}/locks/{name}/envgen.lock")]


def _is_name(root: str, word: str) -> bool:
    recipes = [os.path.splitext(name)[0] for name in shortcut.names_in(f"{root}/recipes")]
    return word in (*recipes, *_locks(root), *shortcut.names_in(f"{root}/.envgen"))


def _note(root: str, options: dict[str, str]) -> shortcut.Shortcut | None:
    names = [options["name"]] if "name" in options else _locks(root)
    if len(names) != 1 or any(value[:1] in ("", "-") for value in options.values()):
        return None
    prefix = options.get("prefix") or os.path.join(root, ".envgen", names[0])
    return shortcut.read(root, names[0], os.path.realpath(prefix))


def _restore(root: str, words: list[str]) -> None:
    """For `[OPTIONS] [NAME [OPTIONS]]`."""
    options: dict[str, str] = {}
    rest = _take_options(words, _RESTORE_FLAGS, options)
    if _take_options(rest[1:], _RESTORE_FLAGS, options) or "name" in options:
        return
    note = _note(root, options | {"name": rest[0]} if rest else options)
    if note and note.for_restore == note.state_for_restore() and not note.has_scratch_folders():
        shown = min(os.path.relpath(note.prefix), note.prefix, key=len)
        sys.stdout.write(f"{note.name} in {shown}: already up to date\n")
        sys.stdout.flush()
        os._exit(0)


def _start(note: shortcut.Shortcut, command: list[str], *, must_be_program: bool) -> None:
    if not note.launcher or any(name.startswith(("_ENVGEN_", "DYLD_")) for name in os.environ):
        from pathlib import Path  # noqa: PLC0415 - the usual case has no time for these

        from envgen.install import launch  # noqa: PLC0415
        from envgen.operating_system import OS  # noqa: PLC0415

        if not must_be_program or launch.is_program(os.environ, Path(note.prefix), command[0]):
            OS.replace_process(*launch.command_in(os.environ, Path(note.prefix), command))
    elif sys.platform != "win32":
        import signal  # noqa: PLC0415 - `restore` needs none

        env = {name: value for name, value in os.environ.items() if name not in ("PYTHONHOME", "VIRTUAL_ENV")}
        path = f"{note.prefix}/bin:{env.get('PATH') or os.defpath}"
        env.update(CONDA_PREFIX=note.prefix, CONDA_DEFAULT_ENV=os.path.basename(note.prefix), PATH=path)
        places = (os.path.join(folder, command[0]) for folder in path.split(":"))
        if not must_be_program or "/" in command[0] or any(map(_is_executable, places)):
            for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
                signal.signal(ignored_by_python, signal.SIG_DFL)
            os.execve(note.launcher[0], [*note.launcher, *command], env)


def _is_executable(path: str) -> bool:
    return os.path.isfile(path) and os.access(path, os.X_OK)


def _run(root: str, words: list[str]) -> None:
    """For `[OPTIONS] [NAME [OPTIONS]] [--] COMMAND...`, where it is clear which word starts the command."""
    options: dict[str, str] = {}
    command = _take_options(words, _RUN_FLAGS, options)
    if command and "name" not in options and _is_name(root, command[0]):
        name, command = command[0], _take_options(command[1:], _RUN_FLAGS, options)
        options["name"] = name
    has_separator = command[:1] == ["--"]
    command = command[1:] if has_separator else command
    could_be_name = not ("name" in options or has_separator)
    if not command or command[0].startswith("-"):
        return
    if could_be_name and ("prefix" in options or any(w == "--" or w.startswith(("-p", "--prefix")) for w in command)):
        return
    if note := _note(root, options):
        _start(note, command, must_be_program=could_be_name)


def _try_shortcut(words: list[str]) -> None:
    chosen, words = (words[1], words[2:]) if words[:1] == ["-C"] and words[2:] else (None, words)
    if words and (command := {"run": _run, "restore": _restore}.get(words[0])):
        command(_nearest_project() if chosen is None else os.path.realpath(chosen), words[1:])


def main() -> NoReturn:
    try:  # noqa: SIM105 - `contextlib` is slow to load
        _try_shortcut(sys.argv[1:])
    except Exception:
        pass  # `cli` meets the same error again, and words it.
    from envgen import cli  # noqa: PLC0415

    cli.main()


if __name__ == "__main__":
    main()
