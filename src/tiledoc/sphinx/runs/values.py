"""The roles that read records when a page is written.

``measured`` puts a number in prose, and ``claim`` ties words to a condition on such numbers.
"""

from __future__ import annotations

import re
from contextlib import suppress
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from docutils import nodes
from sphinx.util.docutils import ReferenceRole, SphinxRole
from sphinx.util.nodes import make_refnode

from tiledoc.model.diagnostics import Diagnostic, InputError, Location
from tiledoc.model.phrases import gettext
from tiledoc.model.source import read_text
from tiledoc.project import claims, measurements
from tiledoc.sphinx import pages
from tiledoc.sphinx.build import store
from tiledoc.sphinx.build.domain import register_role
from tiledoc.sphinx.build.hooks import depends

if TYPE_CHECKING:
    from sphinx.application import Sphinx

    from tiledoc.project.claims import Judgement
    from tiledoc.project.measurements import Reading
    from tiledoc.project.results import Results


class Quote(NamedTuple):
    """One use of ``measured``."""

    text: str
    #: The line on which its paragraph starts. The parsers give no more exact position.
    paragraph: Location

    def read(self, results: Results) -> tuple[Reading, str] | None:
        """Return the value and the run that it links to, if the record is current."""
        terms = measurements.parse(self.text)
        reading = measurements.read(terms, results.statuses)
        return reading and (reading, terms[0].run)


class Claim(NamedTuple):
    """One use of ``claim``."""

    text: str
    paragraph: Location
    words: str
    condition: str

    def judge(self, results: Results) -> Judgement:
        if not self.condition:
            raise InputError("expected words and a condition, as in `is faster <a.ratio[x] > 1>`")
        return claims.judge(self.condition, results.statuses)


def _location(use: Quote | Claim) -> Location:
    """Find the line on which a role starts. Generated text has no file, and keeps its paragraph."""
    path, line = use.paragraph
    with suppress(InputError):
        rest = read_text(Path(path)).split("\n", line - 1)[-1]
        if found := re.search("`" + r"\s+".join(map(re.escape, use.text.split())), rest):
            line += rest.count("\n", 0, found.start())
    return Location(path, line)


def _paragraph(role: SphinxRole) -> Location:
    path, line = role.get_source_info()
    return Location(str(path), line or 1)


class MeasuredRole(SphinxRole):
    def run(self) -> tuple[list[nodes.Node], list[nodes.system_message]]:
        store.collect(self.env, quote := Quote(self.text, _paragraph(self)))
        text, classes = "[not measured]", ["tiledoc-measured"]
        return [nodes.inline(self.rawtext, text, classes=classes, tiledoc_use=quote)], []


class ClaimRole(ReferenceRole):
    def run(self) -> tuple[list[nodes.Node], list[nodes.system_message]]:
        condition = self.target if self.has_explicit_title else ""
        claim = Claim(self.text, _paragraph(self), " ".join(self.title.split()), condition)
        store.collect(self.env, claim)
        return [nodes.inline(self.rawtext, claim.words, tiledoc_use=claim)], []


def _uses(tree: nodes.Element) -> list[nodes.inline]:
    return [node for node in tree.findall(nodes.inline) if "tiledoc_use" in node]


def _refuse_in_headings(app: Sphinx, doctree: nodes.document) -> None:
    """Warn of a role in a heading, which Sphinx copies before any record is read."""
    for section in doctree.findall(nodes.section):
        for node in _uses(section.next_node(nodes.title) or nodes.title()):
            use = node.attributes.pop("tiledoc_use")
            kind, what = (
                ("claim",) * 2 if isinstance(use, Claim) else ("measured", "measured value")
            )
            problem = f"a heading cannot hold a {what}; put it in the text below"
            store.collect(app.env, Diagnostic(_location(use), kind, problem))


def _verify(app: Sphinx, results: Results) -> None:
    for page, quote in store.collected(app.env, Quote):
        try:
            found = quote.read(results)
        except InputError as error:
            found = None
            store.warn([error.diagnostic("measured", _location(quote))])
        depends(app, page, repr(found and (found, results.runs[found[1]].page)))
    for page, claim in store.collected(app.env, Claim):
        try:
            judgement = claim.judge(results)
        except InputError as error:
            store.warn([error.diagnostic("claim", _location(claim))])
            continue
        if judgement.problem:
            problem = f'the claim "{claim.words}" {judgement.problem}'
            store.warn([Diagnostic(_location(claim), "claim", problem)])
        depends(app, page, repr(judgement))


def _fill(app: Sphinx, doctree: nodes.document, docname: str) -> None:
    for node in _uses(doctree):
        use, results = node.attributes.pop("tiledoc_use"), store.results(app.env)
        if isinstance(use, Claim):
            _fill_claim(app, node, use, results)
        else:
            _fill_value(app, docname, node, use, results)


def _fill_value(
    app: Sphinx, docname: str, node: nodes.inline, quote: Quote, results: Results
) -> None:
    found = None
    with suppress(InputError):  # `_verify` has reported it.
        found = quote.read(results)
    if not found:
        return
    reading, run = found
    shown: nodes.Node = nodes.Text(reading.text)
    if app.builder.format == "html":
        page, title = results.runs[run].page, f"Measured by run {run} on {reading.device}"
        title = title if reading.device else f"Computed by run {run}"
        title += f" ({reading.method})" if reading.method else ""
        shown = make_refnode(app.builder, docname, page, f"run-{run}", shown, title)
    node[:] = [shown]


def _fill_claim(app: Sphinx, node: nodes.inline, claim: Claim, results: Results) -> None:
    mark, evidence = gettext("not measured"), claim.condition
    with suppress(InputError):
        mark, evidence, _ = claim.judge(results)
    if pages.is_website(app):
        title = escape(evidence).replace("\n", "&#10;")
        start = f'<span class="tiledoc-claim" tabindex="0" title="{title}">'
        node.insert(0, nodes.raw("", start, format="html"))
        node += nodes.raw("", "</span>", format="html")
    if mark:
        node += [nodes.Text(" "), nodes.strong("", f"[{mark}]", classes=["tiledoc-claim-mark"])]


def setup(app: Sphinx) -> None:
    register_role(app, "measured", MeasuredRole())
    register_role(app, "claim", ClaimRole())
    pages.add_files_where_used(app, "tiledoc-claim", "claims.css", "claims.js")
    app.connect("doctree-read", _refuse_in_headings, priority=400)
    app.connect("tiledoc-results", _verify)
    app.connect("doctree-resolved", _fill)
