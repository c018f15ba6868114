"""Walks over a directed graph, which a function gives by listing each node's neighbours."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import TypeVar

T = TypeVar("T")


def closure(start: Iterable[T], following: Callable[[T], Iterable[T] | None]) -> set[T]:
    """Return the items, and all that they lead to."""
    found = set(start)
    pending = list(found)
    while pending:
        for item in following(pending.pop()) or ():
            if item not in found:
                found.add(item)
                pending.append(item)
    return found


def ordered(first: T, following: Callable[[T], Sequence[T]]) -> list[T]:
    """Return the blocks that can be reached, in reverse postorder."""
    done, seen = [], {first}
    stack: list[tuple[T, Iterator[T]]] = [(first, iter(following(first)))]
    while stack:
        if block := next((b for b in stack[-1][1] if b not in seen), None):
            seen.add(block)
            stack.append((block, iter(following(block))))
        else:
            done.append(stack.pop()[0])
    return done[::-1]


def dominators(blocks: Sequence[T], before: Callable[[T], Sequence[T]]) -> dict[T, T]:
    """Find the nearest block that lies on every path to each, as Cooper, Harvey and Kennedy do."""
    rank = {block: index for index, block in enumerate(blocks)}
    parent = {blocks[0]: blocks[0]}
    while True:
        known = dict(parent)
        for block in blocks[1:]:
            common, *others = (earlier for earlier in before(block) if earlier in parent)
            for other in others:
                while common is not other:
                    if rank[common] > rank[other]:
                        common = parent[common]
                    else:
                        other = parent[other]
            parent[block] = common
        if parent == known:
            return parent


def frontiers(
    blocks: Sequence[T],
    dominator: Mapping[T, T],
    before: Callable[[T], Sequence[T]],
) -> dict[T, list[T]]:
    """For each block, find those at which paths through it first meet other paths."""
    found: dict[T, list[T]] = {block: [] for block in blocks}
    for block in blocks:
        for earlier in before(block):
            while earlier is not dominator[block]:
                found[earlier].append(block)
                earlier = dominator[earlier]
    return found
