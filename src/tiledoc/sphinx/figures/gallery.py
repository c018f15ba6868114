"""The ``diagram-gallery`` directive: a thumbnail of every diagram, in the site's reading order."""

from __future__ import annotations

from typing import Any, NamedTuple

from docutils import nodes
from markupsafe import Markup
from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment

from tiledoc.diagram.figure import still
from tiledoc.model.diagnostics import InputError
from tiledoc.model.phrases import gettext
from tiledoc.model.source import digest
from tiledoc.project.results import Results
from tiledoc.sphinx import pages
from tiledoc.sphinx.build import store
from tiledoc.sphinx.build.directive import Directive
from tiledoc.sphinx.build.domain import register, register_node
from tiledoc.sphinx.build.exclusion import published
from tiledoc.sphinx.build.hooks import depends
from tiledoc.sphinx.figures import frames
from tiledoc.sphinx.figures.directive import Drawn, Embed, diagram_frame, drawn
from tiledoc.sphinx.figures.readable import inline
from tiledoc.sphinx.site.outline import reading_order

_THUMBNAILS = "thumbnails"


class Gallery(NamedTuple):
    """Marks a page that holds a gallery."""


class diagram_gallery(nodes.General, nodes.Element):
    """Stands for the gallery until every page's diagrams are drawn."""


class GalleryDirective(Directive):
    def build(self) -> list[nodes.Node]:
        if self.argument or self.body().text:
            raise InputError("diagram-gallery takes no argument or body; it shows every diagram")
        store.collect(self.env, Gallery())
        return [diagram_gallery()]


def _entries(env: BuildEnvironment) -> list[Drawn]:
    """Order the diagrams by where a reader first meets them. ``:no-index:`` ones count last."""
    order = reading_order(env)
    showings = sorted(published(env, Embed), key=lambda s: (not s[1].anchor, order[s[0]]))
    found = (drawn(env)[name] for name in dict.fromkeys(e.diagram.name for _, e in showings))
    return [
        one._replace(places=sorted(one.places, key=lambda place: order[place[0]]))
        for one in found
        if one.figure.html
    ]


def _prepare(app: Sphinx, results: Results) -> None:
    """Write the thumbnails, and note what each gallery shows."""
    galleries = [page for page, _ in published(app.env, Gallery)]
    entries = _entries(app.env) if galleries else []
    if frames.has_frames(app.builder):
        thumbnails = {one.diagram.name: still(one.figure.html, "thumbnail") for one in entries}
        frames.publish_folder(app, f"{frames.FOLDER}/{_THUMBNAILS}", thumbnails)
    for diagram, figure, places in entries:
        titles = [app.env.titles[home].astext() for home, _ in places]
        shown = digest(repr((diagram, figure._replace(html=""), places, titles)))
        for page in galleries:
            depends(app, page, shown)


def _card(app: Sphinx, page: str, one: Drawn) -> dict[str, Any]:
    name, builder = one.diagram.name, app.builder
    spec = builder.highlighter.highlight_block(one.diagram.source.text, "yaml", force=True)  # type: ignore[attr-defined]
    return {
        "name": name,
        "kind": one.figure.kind,
        "title": one.figure.title,
        "thumbnail": frames.url(app, page, f"{_THUMBNAILS}/{name}"),
        "frame": Markup(frames.frame_html(app, page, name, one.figure)),
        "spec": Markup(spec),
        "places": [
            (app.env.titles[home].astext(), pages.link(app, page, home, anchor))
            for home, anchor in one.places
        ],
    }


def _readable(app: Sphinx, one: Drawn) -> list[nodes.Node]:
    """Show a diagram as text followed by its spec, for builders that have no frames."""
    name, spec = one.diagram.name, one.diagram.source.text
    homes = ", ".join(app.env.titles[home].astext() for home, _ in one.places)
    shown = gettext("%(diagram)s, shown in %(pages)s") % {"diagram": f"`{name}`", "pages": homes}
    about = inline(shown if homes else f"`{name}`")
    return [
        nodes.rubric("", "", *about),
        nodes.container("", diagram_frame(name=name)),
        nodes.literal_block(spec, spec, language="yaml", force=True, classes=["tiledoc-spec"]),
    ]


def _fill(app: Sphinx, doctree: nodes.document, docname: str) -> None:
    for node in list(doctree.findall(diagram_gallery)):
        if not (entries := _entries(app.env)):
            node.replace_self(nodes.paragraph("", gettext("This site has no diagrams.")))
        elif frames.has_frames(app.builder):
            cards = [_card(app, docname, one) for one in entries]
            node.replace_self(pages.render("gallery.html", cards=cards))
        else:
            node.replace_self([part for one in entries for part in _readable(app, one)])


def setup(app: Sphinx) -> None:
    register(app, "diagram-gallery", GalleryDirective)
    register_node(app, diagram_gallery)
    app.connect("tiledoc-results", _prepare, priority=600)
    app.connect("doctree-resolved", _fill, priority=400)  # This is before frames are filled.
    pages.add_files_where_used(app, "tiledoc-gallery", "gallery.css", "gallery.js")
