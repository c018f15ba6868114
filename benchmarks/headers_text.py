"""Holds the words of each declaration's entry against those in Doxygen's XML."""

from __future__ import annotations

import re
from collections.abc import Iterator
from html import unescape
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

from tiledoc.headers.render.view import View
from tiledoc.headers.resolve.library import Library
from tiledoc.headers.symbols import Symbol

_DESCRIPTIONS = ("briefdescription", "detaileddescription", "inbodydescription")
#: What Doxygen writes by itself, or keeps for other outputs.
_NOT_TEXT = ("xreftitle", "internal", "latexonly", "manonly", "rtfonly", "indexentry")
_INLINE_TAG = re.compile(r"</?(?:a|b|code|del|em|span|strong|sub|sup|u|wbr)\b[^>]*>")
_INLINE = "ref bold emphasis computeroutput subscript superscript ulink highlight strike underline"
_LABEL = re.compile(r"(?<=tdh-aside )[^>]*><b>[^<]*</b>")


class Difference(NamedTuple):
    symbol: Symbol
    #: Doxygen's words that the entry lacks, and the entry's words that Doxygen lacks.
    lost: list[str]
    gained: list[str]


def entry_text(library: Library, symbol: Symbol) -> str:
    """All that the comments put into an entry, on one line."""
    view = View(library)
    parts = [view.description(symbol)]
    for kind in ("template parameter", "parameter"):
        parts += (f"{row.name}: {row.text}" for row in view.parameters(symbol, kind) if row.text)
    parts += (html for _, html in view.remarks(symbol))
    parts.append(view.passage(symbol.body_comment, symbol))
    return plain(view, " ".join(map(str, parts)))


def plain(view: View, html: str) -> str:
    html = _LABEL.sub(">", str(html))
    text = unescape(re.sub(r"<[^>]*>", " ", _INLINE_TAG.sub("", html)))
    for mark, piece in view.prose.embedded.items():
        text = text.replace(mark, f" {piece.text} ")
    return " ".join(text.split())


def text_of(element: ElementTree.Element) -> str:
    if element.tag in _NOT_TEXT:
        return " "
    inner = (element.text or "") + "".join(text_of(child) + (child.tail or "") for child in element)
    return inner if element.tag in _INLINE.split() else f" {inner} "


def _declarations(xml: Path) -> Iterator[tuple[str, str, int, str]]:
    """The file, the unqualified name, the line and the text of each."""
    seen = set()
    for path in sorted(xml.glob("*.xml")):
        for element in ElementTree.parse(path).iter():
            kinds = ("class", "struct", "union", "concept")
            wanted = element.tag == "memberdef" or element.get("kind") in kinds
            if not wanted or element.find("location") is None or element.get("id") in seen:
                continue
            seen.add(element.get("id"))
            place = element.find("location").attrib
            for part in (element, *element.findall("enumvalue")):
                name = part.findtext("name") or part.findtext("compoundname")
                while re.search(r"<[^<>]*>", name) and "operator" not in name:
                    name = re.sub(r"<[^<>]*>", "", name)
                found = (d for tag in _DESCRIPTIONS for d in part.findall(tag))
                text = " ".join(map(text_of, (*found, *part.findall("param/briefdescription"))))
                name = name.rpartition("::")[2].replace(" ", "")
                yield place["file"], name, int(place.get("declline", place["line"])), text


def words(text: str) -> set[str]:
    return set(re.findall(r"[^\W_]+", re.sub(r"embed:rst[\w:-]*", "", text).lower()))


def compare(library: Library, xml: Path) -> tuple[int, list[Difference]]:
    """How many declarations have text in either tool, and those whose words differ."""
    total, differences = 0, []
    for file, name, line, text in _declarations(xml):
        named = [s for s in library.headers[file].walk() if s.name.replace(" ", "") == name]
        if not named:
            continue
        symbol = min(named, key=lambda s: (abs(s.line - line), s.kind == "function"))
        symbol = symbol.definition or symbol
        theirs, ours = words(text), words(entry_text(library, symbol))
        total += bool(theirs or ours)
        names = _names(library, symbol)
        # Doxygen drops a comment that stands beside a template parameter.
        beside = (p.comment.text for p in symbol.parameters if p.kind == "template parameter")
        lost, gained = theirs - ours - names, ours - theirs - names - words(" ".join(beside))
        if lost or gained:
            differences.append(Difference(symbol, sorted(lost), sorted(gained)))
    return total, differences


def _names(library: Library, symbol: Symbol) -> set[str]:
    """A table of parameters repeats their names, and has a column for their directions."""
    view, kinds = View(library), ("template parameter", "parameter")
    rows = (row for kind in kinds for row in view.parameters(symbol, kind))
    return words(" ".join(f"{row.name} {row.direction}" for row in rows))
