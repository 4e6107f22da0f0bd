#pragma once

// The error margin of the filters. Both host and device compile this file.
//
// A filter moves the origin, scales, clamps and rounds each point p to P, and each query q to Q.
// It then computes the score |P|^2 / 2 - P.Q, which is (|P - Q|^2 - |Q|^2) / 2.
//
// 1. A key sums d rounded squares, so it bounds the true distance: |p - q| <= r.
// 2. Clamping to a box brings no two points further apart. Rounding moves each by at most
//    e |P| + f. With |P| <= |Q| + |P - Q|, that gives |P - Q| <= (r + 2 e |Q| + 2 f) / (1 - e) = D.
// 3. The terms of the score and of |Q|^2 / 2 add up to at most (|P| + |Q|)^2 / 2 in size, so the
//    arithmetic errs by at most g (2 |Q| + D)^2 / 2.
//
// So no point whose key is within the bound has a score above `cutoff`. Nothing here depends on
// the other points, so an outlier costs only its own queries time.

namespace numkiln::neighbors {

struct Margin {
  /// The relative error of a key, and what its underflow can lose.
  double key_error;
  double key_floor;
  /// e and f.
  double rounding;
  double rounding_floor;
  /// g, and what the score's underflow can lose. Both have room for the rounding of `cutoff`.
  double score_error;
  double score_floor;

  /// `half_norm` is the computed |Q|^2 / 2, and `root` takes square roots.
  template <class Root>
  [[nodiscard]] constexpr double cutoff(double key, double scale, double half_norm,
                                        const Root& root) const {
    const double radius = scale * root(key + key_floor) * (1 + key_error);
    const double norm = root(2 * (half_norm + score_floor)) * (1 + score_error);
    const double apart = (radius + 2 * (rounding * norm + rounding_floor)) / (1 - rounding);
    const double reach = 2 * norm + apart;
    return (apart * apart + score_error * reach * reach) / 2 - half_norm + score_floor;
  }
};

}  // namespace numkiln::neighbors
