"""References to recorded numbers, such as ``gemm.flops[ours]``, and the text for each."""

from __future__ import annotations

import re
from collections.abc import Mapping
from itertools import combinations
from typing import NamedTuple, TypeVar

from tiledoc.instruments.profile import PROFILER, counters
from tiledoc.model import units
from tiledoc.model.diagnostics import InputError, suggest
from tiledoc.model.record import Bench, Record
from tiledoc.model.source import check_name
from tiledoc.project.results import WARNING_STATES, Status, choose_records

T = TypeVar("T")
QUANTITIES = ("flops", "bytes", "time", "ratio", "error", "emitted", "device")
_KNOWN = (*QUANTITIES, *counters.QUOTABLE)
_TERM = re.compile(r"([^.@\s]+) ?(?:@ ?(\w+) ?)?\. ?(\w+) ?(?:\[(.*)\])?")
#: This matches a slash between two terms, but not one inside a label.
_SLASH = re.compile(rf" ?/ ?(?=[\w-]+(?:@\w+)?\.(?:{'|'.join(_KNOWN)})\b)", re.IGNORECASE)
_MIXED = re.compile(r" ?, ?mixed$", re.IGNORECASE)


class Term(NamedTuple):
    run: str
    #: If this is empty, the newest architecture that has a current record is used.
    arch: str
    quantity: str
    #: This may be empty if the run has only one label to choose from.
    label: str
    #: Whether the author means to compare timings that were made by different methods.
    mixed: bool = False


class Reading(NamedTuple):
    text: str
    #: The GPU that it was measured on. This is empty if its run launched nothing.
    device: str
    #: For a timing, this says how it was made, as in ``burst, cold L2``.
    method: str = ""


def parse(text: str) -> tuple[Term, ...]:
    """Parse a reference into one term, or into the two terms of a quotient."""
    text, mixed = _MIXED.subn("", " ".join(text.split()))
    terms = tuple(_term(part)._replace(mixed=bool(mixed)) for part in _SLASH.split(text))
    if len(terms) > 2:
        raise InputError(f"a quotient has two terms, not {len(terms)}")
    if terms[0].quantity != terms[-1].quantity:
        raise InputError(
            f"cannot divide {terms[0].quantity} by {terms[1].quantity}; use one on both sides"
        )
    if len(terms) == 2 and terms[0].quantity == "device":
        raise InputError("a device is not a number, so it cannot be divided")
    return terms


def _term(text: str) -> Term:
    if not (match := _TERM.fullmatch(text)):
        raise InputError(f'expected RUN.QUANTITY[LABEL], such as copy.time[ours], not "{text}"')
    quantity, label = match[3].lower(), (match[4] or "").strip()
    if quantity not in _KNOWN:
        advice = suggest(quantity, _KNOWN) or f"; use one of {', '.join(QUANTITIES)}, or a counter"
        raise InputError(f'"{match[3]}" is not a quantity{advice}')
    if quantity == "device" and label:
        raise InputError(f"a run has one device; leave out [{label}]")
    return Term(check_name(match[1]), (match[2] or "").lower(), quantity, label)


def read(terms: tuple[Term, ...], statuses: Mapping[str, Status]) -> Reading | None:
    """Look up a value.

    Return None if a run is stale, missing or failed, which has its own warning.
    """
    records = list(filter(None, choose_records([(_status(t, statuses), t.arch) for t in terms])))
    if len(records) < len(terms) or any(map(_awaits_profile, terms, records)):
        return None
    devices = list(dict.fromkeys(record.device.name for record in records))
    if len(devices) > 1 and not all(term.arch for term in terms):
        raise InputError(
            f"the two runs were recorded on {' and '.join(devices)}; record both on one GPU, or "
            "give each its architecture, as in RUN@sm_90"
        )
    values = [_value(term, record) for term, record in zip(terms, records, strict=True)]
    method = _method(terms, records)
    if len(terms) == 1:
        return Reading(values[0][1], devices[0] if records[0].used_gpu else "", method)
    if not values[1][0]:
        raise InputError("cannot divide by a recorded value of 0")
    return Reading(units.times(values[0][0] / values[1][0]), " and ".join(devices), method)


def _awaits_profile(term: Term, record: Record) -> bool:
    """Whether the term needs a profile that its run asks for, and has warned that it lacks."""
    profile = PROFILER.of(record)
    return term.quantity in counters.QUOTABLE and bool(profile and profile.problem)


