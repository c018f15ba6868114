"""What the rest of the site asks of the headers: links, entries, and the names in a kernel."""

from __future__ import annotations

import re
from contextlib import suppress
from pathlib import Path

from tiledoc.headers.parse.doxygen.markdown import plain_brief
from tiledoc.headers.parse.lexing import flatten
from tiledoc.headers.parse.parser import parse
from tiledoc.headers.render.code_html import Tips
from tiledoc.headers.render.view import View
from tiledoc.headers.resolve.include_graph import reach
from tiledoc.headers.resolve.library import Library
from tiledoc.headers.resolve.linker import Linker
from tiledoc.headers.resolve.lookup import Index, Place
from tiledoc.headers.resolve.mentions import declared_name, find_header, find_symbols, split_scopes
from tiledoc.headers.sections import Overlay, Section, Target, file_page
from tiledoc.headers.symbols import Symbol
from tiledoc.model.diagnostics import InputError
from tiledoc.model.source import digest


def _link(library: Library, found: Symbol) -> tuple[Target | None, str]:
    return library.target(found), plain_brief(library.doc(found)) or found.qualified


def symbol(library: Library, written: str) -> tuple[Target | None, str]:
    """Return where a role leads, and the link's title."""
    return _link(library, find_symbols(library, written)[0])


def _innermost(library: Library, scope: str) -> Symbol | None:
    """Return the declaration of that name, or else the nearest one around it that we know."""
    while scope:
        named = library.by_name.get(split_scopes(scope)[-1], ())
        if found := next((symbol for symbol in named if scope in symbol.names), None):
            return found
        scope = scope[: max(flatten(scope).rfind("::"), 0)]
    return None


def _as_sphinx_names(library: Library, written: str, scope: str, role: str) -> list[Symbol]:
    """Find what a role of Sphinx's C++ domain means, in which ``written`` may be a declaration."""
    name = declared_name(written)
    if role == "func" and name != written and not name.endswith((")", "const")):
        name += "()"  # Sphinx takes these off "void f()".
    name = f"{name}()" if re.search(r"\boperator\Z", name) else name
    # A name in a signature is C++, so it must be visible from its scope. People may write less.
    strict = role in ("identifier", "any", "myst", "alias")
    place = Place.within(_innermost(library, "" if name.startswith("::") else scope))
    if place.scope and any(parameter.name == name for parameter in place.scope.parameters):
        return [place.scope]
    found = library.referred(name, place, explicit=not strict)
    # Only the whole name finds a specialisation, or one of its members.
    outer = place.scope
    while "<" in name or not found:
        with suppress(InputError):
            prefix = f"::{outer.qualified}" if outer else ""
            return find_symbols(library, f"{prefix}::{name.removeprefix('::')}")
        if not outer:
            break
        outer = outer.parent
    return [found] if isinstance(found, Symbol) else []


def mention(
    library: Library, written: str, scope: str, role: str
) -> tuple[Target | None, str] | None:
    """Return where a role of Sphinx's own leads, if it stands within ``scope``."""
    found = _as_sphinx_names(library, written, scope, role)
    return _link(library, found[0]) if found else None


def alias(library: Library, written: str, scope: str, members: bool) -> Section | None:
    """Return the entries that a ``cpp:alias`` directive repeats."""
    found = [s for s in _as_sphinx_names(library, written, scope, "alias") if s.listed]
    if found and found[0].kind == "function" and "(" not in written:
        found = find_symbols(library, f"::{found[0].qualified}")
    is_documented = found and found[0].file in library.headers
    return _entries(library, found, members) if is_documented else None


def file(library: Library, written: str) -> tuple[Target, str]:
    name = find_header(library, written)
    return Target(file_page(name)), plain_brief(library.doc(library.headers[name])) or name


def entry(library: Library, written: str, members: bool) -> Section:
    return _entries(library, find_symbols(library, written), members)


def _entries(library: Library, found: list[Symbol], members: bool) -> Section:
    view, title = View(library), found[0].qualified
    if found[0].kind == "namespace":
        inside = [s for block in found for s in block.members if s.listed]
        return view.section("", title, "entry.summary", inside, title)
    found = [s for s in found if s.body or s.kind != "class"] or found[:1]
    return view.section("", title, "entry.entries", found, True, members)


def kernel(library: Library, text: str, folders: tuple[Path, ...]) -> Overlay | None:
    """Find the names that a kernel takes from the documented headers that it includes."""
    own = parse("", text, "", library.macros)
    files = {include: library.graph.resolve(include.written, folders) for include in own.includes}
    visible = reach(library.graph.includes, files.values())
    headers = [library.headers[name] for name in visible if name in library.headers]
    if not headers:
        return None
    # A diff holds the tooltips of two kernels, so each has keys of its own.
    tips = Tips(library, f"{digest(text)[:4]}-")
    linker = Linker(own, Index([*headers, own], library.macros))
    certain = {at: found for at, found in linker.links.items() if found.file}
    overloaded = {at: found for at, found in linker.overloaded.items() if found[0].file}
    tags = {at: tips.opening(found) for at, found in certain.items()}
    tags |= {at: tips.opening_of_overloads(found) for at, found in overloaded.items()}
    for include, name in files.items():
        if name in library.headers:
            tags[include.span.start] = f"<a{Target(file_page(name)).href}>"
    paths = {include.span.start: include.written for include in files}
    placed = {}
    for at, tag in tags.items():
        line = own.line_of(at)
        word = paths.get(at) or re.compile(r"\w+").findall(text, at, at + 500)[0]
        if tag:
            placed[line, len(re.sub(r"\s", "", text[own.line_starts[line - 1] : at]))] = word, tag
    used = {library.target(s): False for found in overloaded.values() for s in found}
    used |= {library.target(found): True for found in certain.values()}
    uses = {target: is_certain for target, is_certain in used.items() if target}
    uses |= {Target(file_page(h.name)): not visible[h.name] for h in headers}
    return Overlay(placed, tips.holder(), uses)
