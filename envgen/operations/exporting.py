"""Writes a lock in another format."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from envgen.context import Context
from envgen.errors import InputError
from envgen.exporters.export import Export
from envgen.exporters.table import PathFormat, TextFormat, load_format
from envgen.files import display_path, write_text
from envgen.lock import generated
from envgen.operations.freshness import warn_of_recipe_changes
from envgen.operations.lock_files import platform_of, read_lock
from envgen.operations.names import lock_name
from envgen.project import LOCK_FILE, Project
from envgen.results import ExportResult


@dataclass(frozen=True)
class ExportOptions:
    format: str
    # None or `-`: return the text, and write nothing.
    output: Path | None
    platform: str | None = None
    groups: tuple[str, ...] = ()
    base_image: str = ""


def _check_output(project: Project, output: Path, *, may_be_folder: bool) -> None:
    own = [
        project.lock_dir(name) / each
        for name in project.locks()
        for each in (LOCK_FILE, *generated.present_in(project.lock_dir(name)))
    ]
    if output.resolve() in {path.resolve() for path in (*own, *project.root.glob("recipes/*"))}:
        raise InputError(f"{display_path(output)} is one of the project's own files", "choose another path")
    if output.is_dir() and not may_be_folder:
        raise InputError(f"{display_path(output)} is a folder", "give the name of the file to write")


def export(context: Context, name: str | None, options: ExportOptions) -> ExportResult:
    form = load_format(options.format)
    output = None if options.output == Path("-") else options.output
    name = lock_name(context.project, name)
    lock = read_lock(context, name)
    warn_of_recipe_changes(context, name)
    platform = platform_of(lock, options.platform)
    is_for_all = isinstance(form, TextFormat) and form.all_platforms and not options.platform
    platforms = tuple(lock.platforms) if is_for_all else (platform,)
    request = Export(name, lock, context, platform, platforms, options.groups, options.base_image)
    if output:
        _check_output(context.project, output, may_be_folder=isinstance(form, PathFormat) and form.is_folder)
    if isinstance(form, TextFormat):
        text = form.render(request, output or Path("-"))
        if output:
            write_text(output, text)
        return ExportResult(platforms, text)
    if not output:
        raise InputError(f"`{options.format}` is not text, so it needs a path", "say where to write it")
    form.write(request, output)
    return ExportResult(platforms, None)
