"""Translates the labels that tiledoc puts on pages, with a site's ``tiledoc-labels.po``.

The gettext builder writes its template beside those of the site's own pages.
"""

from __future__ import annotations

import io
import re
from gettext import GNUTranslations, NullTranslations
from pathlib import Path
from typing import TYPE_CHECKING

from tiledoc import __version__
from tiledoc.model.diagnostics import Diagnostic, Location
from tiledoc.model.packages import PACKAGE
from tiledoc.model.phrases import translate_with
from tiledoc.sphinx.build import store
from tiledoc.sphinx.build.exclusion import Block
from tiledoc.sphinx.build.hooks import READER, depends

if TYPE_CHECKING:
    from babel.messages import Message
    from sphinx.application import Sphinx

_CATALOG = "tiledoc-labels"
#: For each kind of file, how Babel reads it, and what any file that has labels contains.
_SOURCES = {
    "*.py": ("python", "gettext("),
    "*.html": ("jinja2.ext:babel_extract", "_("),
    "*.txt": ("jinja2.ext:babel_extract", "_("),
}


def _catalog_file(app: Sphinx) -> Path | None:
    name = f"{app.config.language}/LC_MESSAGES/{_CATALOG}.po"
    paths = (Path(app.srcdir, folder, name) for folder in app.config.locale_dirs)
    return next(filter(Path.is_file, paths), None)


def _can_be_filled(message: Message) -> bool:
    """Whether a translation has only the placeholders that its label has."""
    values = dict.fromkeys(re.findall(r"%\((\w+)\)s", str(message.id)), "")
    try:
        for text in [message.string] if isinstance(message.string, str) else message.string or ():
            _ = text % values
    except (KeyError, TypeError, ValueError):
        return False
    return True


def _load(app: Sphinx, *unused: object) -> None:
    if app.builder.name == READER or not (path := _catalog_file(app)):
        return
    from babel.messages.mofile import write_mo
    from babel.messages.pofile import read_po

    catalog = read_po(io.StringIO(path.read_text("utf-8-sig")))
    for message in [each for each in catalog if each.id and not _can_be_filled(each)]:
        problem = "this translation is not used, as its % placeholders are not those of its label"
        store.warn([Diagnostic(Location(str(path), message.lineno or 1), "translation", problem)])
        del catalog[message.id]
    compiled = io.BytesIO()
    write_mo(compiled, catalog, use_fuzzy=app.config.gettext_allow_fuzzy_translations)
    translate_with(GNUTranslations(io.BytesIO(compiled.getvalue())))


def _note_shown(app: Sphinx, results: object) -> None:
    if path := _catalog_file(app):
        text = path.read_text("utf-8-sig")
        for page in app.env.found_docs:
            depends(app, page, text)


def _write_template(path: Path) -> None:
    from babel.messages import Catalog
    from babel.messages.extract import extract_from_file
    from babel.messages.pofile import write_po

    catalog = Catalog(project="tiledoc", version=__version__)
    for pattern, (method, sign) in _SOURCES.items():
        for source in sorted(PACKAGE.rglob(pattern)):
            if sign in source.read_text("utf-8"):
                for _, message, *_ in extract_from_file(method, source):
                    catalog.add(message)
    with path.open("wb") as file:
        write_po(file, catalog)


def _finish(app: Sphinx, error: Exception | None) -> None:
    translate_with(NullTranslations())
    if app.builder.name == "gettext" and not error and any(store.collected(app.env, Block)):
        _write_template(Path(app.outdir, f"{_CATALOG}.pot"))


def setup(app: Sphinx) -> None:
    app.connect("env-before-read-docs", _load)
    app.connect("tiledoc-results", _note_shown)
    app.connect("build-finished", _finish)
