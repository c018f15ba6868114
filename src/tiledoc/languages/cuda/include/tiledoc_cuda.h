// What device code needs from <cuda.h> and <cuda_runtime.h>, whose functions are for the host.
#pragma once
#include <tiledoc_integers.h>

// CUDA 13 raised the alignment from 64 bytes.
struct alignas(__CUDACC_VER_MAJOR__ >= 13 ? 128 : 64) CUtensorMap_st {
  unsigned long long opaque[16];
};
using CUtensorMap = CUtensorMap_st;
