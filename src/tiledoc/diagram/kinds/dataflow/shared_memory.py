"""Checks a spec's operands in shared memory against what the compiled kernel sets aside.

PTX gives the bytes of each shared array, but not its shape or type. An operand may also be one
stage of an array, or leave its padding out. So a size is confirmed only if it is that of the array
of the same name, and is a mistake only if no array could hold such an operand.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

from tiledoc.diagram.kinds.dataflow.claims import Verdict, is_chosen
from tiledoc.diagram.kinds.dataflow.shapes import size_in_bytes
from tiledoc.diagram.kinds.dataflow.spec import Dataflow, Operand
from tiledoc.model.diagnostics import Diagnostic
from tiledoc.ptx.reader import read

#: With its padding and its other stages, an array is at most this many times one operand.
_MOST_SPARE = 16


class Array(NamedTuple):
    symbol: str
    #: The size in bytes, which is 0 for dynamic shared memory.
    size: int

    def is_called(self, name: str) -> bool:
        """C++ mangles a function's ``tile`` as ``_ZZ...E4tile``. Generated code adds ``_ptr``."""
        mangled = rf"_Z\w*E\d+{re.escape(name)}(?:_ptr)?(?:_\d+)?"
        return self.symbol == name or bool(re.fullmatch(mangled, self.symbol))

    def could_hold(self, size: int, least: int) -> bool:
        return least <= self.size and (self.size % size == 0 or self.size <= _MOST_SPARE * size)


class Sizes(NamedTuple):
    confirmed: Sequence[Operand] = ()
    problems: Sequence[Diagnostic] = ()


def check(
    spec: Dataflow, operands: Sequence[Operand], verdict: Verdict, dynamic: int | None
) -> Sizes:
    """Checks each operand. ``dynamic`` is what the launches ask for, or None if that is unknown."""
    binary, kernel = verdict.binary, verdict.kernel
    entries = [e for e in binary.entries if is_chosen(spec, e.name)] if binary else []
    if not binary or not entries:
        return Sizes()
    others = [entry.symbol for entry in binary.entries if entry not in entries]
    declared = [Array(d.name, d.size) for d in read(binary.ptx).declarations if d.space == "shared"]
    arrays = [a for a in declared if not any(_is_local(a, name) for name in others)]
    static = all(array.size for array in arrays)
    extra = 0 if static and dynamic is None else dynamic
    room = None if extra is None else max(entry.shared_bytes for entry in entries) + extra
    words = set(re.findall(r"\w+", kernel.source.text.lower()))

    confirmed, problems = [], []
    for operand in operands:
        name, size = operand.name, size_in_bytes(operand.shape, operand.type)
        # The share of a whole cluster lies in several blocks.
        if not size or "cluster" in operand.per.lower():
            continue
        # The padding at the end of the last row need not be there.
        row = size_in_bytes(operand.shape[-1:], operand.type)
        least = size - row // 2 if row < size else size
        own = [array for array in arrays if array.size and array.is_called(name)]
        stranger = static and name.isidentifier() and name.lower() not in words
        if any(array.size == size for array in own):
            confirmed.append(operand)
            continue
        if own and not any(array.could_hold(size, least) for array in own):
            found = f"declares it with {own[0].size:,}"
        elif room is not None and least > room:
            found = f"has {room:,} bytes of shared memory"
        elif stranger and arrays and not any(array.could_hold(size, least) for array in arrays):
            sizes = ", ".join(f"{size:,}" for size in sorted({array.size for array in arrays}))
            found = f"has no such name, and its shared arrays take {sizes} bytes"
        else:
            continue
        stated = f"{name} is {' × '.join(operand.shape)} {operand.type} here, or {size:,} bytes"
        problems.append(operand.problem(f"{stated}, but kernel {kernel.name} {found}", "shape"))
    # An entry whose code a record left out may declare arrays that are not seen here.
    partial = any(entry.symbol in binary.omitted for entry in entries)
    return Sizes(confirmed, [] if partial else problems)


def _is_local(array: Array, function: str) -> bool:
    """Whether the array's mangled name says that the function with this symbol declares it."""
    mangled = function[2:] if function.startswith("_Z") else f"{len(function)}{function}"
    return array.symbol.startswith(f"_ZZ{mangled}E")
