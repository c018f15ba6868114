#include <c10/cuda/CUDAStream.h>
#include <torch/extension.h>

// One block clamps one row, to that row's own limit.
__global__ void clamp_row(const float* x, const float* limits, float* y, int width) {
  const float limit = limits[blockIdx.x];
  const size_t start = size_t(blockIdx.x) * width;
  for (int i = threadIdx.x; i < width; i += blockDim.x) {
    y[start + i] = fminf(fmaxf(x[start + i], -limit), limit);
  }
}

torch::Tensor clamp_rows(torch::Tensor x, torch::Tensor limits) {
  TORCH_CHECK(x.is_cuda() && x.is_contiguous() && x.dim() == 2, "x must be a dense CUDA matrix");
  TORCH_CHECK(limits.is_cuda() && limits.is_contiguous() && limits.numel() == x.size(0),
              "limits must hold one value for each row");
  auto y = torch::empty_like(x);
  clamp_row<<<x.size(0), 128, 0, c10::cuda::getCurrentCUDAStream()>>>(
      x.data_ptr<float>(), limits.data_ptr<float>(), y.data_ptr<float>(), x.size(1));
  return y;
}

PYBIND11_MODULE(TORCH_EXTENSION_NAME, module) { module.def("clamp_rows", &clamp_rows); }
