/// @file
/// Copies from global to shared memory that bypass registers. Each thread issues its own, and
/// waits for its own. Needs sm_80 or newer.
#pragma once

#include "mbarrier.cuh"

namespace tiles {

/// Starts writing 16 bytes of shared memory.
/// @rst
/// This example reads only 8 of each lane's 16 bytes, so two floats of every four become zero.
///
/// .. kernel:: cuda
///    :name: copy-halves
///
///    #include "cp_async.cuh"
///
///    extern "C" __global__ void copy_halves(const float4* x, float4* y) {
///      __shared__ float4 tile[32];
///      tiles::cp_async_16(&tile[threadIdx.x], &x[threadIdx.x], 8);
///      tiles::cp_async_commit();
///      tiles::cp_async_wait<0>();
///      y[threadIdx.x] = tile[threadIdx.x];  // A thread reads its own copy, so no barrier is needed.
///    }
///
/// .. kernel-run:: copy-halves
///
///    x = randn((32, 4), "float32")
///    y = output((32, 4), "float32")
///    copy_halves(x, y, grid=1, block=32)
///    expected = x.copy()
///    expected[:, 2:] = 0
///    check(y, expected)
/// @endrst
/// @param to An address in shared memory, aligned to 16 bytes.
/// @param from An address in global memory, aligned to 16 bytes.
/// @param source_bytes How many bytes to read, from 0 to 16. The rest are written as zeros.
__device__ inline void cp_async_16(void* to, const void* from, uint32_t source_bytes = 16) {
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;"
               :: "r"(shared_address(to)), "l"(__cvta_generic_to_global(from)), "r"(source_bytes)
               : "memory");
}

/// Closes a group, which holds this thread's copies since the last call. It may be empty.
__device__ inline void cp_async_commit() {
  asm volatile("cp.async.commit_group;" ::: "memory");
}

/// Waits for this thread's groups. Other threads may read the data only after a further barrier.
/// @tparam Pending How many of the newest groups may still be in flight.
template <int Pending>
__device__ void cp_async_wait() {
  asm volatile("cp.async.wait_group %0;" :: "n"(Pending) : "memory");
}

}  // namespace tiles
