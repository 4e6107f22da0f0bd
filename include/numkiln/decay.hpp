#pragma once

// Making and preparing matrices whose entries decay away from the diagonal.

#include <limits>
#include <optional>

#include "numkiln/execution.hpp"
#include "numkiln/export.hpp"

namespace numkiln {

struct DecayOptions {
  double c = 1;
  /// Must be given.
  double v = std::numeric_limits<double>::quiet_NaN();
  /// float16, float32 or float64. An entry is computed in double, and then rounded.
  DType dtype = DType::kFloat64;
};

/// The matrix c v^|i - j| on the CPU. `shape` has the numbers of rows and columns.
NUMKILN_API Array exponential_decay(const Shape& shape, const DecayOptions& options);

/// The same for c / (|i - j|^v + 1).
NUMKILN_API Array algebraic_decay(const Shape& shape, const DecayOptions& options);

struct TruncateOptions {
  /// Must be given. It is not rounded to the array's type, and an entry of just this size stays.
  double threshold = std::numeric_limits<double>::quiet_NaN();
  /// Receives the result. It may be the array itself, but must not overlap it otherwise.
  std::optional<Array> out{};
  Execution execution{};
};

/// A float16, float32 or float64 array with 0 for each entry that is smaller in magnitude than the
/// threshold. NaN stays. It runs on the CPU, CUDA and OpenCL.
NUMKILN_API Array truncate(const Array& a, const TruncateOptions& options);

struct SpatialOrderOptions {
  /// How many rows of the matrix each site has, which may be 0. Without it, each has one.
  std::optional<Array> sizes{};
  std::optional<Array> out{};
  Execution execution{};
};

/// The rows of a matrix, as int64, in the order of their sites along a Hilbert curve: the order
/// that gathers the entries of near sites in few tiles. `coordinates` is (n, d), with d from 1
/// to 3. A site's rows stay together and in order, and sites at one place go by their index. It
/// runs on the CPU, and the result goes to the device of the coordinates.
NUMKILN_API Array spatial_order(const Array& coordinates, const SpatialOrderOptions& options = {});

}  // namespace numkiln
