// <cstdint> and <cstddef> for NVRTC. libcu++ declares the types globally and in cuda::std.
#pragma once
#include <cuda/std/cstdint>

namespace std {
using ::int8_t, ::int16_t, ::int32_t, ::int64_t, ::intptr_t, ::intmax_t, ::ptrdiff_t;
using ::uint8_t, ::uint16_t, ::uint32_t, ::uint64_t, ::uintptr_t, ::uintmax_t, ::size_t;
using nullptr_t = decltype(nullptr);
}  // namespace std
