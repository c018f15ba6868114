"""A warp's matrix multiply with its dataflow spec, and drawing them with no Sphinx."""

import json
import re
import textwrap
from pathlib import Path

from tiledoc.diagram.figure import Diagram
from tiledoc.diagram.render.rendering import render
from tiledoc.model.diagnostics import Location
from tiledoc.model.kernel import Kernel
from tiledoc.model.source import Source
from tiledoc.project.pipeline import build
from tiledoc.project.planning import Request
from tiledoc.project.resolution import Settings, resolve
from tiledoc.project.results import Results

KERNEL = r"""
__device__ void load_x4(unsigned* r, const void* p) {
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0,%1,%2,%3}, [%4];"
               : "=r"(r[0]), "=r"(r[1]), "=r"(r[2]), "=r"(r[3])
               : "l"(__cvta_generic_to_shared(p)));
}
__device__ void load_x2(unsigned* r, const void* p) {
  asm volatile("ldmatrix.sync.aligned.m8n8.x2.shared.b16 {%0,%1}, [%2];"
               : "=r"(r[0]), "=r"(r[1]) : "l"(__cvta_generic_to_shared(p)));
}
extern "C" __global__ void warp_mma(const short* A, const short* B, float* Out) {
  __shared__ __align__(16) short a[256], b[128];
  int lane = threadIdx.x;
  for (int i = lane; i < 256; i += 32) a[i] = A[i];
  for (int i = lane; i < 128; i += 32) b[i] = B[i];
  __syncthreads();
  unsigned ar[4], br[2];
  load_x4(ar, a + lane % 16 * 16 + lane / 16 * 8);
  load_x2(br, b + lane % 8 * 16 + lane / 8 % 2 * 8);  // </script> & "no" stmatrix.x4
  float dr[4] = {};
  asm volatile("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 "
               "{%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3}; // wgmma.fence"
               : "+f"(dr[0]), "+f"(dr[1]), "+f"(dr[2]), "+f"(dr[3])
               : "r"(ar[0]), "r"(ar[1]), "r"(ar[2]), "r"(ar[3]), "r"(br[0]), "r"(br[1]));
  // @store
  int at = lane / 4 * 8 + lane % 4 * 2;
  for (int r = 0; r < 4; ++r) Out[at + r / 2 * 64 + r % 2] = dr[r];
}
""".strip()

SPEC = """\
kind: dataflow
title: One warp multiplies two tiles
kernel: warp
scope: One warp
threads: 32
equation: Out = A @ B.T
flow:
  - memory: global
    holds:
      - {name: A, shape: 16x16, type: float16}
      - {name: B, shape: 8x16, type: f16}
  - parallel:
      - {step: Copy A, lines: "a[i] = A[i]", ptx: [ld.global, st.shared]}
      - {step: Copy B, lines: "b[i] = B[i]", ptx: [ld.global, st.shared]}
  - memory: shared
    holds: [{name: a, shape: 16x16}, {name: b, shape: 8x16}]
  - barrier: CTA barrier
    guards: [a, b]
    by: All 32 lanes
    lines: __syncthreads()
    ptx: bar.sync
  - parallel:
      - {step: Load A, lines: load_x4(ar, ptx: ldmatrix.x4}
      - {step: Load B, lines: load_x2(br, ptx: ldmatrix.x2}
  - memory: registers
    note: Each word packs two elements.
    holds:
      - {name: ar, shape: 4, type: uint32, per: lane}
      - {name: br, shape: 2, type: uint32, per: lane}
  - step: Multiply
    note: The accumulator `dr` starts at zero.
    lines: mma.sync.aligned
    ptx: mma.sync.m16n8k16
  - memory: registers
    holds: {name: dr, shape: 4, type: float32, per: lane}
  - {step: Store, lines: {marker: store}, ptx: st.global}
  - memory: global
    holds: {name: Out, shape: 16x8, type: float32}
"""

#: Four operands, a split, wires that pass rows, nested loops, set-up, release and long words.
CROWDED = """\
kind: dataflow
title: A fused <b>kernel</b> & its `epilogue_with_a_very_long_unbroken_name_that_must_wrap`
kernel: warp
scope: Two warpgroups and a producer
equation: Out, Max = softmax(Q @ K.T / sqrt(head_dimension) + Bias) @ V
setup:
  - {step: Allocate, by: Warp 0, note: 512 columns}
  - {barrier: Cluster barrier}
  - {step: Prefetch descriptors, to: Q}
flow:
  - memory: global
    title: Inputs of one head
    holds:
      - {name: Q, shape: M x 128, type: bfloat16}
      - {name: K, shape: N x 128, type: bfloat16}
      - {name: V, shape: N x 128, type: float8_e4m3fn}
      - {name: Bias_of_this_head, shape: N, type: float32, note: Broadcast over rows}
  - loop: For each block of keys
    note: Two stages
    flow:
      - parallel:
          - {step: Load Q, ptx: ld.global}
          - {step: Load K, by: The producer}
          - {step: Load V, ptx: ldmatrix.sync.aligned.m8n8.x4.shared.b16}
          - {step: Load the bias, note: Once for each block of keys.}
      - memory: shared
        note: Swizzled by 128 bytes, so that no two lanes of a warp ever meet in one bank.
        holds: [{name: q}, {name: k}, {name: v}, {name: bias}]
      - fence: Proxy fence
      - loop: For each slice
        flow:
          - {step: Scores, from: [q, k]}
          - {memory: tensor, holds: {name: s, shape: 128x128}}
      - {step: Softmax, from: [s, bias]}
      - {memory: registers, holds: [{name: p}, {name: m}]}
      - {step: Weigh the values, from: [p, v], to: Out}
  - {step: Store the maxima, from: m, to: Max}
  - {memory: global, holds: [{name: Max, shape: M}, {name: Out, shape: M x 128}]}
release: {step: Free tensor memory, by: Warp 0}
"""


def changed(text, *pairs):
    for old, new in pairs:
        assert old in text
        text = text.replace(old, new)
    return text


def line_of(text, wanted):
    return next(number for number, line in enumerate(text.split("\n"), 1) if wanted in line)


def kernel(text=KERNEL, language="cuda", name="warp"):
    source = Source.clean(text, "/page.rst", 101)
    return Kernel(name, language, source, ("sm_80",), Location("/page.rst", 99))


def results_of(cache, *kernels, compiled=True):
    project = resolve(Settings(Path(cache), Path(cache), Path(cache)), kernels, [])
    results = build(project, Request()).results if compiled else Results(project.kernels)
    assert not results.diagnostics
    return results


def draw(spec, results, overrides=()):
    return render(Diagram("test", Source.clean(spec, "/spec.yaml")), results, overrides)


def problems(figure):
    return [(location.line, message) for location, _, message in figure.diagnostics]


def data_of(figure):
    """What the frame's script is given."""
    return json.loads(re.search('id="data">(.*?)</script>', figure.html)[1])


def kernel_page(title="Warp"):
    return (
        f"{title}\n====\n\n.. kernel:: cuda\n   :name: warp\n\n{textwrap.indent(KERNEL, '   ')}\n\n"
    )
