// The Euclidean norm of each row of a matrix. Build it alone with: nvcc row_norms.cu
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <stdexcept>
#include <vector>

// One warp owns one row, and its lanes read neighbouring columns.
template <class T>
__global__ void norm_of_each_row(const T* x, float* norms, int rows, int columns) {
  int row = blockIdx.x * blockDim.y + threadIdx.y;
  if (row >= rows) return;
  float sum = 0;
  for (int column = threadIdx.x; column < columns; column += 32) {
    float value = x[size_t(row) * columns + column];
    sum += value * value;
  }
  for (int step = 16; step > 0; step /= 2) sum += __shfl_xor_sync(~0u, sum, step);
  if (threadIdx.x == 0) norms[row] = sqrtf(sum);
}

template <class T>
void row_norms(const T* x, float* norms, int rows, int columns, cudaStream_t stream = 0) {
  if (rows <= 0) throw std::invalid_argument("a matrix needs at least one row");
  constexpr int kWarps = 8;
  int blocks = (rows + kWarps - 1) / kWarps;
  norm_of_each_row<<<blocks, dim3(32, kWarps), 0, stream>>>(x, norms, rows, columns);
}

int main(int argc, char** argv) {
  int columns = argc > 1 ? std::atoi(argv[1]) : 9;
  std::vector<float> ones(columns, 1.0f);
  float *x, *norm, answer;
  cudaMalloc(&x, columns * sizeof(float));
  cudaMalloc(&norm, sizeof(float));
  cudaMemcpy(x, ones.data(), columns * sizeof(float), cudaMemcpyHostToDevice);
  row_norms(x, norm, 1, columns);
  cudaMemcpy(&answer, norm, sizeof(float), cudaMemcpyDeviceToHost);
  std::printf("The norm of %d ones is %g.\n", columns, answer);
  cudaFree(x);
  cudaFree(norm);
  return std::fabs(answer - std::sqrt(float(columns))) < 1e-3f ? 0 : 1;
}
