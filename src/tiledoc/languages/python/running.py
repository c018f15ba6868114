"""Executes Python kernels in a run's process, and tracks which kernel each function is from."""

from __future__ import annotations

import importlib
import pkgutil
import traceback
from pathlib import Path
from typing import Any

from tiledoc.execute.worker.names import Function
from tiledoc.execute.worker.state import hand_over, note_launch, state
from tiledoc.languages.python import objects
from tiledoc.languages.python.module import Module
from tiledoc.model.binary import Binary, with_lines
from tiledoc.model.record import Failure, Launch

#: A record keeps the code of this many specialisations of one function: the first to be launched.
MAX_SPECIALISATIONS = 4
#: The modules of this run, in the order in which they were executed.
modules: list[Module] = []
_kept: list[Binary] = []
#: For each module that stands for a package's function, the function's file and lines.
_places: dict[Module, tuple[Path, range]] = {}


def execute(module: Module, **given: Any) -> list[Function]:
    """Execute a module that starts with the ``given`` names, and return its top-level ones."""
    modules.append(module)
    # A language's own explainer runs after this one, as it may know a line that no traceback has.
    state.explainers.insert(0, lambda error, failure: blame(failure, module, module.line_in(error)))
    if module.is_script:
        return []
    if module.target:
        return [_in_place(module)]
    names = vars(module.create())
    names.update(given)
    exec(module.code(), names)
    own = (name for name in names if not (name.startswith("__") and name.endswith("__")))
    return [Function(module.name, name, name, names[name]) for name in own]


def _in_place(module: Module) -> Function:
    """Import a package's function, and note where in its file it stands."""
    owner, _, name = module.target.partition(":")
    path = Path(importlib.import_module(owner).__file__ or "")
    _places[module] = path, lines = path, objects.lines_in(path, name)

    def explain(error: BaseException, failure: Failure) -> None:
        for frame, line in traceback.walk_tb(error.__traceback__):
            if Path(frame.f_code.co_filename) == path and line in lines:
                blame(failure, module, line - lines.start + 1)

    state.explainers.insert(0, explain)
    last = name.rpartition(".")[2]
    return Function(module.name, last, last, pkgutil.resolve_name(module.target))


def is_in(module: Module, file: Path) -> bool:
    """Whether a file is a module's own, or one of the project or the package that it uses."""
    if module in _places:
        return file == _places[module][0]
    return file.name == module.file or _imports(module, file)


def _imports(module: Module, file: Path) -> bool:
    return any(file == Path(name).absolute() for name, _ in module.files)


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
    for module, (path, lines) in _places.items():
        if file == path and function.__code__.co_firstlineno in lines:
            numbers = (*[0] * lines.start, *range(1, len(lines) + 1))
            return with_lines(binary._replace(kernel=module.name, file=str(file)), numbers)
    for module in modules:
        if file.name == module.file:
            kernel = module.place(function.__code__.co_firstlineno)[0]
            own = binary._replace(kernel=kernel, file=module.file)
            return with_lines(own, module.lines_of(kernel)) if module.blocks[1:] else own
    for module in modules:
        if _imports(module, file):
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
