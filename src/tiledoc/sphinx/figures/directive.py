"""The ``diagram`` directive, and the hook that draws each diagram once results exist."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple
from weakref import WeakKeyDictionary

from docutils import nodes

from tiledoc.diagram.figure import Diagram, Figure, read_spec
from tiledoc.model.diagnostics import Diagnostic, InputError, Location
from tiledoc.model.phrases import gettext
from tiledoc.model.source import Source, check_name
from tiledoc.project.planning import WantedEntry
from tiledoc.sphinx.build import store
from tiledoc.sphinx.build.directive import Directive, flag, text
from tiledoc.sphinx.build.domain import register, register_node
from tiledoc.sphinx.build.exclusion import is_published
from tiledoc.sphinx.build.hooks import depends
from tiledoc.sphinx.build.watching import find_and_watch
from tiledoc.sphinx.figures import frames
from tiledoc.sphinx.figures.readable import inline, readable_form, unfloated
from tiledoc.sphinx.site.ref_labels import add_label

if TYPE_CHECKING:
    from sphinx.application import Sphinx
    from sphinx.environment import BuildEnvironment

    from tiledoc.project.results import Results


class Embed(NamedTuple):
    """One place where a diagram is shown. Collecting one has the diagram drawn and published."""

    diagram: Diagram
    #: Where its directive is.
    location: Location
    caption: str = ""
    #: The figure's id on its page. If it is empty, ``diagram-NAME`` never leads here.
    anchor: str = ""


class Drawn(NamedTuple):
    diagram: Diagram
    figure: Figure
    #: Each page that shows it, with the anchor there. ``diagram-NAME`` leads to the first.
    places: list[tuple[str, str]]


class diagram_frame(nodes.General, nodes.Element):
    """Stands for the diagram called ``name`` until it is drawn. ``lazy`` delays its loading."""


_drawn: WeakKeyDictionary[BuildEnvironment, dict[str, Drawn]] = WeakKeyDictionary()


def drawn(env: BuildEnvironment) -> dict[str, Drawn]:
    """Return every diagram of the site by name, for later handlers of ``tiledoc-results``."""
    return _drawn[env]


class DiagramDirective(Directive):
    options_known: ClassVar[dict[str, Any]] = {
        "name": check_name,
        "caption": text,
        "class": str.split,
        "lazy": flag,
        "no-index": flag,
    }

    def build(self) -> list[nodes.Node]:
        diagram = self._diagram()
        spec = _read_early(diagram.source)
        for kernel, entry in product(_names(spec.get("kernel")), _names(spec.get("entry"))):
            store.collect(self.env, WantedEntry(kernel.lower(), entry))
        title = spec.get("title")
        title = title if title and isinstance(title, str) else diagram.name
        caption = self._caption(title)
        return [_figure(self, diagram, caption, titled=caption.astext() == title.replace("`", ""))]

    def _diagram(self) -> Diagram:
        body = self.body()
        if self.argument and body.text:
            raise InputError(
                "diagram has both a file and a body; keep one, and put a caption in :caption:"
            )
        if body.text:
            if "name" not in self.options:
                raise InputError("a diagram whose spec is the directive's body needs :name:")
            return Diagram(self.options["name"], body)
        if not self.argument:
            raise InputError("diagram needs a spec: a file's name, or a body after a blank line")
        if "\n" in self.argument or ": " in self.argument:
            raise InputError("put :name: and a blank line between diagram and its spec")
        path = find_and_watch(self.env, self.argument, self.folders("tiledoc_diagram_path"))
        try:
            name = self.options.get("name") or check_name(path.stem)
        except InputError as error:
            raise InputError(f"{error}; rename the file, or give :name:") from None
        return Diagram(name, read_spec(path))

    def _caption(self, title: str) -> nodes.caption:
        if written := self.options.get("caption"):
            return nodes.caption(written, "", *self.parse_inline(written, lineno=self.lineno)[0])
        return nodes.caption(title, "", *inline(title))


def dataflow_figure(directive: Directive, kernel: str) -> nodes.figure:
    """Make the figure for ``:show: dataflow``. Its spec names only the kernel."""
    spec = Source(f"{{kind: dataflow, kernel: {kernel}}}", *directive.option_at("show"))
    words = gettext("The kernel's dataflow, derived from its compiled code")
    return _figure(directive, Diagram(f"{kernel}-dataflow", spec), nodes.caption(words, words))


def _figure(
    directive: Directive, diagram: Diagram, caption: nodes.caption, *, titled: bool = False
) -> nodes.figure:
    """``titled`` says that the caption only repeats the diagram's title."""
    option = directive.options.get
    frame = diagram_frame(name=diagram.name, lazy=option("lazy", False))
    frame["spec"], frame["titled"] = diagram.source, titled
    classes = ["tiledoc-figure", *option("class", ())]
    # The caption stays, for numbers and references, but the title is shown only once.
    classes += ["tiledoc-titled"] if titled else []
    figure = nodes.figure("", frame, caption, classes=classes)
    directive.set_source_info(figure)
    directive.set_source_info(caption)
    document, label = directive.state.document, f"diagram-{diagram.name}"
    indexed = not option("no-index") and label not in document.ids
    figure["ids"] = [label] if indexed else []
    document.set_id(figure)
    document.ids[figure["ids"][0]] = figure
    anchor = label if indexed else ""
    store.collect(directive.env, Embed(diagram, directive.location, caption.astext(), anchor))
    return figure


