"""Reads YAML into lists and mappings that know their lines.

Every scalar stays text, and the spec's models convert it. So ``no``, ``010`` and ``16:1`` mean
what their field says, not what YAML 1.1 guesses.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import Any, cast

import yaml

from tiledoc.diagram.figure import MAX_SPEC_BYTES
from tiledoc.model.diagnostics import InputError, Location
from tiledoc.model.source import Source

MAX_VALUES = 50_000
MAX_DEPTH = 32
MAX_EXPANDED_CHARACTERS = 4 * MAX_SPEC_BYTES

# A spec pasted from a web page has no-break spaces where YAML needs real ones.
_SEPARATOR = re.compile(r"(?m)(?:^|[:,-])[ \xa0]+")


class Mapping(dict[str, Any]):
    def __init__(self, location: Location) -> None:
        self.location = location
        self.locations: dict[object, Location] = {}


class Sequence(list[Any]):
    def __init__(self, location: Location) -> None:
        self.location = location
        self.locations: dict[object, Location] = {}


def locate(root: Mapping, path: Iterable[object]) -> Location:
    """The line of the deepest value on ``path``. Keys that were never written are passed over."""
    node: Any = root
    location = root.location
    for key in path:
        if isinstance(node, Mapping | Sequence) and key in node.locations:
            location, node = node.locations[key], cast("Any", node)[key]
    return location


def located(value: Any, location: Location) -> Any:
    """Make plain data look as if it had been read from one line."""
    if isinstance(value, dict):
        mapping = Mapping(location)
        mapping.update((key, located(item, location)) for key, item in value.items())
        return mapping
    return [located(item, location) for item in value] if isinstance(value, list) else value


def load(source: Source) -> Mapping:
    if len(source.text.encode()) > MAX_SPEC_BYTES:
        limit = MAX_SPEC_BYTES // 1024
        raise InputError(f"the spec is larger than the limit of {limit} KB", source.at(1))
    text = _SEPARATOR.sub(lambda gap: gap[0].replace("\xa0", " "), source.text)
    source = source._replace(text=text)
    try:
        root = _Reader(source).document()
    except yaml.MarkedYAMLError as error:
        raise _syntax_error(error, source) from None
    except yaml.reader.ReaderError as error:
        line = source.text.encode().count(b"\n", 0, error.position) + 1
        raise InputError("remove the control character on this line", source.at(line)) from None
    if not isinstance(root, Mapping):
        raise InputError('expected a spec with the keys "kind" and "title"', source.at(1))
    return root


def _syntax_error(error: yaml.MarkedYAMLError, source: Source) -> InputError:
    # An unclosed quote or bracket is noticed far below the line that opened it.
    unclosed = "flow" in (error.context or "") or "quoted" in (error.context or "")
    mark = error.context_mark if unclosed else error.problem_mark
    line = min(mark.line + 1 if mark else 1, len(source.lines))
    text = source.lines[line - 1]
    if "\t" in text[: len(text) - len(text.lstrip())]:
        message = "this line is indented with a tab; YAML needs spaces"
    else:
        message = (
            f"not valid YAML: {error.problem}; check the indentation, "
            "and put quotes around text that holds any of : , [ ] { } ` @"
        )
    return InputError(message, source.at(line))


class _Reader:
    """Builds values from the parser's events, counting what each alias would expand to."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.events: Iterator[Any] = yaml.parse(source.text, Loader=yaml.CBaseLoader)
        self.anchors: dict[str, tuple[Any, int, int]] = {}
        self.values = 0
        self.characters = 0

    def document(self) -> Any:
        roots: list[Any] = []
        for event in self.events:
            if isinstance(event, yaml.NodeEvent):
                if roots:
                    raise InputError("expected one spec, but --- starts another", self.at(event))
                roots.append(self.value(event, 0))
        return roots[0] if roots else None

    def at(self, event: Any) -> Location:
        return self.source.at(event.start_mark.line + 1)

    def value(self, event: Any, depth: int) -> Any:
        if depth > MAX_DEPTH:
            raise InputError(f"the spec nests deeper than {MAX_DEPTH} levels", self.at(event))
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self.anchors:
                message = f"*{event.anchor} names no finished anchor; quote text that starts with *"
                raise InputError(message, self.at(event))
            value, values, characters = self.anchors[event.anchor]
            self.count(event, values, characters)
            return value
        values, characters = self.values, self.characters
        self.count(event, 1, len(getattr(event, "value", "")))
        if isinstance(event, yaml.ScalarEvent):
            value = event.value if event.value or event.style else None
        elif isinstance(event, yaml.SequenceStartEvent):
            value = self.sequence(event, depth + 1)
        else:
            value = self.mapping(event, depth + 1)
        if event.anchor:
            self.anchors[event.anchor] = value, self.values - values, self.characters - characters
        return value

    def count(self, event: Any, values: int, characters: int) -> None:
        self.values += values
        self.characters += characters
        if self.values > MAX_VALUES or self.characters > MAX_EXPANDED_CHARACTERS:
            limit = f"{MAX_VALUES:,} values or {MAX_EXPANDED_CHARACTERS >> 20} MB"
            raise InputError(f"with its aliases expanded, the spec passes {limit}", self.at(event))

    def children(self) -> Iterator[Any]:
        while not isinstance(event := next(self.events), yaml.CollectionEndEvent):
            yield event

    def sequence(self, start: Any, depth: int) -> Sequence:
        sequence = Sequence(self.at(start))
        for index, event in enumerate(self.children()):
            sequence.locations[index] = self.at(event)
            sequence.append(self.value(event, depth))
        return sequence

    def mapping(self, start: Any, depth: int) -> Mapping:
        mapping = Mapping(self.at(start))
        for event in self.children():
            key = self.value(event, depth)
            if not isinstance(key, str):
                raise InputError("expected a key; quote text that starts with {", self.at(event))
            if key in mapping:
                first = mapping.locations[key].line
                raise InputError(f'"{key}" is already given on line {first}', self.at(event))
            mapping[key] = self.value(next(self.events), depth)
            mapping.locations[key] = self.at(event)
        merged = mapping.pop("<<", [])
        for base in merged if isinstance(merged, list) else [merged]:
            if not isinstance(base, Mapping):
                raise InputError("<< takes a mapping, as in <<: *name", mapping.locations["<<"])
            for key in base:
                mapping.setdefault(key, base[key])
                mapping.locations.setdefault(key, base.locations[key])
        return mapping
