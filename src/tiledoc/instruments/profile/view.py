"""A profile in a run's panel: the summary, the counters, and the source with its margin.

The SASS is long, so it is a script that the page loads on request, as other listings are.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from markupsafe import Markup
from pygments import highlight
from pygments.formatters.html import HtmlFormatter

from tiledoc.instruments.interface import machine_code
from tiledoc.instruments.profile import counters, summary
from tiledoc.instruments.profile.margin import Margin, Margins, margins, waited_for
from tiledoc.instruments.profile.section import Profile, Profiled
from tiledoc.model import units
from tiledoc.model.binary import Sass
from tiledoc.model.kernel import Kernel
from tiledoc.model.part import Page
from tiledoc.model.record import Record

#: At first only the notable lines are shown. A function this short shows their neighbours too.
_SHORT = 20
#: A source line opens to show this many of its instructions.
_INSTRUCTIONS = 4
_HELPERS = {"percent": counters.percent, "times": units.times}


class Line(NamedTuple):
    number: int
    indent: int
    markup: Markup
    margin: Margin | None
    #: Its instructions with the most stalls or traffic.
    instructions: list[tuple[Sass, Margin]]
    folded: bool


class Listing(NamedTuple):
    entry: str
    lines: list[Line]
    #: The line with the most stall samples, and the lines that waste the most shared and global
    #: traffic. Each is 0 if there is no such line.
    slowest: int
    conflicted: int
    scattered: int
    by_line: dict[int, Margin]
    #: For each line that stalled: its commonest reason, that reason's samples, and its meaning.
    waits: dict[int, tuple[str, int, str]]
    #: The address of the script that holds its SASS.
    script: str


def render(page: Page, run: str, record: Record, profile: Profile) -> str:
    """Render a profile that has launches, as HTML or, for other builders, as plain text."""
    kernels, code, parts = page.code.kernels, page.code.code_of(record), []
    for label, launches in profile.by_label().items():
        listings = []
        shown = [
            launch
            for launch in launches
            if launch.kernel in kernels and not page.hides(kernels[launch.kernel])
        ]
        for launch in shown:
            if sass := machine_code(launch, code):
                found = margins(launch.counts(), sass)
                name = f"{run}.{record.device.arch}.{profile.launches.index(launch)}"
                values = {**_HELPERS, "instructions": found.instructions}
                script = page.publish(f"{name}.profile", page.render("profile_sass.html", values))
                listings.append(_listing(page, launch, kernels[launch.kernel], found, script))
        counted = [margins(each.counts(), machine_code(each, code)) for each in launches]
        figures = summary.figures(launches)
        parts.append(
            {
                "label": label,
                "headline": summary.headline(figures),
                "account": summary.account(launches, figures, partial(waited_for, counted)),
                "figures": figures,
                "launches": [(each.entry, summary.figures([each])) for each in launches],
                "listings": listings,
                "lacks_code": len(listings) < len(shown),
            }
        )
    template = "profile.html" if page.is_html else "profile.txt"
    return page.render(template, {**_HELPERS, "parts": parts, "version": profile.version})


def _listing(page: Page, launch: Profiled, kernel: Kernel, found: Margins, script: str) -> Listing:
    by_line = {n: margin for n, margin in found.lines.items() if n <= len(kernel.source.lines)}
    numbers = [number for number in by_line if number]
    span = range(min(numbers, default=1), max(numbers, default=0) + 1)
    markup = _highlighted(page, kernel, span)
    ranked = sorted(
        (pair for pair in found.instructions if pair[1].notable or pair[1].stalls),
        key=lambda pair: (_waste(pair[1]), pair[1].percent),
        reverse=True,
    )
    lines = []
    for number in span:
        margin = by_line.get(number)
        own = [pair for pair in ranked if pair[0].origins[:1] == (number,)][:_INSTRUCTIONS]
        near = any(by_line[n].notable for n in range(number - 2, number + 3) if n and n in by_line)
        shown = near if len(span) <= _SHORT else bool(margin and margin.notable)
        lines.append(Line(number, *markup[number], margin, sorted(own), folded=not shown))

    def worst(scores: dict[int, float]) -> int:
        return max(filter(scores.get, scores), key=scores.__getitem__, default=0)

    sampled = sum(launch.stalls.values()) >= summary.FEW_SAMPLES
    slowest = worst({n: by_line[n].percent for n in numbers if sampled})
    wasted = [
        worst({n: t.actual - t.ideal for n in numbers if (t := getattr(by_line[n], kind)).wasteful})
        for kind in ("wavefronts", "sectors")
    ]
    waits = {
        n: (reason, count, waited_for([found], reason, n))
        for n in numbers
        for reason, count in by_line[n].stalls.most_common(1)
    }
    return Listing(launch.entry, lines, slowest, wasted[0], wasted[1], by_line, waits, script)


def _waste(margin: Margin) -> bool:
    return margin.wavefronts.wasteful or margin.sectors.wasteful


def _highlighted(page: Page, kernel: Kernel, span: Sequence[int]) -> dict[int, tuple[int, Markup]]:
    """Highlight some lines. Return each one's indent beyond the common one, and its code."""
    lines = kernel.source.canonical.split("\n")
    indents = {n: len(lines[n - 1]) - len(lines[n - 1].lstrip()) for n in span if lines[n - 1]}
    least = min(indents.values(), default=0)
    text = "\n".join(line.lstrip() for line in lines)
    html = highlight(text, page.lexer(kernel), HtmlFormatter(nowrap=True))
    html = re.sub(r'<span class="[wpn]">([^<]*)</span>', r"\1", html)
    marked = html.split("\n")
    return {n: (indents.get(n, least) - least, Markup(marked[n - 1])) for n in span}
