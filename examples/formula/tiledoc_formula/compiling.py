"""Turns each formula into a CUDA kernel that applies it to every element of an array."""

from tiledoc.languages.cuda.nvrtc import compile_generated
from tiledoc.model.binary import Compiled, Problem
from tiledoc.model.translation_unit import Unit


def compile_unit(unit: Unit) -> Compiled:
    cuda, origins = [], []
    for number, line in enumerate(unit.kernel.source.lines, 1):
        name, _, formula = line.partition("=")
        if line and not formula:
            return Compiled(None, (Problem("expected NAME = FORMULA", number),))
        if line:
            cuda += [
                f"__global__ void {name.strip()}(const float* xs, float* ys, int n) {{",
                "  int i = blockIdx.x * blockDim.x + threadIdx.x;",
                f"  if (i < n) {{ float x = xs[i]; ys[i] = {formula.strip()}; }}",
                "}",
            ]
            origins += [number] * 4
    return compile_generated(unit, "\n".join(cuda), tuple(origins))
