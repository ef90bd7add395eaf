"""A build folder for Docker."""

from __future__ import annotations

from pathlib import Path

from envgen.exporters import build_folder
from envgen.exporters.containers import PREFIX, base_image_of, docker_stage, lay_out
from envgen.exporters.export import Export
from envgen.exporters.table import PathFormat
from envgen.files import write_text
from envgen.install.activation import ENTRY


def write(export: Export, path: Path) -> None:
    base = base_image_of(export)
    with build_folder.writing(export.context, path) as folder:
        solution = lay_out(export, folder)
        variables = {"PATH": f"{PREFIX}/bin:$PATH", "CONDA_PREFIX": PREFIX}
        for name, place in solution.activation.search_paths.items():
            variables[name] = f"{PREFIX}/{place}${{{name}:+:${name}}}"
        variables |= {"NVIDIA_VISIBLE_DEVICES": "all", "NVIDIA_DRIVER_CAPABILITIES": "compute,utility"}
        lines = [
            *docker_stage(solution),
            "",
            f"FROM {base}",
            f"COPY --from=restore {PREFIX} {PREFIX}",
            *(f"ENV {name}={value}" for name, value in variables.items()),
            f'ENTRYPOINT ["{PREFIX}/{ENTRY}"]',
            'CMD ["python"]',
        ]
        write_text(folder / "Dockerfile", "\n".join(lines) + "\n")


FORMAT = PathFormat(write, is_folder=True)
