"""Remembers what each page of an output folder shows, so that a page is rewritten when it must be.

A page counts as written only once its file has changed. Sphinx may skip a page that we ask for,
as when it builds one named page, and it only warns when a write fails.
"""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path

from sphinx.application import Sphinx

from tiledoc.support.cache import Cache


class Ledger:
    """The ledger of one build. ``shown`` has a fingerprint of what each page should now show."""

    def __init__(self, app: Sphinx, shown: Mapping[str, str]) -> None:
        self._builder, self._shown = app.builder, shown
        # Builders share their doctrees, so each output folder has an entry of its own.
        self._cache, self._key = Cache(Path(app.doctreedir, "tiledoc")), str(app.outdir)
        self._kept: dict[str, tuple[str, int]] = self._cache.get("written", self._key) or {}
        self._before = {page: self._stamp(page) for page in shown}

    def outdated(self) -> list[str]:
        now = (
            (page, (fingerprint, self._before[page])) for page, fingerprint in self._shown.items()
        )
        return sorted(page for page, entry in now if self._kept.get(page) != entry)

    def close(self) -> None:
        """Note the pages that this build has written."""
        after = ((page, self._stamp(page)) for page in self._shown)
        written = {page: (self._shown[page], t) for page, t in after if t != self._before[page]}
        if written:
            self._cache.put(self._kept | written, "written", self._key)

    def _stamp(self, page: str) -> int:
        """Return when a page's file was written, or 0 if it has none, as in a LaTeX build."""
        builder = self._builder
        if hasattr(builder, "get_outfilename"):
            path = Path(builder.get_outfilename(page))
        else:
            path = Path(builder.outdir, page + getattr(builder, "out_suffix", ""))
        try:
            return path.stat().st_mtime_ns
        except OSError:
            return 0
