"""The names in a summary, each with as much as tells it from its overloads."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable
from itertools import groupby
from typing import NamedTuple

from tiledoc.headers.parse.lexing import split_commas
from tiledoc.headers.render.code_html import declaration, one_line
from tiledoc.headers.resolve.library import Library
from tiledoc.headers.symbols import Symbol

#: A list of parameter types that is longer than this is shortened.
_LONGEST = 90


class Label(NamedTuple):
    symbol: Symbol
    name: str
    #: What else tells it apart, if another symbol has the same name and parameter types.
    detail: str


def _groups(symbols: Iterable[Symbol], key: Callable[[Symbol], Hashable]) -> Iterable[list[Symbol]]:
    found: dict[Hashable, list[Symbol]] = {}
    for symbol in symbols:
        found.setdefault(key(symbol), []).append(symbol)
    return found.values()


def _types(arguments: str) -> list[str]:
    return [arguments[start:end] for start, end in split_commas(arguments, 0, len(arguments))]


def _shortened(overloads: list[Symbol]) -> dict[Symbol, str]:
    """Write "…" for each run of the parameters that all these overloads have in common."""
    lists = {function: _types(function.argument_types) for function in overloads}
    shared = {n for n, types in enumerate(zip(*lists.values(), strict=False)) if len({*types}) == 1}
    found = {}
    for symbol, types in lists.items():
        runs = groupby(enumerate(types), key=lambda item: item[0] in shared)
        found[symbol] = ", ".join(
            "…" if same else ", ".join(t for _, t in run) for same, run in runs
        )
    return found


def _details(twins: list[Symbol], library: Library) -> list[str]:
    """Pick the least that differs: the template prefixes, the declarations, or the files."""
    headers = [library.parsed[symbol.file] for symbol in twins]
    pairs = list(zip(twins, headers, strict=True))
    choices = (
        [one_line(header, s.template) if s.template else "" for s, header in pairs],
        [declaration(s, header).replace("\n", " ") for s, header in pairs],
        [symbol.file for symbol in twins],
    )
    best = max(choices, key=lambda texts: len(set(texts)))
    return best if len(set(best)) > 1 else [""] * len(twins)


def labels(symbols: list[Symbol], library: Library) -> list[Label]:
    functions = [symbol for symbol in symbols if symbol.kind == "function"]
    types = {function: function.argument_types for function in functions}
    long = (function for function in functions if len(function.argument_types) > _LONGEST)
    for overloads in _groups(long, lambda s: s.qualified):
        types |= _shortened(overloads)
    names = {s: f"{s.title}({types[s]}) {s.overload.rpartition(')')[2]}".strip() for s in functions}
    details: dict[Symbol, str] = {}
    # The summary shows each condition anyway.
    for twins in _groups(functions, lambda s: (s.scope, names[s], s.condition)):
        if len(twins) > 1:
            details |= zip(twins, _details(twins, library), strict=True)
    return [Label(s, names.get(s, s.title), details.get(s, "")) for s in symbols]
