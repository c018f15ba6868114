"""Executes Python kernels in a run's process, and tracks which kernel each function is from."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from tiledoc.execute.worker.names import Function
from tiledoc.execute.worker.state import hand_over, note_launch, state
from tiledoc.languages.python.module import Module
from tiledoc.model.binary import Binary, with_lines
from tiledoc.model.record import Failure, Launch

#: A record keeps the code of this many specialisations of one function: the first to be launched.
MAX_SPECIALISATIONS = 4
#: The modules of this run, in the order in which they were executed.
modules: list[Module] = []
_kept: list[Binary] = []


def execute(module: Module, **given: Any) -> list[Function]:
    """Execute a module that starts with the ``given`` names, and return its top-level ones."""
    modules.append(module)
    # A language's own explainer runs after this one, as it may know a line that no traceback has.
    state.explainers.insert(0, lambda error, failure: blame(failure, module, module.line_in(error)))
    if module.is_script:
        return []
    names = vars(module.create())
    names.update(given)
    exec(module.code(), names)
    own = (name for name in names if not (name.startswith("__") and name.endswith("__")))
    return [Function(module.name, name, name, names[name]) for name in own]


def blame(failure: Failure, module: Module, line: int) -> None:
    """Move a failure to a line of a module's text, unless that is 0."""
    if line:
        failure.kernel, failure.line = module.place(line)


def attributed(binary: Binary, function: Any) -> Binary:
    """Assign a binary that was compiled from a Python function to the kernel that defines it.

    The function may be in a kernel's text, or in a project module that a kernel imports. Otherwise
    it is a library's, and the binary belongs to no kernel.
    """
    file = Path(function.__code__.co_filename)
    for module in modules:
        if file.name == module.file:
            kernel = module.place(function.__code__.co_firstlineno)[0]
            own = binary._replace(kernel=kernel, file=module.file)
            return with_lines(own, module.lines_of(kernel)) if module.blocks[1:] else own
    for module in modules:
        if any(file == Path(name).absolute() for name, _ in module.files):
            stages = tuple(s._replace(origins=(0,) * len(s.origins)) for s in binary.stages)
            return binary._replace(kernel=module.name, file=module.file, stages=stages)
    return binary._replace(kernel="")


def keep(binary: Binary) -> None:
    """Have the record keep code that was launched. Its ``variant`` starts with its function."""
    if not binary.kernel or binary in _kept:
        return
    before = [each.variant for each in _kept if each.kernel == binary.kernel]
    function = binary.variant.partition(",")[0]
    if sum(variant.partition(",")[0] == function for variant in before) < MAX_SPECIALISATIONS:
        _kept.append(binary)
        # Code may differ for reasons that the label leaves out, such as an argument's alignment.
        twins = before.count(binary.variant)
        hand_over(binary._replace(variant=f"{binary.variant} ({twins + 1})") if twins else binary)


def note(launch: Launch, symbol: str) -> None:
    launch.symbol = symbol
    note_launch(launch)
