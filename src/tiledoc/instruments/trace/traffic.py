"""What one warp's request costs: sectors of global memory, or wavefronts of shared memory.

This is the one model of banks, which traces and banks figures share. Its rules are those by which
Nsight Compute counts on an H100, and tests hold it to thousands of measured requests.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from tiledoc.instruments.trace.section import Request, Site
from tiledoc.model.arch import LANES

SECTOR, BANKS, WORD = 32, 32, 4
#: The most that one wavefront carries: a word from each bank.
WAVEFRONT = BANKS * WORD
UNITS = {"global": "sector", "shared": "wavefront"}

Addresses = Sequence[int | None]


class Cost(NamedTuple):
    actual: int
    #: What the same number of bytes would cost if they were consecutive.
    ideal: int
    #: This is false if Nsight Compute is known to count some requests of this kind differently.
    exact: bool = True


def cost(site: Site, request: Request) -> Cost:
    taken = [address for address in request.addresses if address is not None]
    if request.space == "global":
        actual = len({address // SECTOR for address in taken})
        return Cost(actual, min(actual, -(-len(taken) * site.width // SECTOR)))
    actual = sum(ways for _, ways in phases(site, request.addresses))
    ideal = min(actual, -(-len(taken) * site.width // WAVEFRONT))
    return Cost(actual, ideal, not _is_estimate(site, request.addresses))


def phases(site: Site, addresses: Addresses) -> list[tuple[range, int]]:
    """The lanes that shared memory serves together, and the wavefronts that each group takes.

    A group has as many lanes as fill one wavefront: 16 for 8 bytes each, and 8 for 16 bytes.
    """
    size = min(LANES, WAVEFRONT // site.width)
    groups = []
    for first in range(0, LANES, 2 * size):
        both = range(first, min(first + 2 * size, LANES))
        lanes = addresses[both.start : both.stop]
        # A load serves two groups at once if its lanes read in pairs and no banks conflict.
        if site.operation == "load" and _in_pairs(lanes) and _ways(site, lanes) == 1:
            groups.append(both)
        else:
            groups += [both[:size], both[size:]]
    found = ((group, _ways(site, addresses[group.start : group.stop])) for group in groups)
    return [(group, ways) for group, ways in found if ways]


def shares_words(site: Site) -> bool:
    """Whether lanes that name the same word are served in the same wavefront."""
    return site.operation not in ("atomic", "copy in")


def _is_estimate(site: Site, addresses: Addresses) -> bool:
    # A cp.async takes more where its source is scattered, and an atomic may become a loop.
    if site.operation in ("copy in", "atomic"):
        return True
    if (site.operation, site.width) != ("load", 16) or None not in addresses:
        return False
    # With idle lanes, Nsight Compute joins groups by a rule that we do not know. Its count can then
    # be one more or less than ours, but only where groups could be joined without a conflict.
    taken = [address for address in addresses if address is not None]
    halves = addresses[:16], addresses[16:]
    return len(set(taken)) == 1 < len(taken) or any(
        _ways(site, half) == _ways(site, half[:8]) == _ways(site, half[8:]) == 1 for half in halves
    )


def _ways(site: Site, addresses: Addresses) -> int:
    """Return the largest number of words that these lanes want from one bank.

    Every access is aligned to its width.
    """
    words = [address // WORD for address in addresses if address is not None]
    banks = Counter(word % BANKS for word in (set(words) if shares_words(site) else words))
    return max(banks.values(), default=0)


def _in_pairs(addresses: Addresses) -> bool:
    """Whether lanes read in pairs, sharing an address with the next lane or the one after that."""
    return any(
        all(
            address is None or addresses[lane ^ step] in (None, address)
            for lane, address in enumerate(addresses)
        )
        for step in (1, 2)
    )
