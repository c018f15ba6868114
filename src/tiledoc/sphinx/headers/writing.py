"""Decides which pages an edit to a header affects, and fills them in as they are written."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from docutils import nodes

from tiledoc import languages
from tiledoc.model.diagnostics import Diagnostic, InputError
from tiledoc.model.source import digest
from tiledoc.sphinx import build, store
from tiledoc.sphinx.code import kernel_code
from tiledoc.sphinx.excerpts import Excerpt
from tiledoc.sphinx.headers.configuration import docname_of, reference_of
from tiledoc.sphinx.headers.domain import Question, in_other_sites, placed_symbol
from tiledoc.sphinx.headers.outlines import header_section
from tiledoc.sphinx.instructions import entries_digest, instruction_url
from tiledoc.sphinx.pages import add_files_where_used

if TYPE_CHECKING:
    from sphinx.application import Sphinx
    from sphinx.writers.html5 import HTML5Translator

    from tiledoc.headers.render.overlay import Overlay
    from tiledoc.headers.sections import Section, Target
    from tiledoc.model.kernel import Kernel
    from tiledoc.project.results import Results

_NOT_SET = 'no headers are documented, so "{}" leads nowhere; set tiledoc_headers in conf.py'


class ShownKernel(str):
    """The name of a kernel whose code a page shows."""


class header_html(nodes.General, nodes.Element):
    """Finished HTML. Its one child holds the words that search should find it by."""


def _note_kernels(app: Sphinx, doctree: nodes.document) -> None:
    for name in {block["kernel"] for block in doctree.findall(kernel_code)}:
        store.collect(app.env, ShownKernel(name))


def _overlay(app: Sphinx, kernel: Kernel | None) -> Overlay | None:
    reference = reference_of(app.env)
    if not (reference and reference.available and kernel):
        return None
    if not languages.get(kernel.language).uses_headers or "include" not in kernel.source.text:
        return None
    overlay: Overlay = reference.ask("kernel", kernel.source.text, kernel.folders)
    return overlay if overlay.links else None


def _track(app: Sphinx, results: Results) -> None:
    env, reference = app.env, reference_of(app.env)
    for docname, (asked, location) in store.collected(env, Question):
        if reference and not reference.available:
            continue
        answer = reference.ask(*asked) if reference else InputError(_NOT_SET.format(asked[1]))
        build.depends(
            app, docname, digest(repr(answer), entries_digest(env) * (asked[0] == "entry"))
        )
        if isinstance(answer, InputError) and (
            asked[0] == "entry" or not in_other_sites(env, asked[1])
        ):
            store.warn([Diagnostic(location, "symbol", str(answer))])
    if not reference:
        return
    store.warn(reference.diagnostics)
    if reason := reference.manifest.no_graphs:
        store.logger.info("tiledoc: include graphs are left out, as Graphviz needs %s", reason)
    instructions = entries_digest(env)
    for page, stored in reference.pages.items():
        build.depends(
            app, docname_of(env, page), stored.digest + instructions * stored.has_instructions
        )
    shown: list[tuple[str, str | Kernel]] = sorted(store.collected(env, ShownKernel))
    shown += ((page, s) for page, excerpt in store.collected(env, Excerpt) for s in excerpt.sources)
    for docname, source in shown:
        kernel = results.kernels.get(source) if isinstance(source, str) else source
        if overlay := _overlay(app, kernel):
            build.depends(app, docname, digest(repr(overlay)))
    reference.remember_answers()


def _with_addresses(app: Sphinx, docname: str, html: str) -> str:
    from tiledoc.headers.sections import INSTRUCTIONS, fill_links

    pages: dict[str, str] = {}

    def address(target: Target) -> str | None:
        page, anchor = target
        if page == INSTRUCTIONS:
            return instruction_url(app, docname, anchor)
        if page not in pages:
            pages[page] = app.builder.get_relative_uri(docname, docname_of(app.env, page))
        if app.builder.name == "singlehtml" and not page.startswith(("file", "topic")):
            return None  # Only what a toctree lists is in that page.
        return f"{pages[page].partition('#')[0]}#{anchor}" if anchor else pages[page] or "#"

    return fill_links(html, address)


def _as_nodes(section: Section, is_html: bool) -> list[nodes.Node]:
    if is_html:
        words = dict.fromkeys(re.findall(r"\w+", " ".join(map(" ".join, section.plain))))
        return [header_html("", nodes.inline("", " ".join(words)), html=section.html)]
    found: list[nodes.Node] = []
    for code, text in section.plain:
        found += [nodes.literal_block(code, code, language="text")] * bool(code)
        found += (nodes.paragraph(part, part) for part in text.split("\n\n") if part)
    return found


def _fill(app: Sphinx, doctree: nodes.document, docname: str) -> None:
    reference, is_html = reference_of(app.env), app.builder.format == "html"
    sections: dict[str, list[Section]] = {}
    for node in list(doctree.findall(lambda n: isinstance(n, header_section | placed_symbol))):
        assert isinstance(node, nodes.Element)
        if isinstance(node, header_section) and reference:
            if node["page"] not in sections:
                sections[node["page"]] = reference.sections(node["page"])
            node["classes"].append("tdh-section")
            node.replace_self(_as_nodes(sections[node["page"]][node["number"]], is_html))
            continue
        answer = reference.ask(*node["asked"]) if reference and reference.available else None
        if isinstance(answer, tuple):
            node.replace_self(_as_nodes(answer, is_html))  # type: ignore[arg-type]
        else:
            node.replace_self(nodes.paragraph("", "", nodes.literal("", node["asked"][1])))


def _link_kernel(app: Sphinx, docname: str, kernel: Kernel, html: str) -> str | None:
    overlay = _overlay(app, kernel)
    return _with_addresses(app, docname, overlay.apply(html)) if overlay else None


def setup(app: Sphinx) -> None:
    def visit(self: HTML5Translator, node: header_html) -> None:
        html = _with_addresses(app, self.builder.current_docname, node["html"])
        self.body.append(self.starttag(node, "div", "") + html + "</div>\n")
        # Sphinx keeps the trees that it has written, and this is most of their size.
        del node["html"]
        raise nodes.SkipNode

    app.add_node(header_html, html=(visit, None))
    app.connect("doctree-read", _note_kernels)
    app.connect("tiledoc-results", _track)
    app.connect("doctree-resolved", _fill)
    app.connect("tiledoc-code-html", _link_kernel)
    add_files_where_used(app, "tdh", "headers.css", "headers.js")
