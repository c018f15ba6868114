"""A run's checks."""

from __future__ import annotations

from typing import ClassVar

from tiledoc.model import units
from tiledoc.model.part import Page, Shown
from tiledoc.model.phrases import gettext, ngettext
from tiledoc.model.record import Check, Record
from tiledoc.model.run import Run
from tiledoc.outputs.interface import Output


class Checks(Output):
    key = "checks"
    helpers: ClassVar[dict[str, str]] = {"check": "tiledoc.execute.worker.helpers.checking:check"}

    def is_intact(self, record: Record) -> bool:
        return bool(record.failure) or all(check.passed for check in record.checks)

    def lines(self, record: Record) -> list[str]:
        return [_line(check) for check in record.checks]

    def show(self, page: Page, run: Run, record: Record) -> Shown:
        if not record.checks:
            return Shown()
        values = {"checks": record.checks, "error": _error, "tolerance": _tolerance}
        return Shown(_summary(record), details=page.render("checks.html", values))


def _line(check: Check) -> str:
    label = check.label if check.kind == "check" else f"{check.kind} {check.label}"
    line = f"{label}: {gettext('passed') if check.passed else gettext('FAILED')}"
    return f"{line}, {_error(check)} ({_tolerance(check)})" if check.measured else line


def _summary(record: Record) -> str:
    if record.failure:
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


def _error(check: Check) -> str:
    error = gettext("error %(error)s") % {"error": units.error(check.max_error)}
    return ", ".join(filter(None, [error, units.tolerance_used([check])]))


def _tolerance(check: Check) -> str:
    stated = [f"{name} {v:.2g}" for name, v in (("rtol", check.rtol), ("atol", check.atol)) if v]
    return ", ".join(stated) or gettext("exact")


OUTPUT = Checks()
