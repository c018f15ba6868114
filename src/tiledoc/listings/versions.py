"""What a page says of each compiled version of a kernel: its name, and the resources it uses."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from tiledoc.model.binary import Binary, Entry
from tiledoc.model.phrases import gettext
from tiledoc.model.record import Launch, Record
from tiledoc.ptx.reader import NAME, read

#: One part of a variant's label. A comma within brackets, as in ``SHAPE=(8, 8)``, divides nothing.
_PART = re.compile(r"(?:[(\[<][^)\]>]*[)\]>]|[^,])+")


class Figure(NamedTuple):
    text: str
    is_concern: bool = False


def _parts(binary: Binary) -> list[str]:
    return [*map(str.strip, _PART.findall(binary.variant)), binary.target]


def labels(binaries: Sequence[Binary]) -> list[str]:
    """Name each binary by just what differs among them."""
    every = list(map(_parts, binaries))
    shared = set.intersection(*map(set, every))
    found = []
    for binary, parts in zip(binaries, every, strict=True):
        label = ", ".join([part for part in parts if part not in shared] or parts)
        found.append(gettext("%(version)s (ran)") % {"version": label} if binary.ran else label)
    return found


def resources(binary: Binary, entry: Entry, records: Sequence[Record]) -> list[Figure]:
    """List an entry function's figures. ``records`` are the current ones that launch its kernel."""
    stored, loaded = entry.spill_store_bytes, entry.spill_load_bytes
    figures = [Figure(gettext("%(count)s registers") % {"count": entry.registers})]
    figures += map(Figure, _shared_memory(binary, entry, records))
    if stored or loaded:
        spills = gettext("spills: %(stored)s B stored, %(loaded)s B loaded")
        figures.append(Figure(spills % {"stored": f"{stored:,}", "loaded": f"{loaded:,}"}, True))
    elif stored == loaded == 0:
        figures.append(Figure(gettext("no spills")))
    if entry.stack_bytes:
        figures.append(Figure(gettext("%(size)s B stack") % {"size": f"{entry.stack_bytes:,}"}))
    return figures


def _shared_memory(binary: Binary, entry: Entry, records: Sequence[Record]) -> list[str]:
    static = gettext("%(size)s B static shared memory") % {"size": f"{entry.shared_bytes:,}"}
    found = [static] if entry.shared_bytes else []
    sizes, is_own = _launched_sizes(binary, entry, records)
    if any(sizes):
        least, most = f"{min(sizes):,}", f"{max(sizes):,}"
        text = gettext("%(most)s B dynamic shared memory")
        if least != most and is_own:
            text = gettext("%(least)s to %(most)s B dynamic shared memory")
        elif least != most:
            text = gettext("%(least)s to %(most)s B dynamic shared memory among its versions")
        found.append(text % {"least": least, "most": most})
    elif not sizes and _takes_dynamic(binary, entry):
        found.append(gettext("dynamic shared memory set at launch"))
    elif not found and (sizes or binary.ptx):
        found.append(gettext("no shared memory"))
    return found


def _launched_sizes(
    binary: Binary, entry: Entry, records: Iterable[Record]
) -> tuple[set[int], bool]:
    """Return the dynamic shared memory of the launches that may be this code's, and if all are.

    A launch names its function but not its specialisation, unless an autotuner chose that.
    """
    sizes: set[int] = set()
    is_own = sum(other.name == entry.name for other in binary.entries) == 1
    for record in records if binary.ran else ():
        ran = [k.variant for k in record.code if k.ran and k.kernel == binary.kernel]
        targets = {k.target for k in record.code if k.ran and k.kernel == binary.kernel}
        if binary.variant not in ran or binary.target not in targets:
            continue
        for launch in record.launches:
            named = launch.symbol == entry.symbol or launch.entry in (entry.name, entry.symbol)
            if launch.kernel == binary.kernel and named and _fits(launch, binary.variant):
                sizes.add(launch.shared)
                twins = (v for v in ran if v.partition(",")[0] == binary.variant.partition(",")[0])
                is_own &= sum(_fits(launch, variant) for variant in twins) == 1
    return sizes, is_own


def _fits(launch: Launch, variant: str) -> bool:
    """Whether a variant's label agrees with all that an autotuner chose for a launch."""
    # A second variant with the same label ends in its number.
    parts = _PART.findall(re.sub(r" \(\d+\)\Z", "", variant))
    stated = dict(part.strip().partition("=")[::2] for part in parts)
    return all(stated.get(name, value) == value for name, value in launch.tuned.items())


def _takes_dynamic(binary: Binary, entry: Entry) -> bool:
    """Whether an entry function, or one that it may call, names a shared array of no length."""
    module = read(binary.ptx)
    arrays = {d.name for d in module.top.declarations if d.space == "shared" and not d.size}
    reached = (f for f in module.functions.values() if f.symbol == entry.symbol or not f.is_entry)
    bodies = (module.text[function.inside] for function in reached)
    return bool(arrays) and any(arrays.intersection(NAME.findall(body)) for body in bodies)
