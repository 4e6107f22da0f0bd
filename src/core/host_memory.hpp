#pragma once

#include <cstdint>
#include <memory>

#include "core/buffer.hpp"

namespace numkiln {

/// All that the machine has.
std::int64_t host_memory_bytes();

/// Host memory aligned for any vector. Throws OutOfMemoryError.
std::shared_ptr<detail::Buffer> allocate_host(std::int64_t bytes);

}  // namespace numkiln
