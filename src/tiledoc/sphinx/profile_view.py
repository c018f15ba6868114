"""A profile in a run's panel: the account, the counters, and the source with its margin.

The SASS is long, so it is a script that the page loads on request, as other listings are.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from markupsafe import Markup

from tiledoc import languages
from tiledoc.listings.margin import Margin, Margins, margins, waited_for
from tiledoc.model import counters, units
from tiledoc.model.binary import Sass
from tiledoc.model.kernel import Kernel
from tiledoc.model.profile import Profiled
from tiledoc.model.record import Record
from tiledoc.project import account
from tiledoc.project.agreement import machine_code
from tiledoc.sphinx import pages, store
from tiledoc.sphinx.exclusion import has_excluded_code
from tiledoc.sphinx.highlighting import own_lexer

if TYPE_CHECKING:
    from sphinx.application import Sphinx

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


def render(app: Sphinx, docname: str, run: str, record: Record) -> str:
    """Render a profile that has launches, as HTML or, for other builders, as plain text."""
    assert record.profile
    known, as_html = store.results(app.env), app.builder.format == "html"
    code, parts = known.code_of(record), []
    for label, launches in record.profile.by_label().items():
        listings = []
        shown = [
            launch
            for launch in launches
            if launch.kernel in known.kernels
            and not has_excluded_code(app.env, known.kernels[launch.kernel])
        ]
        for launch in shown:
            if sass := machine_code(launch, code):
                found = margins(launch.counts(), sass)
                name = f"{run}.{record.device.arch}.{record.profile.launches.index(launch)}"
                script = _publish(app, docname, name, found) if pages.is_website(app) else ""
                listings.append(_listing(launch, known.kernels[launch.kernel], found, script))
        counted = [margins(each.counts(), machine_code(each, code)) for each in launches]
        figures = account.figures(launches)
        parts.append(
            {
                "label": label,
                "headline": account.headline(figures),
                "account": account.account(launches, figures, partial(waited_for, counted)),
                "figures": figures,
                "launches": [(each.entry, account.figures([each])) for each in launches],
                "listings": listings,
                "lacks_code": len(listings) < len(shown),
            }
        )
    template = pages.templates().get_template("profile.html" if as_html else "profile.txt")
    return Markup(template.render(_HELPERS, parts=parts, version=record.profile.version))


def _listing(launch: Profiled, kernel: Kernel, found: Margins, script: str) -> Listing:
    by_line = {n: margin for n, margin in found.lines.items() if n <= len(kernel.source.lines)}
    numbers = [number for number in by_line if number]
    span = range(min(numbers, default=1), max(numbers, default=0) + 1)
    markup = _highlighted(kernel, span)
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

    sampled = sum(launch.stalls.values()) >= account.FEW_SAMPLES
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


def _highlighted(kernel: Kernel, span: Sequence[int]) -> dict[int, tuple[int, Markup]]:
    """Highlight some lines. Return each one's indent beyond the common one, and its code."""
    from pygments import highlight
    from pygments.formatters.html import HtmlFormatter
    from sphinx.highlighting import PygmentsBridge

    lines = kernel.source.canonical.split("\n")
    indents = {n: len(lines[n - 1]) - len(lines[n - 1].lstrip()) for n in span if lines[n - 1]}
    least = min(indents.values(), default=0)
    text = "\n".join(line.lstrip() for line in lines)
    name = own_lexer(languages.get(kernel.language).lexer)
    lexer = PygmentsBridge().get_lexer(text, name, force=True)
    html = highlight(text, lexer, HtmlFormatter(nowrap=True))
    html = re.sub(r'<span class="[wpn]">([^<]*)</span>', r"\1", html)
    marked = html.split("\n")
    return {n: (indents.get(n, least) - least, Markup(marked[n - 1])) for n in span}


def _publish(app: Sphinx, docname: str, name: str, found: Margins) -> str:
    """Write the script that holds a launch's SASS, and return its address."""
    template = pages.templates().get_template("profile_sass.html")
    html = template.render(_HELPERS, instructions=found.instructions)
    return pages.publish_listing(app, docname, f"{name}.profile", html)
