"""What directives collect while pages are read, and what the build then makes of it."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar
from weakref import WeakKeyDictionary

from sphinx.util import logging

from tiledoc.model.diagnostics import Diagnostic
from tiledoc.model.text import for_log

if TYPE_CHECKING:
    from sphinx.application import Sphinx
    from sphinx.environment import BuildEnvironment

    from tiledoc.project.results import Results

T = TypeVar("T")
logger = logging.getLogger("tiledoc")
_results: WeakKeyDictionary[BuildEnvironment, Results] = WeakKeyDictionary()


def _items(env: BuildEnvironment) -> dict[str, list[object]]:
    items: dict[str, list[object]] = vars(env).setdefault("tiledoc_items", {})
    return items


def collect(env: BuildEnvironment, item: object) -> None:
    """Keep a picklable value for as long as the page being read is unchanged.

    A collected `Diagnostic` is reported on every build.
    """
    _items(env).setdefault(env.docname, []).append(item)


def collected(env: BuildEnvironment, kind: type[T]) -> Iterator[tuple[str, T]]:
    """List the values of one type with their pages, in the same order after a parallel read."""
    for docname, items in sorted(_items(env).items()):
        yield from ((docname, item) for item in items if isinstance(item, kind))


def on_page(env: BuildEnvironment, kind: type[T], page: str = "") -> list[T]:
    """Return the values of one type that a page has collected, by default the one being read."""
    return [item for item in _items(env).get(page or env.docname, ()) if isinstance(item, kind)]


def warn(diagnostics: Iterable[Diagnostic]) -> None:
    for location, kind, message in diagnostics:
        logger.warning("%s", for_log(message), type="tiledoc", subtype=kind, location=str(location))


def results(env: BuildEnvironment) -> Results:
    """Return this build's results. They exist from the ``tiledoc-results`` event on."""
    return _results[env]


def publish(env: BuildEnvironment, value: Results) -> None:
    _results[env] = value


def root_of(env: BuildEnvironment) -> Path:
    """Return the folder of ``conf.py``, against which settings' paths are read."""
    root: Path = vars(env)["tiledoc_root"]
    return root


def find_root(app: Sphinx) -> Path:
    """Like `root_of`, for a hook that has the application.

    sphinx-multiversion builds an old tag's pages with the newest ``conf.py``. The kernels, records
    and headers must be the tag's, so the root is then where that tag keeps its own ``conf.py``.
    """
    return Path(os.environ.get("SPHINX_MULTIVERSION_CONFDIR") or app.confdir)


def _note_root(app: Sphinx) -> None:
    vars(app.env)["tiledoc_root"] = find_root(app)


def _purge(app: Sphinx, env: BuildEnvironment, docname: str) -> None:
    _items(env).pop(docname, None)


def _merge(app: Sphinx, env: BuildEnvironment, docnames: set[str], other: BuildEnvironment) -> None:
    _items(env).update({name: items for name, items in _items(other).items() if name in docnames})


def setup(app: Sphinx) -> None:
    app.connect("builder-inited", _note_root, priority=100)
    app.connect("env-purge-doc", _purge)
    app.connect("env-merge-info", _merge)
