"""Helpers for the parts that add to a page as it is written.

tiledoc's styles and scripts are copied to ``_static/tiledoc/`` once a page needs any of them.
"""

from __future__ import annotations

import hashlib
import json
import re
from collections.abc import Callable
from functools import cache
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import quote
from weakref import WeakSet

from docutils import nodes
from sphinx.util.osutil import relative_uri

from tiledoc.model.packages import PACKAGE
from tiledoc.model.phrases import gettext, ngettext
from tiledoc.model.source import digest
from tiledoc.support.files import write_atomically

if TYPE_CHECKING:
    from jinja2 import Environment
    from sphinx.application import Sphinx

LISTING_START = 'document.currentScript.dispatchEvent(new CustomEvent("listing", '


def is_website(app: Sphinx) -> bool:
    """Whether pages can load scripts and offer files. An e-book is HTML, but cannot."""
    return app.builder.format == "html" and getattr(app.builder, "download_support", False)


def url_of(app: Sphinx, docname: str, path: str) -> str:
    """Return the link from a page to ``path`` in the output folder."""
    return relative_uri(app.builder.get_target_uri(docname), path)


def link(app: Sphinx, docname: str, page: str, anchor: str) -> str:
    """Return the link from one HTML page to an anchor on another."""
    # A single-page site gives each document a fragment of its own.
    return f"{app.builder.get_relative_uri(docname, page).partition('#')[0]}#{anchor}"


def write(app: Sphinx, path: str, data: bytes) -> None:
    """Write a file of the output folder, unless the site has its own file for that place."""
    own = [Path(app.confdir, folder, path) for folder in app.config.html_extra_path]
    if path.startswith("_static/"):
        name = path.removeprefix("_static/")
        own += [Path(app.confdir, folder, name) for folder in app.config.html_static_path]
    data = next((file.read_bytes() for file in own if file.is_file()), data)
    target = Path(app.outdir, path)
    if not target.exists() or target.read_bytes() != data:
        write_atomically(target, data)


def publish_listing(app: Sphinx, docname: str, name: str, html: str) -> str:
    """Write a script that hands a page this HTML, and return its address."""
    script = f"{LISTING_START}{{detail: {json.dumps(html)}}}));"
    path = f"_listings/{docname}/{name}.js"
    write(app, path, script.encode())
    return f"{url_of(app, docname, quote(path))}?v={digest(script)[:8]}"


def publish_picture(app: Sphinx, docname: str, data: bytes, ending: str = ".png") -> str:
    """Write a picture under a name that its contents give it, and return its address."""
    path = f"_images/tiledoc-{hashlib.sha256(data).hexdigest()[:16]}{ending}"
    write(app, path, data)
    return url_of(app, docname, path) if app.builder.format == "html" else path


def note(text: str) -> nodes.paragraph:
    return nodes.paragraph(text=text, classes=["tiledoc-note"])


def _as_text(translate: Callable[..., str]) -> Callable[..., str]:
    """Jinja takes a translation for HTML. It is text, unless the label itself has markup."""
    from jinja2 import pass_eval_context

    @pass_eval_context
    def translated(context: Any, label: str, *plural: object) -> str:
        text = translate(label, *plural)
        return escape(text) if context.autoescape and "<" not in label else text

    return translated


def _folders(name: str) -> list[Path]:
    """Find the ``templates`` or ``static`` folders, as outputs and instruments have their own."""
    owners = ("sphinx", "outputs", "instruments/*")
    return [folder for owner in owners for folder in sorted(PACKAGE.glob(f"{owner}/{name}"))]


@cache
def templates() -> Environment:
    from jinja2 import (
        Environment,
        FileSystemBytecodeCache,
        FileSystemLoader,
        StrictUndefined,
        select_autoescape,
    )

    environment = Environment(
        extensions=["jinja2.ext.i18n"],
        loader=FileSystemLoader(_folders("templates")),
        bytecode_cache=FileSystemBytecodeCache(),
        autoescape=select_autoescape(),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    callables = _as_text(gettext), _as_text(ngettext)
    environment.install_gettext_callables(*callables, newstyle=True)  # type: ignore[attr-defined]
    return environment


def render(template: str, **values: object) -> nodes.raw:
    return nodes.raw("", templates().get_template(template).render(values), format="html")


def add_files_where_used(app: Sphinx, css_class: str, *names: str) -> None:
    """Load files of ``static/`` on just those pages that have an element of this class.

    ``css_class`` is a regular expression.
    """
    used = re.compile(rf'class="(?:[^"]* )?(?:{css_class})[ "-]')

    def add(app: Sphinx, page: str, template: str, context: dict[str, Any], doctree: Any) -> None:
        if used.search(context.get("body", "")):
            for name in names:
                if name.endswith(".css"):
                    app.add_css_file(f"tiledoc/{name}")
                else:
                    app.add_js_file(f"tiledoc/{name}", loading_method="defer")

    app.connect("html-page-context", add)


_FOLDER = "_static/tiledoc/"
_copied: WeakSet[Sphinx] = WeakSet()


def _copy(app: Sphinx) -> None:
    for source in (file for folder in _folders("static") for file in folder.glob("*.*")):
        write(app, _FOLDER + source.name, source.read_bytes())
    _copied.add(app)


def _refresh(app: Sphinx) -> None:
    """Bring an earlier build's copies up to date, as this one may write no page."""
    if Path(app.outdir, _FOLDER, "tiledoc.css").exists():
        _copy(app)


def _copy_if_linked(
    app: Sphinx, page: str, template: str, context: dict[str, Any], doctree: object
) -> None:
    """Copy the files before the page is rendered, as Sphinx puts their checksums in its links."""
    linked = [*app.registry.css_files, *app.registry.js_files]
    if app not in _copied and any(str(name).startswith("tiledoc/") for name, _ in linked):
        _copy(app)


def setup(app: Sphinx) -> None:
    app.connect("builder-inited", _refresh)
    add_files_where_used(app, "tiledoc|tdh", "tiledoc.css")
    app.connect("html-page-context", _copy_if_linked, priority=900)
