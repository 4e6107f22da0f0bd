#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "core/dtypes.hpp"
#include "neighbors/request.hpp"
#include "numkiln/neighbors.hpp"

namespace numkiln::neighbors {

/// What decides the distance between two rows.
struct Space {
  /// float32 or float64.
  DType dtype = DType::kFloat32;
  int dimension = 0;
  Metric metric = Metric::kEuclidean;
  /// One length for each axis, or empty if all are open.
  std::vector<double> box{};

  [[nodiscard]] bool is_periodic() const { return !box.empty(); }
  [[nodiscard]] Norm norm() const;
  [[nodiscard]] Finish finish() const;
  /// Whether rows are normalised or wrapped before they are compared.
  [[nodiscard]] bool prepares_rows() const { return metric == Metric::kCosine || is_periodic(); }

  /// The largest key whose distance is at most `radius`, both rounded to the type.
  [[nodiscard]] double largest_key_within(double radius) const;
};

/// Checks the metric and the box. `function` is for messages.
Space make_space(std::string_view function, DType dtype, std::int64_t dimension, Metric metric,
                 std::span<const double> box);

}  // namespace numkiln::neighbors
