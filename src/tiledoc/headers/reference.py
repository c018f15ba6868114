"""A project's header reference, kept in a cache folder. The parser is imported only on a change."""

from __future__ import annotations

import pickle
from collections.abc import Callable, Iterable
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from tiledoc import __version__
from tiledoc.headers.discovery import Settings, find_headers, stamp
from tiledoc.headers.manifest import Manifest, Stored
from tiledoc.headers.sections import FRONT_TITLE, INSTRUCTIONS, OUTSIDE, Page, Section, anchors_on
from tiledoc.model.diagnostics import InputError
from tiledoc.model.source import digest
from tiledoc.project.files import write_atomically

if TYPE_CHECKING:
    from tiledoc.headers.resolve.library import Library

_EXTRA = ("tree_sitter", "tree_sitter_cuda", "pygraphviz", "markdown_it")
_ADVICE = 'These pages need tiledoc\'s "headers" extra. Install it and build again:'
_INSTALL = 'pip install "tiledoc[headers]"'


class Reference:
    def __init__(
        self,
        settings: Settings,
        cache: Path,
        progress: Callable[[list[str]], Iterable[str]] = iter,
    ) -> None:
        self.settings, self.cache = settings, cache
        self.available = all(map(find_spec, _EXTRA))
        # An editable install changes without its version doing so.
        code = sorted(
            path for path in Path(__file__).parent.glob("**/*.*") if path.suffix != ".pyc"
        )
        self._version = digest(__version__, *(str(stamp(path)) for path in code))
        self._key = digest(self._version, repr(settings), str(self.available)).encode()
        self._asked: dict[str, object] = {}
        self.files, problems = find_headers(settings)
        self.manifest = self._current(progress)
        self.diagnostics = problems + self.manifest.diagnostics
        self.pages = self.manifest.pages

    def _current(self, progress: Callable[[list[str]], Iterable[str]]) -> Manifest:
        if not self.available:
            html = f'<p>{_ADVICE}</p><div class="highlight"><pre>{_INSTALL}</pre></div>'
            front = Section("", FRONT_TITLE, html, (("", _ADVICE), (_INSTALL, "")))
            return Manifest(indexes={"index": self._keep(Page("index", [front]))})
        path = self.cache / "manifest.pickle"
        manifest = Manifest()
        if path.exists() and (data := path.read_bytes()).startswith(self._key):
            manifest = cast(Manifest, pickle.loads(data[len(self._key) :]))
            if manifest.no_graphs:
                from tiledoc.headers.render.include_picture import why_unavailable

                manifest = manifest if why_unavailable() else Manifest()
            unchanged = all(stamp(file) == then for file, then in manifest.stamps.items())
            if unchanged and manifest.files == self.files:
                return manifest
        from tiledoc.headers.update import update

        manifest.files = self.files
        manifest = update(manifest, self.library, self._keep, progress)
        self._save(manifest)
        wanted = {page.digest for page in manifest.pages.values()}
        for file in (self.cache / "pages").iterdir():
            if file.name not in wanted:
                file.unlink()
        return manifest

    @cached_property
    def library(self) -> Library:
        from tiledoc.headers.resolve.library import Library

        return Library(self.files, self.settings, self.cache / "parsed", self._version)

    def _keep(self, page: Page) -> Stored:
        key = digest(*(part for s in page.sections for part in (*s[:3], repr(s.plain))))[:32]
        if not (path := self.cache / "pages" / key).exists():
            write_atomically(path, pickle.dumps(page.sections))
        has_instructions = bool(anchors_on(INSTRUCTIONS, page.sections))
        return Stored(key, page.outline, has_instructions, anchors_on(OUTSIDE, page.sections))

    def _save(self, manifest: Manifest) -> None:
        write_atomically(self.cache / "manifest.pickle", self._key + pickle.dumps(manifest))

    def sections(self, page: str) -> list[Section]:
        data = (self.cache / "pages" / self.pages[page].digest).read_bytes()
        sections: list[Section] = pickle.loads(data)
        return sections

    def ask(self, question: str, *arguments: object) -> Any:
        """What the function of that name in `tiledoc.headers.answers` returns, or its error."""
        key = digest(question, repr(arguments))
        if key not in self._asked and key in self.manifest.answers:
            self._asked[key] = self.manifest.answers[key]
        elif key not in self._asked:
            from tiledoc.headers import answers

            try:
                self._asked[key] = getattr(answers, question)(self.library, *arguments)
            except InputError as error:
                self._asked[key] = InputError(str(error))
        return self._asked[key]

    def remember_answers(self) -> None:
        """Keep those of this build for the next, which then need not load the library."""
        if self._asked.keys() - self.manifest.answers.keys():
            self.manifest.answers = dict(self._asked)
            self.manifest.stamps |= self.library.graph.stamps
            self._save(self.manifest)
