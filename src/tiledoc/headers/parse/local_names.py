"""Finds the names that a function's body declares, which hide outer names of that spelling."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache

from tree_sitter import Node, Query, QueryCursor

from tiledoc.headers.parse import grammar
from tiledoc.headers.parse.assembly import ASM
from tiledoc.headers.parse.lexing import (
    KEYWORDS,
    blank,
    closing,
    indirections,
    name_path,
    strip_literals,
)
from tiledoc.headers.parse.macros import Macros
from tiledoc.headers.parse.preprocessor import directives
from tiledoc.headers.symbols import Header, Span, Symbol

_DECLARING = """[(declaration) (type_definition) (alias_declaration) (for_range_loop)
  (parameter_declaration) (optional_parameter_declaration) (structured_binding_declarator)
  (type_parameter_declaration) (enumerator) (struct_specifier body: (_))
  (class_specifier body: (_)) (union_specifier body: (_)) (enum_specifier body: (_))] @node"""
_SCOPES = frozenset(
    [
        "compound_statement",
        "for_statement",
        "for_range_loop",
        "if_statement",
        "while_statement",
        "switch_statement",
        "lambda_expression",
        "catch_clause",
        "function_definition",
        "translation_unit",
    ]
)
#: The grammar takes the declaration ``Cursor<4> at;`` for two comparisons.
_VALUE_ARGUMENTS = re.compile(r"(?<=[;{}])\s*+[\w:]++\s*(<[\w\s,:]*+>)(?=\s*\w+\s*[;(\[])")
_OPENING = "void f(){"
_LONGEST = 200


@cache
def _query() -> Query:
    language = grammar.parser().language
    assert language
    return Query(language, _DECLARING)


def _names(node: Node, code: str) -> Iterator[tuple[Span, str]]:
    """Yield each name that a node declares, with the text of its declarator."""
    if node.type in ("structured_binding_declarator", "type_parameter_declaration"):
        named = node.named_children
    elif name := node.child_by_field_name("name"):
        named = [name]
    else:
        named = node.children_by_field_name("declarator")
    # In "Tile tile(rows);" the grammar sees a function, and "rows" as its parameter.
    lists = node.parent and node.parent.type == "parameter_list" and node.parent.parent
    if not lists or lists.type != "function_declarator":
        for child in named:
            if declarator := grammar.unwrap(child, 0, code):
                is_alias = node.type == "alias_declaration" and node.child_by_field_name("type")
                stated = is_alias or child
                yield declarator.name, code[stated.start_byte : stated.end_byte]


def locals_of(function: Symbol, header: Header, macros: Macros) -> list[Symbol]:
    if not function.body:
        return []
    code = strip_literals(header.text[slice(*function.body)])[0]
    assembly = [(m.start(), closing(code, m.end() - 1)) for m in ASM.finditer(code)]
    code = blank(code, [*assembly, *(directive.span for directive in directives(code))])
    code = f"{_OPENING}{macros.mask(code)[0]}}}"
    code = blank(code, [found.span(1) for found in _VALUE_ARGUMENTS.finditer(code)])
    shift = function.body.start - len(_OPENING)
    root = grammar.parser().parse(grammar.one_byte_each(code)).root_node
    found: dict[int, Symbol] = {}
    for node in QueryCursor(_query()).captures(root).get("node", []):
        scope = node
        while scope.type not in _SCOPES and scope.parent:
            scope = scope.parent
        kind = node.child_by_field_name("type")
        for (start, end), declarator in _names(node, code):
            if not code[start:end].isidentifier() or code[start:end] in KEYWORDS:
                continue
            last = node.end_byte if node.end_byte - node.start_byte < _LONGEST else end
            if node.type == "for_range_loop":
                last = end
            first = kind.start_byte if kind and node.type == "for_range_loop" else node.start_byte
            head = Span(first + shift, last + shift - (code[last - 1] == ";"))
            # An alias is not yet declared in its own right-hand side.
            seen_from = node.end_byte if node.type == "alias_declaration" else start
            extent = Span(seen_from + shift, scope.end_byte + shift)
            local = Symbol("local", code[start:end], header.name, start + shift, head, extent)
            local.parent, local.line = function, header.line_of(local.at)
            if kind and not re.search(r"\bauto\b", code[kind.start_byte : kind.end_byte]):
                local.type_name = name_path(code[kind.start_byte : kind.end_byte])
                local.indirections = indirections(declarator)
            found[start] = local
    return [found[start] for start in sorted(found)]
