"""Links the cubin of a kernel that was compiled with ``-rdc=true``, so that it can be loaded."""

from __future__ import annotations

import re

from cuda.bindings import nvjitlink

from tiledoc.compile.ptx_entries import demangle
from tiledoc.languages.cuda.whole.linking import first_use
from tiledoc.languages.cuda.whole.toolkit import wheel_folders
from tiledoc.languages.ptx.assembler import fetch
from tiledoc.model.binary import Problem
from tiledoc.model.translation_unit import Unit


def link(cubin: bytes, unit: Unit) -> bytes | Problem:
    linker = nvjitlink.create(1, [f"-arch={unit.target}"])
    try:
        nvjitlink.add_data(linker, nvjitlink.InputType.CUBIN, cubin, len(cubin), unit.kernel.name)
        for runtime in (folder / "libcudadevrt.a" for folder in wheel_folders("lib")):
            if runtime.exists() and b"cudaCDP" in cubin:  # It launches kernels itself.
                nvjitlink.add_file(linker, nvjitlink.InputType.LIBRARY, str(runtime))
        nvjitlink.complete(linker)
    except nvjitlink.nvJitLinkError as error:
        log = fetch(linker, "error_log").decode(errors="replace").strip("\0\n")
        if undefined := re.search(r"Undefined reference to '(\w+)'", log):
            symbol = demangle(undefined[1])
            return Problem(f"{symbol} is used but not defined", first_use(symbol, unit.kernel))
        return Problem(log or str(error))
    return fetch(linker, "linked_cubin")
