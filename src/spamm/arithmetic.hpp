#pragma once

// All but the product. Matrices have patterns, share a type, and are on the worker of the errand.
// With `ranks`, each has its own strips of every matrix, and numbers are of the whole.

#include <span>

#include "spamm/interval.hpp"
#include "spamm/matrix.hpp"

namespace numkiln::tiled {

struct Summand {
  const Matrix& matrix;
  double factor = 1;
  Reading reading = Reading::kPlain;
};

/// The sum of one or two matrices and `shift` times the identity. With other ranks, only a single
/// summand can be transposed or mirrored.
Matrix sum(const runtime::Errand& errand, std::initializer_list<Summand> summands, double shift = 0,
           const Ranks& ranks = Ranks::alone());

/// Only queues the sum, into the tiles that `target` stores. Its norms stay as they are.
void write_sum(const runtime::Errand& errand, std::initializer_list<Summand> summands, double shift,
               const Matrix& target);

/// Its Frobenius norm, without storing it.
double norm_of_sum(const runtime::Errand& errand, std::initializer_list<Summand> summands,
                   const Ranks& ranks);

struct Truncated {
  Matrix matrix;
  /// The Frobenius norm of what was dropped.
  double error;
};

/// Marks the smallest tiles absent, and leaves them where they are.
Truncated truncate(const runtime::Errand& errand, const Matrix& matrix, double tolerance,
                   const Ranks& ranks = Ranks::alone());

/// Gives back the memory of absent tiles, if there are many.
Matrix compact(const runtime::Errand& errand, const Matrix& matrix);

/// The trace of a square matrix, on its way.
class Trace {
 public:
  Trace(const runtime::Errand& errand, const Matrix& matrix, const Ranks& ranks);

  /// Waits.
  [[nodiscard]] double finish() const;

 private:
  runtime::Context& worker_;
  const Ranks& ranks_;
  Records<double> diagonal_;
};

inline double trace(const runtime::Errand& errand, const Matrix& matrix, const Ranks& ranks) {
  return Trace(errand, matrix, ranks).finish();
}

/// Of a square matrix: Gershgorin's, or the Frobenius norm where that is tighter.
Interval spectral_bounds(const runtime::Errand& errand, const Matrix& matrix, const Ranks& ranks);

}  // namespace numkiln::tiled
