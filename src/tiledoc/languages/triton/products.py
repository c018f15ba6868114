"""Turns what Triton's compiler gives, code or an error, into tiledoc's values."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from pathlib import Path, PurePath
from typing import Any

import triton
from triton.compiler.errors import CompilationError

from tiledoc.languages.cubin import entries_of
from tiledoc.languages.python.module import brief, causes
from tiledoc.model.binary import Binary, Stage
from tiledoc.ptx.entries import read_entries
from tiledoc.ptx.reader import read

_ALIAS = re.compile(r"^(#loc\d*) = (.*)\n", re.MULTILINE)
_PLACE = re.compile(r'"([^"]*)":(\d+):\d+|(#loc\d*)')
#: A location with brackets nested up to three deep, as in ``loc("x"(callsite(#loc1 at #loc2)))``.
_LOCATION = re.compile(r" loc\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)")


def binary_of(compiled: Any) -> Binary:
    """Make a binary of one specialisation of a function. It belongs to no kernel yet."""
    file = PurePath(compiled.src.fn.fn.__code__.co_filename).name
    ptx, cubin = compiled.asm["ptx"], compiled.asm["cubin"]
    (declared,), (entry,) = read_entries(ptx, ""), entries_of(cubin)
    return Binary(
        kernel="",
        target=read(ptx).target,
        cubin=cubin,
        ptx=_led_to_callers(ptx, file),
        entries=(entry._replace(name=compiled.src.fn.__name__, params=declared.params),),
        toolchain=f"Triton {triton.__version__}",
        file=file,
        stages=(_stage(compiled.asm["ttgir"], file),),
        launches_itself=True,
        variant=_variant(compiled),
    )


def _variant(compiled: Any) -> str:
    """Label a specialisation, as in ``scale, *fp32, BLOCK=128, num_warps=4``."""
    source = compiled.src
    constants = {path[0]: value for path, value in source.constants.items() if not path[1:]}
    stated = {p.name: constants.get(p.num) for p in source.fn.params if p.is_constexpr}
    stated.setdefault("num_warps", compiled.metadata.num_warps)
    if not source.fn.is_gluon():  # Gluon's compiler adds no pipeline.
        stated.setdefault("num_stages", compiled.metadata.num_stages)
    pointers = dict.fromkeys(t for t in source.signature.values() if str(t).startswith("*"))
    values = (f"{name}={brief(value)}" for name, value in stated.items())
    return ", ".join([source.fn.__name__, *pointers, *values])


def _led_to_callers(ptx: str, file: str) -> str:
    """Code from another file, such as that of ``tl.sum``, gets the line that calls it.

    Triton's PTX names an inlined function's callers only in a comment after its ``.loc``.
    """
    number = next((n for n, path in read(ptx).files.items() if PurePath(path).name == file), "")
    inlined = rf"\.loc\s+(?!{number} )[\d ]+//.*?@\[ (?:\S*/)?{re.escape(file)}:(\d+):(\d+).*"
    return re.sub(inlined, rf".loc\t{number} \1 \2", ptx) if number else ptx


def _stage(ttgir: str, file: str) -> Stage:
    """Remove the locations from TTGIR, and keep them as the origin of each line."""
    aliases = dict(_ALIAS.findall(ttgir))

    def lines_in(location: str) -> Iterator[int]:
        for path, line, alias in _PLACE.findall(location):
            if alias:
                yield from lines_in(aliases[alias])
            elif PurePath(path).name == file:
                yield int(line)

    lines = _ALIAS.sub("", ttgir).split("\n")
    origins = (next(lines_in("".join(_LOCATION.findall(line)[-1:])), 0) for line in lines)
    return Stage("ttgir", "\n".join(_LOCATION.sub("", line) for line in lines), tuple(origins))


def compile_error(error: BaseException, text: str) -> tuple[str, int] | None:
    """Return Triton's error, and its line in a module's text, or 0 if it is not in that text.

    Triton wraps the error once for each call that leads to it, and counts lines from each ``def``.
    """
    chain = causes(error)
    located = [each for each in chain if isinstance(each, CompilationError)]
    if not located:
        return None
    last: Any = chain[-1]
    message = last.error_message if last in located else f"{type(last).__name__}: {last}"
    lines = [line.strip() for line in text.split("\n")]
    for each in reversed(located):
        wanted = [line.strip() for line in (each.src or "").rstrip().split("\n")]
        for start in range(len(lines)) if each.src else ():
            if lines[start : start + len(wanted)] == wanted:
                return message or type(last).__name__, start + getattr(each.node, "lineno", 1)
    return message or type(last).__name__, 0


def use_own_cache() -> None:
    """Make Triton compile afresh into the working folder, ignoring this machine's cache."""
    os.environ["TRITON_CACHE_DIR"] = str(Path(".triton").absolute())
    for name in ("CACHE_MANAGER", "KERNEL_OVERRIDE", "DISABLE_LINE_INFO", "INTERPRET"):
        os.environ.pop(f"TRITON_{name}", None)
