#pragma once

#include <cstdint>

#include "core/dtypes.hpp"
#include "numkiln/array.hpp"

namespace numkiln::workloads {

/// SplitMix64. Unlike the standard distributions, it gives the same numbers on every platform.
class Random {
 public:
  explicit Random(std::uint64_t seed) : state_(seed) {}

  std::uint64_t bits() {
    std::uint64_t mixed = state_ += 0x9E3779B97F4A7C15;
    mixed = (mixed ^ (mixed >> 30)) * 0xBF58476D1CE4E5B9;
    mixed = (mixed ^ (mixed >> 27)) * 0x94D049BB133111EB;
    return mixed ^ (mixed >> 31);
  }

  /// From 0 up to `count`.
  std::int64_t below(std::int64_t count) { return static_cast<std::int64_t>(bits() >> 1) % count; }

  /// Each part uniform between `low` and 1.
  template <class T>
  T uniform(double low = 0) {
    if constexpr (kIsComplex<T>) {
      const auto real = uniform<RealOf<T>>(low);
      return {real, uniform<RealOf<T>>(low)};
    } else {
      const double unit =
          (static_cast<double>(static_cast<std::int64_t>(bits() >> 12)) + 0.5) * 0x1p-52;
      return static_cast<T>(low + (1 - low) * unit);
    }
  }

 private:
  std::uint64_t state_;
};

/// Real or complex numbers, with each part uniform between `low` and `high`.
Array uniform_array(DType dtype, const Shape& shape, double low, double high, Random& random);

}  // namespace numkiln::workloads
