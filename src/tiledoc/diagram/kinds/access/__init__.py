"""Access figures: the addresses that one warp gave to a line of a kernel, and what they cost."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from tiledoc.diagram.kinds import Drawing
from tiledoc.diagram.kinds.access import picture
from tiledoc.diagram.kinds.access.selection import Access, Selection, select
from tiledoc.diagram.kinds.access.spec import AccessSpec
from tiledoc.diagram.kinds.access.tiles import shared_tiles
from tiledoc.diagram.render.provenance import Provenance
from tiledoc.diagram.render.sizing import inner_width, lines
from tiledoc.instruments.interface import machine_code
from tiledoc.instruments.trace import TRACER, cross_check, traffic
from tiledoc.instruments.trace.section import OFFSET_BITS, Region, Request, Site, Trace
from tiledoc.model import units
from tiledoc.model.diagnostics import InputError, Location
from tiledoc.model.kernel import Kernel
from tiledoc.model.phrases import counted, joined
from tiledoc.model.record import Record
from tiledoc.project.results import Results

SPEC = AccessSpec
#: While the file is too large, it keeps only this many requests of each access in each warp.
_FEWER = (64, 16, 4, 1)
_SMALL_BYTES = 6000
_VERBS = {"store": "writes", "matrix store": "writes", "copy in": "writes", "atomic": "updates"}
_MEANINGS = {
    "sector": "Global memory is moved in aligned pieces of 32 bytes, called sectors.",
    "wavefront": "Shared memory serves a warp in turns, called wavefronts, of one word a bank.",
}
#: The least width of a view that stands beside another, as in access.css.
_VIEW_WIDTH = 290


class Shown(NamedTuple):
    """One access, in words."""

    access: Access
    name: str
    code: str
    unit: str
    #: Its cost divided by the ideal, over the whole trace.
    waste: float
    total: str
    #: The shared array that it touches, if its shape and its place are known.
    tile: Region | None


class Panel(NamedTuple):
    label: str
    regions: list[Region]
    accesses: list[Shown]
    #: The one that wastes most, which the figure opens on.
    first: int
    caveats: list[str]


def draw(spec: AccessSpec, results: Results) -> Drawing:
    provenance = Provenance(spec, results)
    panels = []
    for view, at in spec.views():
        record = provenance.traced(view.run or "", at)
        if not record or not (trace := TRACER.of(record)):
            continue
        try:
            selections = select(view, trace, results, several=not spec.compare)
        except InputError as error:
            raise InputError(str(error), at) from None
        for selection in selections:
            caveats = list(_caveats(selection, trace, record, results, provenance, at))
            label = view.label if view.label and len(selections) == 1 else ""
            kernel = results.kernels[selection.launch.kernel]
            tiles = shared_tiles(selection.launch, kernel, results.code_of(record))
            panels.append(_panel(label, selection, trace.block, caveats, kernel, tiles))
    if not panels:
        return provenance.nothing()

    firsts = [panel.accesses[panel.first].access.requests for panel in panels]
    warp = firsts[0][0].warp if spec.warp is None else spec.warp
    if all(request.warp != warp for request in firsts[0]):
        raise InputError(f"warp: the trace has no such access by warp {warp}", spec.at("warp"))
    openings = [
        _opening(panel, next((r for r in requests if r.warp == warp), requests[0]))
        for panel, requests in zip(panels, firsts, strict=True)
    ]
    drawn = {shown.unit for panel in panels for shown in panel.accesses}
    meanings = [meaning for unit, meaning in _MEANINGS.items() if unit in drawn]
    text = meanings + [
        f"{panel.label}: {shown.name} in {shown.code} {shown.total}"
        for panel in panels
        for shown in panel.accesses
    ]
    text += [caveat for panel in panels for caveat in panel.caveats]

    def height(width: int) -> float:
        across = max(1, min(len(panels), 2, (inner_width(width) + 16) // (_VIEW_WIDTH + 16)))
        if any(panel.accesses[panel.first].unit == "wavefront" for panel in panels):
            across = 1
        each = (inner_width(width) - 16 * (across - 1)) / across
        tall = [_height(*pair, each) for pair in zip(panels, openings, strict=True)]
        rows = [max(tall[start : start + across]) + 14 for start in range(0, len(tall), across)]
        if across == 2 and len(tall) == 3:
            rows = [max(tall[0], tall[1] + tall[2] + 14) + 14]
        above = 16 * lines(" ".join(meanings), inner_width(width)) + 8
        return above + sum(rows) + (170 if width < 560 else 100)

    context = {"panels": panels, "openings": openings, "meanings": meanings}
    context |= _stepping(panels, warp, None)
    evidence = provenance.statement(": the addresses. The costs are computed from them")
    table = [["Kernel", "Lane", "Touches", "Sector or wavefront"]]
    for panel, opening in zip(panels, openings, strict=True):
        word = "word " if opening["table"][0][1] == "Word" else ""
        table += [[panel.label, r[0], word + r[1], r[-1]] for r in opening["table"][1:]]
    leaner = _leaner(panels, warp, context)
    return provenance.drawing(context, text, height, table, evidence)._replace(leaner=leaner)


def _leaner(panels: Sequence[Panel], warp: int, last: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """Offer versions with fewer and fewer requests, while those are a large part of the file."""
    for most in _FEWER:
        if len(json.dumps(last["data"])) > _SMALL_BYTES:
            yield (last := _stepping(panels, warp, most))


def _caveats(
    selection: Selection,
    trace: Trace,
    record: Record,
    results: Results,
    provenance: Provenance,
    at: Location,
) -> Iterator[str]:
    launch, accesses, refused = selection
    code = results.code_of(record)
    own = {access.site.lines[0] for access in accesses}
    if not (sass := machine_code(launch, code)):
        yield "These are the PTX's accesses. The record has no SASS to tell if ptxas kept them."
    elif own & cross_check.changed_lines(launch.contents()[0], sass):
        yield "These are the PTX's accesses. ptxas merged or removed some, so the GPU makes others."
    for found in cross_check.disagreements(launch, trace, record, code):
        if found.line in own:
            yield f"Nsight Compute counted another cost for line {found.line}."
            if found.changed:  # The run itself warns of the others.
                provenance.warn(at, found.message)
    if dropped := sum(access.dropped for access in accesses):
        yield (
            f"The trace was cut after {counted(launch.repeats, 'request')} of each instruction in "
            f"each warp, which leaves out {dropped:,}."
        )
    if refused:
        yield f"Left out, because it cannot be traced by lane: {joined(f'`{m}`' for m in refused)}."


def _panel(
    label: str,
    selection: Selection,
    block: Sequence[int],
    caveats: list[str],
    kernel: Kernel,
    tiles: Mapping[Site, Region],
) -> Panel:
    launch, accesses, _ = selection
    source = kernel.source.lines
    index = ", ".join(
        map(str, block[: max(n + 1 for n in range(3) if not n or launch.grid[n] > 1)])
    )
    shown = []
    for access in accesses:
        site, space = access.site, access.requests[0].space
        costs = [traffic.cost(site, request) for request in access.requests]
        actual, ideal = sum(cost.actual for cost in costs), sum(cost.ideal for cost in costs)
        unit = traffic.UNITS[space]
        about = "" if all(cost.exact for cost in costs) else "an estimated "
        against = "the ideal" if actual == ideal else f"{units.times(actual / ideal)} the ideal"
        total = (
            f"In block ({index}), {len(costs):,} request{'s take' if costs[1:] else ' takes'} "
            f"{about}{actual:,} {unit}{'' if actual == 1 else 's'}, which is {against}."
        )
        tile = tiles.get(site) if space == "shared" else None
        name = f"`{site.mnemonic}`, line {access.line}, {_memory(access, launch.regions)}"
        code = source[access.line - 1].strip()
        shown.append(Shown(access, name, code, unit, actual / ideal, total, tile))
    first = max(range(len(shown)), key=lambda number: shown[number].waste)
    return Panel(label or f"`{launch.label}`", launch.regions, shown, first, caveats)


def _memory(access: Access, regions: Sequence[Region]) -> str:
    request = access.requests[0]
    if request.space == "shared":
        return "shared memory"
    name = regions[min(a for a in request.addresses if a is not None) >> OFFSET_BITS].name
    return f"`{name}`" if name else "global memory"


def _opening(panel: Panel, request: Request) -> dict[str, Any]:
    """The request that is drawn before any script runs."""
    site = panel.accesses[panel.first].access.site
    shape, _ = picture.shape_of(site, request)
    return {
        "request": request,
        "shape": shape,
        "rows": picture.rows_of(request, shape, panel.regions),
        "width": site.width,
        "table": picture.table(request, shape, panel.regions, panel.accesses[panel.first].tile),
    }


def _stepping(panels: Sequence[Panel], warp: int, most: int | None) -> dict[str, Any]:
    """The data for access.js, with at most ``most`` requests of each access in each warp."""
    shapes: dict[picture.Shape, int] = {}
    runs: dict[tuple[tuple[int, int], ...], int] = {}

    def warps(access: Access) -> dict[int, tuple[int, int]]:
        """Each warp's first address and its run: a shape and a step for each request."""
        found = {}
        for number in dict.fromkeys(request.warp for request in access.requests):
            own = [request for request in access.requests if request.warp == number][:most]
            drawn = [picture.shape_of(access.site, request) for request in own]
            run = tuple((shapes.setdefault(s, len(shapes)), at - drawn[0][1]) for s, at in drawn)
            found[number] = drawn[0][1], runs.setdefault(run, len(runs))
        return found

    views = [
        {
            "regions": list(map(_region, p.regions)),
            "accesses": [
                {
                    "unit": each.unit,
                    "width": each.access.site.width,
                    "verb": _VERBS.get(str(each.access.site.operation), "reads"),
                    "matrix": "matrix" in str(each.access.site.operation),
                    "warps": warps(each.access),
                    "tile": each.tile and _region(each.tile),
                }
                for each in p.accesses
            ],
        }
        for p in panels
    ]
    data = {"views": views, "shapes": list(shapes), "runs": list(runs), "warp": warp}
    return {"data": data, "most": most}


def _region(region: Region) -> tuple[object, ...]:
    return region.name, region.start, region.item_bytes, len(region.shape), picture.axes(region)


def _height(panel: Panel, opening: dict[str, Any], width: float) -> float:
    shown, rows = panel.accesses[panel.first], len(opening["rows"])
    if shown.unit == "sector":
        drawn = 36 * -(-rows // max(1, int((width + 6) // 142)))
    else:
        drawn = 18 + rows * (5 if rows > 8 else 17 if width >= 540 else 23)
    notes = sum(lines(text, width) for text in (shown.total, *panel.caveats))
    return 112 + 17 * lines(shown.code, width, 14) + 16 * notes + drawn
