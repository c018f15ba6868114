"""Keeps the values that a script displays."""

from __future__ import annotations

import pprint
import re

from tiledoc.execute.worker import cells
from tiledoc.execute.worker.state import state
from tiledoc.model.text import printable
from tiledoc.outputs.values import VALUES, Value

#: A record keeps this many characters of one value's text or HTML, and this many values.
MAX_TEXT, MAX_HTML, MAX_VALUES = 16_000, 128_000, 500


def start() -> None:
    state.presenters.append(_present)


def _present(value: object) -> bool:
    values = state.record.sections.setdefault(VALUES.key, [])
    if len(values) >= MAX_VALUES:
        raise ValueError(f"it displays more than the {MAX_VALUES} values that a record keeps")
    is_container = type(value) in (dict, list, tuple, set)
    text = pprint.pformat(value, compact=True, sort_dicts=False) if is_container else repr(value)
    text = cells.representation(value, "markdown") or text
    # An object's address differs in every execution.
    text = printable(re.sub(r" at 0x[0-9a-f]+(?=>)", "", str(text)))
    if len(text) > MAX_TEXT:
        text = f"{text[:MAX_TEXT]}\n[cut: these are the first {MAX_TEXT:,} characters]"
    html = printable(str(cells.representation(value, "html") or ""))
    values.append(Value(*cells.place(), text, html if len(html) <= MAX_HTML else ""))
    return True
