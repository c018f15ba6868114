"""Which targets accept each form of an instruction: found by assembling it, and cached."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable
from typing import NamedTuple

from tiledoc.model.packages import versions
from tiledoc.support.cache import Cache

TARGETS = (
    "sm_75", "sm_80", "sm_86", "sm_89", "sm_90", "sm_90a", "sm_100", "sm_100f", "sm_100a",
    "sm_103a", "sm_110a", "sm_120", "sm_120f", "sm_120a",
)  # fmt: skip
_SECONDS = 120


class Support(NamedTuple):
    toolchain: str
    #: Those of `TARGETS` that the assembler knows.
    targets: list[str]
    #: For each form's code, the targets that refuse it, with the assembler's reasons.
    refusals: dict[str, dict[str, str]]

    def accepting(self, code: str) -> tuple[str, ...]:
        return tuple(target for target in self.targets if target not in self.refusals[code])


class AssemblerError(Exception):
    """The assembler gave no answer."""


def has_assembler() -> bool:
    return sys.platform == "linux" and all(map(versions, ("nvidia-nvjitlink", "cuda-bindings")))


def find_support(codes: Iterable[str], cache: Cache, progress: Callable[[str], object]) -> Support:
    """Find the targets that accept each form.

    Only forms that are not in the cache are assembled.
    """
    key = "forms", *versions("nvidia-nvjitlink", "cuda-bindings")
    known: Support = cache.get(*key) or Support("", [], {})
    if new := [code for code in dict.fromkeys(codes) if code not in known.refusals]:
        progress(f"tiledoc: assembling {len(new)} instruction forms")
        found = _assemble(new)
        known = found._replace(refusals=known.refusals | found.refusals)
        cache.put(known, *key)
    return known


def _assemble(codes: list[str]) -> Support:
    from tiledoc.support.supervisor import ServerError, Supervisor, Task, cpu_count

    tasks = [Task((target, codes), _SECONDS) for target in TARGETS]
    try:
        with Supervisor("tiledoc.instructions.judge:judge") as supervisor:
            outcomes = dict(supervisor.map(tasks, cpu_count()))
    except ServerError as error:
        raise AssemblerError(
            f'the assembler could not start ({error}); see "tiledoc doctor"'
        ) from None
    toolchain, targets = "", []
    refusals: dict[str, dict[str, str]] = {code: {} for code in codes}
    for position, target in enumerate(TARGETS):
        outcome = outcomes[position]
        if outcome.died:
            raise AssemblerError(f"for {target}, the assembler {outcome.died}")
        if outcome.value:
            toolchain, reasons = outcome.value
            targets.append(target)
            for code, reason in reasons.items():
                refusals[code][target] = reason
    if not targets:
        raise AssemblerError(f"the assembler knows no target from {TARGETS[0]} to {TARGETS[-1]}")
    return Support(toolchain, targets, refusals)
