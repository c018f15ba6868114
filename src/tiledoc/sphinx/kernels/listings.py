"""``:show:``: a kernel's resources and generated code.

A page holds only the resources and a button for each listing. The listing itself is a script,
which the button loads: unlike a fetch, that also works from ``file://``.
"""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from docutils import nodes

from tiledoc import languages
from tiledoc.languages.interface import PTX, SASS, Listing
from tiledoc.model.binary import Binary, Entry
from tiledoc.model.diagnostics import Diagnostic
from tiledoc.model.kernel import Kernel
from tiledoc.model.phrases import gettext
from tiledoc.model.source import digest
from tiledoc.project.results import Results
from tiledoc.records.code import TOO_LARGE
from tiledoc.sphinx import pages
from tiledoc.sphinx.build import store
from tiledoc.sphinx.build.exclusion import has_excluded_code
from tiledoc.sphinx.build.hooks import depends
from tiledoc.sphinx.instructions import entries_digest, link_mnemonics
from tiledoc.sphinx.kernels.highlighting import own_lexer

if TYPE_CHECKING:
    from sphinx.application import Sphinx

    from tiledoc.listings.generated import Line


class Version(NamedTuple):
    """One of a kernel's binaries, as its page shows it."""

    binary: Binary
    #: Its name in the menu of versions.
    label: str
    #: Which compiler made it for which target, and whether it ran.
    origin: str
    #: Each entry function's name and figures.
    resources: list[tuple[str, list[tuple[str, bool]]]]
    listings: dict[Listing, list[Line]]


def _resources(entry: Entry) -> list[tuple[str, bool]]:
    """List an entry function's figures, each with whether it is a cause for concern."""
    stored, loaded = entry.spill_store_bytes, entry.spill_load_bytes
    figures = [
        (gettext("%(count)s registers") % {"count": entry.registers}, False),
        (gettext("%(size)s B static shared memory") % {"size": f"{entry.shared_bytes:,}"}, False),
    ]
    if stored or loaded:
        spills = gettext("spills: %(stored)s B stored, %(loaded)s B loaded")
        figures.append((spills % {"stored": f"{stored:,}", "loaded": f"{loaded:,}"}, True))
    elif stored == loaded == 0:
        figures.append((gettext("no spills"), False))
    if entry.stack_bytes:
        figures.append((gettext("%(size)s B stack") % {"size": f"{entry.stack_bytes:,}"}, False))
    return figures


def _why_absent(known: Results, kernel: Kernel) -> str:
    compiled = known.built.answers.get(kernel.name)
    if compiled and not compiled.binary:
        return gettext("There are no listings: this kernel does not compile.")
    if kernel.name in known.kept and known.kept[kernel.name].too_large:
        return gettext("Listings are left out: this kernel %(why)s.") % {"why": TOO_LARGE}
    if why := languages.get(kernel.language).left_out(kernel):
        return why
    if compiled:
        return gettext("Listings appear once a run has launched this kernel.")
    why = gettext("Listings are left out: this site was built without a compiler for %(name)s.")
    return why % {"name": languages.get(kernel.language).title}


def _is_empty(known: Results, kernel: Kernel) -> bool:
    """Whether it compiles to no function at all, as a template with no instance does."""
    built = known.built.binaries.get(kernel.name, {}).values()
    empty = (b.has_code and not b.entries and ".func" not in b.ptx for b in built)
    return bool(built) and all(empty) and kernel.name not in known.kept


def _version(kernel: Kernel, binary: Binary) -> Version:
    from tiledoc.listings.generated import ptx_lines, sass_lines, stage_lines, with_whole_statements

    def lines(kind: Listing) -> list[Line]:
        if kind == SASS:
            return sass_lines(binary)
        return ptx_lines(binary) if kind == PTX else stage_lines(binary, kind.name)

    kinds = [kind for kind in languages.get(kernel.language).listings if kind.name in kernel.show]
    label = ", ".join(filter(None, [binary.variant, binary.target]))
    origin = gettext("Compiled for %(target)s by %(toolchain)s")
    if binary.ran:
        label = gettext("%(version)s (ran)") % {"version": label}
        origin = gettext("The code that ran, compiled for %(target)s by %(toolchain)s")
    return Version(
        binary,
        label,
        origin % {"target": binary.target, "toolchain": binary.toolchain},
        [(e.name, _resources(e)) for e in binary.entries if e.symbol not in binary.omitted],
        {kind: with_whole_statements(found, kernel) for kind in kinds if (found := lines(kind))},
    )


