"""References to recorded numbers, such as ``gemm.flops[ours]``, and the text for each."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import NamedTuple, TypeVar

from tiledoc.instruments.profile import PROFILER, counters
from tiledoc.model import units
from tiledoc.model.diagnostics import InputError, suggest
from tiledoc.model.record import Bench, Record
from tiledoc.model.variants import CHOICE, check_reference, no_such_run
from tiledoc.project.results import WARNING_STATES, Status, choose_records

T = TypeVar("T")
QUANTITIES = ("flops", "bytes", "time", "ratio", "error", "emitted", "device")
_TIMINGS = ("flops", "bytes", "time", "ratio")
_KNOWN = (*QUANTITIES, *counters.QUOTABLE)
_TERM = re.compile(rf"([^.@\s(]+{CHOICE}) ?(?:@ ?(\w+) ?)?\. ?(\w+) ?(?:\[(.*)\])?")
#: This matches a slash between two terms, but not one inside a label.
_SLASH = re.compile(rf" ?/ ?(?=[\w-]+{CHOICE}(?:@\w+)?\.(?:{'|'.join(_KNOWN)})\b)", re.IGNORECASE)
_MIXED = re.compile(r" ?, ?mixed$", re.IGNORECASE)
_ELEMENT = re.compile(r"(.*?) ?\[( ?\d{1,9} ?(?:, ?\d{1,9} ?)*)\]")


class Term(NamedTuple):
    run: str
    #: If this is empty, the newest architecture that has a current record is used.
    arch: str
    quantity: str
    #: This may be empty if the run has only one label to choose from.
    label: str
    #: Whether the author means to compare timings that were made by different methods.
    mixed: bool = False


class Value(NamedTuple):
    """A recorded number, in seconds, bytes or flops, or in percent for a counter that is one."""

    amount: float
    text: str
    #: The range that the quartiles of its timings allow. Other values are exact.
    spread: tuple[float, float] | None = None


class Found(NamedTuple):
    """Values that may be compared with each other."""

    values: list[Value]
    #: The record of each value.
    records: list[Record]
    method: str

    @property
    def device(self) -> str:
        return " and ".join(dict.fromkeys(record.device.name for record in self.records))


class Reading(NamedTuple):
    text: str
    #: The GPU that it was measured on. This is empty if its run launched nothing.
    device: str
    #: For a timing, this says how it was made, as in ``burst, cold L2``.
    method: str = ""


def parse(text: str) -> tuple[Term, ...]:
    """Parse a reference into one term, or into the two terms of a quotient."""
    text, mixed = without_mixed(text)
    terms = tuple(parse_term(part, mixed=mixed) for part in _SLASH.split(text))
    if len(terms) > 2:
        raise InputError(f"a quotient has two terms, not {len(terms)}")
    if terms[0].quantity != terms[-1].quantity:
        raise InputError(
            f"cannot divide {terms[0].quantity} by {terms[1].quantity}; use one on both sides"
        )
    if len(terms) == 2 and terms[0].quantity == "device":
        raise InputError("a device is not a number, so it cannot be divided")
    return terms


def without_mixed(text: str) -> tuple[str, bool]:
    """Put the text on one line, and say whether it had the ending ``, mixed``, which is removed."""
    text, count = _MIXED.subn("", " ".join(text.split()))
    return text, bool(count)


def parse_term(text: str, *, mixed: bool) -> Term:
    if not (match := _TERM.fullmatch(text)):
        raise InputError(f'expected RUN.QUANTITY[LABEL], such as copy.time[ours], not "{text}"')
    quantity, label = match[3].lower(), (match[4] or "").strip()
    if quantity not in _KNOWN:
        advice = suggest(quantity, _KNOWN) or f"; use one of {', '.join(QUANTITIES)}, or a counter"
        raise InputError(f'"{match[3]}" is not a quantity{advice}')
    if quantity == "device" and label:
        raise InputError(f"a run has one device; leave out [{label}]")
    return Term(check_reference(match[1]), (match[2] or "").lower(), quantity, label, mixed)


def read(terms: Sequence[Term], statuses: Mapping[str, Status]) -> Reading | None:
    """Give the text of one term, or of the quotient of two. Return None as `look_up` does."""
    if not (found := look_up(terms, statuses)):
        return None
    first, last = found.values[0], found.values[-1]
    if len(terms) == 1:
        return Reading(first.text, found.device if found.records[0].used_gpu else "", found.method)
    if not last.amount:
        raise InputError("cannot divide by a recorded value of 0")
    return Reading(units.times(first.amount / last.amount), found.device, found.method)


def look_up(terms: Sequence[Term], statuses: Mapping[str, Status], arch: str = "") -> Found | None:
    """Look up values that are used together. ``arch`` serves the terms that name none.

    Return None if a run is stale, missing or failed, which has its own warning.
    """
    wanted = [(_status(term, statuses), term.arch or arch) for term in terms]
    records = list(filter(None, choose_records(wanted)))
    if len(records) < len(terms) or any(map(_awaits_profile, terms, records)):
        return None
    devices = list(dict.fromkeys(record.device.name for record in records))
    if len(devices) > 1 and not all(term.arch for term in terms):
        raise InputError(
            f"the runs were recorded on {' and '.join(devices)}; record them on one GPU, or "
            "give each its architecture, as in RUN@sm_90"
        )
    return Found(list(map(_value, terms, records)), records, _method(terms, records))


def _awaits_profile(term: Term, record: Record) -> bool:
    """Whether the term needs a profile that its run asks for, and has warned that it lacks."""
    profile = PROFILER.of(record)
    return term.quantity in counters.QUOTABLE and bool(profile and profile.problem)


def _status(term: Term, statuses: Mapping[str, Status]) -> Status:
    """Return the run's status. Raise if it has no record to quote and no warning that says why."""
    if term.run not in statuses:
        raise InputError(no_such_run(term.run, statuses))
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


