"""A header's two pages: its reference page and its source listing."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from tiledoc.headers.render import include_picture
from tiledoc.headers.render.view import View, by_kind, top_level
from tiledoc.headers.resolve.include_graph import reach
from tiledoc.headers.sections import Page, Section, file_page, source_page
from tiledoc.headers.symbols import Header


def _includes(view: View, header: Header, backwards: bool) -> Iterator[Section]:
    """Make a section of includes. "Included by" is always made, as kernels are added to it."""
    library, name = view.library, header.name
    edges = library.graph.included_by if backwards else library.graph.includes
    direct = dict.fromkeys(edges.get(name, ()), "")
    if not backwards:
        for include in header.includes:
            direct[library.included(header, include.written)] = include.condition
    if not direct and not backwards:
        return
    routes = reach(edges, [name]).items()
    indirect = sorted((other, through) for other, through in routes if through not in ("", name))
    picture = None
    if direct and not include_picture.why_unavailable():
        picture = include_picture.draw(name, edges, library.headers, backwards)
    anchor, title = ("included-by", "Included by") if backwards else ("includes", "Includes")
    section = view.section(
        anchor, title, "file.includes", name, picture, direct, indirect, backwards
    )
    yield section._replace(searched=False)


def header_pages(view: View, header: Header) -> Iterator[Page]:
    sections = [view.section("", header.name, "file.introduction", header)]
    symbols = top_level(header.symbols)
    kinds = by_kind(symbols)
    namespaces = {s.qualified: s for s in header.walk() if s.kind == "namespace" and s.listed}
    if kinds or namespaces:
        scopes = Counter(symbol.scope for symbol in symbols if symbol.scope)
        within = max(scopes, key=scopes.__getitem__, default="")
        summary = view.section("summary", "Summary", "file.overview", namespaces, symbols, within)
        sections.append(summary._replace(searched=False))
    sections += (*_includes(view, header, False), *_includes(view, header, True))
    for title, found in kinds.items():
        sections.append(view.section(title.lower(), title, "entry.entries", found))
    yield Page(file_page(header.name), sections)
    title = f"Source of {header.name.rpartition('/')[2]}"
    listing = view.section("", title, "file.listing", header)
    yield Page(source_page(header.name), [listing._replace(searched=False)])
