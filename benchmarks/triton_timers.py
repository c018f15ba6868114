"""A Sphinx extension that prints how long sphinx-gallery's scripts spent in Triton's timer.

Any tool must spend that time, with the GPU to itself.
"""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import Any

from sphinx.application import Sphinx

_spent: list[float] = []


def install(*_: object) -> None:
    """sphinx-gallery calls this before each script, so other builds do not import Triton."""
    import triton.testing

    def do_bench(fn: Callable[[], object], *args: Any, **kwargs: Any) -> Any:
        fn()  # The first call compiles, which is not counted.
        start = time.perf_counter()
        result = original(fn, *args, **kwargs)
        _spent.append(time.perf_counter() - start)
        return result

    if (original := triton.testing.do_bench).__module__ != __name__:
        triton.testing.do_bench = do_bench


def setup(app: Sphinx) -> None:
    app.connect("build-finished", lambda *_: print(f"Seconds in do_bench: {sum(_spent)}"))
