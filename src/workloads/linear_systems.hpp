#pragma once

// Made-up linear systems, and the measure of a solution. The demo, the tests and the benchmark
// share them. They use none of the library's kernels.

#include <cstdint>

#include "numkiln/array.hpp"

namespace numkiln::workloads {

enum class MatrixKind : std::uint8_t {
  /// Real and imaginary parts uniform in (0, 1), in A and in B.
  kUniform,
  /// Singular values that fall evenly, on a log scale, from 1 to ten times the type's epsilon.
  /// B = A X for a random X, as for the next kind.
  kIllConditioned,
  /// Random and upper triangular, so that the condition grows exponentially with the order.
  kUpperTriangular,
};

struct SystemsSpec {
  DType dtype;
  std::int64_t batch;
  std::int64_t order;
  std::int64_t right_hand_sides = 1;
  MatrixKind kind = MatrixKind::kUniform;
  std::uint64_t seed = 1;
};

/// Row-major, on the CPU: a is (batch, order, order) and b is (batch, order, right_hand_sides).
struct LinearSystems {
  Array a;
  Array b;
};

LinearSystems make_systems(const SystemsSpec& spec);

/// |B - A X| / (N |A| |X|) in the infinity norm for one system, computed in higher precision. The
/// arrays are on the CPU, with three axes and one type. NaN if X is not finite.
double residual(const LinearSystems& systems, const Array& x, std::int64_t system);

/// The largest residual of every `step`-th system, counted from the last; NaN if any is.
double largest_residual(const LinearSystems& systems, const Array& x, std::int64_t step = 1);

/// What a backward stable solver stays under: 1e-6 in single and 2e-15 in double precision.
double residual_limit(DType dtype);

}  // namespace numkiln::workloads
