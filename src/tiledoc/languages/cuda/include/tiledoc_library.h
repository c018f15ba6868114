// <cstdio>, <cstdlib>, <cstring> and <cassert> for NVRTC, which has their device parts built in.
#pragma once

namespace std {
using ::printf, ::malloc, ::free, ::memcpy, ::memset, ::abs, ::size_t;
}  // namespace std
