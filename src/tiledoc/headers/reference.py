"""A project's header reference, kept in the cache. The parser is imported only on a change."""

from __future__ import annotations

import gc
from collections.abc import Callable, Iterable
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tiledoc.headers.discovery import Settings, find_headers, fingerprint
from tiledoc.headers.manifest import Manifest, Stored
from tiledoc.headers.sections import FRONT_TITLE, Page, Section
from tiledoc.model.diagnostics import InputError
from tiledoc.model.source import digest
from tiledoc.support.cache import Cache

if TYPE_CHECKING:
    from tiledoc.headers.resolve.library import Library

_EXTRA = ("tree_sitter", "tree_sitter_cuda", "pygraphviz", "markdown_it")
_NO_PAGES = "<p>These pages were not built, because tiledoc lacks its <em>headers</em> extra.</p>"


class Reference:
    def __init__(
        self,
        settings: Settings,
        folder: Path,
        progress: Callable[[list[str]], Iterable[str]] = iter,
    ) -> None:
        self.settings, self.cache, self._progress = settings, Cache(folder), progress
        #: The modules of the ``headers`` extra that are not installed.
        self.missing = [name for name in _EXTRA if not find_spec(name)]
        self._asked: dict[str, object] = {}
        #: Pages that are held in memory, because the cache lost them.
        self._held: dict[str, list[Section]] = {}
        self.files, problems = find_headers(settings)
        self.manifest = self._current()
        self.diagnostics = problems + self.manifest.diagnostics
        self.pages = self.manifest.pages

    def _current(self) -> Manifest:
        if self.missing:
            front = Page("index", [Section("", FRONT_TITLE, _NO_PAGES, {})])
            return Manifest(indexes={"index": self._hold(front)})
        manifest: Manifest = self.cache.get("manifest", repr(self.settings)) or Manifest()
        if manifest.no_graphs:
            from tiledoc.headers.render.include_picture import why_unavailable

            manifest = manifest if why_unavailable() else Manifest()
        unchanged = all(fingerprint(path) == then for path, then in manifest.contents.items())
        if manifest.indexes and unchanged and manifest.files == self.files:
            return manifest
        return self._update(manifest, self._keep)

    def _update(self, old: Manifest, keep: Callable[[Page], Stored]) -> Manifest:
        from tiledoc.headers.incremental import update

        old.files = self.files
        # Most of what parsing allocates stays in use, so frequent collections are wasted.
        thresholds = gc.get_threshold()
        gc.set_threshold(200_000)
        try:
            manifest = update(old, self.library, keep, self._progress)
        finally:
            gc.set_threshold(*thresholds)
        self.cache.put(manifest, "manifest", repr(self.settings))
        return manifest

    @cached_property
    def library(self) -> Library:
        from tiledoc.headers.resolve.library import Library

        return Library(self.files, self.settings, self.cache)

    def _keep(self, page: Page) -> Stored:
        """Store a page in its one cache entry, so that the cache does not grow with each edit."""
        stored = Stored.of(page)
        self.cache.put((stored.digest, page.sections), "page", page.name)
        return stored

    def _hold(self, page: Page) -> Stored:
        self._held[page.name] = page.sections
        return self._keep(page)

    def sections(self, page: str) -> list[Section]:
        if page not in self._held:
            kept: tuple[str, list[Section]] | None = self.cache.get("page", page)
            if kept and kept[0] == self.pages[page].digest:
                return kept[1]
            self._update(Manifest(), self._hold)
        return self._held[page]

    @cached_property
    def indexed(self) -> dict[str, list[tuple[str, str]]]:
        """For each page, what it adds to the site's general index: texts with their anchors."""
        found: dict[str, list[tuple[str, str]]] = {}
        for listed in self.manifest.inventory:
            name, kind, (page, anchor), priority = listed[:4]
            # An overload or a specialisation is found through the first one, or its template.
            if anchor and priority >= 0 and not name.endswith((">", ")", ")const")):
                scope, _, own = name.rpartition("::")
                text = f"{own} (C++ {kind} in {scope})" if scope else f"{own} (C++ {kind})"
                found.setdefault(page, []).append((text, anchor))
        return found

    def scope_of(self, mark: str) -> str:
        """Return the declaration whose comment holds a piece of reST."""
        placeholder = f"\x02{mark}\x03"
        return self.pages[self.manifest.homes[placeholder]].rst[placeholder].scope

    def ask(self, question: str, *arguments: object) -> Any:
        """Call the function of that name in `tiledoc.headers.queries`, or reuse its answer."""
        key = digest(question, repr(arguments))
        if key not in self._asked and key in self.manifest.answers:
            self._asked[key] = self.manifest.answers[key]
        elif key not in self._asked:
            from tiledoc.headers import queries

            try:
                self._asked[key] = getattr(queries, question)(self.library, *arguments)
            except InputError as error:
                self._asked[key] = InputError(str(error))
        return self._asked[key]

    def remember_answers(self) -> None:
        """Keep this build's answers, so that the next build need not load the library."""
        if self._asked.keys() - self.manifest.answers.keys():
            self.manifest.answers = dict(self._asked)
            self.manifest.contents |= self.library.graph.contents
            self.cache.put(self.manifest, "manifest", repr(self.settings))
