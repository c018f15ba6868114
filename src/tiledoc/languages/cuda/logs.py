"""Reads the logs of NVRTC and nvcc into located problems."""

from __future__ import annotations

import os
import re
import unicodedata
from pathlib import Path

from tiledoc.compile.ptxas import MAX_PROBLEMS
from tiledoc.languages.cuda.cures import explain
from tiledoc.languages.cuda.sandbox import PRELUDE, file_name
from tiledoc.model.binary import Problem
from tiledoc.model.source import mask_comments
from tiledoc.model.translation_unit import Unit
from tiledoc.ptx.reader import read

#: NVIDIA's front end writes ``file(line): error:``, and g++ writes ``file:line:column: error:``.
_ERROR = re.compile(
    r"^(?P<path>[^\n]+?)(?:\((?P<line>\d+)\)|:(?P<gcc>\d+)(?::\d+)?): "
    r"(?:catastrophic |fatal )?error(?: #[\w-]+)?: "
    # A message may go on over indented lines. The source line, with a caret under it, is not one.
    r"(?P<message>.*(?:\n {6,}(?!detected during|\d* ?\||.*\n\s*\^)\S.*)*)"
    r"(?P<context>(?:\n(?: .*)?)*)",
    re.MULTILINE,
)
_MAX_CHARACTERS = 1000
#: The files in which compilers see the templates of ``:instantiate:``.
INSTANCES = "tiledoc_instances.h"
_OPTIONS = {PRELUDE: ":prelude:", INSTANCES: ":instantiate:", "__nv_name_map": ":instantiate:"}


def lead_back(problems: list[Problem], ptx: str, unit: Unit, generated: bool) -> list[Problem]:
    """Move ptxas's errors from lines of PTX to the kernel's own.

    In ``generated`` source, an error within a helper function is blamed on the call.
    """
    parsed = read(ptx).instructions
    moved = []
    for message, line, _ in problems:
        before = [instruction for instruction in parsed if instruction.line <= line]
        own = before[-1].lines_in(file_name(unit)) if before else []
        advice = "; state a target that has it with :arch:" if ".target" in message else ""
        moved.append(Problem(message + advice, own[-1 if generated else 0] if own else 0))
    return list(dict.fromkeys(moved))


def front_end_errors(log: str, unit: Unit) -> list[Problem]:
    """Read each error, and place it in the kernel or a project header, or else at its cause."""
    own = re.escape(file_name(unit))
    headers = {source.path for _, source in unit.files}
    problems: list[Problem] = []
    for match in _ERROR.finditer(log):
        message = explain(" ".join(match["message"].split())[:_MAX_CHARACTERS], unit)
        path, line = match["path"], int(match["line"] or match["gcc"])
        if os.path.normpath(path) == file_name(unit):
            if stray := _stray(message, unit.kernel.source.text, line):
                # Any later errors are only consequences of this one.
                return [*problems, Problem(message + stray, line)]
            problems.append(Problem(message, line))
        elif path in headers:
            problems.append(Problem(message, line, path))
        else:
            used = re.findall(rf'line (\d+) of "?{own}', match["context"])
            used = used or re.findall(rf"from {own}:(\d+)", log[: match.start()])
            where = _OPTIONS.get(Path(path).name, f"{Path(path).name}:{line}")
            problems.append(Problem(f"{message} (in {where})", int(used[-1]) if used else 0))
    return list(dict.fromkeys(problems))[:MAX_PROBLEMS]


def _stray(message: str, text: str, line: int) -> str:
    """Name a no-break space or a curly quote, which looks like the real one in pasted code."""
    code = "".join(mask_comments(text).split("\n")[line - 1 : line])
    unreadable = message == "unrecognized token" or message.startswith("extended character")
    if unreadable and (odd := re.search(r"[^\t -~]", code)):
        name = unicodedata.name(odd[0], "a control character").lower()
        return f": this line holds U+{ord(odd[0]):04X} ({name}); type it again in ASCII"
    return ""
