// A part of tiledoc_host.cpp. It lets an instrument replace the file's device code, and stand
// around each launch that the host code makes. The other half is in watching.py.
#pragma once

namespace {

// The argument of __cudaRegisterFatBinary.
struct DeviceCode {
  int magic, version;
  const void *data, *more;
};

using Start = cudaError_t (*)(void*);
cudaError_t (*watcher)(const char* symbol, const dim3* grid, const dim3* block, Start, void*);

template <class Launch>
cudaError_t watched(const void* kernel, dim3 grid, dim3 block, Launch launch) {
  if (!watcher) return launch();
  const char* symbol = tiledoc_symbol(kernel);
#if CUDART_VERSION >= 12030
  if (!*symbol) cudaFuncGetName(&symbol, kernel);  // `<<<>>>` may pass a handle, not the stub.
#endif
  Start start = [](void* each) { return (*static_cast<Launch*>(each))(); };
  return watcher(symbol, &grid, &block, start, &launch);
}

}  // namespace

EXPORT void tiledoc_watch(decltype(watcher) function) { watcher = function; }

extern "C" {

// This is called as the library loads, so the replacement's address comes in the environment. The
// file's own code is registered first, before that of any static library.
void** __real___cudaRegisterFatBinary(DeviceCode*);
void** __wrap___cudaRegisterFatBinary(DeviceCode* code) {
  const char* address = std::getenv("TILEDOC_CUBIN_ADDRESS");
  static DeviceCode replacement;
  if (!address || replacement.data) return __real___cudaRegisterFatBinary(code);
  replacement = {code->magic, 1, reinterpret_cast<void*>(std::strtoull(address, nullptr, 10))};
  return __real___cudaRegisterFatBinary(&replacement);
}

// The real functions are weak, because not every version of the runtime has them all.
#define WATCH(name)                                                                               \
  [[gnu::weak]] cudaError_t __real_##name(const void*, dim3, dim3, void**, size_t, cudaStream_t); \
  cudaError_t __wrap_##name(const void* kernel, dim3 grid, dim3 block, void** arguments,          \
                            size_t shared, cudaStream_t stream) {                                 \
    return watched(kernel, grid, block,                                                           \
                   [&] { return __real_##name(kernel, grid, block, arguments, shared, stream); }); \
  }
#define WATCH_CONFIGURED(name)                                                                    \
  [[gnu::weak]] cudaError_t __real_##name(const cudaLaunchConfig_t*, const void*, void**);        \
  cudaError_t __wrap_##name(const cudaLaunchConfig_t* config, const void* kernel,                 \
                            void** arguments) {                                                   \
    return watched(kernel, config->gridDim, config->blockDim,                                     \
                   [&] { return __real_##name(config, kernel, arguments); });                     \
  }

// The second of each pair is for `--default-stream per-thread`.
WATCH(__cudaLaunchKernel) WATCH(__cudaLaunchKernel_ptsz)
WATCH(cudaLaunchKernel) WATCH(cudaLaunchKernel_ptsz)
WATCH(cudaLaunchCooperativeKernel) WATCH(cudaLaunchCooperativeKernel_ptsz)
WATCH_CONFIGURED(cudaLaunchKernelExC) WATCH_CONFIGURED(cudaLaunchKernelExC_ptsz)

}  // extern "C"
