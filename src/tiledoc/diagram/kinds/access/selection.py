"""Finds the traced requests that a view asks for."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from tiledoc.diagram.kinds.access.spec import MAX_VIEWS, View
from tiledoc.diagram.kinds.dataflow.spec import selector_keys
from tiledoc.instruments.trace.section import OFFSET_BITS, Operation, Request, Site, Trace, Traced
from tiledoc.listings.finder import Finder
from tiledoc.model.choice import match_label
from tiledoc.model.diagnostics import InputError, suggest
from tiledoc.model.phrases import joined
from tiledoc.project.results import Results

#: What ``operation:`` calls each kind of access.
_PLAIN: dict[Operation | None, str] = {
    "matrix load": "load", "copy out": "load", "matrix store": "store", "copy in": "store",
}  # fmt: skip


class Access(NamedTuple):
    """The requests that one line makes with one kind of instruction, on one array."""

    line: int
    #: The first of its sites. An unrolled loop has several, which are alike.
    site: Site
    requests: list[Request]
    #: The requests that it made, but that the trace has no room for.
    dropped: int


class Selection(NamedTuple):
    launch: Traced
    accesses: list[Access]
    #: The mnemonics on these lines that cannot be traced by lane.
    refused: list[str]


def select(view: View, trace: Trace, results: Results, *, several: bool) -> list[Selection]:
    """Find the launches with the view's accesses. Without ``several``, there must be just one."""
    labels = list(dict.fromkeys(launch.label for launch in trace.launches))
    label = match_label(view.launch, labels) if view.launch else ""
    if label is None:
        advice = suggest(view.launch, labels) or f"; it traced {joined(labels)}"
        raise InputError(f'launch: run {view.run} traced no launch "{view.launch}"{advice}')
    found, errors = [], []
    for launch in (each for each in trace.launches if label in ("", each.label)):
        try:
            found.append(_select(view, launch, results))
        except InputError as error:
            errors.append(error)
    if not found:
        raise errors[0]
    if len(found) > (MAX_VIEWS if several else 1) and not label:
        names = joined(f'"{each.launch.label}"' for each in found)
        raise InputError(f'these lines ran in {names}; choose with "launch" or "compare"')
    return found if several and not label else found[:1]


def _select(view: View, launch: Traced, results: Results) -> Selection:
    finder = Finder(results.kernels[launch.kernel])
    chosen = {line for each in view.lines for line in finder.select(**selector_keys(each))}
    sites, requests = launch.contents()
    lines = {
        number: next(line for line in site.lines if line in chosen)
        for number, site in enumerate(sites)
        if chosen.intersection(site.lines)
    }
    refused = list(dict.fromkeys(sites[n].mnemonic for n in lines if not sites[n].operation))
    made = [request for request in requests if request.site in lines]
    accesses = list(_accesses(view, sites, lines, made))
    if accesses:
        return Selection(launch, accesses, refused)
    place = f"{finder.describe(min(chosen))} in {launch.entry}"
    if refused:
        raise InputError(
            f"lines: {place} reaches memory with {joined(refused)}, which cannot be traced by lane"
        )
    if made:
        kinds = joined(f"{each.space} {_plain(sites[each.site])}s" for each in made)
        wanted = f"{view.space or ''} {view.operation or 'access'}".strip()
        raise InputError(f"lines: {place} makes no {wanted}, only {kinds}")
    if lines:
        raise InputError(f"lines: the traced block never executed {place}; see :trace-block:")
    raise InputError(f"lines: {place} has no global or shared access in the PTX")


def _plain(site: Site) -> str:
    return _PLAIN.get(site.operation) or str(site.operation)


def _accesses(
    view: View, sites: list[Site], lines: dict[int, int], requests: list[Request]
) -> Iterator[Access]:
    groups: dict[tuple[object, ...], list[Request]] = defaultdict(list)
    for request in requests:
        site = sites[request.site]
        if view.space in (None, request.space) and view.operation in (None, _plain(site)):
            region = min(a for a in request.addresses if a is not None) >> OFFSET_BITS
            groups[lines[request.site], site.lines, site.mnemonic, request.space, region].append(
                request
            )
    for own in sorted(groups.values(), key=lambda own: (lines[own[0].site], own[0].site)):
        dropped = sum(sites[number].dropped for number in {request.site for request in own})
        yield Access(lines[own[0].site], sites[own[0].site], own, dropped)
