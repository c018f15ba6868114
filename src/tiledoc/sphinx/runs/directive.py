"""The ``kernel-run`` directive."""

from __future__ import annotations

import re
import shlex
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, ClassVar

from docutils import nodes

from tiledoc import instruments
from tiledoc.model.diagnostics import InputError
from tiledoc.model.run import DEFAULT_TIMEOUT, Expectation, Run
from tiledoc.model.source import check_name
from tiledoc.model.variants import Axis, Values, Variant, among, parse_axes, parse_values
from tiledoc.sphinx.build.directive import text
from tiledoc.sphinx.build.domain import register
from tiledoc.sphinx.build.store import collect
from tiledoc.sphinx.kernels.code import captioned
from tiledoc.sphinx.kernels.directive import CodeDirective, names_in
from tiledoc.sphinx.runs.panel import run_panel

if TYPE_CHECKING:
    from sphinx.application import Sphinx

_DAY = 86400
_INSTRUMENT_OPTIONS = {
    name: parse for each in instruments.every() for name, parse in each.options.items()
}


def _seconds(value: str) -> float:
    match = re.fullmatch(r"(\d*\.?\d+)\s*s?", value.lower())
    if not match or not 0 < float(match[1]) <= _DAY:
        raise InputError(f'expected seconds, above 0 and at most {_DAY}, not "{value}"')
    return float(match[1])


def _is_cpu(value: str) -> bool:
    if value.lower() not in ("gpu", "cpu"):
        raise InputError(f'expected gpu or cpu, not "{value}"')
    return value.lower() == "cpu"


def _file_names(value: str) -> tuple[str, ...]:
    """Split file names at spaces and commas. A name that contains either needs quotes."""
    words = shlex.shlex(text(value), posix=True)
    words.whitespace += ","
    words.whitespace_split, words.commenters, words.escape = True, "", ""
    return tuple(words)


def with_options(run: Run, options: Mapping[str, Any]) -> tuple[Run, list[str]]:
    """Give a run its parsed options. Those that an instrument refuses come back as problems."""
    run = run._replace(
        timeout=options.get("timeout", DEFAULT_TIMEOUT),
        data=options.get("data", ()),
        expect=options.get("expect"),
        no_sanitize=" ".join(options.get("no-sanitize", "").split()),
        on_cpu=options.get("device", False),
        continues=options.get("continues", ()),
        asks=tuple(pair for pair in options.items() if pair[0] in _INSTRUMENT_OPTIONS),
    )
    problems = []
    for instrument in instruments.every():
        if problem := instrument.misuse(run):
            problems.append(problem)
            run = run._replace(asks=tuple(a for a in run.asks if a[0] not in instrument.options))
    return run, problems


def _invalid(line: str, axes: tuple[Axis, ...]) -> tuple[Values, Expectation]:
    values, _, failure = line.partition(":")
    if not failure.strip():
        example = "TILE = 256: compile-error"
        raise InputError(f'expected values and how they fail, as in {example}, not "{line}"')
    return among(parse_values(values), axes), Expectation.parse(failure)


class RunDirective(CodeDirective):
    options_known: ClassVar[dict[str, Callable[[str], Any]]] = {
        **CodeDirective.options_known,
        "timeout": _seconds,
        "data": _file_names,
        "device": _is_cpu,
        "expect": Expectation.parse,
        **_INSTRUMENT_OPTIONS,
        **dict.fromkeys(("caption", "no-sanitize"), text),
    }

    def parsers(self) -> Mapping[str, Callable[[str], Any]]:
        return {**self.options_known, "vary": str, "invalid": text}

    def _varied(self, run: Run) -> Run:
        """Add ``:vary:`` and ``:invalid:``. An error here keeps the run from executing."""
        option = "vary"
        try:
            axes = parse_axes(self.options[option]) if option in self.options else ()
            longest = tuple((name, max(values, key=len)) for name, values in axes)
            check_name(Variant(run.name, longest).name)
            option = "invalid"
            lines = filter(str.strip, self.options.get(option, "").split("\n"))
            return run._replace(vary=axes, invalid=tuple(_invalid(line, axes) for line in lines))
        except InputError as error:
            problem = f":{option}: of {self.name}: {error}"
            raise InputError(problem, self.option_at(option)) from None

    def build(self) -> list[nodes.Node]:
        if re.search(r"\n.*[=(]", self.argument):
            raise InputError("leave a blank line between a run's first line and its code")
        kernels = names_in(self.argument)
        if not kernels and "name" not in self.options:
            raise InputError("kernel-run needs the names of its kernels or, with none, a :name:")
        folders = self.folders("tiledoc_kernel_path")
        run = Run(
            name=self.options.get("name") or kernels[0],
            kernels=kernels,
            source=self.selected(self.source(folders)),
            location=self.location,
            page=self.env.docname,
            folders=folders,
        )
        run, problems = with_options(run, self.options)
        for problem in problems:
            self.problem(problem)
        collect(self.env, self._varied(run))
        container = nodes.container(
            classes=["tiledoc-run"], ids=[f"run-{run.name}"], tiledoc_run=run.name
        )
        container["tiledoc_location"] = run.location
        self.set_source_info(container)
        if not self.options.get("hide-code"):
            code = run.source.text
            block = nodes.literal_block(code, code, language="python", force=True)
            container += captioned(self, block)
        container += run_panel(run=run.name, location=run.location)
        return [container]


def setup(app: Sphinx) -> None:
    register(app, "kernel-run", RunDirective)
