"""Turns what each register held into the arrays that a layout figure draws."""

import numpy as np

from tiledoc.gpu import check, emit


def emit_owners(name, held, shape, axes=("lane", "reg", "half")):
    """``held[lane, reg, half]`` is an element's row-major index. Emits ``NAME_lane`` and so on."""
    everything = np.arange(np.prod(shape))
    found = np.sort(held, axis=None).astype(everything.dtype)
    check(found, everything, label=f"{name}: one owner for each element")
    owners = np.unravel_index(np.argsort(held, axis=None), held.shape)
    for axis, owner in zip(axes, owners, strict=True):
        emit(f"{name}_{axis}", owner.reshape(shape).astype("uint8"))


def _number(keys):
    """Numbers the distinct keys in the order in which they first appear."""
    numbers = {}
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys.tolist()])


def emit_product(name, lands, m, n, k):
    """``lands[a, b]`` is the slot of D that received A's slot times B's slot, or -1."""
    meets = lands >= 0
    # Slots share a row or a column when they reach the same slots of D, and a K index when they
    # meet the same slots of the other operand. The first such slot stands for the whole set.
    reached = np.where(meets, lands, m * n)
    row, column = _number(reached.min(axis=1)), _number(reached.min(axis=0))
    k_of_b = _number(meets.argmax(axis=0))
    k_of_a = k_of_b[meets.argmax(axis=1)]
    same_k = k_of_a[:, None] == k_of_b
    check(meets.astype(int), same_k.astype(int), label=f"{name}: slots meet when their K agrees")

    target = (row[:, None] * n + column)[meets]
    d = np.zeros(m * n, int)
    d[lands[meets]] = target
    check(d[lands[meets]], target, label=f"{name}: a slot of D has one row and one column")

    axes = ("reg", "lane", "half")
    emit_owners(f"{name}_a", (row * k + k_of_a).reshape(-1, 32, 2), (m, k), axes)
    emit_owners(f"{name}_b", (k_of_b * n + column).reshape(-1, 32, 2), (k, n), axes)
    emit_owners(f"{name}_d", d.reshape(-1, 32), (m, n), axes[:2])
