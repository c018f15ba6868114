"""What the rest of the site asks of the headers: links, entries, and the names in a kernel."""

from __future__ import annotations

import re
from pathlib import Path

from tiledoc.headers.parse.doc import read_doc
from tiledoc.headers.parse.parser import parse
from tiledoc.headers.render.file_pages import as_text
from tiledoc.headers.render.markup import Tips, brief_of, plain
from tiledoc.headers.render.overlay import Overlay
from tiledoc.headers.render.view import View
from tiledoc.headers.resolve.by_name import find_header, find_symbols
from tiledoc.headers.resolve.include_graph import reach
from tiledoc.headers.resolve.library import Library
from tiledoc.headers.resolve.linker import link
from tiledoc.headers.resolve.lookup import Index
from tiledoc.headers.sections import Section, Target, file_page


def symbol(library: Library, written: str) -> tuple[Target | None, str]:
    """Where a role leads, and the link's title."""
    found = find_symbols(library, written)[0]
    return library.target(found), plain(brief_of(found, library)) or found.qualified


def file(library: Library, written: str) -> tuple[Target, str]:
    name = find_header(library, written)
    return Target(file_page(name)), plain(read_doc(library.headers[name].comment).brief) or name


def entry(library: Library, written: str, members: bool) -> Section:
    view, found = View(library), find_symbols(library, written)
    if found[0].kind == "namespace":
        inside = [s for block in found for s in block.members if not s.definition]
        html = view.render("indexes", "symbols", inside, found[0].qualified)
        return Section("", written, html, as_text(view, inside, members=False))
    found = [s for s in found if s.body or s.kind != "class"] or found[:1]
    html = view.render("entry", "entries", found, True, members)
    return Section("", written, html, as_text(view, found, members))


def kernel(library: Library, text: str, folders: tuple[Path, ...]) -> Overlay:
    """The names that a kernel takes from the documented headers that it includes."""
    own = parse("", text, "", library.macros)
    files = {include: library.graph.resolve(include.written, folders) for include in own.includes}
    visible = reach(library.graph.includes, files.values())
    headers = [library.headers[name] for name in visible if name in library.headers]
    if not headers:
        return Overlay({}, "")
    tips = Tips(library)
    links = link(own, Index([*headers, own], library.macros))
    tags = {at: tips.opening(found) for at, found in links.items() if found.file}
    for include, name in files.items():
        if name in library.headers:
            tags[include.span.start] = f"<a{Target(file_page(name)).href}>"
    paths = {include.span.start: include.written for include in files}
    placed = {}
    for at, tag in tags.items():
        line = own.line_of(at)
        word = paths.get(at) or re.compile(r"\w+").findall(text, at, at + 500)[0]
        placed[line, len(re.sub(r"\s", "", text[own.line_starts[line - 1] : at]))] = word, tag
    return Overlay(placed, tips.holder())
