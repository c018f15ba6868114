"""The result panel under a run, made at write time from this build's results."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from docutils import nodes

from tiledoc.instruments.control import view as control
from tiledoc.model import units
from tiledoc.model.arch import capability
from tiledoc.model.phrases import gettext, ngettext
from tiledoc.model.record import TENSOR_OPS, Bench, Check, Record
from tiledoc.model.run import Run
from tiledoc.model.text import printable
from tiledoc.project.results import Results, Status
from tiledoc.sphinx.build import depends
from tiledoc.sphinx.pages import add_files_where_used, templates
from tiledoc.sphinx.store import collected, results

if TYPE_CHECKING:
    from sphinx.application import Sphinx


class run_panel(nodes.General, nodes.Element):
    """Stands for a panel until results exist."""


def _state_label(state: str) -> str:
    return {
        "passed": gettext("Passed"),
        "unchecked": gettext("Ran, unchecked"),
        "expected": gettext("Fails on purpose"),
        "failed": gettext("Failed"),
        "stale": gettext("Out of date"),
        "missing": gettext("Not run yet"),
        "compiled": gettext("Compiled, not run"),
        "not-run": gettext("Not run"),
    }[state]


def _label(bench: Bench, record: Record) -> str:
    """Return the label to show for a bench.

    A baseline that is timed beside several benches needs a new label for each of them. One that is
    called ``default, beside X`` for that reason is shown as ``default``.
    """
    ends = (f", beside {other.label}" for other in record.benches if other.baseline == bench.label)
    return bench.label.removesuffix(next(ends, ""))


def _bench_row(bench: Bench, record: Record) -> dict[str, str]:
    rival = next((other for other in record.benches if other.label == bench.baseline), None)
    ratio = f"{units.times(rival.seconds / bench.seconds)} {_label(rival, record)}" if rival else ""
    return {
        "label": _label(bench, record),
        "time": units.duration(bench.seconds),
        "spread": f"±{50 * (bench.spread[1] - bench.spread[0]) / bench.seconds:.1f}%",
        "rate": ", ".join(units.rates(bench)),
        "method": bench.method,
        "ratio": ratio,
    }


def _method_meaning(bench: Bench) -> str:
    text = ", and ".join(units.METHODS[word] for word in (bench.pace, bench.cache) if word)
    return text[0].upper() + text[1:]


def _summary(record: Record) -> str:
    if record.failure or not record.checks:
        return ""
    count = len(record.checks)
    kinds = list(dict.fromkeys(check.kind for check in record.checks))
    if kinds == ["check"]:
        checks = ngettext("%(count)s check", "%(count)s checks", count)
    else:
        checks = ngettext("%(count)s check by %(kinds)s", "%(count)s checks by %(kinds)s", count)
    checks %= {"count": count, "kinds": gettext(" and ").join(kinds)}
    # An assert measures no error, so a largest error is shown only if there is no assert.
    whole = all(check.measured for check in record.checks)
    error = units.largest_error(record.checks) if whole else ""
    return ", ".join(filter(None, [checks, error]))


def _tuned(record: Record) -> list[str]:
    """Write a sentence for each configuration that an autotuner chose."""
    sentences: dict[tuple[str, str], str] = {}
    for launch in (launch for launch in record.launches if launch.tuned):
        chosen = ", ".join(f"{name}={value}" for name, value in launch.tuned.items())
        values = {"entry": launch.entry, "chosen": chosen}
        sentence = gettext("Autotuning %(entry)s chose %(chosen)s")
        if array := next((argument for argument in launch.args if argument.shape), None):
            values |= {"array": array.name, "shape": " × ".join(map(str, array.shape or ()))}
            sentence = gettext("Autotuning %(entry)s where %(array)s is %(shape)s chose %(chosen)s")
        sentences.setdefault((launch.entry, chosen), sentence % values)
    return list(sentences.values())


def _error(check: Check) -> str:
    error = gettext("error %(error)s") % {"error": units.error(check.max_error)}
    return ", ".join(filter(None, [error, units.tolerance_used([check])]))


def _sanitizer(known: Results, record: Record) -> dict[str, object]:
    """Say what the sanitizer covered. It watches TMA's tensor copies only under an option."""
    covered = TENSOR_OPS in record.sanitized
    # Where the record keeps no PTX, any GPU that has TMA may have used it.
    texts = [binary.ptx for binary in known.code_of(record)] or [""]
    used = any(not ptx or ".async.bulk.tensor" in ptx for ptx in texts)
    return {
        "tools": [tool for tool in record.sanitized if tool != TENSOR_OPS],
        "with_tma": covered and used,
        "without_tma": not covered and used and capability(record.device.arch) >= 90,
    }


def _tolerance(check: Check) -> str:
    stated = [f"{name} {v:.2g}" for name, v in (("rtol", check.rtol), ("atol", check.atol)) if v]
    return ", ".join(stated) or gettext("exact")


_HELPERS = {
    "state_label": _state_label,
    "bench_row": _bench_row,
    "method_meaning": _method_meaning,
    "summary": _summary,
    "control": control.sentences,
    "tuned": _tuned,
    "error": _error,
    "tolerance": _tolerance,
}


def _profile(app: Sphinx, docname: str, run: str, record: Record) -> str:
    from tiledoc.sphinx import profile_view

    return profile_view.render(app, docname, run, record)


def _fill_panels(app: Sphinx, doctree: nodes.document, docname: str) -> None:
    as_html = app.builder.format == "html"
    for node in list(doctree.findall(run_panel)):
        known = results(app.env)
        run, status = known.runs[node["run"]], known.statuses[node["run"]]
        if run.location != node["location"]:
            reason = gettext('Another run is already named "%(name)s".') % {"name": run.name}
            status = Status("failed", reason)
        profile = partial(_profile, app, docname, run.name)
        template = templates().get_template("panel.html" if as_html else "panel.txt")
        values = {"run": run, "status": status, "sanitizer": partial(_sanitizer, known)}
        text = printable(template.render(_HELPERS, profile=profile, **values)).strip()
        if as_html:
            node.replace_self(nodes.raw("", text, format="html"))
        else:
            node.replace_self(nodes.literal_block(text, text, language="text"))


def _note_shown(app: Sphinx, known: Results) -> None:
    for page, run in collected(app.env, Run):
        depends(app, page, repr(known.statuses[run.name]))
        for kernel in run.kernels if run.profile is not None else ():
            depends(app, page, known.code_digest(kernel))


def setup(app: Sphinx) -> None:
    app.add_node(run_panel)
    app.connect("doctree-resolved", _fill_panels)
    app.connect("tiledoc-results", _note_shown)
    add_files_where_used(app, "tiledoc-profile", "profile.css", "profile.js")
