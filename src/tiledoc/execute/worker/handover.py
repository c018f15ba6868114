"""How a language that compiles while the run executes hands over the code that it launched."""

from __future__ import annotations

from tiledoc.execute.worker.state import state
from tiledoc.model.binary import Binary


def hand_over(binary: Binary) -> None:
    """Have the record keep a binary that this run launched. Doing so twice does no harm.

    ``binary.kernel`` names the page's kernel, and ``binary.variant`` tells its specialisations
    apart. The PTX or the cubin may be empty.
    """
    launched = binary._replace(host=None, ran=True)
    if launched not in state.record.binaries:
        state.record.binaries.append(launched)
