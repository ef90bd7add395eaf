"""The records of `pypi_names.yml`."""

from __future__ import annotations

import functools
from dataclasses import dataclass
from pathlib import Path

from packaging.utils import canonicalize_name

from envgen.formats import records


@dataclass(frozen=True)
class PypiNames:
    not_python: tuple[str, ...]
    renamed: dict[str, str]

    def of(self, conda_name: str) -> str:
        return self.renamed.get(conda_name) or canonicalize_name(conda_name)

    def are_same(self, conda_name: str, pip_name: str) -> bool:
        return self.of(conda_name) == pip_name and conda_name not in self.not_python


@functools.cache
def pypi_names() -> PypiNames:
    return records.load_data_file(PypiNames, Path(__file__).with_name("pypi_names.yml"))
