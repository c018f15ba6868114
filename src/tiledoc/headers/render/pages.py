"""Each header's two pages, the front page, the indexes, and the pages of namespaces and topics."""

from __future__ import annotations

from collections import Counter
from collections.abc import Container, Iterable, Iterator, Sequence

from tiledoc.headers.parse.doxygen.markdown import plain_brief
from tiledoc.headers.render import include_picture
from tiledoc.headers.render.view import View, by_kind, top_level
from tiledoc.headers.resolve.include_graph import reach
from tiledoc.headers.resolve.library import Library
from tiledoc.headers.sections import (
    FRONT_TITLE,
    OUTSIDE,
    Page,
    Section,
    file_page,
    namespace_page,
    source_page,
)
from tiledoc.headers.symbols import Header, Symbol

#: A library with no more files than this lists them on its front page.
_FEW = 40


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


def _sorted(symbols: Iterable[Symbol]) -> list[Symbol]:
    return sorted(symbols, key=lambda symbol: symbol.qualified.lower())


def _heading(view: View, title: str, sentence: str) -> Section:
    return view.section("", title, "indexes.text", sentence)


def _symbols(view: View, title: str, symbols: list[Symbol], within: str = "") -> Section:
    return view.section(title.lower(), title, "entry.summary", symbols, within)


def _files(
    view: View, anchor: str, title: str, headers: Sequence[Header], *more: object
) -> Section:
    return view.section(anchor, title, "indexes.files", headers, *more)


def _file_index(view: View) -> Page:
    folders: dict[tuple[str, ...], list[Header]] = {(): []}
    for name, header in view.library.headers.items():
        folders.setdefault(tuple(name.split("/")[:-1]), []).append(header)
    sections = [_files(view, "", "Files", folders.pop(()))]
    anchored = set(folders)
    for path, headers in sorted(folders.items()):
        # A folder with no headers of its own is anchored at the first one within it.
        above = [path[:n] for n in range(1, len(path)) if path[:n] not in anchored]
        anchored.update(above)
        *more, anchor = (f"in-{'.'.join(folder)}" for folder in (*above, path))
        sections.append(_files(view, anchor, f"{'/'.join(path)}/", headers, more, True))
    return Page("files", sections, appended=tuple(map(file_page, view.library.headers)))


def _classes(library: Library) -> dict[str, list[tuple[Symbol, int]]]:
    """List the classes by namespace, each with the number of its specialisations."""
    symbols = [s for header in library.headers.values() for s in header.documented()]
    counts = Counter((s.scope, s.name) for s in symbols if s.kind == "specialisation")
    classes = [s for s in symbols if s.kind == "class" and s.name and s.access != "private"]
    defined = {s.qualified for s in classes if s.body}
    primaries = {(s.scope, s.name) for s in classes}
    # A specialisation is listed by itself if its primary template is elsewhere.
    classes += (
        s
        for s in symbols
        if s.arguments
        and s.body
        and s.kind == "specialisation"
        and (s.scope, s.name) not in primaries
    )
    found: dict[str, list[tuple[Symbol, int]]] = {}
    for symbol in _sorted(s for s in classes if s.body or s.qualified not in defined):
        outer = symbol.parent
        while outer and outer.kind == "class":
            outer = outer.parent
        if not outer or outer.kind == "namespace":
            count = 0 if symbol.arguments else counts[symbol.scope, symbol.name]
            found.setdefault(outer.qualified if outer else "", []).append((symbol, count))
    return dict(sorted(found.items()))


def _class_index(view: View, classes: dict[str, list[tuple[Symbol, int]]]) -> Page:
    about = "Classes, structs and unions by namespace. Each entry lists its specialisations."
    sections = [_heading(view, "Classes", about if classes else "These headers declare no class.")]
    for scope, found in classes.items():
        anchor = f"in-{scope.replace('::', '.')}" if scope else "global"
        title = scope or "Global namespace"
        sections.append(view.section(anchor, title, "indexes.classes", found, scope))
    return Page("classes", sections)


