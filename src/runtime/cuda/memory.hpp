#pragma once

// Pooled device memory and pinned host memory. Freeing never names a stream, so an array may
// outlive the stream that it was made on. What a captured stream allocates or uses is held by its
// graph too.

#include <cuda_runtime_api.h>

#include "numkiln/array.hpp"

namespace numkiln::cuda {

/// For work on `stream` of GPU `index`, which must be current.
Array allocate_on_gpu(DType dtype, const Shape& shape, int index, cudaStream_t stream);

/// The caller keeps it until the copies that use it are complete.
Array allocate_pinned(DType dtype, const Shape& shape);

/// Of a host array that is not empty, whoever pinned it.
bool is_pinned(const Array& host);

/// Notes that `stream` uses an array. Throws DeviceError if it is not memory of its GPU.
void note_use(const Array& array, cudaStream_t stream);

}  // namespace numkiln::cuda
