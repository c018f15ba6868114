"""Records and their binaries as JSON. Reading makes only plain values, and so cannot run code."""

from __future__ import annotations

import base64
import hashlib
import json
import re
from dataclasses import asdict, dataclass, fields, replace
from pathlib import Path

from tiledoc import instruments, outputs
from tiledoc.model.binary import Binary, Entry, Routine, Stage
from tiledoc.model.diagnostics import InputError, Location
from tiledoc.model.part import Part
from tiledoc.model.record import FORMAT, Record

_REMEDY = "restore it from version control, or delete it and build on a GPU"
#: How formats 1 and 2 began the message of a failure that the sanitizer found.
_SANITIZER = re.compile(r"(memcheck|racecheck|synccheck): |under (mem|race|sync)check[,:] ")


class NewerFormatError(InputError):
    """A record that only a later tiledoc can read. It is never overwritten."""


def _seal(stored: dict[str, object]) -> str:
    """Hash a whole record.

    Any two different records then differ in this line, so Git cannot merge them without a conflict,
    and a mixture of two matches neither's seal.
    """
    rest = {key: value for key, value in stored.items() if key != "seal"}
    return hashlib.sha256(json.dumps(rest, sort_keys=True).encode()).hexdigest()


def _sectioned() -> list[Part]:
    return [part for part in (*outputs.every(), *instruments.every()) if part.stored]


def encode(record: Record) -> bytes:
    stored = asdict(replace(record, binaries=[], timings=[]))
    del stored["binaries"], stored["timings"]
    sections = stored.pop("sections")
    stored |= {part.key: sections.get(part.key) or part.absent for part in _sectioned()}
    stored["seal"] = _seal(stored)
    text = json.dumps(stored, indent=2, sort_keys=True, allow_nan=False)
    return f"{text}\n".encode()


def decode(data: bytes, path: Path, remedy: str = _REMEDY) -> Record:
    import msgspec

    def damaged(why: str, line: int = 1) -> InputError:
        name = f"{path.parent.name}/{path.name}"
        return InputError(f"the record {name} {why}; {remedy}", Location(str(path), line))

    try:
        stored = json.loads(data)
        stated = stored.get("format") if isinstance(stored, dict) else None
        if isinstance(stated, int) and stated > FORMAT:
            raise NewerFormatError(
                f"the record {path.parent.name}/{path.name} has format {stated}, and this tiledoc "
                f"reads format {FORMAT}; upgrade tiledoc",
                Location(str(path), 1),
            )
        record = msgspec.convert(stored, Record)
        record.sections = {
            part.key: msgspec.convert(stored[part.key], part.stored)
            for part in _sectioned()
            if stored.get(part.key)
        }
    except json.JSONDecodeError as error:
        if conflict := re.search(rb"^<{7}", data, re.MULTILINE):
            line = data.count(b"\n", 0, conflict.start()) + 1
            raise damaged("holds a merge conflict", line) from None
        raise damaged(f"is truncated or damaged ({error.msg})", error.lineno) from None
    except (msgspec.ValidationError, ValueError, RecursionError) as error:
        raise damaged(f"is damaged ({error})") from None
    record.binaries, record.timings = [], []
    if record.device.arch != path.stem:
        raise damaged(f"was made on {record.device.arch}")
    if not _is_consistent(record):
        raise damaged(f'says "{record.state}", which its contents do not bear out')
    if (record.format > 2 or "seal" in stored) and stored.get("seal") != _seal(stored):
        raise damaged("is not as it was written: it was edited, or mixed with another in a merge")
    if record.format < 3:
        _migrate(record)
    return record


def _is_consistent(record: Record) -> bool:
    """Whether the state follows from the contents, as it does in every record that we write."""
    if not all(output.is_intact(record) for output in outputs.every()):
        return False
    if not all(kept.kernel in record.inputs.kernels for kept in record.code):
        return False
    if record.state in ("failed", "expected"):
        return record.failure is not None
    checked = bool(record.checks) and not instruments.doubts(record)
    return not record.failure and checked == (record.state == "passed")


def _migrate(record: Record) -> None:
    """Fill in the fields of format 3 that an older record has only in words."""
    record.layout = None
    if record.failure and _SANITIZER.match(record.failure.message):
        record.failure.instrument = "sanitizer"
    for name, version in record.toolchain.items():
        if version.startswith("headers "):
            record.inputs.libraries[name] = version.removeprefix("headers ")


@dataclass
class _StoredBinary:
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


def encode_binary(binary: Binary) -> bytes:
    stored = {field.name: getattr(binary, field.name) for field in fields(_StoredBinary)}
    stored["cubin"] = base64.b64encode(binary.cubin).decode()
    return json.dumps(stored, separators=(",", ":"), sort_keys=True).encode()


def decode_binary(data: bytes) -> Binary:
    """Read a binary. Raise `ValueError` if the data is damaged or incomplete."""
    import msgspec

    try:
        stored = msgspec.json.decode(data, type=_StoredBinary)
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
