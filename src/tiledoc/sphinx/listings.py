"""``:show:``: a kernel's resources and generated code.

A page holds only the resources and a button for each listing. The listing itself is a script,
which the button loads: unlike a fetch, that also works from ``file://``.
"""

from __future__ import annotations

import json
import re
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import quote

from docutils import nodes

from tiledoc import languages
from tiledoc.languages.interface import PTX, SASS, Listing
from tiledoc.model.binary import Binary, Entry
from tiledoc.model.kernel import Kernel
from tiledoc.model.source import digest
from tiledoc.project.files import write_atomically
from tiledoc.project.results import Results
from tiledoc.sphinx import pages, store
from tiledoc.sphinx.build import depends
from tiledoc.sphinx.instructions import entries_digest, link_mnemonics

if TYPE_CHECKING:
    from sphinx.application import Sphinx

    from tiledoc.listings.generated import Line

_NO_DISASSEMBLER = "SASS is left out: this site was built without an nvdisasm that can read it."


def _resources(entry: Entry) -> list[str]:
    stored, loaded = entry.spill_store_bytes, entry.spill_load_bytes
    spills = (
        f"spills: {stored:,} B stored, {loaded:,} B loaded" if stored or loaded else "no spills"
    )
    stack = [f"{entry.stack_bytes:,} B stack"] if entry.stack_bytes else []
    shared = f"{entry.shared_bytes:,} B static shared memory"
    return [f"{entry.registers} registers", shared, spills, *stack]


def _why_absent(known: Results, kernel: Kernel) -> str:
    if kernel.name in known.compiled:
        return "There are no listings: this kernel does not compile."
    title = languages.get(kernel.language).title
    return f"Listings are left out: this site was built without a compiler for {title}."


def _listings(known: Results, kernel: Kernel, binary: Binary) -> dict[Listing, list[Line]]:
    from tiledoc.listings.generated import ptx_lines, sass_lines, stage_lines, with_whole_statements

    def lines(kind: Listing) -> list[Line]:
        if kind == SASS:
            return sass_lines(known.compiler.with_sass([binary])[0])
        return ptx_lines(binary) if kind == PTX else stage_lines(binary, kind.name)

    kinds = [kind for kind in languages.get(kernel.language).listings if kind.name in kernel.show]
    return {kind: with_whole_statements(lines(kind), kernel) for kind in kinds}


def _highlight(app: Sphinx, docname: str, kind: Listing, lines: list[Line]) -> str:
    from pygments import highlight
    from pygments.formatters.html import HtmlFormatter
    from sphinx.highlighting import PygmentsBridge

    text = "\n".join(line.text for line in lines)
    lexer = PygmentsBridge().get_lexer(text, kind.lexer, force=True)
    html = highlight(text, lexer, HtmlFormatter(nowrap=True))
    html = re.sub(r'<span class="[wp]">([^<]*)</span>', r"\1", html)
    if kind == PTX:
        html = link_mnemonics(app, docname, html)
    return "".join(
        f'<span data-from="{" ".join(map(str, line.origins))}">{markup}\n</span>'
        for line, markup in zip(lines, html.split("\n"), strict=False)
    )


def _publish(app: Sphinx, docname: str, kernel: Kernel, kind: Listing, lines: list[Line]) -> str:
    """Write one listing's script, and return its address. Its links are relative to the page."""
    html = json.dumps(_highlight(app, docname, kind, lines))
    script = (
        f'document.currentScript.dispatchEvent(new CustomEvent("listing", {{detail: {html}}}));'
    )
    name = f"_listings/{docname}/{kernel.name}.{kind.name}.js"
    write_atomically(Path(app.outdir, name), script.encode())
    return f"{pages.url_of(app, docname, quote(name))}?v={digest(script)[:8]}"


def _nodes(app: Sphinx, docname: str, kernel: Kernel) -> list[nodes.Element]:
    known = store.results(app.env)
    binary = next(iter(known.binaries(kernel.name)), None)
    if not binary:
        return [pages.note(_why_absent(known, kernel))]
    asked = _listings(known, kernel, binary)
    listings = {kind: lines for kind, lines in asked.items() if lines}
    notes = [pages.note(_NO_DISASSEMBLER)] if binary.entries and asked.get(SASS) == [] else []
    resources = [(entry.name, _resources(entry)) for entry in binary.entries]
    if pages.is_website(app):
        tabs = [(k.name, k.title, _publish(app, docname, kernel, k, listings[k])) for k in listings]
        return [
            pages.render("listings.html", binary=binary, tabs=tabs, resources=resources),
            *notes,
        ]
    made: list[nodes.Element] = [
        nodes.paragraph(text=f"{name} for {binary.target}: {', '.join(figures)}.")
        for name, figures in resources
    ]
    for kind, lines in listings.items():
        text = "\n".join(line.text for line in lines)
        made.append(nodes.rubric(text=kind.title))
        made.append(nodes.literal_block(text, text, language=kind.lexer, force=True))
    return [*made, *notes]


def _add_listings(app: Sphinx, doctree: nodes.document, docname: str) -> None:
    for container in list(doctree.findall(nodes.container)):
        if name := container.get("tiledoc_kernel"):
            kernel = store.results(app.env).kernels.get(name)
            if kernel and kernel.show:
                container += _nodes(app, docname, kernel)


def _note_shown(app: Sphinx, known: Results) -> None:
    shown = [(page, kernel) for page, kernel in store.collected(app.env, Kernel) if kernel.show]
    entries = entries_digest(app.env) if shown else ""
    for page, kernel in shown:
        depends(app, page, known.code_digest(kernel.name) + entries)


def setup(app: Sphinx) -> None:
    app.connect("tiledoc-results", _note_shown)
    app.connect("doctree-resolved", _add_listings)
    files = ("listings.css", "listings.js", "mnemonics.css")
    pages.add_files_where_used(app, "tiledoc-listings", *files)
