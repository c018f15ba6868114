"""Decides what becomes of a stored record when the same inputs have been executed again."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from tiledoc import instruments, outputs
from tiledoc.model.record import Record


def overrules(old: Record, new: Record) -> bool:
    """Whether the old record holds a failure that the new execution did not look for.

    For example, the sanitizer finds races that an execution without it passes.
    """
    finder = old.failure.instrument if old.failure else ""
    looked = [instrument.name for instrument, _ in instruments.found(new)]
    return bool(finder) and finder not in looked and not (new.failure and new.failure.instrument)


def repeats(old: Record, new: Record) -> bool:
    """Whether a page would say the same of both, but for the noise of timings."""
    # The same toolchain makes the same code.
    apart: dict[str, Any] = dict.fromkeys(o.key for o in outputs.every() if not o.stored)
    apart["layout"] = None  # It follows from the inputs.
    return (
        replace(old, code=[], sections={}, **apart) == replace(new, code=[], sections={}, **apart)
        and all(output.repeats(old, new) for output in outputs.every())
        and not any(each.adds(each.of(new), each.of(old)) for each in instruments.every())
    )


def inheriting(new: Record, old: Record) -> Record:
    """Return the new record, with what instruments found for the old one where that still holds."""
    ours, theirs = ([kept for kept in each.code if kept.ran] for each in (new, old))
    merged = {
        each.key: each.merged(each.of(new), each.of(old), same_code=ours == theirs)
        for each in instruments.every()
    }
    return replace(new, sections=new.sections | merged)
