// <algorithm> for NVRTC. Older versions of libcu++ have it only under a private name.
#pragma once
#if __has_include(<cuda/std/algorithm>)
#include <cuda/std/algorithm>
#elif __has_include(<cuda/std/__algorithm_>)
#include <cuda/std/__algorithm_>
#endif
#include <tiledoc_std.h>
