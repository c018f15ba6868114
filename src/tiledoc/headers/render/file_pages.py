"""A header's two pages: its reference page and its source listing."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator

from tiledoc.headers.parse.doc import read_doc
from tiledoc.headers.render import include_picture as graph
from tiledoc.headers.render.markup import declaration, plain
from tiledoc.headers.render.view import View, by_kind, top_level
from tiledoc.headers.resolve.include_graph import reach
from tiledoc.headers.sections import Page, Section, file_page, source_page
from tiledoc.headers.symbols import Header, Symbol


def as_text(
    view: View, symbols: Iterable[Symbol], members: bool = True
) -> tuple[tuple[str, str], ...]:
    """Declarations with their comments, and their members' too."""
    found = []
    for symbol in (
        s for top in symbols for s in (top.walk() if members else [top]) if not s.definition
    ):
        doc = read_doc(symbol.comment)
        said = (f"{name}: {parameter.text}" for name, parameter in doc.parameters.items())
        remarks = (f"{label}: {text}" for label, text in doc.remarks)
        issues = [f"Issues: {', '.join(symbol.instructions)}"] * bool(symbol.instructions)
        text = plain("\n\n".join((doc.text, *said, *remarks, *issues)).strip())
        found.append((declaration(symbol, view.library.headers[symbol.file]), text))
    return tuple(found)


def _includes(view: View, header: Header, backwards: bool) -> Iterator[Section]:
    library, name = view.library, header.name
    edges = library.graph.included_by if backwards else library.graph.includes
    direct = dict.fromkeys(edges.get(name, ()), "")
    if not direct:
        return
    if not backwards:
        for include in header.includes:
            direct[library.included(header, include.written)] = include.condition
    routes = reach(edges, [name]).items()
    indirect = sorted((other, through) for other, through in routes if through not in ("", name))
    picture = (
        None if graph.why_unavailable() else graph.draw(name, edges, library.headers, backwards)
    )
    html = view.render("file", "includes", name, picture, direct, indirect, backwards)
    anchor, title = ("included-by", "Included by") if backwards else ("includes", "Includes")
    yield Section(anchor, title, html, (("", ", ".join(direct)),))


def header_pages(view: View, header: Header) -> Iterator[Page]:
    introduction = view.render("file", "introduction", header)
    sections = [
        Section("", header.name, introduction, (("", plain(read_doc(header.comment).text)),))
    ]
    symbols = top_level(header.symbols)
    kinds = by_kind(symbols)
    namespaces = {s.qualified: s for s in header.walk() if s.kind == "namespace"}
    if kinds or namespaces:
        scopes = Counter(symbol.scope for symbol in symbols if symbol.scope)
        within = max(scopes, key=scopes.__getitem__, default="")
        html = view.render("file", "overview", namespaces.values(), kinds, within)
        sections.append(Section("summary", "Summary", html))
    sections += (*_includes(view, header, False), *_includes(view, header, True))
    for title, found in kinds.items():
        html = view.render("entry", "entries", found)
        sections.append(Section(title.lower(), title, html, as_text(view, found)))
    yield Page(file_page(header.name), sections)
    listing = view.render("file", "listing", header)
    title = f"Source of {header.name.rpartition('/')[2]}"
    yield Page(source_page(header.name), [Section("", title, listing)])
