#pragma once

#include <algorithm>
#include <array>
#include <bit>

namespace numkiln::io {

/// The number at an address of any alignment.
template <class T>
T load(const char* address, std::endian order = std::endian::little) {
  std::array<char, sizeof(T)> bytes{};
  std::copy_n(address, sizeof(T), bytes.begin());
  if (order != std::endian::native) std::ranges::reverse(bytes);
  return std::bit_cast<T>(bytes);
}

template <class T>
std::array<char, sizeof(T)> little_endian_bytes(T value) {
  auto bytes = std::bit_cast<std::array<char, sizeof(T)>>(value);
  if (std::endian::native != std::endian::little) std::ranges::reverse(bytes);
  return bytes;
}

}  // namespace numkiln::io
