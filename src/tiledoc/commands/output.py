"""What commands print: progress and problems on standard error, annotations on GitHub."""

from __future__ import annotations

import os
import sys
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from tiledoc.model.diagnostics import Diagnostic, Location
from tiledoc.model.text import for_log


def progress(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def relative(location: Location, start: str = ".") -> Location:
    path, folder = Path(location.path), Path(start).resolve()
    inside = path.is_relative_to(folder)
    return location._replace(path=path.relative_to(folder).as_posix()) if inside else location


def report(diagnostics: Iterable[Diagnostic], *, annotate: bool = True) -> None:
    for location, kind, message in dict.fromkeys(diagnostics):
        text = for_log(message)
        progress(f"{relative(location)}: {text} [tiledoc.{kind}]".replace("\n", "\n  | "))
        if annotate and os.environ.get("GITHUB_ACTIONS") == "true":
            path, line = relative(location, os.environ.get("GITHUB_WORKSPACE", "."))
            place = f"file={_escaped(path, ':,')},line={line},title=tiledoc.{kind}"
            print(f"::error {place}::{_escaped(text)}", flush=True)


def _escaped(text: str, special: str = "") -> str:
    return text.translate({ord(char): f"%{ord(char):02X}" for char in "%\r\n" + special})


def tally(states: Iterable[str]) -> str:
    return (
        ", ".join(f"{count} {state}" for state, count in Counter(states).most_common()) or "no runs"
    )
