"""Assembles PTX into a cubin, with nvJitLink."""

from __future__ import annotations

import re
from collections.abc import Sequence

from cuda.bindings import nvjitlink

from tiledoc.model.binary import Binary, Compiled, Problem
from tiledoc.model.translation_unit import Unit
from tiledoc.ptx.entries import assembler_errors, read_entries
from tiledoc.support import child


def compile_unit(unit: Unit) -> Compiled:
    kernel = unit.kernel
    compiled = assemble(kernel.name, kernel.source.text, unit.target, kernel.options)
    if compiled.binary:
        child.offer_reuse()
    return compiled


def assemble(name: str, ptx: str, target: str, flags: Sequence[str] = ()) -> Compiled:
    # ptxas takes only ASCII, even in comments.
    text = re.sub(r"[^\x00-\x7f]", "?", ptx).encode() + b"\n"
    options = [
        f"-arch={target}",
        "-no-cache",
        "-lineinfo",
        "-verbose",
        "-Xptxas=-v",
        *flags,
    ]
    try:
        linker = nvjitlink.create(len(options), options)
    except nvjitlink.nvJitLinkError:
        refused = " ".join([target, *flags])
        return Compiled(None, (Problem(f"nvJitLink does not accept: {refused}"),))
    try:
        nvjitlink.add_data(linker, nvjitlink.InputType.PTX, text, len(text), f"{name}.ptx")
        nvjitlink.complete(linker)
    except nvjitlink.nvJitLinkError as error:
        log = fetch(linker, "error_log").decode(errors="replace").strip("\0\n")
        return Compiled(None, tuple(assembler_errors(log)) or (Problem(log or str(error)),))
    log = fetch(linker, "info_log").decode(errors="replace")
    binary = Binary(
        kernel=name,
        target=target,
        cubin=fetch(linker, "linked_cubin"),
        ptx=ptx,
        entries=read_entries(ptx, log),
        toolchain="nvJitLink {}.{}".format(*nvjitlink.version()),
        file="",
    )
    return Compiled(binary)


def fetch(linker: int, what: str) -> bytes:
    buffer = bytearray(getattr(nvjitlink, f"get_{what}_size")(linker) or 1)
    getattr(nvjitlink, f"get_{what}")(linker, buffer)
    return bytes(buffer)
