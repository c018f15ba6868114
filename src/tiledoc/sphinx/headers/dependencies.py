"""Decides which pages an edit to a header affects, and reports what is wrong on every build."""

from __future__ import annotations

from typing import TYPE_CHECKING

from tiledoc.headers.sections import Section
from tiledoc.model.diagnostics import Diagnostic, InputError
from tiledoc.model.run import Run
from tiledoc.model.source import digest
from tiledoc.sphinx.build import hooks, store
from tiledoc.sphinx.headers import kernel_links
from tiledoc.sphinx.headers.configuration import docname_of, moved, reference_of
from tiledoc.sphinx.headers.domain import Question, in_other_sites
from tiledoc.sphinx.instructions import entries_digest

if TYPE_CHECKING:
    from collections.abc import Iterable

    from sphinx.application import Sphinx

    from tiledoc.headers.reference import Reference
    from tiledoc.project.results import Results

_NOT_SET = 'no headers are documented, so "{}" leads nowhere; set tiledoc_headers in conf.py'


def _track_copies(
    app: Sphinx, reference: Reference, results: Results, docname: str, marks: Iterable[str]
) -> None:
    """Rewrite a page that copies parsed reST whenever the original, or a run in it, changes."""
    env = app.env
    homes = {reference.manifest.homes.get(mark) for mark in marks}
    for home in sorted({docname_of(env, page) for page in homes if page} - {docname}):
        runs = (run for page, run in store.collected(env, Run) if page == home)
        statuses = [
            results.statuses[each.name] for run in runs for each in results.runs_of(run.name)
        ]
        hooks.depends(app, docname, digest(str(env.all_docs.get(home)), repr(statuses)))


def _track_questions(app: Sphinx, reference: Reference | None, results: Results) -> None:
    env = app.env
    for docname, (asked, location) in store.collected(env, Question):
        kind, name = asked[:2]
        answer = reference.ask(*asked) if reference else InputError(_NOT_SET.format(name))
        hooks.depends(app, docname, digest(repr(answer)))
        if isinstance(answer, InputError):
            if kind == "entry" or not in_other_sites(env, name):
                store.warn([Diagnostic(location, "symbol", str(answer))])
        elif reference and isinstance(answer, Section):
            hooks.depends(app, docname, entries_digest(env))
            hooks.depends(app, docname, digest(kernel_links.with_uses(env, answer.html)))
            _track_copies(app, reference, results, docname, answer.embedded)


def _track(app: Sphinx, results: Results) -> None:
    env, reference = app.env, reference_of(app.env)
    if reference and reference.missing:
        return
    if reference:
        kernel_links.track(app, results)
    _track_questions(app, reference, results)
    if not reference:
        return
    store.warn(reference.diagnostics)
    for docname in env.found_docs if moved(env) else ():
        hooks.depends(app, docname, repr(moved(env)))
    if reason := reference.manifest.no_graphs:
        store.logger.info("tiledoc: include graphs are left out, as Graphviz needs %s", reason)
    instructions = entries_digest(env)
    for page, stored in reference.pages.items():
        docname = docname_of(env, page)
        hooks.depends(app, docname, stored.digest)
        if stored.has_instructions:
            hooks.depends(app, docname, instructions)
        _track_copies(app, reference, results, docname, stored.rst)
    reference.remember_answers()


def setup(app: Sphinx) -> None:
    app.connect("tiledoc-results", _track)
