#include "core/text.hpp"
#include "runtime/cuda/api.hpp"
#include "runtime/cuda/runtime.hpp"

namespace numkiln::cuda {
namespace {

std::string explain(cudaError_t status) {
  int version = 0;
  cudaDriverGetVersion(&version);
  if (version == 0) return "no NVIDIA driver is installed";
  if (status == cudaErrorInsufficientDriver) {
    return concat("the driver supports CUDA ", version / 1000, ", but this build needs CUDA ",
                  CUDART_VERSION / 1000);
  }
  return cudaGetErrorString(status == cudaSuccess ? cudaErrorNoDevice : status);
}

Inventory look() {
  Inventory found;
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status != cudaSuccess || count == 0) {
    cudaGetLastError();
    found.why_none = explain(status);
    return found;
  }
  for (int index = 0; index < count; ++index) {
    cudaDeviceProp gpu{};
    check(cudaGetDeviceProperties(&gpu, index), "read the properties of a GPU");
    found.gpus.push_back({.name = gpu.name,
                          .capability = 10 * gpu.major + gpu.minor,
                          .multiprocessors = gpu.multiProcessorCount,
                          .shared_bytes_per_block = static_cast<int>(gpu.sharedMemPerBlockOptin),
                          .memory_bytes = static_cast<std::int64_t>(gpu.totalGlobalMem)});
  }
  return found;
}

}  // namespace

const Inventory& inventory() {
  static const Inventory kFound = look();
  return kFound;
}

}  // namespace numkiln::cuda
