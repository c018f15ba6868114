"""compute-sanitizer, which finds stray accesses and races that a run may pass by luck."""

from __future__ import annotations

from tiledoc.execute.errors import NoGPUError
from tiledoc.instruments.interface import Instrument
from tiledoc.model.arch import capability
from tiledoc.model.binary import Binary
from tiledoc.model.packages import find_tool
from tiledoc.model.part import Page, Shown
from tiledoc.model.phrases import gettext
from tiledoc.model.record import Record
from tiledoc.model.run import Run

#: This is listed among the tools if they also watched TMA's tensor copies.
TENSOR_OPS = "tensor-ops"


def find_sanitizer() -> str:
    found = find_tool("compute-sanitizer")
    if not found:
        problem = "compute-sanitizer, of the CUDA toolkit, is neither on PATH nor in CUDA_HOME"
        raise NoGPUError(problem, present=True)
    return found


class Sanitizer(Instrument[list[str]]):
    """Its section lists the tools that found nothing."""

    name, key, stored, absent = "sanitizer", "sanitized", list[str], ()
    observer = f"{__name__}.observer:observe"

    def prepare(self) -> None:
        find_sanitizer()

    def adds(self, new: list[str] | None, old: list[str] | None) -> bool:
        return bool(new and not old)

    def merged(
        self, new: list[str] | None, old: list[str] | None, *, same_code: bool
    ) -> list[str] | None:
        """It judges the kernel's logic, so its verdict holds for another compiler's code too."""
        return new or old

    def show(self, page: Page, run: Run, record: Record) -> Shown:
        if not (tools := self.of(record)):
            exempt = f"{gettext('Not sanitized')}: {run.no_sanitize}"
            return Shown(details=exempt if run.no_sanitize else "")
        names = ", ".join(tool for tool in tools if tool != TENSOR_OPS)
        note = gettext("sanitizer clean")
        said = [gettext("compute-sanitizer found nothing with %(tools)s.") % {"tools": names}]
        binaries = page.code.code_of(record)
        if not binaries or any(map(_may_use_tma, binaries)):
            if TENSOR_OPS in tools:
                said.append(gettext("It watched TMA's tensor copies too."))
            elif capability(record.device.arch) >= 90:
                note = gettext("sanitizer clean, but any use of TMA was not watched")
                said.append(
                    gettext(
                        "It ran without --check-tensor-ops, which only newer versions have, so "
                        "TMA's tensor copies were not covered."
                    )
                )
        return Shown(note, details=" ".join(said))


def _may_use_tma(binary: Binary) -> bool:
    if binary.ptx:
        return ".async.bulk.tensor" in binary.ptx
    code = [each.text for routine in binary.sass for each in routine.instructions]
    return not code or any("UTMA" in text for text in code)


INSTRUMENT = SANITIZER = Sanitizer()
