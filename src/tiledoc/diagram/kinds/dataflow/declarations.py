"""The shape and the element type that a kernel's source declares for a shared array."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Mapping, Sequence

from tiledoc.diagram.kinds.dataflow.shapes import numpy_name, size_in_bytes
from tiledoc.diagram.kinds.dataflow.subject import Subject
from tiledoc.ptx.dataflow import Array

_CONSTANT = re.compile(r"(?m)^#define\s+(\w+)\s+(\d+)\s*$|\b(\w+)\s*=\s*(\d+)\s*[;,]")
_ARITHMETIC = re.compile(r"\w+(?:[+*]\w+)*")
_LONGEST_AXIS = 1024


def declared(subject: Subject, array: Array) -> tuple[list[int], str]:
    """Return the shape, if the compiled size bears it out, and the type. Either may be empty."""
    size, code = subject.flow.variables[array.symbol].size, subject.syntax.code
    found = list(_declarations(code, subject.name(array)))
    shapes = set()
    for element, axes in found:
        item = size_in_bytes(["1"], element)
        fitting = (shape for shape in _shapes(axes, code) if math.prod(shape) * item == size)
        shapes |= {(shape, element) for shape in fitting}
    if len(shapes) == 1:
        shape, element = shapes.pop()
        return list(shape), element
    types = {element for element, _ in found}
    return [], types.pop() if len(types) == 1 and size_in_bytes(["1"], min(types)) else ""


def _declarations(code: str, name: str) -> Iterator[tuple[str, list[str]]]:
    element, axes = r"\b((?:(?:unsigned|short|long) )*\w+)", r"(?:\[[^]]*\])*"
    in_cpp = rf"{element}\s+(?:\w+{axes},\s*)*{re.escape(name)}({axes})\s*[;,]"
    for line in (line for line in code.split("\n") if "__shared__" in line):
        for kind, sizes in re.findall(in_cpp, line):
            yield numpy_name(kind), re.findall(r"\[([^]]*)\]", sizes.replace(" ", "")) or ["1"]
    for sizes, kind in re.findall(rf'\b{re.escape(name)} = [\w.]+\(\(([\d, ]+)\), "(\w+)"', code):
        yield numpy_name(kind), re.findall(r"\d+", sizes)


def _shapes(axes: Sequence[str], code: str) -> Iterator[tuple[int, ...]]:
    """Yield the shapes that the axes may have. One name may be unknown, as a template's is."""
    if not all(map(_ARITHMETIC.fullmatch, axes)):
        return
    names = {word for axis in axes for word in re.findall(r"\w+", axis) if not word.isdecimal()}
    values: dict[str, set[int]] = {}
    for match in _CONSTANT.finditer(code) if len(names) > 1 else ():
        values.setdefault(match[1] or match[3], set()).add(int(match[2] or match[4]))
    known = {name: min(values[name]) for name in names if len(values.get(name, ())) == 1}
    if len(unknown := names - known.keys()) < 2:
        for value in range(1, _LONGEST_AXIS + 1) if unknown else [0]:
            yield tuple(_value(axis, known | dict.fromkeys(unknown, value)) for axis in axes)


def _value(axis: str, names: Mapping[str, int]) -> int:
    terms = (term.split("*") for term in axis.split("+"))
    return sum(math.prod(names[f] if f in names else int(f) for f in term) for term in terms)
