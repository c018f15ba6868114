"""What a run sees of a Python module. Nothing here knows the library that launches its kernels."""

from __future__ import annotations

import sys
from functools import partial

from tiledoc.execute.worker.launch import loaded_code
from tiledoc.execute.worker.names import Function
from tiledoc.execute.worker.state import record_version, state
from tiledoc.languages.imports import imported
from tiledoc.languages.python import launches, ownership, running
from tiledoc.languages.python.module import Module
from tiledoc.model.binary import Binary
from tiledoc.model.source import Source

#: The record states the versions of these in any case.
_STATED = ("cupy", "jax", "tiledoc", "torch")


def names(binary: Binary) -> list[Function]:
    module: Module = binary.host
    if state.job and not state.job.run.on_cpu:
        if not launches.finders and not state.under:
            loaded_code.start()
            state.exits.callback(loaded_code.stop)
        launches.watch()
        launches.finders.append(partial(ownership.binaries_of, module))
    found = running.execute(module)
    for name in imported(Source(module.text, ""), ""):
        version = getattr(sys.modules.get(name), "__version__", None)
        if isinstance(version, str) and name not in (*sys.stdlib_module_names, *_STATED):
            record_version(name, version)
    return found
