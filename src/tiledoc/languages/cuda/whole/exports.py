"""Finds the functions that a file defines, and writes the C++ that lets a run call them.

That C++ is compiled after the file's text. The compiler works out the functions' types, so only
their names and their parameters' text are read here.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from tiledoc.languages.cuda.logs import INSTANCES
from tiledoc.model.binary import last_name
from tiledoc.model.kernel import split_outside_brackets

_MARKER = re.compile(r'^# \d+ "(.*)".*\n', re.MULTILINE)
_LITERAL = r"""R"(\w*)\((?s:.*?)\)\1"|"(?:[^"\\\n]|\\.)*"|(?<![0-9a-fA-F])'(?:[^'\\\n]|\\.)+'"""
_TOKEN = re.compile(rf"{_LITERAL}|[(){{}};]")
_NAMESPACE = re.compile(r"(?:inline\s+)?namespace\b\s*([\w:\s]*)")
_ATTRIBUTE = re.compile(
    r"\b(?:__attribute__|alignas|__launch_bounds__)\s*\((?:[^()]|\((?:[^()]|\((?:[^()]|\([^()]*\))"
    r"*\))*\))*\)|\[\[.*?\]\]"
)
_NOT_NAMES = frozenset("decltype noexcept requires sizeof throw".split())
_TYPE_WORDS = frozenset(
    "bool char const double float int long short signed unsigned void volatile __restrict__".split()
)


class Definition(NamedTuple):
    name: str
    #: The namespaces around it, outermost first. An anonymous one has an empty name.
    scopes: tuple[str, ...]
    #: The text between its parentheses.
    parameters: str
    #: The file that holds it, as the compiler calls it.
    file: str
    is_kernel: bool
    is_template: bool

    @property
    def qualified(self) -> str:
        return "::".join(filter(None, [*self.scopes, self.name]))

    @property
    def exact(self) -> str:
        """The qualified name, which ``using namespace cute`` cannot make ambiguous.

        A function in an anonymous namespace has no such name, and so keeps its own.
        """
        return self.name if "" in self.scopes else f"::{self.qualified}"

    @property
    def parameter_names(self) -> list[str]:
        names = []
        for text in split_outside_brackets(_ATTRIBUTE.sub("", self.parameters), ","):
            last = re.search(r"(?<=[\s*&>])(\w+)\s*(\[.*)?$", text.partition("=")[0].strip())
            names.append(last[1] if last and last[1] not in _TYPE_WORDS else "")
        return names


def definitions(preprocessed: str, files: Collection[str]) -> list[Definition]:
    """Return the kernels and host functions that are defined in ``files``."""
    pieces = _MARKER.split(preprocessed)
    text, starts = "", []
    for file, piece in zip(pieces[1::2], pieces[2::2], strict=True):
        if file in files:
            starts.append((len(text), file))
            text += re.sub(r"(?m)^\s*#.*", "", piece)
    found = []
    for position, scopes, head in _bodies(text):
        file = max(start for start in starts if start[0] <= position)[1]
        if definition := _function(head, scopes, file):
            found.append(definition)
    return found


def _bodies(text: str) -> Iterator[tuple[int, tuple[str, ...], str]]:
    """Find each body at namespace scope, with its position, namespaces and preceding text."""
    scopes: list[str | None] = []  # None stands for a block such as extern "C".
    start = depth = 0
    for token in _TOKEN.finditer(text):
        mark = token[0]
        if mark == "{" and not depth:
            head = text[start : token.start()].strip()
            namespace = _NAMESPACE.fullmatch(_ATTRIBUTE.sub("", head).strip())
            if namespace or re.fullmatch(r'extern\s*"C(\+\+)?"', head):
                scopes.append("".join(namespace[1].split()) if namespace else None)
                start = token.end()
                continue
            yield token.start(), tuple(scope for scope in scopes if scope is not None), head
        if mark == "}" and not depth:
            del scopes[-1:]
        elif mark in ("(", "{", ")", "}"):
            depth += 1 if mark in "({" else -1
        if mark in (";", "}") and not depth:
            start = token.end()


def _function(head: str, scopes: tuple[str, ...], file: str) -> Definition | None:
    spaces = set(re.findall(r"__attribute__\s*\(\(\s*(global|device|host)\s*\)\)", head))
    if spaces == {"device"} or re.search(r"\b(operator|consteval)\b", head):
        return None
    bare = _ATTRIBUTE.sub(" ", head)
    depth = opened = 0
    for token in _TOKEN.finditer(bare):
        if token[0] == "(":
            depth, opened = depth + 1, opened if depth else token.start()
        elif token[0] == ")" and not (depth := depth - 1):
            before = bare[:opened].rstrip()
            name = re.search(r"(?<=[\s*&>])[A-Za-z_]\w*$", before)
            is_template = bool(re.search(r"\btemplate\b", before))
            if not name or name[0] in _NOT_NAMES or before.count("<") > before.count(">"):
                continue
            # These are an initialiser, and a member that is defined outside its class.
            if ("=" in before and not is_template) or before[: name.start()].rstrip().endswith(
                "::"
            ):
                return None
            parameters = " ".join(bare[opened + 1 : token.start()].split())
            is_template = is_template or bool(re.search(r"\bauto\b", parameters))
            return Definition(name[0], scopes, parameters, file, "global" in spaces, is_template)
    return None


