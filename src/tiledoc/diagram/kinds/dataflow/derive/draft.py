"""Writes a derived diagram as a spec, for its author to edit."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

import yaml

from tiledoc.diagram.kinds.dataflow.derive import derive
from tiledoc.diagram.kinds.dataflow.spec import Dataflow
from tiledoc.diagram.kinds.dataflow.subject import first_subject
from tiledoc.diagram.spec.yaml_reader import located
from tiledoc.listings.finder import Finder
from tiledoc.model.binary import Binary
from tiledoc.model.diagnostics import InputError
from tiledoc.model.kernel import Kernel
from tiledoc.project.results import Results

#: A selector quotes at least this much of its line, so that it is easy to recognise.
_QUOTED = 32
#: A line that occurs several times is found after one of this many lines above it.
_LOOK_BACK = 40


def draft(kernel: Kernel, binary: Binary, results: Results, entry: str = "") -> str:
    keys = {"kind": "dataflow", "kernel": kernel.name, "entry": entry or None}
    spec = Dataflow.model_validate(located(keys, kernel.location))
    derived = derive(spec, first_subject(spec, kernel, binary, results))
    finder = Finder(kernel)
    for step, lines in zip(_steps(derived.keys["flow"]), derived.lines, strict=True):
        if selectors := _selectors(lines, finder):
            step["lines"] = selectors if selectors[1:] else selectors[0]
    gaps = "".join(f"# {gap}.\n" for gap in derived.gaps)
    text = yaml.dump(derived.keys, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=1000)
    return gaps + text


class _Dumper(yaml.SafeDumper):
    """Writes YAML as the manual does: lists are indented, and an operand takes one line."""

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, indentless=False)

    def ignore_aliases(self, data: object) -> bool:
        return True

    def represent_sequence(self, tag: str, sequence: Any, flow_style: bool | None = None) -> Any:
        is_short = all(isinstance(item, str) for item in sequence) and len(str(sequence)) < 70
        return super().represent_sequence(tag, sequence, is_short)

    def represent_mapping(self, tag: str, mapping: Any, flow_style: bool | None = None) -> Any:
        return super().represent_mapping(tag, mapping, "name" in mapping or "text" in mapping)


def _steps(rows: Sequence[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    for row in rows:
        if inner := row.get("flow") or row.get("parallel"):
            yield from _steps(inner)
        elif "memory" not in row:
            yield row


def _selectors(lines: Sequence[int], finder: Finder) -> list[str | dict[str, str]]:
    """Select these lines by their text. If one of them cannot be selected, none is."""
    selectors: list[str | dict[str, str]] = []
    covered: set[int] = set()
    for line in lines:
        if line not in covered:
            if not (keys := _selector(line, finder)):
                return []
            keys = _through(keys, lines, finder)
            covered.update(finder.select(**keys))
            selectors.append(keys if len(keys) > 1 else keys["text"])
    return selectors


def _through(keys: dict[str, str], lines: Sequence[int], finder: Finder) -> dict[str, str]:
    """Let a selector go on through the lines that follow its own, if there are several."""
    own = finder.select(**keys)
    last = own[-1]
    while last + 1 in lines:
        last += 1
    start = finder.syntax.statement(last).start
    for text in _quotations(finder.syntax.code.split("\n")[start - 1]) if start > own.stop else ():
        if finder.select(**keys, through=text) == range(own.start, last + 1):
            return {**keys, "through": text}
    return keys


def _selector(line: int, finder: Finder) -> dict[str, str] | None:
    code = ["", *finder.syntax.code.split("\n")]
    above = (n for n in range(line - 1, max(line - _LOOK_BACK, 0), -1) if code[n].strip())
    choices = [{"text": text} for text in _quotations(code[line])]
    choices += ({**choices[0], "after": t} for n in above if choices for t in _quotations(code[n]))
    for keys in choices:
        with suppress(InputError):
            if finder.select(**keys).start == finder.syntax.with_body(line).start:
                return keys
    return None


def _quotations(code: str) -> list[str]:
    """Return a line's first words, and then all of it."""
    whole = " ".join(code.split())
    cut = whole.find(" ", _QUOTED)
    texts = dict.fromkeys([whole[:cut] if cut > 0 else whole, whole])
    return [text for text in texts if any(map(str.isalpha, text))]
