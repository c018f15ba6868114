"""The control, which finds out whether a run's checks would notice a kernel that did nothing."""

from __future__ import annotations

from tiledoc.instruments.control.section import Control, Silenced
from tiledoc.instruments.interface import Instrument
from tiledoc.model.job import Job
from tiledoc.model.phrases import gettext, joined


class Controller(Instrument[Control]):
    """Older records lack its section, as do those of runs that failed or have no kernel."""

    name, key, stored = "control", "control", Control
    observer = f"{__name__}.observer:observe"

    def wants(self, job: Job) -> bool:
        return True

    def doubt(self, section: Control) -> str:
        return warning(section)

    def sentences(self, section: Control) -> list[str]:
        return sentences(section)


def sentences(control: Control) -> list[str]:
    """Say what the control established, and what it did not."""
    # A run need not depend on what came with the runs that it continues.
    shown = [s for s in control.silenced if s.needed or not s.inherited or s.kernel in control.idle]
    shown = shown or control.silenced

    def name(each: Silenced) -> str:
        if len(control.silenced) == 1:
            return gettext("the kernel")
        twins = [other for other in control.silenced if other.function == each.function][1:]
        if not each.function:
            return each.kernel
        return f"{each.function} ({each.kernel})" if twins else each.function

    groups: dict[tuple[str, str], list[str]] = {}
    for each in shown:
        groups.setdefault((_sentence(each), each.problem), []).append(name(each))
    return [
        sentence % {"kernel": gettext(" or ").join(names), "problem": problem}
        for (sentence, problem), names in groups.items()
    ]


def _sentence(each: Silenced) -> str:
    if each.outcome == "failed-check":
        return gettext("The checks fail when %(kernel)s does nothing.")
    if each.needed:
        return gettext("The run fails when %(kernel)s does nothing.")
    if each.outcome == "unknown":
        return gettext("It is not known whether the checks depend on %(kernel)s: %(problem)s.")
    if each.function:
        return gettext("The checks also pass when %(kernel)s does nothing.")
    return gettext("The run never launches %(kernel)s.")


def warning(control: Control) -> str:
    """Say why a run with checks is unchecked and what to do, or return "" if it is not."""
    launched = {each.kernel for each in control.silenced if each.function}
    problems = []
    if unused := [kernel for kernel in control.idle if kernel not in launched]:
        problems.append(
            f"it never launches {_kernels(unused)}. Launch each kernel and check its result, or "
            "leave its name out of the directive"
        )
    if ignored := [kernel for kernel in control.idle if kernel in launched]:
        problems.append(
            f"its checks also pass when {_kernels(ignored)} "
            f"{'do' if ignored[1:] else 'does'} nothing. Let the kernel write to a new "
            "output(...), and check that against a reference that is computed without the kernel"
        )
    return ". Also, ".join(problems)


def _kernels(names: list[str]) -> str:
    return f"kernel{'s' if names[1:] else ''} {joined(names)}"


INSTRUMENT = CONTROL = Controller()
