"""Decides which launches are a Python module's own, and finds the code behind them.

Nothing here knows the library that compiled them. The driver's loading of their code is all that
libraries have in common.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from tiledoc.execute.worker.launch import loaded_code
from tiledoc.execute.worker.state import state
from tiledoc.languages.cubin import entries_of
from tiledoc.languages.python import running
from tiledoc.languages.python.module import Module
from tiledoc.model.binary import Binary, Entry, with_lines
from tiledoc.model.packages import PACKAGE

if TYPE_CHECKING:
    from tiledoc.execute.worker.launch.activity import Seen

#: More generated functions than this are a whole model. A control would execute it once for each.
MAX_GENERATED = 12


def binaries_of(module: Module, seen: Sequence[Seen]) -> Iterator[Binary]:
    """Give the code of the launches that have the name of one of the module's functions.

    If none has, give the code that a library compiled during a call of the module.
    """
    launches = {launch.symbol: launch for launch in seen}
    functions = _device_functions(module)
    own = {
        symbol: (name, module.place(line)[0])
        for symbol in launches
        for name, line in functions.items()
        if _is_named(symbol, name, module)
    }
    if not own:
        own = {s: (s, module.name) for s in launches if _was_generated(s, module)}
        own = own if len(own) <= MAX_GENERATED else {}
    for symbol, (name, kernel) in own.items():
        for binary in _versions(launches[symbol], name):
            binary = binary._replace(kernel=kernel, file=module.file, variant=name)
            yield with_lines(binary, module.lines_of(kernel)) if module.blocks[1:] else binary


def _device_functions(module: Module) -> dict[str, int]:
    """Find the line of each function that may be a kernel: one of Python, or C++ in a string."""
    nodes = ast.walk(ast.parse(module.text))
    lines = {node.name: node.lineno for node in nodes if isinstance(node, ast.FunctionDef)}
    for found in re.finditer(r"__global__[^;{]*?(?!__launch_bounds__)\b(\w+)\s*\(", module.text):
        lines[found[1]] = module.text.count("\n", 0, found.start()) + 1
    return lines


def _is_named(symbol: str, name: str, module: Module) -> bool:
    """A library may number a name, prefix it with the module's, or mangle it as C++ does."""
    mangled = rf"_Z(N.*{re.escape(module.import_name)}.*?)?{len(name)}{name}.*"
    suffix = r"_[0-9a-f]{8}_.*|(_mosaic_gpu_kernel)?(_+\d+)?"
    return bool(re.fullmatch(rf"{name}({suffix})|{mangled}", symbol))


def _was_generated(symbol: str, module: Module) -> bool:
    """Whether a library compiled a function while the module's code was executing.

    CuPy does so even for its plain operators, with which references are computed. And a reference
    may get a function of the same name, which a control would silence too.
    """
    known = (launch.symbol for launch in state.record.launches if launch.kernel)
    if symbol.startswith("cupy_") or symbol in known:
        return False
    versions = loaded_code.holding(symbol)
    return bool(versions) and all(_came_from(module, each.callers) for each in versions)


def _came_from(module: Module, callers: Sequence[str]) -> bool:
    for caller in map(Path, callers):
        if caller.is_relative_to(PACKAGE / "execute/worker/helpers"):
            break
        if running.is_in(module, caller):
            return True
    return False


def _versions(launch: Seen, name: str) -> Iterator[Binary]:
    """Give each loaded version of a function, or else just the resources of its launch."""
    assert state.job
    entry = Entry(name, launch.symbol, (), launch.registers, launch.static_shared, 0, None, None)
    bare = Binary("", state.job.gpu, b"", "", (entry,), "", "")
    found = False
    for cubin in dict.fromkeys(loaded.cubin for loaded in loaded_code.holding(launch.symbol)):
        entries = {each.symbol: each for each in entries_of(cubin)}
        if own := entries.pop(launch.symbol, None):
            found, named = True, own._replace(name=name)
            yield bare._replace(cubin=cubin, entries=(named,), omitted=tuple(entries))
    if not found:
        yield bare
