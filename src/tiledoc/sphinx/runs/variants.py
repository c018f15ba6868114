"""Shows a run with ``:vary:``: its controls, the chart of its variants, and what a choice changes.

Panels, downloads and listings are made by the code that makes any other. Before that code runs,
this adds a spare block for each variant. Afterwards, it moves what those were given into one script
for each variant, which the page loads when the reader chooses it.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from docutils import nodes
from markupsafe import Markup

from tiledoc.model.kernel import Kernel
from tiledoc.model.phrases import gettext
from tiledoc.model.run import Run
from tiledoc.model.text import printable
from tiledoc.project.overview import Overview, overview
from tiledoc.project.results import Results
from tiledoc.sphinx import pages
from tiledoc.sphinx.build import store
from tiledoc.sphinx.figures.readable import table
from tiledoc.sphinx.kernels.listings import has_listings
from tiledoc.sphinx.runs.panel import run_panel, state_label

if TYPE_CHECKING:
    from sphinx.application import Sphinx


class _Slot(NamedTuple):
    """A place on the page whose contents follow a choice."""

    #: A run's or a kernel's container, or the code of an excerpt.
    node: nodes.Element
    #: The name of the run with ``:vary:``.
    run: str
    #: For each of its variants, a container that holds a copy of the node, without its code.
    spares: list[nodes.container]
    #: For listings, each variant's kernel.
    kernels: Sequence[Kernel] = ()


def _spare(node: nodes.Element, *children: nodes.Node, **changes: object) -> nodes.container:
    copy = node.copy()
    copy += children
    copy.attributes.update(changes, ids=[])
    return nodes.container("", copy)


def _run_slots(doctree: nodes.document, known: Results) -> Iterator[_Slot]:
    for panel in doctree.findall(run_panel):
        if runs := known.variants.get(name := panel["run"]):
            container, panel["run"] = panel.parent, runs[0].name
            if "tiledoc_run" in container:  # A script's panel has no download under it.
                container["tiledoc_run"] = runs[0].name
            if runs[0].location.may_repeat(panel["location"]):  # Otherwise its name is taken.
                panels = (run_panel(run=run.name, location=run.location) for run in runs)
                spares = [_spare(container, own, tiledoc_run=own["run"]) for own in panels]
                yield _Slot(container, name, spares)


def _kernel_slots(
    app: Sphinx, doctree: nodes.document, varied: Sequence[str], known: Results
) -> Iterator[_Slot]:
    """A kernel's listings follow the first run on its page that varies it."""
    for node in doctree.findall(nodes.Element):
        quoted = node.get("tiledoc_quoted")
        name = quoted.kernel.name if quoted else node.get("tiledoc_kernel")
        if not name or not has_listings(app, known.kernels[name]):
            continue
        run = next((r for r in varied if name in known.kernels_in(known.variants[r][0])), "")
        kernels = [known.kernels_in(each)[name] for each in known.variants.get(run, ())]
        kernels = kernels or known.compiled_as(name)[:1]
        if kernels[0].variant:
            key = "tiledoc_quoted" if quoted else "tiledoc_kernel"
            values = [quoted._replace(kernel=k) if quoted else k.name for k in kernels]
            node[key] = values[0]
            yield _Slot(node, run, [_spare(node, **{key: value}) for value in values], kernels)


def _add_spares(app: Sphinx, doctree: nodes.document, docname: str) -> None:
    if not (known := store.results(app.env)).variants:
        return
    slots = list(_run_slots(doctree, known))
    slots += _kernel_slots(app, doctree, [slot.run for slot in slots], known)
    doctree["tiledoc_slots"] = slots
    for slot in slots if pages.is_website(app) else ():
        doctree += slot.spares