def _highlight(app: Sphinx, docname: str, kind: Listing, lines: list[Line]) -> str:
    from sphinx.highlighting import PygmentsBridge

    from tiledoc.listings.markup import highlight

    marked = highlight(lines, PygmentsBridge().get_lexer("", own_lexer(kind.lexer), force=True))
    html = "".join(
        f'<span data-from="{" ".join(map(str, line.origins))}">{markup}\n</span>'
        for line, markup in zip(lines, marked, strict=True)
    )
    return link_mnemonics(app, docname, html) if kind == PTX else html


def _publish(app: Sphinx, docname: str, stem: str, kind: Listing, lines: list[Line]) -> str:
    """Write one listing's script, and return its address. Its links are relative to the page."""
    html = _highlight(app, docname, kind, lines)
    return pages.publish_listing(app, docname, f"{stem}.{kind.name}", html)


def _nodes(app: Sphinx, docname: str, kernel: Kernel) -> list[nodes.Element]:
    known = store.results(app.env)
    if has_excluded_code(app.env, kernel):
        return []
    if _is_empty(known, kernel):
        return [pages.note(gettext("There are no listings: this compiles to no code by itself."))]
    binaries = known.binaries(kernel.name)
    if not binaries:
        return [pages.note(_why_absent(known, kernel))]
    first = binaries[0]
    offered = SASS in languages.get(kernel.language).listings and SASS.name in kernel.show
    unread = offered and first.entries and not first.sass
    why = gettext("SASS is left out: there was no nvdisasm that can read this code.")
    notes = [pages.note(why)] if unread else []
    if not pages.is_website(app):
        # These builders cannot offer a menu, so they show all the code that ran, or else the first
        # target.
        chosen = [binary for binary in binaries if binary.ran] or [first]
        return [*(node for b in chosen for node in _as_text(_version(kernel, b))), *notes]
    versions = [_version(kernel, binary) for binary in binaries]
    stems = [kernel.name, *(f"{kernel.name}.{number}" for number in range(1, len(versions)))]
    tabs = [
        [(k.name, k.title, _publish(app, docname, stem, k, v)) for k, v in each.listings.items()]
        for stem, each in zip(stems, versions, strict=True)
    ]
    return [pages.render("listings.html", versions=list(zip(versions, tabs, strict=True))), *notes]


def _as_text(version: Version) -> Iterator[nodes.Element]:
    binary = version.binary
    variant = f" ({binary.variant})" if binary.variant else ""
    yield nodes.paragraph(text=f"{version.origin}{variant}.")
    for name, figures in version.resources:
        heading = gettext("%(entry)s for %(target)s") % {"entry": name, "target": binary.target}
        yield nodes.paragraph(text=f"{heading}: {', '.join(text for text, _ in figures)}.")
    for kind, lines in version.listings.items():
        text = "\n".join(line.text for line in lines)
        yield nodes.rubric(text=kind.title)
        yield nodes.literal_block(text, text, language=own_lexer(kind.lexer), force=True)


def _add_listings(app: Sphinx, doctree: nodes.document, docname: str) -> None:
    for container in list(doctree.findall(nodes.container)):
        if name := container.get("tiledoc_kernel"):
            kernel = store.results(app.env).kernels.get(name)
            # A later kernel of the same name was not compiled, so it has no listings.
            if kernel and kernel.show and container["tiledoc_text"] == digest(kernel.source.text):
                container += _nodes(app, docname, kernel)


def _note_shown(app: Sphinx, known: Results) -> None:
    shown = [(page, kernel) for page, kernel in store.collected(app.env, Kernel) if kernel.show]
    entries = entries_digest(app.env) if shown else ""
    for page, kernel in shown:
        depends(app, page, known.code_digest(kernel.name) + entries)
        if _is_empty(known, kernel):
            problem = (
                f":show: has nothing to show, as {kernel.name} compiles to no code. A template "
                "needs :instantiate:, and a helper function needs a kernel that calls it"
            )
            store.warn([Diagnostic(kernel.location, "directive", problem)])


def _remove_earlier(app: Sphinx, doctree: nodes.document, docname: str) -> None:
    """Remove a page's listings before it is written, as it may no longer show them all."""
    for path in Path(app.outdir, "_listings", docname).glob("*.js"):
        if path.read_bytes().startswith(pages.LISTING_START.encode()):
            path.unlink()


def setup(app: Sphinx) -> None:
    app.connect("tiledoc-results", _note_shown)
    app.connect("doctree-resolved", _remove_earlier, priority=100)
    app.connect("doctree-resolved", _add_listings)
    files = ("listings.css", "listings.js", "mnemonics.css")
    pages.add_files_where_used(app, "tiledoc-listings", *files)
