"""How the code that ran differs between two records: its resources, and its SASS."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator

from tiledoc.model.binary import Binary, Entry, Routine
from tiledoc.model.record import Kept, Record
from tiledoc.records.changes import Change, differing
from tiledoc.records.snapshot import Snapshot

_RESOURCES = {
    "registers": "registers",
    "spill-stores": "spill_store_bytes",
    "spill-loads": "spill_load_bytes",
    "shared": "shared_bytes",
}
_LABEL = re.compile(r"\.L_\w+|\$[\w$]+")


def of_code(old: Record, new: Record, base: Snapshot, tree: Snapshot) -> Iterator[Change]:
    yield from differing("dynamic-shared", _dynamic_shared(old), _dynamic_shared(new))
    for kernel in (name for name in new.inputs.kernels if name in old.inputs.kernels):
        before, after = ([k for k in r.code if k.kernel == kernel and k.ran] for r in (old, new))
        if before and after:
            for was, now in _paired(before, after):
                if not was or not now:
                    yield Change("code", kernel, _build(was), _build(now))
                elif was.digest != now.digest or not now.digest:
                    binaries = base.binary(was), tree.binary(now)
                    if binaries[0] and binaries[1]:
                        yield from _of_binaries(binaries[0], binaries[1], _launched(new, kernel))
                    elif was.digest != now.digest or _is_edited(old, new, kernel):
                        yield _not_kept(kernel, *map(bool, binaries))
        elif _is_edited(old, new, kernel) and _launched(old, kernel) and _launched(new, kernel):
            yield _not_kept(kernel, bool(before), bool(after))


def _is_edited(old: Record, new: Record, kernel: str) -> bool:
    before, after = ((each.inputs.kernels[kernel], each.inputs.files) for each in (old, new))
    return before != after


def _not_kept(kernel: str, before: bool, after: bool) -> Change:
    which = "the new record lacks" if before else "the old record lacks"
    lack = which if before or after else "both records lack"
    return Change("code", kernel, None, None, f"may have changed, but {lack} it")


def _launched(record: Record, kernel: str) -> set[str]:
    return {launch.entry for launch in record.launches if launch.kernel == kernel}


def _dynamic_shared(record: Record) -> dict[str, int]:
    """Return the most that each function of the project's own kernels was launched with."""
    launches = sorted(record.launches, key=lambda launch: launch.shared)
    return {launch.entry: launch.shared for launch in launches if launch.kernel}


def _paired(before: list[Kept], after: list[Kept]) -> Iterator[tuple[Kept | None, Kept | None]]:
    """Pair a kernel's binaries by variant. One that replaced another is paired with it."""
    old, new = ({kept.variant: kept for kept in side} for side in (before, after))
    gone, come = ([a[v] for v in a if v not in b] for a, b in ((old, new), (new, old)))
    yield from ((old[variant], kept) for variant, kept in new.items() if variant in old)
    if len(gone) == len(come) == 1:
        yield gone[0], come[0]
    else:
        yield from ((kept, None) for kept in gone)
        yield from ((None, kept) for kept in come)


def _of_binaries(old: Binary, new: Binary, launched: set[str]) -> Iterator[Change]:
    yield from differing("code", {old.kernel: _build(old)}, {new.kernel: _build(new)})
    before, after = _entries(old), _entries(new)
    ran = {name: e for name, e in after.items() if launched & {e.name, e.symbol}} or after
    for name, entry in ran.items():
        subject = f"{name} ({new.variant})" if new.variant else name
        if not (earlier := before.get(name)):
            yield Change("registers", subject, None, entry.registers, "new function")
            continue
        for kind, field in _RESOURCES.items():
            was, now = getattr(earlier, field), getattr(entry, field)
            if was != now and None not in (was, now):
                yield Change(kind, subject, was, now)
        first, second = _sass(old, earlier), _sass(new, entry)
        if first and second and first != second:
            yield Change("sass", subject, len(first), len(second), "differs")
        elif not (first and second) and old.ptx != new.ptx:
            yield Change("sass", subject, None, None, "may have changed, but a record lacks it")


def _build(binary: Binary | Kept | None) -> str | None:
    return ", ".join(filter(None, (binary.target, binary.variant))) if binary else None


def _entries(binary: Binary) -> dict[str, Entry]:
    """Name each entry function. Overloads go by their symbols."""
    uses = Counter(entry.name for entry in binary.entries)
    return {e.name if uses[e.name] == 1 else e.symbol: e for e in binary.entries}


def _sass(binary: Binary, entry: Entry) -> list[str]:
    """Return the instructions of an entry function, and of the functions that are not entries."""
    others = {each.symbol for each in binary.entries} - {entry.symbol}
    routines = (routine for routine in binary.sass if routine.symbol not in others)
    return [text for routine in routines for text in _instructions(routine)]


def _instructions(routine: Routine) -> Iterator[str]:
    """Put addresses in the place of labels, which an edit to another function renumbers."""
    places = {label: hex(each.address) for each in routine.instructions for label in each.labels}
    for each in routine.instructions:
        text = _LABEL.sub(lambda label: places.get(label[0], "label"), each.text)
        yield text.replace(routine.symbol, "")
