"""The helpers that a run sees, for the modules that runs import. Importing this loads CuPy."""

from tiledoc.execute.arguments import raw
from tiledoc.execute.arrays import output, randn
from tiledoc.execute.bench import alone, bench
from tiledoc.execute.checks import check
from tiledoc.execute.emit import emit
from tiledoc.execute.report import sanitizing
from tiledoc.execute.tensor_maps import tensor_map

__all__ = ["alone", "bench", "check", "emit", "output", "randn", "raw", "sanitizing", "tensor_map"]
