"""Which Python packages are installed, and how to ask for one that is not."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import chain
from pathlib import Path
from typing import Any

PACKAGE = Path(__file__).parents[1]
#: Where ``pyproject.toml`` is, if this code runs from its repository.
CHECKOUT = PACKAGE.parents[1]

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
    """Return the version of each package, by its name in lower case with hyphens.

    This reads only the names of folders, since `importlib.metadata` would slow every build.
    """
    folders = [folder for folder in map(Path, sys.path) if folder.is_dir()]
    # The first folder on the path is the one that Python imports from, so it is read last.
    names = (name for folder in reversed(folders) for name in os.listdir(folder))  # noqa: PTH208
    stems = (name.removesuffix(".dist-info") for name in names if name.endswith(".dist-info"))
    pairs = (stem.partition("-") for stem in stems)
    return {name.lower().replace("_", "-"): version for name, _, version in pairs}


def versions(*prefixes: str) -> list[str]:
    """List the installed packages that start with a prefix, as in ``nvidia-cuda-nvrtc 13.0.88``."""
    found = installed().items()
    return sorted(f"{name} {version}" for name, version in found if name.startswith(prefixes))


def extras_for(modules: Iterable[str]) -> list[str]:
    """Return the extras of tiledoc that provide any of these modules."""
    names = [f"{module}." for module in modules]
    return [e for own, e in _EXTRA_FOR.items() if any(n.startswith(f"{own}.") for n in names)]


def how_to_get(module: str) -> str:
    """Say what to install for a module that cannot be imported."""
    for extra in extras_for([module]):
        return f"install it with {how_to_install(extra)}"
    package = module.partition(".")[0]
    return f"install {package} on the machine that has the GPU, or put it in tiledoc_kernel_path"


@cache
def requirements() -> dict[str, list[str]]:
    """Return the packages that each of tiledoc's extras adds.

    Those that it always needs are under "".
    """
    if project := _checkout_project():
        stated = {"": project["dependencies"], **project["optional-dependencies"]}
    else:
        from importlib.metadata import requires

        stated = {}
        for line in requires("tiledoc") or ():
            match = re.fullmatch(r"""(.*?)(?:; *extra == ['"](.+)['"])?""", line)
            assert match
            stated.setdefault(match[2] or "", []).append(match[1])

    def expanded(extra: str) -> Iterator[str]:
        for line in stated[extra]:
            own = re.fullmatch(r"tiledoc\[(.+)\]", line)
            yield from chain(*map(expanded, own[1].split(","))) if own else [line]

    return {extra: list(dict.fromkeys(expanded(extra))) for extra in stated}


def _checkout_project() -> dict[str, Any] | None:
    """Read ``pyproject.toml``, as a checkout's installed metadata may be absent or outdated."""
    import tomllib

    path = CHECKOUT / "pyproject.toml"
    project = tomllib.loads(path.read_text("utf-8")).get("project", {}) if path.is_file() else {}
    return project if project.get("name") == "tiledoc" else None


def how_to_install(*extras: str) -> str:
    """Return the command that adds some of tiledoc's extras to this environment.

    It names the packages themselves, because the name "tiledoc" on PyPI is not ours.
    """
    wanted = dict.fromkeys(line for extra in extras for line in requirements().get(extra, ()))
    absent = [line for line in wanted if re.split(r"[^\w.-]", line)[0].lower() not in installed()]
    return "pip install " + " ".join(f'"{line}"' for line in absent or wanted)


def toolkit_programs() -> Path:
    """Return the folder in which a CUDA toolkit would have its programs."""
    home = os.environ.get("CUDA_HOME") or os.environ.get("CUDA_PATH") or "/usr/local/cuda"
    return Path(home, "bin")
