"""The helpers that a run sees, for the modules that runs import. Importing this loads CuPy."""

from tiledoc.execute.worker.helpers.arrays import output, randn
from tiledoc.execute.worker.helpers.checking import check
from tiledoc.execute.worker.helpers.emit import emit
from tiledoc.execute.worker.helpers.tensor_maps import tensor_map
from tiledoc.execute.worker.launch.arguments import raw
from tiledoc.execute.worker.state import record_version, sanitizing
from tiledoc.execute.worker.timing.bench import alone, bench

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
