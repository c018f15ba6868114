"""Keeps rendered figures between builds, with all that each was drawn from."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from tiledoc.diagram.figure import Diagram, Figure
from tiledoc.model.source import digest
from tiledoc.project.results import Results
from tiledoc.support.cache import Cache, digest_of


class Figures:
    """Renders for one build. ``overrides`` are the folders of a site's own templates."""

    def __init__(self, folder: Path, results: Results, overrides: Sequence[Path] = ()) -> None:
        self.cache, self.results, self.overrides = Cache(folder), results, overrides
        self._templates = [digest_of(override) for override in overrides]

    def get(self, diagram: Diagram) -> Figure:
        spec = digest(*self._templates, repr(diagram))
        results = self.results.choosing(diagram.variant)
        kept: tuple[str, str, Figure] | None = self.cache.get(diagram.name)
        if kept:
            kept_spec, kept_facts, figure = kept
            if kept_spec == spec and kept_facts == self._facts(figure, results):
                return figure
        from tiledoc.diagram.render.rendering import render

        figure = render(diagram, results, self.overrides)
        self.cache.put((spec, self._facts(figure, results), figure), diagram.name)
        return figure

    def _facts(self, figure: Figure, results: Results) -> str:
        """A digest of the kernels and records that a figure was drawn from."""
        # A warning may suggest any name, so a figure with warnings depends on all the names.
        parts = [*results.kernels, "", *results.runs] if figure.diagnostics else []
        kernels = [results.kernels[name] for name in figure.kernels if name in results.kernels]
        for kernel in kernels:
            parts += [repr(kernel), results.code_digest(kernel.name)]
        used = {kernel.name for kernel in kernels}
        launching = [name for name, run in results.runs.items() if used & set(run.kernels)]
        parts += [f"{name} {results.statuses.get(name)}" for name in (*figure.runs, *launching)]
        return digest(*parts)
