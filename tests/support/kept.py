"""A project whose records keep code. With no GPU, its runs only note the launches in the record."""

import os

import pytest

from support import host_worker
from support.pages import kernel, page, run
from support.project import REPOSITORY, Project

SCALE = """
#include "factor.cuh"
extern "C" __global__ void scale(float* x) {
#if __CUDA_ARCH__ >= 900
  x[threadIdx.x] = __fsqrt_rz(checked(x[threadIdx.x]));
#else
  x[threadIdx.x] = __frcp_rz(x[threadIdx.x]);
#endif
}
"""
HEADER = """
#include <cassert>
__device__ float checked(float x) { assert(x > 0); return x; }
"""
ENTRY = """
.. instruction:: st.global

   .reg .b64 a; .reg .b32 v;
   st.global.b32 [a], v;

"""


def noting(name, entry):
    """The body of a run whose record says that it launched this entry."""
    return f"""
        from tiledoc.execute.worker.state import state
        from tiledoc.model.record import Launch
        state.record.launches.append(Launch("{name}", "{entry}", [1] * 3, [32, 1, 1], 0, None, []))
        check([1], [1])
    """


FILES = {
    "index.rst": page(
        kernel("scale", SCALE, show="ptx sass"),
        run("first", noting("scale", "scale"), "scale"),
        run("second", noting("scale", "scale"), "scale"),
        ENTRY,
    ),
    "kernels/factor.cuh": HEADER,
}


def recorded_project(path):
    """Built once through the NumPy worker."""
    project = Project(path).write(FILES, "tiledoc_keep_targets = True")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONPATH", str(REPOSITORY / "tests"), prepend=os.pathsep)
        host_worker.install(patch.setattr)
        built = project.build()
    assert (built.executed, built.warnings) == (["first", "second"], [])
    return project
