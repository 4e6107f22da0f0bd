#pragma once

#include <cstdint>

namespace numkiln::cpu {

/// As memcpy, but past the caches. A GPU fetches from memory much faster than from the caches of
/// many cores, and the target need not be read first.
void stream_bytes(const char* from, char* to, std::int64_t bytes);

}  // namespace numkiln::cpu
