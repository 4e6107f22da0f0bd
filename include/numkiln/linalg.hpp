#pragma once

// Batches of dense linear systems, by LU factorisation with partial pivoting.
//
// Matrices are the last two axes of an array; the axes before them broadcast. The work is done in
// float32, float64, complex64 or complex128, whichever holds all inputs; integers count as float64.

#include <cstdint>
#include <optional>

#include "numkiln/array.hpp"
#include "numkiln/execution.hpp"
#include "numkiln/export.hpp"

namespace numkiln {

/// Which system `lu_solve` solves: A x = b, A^T x = b or A^H x = b.
enum class Transpose : std::uint8_t { kNone, kTranspose, kConjugateTranspose };

struct SolveOptions {
  /// b is a batch of vectors (..., n), not of matrices (..., n, k). A b of one axis always is.
  bool vector = false;
  /// Receives x. It must have x's shape, type and device, and share no memory with an input.
  std::optional<Array> out{};
  Execution execution{};
};

struct LuFactorOptions {
  Execution execution{};
};

struct LuSolveOptions {
  Transpose trans = Transpose::kNone;
  /// As in SolveOptions.
  bool vector = false;
  std::optional<Array> out{};
  Execution execution{};
};

struct Solution {
  /// NaN for each system that failed.
  Array x;
  /// int32, one for each system: 0, or k if pivot k (from 1) is the first that is exactly zero.
  /// `lu_solve_ex` gives -2 for pivots that no factorisation could have made.
  Array info;
};

struct LuFactors {
  /// U on and above the diagonal; below it L, whose diagonal of ones is not stored.
  Array lu;
  /// int32 (..., n), from 1 as in LAPACK: step k exchanged row k with row pivots[k].
  Array pivots;
};

struct LuFactorsWithInfo {
  Array lu;
  Array pivots;
  /// As in Solution. The factors of a singular matrix are complete all the same.
  Array info;
};

/// Solves a[i] x[i] = b[i] for every i. Throws LinAlgError if a matrix is singular.
NUMKILN_API Array solve(const Array& a, const Array& b, const SolveOptions& options = {});

/// Factors every a[i] as P L U. Throws LinAlgError if a matrix is singular.
NUMKILN_API LuFactors lu_factor(const Array& a, const LuFactorOptions& options = {});

/// Solves with the results of `lu_factor`. Throws LinAlgError for a zero on the diagonal of U,
/// and ArgumentError for impossible pivots.
NUMKILN_API Array lu_solve(const Array& lu, const Array& pivots, const Array& b,
                           const LuSolveOptions& options = {});

// The `_ex` twins report each failure in `info` and leave the other systems alone. On GPU arrays
// they queue their work and return without waiting for it.

NUMKILN_API Solution solve_ex(const Array& a, const Array& b, const SolveOptions& options = {});
NUMKILN_API LuFactorsWithInfo lu_factor_ex(const Array& a, const LuFactorOptions& options = {});
NUMKILN_API Solution lu_solve_ex(const Array& lu, const Array& pivots, const Array& b,
                                 const LuSolveOptions& options = {});

}  // namespace numkiln
