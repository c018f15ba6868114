"""Learns what a library's macros stand for, from their definitions in every ``#if`` branch."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping

from tiledoc.headers.parse.lexing import NAME
from tiledoc.headers.parse.macros import TEMPLATE, Macros

_SPECIFIERS = frozenset(
    ["inline", "static", "const", "constexpr", "extern", "explicit", "noexcept", "friend"]
)
_DEFINE = re.compile(rf"({NAME})(\([^)]*\))?(.*)")
_PRAGMA = re.compile(r"#\s*pragma\b.*")
_OPENING = re.compile(r'\s*(?:(inline\s+)?namespace\s+([\w:.]+)|extern\s*"[^"]*")\s*\{')
_TEMPLATE = re.compile(r"template\s*<\s*\.\.\.\s*>")
_FUNCTION_BODY = re.compile(r"(?:noexcept\b|->|\{\s*return\b).*\}")
_BEGIN = re.compile("BEGIN|START|OPEN")


def learn(defines: Iterable[str], known: Mapping[str, str]) -> dict[str, str]:
    """Add to ``known`` the macros that stand for something that the parser can use."""
    bodies: dict[str, list[str]] = {}
    for define in defines:
        if (match := _DEFINE.match(define)) and not match[1].islower():
            body = _without_parameters(_PRAGMA.sub("", match[3]).strip(), match[2] or "")
            bodies.setdefault(f"{match[1]}()" if match[2] else match[1], []).append(body)
    table = dict(known)
    for name in bodies.keys() - known.keys():
        if any(map(_TEMPLATE.fullmatch, bodies[name])):
            table[name] = TEMPLATE
        elif all(map(_FUNCTION_BODY.fullmatch, bodies[name])):
            table[name] = ";"
    # One such macro is often written in terms of another, so go on until nothing is new.
    size = 0
    while size < len(table):
        size = len(table)
        macros = Macros(table)
        for name in bodies.keys() - table.keys():
            masked = [macros.mask(body) for body in bodies[name]]
            plain = all(_SPECIFIERS.issuperset(rest.split()) for rest, _ in masked)
            # A call that expands to nothing is a statement of its own, and is skipped as one.
            if plain and (any(bodies[name]) or not name.endswith("()")):
                words = {word for rest, said in masked for word in (*rest.split(), *said)}
                table[name] = " ".join(sorted(words))
    for begin, end, namespace in _namespaces(bodies):
        if not {begin, end} & known.keys():
            table |= {begin: f"namespace {namespace} {{" if namespace else "{", end: "}"}
    return table


def _without_parameters(body: str, parameters: str) -> str:
    """Write ``...`` for a macro's only parameter, and ``?`` for each of several."""
    names = re.findall(NAME, parameters.replace("...", " __VA_ARGS__"))
    mark = "..." if len(names) == 1 else "?"
    return re.sub(NAME, lambda word: mark if word[0] in names else word[0], body) if names else body


def _namespaces(bodies: Mapping[str, list[str]]) -> Iterator[tuple[str, str, str]]:
    """List the pairs such as ``MY_BEGIN`` and ``MY_END``, each with the namespace that it encloses.

    One without its partner is left out, because it would leave the braces unbalanced. An inline
    namespace and ``extern "C"`` add no name.
    """

    def inner(word: re.Match[str]) -> str:
        """One such macro may be written in terms of another."""
        return next(filter(_OPENING.match, bodies.get(word[0], ())), word[0])

    for begin in filter(_BEGIN.search, bodies):
        stems = (_BEGIN.sub(word, begin.removesuffix("()")) for word in ("END", "CLOSE"))
        ends = (stem + call for stem in stems for call in ("", "()"))
        end = next((e for e in ends if any(b.startswith("}") for b in bodies.get(e, ()))), None)
        spelled = (re.sub(NAME, inner, body) for body in bodies[begin])
        opening = next((body for body in spelled if body and not _OPENING.sub("", body)), None)
        if end and opening:
            names = [name for inline, name in _OPENING.findall(opening) if name and not inline]
            yield begin, end, "::".join(_spelled_out(name, bodies) for name in names)


def _spelled_out(name: str, bodies: Mapping[str, list[str]]) -> str:
    return next((body for body in bodies.get(name, ()) if body.isidentifier()), name)
