"""``:show:``: a kernel's resources and generated code, under the kernel and under its excerpts.

A page holds only the resources and a button for each listing. The listing itself is a script,
which the button loads: unlike a fetch, that also works from ``file://``.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from docutils import nodes

from tiledoc import languages
from tiledoc.languages.interface import PTX, SASS, Listing
from tiledoc.listings import generated, versions
from tiledoc.model.binary import Binary
from tiledoc.model.diagnostics import Diagnostic
from tiledoc.model.kernel import Kernel
from tiledoc.model.phrases import gettext
from tiledoc.model.source import digest
from tiledoc.project.results import Results
from tiledoc.records.code import TOO_LARGE
from tiledoc.sphinx import pages
from tiledoc.sphinx.build import store
from tiledoc.sphinx.build.exclusion import has_excluded_code
from tiledoc.sphinx.build.hooks import cache_of, depends
from tiledoc.sphinx.instructions import entries_digest, link_mnemonics
from tiledoc.sphinx.kernels.highlighting import own_lexer

if TYPE_CHECKING:
    from sphinx.application import Sphinx

    from tiledoc.listings.generated import Line
    from tiledoc.listings.versions import Figure
    from tiledoc.model.record import Record


#: The buttons of one binary: each listing's name and title, and the address of its script.
Tabs = list[tuple[str, str, str]]


class Quoted(NamedTuple):
    """What an excerpt quotes: a kernel's own text, or a header that the kernel includes."""

    kernel: Kernel
    header: Kernel | None = None
    #: For a cell of a script: which of the binaries are its own, and the page's number for each of
    #: the kernel's lines that it shows.
    chosen: tuple[int, ...] = ()
    numbers: tuple[tuple[int, int], ...] = ()


def _records(known: Results, kernel: Kernel) -> list[Record]:
    runs = (run for run in known.runs.values() if kernel.name in run.kernels)
    return [record for run in runs for record in known.statuses[run.name].current]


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


def _listings(quoted: Quoted, binary: Binary) -> dict[Listing, list[Line]]:
    kernel, header, numbers = quoted.kernel, quoted.header, dict(quoted.numbers)

    def lines(kind: Listing) -> list[Line]:
        if kind not in (PTX, SASS):
            return [] if header else generated.stage_lines(binary, kind.name)
        found = generated.ptx_lines(binary) if kind == PTX else generated.sass_lines(binary)
        return generated.from_header(found, binary, header.source) if header else found

    def as_shown(line: Line) -> Line:
        shown = tuple(numbers[origin] for origin in line.origins if origin in numbers)
        return line._replace(origins=shown) if numbers else line

    kinds = [kind for kind in languages.get(kernel.language).listings if kind.name in kernel.show]
    return {
        kind: list(map(as_shown, generated.with_whole_statements(found, header or kernel)))
        for kind in kinds
        if (found := lines(kind))
    }


def _origin(binary: Binary) -> str:
    origin = gettext("Compiled for %(target)s by %(toolchain)s")
    if binary.ran:
        origin = gettext("The code that ran, compiled for %(target)s by %(toolchain)s")
    if not binary.toolchain:  # The driver does not tell which compiler made the code that it loads.
        origin = gettext("The code that ran on %(target)s")
    variant = f" ({binary.variant})" if binary.variant else ""
    return origin % {"target": binary.target, "toolchain": binary.toolchain} + variant


def _resources(known: Results, kernel: Kernel, binary: Binary) -> list[tuple[str, list[Figure]]]:
    records = _records(known, kernel)
    shown = (entry for entry in binary.entries if entry.symbol not in binary.omitted)
    return [(entry.name, versions.resources(binary, entry, records)) for entry in shown]


def _highlight(app: Sphinx, docname: str, kind: Listing, lines: list[Line]) -> str:
    import pygments
    from sphinx.highlighting import PygmentsBridge

    from tiledoc.listings.markup import highlight

    lexer = PygmentsBridge().get_lexer("", own_lexer(kind.lexer), force=True)
    # An edit to a page's prose moves the origins of its listings, and nothing else in them.
    key = f"{type(lexer)} {pygments.__version__}", *(f"{x.symbol} {x.text}" for x in lines)
    marked = cache_of(app).remember(lambda: list(highlight(lines, lexer)), "listing", *key)
    html = "".join(
        f'<span data-from="{" ".join(map(str, line.origins))}">{markup}\n</span>'
        for line, markup in zip(lines, marked, strict=True)
    )
    return link_mnemonics(app, docname, html) if kind == PTX else html


