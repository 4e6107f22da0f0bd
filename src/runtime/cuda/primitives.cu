// The only file that nvcc compiles.

#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>

#include "runtime/cuda/primitives.hpp"

namespace numkiln::cuda {

cudaError_t radix_sort(void* scratch, std::size_t& bytes, std::uint32_t* const (&keys)[2],
                       std::uint32_t* const (&values)[2], int count, int& sorted,
                       cudaStream_t stream) {
  cub::DoubleBuffer<std::uint32_t> key_pair(keys[0], keys[1]);
  cub::DoubleBuffer<std::uint32_t> value_pair(values[0], values[1]);
  const cudaError_t status =
      cub::DeviceRadixSort::SortPairs(scratch, bytes, key_pair, value_pair, count, 0, 32, stream);
  sorted = value_pair.selector;
  return status;
}

cudaError_t running_sums(void* scratch, std::size_t& bytes, std::int64_t* values, int count,
                         cudaStream_t stream) {
  return cub::DeviceScan::InclusiveSum(scratch, bytes, values, values, count, stream);
}

}  // namespace numkiln::cuda
