"""PTX to a cubin, with nvJitLink."""

from __future__ import annotations

import re

from cuda.bindings import nvjitlink

from tiledoc.compile.ptx_entries import read_entries
from tiledoc.languages.cuda.logs import assembler_errors
from tiledoc.model.binary import Binary, Compiled, Problem
from tiledoc.model.unit import Unit


def assemble(unit: Unit) -> Compiled:
    # ptxas takes only ASCII, even in comments.
    text = re.sub(r"[^\x00-\x7f]", "?", unit.text).encode() + b"\n"
    options = [
        f"-arch={unit.target}",
        "-no-cache",
        "-lineinfo",
        "-verbose",
        "-Xptxas=-v",
        *unit.options,
    ]
    try:
        linker = nvjitlink.create(len(options), options)
    except nvjitlink.nvJitLinkError:
        refused = " ".join([unit.target, *unit.options])
        return Compiled(None, (Problem(f"nvJitLink does not accept: {refused}"),))
    try:
        nvjitlink.add_data(linker, nvjitlink.InputType.PTX, text, len(text), unit.file_name)
        nvjitlink.complete(linker)
    except nvjitlink.nvJitLinkError as error:
        log = _fetch(linker, "error_log").decode(errors="replace").strip("\0\n")
        return Compiled(None, tuple(assembler_errors(log)) or (Problem(log or str(error)),))
    log = _fetch(linker, "info_log").decode(errors="replace")
    binary = Binary(
        kernel=unit.kernel,
        target=unit.target,
        cubin=_fetch(linker, "linked_cubin"),
        ptx=unit.text,
        entries=read_entries(unit.text, log),
        toolchain="nvJitLink {}.{}".format(*nvjitlink.version()),
        unit=unit.file_name,
    )
    return Compiled(binary)


def _fetch(linker: int, what: str) -> bytes:
    buffer = bytearray(getattr(nvjitlink, f"get_{what}_size")(linker) or 1)
    getattr(nvjitlink, f"get_{what}")(linker, buffer)
    return bytes(buffer)
