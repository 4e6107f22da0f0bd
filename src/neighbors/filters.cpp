#include "neighbors/filters.hpp"

#include <cmath>
#include <limits>

namespace numkiln::neighbors {
namespace {

constexpr int kLargestFilteredDimension = 16384;

}  // namespace

bool can_filter(const Space& space) {
  return space.norm() == Norm::kSquares && !space.is_periodic() &&
         space.dimension <= kLargestFilteredDimension;
}

Margin margin_in_own_type(const Space& space) {
  return visit_real(space.dtype, [&]<class T>(T) {
    // Twice the error of one rounding.
    const double epsilon = std::numeric_limits<T>::epsilon();
    const double smallest = std::numeric_limits<T>::min();
    const double terms = space.dimension + 8;
    return Margin{.key_error = terms * epsilon,
                  .key_floor = terms * smallest,
                  .rounding = epsilon,
                  .rounding_floor = 0,  // a difference that underflows is exact
                  .score_error = 2 * terms * epsilon,
                  .score_floor = 2 * terms * smallest};
  });
}

Margin margin_in_integers(const Space& space) {
  Margin margin = margin_in_own_type(space);
  margin.rounding *= 2;
  margin.rounding_floor = 0.501 * std::sqrt(space.dimension);
  margin.score_error = 0x1p-40;
  margin.score_floor = 1;
  return margin;
}

Margin margin_in_half_precision(const Space& space, int lost_bits) {
  Margin margin = margin_in_own_type(space);
  // One rounding to half precision, after two that are 8,192 times finer.
  margin.rounding = 0x1.01p-11;
  margin.rounding_floor = 0x1.01p-14 * std::sqrt(space.dimension);
  // Tensor cores multiply exactly, and cut each term and each sum to no less than 24 bits of the
  // largest. That is 2^-23 for each of d + d / 8 + 2 steps, and the two norms add 2^-24 d.
  margin.score_error = 0x1p-22 * (space.dimension + 4) + std::ldexp(1.0, lost_bits - 23);
  margin.score_floor = 0x1p-100;
  return margin;
}

}  // namespace numkiln::neighbors
