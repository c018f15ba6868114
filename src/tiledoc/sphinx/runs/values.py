"""The ``measured`` role: a number in prose, read from a record when the page is written."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from docutils import nodes
from sphinx.util.docutils import SphinxRole
from sphinx.util.nodes import make_refnode

from tiledoc.listings.selection import by_text
from tiledoc.model.diagnostics import InputError, Location
from tiledoc.model.source import read_text
from tiledoc.sphinx.build import store
from tiledoc.sphinx.build.domain import register_role
from tiledoc.sphinx.build.hooks import depends

if TYPE_CHECKING:
    from sphinx.application import Sphinx

    from tiledoc.project.measurements import Reading
    from tiledoc.project.results import Results

_ABSENT = "[not measured]"
_CLASS = "tiledoc-measured"


class Quote(NamedTuple):
    """One use of the role."""

    text: str
    #: The line on which its paragraph starts. The parsers give no more exact position.
    paragraph: Location

    @property
    def location(self) -> Location:
        path, line = self.paragraph
        with suppress(InputError):  # Generated text has no file.
            line = by_text(read_text(Path(path)).split("\n"), "`" + self.text.split("\n")[0], line)
        return Location(path, line)

    def read(self, results: Results) -> tuple[Reading, str] | None:
        """Return the value and the run that it links to, if the record is current."""
        from tiledoc.project import measurements

        terms = measurements.parse(self.text)
        reading = measurements.read(terms, results.statuses)
        return reading and (reading, terms[0].run)


class MeasuredRole(SphinxRole):
    def run(self) -> tuple[list[nodes.Node], list[nodes.system_message]]:
        path, line = self.get_source_info()
        quote = Quote(self.text, Location(str(path), line or 1))
        store.collect(self.env, quote)
        return [nodes.inline(self.rawtext, _ABSENT, classes=[_CLASS], tiledoc_quote=quote)], []


def _quotes(tree: nodes.Element) -> list[nodes.inline]:
    return [node for node in tree.findall(nodes.inline) if "tiledoc_quote" in node]


def _refuse_in_headings(app: Sphinx, doctree: nodes.document) -> None:
    """Warn of the role in a heading, which Sphinx copies before any record is read."""
    for section in doctree.findall(nodes.section):
        for node in _quotes(section.next_node(nodes.title) or nodes.title()):
            problem = InputError("a heading cannot hold a measured value; put it in the text below")
            quote = node.attributes.pop("tiledoc_quote")
            store.collect(app.env, problem.diagnostic("measured", quote.location))


def _verify(app: Sphinx, results: Results) -> None:
    for page, quote in store.collected(app.env, Quote):
        try:
            found = quote.read(results)
        except InputError as error:
            found = None
            store.warn([error.diagnostic("measured", quote.location)])
        depends(app, page, repr(found and (found, results.runs[found[1]].page)))


def _fill(app: Sphinx, doctree: nodes.document, docname: str) -> None:
    for node in _quotes(doctree):
        results = store.results(app.env)
        try:
            found = node.attributes.pop("tiledoc_quote").read(results)
        except InputError:  # `_verify` has reported it.
            found = None
        if not found:
            continue
        reading, run = found
        shown: nodes.Node = nodes.Text(reading.text)
        if app.builder.format == "html":
            page, title = results.runs[run].page, f"Measured by run {run} on {reading.device}"
            title = title if reading.device else f"Computed by run {run}"
            title += f" ({reading.method})" if reading.method else ""
            shown = make_refnode(app.builder, docname, page, f"run-{run}", shown, title)
        node[:] = [shown]


def setup(app: Sphinx) -> None:
    register_role(app, "measured", MeasuredRole())
    app.connect("doctree-read", _refuse_in_headings, priority=400)
    app.connect("tiledoc-results", _verify)
    app.connect("doctree-resolved", _fill)
