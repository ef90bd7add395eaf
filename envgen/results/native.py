"""What `build` and `flags` return."""

from __future__ import annotations

import shlex
from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class BuildResult:
    """`folder` holds the wheels, or the kit. `input_folders` hold the files that a kit's build reads."""

    name: str
    folder: Path
    wheels: tuple[Path, ...] = ()
    input_folders: tuple[Path, ...] = ()


@dataclass
class Flags:
    """What compiling against a framework takes, with the fields of `envgen flags`."""

    framework: str
    version: str
    root: str
    cxx: str
    cxx_standard: str
    cxx11_abi: str
    cxxflags: list[str]
    ldflags: list[str]
    cuda_home: str = ""
    nvcc: str = ""
    capabilities: list[str] = field(default_factory=list)
    archflags: list[str] = field(default_factory=list)
    nvccflags: list[str] = field(default_factory=list)
    cuda_ldflags: list[str] = field(default_factory=list)

    def _variables(self) -> dict[str, str]:
        """Each as words for a shell to read."""
        words = {
            name: value if isinstance(value, list) else [value] if value else [] for name, value in vars(self).items()
        }
        return {f"ENVGEN_{name.upper()}": shlex.join(value) for name, value in words.items()}

    def for_make(self) -> str:
        escaped = {name: value.replace("$", "$$").replace("#", r"\#") for name, value in self._variables().items()}
        return "".join(f"{name} := {value}\n" for name, value in escaped.items())

    def for_shell(self) -> str:
        """A list needs `eval` only where a path in it has to be quoted."""
        plain = {f"ENVGEN_{name.upper()}": value for name, value in vars(self).items() if isinstance(value, str)}
        return "".join(f"{name}={shlex.quote(value)}\n" for name, value in {**self._variables(), **plain}.items())
