"""Has a page read again when the contents of a file behind it change.

Sphinx goes by modification times, so it misses a file that is replaced by an older one, as
``mv``, ``cp -p`` and ``rsync -a`` do, and a new file that hides another on a search path.
"""

from __future__ import annotations

import hashlib
from collections.abc import Sequence, Set
from functools import cache
from pathlib import Path
from typing import NamedTuple

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment

from tiledoc.model.source import find_file, locate
from tiledoc.sphinx.build import store


class Watched(NamedTuple):
    """A file that a page was read from."""

    path: str
    contents: str
    #: For a file that was searched for: the name, and where it was looked for.
    name: str = ""
    folders: Sequence[Path] = ()


def find_and_watch(env: BuildEnvironment, name: str, folders: Sequence[Path]) -> Path:
    """Find the file that a directive asks for, and have its page read again if that changes."""
    path = find_file(name, folders)
    store.collect(env, Watched(str(path), _contents(str(path)), name, folders))
    return path


def watch(env: BuildEnvironment, path: Path) -> None:
    store.collect(env, Watched(str(path), _contents(str(path))))


def _contents(path: str) -> str:
    try:
        with open(path, "rb") as file:  # noqa: PTH123 (every build does this for every page)
            return hashlib.sha256(file.read()).hexdigest()
    except OSError:
        return ""


def _watch_page(app: Sphinx, doctree: nodes.document) -> None:
    """Watch a page and the files that it includes.

    Any page could gain a run, so all are watched.
    """
    included = (Path(path).absolute() for path in doctree.settings.record_dependencies.list)
    for path in map(str, (app.env.doc2path(app.env.docname), *included)):
        store.collect(app.env, Watched(path, _contents(path)))


def _outdated(
    app: Sphinx, env: BuildEnvironment, added: Set[str], changed: Set[str], removed: Set[str]
) -> set[str]:
    contents = cache(_contents)
    return {
        page
        for page, file in store.collected(env, Watched)
        if contents(file.path) != file.contents
        or (file.name and str(locate(file.name, file.folders)) != file.path)
    }


def setup(app: Sphinx) -> None:
    app.connect("doctree-read", _watch_page)
    app.connect("env-get-outdated", _outdated)
