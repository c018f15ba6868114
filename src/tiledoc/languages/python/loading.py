"""What a run sees of a Python module. Nothing here knows the library that launches its kernels."""

from __future__ import annotations

import ast
import re
import sys
from functools import partial
from typing import TYPE_CHECKING

from tiledoc.execute.worker.names import Function
from tiledoc.execute.worker.state import record_version, state
from tiledoc.languages.imports import imported
from tiledoc.languages.python import launches, running
from tiledoc.languages.python.module import Module
from tiledoc.model.binary import Binary, Entry
from tiledoc.model.source import Source

if TYPE_CHECKING:
    from tiledoc.execute.worker.launch.activity import Seen

#: The record states the versions of these in any case.
_STATED = ("cupy", "jax", "tiledoc", "torch")


def names(binary: Binary) -> list[Function]:
    module: Module = binary.host
    if state.job and not state.job.run.on_cpu:
        launches.watch()
    launches.finders.append(partial(_defined_in, module, _device_functions(module)))
    found = running.execute(module)
    for name in imported(Source(module.text, ""), ""):
        version = getattr(sys.modules.get(name), "__version__", None)
        if isinstance(version, str) and name not in (*sys.stdlib_module_names, *_STATED):
            record_version(name, version)
    return found


def _device_functions(module: Module) -> dict[str, int]:
    """Find the line of each function that may be a kernel: a decorated one, or C++ in a string."""
    lines = {
        node.name: node.lineno
        for node in ast.walk(ast.parse(module.text))
        if isinstance(node, ast.FunctionDef) and node.decorator_list
    }
    for found in re.finditer(r"__global__[^;{]*?(?!__launch_bounds__)\b(\w+)\s*\(", module.text):
        lines[found[1]] = module.text.count("\n", 0, found.start()) + 1
    return lines


def _defined_in(module: Module, functions: dict[str, int], launch: Seen) -> Binary | None:
    """A launch is the module's if its symbol names one of the module's functions.

    A library may prefix the name with the module's, or mangle it as C++ does.
    """
    own = re.escape(module.import_name)
    for name, line in functions.items():
        mangled = rf"_Z(N.*{own}.*?)?{len(name)}{name}.*"
        if re.fullmatch(rf"{name}(_[0-9a-f]{{8}}_.*)?|{mangled}", launch.symbol):
            assert state.job
            entry = Entry(name, launch.symbol, (), launch.registers, launch.static_shared)
            entry = entry._replace(spill_store_bytes=None, spill_load_bytes=None)
            kernel = module.place(line)[0]
            return Binary(kernel, state.job.gpu, b"", "", (entry,), "", module.file, variant=name)
    return None
