"""The ``diagram-gallery`` directive: every diagram of the site, with its spec and embed code."""

from __future__ import annotations

from html import escape
from typing import TYPE_CHECKING, Any, NamedTuple

from docutils import nodes
from sphinx.addnodes import pending_xref
from sphinx.transforms.post_transforms import SphinxPostTransform

from tiledoc.diagram.figure import HOST_SCRIPT
from tiledoc.model.diagnostics import InputError
from tiledoc.model.source import digest
from tiledoc.sphinx import frames, store
from tiledoc.sphinx.build import depends
from tiledoc.sphinx.directive import Directive
from tiledoc.sphinx.domain import register
from tiledoc.sphinx.figures import Drawn, diagram_frame, drawn
from tiledoc.sphinx.pages import add_files_where_used
from tiledoc.sphinx.readable import inline

if TYPE_CHECKING:
    from sphinx.application import Sphinx
    from sphinx.environment import BuildEnvironment

    from tiledoc.project.results import Results

_HEADINGS = {
    "dataflow": "Dataflow",
    "layout": "Layouts",
    "banks": "Banks",
    "timeline": "Timelines",
    "chart": "Charts",
}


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
    return [one for _, one in sorted(drawn(env).items()) if one.figure.html]


def _track(app: Sphinx, results: Results) -> None:
    for page, _ in store.collected(app.env, Gallery):
        for diagram, figure, places in _entries(app.env):
            titles = [app.env.titles[home].astext() for home, _ in places]
            shown = diagram, figure._replace(html=""), places, titles
            depends(app, page, digest(repr(shown)))


def _code(text: str, language: str, *classes: str) -> nodes.literal_block:
    return nodes.literal_block(text, text, language=language, force=True, classes=list(classes))


def _folded(summary: str, content: nodes.Node) -> list[nodes.Node]:
    start = f'<details class="tiledoc-gallery-code"><summary>{summary}</summary>'
    return [
        nodes.raw("", start, format="html"),
        content,
        nodes.raw("", "</details>", format="html"),
    ]


def _embed_code(app: Sphinx, page: str, one: Drawn) -> str:
    """Without ``html_baseurl`` the addresses are relative, and gallery.js completes them."""
    name = one.diagram.name
    if base := app.config.html_baseurl:
        url = f"{base.rstrip('/')}/{frames.FOLDER}/{name}.html"
    else:
        url = frames.url(app, page, name)
    script = url.removesuffix(f"{name}.html") + HOST_SCRIPT.name
    return (
        f'<script src="{escape(script)}"></script>\n'
        f'<iframe data-tiledoc src="{escape(url)}"\n'
        f'        title="{escape(one.figure.title.replace("`", ""))}"\n'
        f'        style="width:100%;height:{one.figure.heights[-2]}px;border:0"></iframe>'
    )


def _entry(app: Sphinx, page: str, one: Drawn) -> nodes.section:
    name, title = one.diagram.name, one.figure.title
    section = nodes.section("", nodes.title(title, "", *inline(title)), ids=[f"gallery-{name}"])
    about = nodes.paragraph("", "", nodes.literal(name, name))
    for index, (home, anchor) in enumerate(one.places):
        about += nodes.Text(", " if index else ", shown in ")
        text = nodes.inline("", app.env.titles[home].astext())
        target = {"reftype": "doc", "reftarget": f"/{home}"}
        target = target if index else {"reftype": "ref", "reftarget": anchor}
        about += pending_xref("", text, refdomain="std", refexplicit=True, refdoc=page, **target)
    frame = diagram_frame(name=name, lazy=True)
    section += [about, nodes.container("", frame, classes=["tiledoc-gallery-frame"])]
    spec = _code(one.diagram.source.text, "yaml")
    if frames.has_frames(app.builder):
        embed = _code(_embed_code(app, page, one), "html", "tiledoc-embed-code")
        section += _folded(f"Spec, {len(one.diagram.source.lines)} lines", spec)
        section += _folded("Embed code", embed)
    else:
        section += spec
    return section


def _gallery(app: Sphinx, page: str) -> list[nodes.Node]:
    contents = nodes.definition_list(classes=["tiledoc-gallery-contents"])
    sections = []
    for kind, heading in _HEADINGS.items():
        chosen = [one for one in _entries(app.env) if one.figure.kind == kind]
        if entries := [_entry(app, page, one) for one in chosen]:
            title = nodes.title(heading, heading)
            sections.append(nodes.section("", title, *entries, ids=[f"gallery--{kind}"]))
            links = nodes.bullet_list("", *map(_link, entries))
            term = nodes.term(heading, heading)
            contents += nodes.definition_list_item("", term, nodes.definition("", links))
    if not sections:
        return [nodes.paragraph("", "This site has no diagrams.")]
    return [contents, *sections] if app.builder.format == "html" else [*sections]


def _link(entry: nodes.section) -> nodes.list_item:
    link = nodes.reference("", entry[0].astext(), refid=entry["ids"][0], internal=True)
    return nodes.list_item("", nodes.paragraph("", "", link))


def setup(app: Sphinx) -> None:
    class Fill(SphinxPostTransform):
        default_priority = 5  # Before references are resolved.

        def run(self, **kwargs: Any) -> None:
            for node in list(self.document.findall(diagram_gallery)):
                node.replace_self(_gallery(app, self.env.docname))

    register(app, "diagram-gallery", GalleryDirective)
    app.add_node(diagram_gallery)
    app.add_post_transform(Fill)
    app.connect("tiledoc-results", _track, priority=600)
    add_files_where_used(app, "tiledoc-gallery-frame", "gallery.css", "gallery.js")
