"""The index of a folder of examples: a card for each, with its plot or its opening words."""

from __future__ import annotations

import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from docutils import nodes
from sphinx import addnodes
from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment
from sphinx.errors import NoUri

from tiledoc.examples.document import Document
from tiledoc.examples.gallery import Gallery
from tiledoc.model.diagnostics import Diagnostic, Location
from tiledoc.model.run import Run
from tiledoc.model.source import digest
from tiledoc.outputs.plots import PLOTS
from tiledoc.project.results import Results
from tiledoc.sphinx import pages
from tiledoc.sphinx.build import store
from tiledoc.sphinx.build.domain import register_node
from tiledoc.sphinx.build.hooks import depends
from tiledoc.sphinx.build.watching import watch
from tiledoc.sphinx.examples.cells import shown_record
from tiledoc.sphinx.examples.documents import pages_of
from tiledoc.sphinx.runs.panel import state_label

_MAX_WORDS = 170


class example_cards(nodes.General, nodes.Element):
    """Stands for a gallery's cards, until results exist."""


class Thumbnail(NamedTuple):
    """What an example says of its own card."""

    run: str
    #: Which of its plots to show, counted from 1, or from the end if it is negative.
    number: int
    #: A picture to show instead.
    file: Path | None


class Summary(NamedTuple):
    text: str


class Card(NamedTuple):
    docname: str
    title: str
    summary: str
    state: str
    picture: bytes
    ending: str


def note_example(env: BuildEnvironment, document: Document, run: Run | None) -> None:
    number, name = (document.settings.get(f"thumbnail_{key}") for key in ("number", "path"))
    file, problem = Path(env.srcdir, str(name)) if name else None, ""
    if file:
        watch(env, file)
        problem = (
            "" if file.is_file() else f"sphinx_gallery_thumbnail_path: there is no file {name}"
        )
    if not isinstance(number, int | None):
        problem = f"sphinx_gallery_thumbnail_number needs a whole number, not {number!r}"
    if problem:
        store.collect(env, Diagnostic(Location(document.path, 1), "example", problem))
        file = number = None
    store.collect(env, Thumbnail(run.name if run else "", number or 1, file))


def _note_summary(app: Sphinx, doctree: nodes.document) -> None:
    if app.env.docname in pages_of(app.env):
        sections = doctree.findall(nodes.section)
        own = (
            node for section in sections for node in section if isinstance(node, nodes.paragraph)
        )
        text = next((node.astext() for node in own if not node["classes"]), "")
        store.collect(app.env, Summary(textwrap.shorten(text, _MAX_WORDS, placeholder=" …")))


def nodes_of(gallery: Gallery) -> list[nodes.Element]:
    listed = [each.docname for each in gallery.examples]
    listed += [each.docname for each in gallery.sections]
    toctree = addnodes.toctree(
        parent=gallery.docname,
        entries=[(None, docname) for docname in listed],
        includefiles=listed,
        maxdepth=-1,
        caption=None,
        glob=False,
        hidden=True,
        includehidden=False,
        numbered=0,
        titlesonly=False,
    )
    cards = example_cards(gallery=gallery.docname)
    return [cards, nodes.compound("", toctree, classes=["toctree-wrapper"])]


def _cards(app: Sphinx, gallery: Gallery) -> Iterator[Card]:
    env, known = app.env, store.results(app.env)
    for docname in (each.docname for each in gallery.examples):
        if docname not in pages_of(env):
            continue
        summary = "".join(each.text for each in store.on_page(env, Summary, docname))
        state, picture, ending = "", b"", ".png"
        for run, number, file in store.on_page(env, Thumbnail, docname):
            state = known.statuses[known.runs_of(run)[0].name].state if run else "not-run"
            record = shown_record(app, run) if run else None
            if file:
                picture, ending = file.read_bytes(), file.suffix.lower()
            elif plots := record and PLOTS.of(record):
                # As in sphinx-gallery, a number past the last plot leaves the card without one.
                chosen = plots[number - 1 if number > 0 else number :][:1]
                picture = chosen[0].png if chosen else b""
        yield Card(docname, env.titles[docname].astext(), summary, state, picture, ending)


def _section(app: Sphinx, docname: str, gallery: Gallery) -> Iterator[nodes.Element]:
    def link(page: str, text: str) -> nodes.Node:
        try:
            address = app.builder.get_relative_uri(docname, page)
        except NoUri:
            return nodes.Text(text)
        return nodes.reference("", text, internal=True, refuri=address)

    if gallery.docname != docname:
        yield nodes.rubric("", "", link(gallery.docname, app.env.titles[gallery.docname].astext()))
    if not (cards := list(_cards(app, gallery))):
        return
    if app.builder.format != "html":
        items = (nodes.paragraph("", "", link(card.docname, card.title)) for card in cards)
        yield nodes.bullet_list("", *(nodes.list_item("", item) for item in items), bullet="*")
        return
    shown = [
        (
            card,
            app.builder.get_relative_uri(docname, card.docname),
            card.picture and pages.publish_picture(app, docname, card.picture, card.ending),
        )
        for card in cards
    ]
    yield pages.render("examples.html", cards=shown, state_label=state_label)


def _fill(app: Sphinx, doctree: nodes.document, docname: str) -> None:
    for node in list(doctree.findall(example_cards)):
        gallery = pages_of(app.env)[node["gallery"]]
        assert isinstance(gallery, Gallery)
        node.replace_self(
            [made for each in gallery.walk() for made in _section(app, docname, each)]
        )


def _note_shown(app: Sphinx, known: Results) -> None:
    for docname, page in pages_of(app.env).items():
        for gallery in page.walk() if isinstance(page, Gallery) else ():
            title = app.env.titles[gallery.docname].astext()
            depends(app, docname, digest(title, *map(repr, _cards(app, gallery))))


def setup(app: Sphinx) -> None:
    register_node(app, example_cards)
    app.connect("doctree-read", _note_summary)
    app.connect("tiledoc-results", _note_shown)
    app.connect("doctree-resolved", _fill)
