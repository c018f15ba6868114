// Linked into every whole file. It turns the ways in which host code ends a program into messages.
// The linker's --wrap option sends the file's calls of a function `f` to `__wrap_f`.
#include <cuda_runtime_api.h>
#include <cxxabi.h>
#include <getopt.h>

#include <csetjmp>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <exception>
#include <typeinfo>

#define EXPORT extern "C" __attribute__((visibility("default")))

namespace {

// These are the values of `_Ending` in loading.py.
enum Ending { kReturned, kExited, kFailed };

thread_local std::jmp_buf* escape;
thread_local int status;
thread_local char message[2000];

struct Registered {
  const void* stub;
  const char* symbol;
  Registered* next;
};
Registered* kernels;

template <class Body>
int guarded(bool wait, Body body) {
  std::jmp_buf here;
  escape = &here;
  volatile int ending = kReturned;
  switch (setjmp(here)) {
    case kReturned:
      try {
        body();
      } catch (const std::exception& error) {
        const char* type = abi::__cxa_demangle(typeid(error).name(), nullptr, nullptr, nullptr);
        std::snprintf(message, sizeof message, "threw %s: %s", type, error.what());
        ending = kFailed;
      } catch (...) {
        std::strcpy(message, "threw an exception that is not a std::exception");
        ending = kFailed;
      }
      break;
    case kExited:
      ending = kExited;
      break;
    default:
      ending = kFailed;
  }
  escape = nullptr;
  std::fflush(nullptr);
  cudaError_t error = cudaGetLastError();
  if (!error && wait) error = cudaDeviceSynchronize();
  if (error && ending != kFailed) {
    std::snprintf(message, sizeof message, "left a CUDA error: %s (%s)", cudaGetErrorString(error),
                  cudaGetErrorName(error));
    return kFailed;
  }
  return ending;
}

}  // namespace

EXPORT int tiledoc_call(void (*call)(int, void**, void*), int count, void** arguments, void* result,
                        bool wait) {
  return guarded(wait, [&] { call(count, arguments, result); });
}

EXPORT int tiledoc_main(int (*start)(int, char**), int count, char** arguments, bool wait) {
  optind = 0;  // This lets getopt start again, if main is called twice.
  return guarded(wait, [&] { status = start(count, arguments); });
}

EXPORT int tiledoc_pending() { return guarded(false, [] {}); }
EXPORT int tiledoc_status() { return status; }
EXPORT const char* tiledoc_message() { return message; }

// The symbol that the cubin has for the kernel with this stub.
EXPORT const char* tiledoc_symbol(const void* stub) {
  for (Registered* each = kernels; each; each = each->next) {
    if (each->stub == stub) return each->symbol;
  }
  return "";
}

// The kernel itself. It shares its __device__ and __constant__ variables with the host code.
EXPORT void* tiledoc_kernel(const char* symbol) {
  cudaFunction_t function = nullptr;
  for (Registered* each = kernels; each; each = each->next) {
    if (!std::strcmp(each->symbol, symbol)) cudaGetFuncBySymbol(&function, each->stub);
  }
  return function;
}

extern "C" {

void __real___cudaRegisterFunction(void**, const char*, char*, const char*, int, void*, void*,
                                   void*, void*, int*);
void __wrap___cudaRegisterFunction(void** module, const char* stub, char* function,
                                   const char* symbol, int limit, void* thread, void* block,
                                   void* block_size, void* grid_size, int* warp_size) {
  kernels = new Registered{stub, symbol, kernels};
  __real___cudaRegisterFunction(module, stub, function, symbol, limit, thread, block, block_size,
                                grid_size, warp_size);
}

[[noreturn]] void __real_exit(int);
[[noreturn]] void __wrap_exit(int code) {
  status = code;
  if (escape) std::longjmp(*escape, kExited);
  __real_exit(code);
}

[[noreturn]] void __wrap___assert_fail(const char* condition, const char* file, unsigned line,
                                       const char*) {
  const char* slash = std::strrchr(file, '/');
  std::snprintf(message, sizeof message, "failed the assertion `%s` in %s:%u", condition,
                slash ? slash + 1 : file, line);
  if (escape) std::longjmp(*escape, kFailed);
  std::fprintf(stderr, "A thread %s\n", message);
  std::abort();
}

// Many programs end by resetting the device, which would free the run's own arrays too.
cudaError_t __wrap_cudaDeviceReset() { return cudaDeviceSynchronize(); }

}  // extern "C"

#include "tiledoc_watching.h"
