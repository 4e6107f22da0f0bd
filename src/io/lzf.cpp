// The top three bits of a first byte are 0 before bytes that stand for themselves. Else they give
// the length of a repeat, and 7 takes a further byte for it. The rest, and one more byte, say how
// far back the repeat starts.

#include "io/lzf.hpp"

#include <algorithm>

namespace numkiln::io {

bool unpack_lzf(std::string_view packed, std::span<char> unpacked) {
  std::size_t read = 0;
  std::size_t written = 0;
  const auto next = [&]() -> std::size_t {
    return read++ < packed.size() ? static_cast<unsigned char>(packed[read - 1]) : 0;
  };
  while (read < packed.size()) {
    const std::size_t first = next();
    const std::size_t high = first >> 5;
    const std::size_t low = first & 31;
    const std::size_t length = high == 0 ? low + 1 : high + (high == 7 ? next() : 0) + 2;
    if (length > unpacked.size() - written) return false;
    if (high == 0) {
      if (length > packed.size() - read) return false;
      std::copy_n(&packed[read], length, &unpacked[written]);
      read += length;
      written += length;
      continue;
    }
    const std::size_t distance = (low << 8) + next() + 1;
    if (distance > written) return false;
    // Byte by byte, since a repeat may overlap itself.
    for (const std::size_t end = written + length; written < end; ++written) {
      unpacked[written] = unpacked[written - distance];
    }
  }
  return read == packed.size() && written == unpacked.size();
}

}  // namespace numkiln::io
