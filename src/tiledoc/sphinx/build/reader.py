"""Reads a project's pages for a command, and writes no site."""

from __future__ import annotations

import io
import sys
from collections.abc import Mapping, Set
from pathlib import Path

from sphinx.application import Sphinx
from sphinx.builders.dummy import DummyBuilder
from sphinx.errors import SphinxError
from sphinx.util.console import strip_escape_sequences  # type: ignore[attr-defined]
from sphinx.util.docutils import docutils_namespace, patch_docutils

from tiledoc.model.diagnostics import InputError
from tiledoc.project.resolution import Project
from tiledoc.sphinx.build import store
from tiledoc.sphinx.build.hooks import READER, project_of
from tiledoc.sphinx.build.unread import Unread


class Reader(DummyBuilder):
    name = READER

    def write_documents(self, docnames: Set[str]) -> None:
        pass


class _Application(Sphinx):
    def preload_builder(self, name: str) -> None:
        self.add_builder(Reader)


def read_project(source: Path, conf: Path, doctrees: Path, overrides: Mapping[str, str]) -> Project:
    """Read a project. The directives that the parser dropped are among its problems."""
    if not (conf / "conf.py").is_file():
        raise InputError(f"no conf.py in {conf}; name its folder with -c")
    search, warnings = list(sys.path), io.StringIO()
    try:
        with patch_docutils(conf), docutils_namespace():
            out = doctrees / "out"
            app = _Application(source, conf, out, doctrees, READER, dict(overrides), None, warnings)
            if "tiledoc_records" not in app.config:
                raise InputError(f'{conf / "conf.py"} lacks "tiledoc" in its extensions')
            app.build()
    except SphinxError as error:
        raise InputError(strip_escape_sequences(str(error)).strip()) from None
    finally:
        sys.path[:] = search
    return project_of(app, [each.problem for _, each in store.collected(app.env, Unread)])