def _read_early(source: Source) -> Mapping[str, object]:
    """Read a spec before it is validated, for what Sphinx and the plan need to know of it."""
    from tiledoc.diagram.spec.yaml_reader import load

    try:
        return load(source)
    except InputError:  # The error is reported when the diagram is drawn.
        return {}


def _names(value: object) -> list[str]:
    return [str(each) for each in (value if isinstance(value, list) else [value]) if each]


def _is_same(one: Source, other: Source) -> bool:
    return one.at(1).may_repeat(other.at(1)) and one.text == other.text


def _draw(app: Sphinx, results: Results) -> None:
    found = _drawn[app.env] = {}
    shown: dict[str, str] = {}
    files: dict[str, dict[str, str]] = {}
    # An excluded diagram is checked like any other, but it never takes a published one's name.
    embeds = sorted(store.collected(app.env, Embed), key=lambda e: not is_published(app.env, e[1]))
    if embeds:
        from tiledoc.diagram.render.reuse import Figures
        from tiledoc.diagram.render.variants import with_variants

        folders = dict.fromkeys([*app.config.templates_path, "_templates"])
        overrides = [Path(app.confdir, folder, "tiledoc") for folder in folders]
        cache = Figures(Path(app.doctreedir, "tiledoc", "figures"), results, overrides)
    for page, embed in embeds:
        diagram, location, caption, anchor = embed
        name = diagram.name
        if name not in found:
            figure, files[name] = with_variants(diagram, cache)
            found[name] = Drawn(diagram, figure, [])
            store.warn(found[name].figure.diagnostics)
        first, figure, places = found[name]
        taken = not _is_same(first.source, diagram.source)
        depends(app, page, f"{taken} {bool(figure.html)} {figure._replace(html='')}")
        if taken:
            problem = f'the diagram name "{name}" is taken by {first.source.at(1)}; give a :name:'
            store.warn([Diagnostic(location, "name", problem)])
            continue
        if anchor:
            add_label(app.env, embed, page, anchor, caption)
        if is_published(app.env, embed):
            shown |= files[name]
            places += [(page, anchor)] if anchor else []
    if frames.has_frames(app.builder):
        frames.publish(app, shown)


def _fill_frames(app: Sphinx, doctree: nodes.document, docname: str) -> None:
    for node in list(doctree.findall(diagram_frame)):
        name = node["name"]
        diagram, figure, _ = drawn(app.env)[name]
        if not figure.html or not _is_same(node.get("spec", diagram.source), diagram.source):
            why = gettext("The diagram %(name)s could not be drawn; the build's warnings say why.")
            message = why % {"name": name}
            node.replace_self(nodes.paragraph(message, message, classes=["tiledoc-undrawn"]))
        elif frames.has_frames(app.builder):
            html = frames.frame_html(app, docname, name, figure, lazy=node.get("lazy", False))
            node.replace_self(nodes.raw("", html, format="html"))
        elif app.builder.format == "latex" and isinstance(holder := node.parent, nodes.figure):
            # A LaTeX figure cannot break across pages, so only the last line stays within it.
            *body, evidence = readable_form(figure, titled=node.get("titled", False))
            node.replace_self(evidence)
            holder.parent.replace(holder, wrapper := unfloated("", *body))
            wrapper.append(holder)
        else:
            node.replace_self(readable_form(figure, titled=node.get("titled", False)))


def setup(app: Sphinx) -> None:
    register(app, "diagram", DiagramDirective)
    register_node(app, diagram_frame)
    register_node(app, unfloated, latex=(unfloated.visit, unfloated.depart))
    app.connect("tiledoc-results", _draw)
    app.connect("doctree-resolved", _fill_frames)
    app.connect("html-page-context", frames.add_host_script)
