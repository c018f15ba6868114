"""Learns what a library's macros stand for, from their definitions in every ``#if`` branch."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping

from tiledoc.headers.parse.lexing import NAME
from tiledoc.headers.parse.macros import Macros

_SPECIFIERS = frozenset(
    ["inline", "static", "const", "constexpr", "extern", "explicit", "noexcept"]
)
_DEFINE = re.compile(rf"({NAME})(\([^)]*\))?(.*)")
_PRAGMA = re.compile(r"#\s*pragma\b.*")
_OPENING = re.compile(r"\s*(inline\s+)?namespace\s+([\w:]+)\s*\{")
_BEGIN = re.compile("BEGIN|START|OPEN")


def learn(defines: Iterable[str], known: Mapping[str, str]) -> dict[str, str]:
    """Add to ``known`` the macros that stand for specifiers, for nothing, or for a namespace."""
    bodies: dict[str, list[str]] = {}
    for define in defines:
        if (match := _DEFINE.match(define)) and not match[1].islower():
            body = _PRAGMA.sub("", match[3]).strip()
            bodies.setdefault(f"{match[1]}()" if match[2] else match[1], []).append(body)
    table = dict(known)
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
            table |= {begin: f"namespace {namespace} {{", end: "}"}
    return table


def _namespaces(bodies: Mapping[str, list[str]]) -> Iterator[tuple[str, str, str]]:
    """List the pairs such as ``MY_BEGIN`` and ``MY_END``, each with the namespace that it encloses.

    One without its partner is left out, because it would leave the braces unbalanced.
    """
    for begin in (name for name in bodies if _BEGIN.search(name) and not name.endswith("()")):
        ends = (_BEGIN.sub(word, begin) for word in ("END", "CLOSE"))
        end = next((e for e in ends if any(b.startswith("}") for b in bodies.get(e, ()))), None)
        openings = (_OPENING.findall(b) for b in bodies[begin] if b and not _OPENING.sub("", b))
        names = [name for inline, name in next(openings, []) if not inline]
        if end and names:
            yield begin, end, "::".join(_spelled_out(name, bodies) for name in names)


def _spelled_out(name: str, bodies: Mapping[str, list[str]]) -> str:
    return next((body for body in bodies.get(name, ()) if body.isidentifier()), name)
