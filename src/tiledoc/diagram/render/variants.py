"""Draws a figure once for each variant, if it names a run with ``:vary:`` or one of its kernels."""

from __future__ import annotations

from collections.abc import Iterator

from tiledoc.diagram.figure import Diagram, Figure, Link
from tiledoc.diagram.render.reuse import Figures
from tiledoc.model.diagnostics import Diagnostic
from tiledoc.model.run import Run
from tiledoc.model.variants import Variant
from tiledoc.project.results import Results

#: The height of one name's control, in CSS pixels.
_CONTROL = 40


def with_variants(diagram: Diagram, figures: Figures) -> tuple[Figure, dict[str, str]]:
    """Return the figure that a page starts with, and the HTML of each of its files by name."""
    plain = figures.get(diagram)
    if not (followed := _followed(plain, figures.results)):
        return plain, {diagram.name: plain.html}
    runs = figures.results.variants[followed]
    names = [diagram.name + run.name.removeprefix(followed) for run in runs]
    drawn = [
        figures.get(Diagram(name, diagram.source, run.name, tuple(_controls(diagram.name, run))))
        for name, run in zip(names, runs, strict=True)
    ]
    problems: dict[Diagnostic, list[Run]] = {}
    for run, figure in zip(runs, drawn, strict=True):
        for problem in figure.diagnostics:
            problems.setdefault(problem, []).append(run)
    first = drawn[0]._replace(
        heights=tuple(height + _CONTROL * len(runs[0].vary) for height in drawn[0].heights),
        text=(f"This shows {runs[0].variant}.", *drawn[0].text),
        diagnostics=tuple(
            each if own == runs else each._replace(message=f"with {own[0].variant}: {each.message}")
            for each, own in problems.items()
        ),
        follows=followed,
    )
    if not all(figure.html for figure in drawn):
        return first._replace(html=""), {}
    files = {name: figure.html for name, figure in zip(names, drawn, strict=True)}
    return first, {diagram.name: first.html, **files}


def _followed(figure: Figure, results: Results) -> str:
    named = [name for name in figure.runs if name in results.variants]
    for name, runs in results.variants.items():
        named += [name] if results.kernels_in(runs[0]).keys() & set(figure.kernels) else []
    return next(iter(named), "")


def _controls(diagram: str, run: Run) -> Iterator[tuple[str, tuple[Link, ...]]]:
    assert run.variant
    for name, values in run.vary:
        links = []
        for value in values:
            changed = tuple((dict(run.variables) | {name: value}).items())
            other, file = (Variant(of, changed).name for of in (run.variant.of, diagram))
            links.append(Link(value, other, f"{file}.html"))
        yield name, tuple(links)