def _members(view: View, symbols: Iterable[Symbol], within: str = "") -> list[Section]:
    return [_symbols(view, t, found, within) for t, found in by_kind(symbols).items()]


def _namespace_pages(view: View) -> Iterator[Page]:
    library = view.library
    firsts = [blocks[0] for blocks in library.namespaces.values()]
    about = "Each namespace lists what all the headers declare in it."
    sections = [_heading(view, "Namespaces", about if firsts else "These headers have none.")]
    if firsts:
        sections = [_symbols(view, "Namespaces", firsts)._replace(anchor="")]
    everything = (s for header in library.headers.values() for s in top_level(header.symbols))
    for section in _members(view, _sorted(s for s in everything if not s.parent)):
        sections.append(section._replace(title=f"{section.title} outside any namespace"))
    yield Page("namespaces", sections)
    for name, blocks in library.namespaces.items():
        sections = [view.section("", f"namespace {name}", "indexes.namespace", blocks[0])]
        if inner := [block for block in firsts if block.scope == name]:
            sections.append(_symbols(view, "Namespaces", inner, name))
        own = (s for block in blocks for s in block.members if s.kind != "namespace")
        yield Page(namespace_page(name), sections + _members(view, _sorted(top_level(own)), name))


def _topic_pages(view: View) -> Iterator[Page]:
    library = view.library
    topics = list(library.topics.values())
    if not topics:
        advice = "These headers define no topic. A \\defgroup comment defines one."
        yield Page("topics", [_heading(view, "Topics", advice)])
        return
    names = tuple(f"topic/{topic.name}" for topic in topics)
    yield Page("topics", [view.section("", "Topics", "indexes.topic_list", topics)], appended=names)
    headers = library.headers.values()
    grouped = [
        s
        for h in headers
        for s in h.documented()
        if s.kind != "enumerator" and library.topics_of(s)
    ]
    for name, topic in zip(names, topics, strict=True):
        sections = [view.section("", topic.title, "indexes.topic", topic)]
        if inner := [other for other in topics if topic in library.topics_of(other)]:
            sections.append(view.section("topics", "Topics", "indexes.topic_list", inner))
        if files := [header for header in headers if topic in library.topics_of(header)]:
            sections.append(_files(view, "files", "Files", files))
        members = (symbol for symbol in grouped if topic in library.topics_of(symbol))
        yield Page(name, sections + _members(view, members))


def outside_page(view: View, anchors: Container[str]) -> Page:
    """Make the page of undocumented files, with only the declarations that other pages link to."""
    about = "These files are included, but not documented here. The headers use what is shown."
    sections = [_heading(view, "Other included files", about)]
    for name, header in view.library.outside.items():
        targets = ((symbol, view.library.target(symbol)) for symbol in header.documented())
        used = [(s, target.anchor) for s, target in targets if target and target.anchor in anchors]
        anchor, brief = view.library.file_target(name).anchor, plain_brief(view.library.doc(header))
        section = view.section(anchor, name, "indexes.outside", brief, used)
        sections.append(section._replace(searched=False))
    return Page(OUTSIDE, sections)


def index_pages(view: View) -> Iterator[Page]:
    library, classes = view.library, _classes(view.library)
    headers = library.headers.values()
    has_globals = any(not s.parent for header in headers for s in top_level(header.symbols))
    counts = {
        "files": (len(library.headers), "By folder, with include graphs and source"),
        "namespaces": (
            len(library.namespaces) or int(has_globals),
            "Functions, aliases and constants",
        ),
        "classes": (sum(map(len, classes.values())), "With members and specialisations"),
        "topics": (len(library.topics), "Declarations that belong together"),
    }
    # An empty index is still written, as other pages may link to it, but nothing here leads to it.
    counts = {page: card for page, card in counts.items() if card[0]}
    front = [view.section("", FRONT_TITLE, "indexes.front", counts)]
    if 0 < len(library.headers) <= _FEW:
        front.append(_files(view, "all-files", "All files", list(library.headers.values())))
    yield Page("index", front, children=tuple(counts))
    yield _file_index(view)
    yield _class_index(view, classes)
    yield from _namespace_pages(view)
    yield from _topic_pages(view)
