// Lets code find the names of libcu++ in std. As in a host compiler's library, including any
// standard header also brings the most common names, such as std::move and std::is_same.
#pragma once
#include <cuda/std/type_traits>
#include <cuda/std/utility>

namespace std {
using namespace ::cuda::std;
}  // namespace std
