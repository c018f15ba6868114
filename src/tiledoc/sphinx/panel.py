"""The result panel under a run, made at write time from this build's results."""

from __future__ import annotations

from typing import TYPE_CHECKING

from docutils import nodes

from tiledoc.model import units
from tiledoc.model.record import Bench, Check, Record
from tiledoc.project.results import Results, Status
from tiledoc.sphinx.build import depends
from tiledoc.sphinx.pages import templates
from tiledoc.sphinx.store import results

if TYPE_CHECKING:
    from sphinx.application import Sphinx

_LABELS = {
    "passed": "Passed",
    "unchecked": "Ran, unchecked",
    "expected": "Fails on purpose",
    "failed": "Failed",
    "stale": "Out of date",
    "missing": "Not run yet",
    "compiled": "Compiled, not run",
    "not-run": "Not run",
}


class run_panel(nodes.General, nodes.Element):
    """Stands for a panel until results exist."""


def _bench_row(bench: Bench, record: Record) -> dict[str, str]:
    rates = [units.tflops(bench.flops, bench.seconds)] if bench.flops else []
    rates += [units.bandwidth(bench.bytes, bench.seconds)] if bench.bytes else []
    baseline = next((other for other in record.benches if other.label == bench.baseline), None)
    return {
        "label": bench.label,
        "time": units.duration(bench.seconds),
        "spread": f"±{50 * (bench.spread[1] - bench.spread[0]) / bench.seconds:.1f}%",
        "rate": ", ".join(rates),
        "ratio": f"{baseline.seconds / bench.seconds:.2f}× {baseline.label}" if baseline else "",
    }


def _summary(record: Record) -> str:
    if record.failure or not record.checks:
        return ""
    count, worst = len(record.checks), max(check.max_error for check in record.checks)
    return f"{count} check{'s' * (count != 1)}, largest error {worst:.2g}"


def _tolerance(check: Check) -> str:
    stated = [f"{name} {v:.2g}" for name, v in (("rtol", check.rtol), ("atol", check.atol)) if v]
    return ", ".join(stated) or "exact"


_HELPERS = {
    "labels": _LABELS,
    "bench_row": _bench_row,
    "summary": _summary,
    "tolerance": _tolerance,
}


def _fill_panels(app: Sphinx, doctree: nodes.document, docname: str) -> None:
    as_html = app.builder.format == "html"
    for node in list(doctree.findall(run_panel)):
        known = results(app.env)
        run, status = known.runs[node["run"]], known.statuses[node["run"]]
        if run.location != node["location"]:
            status = Status("failed", f'Another run is already named "{run.name}".')
        template = templates().get_template("panel.html" if as_html else "panel.txt")
        text = template.render(_HELPERS, run=run, status=status).strip()
        if as_html:
            node.replace_self(nodes.raw("", text, format="html"))
        else:
            node.replace_self(nodes.literal_block(text, text, language="text"))


def _note_shown(app: Sphinx, known: Results) -> None:
    from msgspec.json import encode

    for name, run in known.runs.items():
        depends(app, run.page, encode(known.statuses[name]).decode())


def setup(app: Sphinx) -> None:
    app.add_node(run_panel)
    app.connect("doctree-resolved", _fill_panels)
    app.connect("tiledoc-results", _note_shown)