def _value(term: Term, record: Record) -> Value:
    if term.quantity == "device":
        return Value(1, record.device.name)
    if term.quantity == "error":
        # The largest error sorts last, so it is the one that is kept for its label.
        measured = (check for check in record.checks if check.measured)
        ranked = sorted(measured, key=lambda check: check.max_error)
        errors = {check.label: check.max_error for check in ranked}
        error = max(errors.values()) if errors and not term.label else _pick(term, "check", errors)
        return Value(error, units.error(error))
    if term.quantity == "emitted":
        value = _emitted(term, record)
        return Value(value, units.number(value))
    if term.quantity in counters.QUOTABLE:
        if not (profile := PROFILER.of(record)):
            raise InputError(f"{term.quantity} is a counter, so run {term.run} needs :profile:")
        launches = _pick(term, "profile", profile.by_label())
        amount = counters.value(term.quantity, launches)
        return Value(amount, counters.text(term.quantity, amount))
    return _timing(term, record)


def _emitted(term: Term, record: Record) -> float:
    """Return the one value of an array, or the element that a label such as ``x[0, 2]`` names."""
    element = None if term.label in record.emitted else _ELEMENT.fullmatch(term.label)
    name = element[1] if element else term.label
    array = _pick(term._replace(label=name), "emitted array", record.emitted)
    values = array.values()
    if not element:
        if len(values) != 1:
            example = f"emitted[{name}[{', '.join('0' * len(array.shape))}]]"
            raise InputError(f"the array has {len(values)} values; name one, as in {example}")
        return values[0]
    index, position = [int(part) for part in element[2].split(",")], 0
    if len(index) != len(array.shape) or any(map(int.__ge__, index, array.shape)):
        raise InputError(f"the array has the shape {array.shape}, and so no element {index}")
    for along, size in zip(index, array.shape, strict=True):
        position = position * size + along
    return values[position]


def _method(terms: Sequence[Term], records: list[Record]) -> str:
    """Say how the timings behind some values were made. Raise if they cannot be compared."""
    used: list[Bench] = []
    for term, record in zip(terms, records, strict=True):
        if term.quantity in _TIMINGS:
            benches = {bench.label: bench for bench in record.benches}
            used.append(bench := _pick(term, "bench", benches))
            if term.quantity == "ratio" and bench.baseline:
                used.append(benches[bench.baseline])
    pairs = (pair for pair in combinations(used, 2) if not units.timed_alike(*pair))
    unlike = [[f'"{bench.label}" ({bench.method})' for bench in pair] for pair in pairs]
    if {"time", "duration"} <= {term.quantity for term in terms}:
        unlike.append(["a bench's time", "a profile's duration"])
    if unlike and not terms[0].mixed:
        raise InputError(
            f"cannot compare {' with '.join(unlike[0])}; time both in one way, or end with "
            '", mixed" if that difference is what you mean to show'
        )
    return " over ".join(dict.fromkeys(bench.method for bench in used))


def _timing(term: Term, record: Record) -> Value:
    benches = {bench.label: bench for bench in record.benches}
    bench = _pick(term, "bench", benches)
    seconds, (fast, slow) = bench.seconds, bench.spread
    if term.quantity == "time":
        return Value(seconds, units.duration(seconds), (fast, slow))
    if term.quantity == "ratio" and bench.baseline in benches:
        rival = benches[bench.baseline]
        ratio = rival.seconds / seconds
        return Value(ratio, units.times(ratio), (rival.spread[0] / slow, rival.spread[1] / fast))
    rates = {"flops": (bench.flops, units.tflops), "bytes": (bench.bytes, units.bandwidth)}
    work, text = rates.get(term.quantity, (None, units.tflops))
    if work:
        return Value(work / seconds, text(work, seconds), (work / slow, work / fast))
    needed = "baseline" if term.quantity == "ratio" else term.quantity
    raise InputError(f'bench "{bench.label}" has no {term.quantity}; pass {needed}= to bench')