#: The file that holds the code. In messages, it is only the part for functions that are not
#: templates.
EXPORTS = "tiledoc_exports.h"
MAX_EXPORTS = 256


class Export(NamedTuple):
    """A function that a run can call. The library describes number n in ``tiledoc_export_n``."""

    name: str
    parameter_names: tuple[str, ...]
    is_kernel: bool


class Program(NamedTuple):
    """What the loader needs of a whole file."""

    library: bytes
    #: The names of the libraries that it links to.
    links: tuple[str, ...]
    exports: tuple[Export, ...]
    #: For a PyTorch extension, the versions that it was compiled for.
    interface: str = ""


def write_exports(
    found: Sequence[Definition], instances: Sequence[str], preprocessed: str
) -> tuple[list[Export], str]:
    """Return the exports and their code. Templates' instances come before plain functions."""
    exports: list[Export] = []
    # Compilers do not warn about a system header, so the author's -Werror cannot fail on ours.
    lines = ["#pragma GCC system_header", '#include "tiledoc_calls.h"', f'#line 1 "{INSTANCES}"']
    for instance in instances:
        name = last_name(instance)
        templates = [each for each in found if each.name == name]
        is_kernel = any(each.is_kernel for each in templates)
        if not templates:  # This function belongs to a library.
            declared = rf"__attribute__\(\(global\)\)[^;{{]*?\b{re.escape(name)}\s*\("
            is_kernel = bool(re.search(declared, preprocessed))
        names = templates[0].parameter_names if len(templates) == 1 else []
        head, bracket, arguments = instance.partition("<")
        meant = {each.exact for each in templates if f"::{each.qualified}".endswith(f"::{head}")}
        code = f"{meant.pop()}{bracket}{arguments}" if len(meant) == 1 else instance
        lines.append(_export(len(exports), code, f"decltype({code})", is_kernel))
        exports.append(Export(instance, tuple(names), is_kernel))

    # Only templates need the device's pass, which compiles the kernels that they launch.
    lines.append("#ifndef __CUDA_ARCH__")
    kernels = [each.qualified for each in found if each.is_kernel]
    for position, each in enumerate(found, 1):
        number = len(exports)
        if each.is_template or each.qualified == "main" or number >= MAX_EXPORTS:
            continue
        if each.is_kernel and kernels.count(each.qualified) > 1:
            continue  # Its symbol already gives its types.
        lines.append(f'#line {position} "{EXPORTS}"')
        function = f"decltype({each.exact})"
        if not each.is_kernel:
            # A second function with the same parameters is used to pick this one among its
            # overloads.
            function = f"decltype(tiledoc_twin_{number})"
        twin = "" if each.is_kernel else f"void tiledoc_twin_{number}({each.parameters}); "
        opened = "".join(f"namespace {scope} {{ " for scope in each.scopes)
        closed = " }" * len(each.scopes)
        lines.append(opened + twin + _export(number, each.exact, function, each.is_kernel) + closed)
        exports.append(Export(each.qualified, tuple(each.parameter_names), each.is_kernel))
    return exports, "\n".join([*lines, "#endif\n"])


def blamed(log: str) -> set[int]:
    """Find the definitions whose exports have errors, and return their positions from 1."""
    file = re.escape(EXPORTS)
    places = re.findall(rf"{file}[(:](\d+)|line (\d+) of \"?{file}", log)
    return {int(first or second) for first, second in places}


def _export(number: int, name: str, function: str, is_kernel: bool) -> str:
    """Write one export. Every name in it has a prefix, so that none hides the function."""
    body = f"kernel(tiledoc_out, &{name})"
    if not is_kernel:
        call = f"({name})(static_cast<decltype(tiledoc_in)>(tiledoc_in)...)"
        caller = f"[](auto&&... tiledoc_in) -> decltype({call}) {{ return {call}; }}"
        body = f"host(tiledoc_out, static_cast<{function}*>(nullptr), {caller})"
    head = f"TILEDOC_EXPORT void tiledoc_export_{number}(::tiledoc_calls::Function* tiledoc_out)"
    return f"{head} {{ ::tiledoc_calls::{body}; }}"
