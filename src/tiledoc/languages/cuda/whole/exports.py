"""Writes the C++ that lets a run call a file's functions. It is compiled after the file's text."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

from tiledoc.languages.cuda.logs import INSTANCES
from tiledoc.languages.cuda.whole.definitions import Definition
from tiledoc.languages.interface import last_name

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