class PageListings:
    """Adds the listings to one page. A kernel and all of its excerpts share their scripts."""

    def __init__(self, app: Sphinx, docname: str) -> None:
        self.app, self.docname, self.known = app, docname, store.results(app.env)
        self._published: dict[Quoted, tuple[list[Tabs], set[int]]] = {}

    def _binaries(self, quoted: Quoted) -> dict[int, Binary]:
        every = dict(enumerate(self.known.binaries(quoted.kernel.name)))
        return {number: every[number] for number in quoted.chosen or every}

    def _publish(self, quoted: Quoted) -> tuple[list[Tabs], set[int]]:
        """Write the scripts. Return each binary's buttons, and the lines that became any code."""
        if quoted not in self._published:
            tabs, reached = self._published[quoted] = list[Tabs](), set[int]()
            header = [digest(quoted.header.name)[:8]] if quoted.header else []
            for number, binary in self._binaries(quoted).items():
                stem = ".".join([quoted.kernel.name, *header, *([str(number)] if number else [])])
                tabs.append([])
                for kind, lines in _listings(quoted, binary).items():
                    html = _highlight(self.app, self.docname, kind, lines)
                    name = f"{stem}.{kind.name}"
                    address = pages.publish_listing(self.app, self.docname, name, html)
                    tabs[-1].append((kind.name, kind.title, address))
                    reached.update(origin for line in lines for origin in line.origins)
        return self._published[quoted]

    def _bar(self, quoted: Quoted, is_excerpt: bool) -> nodes.raw:
        kernel, binaries = quoted.kernel, list(self._binaries(quoted).values())
        resources = ([] if is_excerpt else _resources(self.known, kernel, b) for b in binaries)
        tabs = self._publish(quoted)[0]
        shown = list(zip(binaries, map(_origin, binaries), resources, tabs, strict=True))
        names = versions.labels(binaries)
        return pages.render("listings.html", versions=shown, labels=names, is_excerpt=is_excerpt)

    def under_kernel(self, quoted: Quoted) -> list[nodes.Element]:
        known, kernel = self.known, quoted.kernel
        if _is_empty(known, kernel):
            why = gettext("There are no listings: this compiles to no code by itself.")
            return [pages.note(why)]
        binaries = list(self._binaries(quoted).values())
        if not binaries:
            return [pages.note(_why_absent(known, kernel))]
        first = binaries[0]
        offered = SASS in languages.get(kernel.language).listings and SASS.name in kernel.show
        unread = offered and first.entries and not first.sass
        why = gettext("SASS is left out: there was no nvdisasm that can read this code.")
        if not first.toolchain:
            why = gettext("SASS is left out: a profiler hid this code, or no nvdisasm can read it.")
        notes = [pages.note(why)] if unread else []
        if pages.is_website(self.app):
            return [self._bar(quoted, is_excerpt=False), *notes]
        # Other builders cannot offer a menu, so they show all the code that ran, or else the first
        # target.
        chosen = [binary for binary in binaries if binary.ran] or [first]
        return [*(node for binary in chosen for node in _as_text(known, kernel, binary)), *notes]

    def under_excerpt(self, quoted: Quoted, lines: Iterable[int]) -> list[nodes.Element]:
        """Offer the listings, if any of the excerpt's lines became code."""
        has_code = not self._publish(quoted)[1].isdisjoint(lines)
        return [self._bar(quoted, is_excerpt=True)] if has_code else []


def _as_text(known: Results, kernel: Kernel, binary: Binary) -> Iterator[nodes.Element]:
    yield nodes.paragraph(text=f"{_origin(binary)}.")
    for name, figures in _resources(known, kernel, binary):
        heading = gettext("%(entry)s for %(target)s") % {"entry": name, "target": binary.target}
        yield nodes.paragraph(text=f"{heading}: {', '.join(text for text, _ in figures)}.")
    for kind, lines in _listings(Quoted(kernel), binary).items():
        text = "\n".join(line.text for line in lines)
        yield nodes.rubric(text=kind.title)
        yield nodes.literal_block(text, text, language=own_lexer(kind.lexer), force=True)


def _add_listings(app: Sphinx, doctree: nodes.document, docname: str) -> None:
    page = PageListings(app, docname)
    for container in list(doctree.findall(nodes.container)):
        kernel = page.known.kernels.get(container.get("tiledoc_kernel"))
        # A later kernel of the same name was not compiled, so it has no listings.
        is_first = kernel and container["tiledoc_text"] == digest(kernel.source.text)
        if kernel and is_first and has_listings(app, kernel):
            container += page.under_kernel(Quoted(kernel))
    for block in list(doctree.findall(nodes.literal_block)):
        quoted = block.attributes.pop("tiledoc_quoted", None)
        if quoted and (bar := page.under_excerpt(quoted, block["lines"])):
            whole = block.parent if block.parent.get("literal_block") else block
            whole.parent.replace(whole, container := nodes.container(classes=["tiledoc-kernel"]))
            container += [whole, *bar]


def has_listings(app: Sphinx, kernel: Kernel) -> bool:
    return bool(kernel.show) and not has_excluded_code(app.env, kernel)


def _note_shown(app: Sphinx, known: Results) -> None:
    written = (pair for pair in store.collected(app.env, Kernel) if pair[1].show)
    shown = [(page, kernel) for page, own in written for kernel in known.compiled_as(own.name)]
    entries = entries_digest(app.env) if shown else ""
    for page, kernel in shown:
        launches = [(record.launches, record.code) for record in _records(known, kernel)]
        depends(app, page, known.code_digest(kernel.name) + entries + digest(repr(launches)))
        depends(app, page, kernel.name)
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
