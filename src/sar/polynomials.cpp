#include "sar/polynomials.hpp"

#include <array>
#include <cmath>

namespace numkiln::sar {
namespace {

constexpr int kSize = 2 * Basis::kPowers;
using Polynomial = std::array<double, kSize>;

constexpr std::array<Polynomial, kSize> chebyshev_polynomials() {
  std::array<Polynomial, kSize> all{{{1}, {0, 1}}};
  for (int n = 2; n < kSize; ++n) {
    for (int m = 0; m <= n; ++m) all[n][m] = (m > 0 ? 2 * all[n - 1][m - 1] : 0) - all[n - 2][m];
  }
  return all;
}

}  // namespace

Basis basis_for(int degree) {
  static constexpr auto kChebyshev = chebyshev_polynomials();
  Basis basis{};
  double factorial = 1;
  // Each term (i w t)^power / power! of the exponential, in s = 2 t, loses its higher polynomials.
  for (int power = 0; power < kSize; factorial *= ++power) {
    Polynomial term{};
    term[power] = std::ldexp(power % 4 < 2 ? 1 : -1, -power) / factorial;
    for (int n = power; n > degree; --n) {
      const double share = term[n] / kChebyshev[n][n];
      for (int m = 0; m <= n; ++m) term[m] -= share * kChebyshev[n][m];
    }
    for (int m = power % 2; m <= degree; m += 2)
      basis.of[m][power / 2] = static_cast<float>(std::ldexp(term[m], m));
  }
  return basis;
}

double interpolation_error(int degree, double turns_per_cell) {
  // The coefficient of polynomial n is twice a Bessel function, which is at most x^n / n!.
  const double x = kTau * turns_per_cell / 4;
  double term = 2;
  for (int n = 1; n <= degree + 1; ++n) term *= x / n;
  return term / (1 - x / (degree + 2));
}

}  // namespace numkiln::sar
