#pragma once

// The arithmetic of norms and angles. A vector is divided by a power of two near its largest
// coordinate, which is exact, so no square overflows or underflows.

#include <cstdint>
#include <span>
#include <vector>

#include "expression/builder.hpp"

namespace numkiln::expression {

enum class Measure : std::uint8_t { kNorm, kDistance, kCosine };

using Vector = std::vector<Value>;

/// What a measure needs to know of some of the coordinates: for each vector, the power of two and
/// the sum of the squares after division by it; and for a cosine the sum of the products.
using Sums = std::vector<Value>;

constexpr int sum_count(Measure measure) { return measure == Measure::kCosine ? 5 : 2; }

/// `vectors` has one for a norm, else two.
Sums sum_coordinates(Measure measure, std::span<const Vector> vectors);

/// The sums of several stretches of coordinates together. `sums[i]` holds sum i of each stretch.
Sums merge_sums(Measure measure, std::span<const Vector> sums);

Value finish(Measure measure, const Sums& sums);

}  // namespace numkiln::expression
