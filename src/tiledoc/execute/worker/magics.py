"""What a notebook's magics do. Its reader has turned each of them into a call of a method here."""

from __future__ import annotations

import ast
import os
import sys
import time
import timeit
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from tiledoc.execute.worker.state import timed
from tiledoc.model.units import duration
from tiledoc.support import child

_REPEATS = 5


class Magics:
    def __init__(self, scope: dict[str, Any]) -> None:
        self._scope = scope
        #: This is closed when each cell ends.
        self.of_cell = ExitStack()

    def time(self, code: str) -> Any:
        """Execute a statement, print how long it took, and return its value if it has one."""
        mode = "eval" if [type(each) for each in ast.parse(code).body] == [ast.Expr] else "exec"
        compiled, start = compile(code, "<magic>", mode), time.perf_counter()
        value = eval(compiled, self._scope, sys._getframe(1).f_locals)
        _print_time_since(start)
        return value

    def time_cell(self) -> None:
        self.of_cell.callback(_print_time_since, time.perf_counter())

    def timeit(self, code: str, setup: str = "") -> None:
        names = self._scope | sys._getframe(1).f_locals
        timer = timeit.Timer(code, setup or "pass", globals=names)

        def best() -> float:
            child.wait_until_alone()
            loops, _ = timer.autorange()
            return min(timer.repeat(_REPEATS, loops)) / loops

        seconds = timed("timeit", best, lambda: timer.timeit(1))
        print(f"{duration(seconds)} per loop (the best of {_REPEATS} repeats)")

    def env(self, name: str, value: str) -> None:
        os.environ[name] = value

    def writefile(self, name: str, text: str, mode: str) -> None:
        with Path(name).open(mode, encoding="utf-8") as file:
            file.write(text)


def _print_time_since(start: float) -> None:
    print(f"Wall time: {duration(time.perf_counter() - start)}")
