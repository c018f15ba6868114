"""Links the names in the guides' kernels to their entries, and each entry back to its kernels."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, NamedTuple
from weakref import WeakKeyDictionary

from tiledoc import languages
from tiledoc.headers.sections import USES, Target
from tiledoc.model.kernel import Kernel
from tiledoc.model.source import digest
from tiledoc.sphinx.build import hooks, store
from tiledoc.sphinx.build.exclusion import published
from tiledoc.sphinx.headers.configuration import docname_of, reference_of, with_addresses
from tiledoc.sphinx.kernels.code import kernel_code
from tiledoc.sphinx.kernels.excerpts import Excerpt
from tiledoc.sphinx.pages import templates

if TYPE_CHECKING:
    from docutils import nodes
    from sphinx.application import Sphinx
    from sphinx.environment import BuildEnvironment

    from tiledoc.headers.sections import Overlay
    from tiledoc.project.results import Results


class ShownKernel(str):
    """The name of a kernel whose code a page shows."""


class Use(NamedTuple):
    """A kernel that uses an entry or includes a file."""

    page_title: str
    name: str
    href: str
    #: This is false if the kernel may mean another overload, or includes the file only indirectly.
    direct: bool


#: The key is the page and the anchor of the entry or file that is used.
_uses: WeakKeyDictionary[BuildEnvironment, dict[str, list[Use]]] = WeakKeyDictionary()


def _note_kernels(app: Sphinx, doctree: nodes.document) -> None:
    for name in {block["kernel"] for block in doctree.findall(kernel_code)}:
        store.collect(app.env, ShownKernel(name))


def _overlay(app: Sphinx, kernel: Kernel | None) -> Overlay | None:
    reference = reference_of(app.env)
    if not reference or reference.missing or not kernel:
        return None
    if not languages.get(kernel.language).uses_headers or "include" not in kernel.source.text:
        return None
    overlay: Overlay | None = reference.ask("kernel", kernel.source.text, kernel.folders)
    return overlay


def track(app: Sphinx, results: Results) -> None:
    env = app.env
    shown: list[tuple[str, str | Kernel]] = sorted(store.collected(env, ShownKernel))
    shown += ((page, s) for page, excerpt in store.collected(env, Excerpt) for s in excerpt.sources)
    for docname, source in shown:
        kernel = results.kernels.get(source) if isinstance(source, str) else source
        if overlay := _overlay(app, kernel):
            hooks.depends(app, docname, digest(repr(overlay)))
    uses = _uses[env] = {}
    for docname, kernel in published(env, Kernel):
        if overlay := _overlay(app, kernel):
            href = Target(f"/{docname}", f"kernel-{kernel.name}").href
            name = "an example" if kernel.name.startswith("unnamed-") else kernel.name
            for (page, anchor), direct in overlay.uses.items():
                use = Use(env.titles[docname].astext(), name, href, direct)
                uses.setdefault(f"{page}#{anchor}", []).append(use)
                hooks.depends(app, docname_of(env, page), digest(anchor, repr(use)))


def with_uses(env: BuildEnvironment, html: str) -> str:
    uses = _uses.get(env, {})

    def fill(place: re.Match[str]) -> str:
        if place[1] not in uses:
            return ""
        template = templates().get_template("header_uses.html")
        return template.render(uses=uses[place[1]], of_file=place[1].endswith("#"))

    return USES.sub(fill, html)


def _link_kernel(app: Sphinx, docname: str, kernel: Kernel, html: str) -> str | None:
    overlay = _overlay(app, kernel)
    return with_addresses(app, docname, overlay.apply(html)) if overlay and overlay.links else None


def setup(app: Sphinx) -> None:
    app.connect("doctree-read", _note_kernels)
    app.connect("tiledoc-code-html", _link_kernel)
