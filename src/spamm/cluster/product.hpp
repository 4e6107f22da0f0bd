#pragma once

#include "spamm/product.hpp"

namespace numkiln::tiled {

/// Packing a tile and sending it within one machine take as long as so many products on a core.
inline constexpr Int64 kProductsForOneMove = 4;

/// Takes the place of that figure. With 0, tests get ranks to help each other at small sizes.
void set_products_for_one_move(Int64 products);

/// A product of matrices whose strips lie on several ranks. Each plans its own strips of it, from
/// norms alone and with one threshold for all.
class SharedProduct {
 public:
  SharedProduct(const runtime::Errand& errand, const Ranks& ranks, const Matrix& a, const Matrix& b,
                const Rule& rule, Region::Part part = Region::Part::kAll);

  /// Of the whole.
  [[nodiscard]] const SpammReport& report() const { return plan_.report; }

  /// This rank's strips, whose norms are unset. Ranks with few kept products help those with many.
  Matrix compute(Progress progress);

 private:
  const runtime::Errand& errand_;
  const Ranks& ranks_;
  Matrix a_;
  const Matrix& own_b_;
  /// The strips that a meets.
  Matrix b_;
  Plan plan_;
};

}  // namespace numkiln::tiled
