#pragma once

// CUB's algorithms. Each takes scratch memory as CUB does: given none, it only sets `bytes`.

#include <cuda_runtime_api.h>

#include <cstddef>
#include <cstdint>

namespace numkiln::cuda {

/// Sorts the first array of each pair, and uses the second. `sorted` tells where the result is.
cudaError_t radix_sort(void* scratch, std::size_t& bytes, std::uint32_t* const (&keys)[2],
                       std::uint32_t* const (&values)[2], int count, int& sorted,
                       cudaStream_t stream);

cudaError_t running_sums(void* scratch, std::size_t& bytes, std::int64_t* values, int count,
                         cudaStream_t stream);

}  // namespace numkiln::cuda
