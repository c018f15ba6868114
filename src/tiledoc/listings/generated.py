"""Listings: what a kernel compiles to, less the compilers' bookkeeping, and each line's origin."""

from __future__ import annotations

import re
from collections.abc import Iterable
from pathlib import PurePath
from typing import NamedTuple

from tiledoc import languages
from tiledoc.instructions.ptx_text import instructions, kernel_lines, mask_comments
from tiledoc.model.binary import Binary
from tiledoc.model.kernel import Kernel

_PTX_DEBUG = re.compile(r"^[ \t]*\.(?:loc|file)\b.*|\.section\s+\.debug\w*\s*\{[^}]*\}", re.M)
_SASS_PLACE = re.compile(r'\s*//## File "(.*?)", line (\d+)')
_SASS_INSTRUCTION = re.compile(r"\s*/\*([0-9a-f]{4,})\*/\s*(.*?)\s*;")
#: What nvdisasm calls the PTX that a cubin was assembled from.
_PTX_FILE = ".nv_debug_ptx_txt"


class Line(NamedTuple):
    text: str
    #: Lines of the kernel: the statement, then each call that inlined it.
    origins: tuple[int, ...] = ()


def stage_lines(binary: Binary, name: str) -> list[Line]:
    """Code that the compiler made on its way to PTX."""
    return _tidy(
        Line(text, (origin,) if origin else ())
        for stage in binary.stages
        if stage.name == name
        for text, origin in zip(stage.text.split("\n"), stage.origins, strict=True)
    )


def ptx_lines(binary: Binary) -> list[Line]:
    origins = {found.line: kernel_lines(found, binary) for found in instructions(binary.ptx)}
    code = _PTX_DEBUG.sub(lambda match: "\n" * match[0].count("\n"), mask_comments(binary.ptx))
    lines: list[Line] = []
    unfinished: tuple[int, ...] = ()
    for number, text in enumerate(code.split("\n"), 1):
        if words := " ".join(text.split()):
            if ".entry" in words or ".func" in words:
                lines.append(Line(""))
            lines.append(Line("  " * text[0].isspace() + words, origins.get(number, unfinished)))
            unfinished = () if ";" in words else lines[-1].origins
    return _tidy(lines)


def sass_lines(binary: Binary, disassembly: str) -> list[Line]:
    from_ptx = not binary.file
    names = {entry.symbol: entry.name for entry in binary.entries}
    lines: list[Line] = []
    places: list[tuple[str, int]] = []
    origins: tuple[int, ...] = ()
    for text in disassembly.split("\n"):
        if place := _SASS_PLACE.match(text):
            if place[1].startswith(_PTX_FILE) == from_ptx:
                places.append((PurePath(place[1]).name, int(place[2])))
        elif instruction := _SASS_INSTRUCTION.match(text):
            if places:
                own = [line for file, line in places if from_ptx or file == binary.file]
                origins, places = binary.in_kernel(own), []
            lines.append(Line(f"/*{instruction[1]}*/ {instruction[2]};", origins))
        elif function := re.fullmatch(r"\.text\.(\S+):", text):
            _drop_padding(lines)
            lines += [Line(""), Line(f"// {names.get(function[1], function[1])}")]
            origins = ()
        elif re.fullmatch(r"[.$]\S+:", text):
            lines.append(Line(text))
    _drop_padding(lines)
    targets = set(re.findall(r"`\((\S+?)\)", disassembly))
    return _tidy(line for line in lines if line.text[-1:] != ":" or line.text[:-1] in targets)


def with_whole_statements(lines: list[Line], kernel: Kernel) -> list[Line]:
    """Compilers name one line of a statement; a reader may point at any."""
    syntax = languages.get(kernel.language).syntax(kernel.source)
    return [
        Line(shown, tuple(dict.fromkeys(n for line in origins for n in syntax.statement(line))))
        for shown, origins in lines
    ]


def _drop_padding(lines: list[Line]) -> None:
    """A function is padded with NOPs, which are never reached."""
    while lines and lines[-1].text.endswith((" NOP;", ":")):
        lines.pop()


def _tidy(lines: Iterable[Line]) -> list[Line]:
    """No blank line at either end, and none after another."""
    kept: list[Line] = []
    for text, origins in lines:
        if text.strip() or (kept and kept[-1].text):
            kept.append(Line(text.rstrip(), origins))
    return kept[:-1] if kept and not kept[-1].text else kept
