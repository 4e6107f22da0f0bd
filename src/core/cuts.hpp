#pragma once

#include <cstdint>

namespace numkiln {

/// The first index from `begin` up to `end` for which a condition holds, or `end`. It must hold for
/// all after that one too.
template <class Condition>
std::int64_t first_where(std::int64_t begin, std::int64_t end, const Condition& holds) {
  while (begin < end) {
    const std::int64_t middle = begin + (end - begin) / 2;
    if (holds(middle)) {
      end = middle;
    } else {
      begin = middle + 1;
    }
  }
  return begin;
}

/// Where share `index` starts, of `count` items in `shares` that differ by at most one.
constexpr std::int64_t even_start(std::int64_t count, std::int64_t shares, std::int64_t index) {
  return count / shares * index + count % shares * index / shares;
}

}  // namespace numkiln
