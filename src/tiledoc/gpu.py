"""The helpers that a run sees, for the modules that runs import. Importing this loads CuPy."""

from tiledoc.execute.worker.arguments import raw
from tiledoc.execute.worker.arrays import output, randn
from tiledoc.execute.worker.bench import alone, bench
from tiledoc.execute.worker.checking import check
from tiledoc.execute.worker.emit import emit
from tiledoc.execute.worker.state import record_version, sanitizing
from tiledoc.execute.worker.tensor_maps import tensor_map

__all__ = [
    "alone",
    "bench",
    "check",
    "emit",
    "output",
    "randn",
    "raw",
    "record_version",
    "sanitizing",
    "tensor_map",
]
