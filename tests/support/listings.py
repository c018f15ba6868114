"""A page with listings for a kernel in each language."""

import html
import json
import re

from support.project import Project

PAGE = """
Listings
========

.. instruction:: ld.global

.. kernel:: cuda
   :name: from-cuda
   :show: cuda ptx sass

   #include "root.cuh"
   __device__ float twice(float x) {
     return x * 2.5f;  // </script><b>
   }
   __global__ void mix(float* x) {
     __shared__ float tile[32];
     tile[threadIdx.x] = x[threadIdx.x];
     __syncthreads();
     float y = twice(tile[31 - threadIdx.x]);
     x[threadIdx.x] = root(y);
   }

.. kernel:: ptx
   :name: from-ptx
   :show: sass

   .version 8.0
   .target sm_80
   .address_size 64
   .visible .entry copy(.param .u64 p) {
     .reg .b64 a;  .reg .b32 v;
     ld.param.u64 a, [p];
     // One word.
     ld.global.u32 v, [a];  add.u32 v, v, 1;
     st.global.u32 [a + 4],
                   v;
     ret;
   }
"""
EXCERPTS = """
.. container:: of-kernel

   .. kernel-excerpt:: from-cuda
      :parts: __syncthreads
      :caption: The barrier.

.. container:: of-diff

   .. kernel-diff:: from-ptx from-cuda

.. container:: of-header

   .. kernel-excerpt:: root.cuh
"""
TIRX = """
.. kernel:: tirx
   :name: from-tirx
   :show: cuda ptx sass

   @T.function
   def halve(X: T.Tensor((32,), "float32")):
       T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=32))
       lane = T.cuda.lane_id()
       T.cuda.cta_sync()
       X[lane] = (X[lane]  # (A comment's bracket.
                  * 0.5)
       T.cuda.warp_sync()
"""


def listings_project(path, extra=""):
    return Project(path).write(
        {
            "index.rst": "Home\n====\n\n.. toctree::\n\n   guide/page\n",
            "guide/page.rst": PAGE + extra,
            "kernels/root.cuh": "\n__device__ float root(float x) {\n  return __fsqrt_rz(x);\n}\n",
        }
    )


def listed_markup(script):
    return json.loads(re.search(r'detail: (".*")', script.read_text())[1])


def listed_lines(script):
    """Each line's text, and the kernel's lines that it came from."""
    found = re.findall(r'<span data-from="([\d ]*)"[^>]*>(.*)\n</span>', listed_markup(script))
    return [(html.unescape(re.sub("<.*?>", "", text)), origins) for origins, text in found]
