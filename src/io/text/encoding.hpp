#pragma once

#include <string_view>

#include "io/byte_source.hpp"

namespace numkiln::io {

/// The rest of `source` without its byte-order mark, and as UTF-8 if that mark names UTF-16 or
/// UTF-32. Other bytes stay as they are: numbers are spelled alike in every 8-bit encoding. It
/// lives as long as `source`.
std::string_view read_decoded(ByteSource& source);

}  // namespace numkiln::io
