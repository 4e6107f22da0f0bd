#pragma once

#include "spamm/arithmetic.hpp"
#include "spamm/iterations/algebra.hpp"
#include "spamm/product.hpp"

namespace numkiln::tiled {

/// The algebra of matrices with patterns on the worker of an errand. Other ranks may hold the
/// other strips, or a crew compute the products.
class TileAlgebra : public Algebra {
 public:
  /// `dtype` is float32 or float64.
  TileAlgebra(const runtime::Errand& errand, DType dtype, std::int64_t order,
              const Ranks& ranks = Ranks::alone(), std::optional<runtime::Crew> crew = {});

  virtual Element take(const Matrix& matrix) { return wrap(matrix); }
  static const Matrix& unwrap(const Element& element) {
    return *static_cast<const Matrix*>(element.get());
  }

  Approximation multiply(const Element& a, const Element& b, double tolerance,
                         Symmetry symmetry) override;
  Approximation truncate(const Element& a, double tolerance) override;
  Element add(double a_factor, const Element& a, double b_factor, const Element& b) override;
  Element scale(double factor, const Element& a, double shift) override;
  Element transpose(const Element& a) override;
  Element zero() override;
  double norm(const Element& a) override;
  double distance(const Element& a, const Element& b) override;
  double trace(const Element& a) override;
  Comparison compare(const Element& first, const Element& second) override;
  double trace_of_product(const Element& a, const Element& b) override;
  Interval spectral_bounds(const Element& a) override;
  void tick() override;

 protected:
  static Element wrap(Matrix matrix) { return std::make_shared<const Matrix>(std::move(matrix)); }
  [[nodiscard]] const runtime::Errand& errand() const { return errand_; }
  [[nodiscard]] const std::optional<runtime::Crew>& crew() const { return crew_; }

 private:
  virtual Element sum_of(std::initializer_list<Summand> summands, double shift);

  /// Its norms are unset. The second is its error bound.
  [[nodiscard]] std::pair<Matrix, double> skipping_product(const Element& a, const Element& b,
                                                           const Rule& rule,
                                                           Region::Part part) const;

  const runtime::Errand& errand_;
  const Ranks& ranks_;
  std::optional<runtime::Crew> crew_;
  DType dtype_;
  double share_done_ = 0;
};

}  // namespace numkiln::tiled
