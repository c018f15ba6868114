"""Makes listings of what a kernel compiles to, without the compilers' bookkeeping.

Each line of a listing knows which lines of the kernel it came from.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from pathlib import PurePath
from typing import NamedTuple

from tiledoc import languages
from tiledoc.languages.syntax import Syntax
from tiledoc.model.binary import HELPER, Binary
from tiledoc.model.kernel import Kernel
from tiledoc.model.phrases import gettext
from tiledoc.model.source import Source
from tiledoc.ptx.reader import blanked, read, spliced


class Line(NamedTuple):
    text: str
    #: Lines of the kernel: the statement, then each call that inlined it.
    origins: tuple[int, ...] = ()
    #: For an instruction: the symbol of its function, and where it stands. That is its address in
    #: SASS, and its line of the binary's text in PTX.
    symbol: str = ""
    position: int = 0
    #: The line of the binary's PTX that it is, or that it was assembled from.
    ptx_line: int = 0


def stage_lines(binary: Binary, name: str) -> list[Line]:
    """List code that the compiler made on its way to PTX."""
    return _tidy(
        Line(text, (origin,) if origin else ())
        for stage in binary.stages
        if stage.name == name
        for text, origin in zip(stage.text.split("\n"), stage.origins, strict=True)
    )


def ptx_lines(binary: Binary) -> list[Line]:
    module = read(binary.ptx)
    found = {instruction.line: instruction for instruction in module.instructions}
    hidden = [each for block in module.blocks for each in block.directives if each.is_for_debuggers]
    # Under NVRTC, libcu++ declares hundreds of variables that nothing uses.
    uses = Counter(re.findall(r"\b_Z\w*4cuda\w+", module.text))
    variables = (each for each in module.top.declarations if each.space == "global")
    hidden += [each.statement for each in variables if uses[each.name] == 1]
    code = spliced(module.text, blanked(module.text, hidden))
    lines: list[Line] = []
    unfinished = Line("")
    for number, text in enumerate(code.split("\n"), 1):
        if words := " ".join(text.split()):
            if ".entry" in words or ".func" in words:
                lines.append(Line(""))
            line = unfinished._replace(text=f"  {words}" if text[0].isspace() else words)
            if own := found.get(number):
                line = Line(line.text, own.kernel_lines(binary), own.function, number, number)
            lines.append(line)
            unfinished = Line("") if ";" in words else line._replace(symbol="", position=0)
    return _tidy(lines)


def sass_lines(binary: Binary) -> list[Line]:
    """List the SASS of a binary, which must have been disassembled."""
    names = {entry.symbol: entry.name for entry in binary.entries}
    lines: list[Line] = []
    for routine in binary.sass:
        for symbol, code in routine.parts():
            title = names.get(symbol, symbol)
            if symbol.startswith(HELPER):
                title = gettext("The compiler's own routine %(name)s") % {"name": symbol}
            lines += [Line(""), Line(f"// {title}")]
            for address, text, labels, ptx_line, origins in code:
                lines += [Line(f"{label}:") for label in labels]
                text = f"/*{address:04x}*/ {text};"
                lines.append(Line(text, origins, routine.symbol, address, ptx_line))
    return _tidy(lines)


def from_header(lines: list[Line], binary: Binary, header: Source) -> list[Line]:
    """Lead each instruction back to the lines of a header, in place of those of the kernel.

    Kept code names a header without its folder, so two headers of one name cannot be told apart.
    """
    module, name = read(binary.ptx), PurePath(header.path).name
    files = [file for file in module.files.values() if PurePath(file).name == name]
    own = {header.at(number).line: number for number in range(1, len(header.lines) + 1)}
    origins = {
        each.line: tuple(own[line] for line in each.lines_in(files[0]) if line in own)
        for each in (module.instructions if len(files) == 1 else ())
    }
    return [line._replace(origins=origins.get(line.ptx_line, ())) for line in lines]


def with_whole_statements(lines: list[Line], kernel: Kernel) -> list[Line]:
    """Link each instruction to every line of its statement.

    A compiler names only one of those lines, but a reader may point at any of them.
    """
    syntax = _syntax(kernel)
    whole = {
        origins: tuple(dict.fromkeys(n for line in origins for n in syntax.statement(line)))
        for origins in {line.origins for line in lines}
    }
    return [line._replace(origins=whole[line.origins]) for line in lines]


@lru_cache(1)
def _syntax(kernel: Kernel) -> Syntax:
    return languages.get(kernel.language).syntax(kernel.source)


def _tidy(lines: Iterable[Line]) -> list[Line]:
    """Drop blank lines at either end, and merge blank lines that follow one another."""
    kept: list[Line] = []
    for line in lines:
        if line.text.strip() or (kept and kept[-1].text):
            kept.append(line._replace(text=line.text.rstrip()))
    return kept[:-1] if kept and not kept[-1].text else kept
