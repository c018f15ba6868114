"""A project whose examples reach every kind of file that a download must carry."""

import ast
import shlex

from support.project import Project

#: Text that no plain string literal can hold.
AWKWARD = "// é \"\"\" ''' \\n \\ </script> \f x\n"
WEIGHTS = bytes(range(256))
#: As a run sees it. The file itself has CRLF line endings.
TABLE = b"1,2\r\n3,4\r\n"

INDEX = """
Examples
========

.. toctree::

   guide/kernels

.. kernel-run:: weigh
   :name: random
   :data: weights.bin "tables/some rows.csv"
   :timeout: 30

   from helpers.reference import expected
   w = cp.asarray(np.fromfile("weights.bin", "uint8"))
   y = output(256, "float32")
   kernels["weigh<2>"](w, y, grid=1, block=256)
   check(y, expected(w), label="weighted")
   print(open("tables/some rows.csv", "rb").read())

.. kernel-run:: weigh
   :name: wrong
   :expect: failed-check

   y = output(256, "float32")
   kernels["weigh<2>"](cp.ones(256, "uint8"), y, grid=1, block=256)
   check(y, cp.zeros(256, "float32"))
"""
KERNELS = """
Kernels
=======

.. kernel:: cuda
   :name: weigh
   :instantiate: weigh<2>
   :options: -DOFFSET=3 -Ivendor

   #include "math/scale.cuh"
   #include <bias.cuh>
   template <int N> __global__ void weigh(const unsigned char* w, float* y) {
     y[threadIdx.x] = N * scale(w[threadIdx.x]) + OFFSET + BIAS;
   }
"""


def portable_project(path):
    return Project(path).write(
        {
            "index.rst": INDEX,
            "guide/kernels.rst": KERNELS,
            "kernels/math/scale.cuh": (
                b'#include "../factor.cuh"\r\n'
                b"__device__ float scale(float x) { return FACTOR * x; }\r\n"
            ),
            "kernels/factor.cuh": f"{AWKWARD}#define FACTOR 5\n".encode(),
            "vendor/bias.cuh": "#define BIAS 4\n",
            "kernels/helpers/__init__.py": "",
            "kernels/helpers/reference.py": '''
                def expected(w):
                    """What weigh<2> computes."""
                    return 10 * w.astype("float32") + 7
                ''',
            "kernels/unused.cuh": "// Nothing includes this.\n",
            "weights.bin": WEIGHTS,
            "tables/some rows.csv": TABLE,
        },
        conf='tiledoc_execute = "never"\nsuppress_warnings = ["tiledoc.missing"]',
    )


def heading_commands(script):
    """The commands that a download's heading tells its reader to type, each as a list of words."""
    heading = ast.get_docstring(ast.parse(script.read_text("utf-8")), clean=False)
    return [shlex.split(line) for line in heading.split("\n") if line.startswith("    ")]
