"""Compile targets such as ``sm_80``, ``sm_100f`` and ``sm_90a``, and the GPUs that they suit."""

from __future__ import annotations

import re
from collections.abc import Iterable

from tiledoc.model.diagnostics import InputError


def parse_targets(text: str) -> tuple[str, ...]:
    """A list of targets, separated by blanks or commas."""
    targets = text.lower().replace(",", " ").split()
    for target in targets or [""]:
        if not re.fullmatch(r"sm_[1-9]\d{1,2}[af]?", target):
            raise InputError(f'expected a target such as sm_80, sm_90a or sm_100f, not "{target}"')
    return tuple(dict.fromkeys(targets))


def capability(target: str) -> int:
    """90 for ``sm_90`` and ``sm_90a``."""
    return int(target[3:].rstrip("af"))


def gpu_of(target: str) -> str:
    """A GPU's architecture has no suffix: ``sm_90`` for ``sm_90a``."""
    return f"sm_{capability(target)}"


def target_for(targets: Iterable[str], gpu: str) -> str | None:
    """What to compile for so that ``gpu`` can load it; None when no target allows that GPU."""
    have = capability(gpu)
    for target in sorted(targets, key=lambda t: (capability(t), t[-1] in "af"), reverse=True):
        need = capability(target)
        if target.endswith("a"):
            if have == need:
                return target
        elif target.endswith("f"):
            if have // 10 == need // 10 and have >= need:
                return target
        elif have >= need:
            return gpu_of(gpu)
    return None
