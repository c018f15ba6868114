"""Variants: the combinations of values that ``:vary:`` gives a run, and the names that they get.

The variant ``TILE = 32, PAD = 1`` of ``transpose`` is a run called ``transpose--pad-1--tile-32``.
That name depends on nothing else in the option, so its record outlives any change to the rest.
"""

from __future__ import annotations

import keyword
import math
import re
from collections.abc import Collection, Iterable, Iterator
from itertools import product
from typing import NamedTuple

from tiledoc.model.diagnostics import InputError, suggest
from tiledoc.model.source import check_name

MAX_COMBINATIONS = 64
#: A pattern for what may follow a name to choose a variant, as in ``(TILE=32, PAD=1)``.
CHOICE = r"(?:\([^()=]*=[^()]*\))?"
_ASSIGNED = re.compile(r"(?<![^\s,;])([A-Za-z]\w*)\s*=", re.ASCII)
_VALUE = re.compile(r"[\w.+-]+", re.ASCII)

#: Names, each with one value as it was written.
Values = tuple[tuple[str, str], ...]


class Axis(NamedTuple):
    """One line of ``:vary:``."""

    name: str
    values: tuple[str, ...]


class Variant(NamedTuple):
    """Says which block a run or a kernel was made from, and with what values."""

    of: str
    values: Values

    @property
    def name(self) -> str:
        parts = sorted(f"{name.lower()}-{_spelling(value)}" for name, value in self.values)
        return "--".join([self.of, *parts])

    def __str__(self) -> str:
        return ", ".join(f"{name} = {value}" for name, value in self.values)


def parse_axes(option: str) -> tuple[Axis, ...]:
    """Parse ``NAME = a, b, c`` any number of times. MyST may have joined the lines."""
    before, *parts = _ASSIGNED.split(option)
    if before.strip() or not parts:
        raise InputError(f'expected a name and its values, as in TILE = 16, 32, not "{option}"')
    axes = tuple(map(_axis, parts[::2], parts[1::2]))
    if twice := _repeated(axis.name.lower() for axis in axes):
        raise InputError(f'the name "{twice}" is given twice, if letter case is ignored')
    if (count := math.prod(len(axis.values) for axis in axes)) > MAX_COMBINATIONS:
        raise InputError(f"this makes {count:,} combinations, and the limit is {MAX_COMBINATIONS}")
    return axes


def _axis(name: str, written: str) -> Axis:
    if keyword.iskeyword(name):
        raise InputError(f'"{name}" is a keyword of Python, so it cannot be a variable')
    values = [value.strip() for value in written.strip().rstrip(",;").split(",")]
    for value in values:
        # C++ reads 010 as 8, and Python refuses it.
        if not _VALUE.fullmatch(value) or re.fullmatch(r"[-+]?0\d+", value):
            expected = "numbers or words, separated by commas, such as 16, 0.5 or int4"
            raise InputError(f'the values of {name} must be {expected}, not "{value}"')
    if twice := _repeated(map(_spelling, values)):
        same = " and ".join(value for value in values if _spelling(value) == twice)
        raise InputError(f"the values of {name} must differ in a letter or a digit, unlike {same}")
    return Axis(name, tuple(v.lower() if v.lower() in ("true", "false") else v for v in values))


def _repeated(words: Iterable[str]) -> str:
    seen = set()
    for word in words:
        if word in seen:
            return word
        seen.add(word)
    return ""


def _spelling(value: str) -> str:
    return re.sub(r"\W", "_", value.lower())


def combinations(axes: Iterable[Axis]) -> Iterator[Values]:
    """List every combination, with the last name changing fastest."""
    return product(*([(axis.name, value) for value in axis.values] for axis in axes))


def parse_values(text: str) -> Values:
    """Parse ``TILE = 32, PAD = 1``."""
    axes = parse_axes(text)
    for name, values in (axis for axis in axes if axis.values[1:]):
        raise InputError(f"expected one value of {name}, not {', '.join(values)}")
    return next(combinations(axes))


def among(values: Values, axes: Collection[Axis]) -> Values:
    """Return the values as the axes spell them. Raise `InputError` for any that they lack."""
    found, known = [], {axis.name.lower(): axis for axis in axes}
    for name, value in values:
        if not (axis := known.get(name.lower())):
            raise InputError(f'the run does not vary "{name}"{suggest(name, known)}')
        if not (alike := [own for own in axis.values if _spelling(own) == _spelling(value)]):
            raise InputError(f"{axis.name} is one of {', '.join(axis.values)}, not {value}")
        found.append((axis.name, alike[0]))
    return tuple(found)


def in_python(value: str) -> int | float | str:
    """Return a value as a run sees it: a number, a Boolean, or else a string."""
    if value in ("true", "false"):
        return value == "true"
    if re.fullmatch(r"[-+]?(\d+|0[xX][\da-fA-F]+)", value):
        return int(value, 0)
    return float(value) if re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", value) else value


def check_reference(text: str) -> str:
    """Like `check_name`, but this also takes a variant, as in ``transpose(TILE=32, PAD=1)``."""
    if chosen := re.fullmatch(r"([^()]*?) ?\(([^()]*)\)", text):
        return Variant(check_name(chosen[1]), parse_values(chosen[2])).name
    return check_name(text)


def comes_from(name: str, written: str) -> bool:
    """Whether this is the name of the block that was written, or of one of its variants."""
    return name == written or name.startswith(f"{written}--")


def no_such_run(name: str, known: Collection[str]) -> str:
    """Say that there is no run of this name, and what may have been meant."""
    written = name.partition("--")[0]
    if not (variants := [each for each in known if each.startswith(f"{written}--")]):
        return f'no run is named "{name}"{suggest(name, known)}'

    def reference(name: str) -> str:
        values = (part.replace("-", "=", 1) for part in name.split("--")[1:])
        return f"{written}({', '.join(values)})"

    problem = "is varied" if name == written else f"has no variant {reference(name)}"
    example = reference(variants[0])
    return f"run {written} {problem}; give one of its values for each name, as in {example}"
