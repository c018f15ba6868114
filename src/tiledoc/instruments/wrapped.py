"""Calls a function in a fresh Python that another program starts, such as compute-sanitizer."""

from __future__ import annotations

import os
import pickle
import pkgutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from tiledoc.support import child


def call_under(
    command: Sequence[str], function: str, payload: object, *, supervised: bool = False
) -> Any:
    """Call ``module:function`` under a command, and return its result, or None if it crashed.

    Call this in a supervised process. With ``supervised``, the function too can restart the clock
    and wait to be alone.
    """
    given, answer = Path(".job").absolute(), Path(".answer").absolute()
    given.write_bytes(pickle.dumps((function, payload, supervised)))
    # Standard input is the one descriptor that any such program is sure to pass on.
    subprocess.run(
        [*command, sys.executable, "-m", __name__, given, answer],
        stdin=child.channel_descriptor() if supervised else None,
        check=False,
    )
    return pickle.loads(answer.read_bytes()) if answer.exists() else None


def _main(given: str, answer: str) -> None:
    function, payload, supervised = pickle.loads(Path(given).read_bytes())
    if supervised:
        child.adopt_channel(os.dup(0))
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    Path(answer).write_bytes(pickle.dumps(pkgutil.resolve_name(function)(payload)))


if __name__ == "__main__":
    _main(*sys.argv[1:])
