"""Reads the head of one declaration with tree-sitter's CUDA grammar.

The grammar trips on much of what template libraries write inside ``<...>``, ``decltype`` and
initialisers. None of that names what is declared, so it is given a skeleton with those parts
overwritten. Offsets in the skeleton are offsets in the head.
"""

from __future__ import annotations

import re
from functools import cache, lru_cache
from typing import NamedTuple

import tree_sitter_cuda
from tree_sitter import Language, Node, Parser

from tiledoc.headers.parse.lexing import blank, closing, flatten, groups, spaces
from tiledoc.headers.symbols import Span

_OPERATOR = re.compile(r"\boperator\b\s*(?:\(\s*\)|decltype\s*\([^)]*\))?[^(;]*?(?=\s*\()")
_TEMPLATE = re.compile(r"\s*template\s*(<\s*>)")
_TERM = r"!?\s*(?:\(\s*\)|requires\s*(?:\(\s*\))?\s*\{\s*\}|[\w:]+(?:\s*<\s*>[\w:]*)*)"
_REQUIRES = re.compile(rf"\s*requires\b\s*{_TERM}(?:\s*(?:&&|\|\|)\s*{_TERM})*")
_TAIL = re.compile(r"\)[\s\w&]*?(?:\(\s*\)\s*)?(:(?!:)|\brequires\b)")
#: Initialisers, and what the grammar accepts in some places only: ``friend``, ``try``, unnamed bit
#: fields, ``extern "C"``, the dots of a parameter pack, and the class of a pointer to a member.
_IGNORED = re.compile(
    r'=[^,]*|\{\s*\}|\b(?:friend|try)\b|,\s*:\s*\w+|\bextern\s*"\s*"'
    r"|(?<=[\w*&>)\]])\s*\.\.\.|\b(?:\w++\s*+(?:<\s*>\s*)?::\s*)++(?=\*)"
)
#: The arguments of a macro that stands for a function's return type.
_TYPE_MACRO = re.compile(r"\b\w*[A-Z]{2}\w*(\(\s*\))(?=[\s*&]+(?!noexcept)[\w:]+\s*\()")
_LEADING_PADDING = re.compile(r"\s*\w+\s*(:\s*\d+\s*,)")
_OPAQUE = re.compile(r"\b(?:decltype|noexcept|explicit|typeof)\s*\(")
_NAMES = ("identifier", "field_identifier", "type_identifier", "destructor_name", "primitive_type")
_DECLARATIONS = ("declaration", "field_declaration", "function_definition", "type_definition")
#: The grammar accepts a constructor only inside a class, and a qualified name only outside one.
_CONTEXTS = (("struct S{", ";};"), ("", ";"), ("", "{}"))


class Outline(NamedTuple):
    #: The head with each operator's name spelt as an identifier.
    code: str
    #: The same, with brackets emptied and the template prefix overwritten.
    flat: str
    #: The span inside the ``<>`` of each template prefix.
    templates: tuple[Span, ...]
    #: Where the prefixes end.
    start: int


class Declarator(NamedTuple):
    name: Span
    #: The name with whatever qualifies it and its template arguments.
    full_name: Span
    #: The span inside a function's parentheses.
    parameters: Span | None


@lru_cache(maxsize=64)
def outline(code: str) -> Outline:
    code = _OPERATOR.sub(lambda m: "o" * len(m[0]), code)
    flat = flatten(code)
    templates = []
    start = 0
    while prefix := _TEMPLATE.match(flat, start):
        templates.append(Span(prefix.start(1) + 1, prefix.end() - 1))
        start = (_REQUIRES.match(flat, prefix.end()) or prefix).end()
    return Outline(code, spaces(flat[:start]) + flat[start:], tuple(templates), start)


def signature_end(flat: str) -> int:
    """Return where a constructor's member initialisers start, or else the end."""
    tail = _TAIL.search(flat.partition("=")[0])
    return tail.start(1) if tail and tail[1] == ":" else len(flat)


def skeleton(code: str, depth: int = 0) -> str:
    flat = flatten(code)
    if tail := _TAIL.search(flat.partition("=")[0]):
        flat = flat[: tail.start(1)].ljust(len(flat))
    flat = blank(flat, [match.span() for match in _IGNORED.finditer(flat)])
    if padding := _LEADING_PADDING.match(flat):
        flat = blank(flat, [padding.span(1)])
    opaque = {match.end() - 1 for match in _OPAQUE.finditer(flat)}
    for start, end in groups(flat):
        if flat[start] == "(" and end - start > 2:
            inner = code[start + 1 : end - 1]
            shallow = start not in opaque and depth < 4
            inner = skeleton(inner, depth + 1) if shallow else "0".ljust(len(inner))
            flat = flat[: start + 1] + inner + flat[end - 1 :]
    return flat


@cache
def parser() -> Parser:
    return Parser(Language(tree_sitter_cuda.language()))


def one_byte_each(code: str) -> bytes:
    """Return the code in ASCII, so that tree-sitter's byte offsets are character offsets."""
    return re.sub(r"[^\x00-\x7f]", "_", code).encode()


@lru_cache(maxsize=4096)
def declarators(code: str) -> tuple[Declarator, ...]:
    """Return what a function, variable, typedef or parameter declares, or nothing if malformed."""
    text = skeleton(code)
    for before, after in _CONTEXTS:
        root = parser().parse(one_byte_each(before + text + after)).root_node
        if root.has_error or root.child_count > 1 + bool(before):
            continue
        node: Node | None = root.children[0]
        if before and node and (body := node.child_by_field_name("body")):
            node = next(iter(body.named_children), None)
        if node and node.type in _DECLARATIONS:
            found = [
                unwrap(d, len(before), text) for d in node.children_by_field_name("declarator")
            ]
            return tuple(declarator for declarator in found if declarator)
    if macro := _TYPE_MACRO.search(flatten(code)):
        return declarators(blank(code, [macro.span(1)]))
    return ()


def unwrap(node: Node, shift: int, text: str) -> Declarator | None:
    """Descend to the declared name. It names a function if a parameter list is nearest to it."""
    parameters = full_name = None
    while True:
        span = Span(node.start_byte - shift, node.end_byte - shift)
        if node.type in _NAMES:
            return Declarator(span, full_name or span, parameters)
        if node.type == "function_declarator":
            found = node.child_by_field_name("parameters")
            start = found.start_byte - shift if found else span.start
            parameters = Span(start + 1, closing(text, start) - 1)
        elif node.type in ("qualified_identifier", "template_function", "template_method"):
            full_name = full_name or span
        elif node.type.startswith(("pointer", "reference", "array")):
            parameters = full_name = None
        inner = node.child_by_field_name("declarator") or node.child_by_field_name("name")
        if not inner and not node.named_children:
            return None
        node = inner or node.named_children[-1]
