#pragma once

// The tables of the CPU's transforms, for T of float or double.

#include <complex>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

namespace numkiln::signal {

/// Lengths with a larger prime factor are faster as a convolution.
inline constexpr int kLargestRadix = 211;

/// exp(-2 pi i numerator / denominator), for a numerator of 0 or more.
std::complex<double> root_of_unity(std::int64_t numerator, std::int64_t denominator);

/// Joins each `radix` neighbouring transforms of length `span`, in place.
template <class T>
struct Pass {
  int radix;
  std::int64_t span;
  /// For each element of a span, those of all transforms but the first.
  std::vector<std::complex<T>> twiddles;
  /// Of an odd radix.
  std::vector<std::complex<T>> roots;
};

/// A transform by decimation in time, which each SIMD lane does on its own data.
template <class T>
struct LanePlan {
  explicit LanePlan(std::int64_t length);

  [[nodiscard]] std::int64_t length() const { return std::ssize(places); }

  /// Where each element must be before the first pass. After the last they are in order.
  std::vector<std::int64_t> places;
  std::vector<Pass<T>> passes;
};

/// A long transform as a matrix, so that one row of the input fills the lanes.
struct Split {
  std::int64_t height;
  std::int64_t width;
  /// The share of the lanes that do useful work.
  double efficiency;
};

Split best_split(std::int64_t length, int lanes);

template <class T>
struct SplitPlan {
  SplitPlan(const Split& split, int lanes);

  LanePlan<T> columns;
  LanePlan<T> rows;
  // The twiddle between the two is the product of these, since a whole table would be as large as
  // the data.
  /// For each column, a vector of real parts and one of imaginary parts.
  std::vector<T> by_lane;
  /// For each column, a number for each group of rows.
  std::vector<std::complex<T>> by_group;
};

/// Each thread keeps its recent plans.
template <class T>
std::shared_ptr<const LanePlan<T>> lane_plan(std::int64_t length);
template <class T>
std::shared_ptr<const SplitPlan<T>> split_plan(const Split& split, int lanes);

}  // namespace numkiln::signal
