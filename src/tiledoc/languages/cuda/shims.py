"""Stand-ins for the standard headers that people include out of habit, which NVRTC lacks."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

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

#: NVRTC and libcu++ each define functions such as ``abs``, and ``using namespace std`` makes both
#: visible. C++ has no way to hide either, so the code that follows this header calls a third one.
_UNAMBIGUOUS = """#include <cuda/std/cmath>
#include <cuda/std/cstdlib>
template <class... Types>
__device__ constexpr auto tiledoc_{0}(Types... values) -> decltype(::cuda::std::{0}(values...)) {{
  return ::cuda::std::{0}(values...);
}}
namespace cuda::std {{
inline namespace _LIBCUDACXX_ABI_NAMESPACE {{ using ::tiledoc_{0}; }}
}}
#define {0} tiledoc_{0}
"""


def unambiguous(log: str) -> Iterator[str]:
    """Return a stand-in's name for each function that a log finds in both NVRTC and libcu++."""
    both = r'overloaded function "(\w+)" matches.*(?:\n +function.*)*?\n +function.*cuda::std::'
    return (f"tiledoc_one_{name}.h" for name in dict.fromkeys(re.findall(both, log)))


def headers_for(options: Iterable[str]) -> dict[str, str]:
    """Return every stand-in, with those of `unambiguous` that the options include."""
    asked = re.findall(r"tiledoc_one_(\w+)\.h", " ".join(options))
    return HEADERS | {f"tiledoc_one_{name}.h": _UNAMBIGUOUS.format(name) for name in asked}
