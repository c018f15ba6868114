"""From a spec's text to its figure: parse, validate, draw, and fill the kind's template."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from functools import cache, partial
from itertools import chain
from pathlib import Path
from traceback import extract_tb

import jinja2
from markupsafe import Markup, escape
from pydantic import ValidationError

from tiledoc.diagram.figure import WIDTHS, Diagram, Figure
from tiledoc.diagram.kinds import KINDS, SIZE_GOAL, TEMPLATES, Drawing, kind
from tiledoc.diagram.spec import yaml_reader
from tiledoc.diagram.spec.models import Spec, explain, lower
from tiledoc.model.diagnostics import InputError, Location, suggest
from tiledoc.model.source import locate, read_text
from tiledoc.project.results import Results


def render(diagram: Diagram, results: Results, overrides: Sequence[Path] = ()) -> Figure:
    """Render a diagram. Templates in the ``overrides`` folders replace the built-in ones."""
    figure = Figure()
    try:
        root = yaml_reader.load(diagram.source)
        name = _kind_name(root)
        try:
            spec = kind(name).SPEC.model_validate(root)
        except ValidationError as error:
            return Figure(name, diagnostics=tuple(explain(error, root)))
        kernels, runs = tuple(spec.kernels_used()), tuple(spec.runs_used())
        figure = Figure(name, spec.title, kernels=kernels, runs=runs)
        drawing = kind(name).draw(spec, results)
        spec = drawing.spec or spec
        return figure._replace(
            title=spec.title,
            html=_fill(spec, drawing, diagram, tuple(overrides)),
            heights=tuple(round(drawing.height(width)) for width in WIDTHS),
            text=tuple(drawing.text),
            table=tuple(tuple(row) for row in drawing.table),
            evidence=drawing.evidence,
            diagnostics=tuple(drawing.diagnostics),
        )
    except InputError as error:
        return figure._replace(diagnostics=(error.diagnostic("diagram", diagram.source.at(1)),))


def _kind_name(root: yaml_reader.Mapping) -> str:
    name = lower(root.get("kind"))
    if name not in KINDS:
        found = f'not "{name}"{suggest(str(name), KINDS)}' if name else "but it is missing"
        message = f"kind: expected one of {', '.join(KINDS)}, {found}"
        raise InputError(message, yaml_reader.locate(root, ["kind"]))
    return str(name)


def _fill(spec: Spec, drawing: Drawing, diagram: Diagram, overrides: tuple[Path, ...]) -> str:
    common = {"spec": spec, "drawing": drawing, "diagram": diagram}
    try:
        template = _environment(overrides).get_template(f"{spec.kind}.html")
        for changes in chain([{}], drawing.leaner):
            html = template.render({**drawing.context, **changes}, **common)
            if len(html.encode()) < SIZE_GOAL:
                return html
        # The file is too large even with the least detail, so all of the detail is kept.
        return template.render(drawing.context, **common)
    except jinja2.TemplateError as error:
        # Jinja rewrites the traceback so that its frames name template lines.
        frames = [f for f in extract_tb(error.__traceback__) if not f.filename.endswith(".py")]
        where = Location(frames[-1].filename, frames[-1].lineno or 1) if frames else None
        problem = "no template " if isinstance(error, jinja2.TemplateNotFound) else ""
        raise InputError(f"in a diagram template: {problem}{error.message}", where) from None


def _find(overrides: Sequence[Path], name: str) -> Path:
    """As in Sphinx themes, ``!name`` is the built-in template, for an override to extend."""
    folders = TEMPLATES if name.startswith("!") else [*overrides, *TEMPLATES]
    if path := locate(name.removeprefix("!"), folders):
        return path
    raise jinja2.TemplateNotFound(name)


def _source(overrides: Sequence[Path], name: str) -> tuple[str, str, Callable[[], bool]]:
    text = read_text(path := _find(overrides, name))
    return text, str(path), lambda: read_text(_find(overrides, name)) == text


def _inline(overrides: Sequence[Path], name: str) -> Markup:
    """A script or style sheet, without its indentation and whole-line comments."""
    text = re.sub(r"(?ms)^\s*/\*.*?\*/|^\s*//[^\n]*", "", read_text(_find(overrides, name)))
    return Markup("\n".join(filter(None, map(str.strip, text.split("\n")))))


def prose(text: str) -> Markup:
    """Escaped text, with what stands between backticks set as code."""
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(text))))


@cache
def _environment(overrides: tuple[Path, ...]) -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FunctionLoader(partial(_source, overrides)),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals["inline"] = partial(_inline, overrides)
    environment.filters["prose"] = prose
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return environment
