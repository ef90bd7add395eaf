"""What a machine has: its GPUs and driver, C library, processor, disk, and its own CUDA."""

from __future__ import annotations

import contextlib
import functools
import os
import re
import shutil
from dataclasses import dataclass
from pathlib import Path

from envgen import process
from envgen.errors import EnvgenError
from envgen.model.lock import LINKS_DIR

_HOME_VARIABLES = ("CUDA_HOME", "CUDA_PATH", "CUDNN_ROOT", "NCCL_ROOT", "TENSORRT_ROOT")


@dataclass(frozen=True)
class Gpu:
    name: str
    capability: str


@dataclass(frozen=True)
class Host:
    """Empty or None means not known. `is_here` is false for a machine that was only described."""

    driver: str = ""
    gpus: tuple[Gpu, ...] = ()
    glibc: str = ""
    avx: bool | None = None
    free_bytes: int | None = None
    is_here: bool = False
    # Why an installed driver does not answer.
    driver_fault: str = ""


def _nvidia() -> Host:
    import pynvml

    try:
        pynvml.nvmlInit()
    except pynvml.NVMLError as error:
        absent = (pynvml.NVML_ERROR_LIBRARY_NOT_FOUND, pynvml.NVML_ERROR_DRIVER_NOT_LOADED)
        return Host(driver_fault="" if error.value in absent else str(error))
    try:
        handles = map(pynvml.nvmlDeviceGetHandleByIndex, range(pynvml.nvmlDeviceGetCount()))
        gpus = [
            Gpu(
                pynvml.nvmlDeviceGetName(each),
                "{}.{}".format(*pynvml.nvmlDeviceGetCudaComputeCapability(each)),
            )
            for each in handles
        ]
        return Host(pynvml.nvmlSystemGetDriverVersion(), tuple(dict.fromkeys(gpus)))
    except pynvml.NVMLError as error:
        return Host(driver_fault=str(error))
    finally:
        pynvml.nvmlShutdown()


def _has_avx() -> bool | None:
    with contextlib.suppress(OSError), open("/proc/cpuinfo") as lines:
        return next(("avx" in line.split() for line in lines if line.startswith("flags")), None)
    return None


def probe(folder: Path) -> Host:
    """This machine, with the free space where `folder` is or would be."""
    nvidia, glibc = _nvidia(), ""
    with contextlib.suppress(ValueError, OSError, AttributeError):
        glibc = (os.confstr("CS_GNU_LIBC_VERSION") or "").removeprefix("glibc ")
    free = shutil.disk_usage(next(each for each in (folder, *folder.parents) if each.exists())).free
    return Host(nvidia.driver, nvidia.gpus, glibc, _has_avx(), free, True, nvidia.driver_fault)


@functools.cache
def loader_cache() -> dict[str, str]:
    """Where the dynamic loader's own cache has each library."""
    try:
        listed = process.attempt([shutil.which("ldconfig") or "/sbin/ldconfig", "-p"]).stdout
    except EnvgenError:
        return {}
    return dict(reversed(re.findall(r"(?m)^\s*(\S+) \(libc6,[^)]*64[^)]*\) => (.+)$", listed)))


def cuda_homes(cuda: str) -> list[Path]:
    """Where the host may keep its CUDA, the likeliest for this version first."""
    named = [Path(os.environ[name]) for name in _HOME_VARIABLES if os.environ.get(name)]
    usual = [Path(f"/usr/local/cuda-{cuda}"), Path("/usr/local/cuda"), Path("/opt/cuda")]
    found = (*named, *usual, *sorted(Path("/usr/local").glob("cuda-*"), reverse=True))
    return list(dict.fromkeys(home for home in found if home.is_dir() and LINKS_DIR not in str(home)))


def find_library(soname: str, cuda: str) -> Path | None:
    folders = [Path(entry) for entry in os.environ.get("LD_LIBRARY_PATH", "").split(":") if entry]
    folders = [folder for folder in folders if LINKS_DIR not in str(folder)]
    folders += [home / part for home in cuda_homes(cuda) for part in ("lib64", "lib", "extras/CUPTI/lib64")]
    candidates = [*(folder / soname for folder in folders), Path(loader_cache().get(soname, ""))]
    return next((path for path in candidates if path.is_file()), None)


def toolkits(cuda: str) -> dict[str, Path]:
    """The host's toolkits that have a compiler, under the version that their nvcc reports."""
    on_path = [Path(found).resolve().parent.parent for found in filter(None, [shutil.which("nvcc")])]
    found: dict[str, Path] = {}
    for home in (*cuda_homes(cuda), *on_path):
        if version := nvcc_version(home / "bin/nvcc"):
            found.setdefault(version, home)
    return found


def nvcc_version(nvcc: Path) -> str:
    said = process.attempt([nvcc, "--version"]).stdout if os.access(nvcc, os.X_OK) else ""
    return found[1] if (found := re.search(r"release (\d+\.\d+)", said)) else ""
