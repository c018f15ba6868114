"""Finds nvcc, g++ and NVIDIA's libraries, in wheels first and then in a CUDA toolkit."""

from __future__ import annotations

import os
import shutil
import sys
from pathlib import Path

from tiledoc.model.packages import how_to_install, on_cuda_12, toolkit_programs, versions


def wheel_folders(name: str) -> list[Path]:
    """Return the folders called ``bin``, ``include`` or ``lib`` in NVIDIA's wheels."""
    return [found for entry in sys.path for found in sorted(Path(entry).glob(f"nvidia/*/{name}"))]


def find_nvcc() -> Path | None:
    folders = [*map(str, wheel_folders("bin")), os.environ.get("PATH", ""), str(toolkit_programs())]
    found = shutil.which("nvcc", path=os.pathsep.join(folders))
    return Path(found).resolve() if found else None


def find_library(name: str) -> Path | None:
    """Find one of NVIDIA's shared libraries. In a wheel, its name always has a version."""
    nvcc = find_nvcc()
    folders = [*wheel_folders("lib"), *([nvcc.parents[1] / "lib64"] if nvcc else [])]
    for folder in folders:
        for path in sorted(folder.glob("lib*.so*")):
            if path.name.lower().startswith(f"lib{name.lower()}.so"):
                return path
    return None


def missing() -> str:
    if sys.platform != "linux":
        return f"Linux, and {how_to_install('nvcc')}"
    if not find_nvcc():
        # NVIDIA's wheels have nvcc itself only from CUDA 13 on.
        return "nvcc, from a CUDA 12 toolkit" if on_cuda_12() else how_to_install("nvcc")
    return "" if shutil.which("g++") else "g++, from the system's packages (apt install g++)"


def identity() -> list[str]:
    """Return text that changes when either compiler, or a library of NVIDIA's, does."""
    programs = [Path(found).resolve() for found in (find_nvcc(), shutil.which("g++")) if found]
    return [*versions("nvidia-"), *(f"{path} {path.stat().st_size}" for path in programs)]
