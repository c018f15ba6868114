"""Keeps rendered figures between builds, with all that each was drawn from."""

from __future__ import annotations

import pickle
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from tiledoc.diagram.figure import Diagram, Figure
from tiledoc.model.diagnostics import InputError
from tiledoc.model.source import digest
from tiledoc.project.files import write_atomically

if TYPE_CHECKING:
    from tiledoc.project.results import Results

_HERE = Path(__file__).parent


class Figures:
    """Renders for one build. ``overrides`` are the folders of a site's own templates."""

    def __init__(self, folder: Path, results: Results, overrides: Sequence[Path] = ()) -> None:
        self.folder, self.results, self.overrides = folder, results, overrides
        engine = [*_HERE.parent.glob("*.py"), *_HERE.rglob("*.py"), *_HERE.glob("templates/*")]
        own = [path for override in overrides for path in override.rglob("*") if path.is_file()]
        stamps = [f"{path} {path.stat().st_mtime_ns}" for path in sorted(engine)]
        self._engine = digest(*stamps, *(f"{p} {p.read_bytes().hex()}" for p in sorted(own)))

    def get(self, diagram: Diagram) -> Figure:
        path = self.folder / f"{diagram.name}.pickle"
        spec = digest(self._engine, repr(diagram))
        figure: Figure
        if path.exists():
            kept_spec, kept_facts, data = pickle.loads(path.read_bytes())
            if kept_spec == spec and kept_facts == self._facts(figure := pickle.loads(data)):
                return figure
        from tiledoc.diagram.render import render

        figure = render(diagram, self.results, self.overrides)
        write_atomically(path, pickle.dumps((spec, self._facts(figure), pickle.dumps(figure))))
        return figure

    def _facts(self, figure: Figure) -> str:
        """Changes with the kernels and records that a figure rests on."""
        results = self.results
        # A warning may suggest any name.
        parts = [*results.kernels, "", *results.runs] if figure.diagnostics else []
        for name in figure.kernels:
            kernel = results.kernels.get(name)
            parts += [repr(kernel), str(results.binary(name) is None)]
            if kernel:
                try:
                    parts.append(results.compiler.key(kernel, kernel.targets[0]))
                except InputError as error:
                    parts.append(str(error))
        launching = [n for n, run in results.runs.items() if set(run.kernels) & set(figure.kernels)]
        parts += [f"{name} {results.statuses.get(name)}" for name in (*figure.runs, *launching)]
        return digest(*parts)
