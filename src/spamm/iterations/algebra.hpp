#pragma once

// All that the iterations may do with a matrix. They see no tile and no device, so they run on
// whatever implements this.

#include <cstdint>
#include <memory>

#include "spamm/interval.hpp"

namespace numkiln::tiled {

/// Square matrices of one order and type. Errors and tolerances are Frobenius norms, without
/// rounding.
class Algebra {
 public:
  /// Only the algebra knows what a matrix holds.
  using Element = std::shared_ptr<const void>;

  struct Approximation {
    Element value;
    double error = 0;
  };

  struct Comparison {
    double distance;
    double first_trace;
    double second_trace;
  };

  /// Of an exact product. Only half of a symmetric one is computed, and then mirrored.
  enum class Symmetry : std::uint8_t { kNone, kSymmetric };

  Algebra(std::int64_t order, double roundoff) : order_(order), roundoff_(roundoff) {}
  Algebra(const Algebra&) = delete;
  Algebra& operator=(const Algebra&) = delete;
  virtual ~Algebra() = default;

  [[nodiscard]] std::int64_t order() const { return order_; }
  /// The largest relative error of one rounding.
  [[nodiscard]] double roundoff() const { return roundoff_; }

  virtual Approximation multiply(const Element& a, const Element& b, double tolerance,
                                 Symmetry symmetry) = 0;
  virtual Approximation truncate(const Element& a, double tolerance) = 0;

  virtual Element add(double a_factor, const Element& a, double b_factor, const Element& b) = 0;
  /// `factor` times `a`, plus `shift` times the identity.
  virtual Element scale(double factor, const Element& a, double shift) = 0;
  virtual Element transpose(const Element& a) = 0;
  virtual Element zero() = 0;

  virtual double norm(const Element& a) = 0;
  /// The norm of the difference.
  virtual double distance(const Element& a, const Element& b) = 0;
  virtual double trace(const Element& a) = 0;
  /// The distance and both traces, for one wait.
  virtual Comparison compare(const Element& first, const Element& second) = 0;
  virtual double trace_of_product(const Element& a, const Element& b) = 0;
  /// It holds every eigenvalue.
  virtual Interval spectral_bounds(const Element& a) = 0;

  /// Says that an iteration has ended. It throws if the caller cancels.
  virtual void tick() = 0;

  /// A product that is then truncated, each within half of the tolerance.
  Approximation product(const Element& a, const Element& b, double tolerance,
                        Symmetry symmetry = Symmetry::kNone) {
    const Approximation full = multiply(a, b, tolerance / 2, symmetry);
    const Approximation truncated = truncate(full.value, tolerance / 2);
    return {truncated.value, full.error + truncated.error};
  }

  Element identity(double factor) { return scale(1, zero(), factor); }

 private:
  std::int64_t order_;
  double roundoff_;
};

}  // namespace numkiln::tiled
