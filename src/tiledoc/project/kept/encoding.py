"""Stores a binary as JSON. Reading one makes only plain values, and so cannot run code."""

from __future__ import annotations

import base64
import json
from dataclasses import dataclass, fields

from tiledoc.model.binary import Binary, Entry, Routine, Stage


@dataclass
class _Stored:
    """The fields of `Binary` that a page can use."""

    kernel: str
    target: str
    variant: str
    toolchain: str
    entries: tuple[Entry, ...]
    omitted: tuple[str, ...]
    stages: tuple[Stage, ...]
    file: str
    origins: tuple[int, ...]
    ptx: str
    sass: tuple[Routine, ...]
    #: These two are only in an archive of results, never beside a record.
    cubin: bytes = b""
    ran: bool = False


def encode(binary: Binary) -> bytes:
    stored = {field.name: getattr(binary, field.name) for field in fields(_Stored)}
    stored["cubin"] = base64.b64encode(binary.cubin).decode()
    return json.dumps(stored, separators=(",", ":"), sort_keys=True).encode()


def decode(data: bytes) -> Binary:
    """Read a binary. Raise `ValueError` if the data is damaged or incomplete."""
    import msgspec

    try:
        stored = msgspec.json.decode(data, type=_Stored)
    except (msgspec.DecodeError, RecursionError) as error:
        raise ValueError(error) from None
    if any(stage.text.count("\n") + 1 != len(stage.origins) for stage in stored.stages):
        raise ValueError("a stage has more or fewer origins than lines")
    single = [entry.name for entry in stored.entries]
    for symbol, instructions in stored.sass:
        single += [symbol, *(text for each in instructions for text in (each.text, *each.labels))]
    if "\n" in "".join(single):
        raise ValueError("a name or an instruction takes several lines")
    return Binary(**vars(stored))
