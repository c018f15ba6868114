"""Stand-ins for the standard headers that people include out of habit, which NVRTC lacks."""

from __future__ import annotations

_OWN = {
    "tiledoc_integers.h": "cstdint stdint.h cinttypes inttypes.h cstddef stddef.h",
    "tiledoc_limits.h": "cfloat float.h climits limits.h",
    "tiledoc_math.h": "cmath math.h",
    "tiledoc_library.h": "cstdio stdio.h cstdlib stdlib.h cstring string.h cassert assert.h",
    "tiledoc_cuda.h": "cuda.h cudaTypedefs.h cuda_runtime.h cuda_runtime_api.h "
    "device_launch_parameters.h device_functions.h",
}
_FROM_LIBCUDACXX = (
    "array bit complex concepts functional limits numeric span tuple type_traits utility"
)
_AS_STD = "namespace std { using namespace ::cuda::std; }\n"

HEADERS = {name: f"#include <{own}>\n" for own, names in _OWN.items() for name in names.split()}
HEADERS |= {name: f"#include <cuda/std/{name}>\n{_AS_STD}" for name in _FROM_LIBCUDACXX.split()}
HEADERS["algorithm"] = "#include <cuda/std/__algorithm_>\n" + _AS_STD
