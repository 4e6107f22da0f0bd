#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace numkiln::io {

/// Three bytes can stand for 264.
inline constexpr std::int64_t kMostLzfGrowth = 88;

/// Unpacks LZF, the compression of PCD. False unless it is sound, and fills `unpacked` exactly.
bool unpack_lzf(std::string_view packed, std::span<char> unpacked);

}  // namespace numkiln::io
