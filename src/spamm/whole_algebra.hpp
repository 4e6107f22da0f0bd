#pragma once

#include "spamm/tile_algebra.hpp"

namespace numkiln::tiled {

/// For matrices so small that a GPU computes all products sooner than it finds those to skip. Each
/// has every tile and no norms, so they share one index and two plans, and the host waits only for
/// the numbers that it is asked for.
class WholeAlgebra final : public TileAlgebra {
 public:
  WholeAlgebra(const runtime::Errand& errand, DType dtype, std::int64_t order,
               std::optional<runtime::Crew> crew = {});

  Element take(const Matrix& matrix) override { return sum_of({{matrix}}, 0); }

  Approximation multiply(const Element& a, const Element& b, double tolerance,
                         Symmetry symmetry) override;
  Approximation truncate(const Element& a, double /*tolerance*/) override { return {a}; }
  double norm(const Element& a) override;
  double trace_of_product(const Element& a, const Element& b) override;
  Interval spectral_bounds(const Element& a) override;

 private:
  Element sum_of(std::initializer_list<Summand> summands, double shift) override;
  [[nodiscard]] Plan survey(Region::Part part) const;
  /// Its tiles are unset.
  [[nodiscard]] Matrix fresh() const;

  Matrix index_;
  Plan all_;
  Plan upper_;
  /// Holds a symmetric product until it is mirrored.
  Matrix triangle_;
};

}  // namespace numkiln::tiled
