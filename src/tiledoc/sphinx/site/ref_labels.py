"""The labels by which ``:ref:`` finds kernels, runs and diagrams.

They are added once every page has been read. So a site's own label of the same name is known by
then, and wins; ours is then called ``tiledoc:LABEL``.
"""

from __future__ import annotations

from docutils import nodes
from sphinx.addnodes import pending_xref
from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment

from tiledoc import languages
from tiledoc.model.kernel import Kernel
from tiledoc.model.run import Run
from tiledoc.sphinx.build import store
from tiledoc.sphinx.build.exclusion import is_published


def _ours(env: BuildEnvironment) -> dict[str, str | None]:
    """Return the label of each of our anchors, or None if this build excludes the anchor."""
    labels: dict[str, str | None] = vars(env).setdefault("tiledoc_labels", {})
    return labels


def add_label(env: BuildEnvironment, item: object, page: str, anchor: str, title: str) -> None:
    """Label a collected value. Of several with one anchor, the first that is published counts."""
    if _ours(env).setdefault(anchor, None) or not is_published(env, item):
        return
    domain = env.domains.standard_domain
    label = _ours(env)[anchor] = f"tiledoc:{anchor}" if anchor in domain.anonlabels else anchor
    domain.anonlabels[label], domain.labels[label] = (page, anchor), (page, anchor, title)


def _label_blocks(app: Sphinx, results: object) -> None:
    for page, kernel in store.collected(app.env, Kernel):
        title = f"{kernel.name} ({languages.get(kernel.language).title})"
        add_label(app.env, kernel, page, f"kernel-{kernel.name}", title)
    for page, run in store.collected(app.env, Run):
        add_label(app.env, run, page, f"run-{run.name}", run.name)


def _forget(app: Sphinx, env: BuildEnvironment, docnames: list[str]) -> None:
    """Remove the last build's labels, which Sphinx has kept with its own."""
    domain = env.domains.standard_domain
    for label in filter(None, _ours(env).values()):
        domain.anonlabels.pop(label, None)
        domain.labels.pop(label, None)
    _ours(env).clear()


def _yield_anchors(app: Sphinx, doctree: nodes.document) -> None:
    """Give up an anchor that the page has too, as with a heading "Run tests" and a run "tests".

    Of two copies of one example, the first keeps it.
    """
    taken = set(doctree.ids)
    for node in doctree.findall(nodes.container):
        for kind in ("kernel", "run"):
            if name := node.get(f"tiledoc_{kind}"):
                if (anchor := f"{kind}-{name}") in taken:
                    node["ids"].remove(anchor)
                taken.add(anchor)


def _leave_unlinked(
    app: Sphinx, env: BuildEnvironment, node: pending_xref, text: nodes.Element
) -> nodes.Element | None:
    """Sphinx does not warn of a link to excluded text, which is often excluded along with it."""
    is_label = node["reftype"] in ("ref", "numref", "any", "myst")
    return text if is_label and node["reftarget"] in _ours(env) else None


def setup(app: Sphinx) -> None:
    app.connect("env-before-read-docs", _forget)
    app.connect("tiledoc-results", _label_blocks, priority=20)
    app.connect("doctree-read", _yield_anchors)
    app.connect("missing-reference", _leave_unlinked)
