"""Offers each run as one script that needs nothing of the site."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from docutils import nodes

from tiledoc.model.run import Run
from tiledoc.project.files import write_atomically
from tiledoc.project.results import Results
from tiledoc.sphinx import pages, store
from tiledoc.sphinx.build import depends

if TYPE_CHECKING:
    from sphinx.application import Sphinx


def _offer(app: Sphinx, docname: str, run: Run, known: Results) -> nodes.raw:
    from tiledoc.project.download_script import script_name, write_script

    kernels = [known.kernels[name] for name in run.kernels]
    script = write_script(run, kernels, known.compiler.scanner)
    name = script_name(run)
    path = f"_downloads/tiledoc/{name}"
    write_atomically(Path(app.outdir, path), script.encode())
    return pages.render("download.html", name=name, address=pages.url_of(app, docname, path))


def _add_links(app: Sphinx, doctree: nodes.document, docname: str) -> None:
    for container in list(doctree.findall(nodes.container)) if pages.is_website(app) else ():
        if name := container.get("tiledoc_run"):
            known = store.results(app.env)
            if name in known.inputs:  # Any other run has an error that no script would mend.
                container += _offer(app, docname, known.runs[name], known)


def _note_shown(app: Sphinx, known: Results) -> None:
    """A script holds kernels and files from beyond its page."""
    for page, run in store.collected(app.env, Run):
        if inputs := known.inputs.get(run.name):
            depends(app, page, repr(inputs))


def setup(app: Sphinx) -> None:
    app.connect("tiledoc-results", _note_shown)
    app.connect("doctree-resolved", _add_links)
    pages.add_files_where_used(app, "tiledoc-download", "download.css")
