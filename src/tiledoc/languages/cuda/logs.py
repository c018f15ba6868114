"""Reads the compilers' logs into located problems, and explains the common ones."""

from __future__ import annotations

import os
import re
import unicodedata
from pathlib import Path

from tiledoc.compile.ptxas import MAX_PROBLEMS
from tiledoc.instructions.ptx_text import instructions, mask_comments
from tiledoc.languages.cuda.includes import include_options
from tiledoc.model.binary import Problem
from tiledoc.model.diagnostics import suggest
from tiledoc.model.unit import Unit

_FRONT_END = re.compile(
    r"^(?P<path>[^\n]+?)\((?P<line>\d+)\): (?:catastrophic )?error(?: #[\w-]+)?: "
    r"(?P<message>.*(?:\n {6,}\S.*)*)(?P<context>(?:\n(?: .*)?)*)",
    re.MULTILINE,
)
_HOST_CODE = re.compile(r"\bint\s+main\s*\(|<<<|\bcuda(?:Malloc|Memcpy|DeviceSynchronize)\w*\s*\(")
_SELECT = "select the kernel's part with :start-at:, :end-before: or :lines:"
_HOST_HEADERS = frozenset(
    "iostream fstream sstream iomanip ostream istream string vector map set unordered_map "
    "unordered_set list deque queue stack memory random thread mutex stdexcept exception "
    "filesystem chrono ctime time.h unistd.h sys/time.h cublas_v2.h cublasLt.h cudnn.h".split()
)


def file_name(unit: Unit) -> str:
    """What the compiler calls the kernel's text."""
    return f"{unit.kernel.name}.cu"


def _folders(unit: Unit) -> list[Path]:
    return include_options(unit.kernel, unit.root)[0]


def lead_back(problems: list[Problem], ptx: str, unit: Unit, generated: bool) -> list[Problem]:
    """Move ptxas's errors from lines of PTX to the kernel's own.

    In ``generated`` source, an error within a helper function is blamed on the call.
    """
    parsed = instructions(ptx)
    moved = []
    for message, line, _ in problems:
        before = [instruction for instruction in parsed if instruction.line <= line]
        own = before[-1].lines_in(file_name(unit)) if before else []
        advice = "; state a target that has it with :arch:" if ".target" in message else ""
        moved.append(Problem(message + advice, own[-1 if generated else 0] if own else 0))
    return list(dict.fromkeys(moved))


def front_end_errors(log: str, unit: Unit) -> list[Problem]:
    """NVRTC's errors, each in the kernel or in a project header."""
    problems: list[Problem] = []
    for match in _FRONT_END.finditer(log):
        message = _explain(" ".join(match["message"].split()), unit)
        path, line = os.path.normpath(match["path"]), int(match["line"])
        if Path(path).name == file_name(unit) and not Path(path).is_absolute():
            if stray := _stray(message, unit.kernel.source.text, line):
                # The errors after it follow from it.
                return [*problems, Problem(message + stray, line)]
            problems.append(Problem(message, line))
        elif any(Path(path).is_relative_to(folder) for folder in _folders(unit)):
            problems.append(Problem(message, line, path))
        else:
            used = re.findall(rf'line (\d+) of "?{re.escape(file_name(unit))}', match["context"])
            where = ":instantiate:" if "__nv_name_map" in path else f"{Path(path).name}:{line}"
            problems.append(Problem(f"{message} (in {where})", int(used[-1]) if used else 0))
    text = mask_comments(unit.kernel.source.text)
    if problems and (host := _HOST_CODE.search(text)):
        # Host code sets off a cascade of errors, none of which says what is wrong.
        line = text.count("\n", 0, host.start()) + 1
        return [
            Problem(f"this source holds host code, but a kernel is device code; {_SELECT}", line)
        ]
    return list(dict.fromkeys(problems))[:MAX_PROBLEMS]


def _stray(message: str, text: str, line: int) -> str:
    """Pasted code brings no-break spaces and curly quotes, which look like the real ones."""
    code = "".join(mask_comments(text).split("\n")[line - 1 : line])
    if message == "unrecognized token" and (odd := re.search(r"[^\t -~]", code)):
        name = unicodedata.name(odd[0], "a control character").lower()
        return f": this line holds U+{ord(odd[0]):04X} ({name}); type it again in ASCII"
    return ""


def _explain(message: str, unit: Unit) -> str:
    if missing := re.search(r'(?:cannot|could not) open source file "([^"]+)"', message):
        name = missing[1]
        if name in _HOST_HEADERS or name.startswith(("thrust/", "torch/")):
            return (
                f"<{name}> is a host-only header, but a kernel is device code; remove it "
                f"(printf works without it), or {_SELECT}"
            )
        parent = Path(name).parent
        near = [str(parent / p.name) for f in _folders(unit) for p in Path(f, parent).glob("*")]
        return f'no header "{name}" beside the page or in tiledoc_kernel_path{suggest(name, near)}'
    if "not allowed in JIT mode" in message:
        return f"this is host code, but a kernel is device code; mark it __device__, or {_SELECT}"
    return message
