"""Which Python packages are installed, and how to ask for one that is not."""

from __future__ import annotations

import os
import re
import shutil
import sys
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import chain
from pathlib import Path
from typing import Any

PACKAGE = Path(__file__).parents[1]
#: Where ``pyproject.toml`` is, if this code runs from its repository.
CHECKOUT = PACKAGE.parents[1]

#: No extra can hold this package; ``pyproject.toml`` says why.
CUPTI_FOR_CUDA_12 = "pip install --no-deps cupti-python==12.8.0"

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


def version_of(package: str) -> str:
    """Return the version of what is installed under a module's own name, or ""."""
    return installed().get(package.lower().replace("_", "-"), "")


def release_of(package: str) -> str:
    """Return a package's version without the label of its build, such as ``+cu130``."""
    return version_of(package).partition("+")[0]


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
    return f"install {package} on the machine that executes runs, or put it in tiledoc_kernel_path"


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


def on_cuda_12() -> bool:
    """Whether this environment is for CUDA 12, which the packages of CUDA 13 would break."""
    return installed().get("cuda-bindings", "").startswith("12.")


def how_to_install(*extras: str) -> str:
    """Return the command that adds some of tiledoc's extras to this environment.

    It names the packages themselves, because the name "tiledoc" on PyPI is not ours.
    """
    known = requirements()
    fitting = [f"{e}-cu12" if on_cuda_12() and f"{e}-cu12" in known else e for e in extras]
    wanted = dict.fromkeys(line for extra in fitting for line in known.get(extra, ()))
    # That a package is installed does not mean that its extras are.
    absent = [line for line in wanted if "[" in line or not _is_met(line)]
    command = "pip install " + " ".join(f'"{line}"' for line in absent or wanted)
    return f"{command} && {CUPTI_FOR_CUDA_12}" if "gpu-cu12" in fitting else command


def too_old(name: str, version: str) -> str:
    """Say so if a package's version is below the one that our extras ask for, or return ""."""
    stated = "\n".join(chain(*requirements().values()))
    floors = re.findall(rf"(?m)^{re.escape(name)}(?![\w.-]).*>=([\d.]+)", stated)
    floor = min(floors, key=release, default="0")
    if release(version) >= release(floor):
        return ""
    return f"{name} {version} is installed, but tiledoc needs {floor} or later"


def release(version: str) -> list[int]:
    """Return the leading numbers of a version such as ``3.6.0+git1a2b``, for comparing."""
    return list(map(int, re.findall(r"\d+", re.split(r"[^\d.]", version)[0])))


def _is_met(requirement: str) -> bool:
    name = re.split(r"[^\w.-]", requirement)[0].lower()
    return name in installed() and not too_old(name, installed()[name])


def toolkit_programs() -> Path:
    """Return the folder in which a CUDA toolkit would have its programs."""
    home = os.environ.get("CUDA_HOME") or os.environ.get("CUDA_PATH") or "/usr/local/cuda"
    return Path(home, "bin")


def find_tool(name: str) -> str | None:
    """Find a program of the CUDA toolkit, on ``PATH`` or in the toolkit's own folder."""
    return shutil.which(name) or shutil.which(str(toolkit_programs() / name))
