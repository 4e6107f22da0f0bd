#pragma once

#include <string>
#include <string_view>

#include "io/byte_source.hpp"

namespace numkiln::io {

inline constexpr std::string_view kGzipSignature = "\x1f\x8b\x08";

/// Unpacks the rest of `source`: every member, each checked against its checksum.
std::string gunzip(ByteSource& source);

}  // namespace numkiln::io
