"""Which Python packages are installed, and how to ask for one that is not."""

from __future__ import annotations

import os
import sys
from functools import cache
from pathlib import Path

#: The extra of tiledoc that provides each optional module.
_EXTRA_FOR = {
    "torch": "torch",
    "triton": "triton",
    "cutlass": "cutedsl",
    "cuda.tile": "cutile",
    "tvm_tirx": "tirx",
}


@cache
def installed() -> dict[str, str]:
    """The version of each package, by its name in lower case with hyphens.

    This reads only the names of folders, since `importlib.metadata` would slow every build.
    """
    folders = [folder for folder in map(Path, sys.path) if folder.is_dir()]
    # The first folder on the path is the one that Python imports from, so it is read last.
    names = (name for folder in reversed(folders) for name in os.listdir(folder))  # noqa: PTH208
    stems = (name.removesuffix(".dist-info") for name in names if name.endswith(".dist-info"))
    pairs = (stem.partition("-") for stem in stems)
    return {name.lower().replace("_", "-"): version for name, _, version in pairs}


def versions(*prefixes: str) -> list[str]:
    """Each installed package whose name starts with a prefix, as ``nvidia-cuda-nvrtc 13.0.88``."""
    found = installed().items()
    return sorted(f"{name} {version}" for name, version in found if name.startswith(prefixes))


def how_to_get(module: str) -> str:
    """What to do about a module that cannot be imported."""
    for name, extra in _EXTRA_FOR.items():
        if f"{module}.".startswith(f"{name}."):
            return f"install it with {how_to_install(extra)}"
    package = module.partition(".")[0]
    return f"install {package} on the machine that has the GPU, or put it in tiledoc_kernel_path"


def how_to_install(*extras: str) -> str:
    """The command that adds some of tiledoc's extras."""
    return f'pip install "tiledoc[{",".join(dict.fromkeys(extras))}]"'
