"""Turns a notebook's magics into Python, line for line. A shell command is never executed."""

from __future__ import annotations

import ast
import re
import textwrap
import tokenize
from collections.abc import Iterator, Sequence

from tiledoc.examples.document import Code, Line
from tiledoc.languages.comments import tokens_of
from tiledoc.model.diagnostics import InputError, Location

#: These only set up Jupyter's own display, so leaving them out changes no result.
_SETUP = "autoreload aimport config load_ext matplotlib reload_ext xmode".split()
#: These go to a shell, a package manager or a help viewer.
_COMMANDS = "cat conda ls mamba micromamba pinfo pip pwd sx system uv".split()
#: The cell magics whose cell is not Python, each with a lexer for it.
_FOREIGN = {
    **dict.fromkeys(("bash", "sh", "script", "system"), "bash"),
    **dict.fromkeys(("javascript", "js"), "javascript"),
    **{name: name for name in ("html", "latex", "markdown")},
}
_LINE = re.compile(r"(\s*)(?:([\w, ]+?)\s*=\s*)?(!|%(?=[a-z]))(\w*)\s*(.*)")
_HELP = re.compile(r"\s*(\?\??[\w.*]+|[\w.*]+\?\??)\s*")
_TIMEIT_OPTIONS = re.compile(r"\A(\s*-([nrp]\s*\d+|[qtc])\b)*\s*")


def translated(lines: Sequence[Line], path: str, *, skip: bool = False) -> Code:
    """Make a cell of code. With ``skip``, none of it is executed."""
    first, rest = lines[0], [line.text for line in lines[1:]]
    magic = re.fullmatch(r"%%(\w+)\s*(.*)", first.text.strip())
    name, given = magic.groups() if magic else ("", "")
    nothing = [""] * len(rest)
    if skip or name in _FOREIGN:
        return Code(lines, ["", *nothing], skips=True, lexer=_FOREIGN.get(name, "python"))
    if name in ("writefile", "file"):
        file = re.sub(r"^(-a|--append)\s+", "", given).strip("\"'")
        mode = "a" if given.startswith("-") else "w"
        text = "".join(f"{line}\n" for line in rest)
        call = f"__magic__.writefile({file!r}, {text!r}, {mode!r})"
        lexer = {"py": "python", "cu": "cuda", "cuh": "cuda", "cpp": "cpp", "h": "cpp"}
        return Code(lines, [call, *nothing], lexer=lexer.get(file.rpartition(".")[2], "text"))
    if name == "timeit":
        body, setup = "\n".join(rest), _TIMEIT_OPTIONS.sub("", given)
        return Code(lines, [f"__magic__.timeit({body!r}, {setup!r})", *nothing])
    if name and (name not in ("time", "capture") or given.rpartition(" ")[2].isidentifier()):
        raise _unknown(first.text.strip(), Location(path, first.number))
    head = ["__magic__.time_cell()" if name == "time" else ""] if name else []
    found = list(_lines(lines[len(head) :], path))
    python, skips = [text for text, _ in found], any(skipped for _, skipped in found)
    return Code(lines, [*head, *python], skips=skips, hides_output=name == "capture")


def _lines(lines: Sequence[Line], path: str) -> Iterator[tuple[str, bool]]:
    """Give the Python for each line, and whether the line is a command that is left out."""
    done: list[str] = []
    goes_on = False
    for number, text in lines:
        magic = _LINE.fullmatch(text)
        if goes_on:  # A backslash continues the command above.
            python, skipped = "", True
        elif (magic or _HELP.fullmatch(text)) and _starts_statement(done):
            indent = text[: len(text) - len(text.lstrip())]
            python, skipped = _line(magic, Location(path, number)) if magic else ("", True)
            python = f"{indent}{python or 'pass'}" if python or indent else ""
        else:
            python, skipped = text, False
        goes_on = skipped and text.endswith("\\")
        done.append(python)
        yield python, skipped


def _starts_statement(above: Sequence[str]) -> bool:
    """Whether the next line is outside any string or brackets, where ``%`` would be Python's."""
    probe = (t for t in tokens_of("\n".join([*above, "_"])) if t.start[0] == len(above) + 1)
    ends = not (above and above[-1].endswith("\\"))
    return ends and any(token.type == tokenize.NEWLINE for token in probe)


def _line(magic: re.Match[str], location: Location) -> tuple[str, bool]:
    _, target, sign, name, given = magic.groups()
    if sign == "!" or name in _COMMANDS:
        if target:
            problem = f"{target} would hold what a shell command prints, but none is executed"
            raise InputError(f"{problem}; use subprocess", location)
        return "", True
    if name == "time":
        return f"{f'{target} = ' if target else ''}__magic__.time({given!r})", False
    if name == "timeit" and not target:
        return f"__magic__.timeit({_TIMEIT_OPTIONS.sub('', given)!r})", False
    if name in ("env", "set_env") and (pair := re.fullmatch(r"(\w+)\s*[= ]\s*(.*)", given)):
        return f"__magic__.env({pair[1]!r}, {pair[2]!r})", False
    if name in _SETUP and not target:
        return "", False
    raise _unknown(magic[0].strip(), location)


def _unknown(line: str, location: Location) -> InputError:
    problem = f'tiledoc cannot execute "{line}"; write it in Python, or tag its cell skip-execution'
    return InputError(problem, location)


def as_plain_python(cell: Code) -> str:
    """Write a cell for a script. A magic becomes a comment, followed by the work that it does."""
    # The body of these magics is an argument of their call.
    count = 1 if re.match(r"%%(timeit|writefile|file)\b", cell.text) and not cell.skips else None
    lines = []
    for (_, text), python in zip(cell.lines[:count], cell.python, strict=False):
        indent = python[: len(python) - len(python.lstrip())]
        head, magic, call = python.strip().partition("__magic__.")
        lines.append(text if text == python else f"{indent}# {text.strip() if indent else text}")
        if text != python and (work := head + (_work(call) if magic else "")):
            lines.append(textwrap.indent(work, indent))
    code = "\n".join(lines)
    if cell.may_raise and any(cell.python):
        handler = 'except Exception as error:\n    print(f"{type(error).__name__}: {error}")'
        return f"try:\n{textwrap.indent(code, '    ')}\n{handler}"
    return code


def _work(call: str) -> str:
    name, _, rest = call.partition("(")
    given = ast.literal_eval(f"[{rest[:-1]}]")
    if name == "env":
        return f"import os; os.environ[{given[0]!r}] = {given[1]!r}"
    if name == "writefile":
        return f"with open({given[0]!r}, {given[2]!r}) as file:\n    file.write({given[1]!r})"
    return "\n".join(filter(None, reversed(given)))
