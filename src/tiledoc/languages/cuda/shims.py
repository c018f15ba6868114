"""Stand-ins for the standard headers that people include out of habit, which NVRTC lacks."""

from __future__ import annotations

_OWN = {
    "tiledoc_integers.h": "cstdint stdint.h cinttypes inttypes.h cstddef stddef.h sys/types.h",
    "tiledoc_limits.h": "cfloat float.h climits limits.h",
    "tiledoc_math.h": "cmath math.h",
    "tiledoc_library.h": "cstdio stdio.h cstdlib stdlib.h cstring string.h cassert assert.h "
    "stdbool.h cstdbool",
    # A file of kernels often includes cuBLAS's header only because its neighbours need it.
    "tiledoc_cuda.h": "cuda.h cudaTypedefs.h cuda_runtime.h cuda_runtime_api.h "
    "device_launch_parameters.h device_functions.h cublas_v2.h",
    "tiledoc_algorithm.h": "algorithm",
    "tiledoc_cub.h": "cub/cub.cuh",
}
_FROM_LIBCUDACXX = (
    "array bit complex concepts functional initializer_list iterator limits numbers numeric "
    "optional ratio span tuple type_traits utility variant"
)
_AS_STD = "#include <tiledoc_std.h>\n"

HEADERS = {name: f"#include <{own}>\n" for own, names in _OWN.items() for name in names.split()}
HEADERS |= {name: f"#include <cuda/std/{name}>\n{_AS_STD}" for name in _FROM_LIBCUDACXX.split()}
