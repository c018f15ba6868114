"""Offers each example as a script, as a notebook, and in an archive with the files that it needs.

The addresses are those that sphinx-gallery gives them.
"""

from __future__ import annotations

import hashlib
from pathlib import Path
from urllib.parse import quote

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment

from tiledoc.examples.document import Document
from tiledoc.examples.gallery import read
from tiledoc.model.run import Run
from tiledoc.project.inputs import run_files
from tiledoc.project.results import Results
from tiledoc.sphinx import pages
from tiledoc.sphinx.build import store
from tiledoc.sphinx.build.hooks import depends


def offer(env: BuildEnvironment, document: Document, run: Run | None) -> nodes.container:
    container = nodes.container()
    container["tiledoc_downloads"] = env.docname, document.path, run.name if run else ""
    return container


def _publish(app: Sphinx, docname: str, page: str, path: Path, name: str) -> nodes.raw:
    from tiledoc.downloads.example import forms

    known, limit = store.results(app.env), app.config.tiledoc_download_limit * 1e6
    files = run_files(known.scanner, known.runs[name]) if name in known.inputs else {}
    fits = sum(file.stat().st_size for file in files.values()) <= limit
    carried = {name: known.scanner.data(file) for name, file in files.items()} if fits else None
    links = []
    for ending, data in forms(read(path), carried).items():
        folder = hashlib.md5(f"{page}{ending}".encode(), usedforsecurity=False).hexdigest()
        place = f"_downloads/{folder}/{path.stem}{ending}"
        pages.write(app, place, data)
        links.append((f"{path.stem}{ending}", pages.url_of(app, docname, quote(place))))
    return pages.render("example_downloads.html", links=links)


def _add_links(app: Sphinx, doctree: nodes.document, docname: str) -> None:
    for container in list(doctree.findall(nodes.container)) if pages.is_website(app) else ():
        if offered := container.get("tiledoc_downloads"):
            page, path, run = offered
            container += _publish(app, docname, page, Path(path), run)


def _note_carried(app: Sphinx, known: Results) -> None:
    """The downloads have each module byte for byte, while a run's inputs ignore its whitespace."""
    for page, run in store.collected(app.env, Run):
        if run.cells and run.name in known.inputs and known.inputs[run.name].files:
            for name, file in run_files(known.scanner, known.runs[run.name]).items():
                if name not in known.runs[run.name].data:
                    depends(app, page, hashlib.sha256(known.scanner.data(file)).hexdigest())


def setup(app: Sphinx) -> None:
    app.connect("tiledoc-results", _note_carried)
    app.connect("doctree-resolved", _add_links)
