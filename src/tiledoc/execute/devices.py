"""Finds this machine's GPUs, without loading the driver into the build's own process."""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Collection, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from tiledoc.execute.errors import NoGPUError
from tiledoc.model.arch import CPU
from tiledoc.model.packages import how_to_install
from tiledoc.model.run import Run
from tiledoc.support.cache import Cache

__all__ = ["Gpu", "NoGPUError", "available", "by_arch", "find_gpus"]


class Gpu(NamedTuple):
    """A device that executes runs. The CPU is one too, and sees no GPU."""

    name: str
    arch: str
    #: The value of ``CUDA_VISIBLE_DEVICES`` that selects this GPU.
    selector: str


def find_gpus(cache: Cache | None = None) -> list[Gpu]:
    """Return the GPUs that can execute runs. If there are none, raise `NoGPUError` to say why."""
    nodes = sorted(map(str, [*Path("/dev").glob("nvidia*"), *Path("/dev").glob("dxg")]))
    if not nodes:
        raise NoGPUError("this machine has no NVIDIA GPU (or is not Linux)")
    for module in ("cupy", "cuda", "ml_dtypes"):
        if not find_spec(module):
            problem = f"{module} is not installed: {how_to_install('gpu')}"
            raise NoGPUError(problem, present=True)

    # Starting the driver takes longer than a whole build with no change, so the answer is kept
    # until the machine restarts or shows other devices, or numbers them in another order.
    boot = Path("/proc/sys/kernel/random/boot_id").read_text()
    key = [boot, *map(os.environ.get, ("CUDA_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER")), *nodes]
    return cache.remember(_probe, "gpus", repr(key)) if cache else _probe()


def available(
    runs: Collection[Run], cache: Cache | None = None
) -> tuple[list[Gpu], NoGPUError | None]:
    """Return the devices for these runs, and the reason if a kind that they need is not there."""
    found, absence = [], None
    for on_cpu in sorted({run.on_cpu for run in runs}, reverse=True):
        try:
            found += [_find_cpu()] if on_cpu else find_gpus(cache)
        except NoGPUError as error:
            absence = absence or error
    return found, absence


def _find_cpu() -> Gpu:
    if sys.platform != "linux":
        raise NoGPUError("runs execute only on Linux")
    if not find_spec("numpy"):
        raise NoGPUError(f"NumPy is not installed: {how_to_install('cpu')}", present=True)
    return Gpu("CPU", CPU, selector="")


def by_arch(gpus: Sequence[Gpu]) -> dict[str, list[Gpu]]:
    return {gpu.arch: [other for other in gpus if other.arch == gpu.arch] for gpu in gpus}


def _probe() -> list[Gpu]:
    import subprocess

    command = [sys.executable, "-I", "-S", str(Path(__file__).with_name("probe.py"))]
    try:
        answer = subprocess.run(command, capture_output=True, text=True, timeout=120, check=False)
    except subprocess.TimeoutExpired:
        raise NoGPUError("the NVIDIA driver does not answer", present=True) from None
    if answer.returncode:
        raise NoGPUError(answer.stderr.strip(), present=True)
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    return [
        Gpu(name, arch, visible.split(",")[index].strip() if visible else str(index))
        for index, (name, arch) in enumerate(json.loads(answer.stdout))
    ]
