// What device code needs from <cuda.h> and <cuda_runtime.h>, whose functions are for the host.
#pragma once
#include <tiledoc_integers.h>

struct alignas(64) CUtensorMap_st {
  unsigned long long opaque[16];
};
using CUtensorMap = CUtensorMap_st;