def _html(app: Sphinx, slot: _Slot, index: int) -> str:
    """Return what one variant's spare was given."""
    made = slot.spares[index].next_node(nodes.container)
    parts = [part for part in made or () if not isinstance(part, nodes.literal_block)]
    html = "".join(
        part.astext()
        if isinstance(part, nodes.raw)
        else app.builder.render_partial(part.deepcopy())["fragment"]  # type: ignore[attr-defined]
        for part in parts
    )
    if not slot.kernels:
        return html
    values = {"html": Markup(html), "variant": slot.kernels[index].variant}
    return pages.render("variant_listings.html", **values).astext()


def _mark(app: Sphinx, slot: _Slot, number: int) -> nodes.Element | None:
    """End the slot's container with a marker, and then the first variant's HTML."""
    container, given = slot.node, slot.spares[0].next_node(nodes.container)
    count = sum(not isinstance(part, nodes.literal_block) for part in given or ())
    if not count:
        return None
    if isinstance(container, nodes.literal_block):
        container = container.parent
        container = container.parent if container.get("literal_block") else container
    marker = f'<template data-tiledoc-slot="{number}"></template>'
    container[-count:] = [nodes.raw("", marker + _html(app, slot, 0), format="html")]
    return container


def _publish(app: Sphinx, docname: str, slots: Sequence[tuple[int, _Slot]], known: Results) -> None:
    """Write the scripts of one run's variants, and give the run its controls and its chart."""
    own = slots[0][1]
    runs, addresses, classes = known.variants[own.run], {}, set()
    for index, run in enumerate(runs):
        html = "".join(
            f'<template data-tiledoc-slot="{number}">{_html(app, slot, index)}</template>'
            for number, slot in slots
        )
        classes |= set(re.findall(r'class="(tiledoc-[\w-]+)', html))
        name = f"{run.name}.variant{slots[0][0]}"
        addresses[run.name] = pages.publish_listing(app, docname, name, html)
    controls = pages.render(
        "variants.html",
        name=own.run,
        number=slots[0][0],
        is_anchor=bool(own.node["ids"]),
        chart=_printable(overview(runs, known)),
        addresses=addresses,
        classes=sorted(classes),
        state_label=state_label,
    )
    own.node.insert(-1, controls)


def _printable(chart: Overview) -> Overview:
    rows = [row._replace(text=printable(row.text)) for row in chart.rows]
    return Overview(printable(chart.heading), chart.note, rows)


def _as_table(runs: Sequence[Run], known: Results) -> list[nodes.Element]:
    heading, note, rows = _printable(overview(runs, known))
    cells = [[*dict(runs[0].variables), gettext("State"), heading or gettext("Result")]]
    cells += [[*dict(run.variables).values(), state_label(s), text] for run, s, text, _ in rows]
    below = gettext("The result below is that of %(variant)s.") % {"variant": runs[0].variant}
    return [table(cells), pages.note(f"{note}. {below}" if note else below)]


def _finish(app: Sphinx, doctree: nodes.document, docname: str) -> None:
    slots: list[_Slot] = doctree.attributes.pop("tiledoc_slots", [])
    known = store.results(app.env)
    if not pages.is_website(app):
        for node, run, _, kernels in slots:
            if not kernels:
                node[-1:-1] = _as_table(known.variants[run], known)
            elif isinstance(node, nodes.container):
                words = gettext("This code is for %(variant)s.") % {"variant": kernels[0].variant}
                node += pages.note(words)
        return
    marked = [(number, slot) for number, slot in enumerate(slots) if _mark(app, slot, number)]
    for number, slot in (pair for pair in marked if not pair[1].kernels):
        followers = [pair for pair in marked if pair[1].kernels and pair[1].run == slot.run]
        _publish(app, docname, [(number, slot), *followers], known)
    for spare in (spare for slot in slots for spare in slot.spares):
        doctree.remove(spare)


def setup(app: Sphinx) -> None:
    # This follows the filling of excerpts, and comes before that of panels and listings.
    app.connect("doctree-resolved", _add_spares, priority=450)
    app.connect("doctree-resolved", _finish, priority=600)
    pages.add_files_where_used(app, "tiledoc-variants", "variants.css", "variants.js")
