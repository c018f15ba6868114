"""``kernel-result``, which shows the panel of a run that may stand on any page."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from docutils import nodes

from tiledoc.model.diagnostics import InputError, Location
from tiledoc.model.run import Run
from tiledoc.model.variants import check_reference, no_such_run
from tiledoc.project.results import Results
from tiledoc.sphinx import pages
from tiledoc.sphinx.build import store
from tiledoc.sphinx.build.directive import Directive
from tiledoc.sphinx.build.domain import register
from tiledoc.sphinx.build.hooks import depends
from tiledoc.sphinx.runs.panel import depends_on_panel, run_panel

if TYPE_CHECKING:
    from sphinx.application import Sphinx


class QuotedResult(NamedTuple):
    name: str
    location: Location

    def run(self, known: Results) -> Run:
        if self.name not in known.runs:
            raise InputError(no_such_run(self.name, known.runs))
        return known.runs[self.name]


class ResultDirective(Directive):
    def build(self) -> list[nodes.Node]:
        if not self.argument or self.content:
            raise InputError(f"{self.name} takes the name of one run, and no body")
        quoted = QuotedResult(check_reference(self.argument), self.location)
        store.collect(self.env, quoted)
        return [nodes.container(classes=["tiledoc-run"], tiledoc_result=quoted)]


def _verify(app: Sphinx, known: Results) -> None:
    for page, quoted in store.collected(app.env, QuotedResult):
        try:
            depends_on_panel(app, page, quoted.run(known), known)
        except InputError as error:
            depends(app, page, str(error))
            store.warn([error.diagnostic("excerpt", quoted.location)])


def _fill(app: Sphinx, doctree: nodes.document, docname: str) -> None:
    for node in doctree.findall(nodes.container):
        if quoted := node.attributes.pop("tiledoc_result", None):
            try:
                run = quoted.run(store.results(app.env))
                node += run_panel(run=run.name, location=run.location)
            except InputError as error:  # `_verify` has reported it.
                node += pages.note(f"Not shown: {error}")


def setup(app: Sphinx) -> None:
    register(app, "kernel-result", ResultDirective)
    app.connect("tiledoc-results", _verify)
    # This must run before panels are filled.
    app.connect("doctree-resolved", _fill, priority=400)
