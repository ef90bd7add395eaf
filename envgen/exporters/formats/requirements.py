"""The overlay as a hashed `requirements.txt`."""

from __future__ import annotations

from pathlib import Path

from envgen.exporters.export import Export, named
from envgen.exporters.table import TextFormat
from envgen.lock import generated, shadowing


def render(export: Export, path: Path) -> str:
    unhashed = [package for package in export.solution.pip if not package.sha256]
    export.cannot_carry(
        "the Conda half: install this over it with --no-deps; pip-sync would remove what Conda provides",
        named(unhashed, "any hashes, since pip has none for a folder or repository"),
        export.lost_activation(),
        export.lost_build_constraints(),
        export.lost_python_path(),
    )
    for warning in shadowing.of_requirements(export.lock.recipe, [export.solution], "this file"):
        export.context.report.warn(warning)
    return generated.requirements_txt(export.lock.recipe, export.solution)


FORMAT = TextFormat(render)
