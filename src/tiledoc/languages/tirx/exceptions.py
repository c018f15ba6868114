"""Turns the exceptions of Python and TIRx into problems at a line of the kernel."""

from __future__ import annotations

import re
import traceback
from pathlib import Path

from tiledoc.model.binary import Problem

#: The file name under which Python and TIRx see the kernel's text.
FILE = "<tirx kernel>"
_MAX_CHARACTERS = 1000
_INTERNALS = re.compile(
    r"^Check failed: .*?(is false:|\) :) (?=\S)|: cannot prove T\.bool\(False\)"
)


def definition_line(text: str, name: str) -> int:
    """Find where the kernel defines ``name``, as in ``def name`` or ``other, name = ...``."""
    found = re.search(rf"^(def |class |(\w+, *)*){re.escape(name)}\b", text, re.MULTILINE)
    return text.count("\n", 0, found.start()) + 1 if found else 1


def summary(error: BaseException) -> str:
    """Return a message's first paragraph, without the internal conditions that TIRx adds."""
    # A KeyError prints its message as a quoted key.
    text = str(error.args[0] if isinstance(error, KeyError) and error.args else error)
    return _INTERNALS.sub("", text.strip().split("\n\n")[0])[:_MAX_CHARACTERS]


def locate(error: BaseException, line: int) -> Problem:
    """Make a problem at the kernel's last line in the traceback, or else at ``line``."""
    kind = type(error).__name__
    if isinstance(error, SyntaxError) and error.filename == FILE:
        return Problem(f"{kind}: {error.msg}", error.lineno or line)
    module = ""
    for frame, number in traceback.walk_tb(error.__traceback__):
        path = Path(frame.f_code.co_filename)
        if str(path) == FILE:
            line, module = number, ""
        elif path.is_relative_to(Path.cwd()):  # The project's modules are laid out there.
            module = f" (in {path.relative_to(Path.cwd()).as_posix()}:{number})"
    return Problem(f"{kind}: {summary(error)}{module}", line)
