"""Splits a comment at Doxygen's commands into a brief, a description, parameters and remarks.

Each part that comes out is Markdown, with inline commands and placeholders still in it.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from tiledoc.headers.comment import Comment
from tiledoc.headers.parse.doxygen import vocabulary as words
from tiledoc.headers.parse.doxygen.rst_brief import opening_paragraph, to_markdown
from tiledoc.headers.parse.doxygen.verbatim import (
    CODE_SPAN,
    COMMAND,
    PLACEHOLDER,
    Verbatim,
    lift,
    unindent,
)

_SWITCH = re.compile(
    rf"{CODE_SPAN}|{COMMAND}(?:(?:{'|'.join(words.SWITCHES)})\b(?:\{{[\w:, ]*\}}|\[block\])?"
    rf"|(?:{'|'.join(words.LINE_SWITCHES)})\b.*"
    r"|ingroup\b(?P<groups>[\w \t-]*)|anchor[ \t]+(?P<anchor>[\w-]+))[ \t]*(?P<end>\n)?"
)
_BREAK = re.compile(
    rf"{CODE_SPAN}|{COMMAND}parblock\b(?P<block>[\s\S]*?)(?:[\\@]endparblock\b|\Z)"
    rf"|{COMMAND}(?P<command>{'|'.join(words.PARAGRAPHS)})\b|(?P<blank>\n[ \t]*\n)"
)
_DIRECTION = re.compile(r"\s*(?:\[([\w, /-]*)\])?\s*")
_NAME = re.compile(r"(?P<comma>\s*,\s*)?[*&]*(?:(?P<name>\w+)(?:\.\.\.)?|\.\.\.|-(?=\s))")
_SAID = re.compile(r"(?:\s*\[(in|out|in, ?out)\])?[.:,]?\s*(?:- )?(.*)", re.DOTALL)
_SENTENCE = re.compile(rf"{CODE_SPAN}|(?<!\be\.g)(?<!\bi\.e)(?<!\bvs)\.(?=\s+(?:[A-Z`]|[\\@]\w))")
_STARTS_BLOCK = re.compile(
    r"(?:\A|\n)\s*(?:[-*+|>]|-#|#+|\d+[.)]|[\\@](?:li|arg))\s|\n\s*\n|\A.*\n[=-]{3,}$"
    r"|(?i:<(?:[ou]l|dl|table|pre|p|h\d|div|blockquote|details)(?:\s[^<>]*)?>)",
    re.MULTILINE,
)
_OVERLOAD = "This is an overload, which differs from the others only in the arguments it takes."


class Parameter(NamedTuple):
    text: str
    #: ``in``, ``out`` or both.
    direction: str = ""
    #: Whether ``\tparam`` described it.
    of_template: bool = False
    #: The names that share the text, if there are several.
    listed: tuple[str, ...] = ()


@dataclass(slots=True)
class Doc:
    brief: str = ""
    #: The whole description, the brief included.
    text: str = ""
    parameters: dict[str, Parameter] = field(default_factory=dict)
    #: Labelled paragraphs, such as ``Returns``.
    remarks: list[tuple[str, str]] = field(default_factory=list)
    groups: list[str] = field(default_factory=list)
    #: The names that ``\anchor`` and ``\section`` define, each with its title.
    anchors: dict[str, str] = field(default_factory=dict)
    #: What each placeholder stands for.
    pieces: dict[str, Verbatim] = field(default_factory=dict)
    #: The description without the brief.
    details: str = ""

    @property
    def passages(self) -> list[str]:
        """All of its Markdown."""
        asides = (piece.text for piece in self.pieces.values() if piece.kind == "aside")
        described = (parameter.text for parameter in self.parameters.values())
        return [self.text, *described, *(text for _, text in self.remarks), *asides]


def _paragraphs(text: str) -> Iterator[tuple[str, str]]:
    """Split text into paragraphs, each with the command that opens it."""
    command, start, held = "", 0, ""
    for mark in _BREAK.finditer(text):
        if mark["ticks"]:
            continue
        held, start = held + text[start : mark.start()], mark.end()
        if mark["block"] is not None:
            held += mark["block"]
        elif mark["command"] or command not in ("brief", "short") or held.strip():
            if command or held.strip():
                yield command, held
            command, held = mark["command"] or "", ""
    if command or (held + text[start:]).strip():
        yield command, held + text[start:]


def opening(text: str, doc: Doc) -> str:
    """Return the prose with which a paragraph starts, before any list or block."""
    text = _STARTS_BLOCK.split(text.strip(), maxsplit=1)[0]
    for mark in PLACEHOLDER.finditer(text):
        piece = doc.pieces.get(mark[0])
        if piece and piece.is_block:
            before = text[: mark.start()].strip()
            if before or piece.kind != "rst":
                return before
            markdown, formulas = lift(Comment(opening_paragraph(piece.text)))
            doc.pieces.update(formulas)
            return first_sentence(markdown)
        if piece and piece.kind == "inline rst":
            return opening(text.replace(mark[0], to_markdown(piece.text)), doc)
    return text


def first_sentence(text: str) -> str:
    return next((text[: m.end()] for m in _SENTENCE.finditer(text) if not m["ticks"]), text)


def _add_parameter(doc: Doc, command: str, text: str, declared: tuple[str, ...]) -> None:
    """In ``a, b`` the second word is another name only if the declaration has such a parameter."""
    direction = _DIRECTION.match(text)
    assert direction
    names: list[str] = []
    at = direction.end()
    while (found := _NAME.match(text, at)) and bool(found["comma"]) == bool(names):
        name = found["name"] or found[0].lstrip(", \n*&")
        if found["comma"] not in (None, ",") and name not in declared:
            break
        names.append(name)
        at = found.end()
    late_direction, said = _SAID.findall(text, at)[0]
    for name in names or [""]:
        earlier = doc.parameters.get(name, Parameter("")).text
        doc.parameters[name] = Parameter(
            f"{earlier}\n\n{unindent(said)}".strip(),
            direction[1] or late_direction,
            command == "tparam",
            tuple(names) if len(names) > 1 else (),
        )


def _aside(doc: Doc, label: str, text: str) -> str:
    piece = Verbatim("aside", unindent(text).strip(), label)
    doc.pieces[piece.placeholder] = piece
    return piece.placeholder


def _described(doc: Doc, command: str, text: str) -> str:
    """Return what a paragraph adds to the description, and store the rest of it in ``doc``."""
    line, _, rest = text.partition("\n")
    if command in words.REMARKS:
        if command in words.KEYED and (key := re.match(r"\s*([\w:.-]*\w)(?!\S)", text)):
            text = f"`{key[1]}`{text[key.end() :]}"
        doc.remarks.append((words.REMARKS[command], unindent(text.strip())))
    elif command in words.ASIDES:
        return _aside(doc, words.ASIDES[command], text)
    elif command == "xrefitem" and (item := re.match(r'\s*\w+\s+"([^"]*)"\s+"[^"]*"', text)):
        return _aside(doc, item[1], text[item.end() :])
    elif command in words.RELATIONS:
        doc.remarks.append((words.RELATIONS[command], f"\\ref {line.strip()}"))
        return unindent(rest)
    elif command in words.HEADINGS:
        name, _, title = line.strip().partition(" ")
        doc.anchors[name] = title.strip() or name
        return f"# {doc.anchors[name]}\n\n{unindent(rest)}"
    elif command == "par":
        return f"# {line.strip()}\n\n{unindent(rest)}" if line.strip() else unindent(rest)
    elif command == "overload":
        return f"{unindent(rest if '(' in line else text)}\n\n{_OVERLOAD}"
    else:
        return unindent(text.strip())
    return ""


def _without_switches(doc: Doc, text: str) -> str:
    def remove(match: re.Match[str]) -> str:
        if match["ticks"]:
            return match[0]
        doc.groups += (match["groups"] or "").split()
        if match["anchor"]:
            doc.anchors[match["anchor"]] = match["anchor"]
        # If a command has a line to itself, that whole line is removed.
        alone = not text[text.rfind("\n", 0, match.start()) + 1 : match.start()].strip()
        return "" if alone else match["end"] or ""

    return _SWITCH.sub(remove, text)


@lru_cache(maxsize=8192)
def _read(comment: Comment, declared: tuple[str, ...]) -> Doc:
    text, pieces = lift(comment)
    doc = Doc(pieces=pieces)
    text = _without_switches(doc, words.without_xml(text))
    stated: list[str] = []
    body: list[str] = []
    for command, part in _paragraphs(text):
        if command in ("brief", "short"):
            stated.append(unindent(part.strip()))
        elif command in ("param", "tparam"):
            _add_parameter(doc, command, part, declared)
        elif command or not body:
            body.append(_described(doc, command, part).strip())
        else:
            # Indentation matters to Markdown, where it nests lists and marks code, but not inside
            # tags.
            is_tag = re.match(r"\s*<[/a-zA-Z]", part)
            body.append(part.strip() if is_tag else part.strip("\n"))
        body = body if body[-1:] != [""] else body[:-1]
    # An indented block stays with the list item above it, and does not turn into Markdown's code.
    doc.details = re.sub(r"\n\n(?=[ ]+\x02)", "\n", "\n\n".join(body))
    doc.text = "\n\n".join((*stated, doc.details)).strip()
    brief = opening(stated[0], doc) if stated else ""
    if not brief:
        leads = (opening(part, doc) for part in body if not part.startswith("    "))
        brief = first_sentence(next(filter(None, leads), ""))
        doc.details = doc.text.removeprefix(brief).strip()
    doc.brief = " ".join(brief.split())
    return doc


def read_doc(comment: Comment, declared: tuple[str, ...] = ()) -> Doc:
    """Parse a comment. Equal comments share one result, so it must not be changed.

    ``declared`` has the names of the parameters that it may describe.
    """
    return _read(comment if comment.fingerprint is comment else Comment(comment.text), declared)
