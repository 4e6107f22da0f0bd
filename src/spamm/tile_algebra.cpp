#include "spamm/tile_algebra.hpp"

#include <limits>
#include <numbers>

#include "core/dtypes.hpp"
#include "spamm/cluster/product.hpp"

namespace numkiln::tiled {
namespace {

/// Computing so many products takes about as long as another survey.
Int64 spare_products(const runtime::Errand& errand, const Matrix& a) {
  constexpr Int64 kOnGpu = 1 << 16;
  return errand.worker().device() == Device::cpu() ? a.traits.tiles / 2 : kOnGpu;
}

}  // namespace

TileAlgebra::TileAlgebra(const runtime::Errand& errand, DType dtype, std::int64_t order,
                         const Ranks& ranks, std::optional<runtime::Crew> crew)
    : Algebra(order, visit_real(dtype,
                                []<class T>(T) -> double {
                                  return std::numeric_limits<T>::epsilon() / 2;
                                })),
      errand_(errand),
      ranks_(ranks),
      crew_(std::move(crew)),
      dtype_(dtype) {}

std::pair<Matrix, double> TileAlgebra::skipping_product(const Element& a, const Element& b,
                                                        const Rule& rule, Region::Part part) const {
  if (!ranks_.is_alone()) {
    SharedProduct product(errand_, ranks_, unwrap(a), unwrap(b), rule, part);
    return {product.compute(Progress::kSilent), product.report().error_bound};
  }
  Plan plan = survey_packed(errand_, unwrap(a), unwrap(b), rule, part);
  return {multiply_packed(errand_, unwrap(a), unwrap(b), plan, Progress::kSilent, crew_),
          plan.report.error_bound};
}

Algebra::Approximation TileAlgebra::multiply(const Element& a, const Element& b, double tolerance,
                                             Symmetry symmetry) {
  const bool is_symmetric = symmetry == Symmetry::kSymmetric;
  // What is skipped above the diagonal counts twice.
  const double weight = is_symmetric ? std::numbers::sqrt2 : 1;
  const Rule rule{Rule::Kind::kTolerance, tolerance / weight,
                  ranks_.sum(spare_products(errand_, unwrap(a)))};
  const auto [c, error] =
      skipping_product(a, b, rule, is_symmetric ? Region::Part::kUpper : Region::Part::kAll);
  return {wrap(is_symmetric ? sum(errand_, {{c, 1, Reading::kMirrored}}, 0, ranks_)
                            : with_norms(errand_, c)),
          weight * error};
}

Algebra::Approximation TileAlgebra::truncate(const Element& a, double tolerance) {
  Truncated truncated = tiled::truncate(errand_, unwrap(a), tolerance, ranks_);
  return {wrap(std::move(truncated.matrix)), truncated.error};
}

Algebra::Element TileAlgebra::sum_of(std::initializer_list<Summand> summands, double shift) {
  return wrap(sum(errand_, summands, shift, ranks_));
}

Algebra::Element TileAlgebra::add(double a_factor, const Element& a, double b_factor,
                                  const Element& b) {
  return sum_of({{unwrap(a), a_factor}, {unwrap(b), b_factor}}, 0);
}

Algebra::Element TileAlgebra::scale(double factor, const Element& a, double shift) {
  return sum_of({{unwrap(a), factor}}, shift);
}

Algebra::Element TileAlgebra::transpose(const Element& a) {
  return sum_of({{unwrap(a), 1, Reading::kTransposed}}, 0);
}

Algebra::Element TileAlgebra::zero() {
  return take(allocate_matrix(errand_, dtype_, {order(), order()}, lay_out(order(), {})));
}

double TileAlgebra::norm(const Element& a) { return whole_norm(ranks_, unwrap(a).pattern->norm()); }

double TileAlgebra::distance(const Element& a, const Element& b) {
  return norm_of_sum(errand_, {{unwrap(a)}, {unwrap(b), -1}}, ranks_);
}

double TileAlgebra::trace(const Element& a) { return tiled::trace(errand_, unwrap(a), ranks_); }

Algebra::Comparison TileAlgebra::compare(const Element& first, const Element& second) {
  const Trace of_first(errand_, unwrap(first), ranks_);
  const Trace of_second(errand_, unwrap(second), ranks_);
  return {distance(first, second), of_first.finish(), of_second.finish()};
}

double TileAlgebra::trace_of_product(const Element& a, const Element& b) {
  const Matrix diagonal =
      skipping_product(a, b, {Rule::Kind::kTolerance, 0}, Region::Part::kDiagonal).first;
  return tiled::trace(errand_, diagonal, ranks_);
}

Interval TileAlgebra::spectral_bounds(const Element& a) {
  return tiled::spectral_bounds(errand_, unwrap(a), ranks_);
}

// The number of iterations is not known, so each counts for a share of what is left.
void TileAlgebra::tick() {
  constexpr double kShareOfIteration = 1.0 / 16;
  share_done_ += (1 - share_done_) * kShareOfIteration;
  errand_.report(share_done_);
}

}  // namespace numkiln::tiled