def _status(term: Term, statuses: Mapping[str, Status]) -> Status:
    """Return the run's status. Raise if it has no record to quote and no warning that says why."""
    if term.run not in statuses:
        raise InputError(f'no run is named "{term.run}"{suggest(term.run, statuses)}')
    status = statuses[term.run]
    if status.state in WARNING_STATES or any(choose_records([(status, term.arch)])):
        return status
    if status.trusted:
        have = ", ".join(record.device.arch for record in status.trusted)
        raise InputError(f"run {term.run} has no current record for {term.arch}, only for {have}")
    why = "fails on purpose" if status.state == "expected" else "was not run"
    raise InputError(f"run {term.run} {why}, so it has no measurement to quote")


def _pick(term: Term, what: str, named: Mapping[str, T]) -> T:
    if term.label in named:
        return named[term.label]
    wanted = term.label.casefold()
    alike = [name for name in named if wanted in ("", " ".join(name.casefold().split()))]
    if len(alike) == 1:
        return named[alike[0]]
    have = ", ".join(f'"{name}"' for name in list(named)[:12]) or "none"
    if not term.label:
        raise InputError(f"name the {what} of run {term.run} in brackets; it has {have}")
    advice = suggest(term.label, named) or f"; it has {have}"
    raise InputError(f'run {term.run} has no {what} "{term.label}"{advice}')


def _value(term: Term, record: Record) -> tuple[float, str]:
    """Return a term's value as a number, for use in a quotient, and as text to show."""
    if term.quantity == "device":
        return 1, record.device.name
    if term.quantity == "error":
        # The largest error sorts last, so it is the one that is kept for its label.
        measured = (check for check in record.checks if check.measured)
        ranked = sorted(measured, key=lambda check: check.max_error)
        errors = {check.label: check.max_error for check in ranked}
        error = max(errors.values()) if errors and not term.label else _pick(term, "check", errors)
        return error, units.error(error)
    if term.quantity == "emitted":
        values = _pick(term, "emitted array", record.emitted).values()
        if len(values) != 1:
            raise InputError(f"the array has {len(values)} values; emit the one to quote by itself")
        (value,) = values
        return value, f"{value:,}" if isinstance(value, int) else units.three_digits(value)
    if term.quantity in counters.QUOTABLE:
        if not (profile := PROFILER.of(record)):
            raise InputError(f"{term.quantity} is a counter, so run {term.run} needs :profile:")
        launches = _pick(term, "profile", profile.by_label())
        amount = counters.value(term.quantity, launches)
        return amount, counters.text(term.quantity, amount)
    return _timing(term, record)


def _method(terms: tuple[Term, ...], records: list[Record]) -> str:
    """Say how the timings behind a value were made. Raise if they cannot be compared."""
    if terms[0].quantity not in ("flops", "bytes", "time", "ratio"):
        return ""
    used: list[Bench] = []
    for term, record in zip(terms, records, strict=True):
        benches = {bench.label: bench for bench in record.benches}
        used.append(bench := _pick(term, "bench", benches))
        if term.quantity == "ratio" and bench.baseline:
            used.append(benches[bench.baseline])
    for one, other in combinations(used, 2):
        if not units.timed_alike(one, other) and not terms[0].mixed:
            raise InputError(
                f'cannot compare "{one.label}" ({one.method}) with "{other.label}" '
                f'({other.method}); time both in one way, or end with ", mixed" if that '
                "difference is what you mean to show"
            )
    return " over ".join(dict.fromkeys(bench.method for bench in used))


def _timing(term: Term, record: Record) -> tuple[float, str]:
    benches = {bench.label: bench for bench in record.benches}
    bench = _pick(term, "bench", benches)
    if term.quantity == "time":
        return bench.seconds, units.duration(bench.seconds)
    if term.quantity == "flops" and bench.flops:
        return bench.flops / bench.seconds, units.tflops(bench.flops, bench.seconds)
    if term.quantity == "bytes" and bench.bytes:
        return bench.bytes / bench.seconds, units.bandwidth(bench.bytes, bench.seconds)
    if term.quantity == "ratio" and bench.baseline in benches:
        ratio = benches[bench.baseline].seconds / bench.seconds
        return ratio, units.times(ratio)
    needed = "baseline" if term.quantity == "ratio" else term.quantity
    raise InputError(f'bench "{bench.label}" has no {term.quantity}; pass {needed}= to bench')
