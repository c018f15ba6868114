"""The assembler's answers about instruction forms, kept among the records."""

from __future__ import annotations

import json
from collections.abc import Collection
from dataclasses import asdict, dataclass
from pathlib import Path

from tiledoc.instructions.support import Support
from tiledoc.model.diagnostics import InputError, Location
from tiledoc.support.files import write_atomically

NAME = "instruction-targets.json"


@dataclass
class _Table:
    assembler: str
    targets: list[str]
    #: For each form's code: each reason for refusing it, with the targets that gave that reason.
    refusals: dict[str, dict[str, str]]


def read(path: Path) -> Support | None:
    import msgspec

    if not path.exists():
        return None
    try:
        table = msgspec.convert(json.loads(path.read_bytes()), _Table)
        if not table.targets:
            raise ValueError("it names no target")
    except (OSError, ValueError, RecursionError, msgspec.ValidationError) as error:
        problem = f"{NAME} cannot be read ({error}); restore it, or delete it and build again"
        raise InputError(problem, Location(str(path), 1)) from None
    refusals = {
        code: {target: reason for reason, targets in own.items() for target in targets.split()}
        for code, own in table.refusals.items()
    }
    return Support(table.assembler, table.targets, refusals)


def write(path: Path, support: Support, codes: Collection[str]) -> None:
    table = _Table(support.toolchain, support.targets, {})
    for code in codes:
        own = support.refusals[code]
        table.refusals[code] = {
            reason: " ".join(target for target in own if own[target] == reason)
            for reason in own.values()
        }
    write_atomically(path, f"{json.dumps(asdict(table), indent=1, sort_keys=True)}\n".encode())
