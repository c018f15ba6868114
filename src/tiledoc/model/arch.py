"""Compile targets such as ``sm_80``, ``sm_100f`` and ``sm_90a``, and the GPUs that they suit."""

from __future__ import annotations

import re
from collections.abc import Iterable

from tiledoc.model.diagnostics import InputError

#: What stands in place of an architecture for a run with ``:device: cpu``.
CPU = "cpu"
#: The threads of a warp.
LANES = 32
#: CUDA 13 calls Thor's ``sm_101`` by the name of the family that it belongs to.
_RENAMED = {101: 110}
_EXAMPLES = {
    80: "Ampere, such as an A100",
    90: "Hopper, such as an H100",
    100: "Blackwell, such as a B200",
    103: "Blackwell, such as a B300",
    120: "Blackwell, such as an RTX 5090",
}


def parse_targets(text: str) -> tuple[str, ...]:
    """Parse a list of targets that are separated by spaces or commas."""
    targets = text.lower().replace(",", " ").split()
    for target in targets or [""]:
        if not re.fullmatch(r"sm_[1-9]\d{1,2}[af]?", target):
            raise InputError(f'expected a target such as sm_80, sm_90a or sm_100f, not "{target}"')
    return tuple(dict.fromkeys(targets))


def capability(target: str) -> int:
    """Return the compute capability, which is 90 for both ``sm_90`` and ``sm_90a``."""
    return int(target[3:].rstrip("af"))


def gpu_of(target: str) -> str:
    """Return a target's GPU architecture, which has no suffix: ``sm_90`` for ``sm_90a``."""
    return f"sm_{capability(target)}"


def _in_family(have: int, need: int) -> bool:
    """Whether a GPU can load code for a target that ends in ``f``."""
    have, need = _RENAMED.get(have, have), _RENAMED.get(need, need)
    return have // 10 == need // 10 and have >= need


def target_for(targets: Iterable[str], gpu: str) -> str | None:
    """Return the target to compile for so that ``gpu`` can load it, or None if there is none."""
    have = capability(gpu)
    for target in sorted(targets, key=lambda t: (capability(t), t[-1] in "af"), reverse=True):
        need = capability(target)
        if target.endswith("a"):
            if have == need:
                return target
        elif target.endswith("f"):
            if _in_family(have, need):
                return target
        elif have >= need:
            return gpu_of(gpu)
    return None


def in_words(target: str) -> str:
    """Say which GPUs can run code for a target, for a reader who does not know its name."""
    major, minor = divmod(capability(target), 10)
    later = {"a": "", "f": f" or a later {major}.x"}.get(target[-1], " or later")
    example = _EXAMPLES.get(capability(target))
    return f"compute capability {major}.{minor}{later}" + (f" ({example})" if example else "")
