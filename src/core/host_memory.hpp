#pragma once

#include <cstdint>
#include <memory>

#include "core/buffer.hpp"
#include "numkiln/dtype.hpp"
#include "numkiln/shape.hpp"

namespace numkiln {

/// All that the machine has.
std::int64_t host_memory_bytes();

/// Whether the machine could hold such an array at all.
bool fits_host_memory(DType dtype, const Shape& shape);

/// Host memory aligned for any vector. Throws OutOfMemoryError.
std::shared_ptr<detail::Buffer> allocate_host(std::int64_t bytes);

}  // namespace numkiln
