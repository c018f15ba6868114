"""Lays a derived diagram's steps and operands out as the rows of a spec."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby, takewhile
from typing import Any

from tiledoc.diagram.kinds.dataflow.derive.operands import Effects, Item
from tiledoc.diagram.kinds.dataflow.derive.steps import common
from tiledoc.diagram.kinds.dataflow.spec import MAX_LOOP_DEPTH, MAX_OPERANDS, SPACES

#: More steps than this do not fit side by side on a phone.
_MOST_PARALLEL = 3
_EARLY = 3
#: The keys of a ``loop`` or a ``role``, after something that tells it from others of that title.
Frame = tuple[object, tuple[tuple[str, str], ...]]


@dataclass(eq=False)
class Card:
    """A step as it is drawn."""

    #: Its keys in a spec, apart from those that name operands.
    keys: dict[str, Any]
    effects: Effects
    frames: tuple[Frame, ...]
    #: Steps of one sort may stand side by side. Those of the sort "" never do.
    sort: str
    #: Whether its results are small, so that they need no row.
    is_reduction: bool
    lines: list[int]

    @property
    def inputs(self) -> list[Item]:
        return [*self.effects.reads, *self.effects.indexes]


def lay_out(cards: Sequence[Card]) -> list[dict[str, Any]]:
    _drop_needless_frames(cards)
    _tell_values_apart(cards)
    rows = _side_by_side(cards)
    made = _made(cards)
    gaps = _place(rows, made)
    drawn: list[tuple[tuple[Frame, ...], dict[str, Any]]] = []
    for index, items in enumerate(gaps):
        frames = common(*(row[0].frames for row in rows[max(index - 1, 0) : index + 1]))
        drawn += ((frames if 0 < index < len(rows) else (), row) for row in _memories(items))
        for row in rows[index : index + 1]:
            steps = [_step(card, made) for card in row]
            drawn.append((row[0].frames, {"parallel": steps} if steps[1:] else steps[0]))
    return list(_nested(drawn, 0))


def _drop_needless_frames(cards: Sequence[Card]) -> None:
    """A loop is drawn if it holds several rows of steps, and not just the rows of another loop."""
    members: dict[Frame, list[Card]] = {}
    for card in cards:
        for frame in card.frames:
            members.setdefault(frame, []).append(card)
    for card in cards:
        roles = [frame for frame in card.frames if frame[1][0][0] == "role"]
        loops: dict[int, Frame] = {}
        for frame in card.frames[len(roles) :]:
            if len(members[frame]) > 1 and not _are_parallel(members[frame]):
                loops.setdefault(len(members[frame]), frame)
        card.frames = (*roles, *list(loops.values())[:MAX_LOOP_DEPTH])


def _tell_values_apart(cards: Sequence[Card]) -> None:
    """A name means the nearest operand above, so no later value may hide one still in use."""
    current: dict[str, Item] = {}
    for index, card in enumerate(cards):
        for item in (item for item in card.effects.writes if item.space == "registers"):
            while (old := current.get(item.name)) and any(
                old in later.inputs and item not in later.inputs for later in cards[index + 1 :]
            ):
                item.name += "'"
            current[item.name] = item
    # A value from a loop's last turn lies below its reader, where the name may mean another one.
    above: list[Item] = []
    for card in cards:
        names = {item.name for item in above}
        for items in (card.effects.reads, card.effects.indexes):
            items[:] = [
                i for i in items if i.space != "registers" or i in above or i.name not in names
            ]
        above += card.effects.writes


def _are_parallel(cards: Sequence[Card]) -> bool:
    written = [item for card in cards for item in card.effects.writes]
    is_apart = len({item.name for item in written}) == len(written) <= MAX_OPERANDS
    is_apart = is_apart and not any(item in card.inputs for card in cards for item in written)
    return is_apart and bool(cards[0].sort) and all(card.sort == cards[0].sort for card in cards)


def _side_by_side(cards: Sequence[Card]) -> list[list[Card]]:
    rows: list[list[Card]] = []
    for card in cards:
        has_room = rows and rows[-1][0].frames == card.frames and len(rows[-1]) < _MOST_PARALLEL
        if has_room and _are_parallel([*rows[-1], card]):
            rows[-1].append(card)
        else:
            rows.append([card])
    return rows


def _made(cards: Sequence[Card]) -> set[Item]:
    """Return the values that get no row. Only later steps can read one, and no row has its name."""
    small = {
        item
        for index, card in enumerate(cards)
        for item in card.effects.writes
        if card.is_reduction and item.space == "registers"
        if not any(item in earlier.inputs for earlier in cards[:index])
    }
    names = {item.name for card in cards for item in card.effects.writes if item not in small}
    return {item for item in small if item.name not in names}


def _place(rows: Sequence[Sequence[Card]], made: set[Item]) -> list[list[Item]]:
    """Return the operands above each row of steps, and then those below the last."""
    gaps: list[list[Item]] = [[] for _ in range(len(rows) + 1)]
    written = {item for row in rows for card in row for item in card.effects.writes}
    seen: set[Item] = set()
    #: What has been written but has no row yet, with the gap below its last writer.
    pending: dict[Item, int] = {}

    def flush(spaces: Iterable[str]) -> None:
        for space in dict.fromkeys(spaces):
            items = [item for item in pending if item.space == space]
            gaps[max(map(pending.pop, items))] += items

    for index, row in enumerate(rows):
        needed = [item for card in row for item in (*card.inputs, *card.effects.guards)]
        flush(item.space for item in needed if item in pending)
        for item in dict.fromkeys(needed):
            if item not in seen and (item not in written or item.space == "global"):
                # An input stands above the outermost loop or role that reads it.
                frames = row[0].frames[:1]
                within = takewhile(lambda r: frames and r[0].frames[:1] == frames, rows[index::-1])  # noqa: B023
                gaps[index - max(len(list(within)) - 1, 0)].append(item)
                seen.add(item)
        for item in (item for card in row for item in card.effects.writes if item not in made):
            if any(other.name == item.name and other is not item for other in pending):
                flush(["registers"])
            pending[item] = index + 1
            seen.add(item)
    # A result that is stored well before the end needs no wire to the last row.
    for item in [item for item, gap in pending.items() if gap < len(rows) - 1]:
        gaps[pending.pop(item)].append(item)
    flush([item.space for item in pending])
    # A few inputs that are needed early all go in the first row, as in a formula.
    early = (item for gap in gaps[:_EARLY] for item in gap)
    inputs = [item for item in early if item not in written and item.space == "global"]
    if len(inputs) <= _MOST_PARALLEL:
        gaps = [[item for item in gap if item not in inputs] for gap in gaps]
        gaps[0] += inputs
    return gaps


def _memories(items: Sequence[Item]) -> Iterator[dict[str, Any]]:
    for space in sorted(SPACES, key=lambda space: space == "global"):
        held = [{"name": item.name, **item.details} for item in items if item.space == space]
        for start in range(0, len(held), MAX_OPERANDS):
            yield {"memory": space, "holds": held[start : start + MAX_OPERANDS]}


def _step(card: Card, made: set[Item]) -> dict[str, Any]:
    effects = card.effects
    if "step" not in card.keys:
        return _with(card.keys, {"guards": _names(effects.guards)})
    stored = _names(item for item in effects.writes if item not in made)
    results = _names(item for item in effects.writes if item in made)
    named = {
        "from": _names(effects.reads) or ["none"],
        "index": _names(effects.indexes),
        "to": stored or ([] if results else ["none"]),
        "makes": results,
    }
    return _with(card.keys, named)


def _with(keys: Mapping[str, Any], named: Mapping[str, list[str]]) -> dict[str, Any]:
    """Put the operands after the title. A list of one is written as its item."""
    first, *rest = keys.items()
    pairs = (first, *named.items(), *rest)
    return {k: v[0] if isinstance(v, list) and len(v) == 1 else v for k, v in pairs if v}


def _names(items: Iterable[Item]) -> list[str]:
    return list(dict.fromkeys(item.name for item in items))


def _nested(
    rows: Iterable[tuple[tuple[Frame, ...], dict[str, Any]]], depth: int
) -> Iterator[dict[str, Any]]:
    for frame, inside in groupby(rows, lambda row: row[0][depth : depth + 1]):
        if frame:
            yield {**{k: v for k, v in frame[0][1] if v}, "flow": list(_nested(inside, depth + 1))}
        else:
            yield from (row for _, row in inside)
