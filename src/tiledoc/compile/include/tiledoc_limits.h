// <cfloat> and <climits> for NVRTC.
#pragma once
#include <cuda/std/cfloat>
#include <cuda/std/climits>
