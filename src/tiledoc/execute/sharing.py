"""Tells which runs can follow one another in one process, and which must have the GPU alone.

Starting a CUDA context takes a hundred times as long as a small run. A run that imports
nothing, assigns to no attribute, and reaches only the functions listed here cannot change
anything that outlives its own names, nor read anything that another run left.
"""

from __future__ import annotations

import ast
import builtins
import re

from tiledoc.model.job import Job

_BUILTINS = """
abs all any bool dict divmod enumerate float format int len list map max min pow print range
reversed round set slice sorted str sum tuple zip
"""
_ATTRIBUTES = """
T abs absolute add all any arange argmax argmin argsort around array array_equal asarray
ascontiguousarray asnumpy astype broadcast_to ceil clip concatenate copy cos cumsum diag divide
dot dtype e einsum exp exp2 eye fill flatten flip float16 float32 float64 floor full full_like get
inf int16 int32 int64 int8 isfinite isinf isnan item itemsize linspace log log2 matmul max maximum
mean min minimum multiply nan nbytes ndim newaxis ones ones_like outer pad pi prod ravel repeat
reshape rint roll round shape sign sin size sort sqrt square squeeze stack subtract sum swapaxes
tanh tile tolist transpose tril triu uint16 uint32 uint64 uint8 unique view where zeros zeros_like
"""
#: A timing should not depend on what came before it.
_FORBIDDEN = (set(dir(builtins)) - set(_BUILTINS.split())) | {
    "alone",
    "bench",
    "raw",
    "__builtins__",
}
_ALLOWED = frozenset(_ATTRIBUTES.split())
_CLOCK = re.compile(
    rb"\b(import|from) .*\b(time|timeit|datetime|profiler|benchmark)\b"
    rb"|elapsed_?time|\.profiler\b|time_evaluator",
    re.IGNORECASE,
)


def times_itself(job: Job) -> bool:
    """Whether a script may read a clock that no hook sees. Being unedited, it calls no `alone`."""
    modules = (data for name, data in job.files.items() if name.endswith(".py"))
    texts = job.run.source.text.encode(), *modules
    return bool(job.run.cells) and any(map(_CLOCK.search, texts))


def is_contained(job: Job) -> bool:
    def escapes(node: ast.AST) -> bool:
        if isinstance(node, ast.Attribute):
            return node.attr not in _ALLOWED or not isinstance(node.ctx, ast.Load)
        if isinstance(node, ast.Name):
            return node.id in _FORBIDDEN
        return isinstance(node, ast.Import | ast.ImportFrom | ast.ClassDef | ast.Match | ast.Yield)

    if job.run.earlier or job.run.cells or any(binary.launches_itself for binary in job.binaries):
        return False
    tree = ast.parse(job.run.source.text)
    return not job.files and not job.run.expect and not any(map(escapes, ast.walk(tree)))
