#pragma once

// What the front hands to a back end.

#include "linalg/systems.hpp"
#include "numkiln/dtype.hpp"
#include "numkiln/linalg.hpp"
#include "runtime/job.hpp"

namespace numkiln::linalg {

/// The steps around loading the matrices. Substitution runs whenever there are right-hand sides.
struct Task {
  Method method = Method::kLu;
  /// False if `a` holds factors already.
  bool factors = true;
  bool writes_factors = false;
  /// For LU, only with given factors. For Cholesky, kConjugateTranspose takes the upper triangle.
  /// `Systems::a` and `Systems::factors` are then already the transposed views.
  Transpose trans = Transpose::kNone;
  /// The right-hand sides are the identity, and `Systems::b` is not used.
  bool inverts = false;
  /// A Cholesky factor goes over its matrix, and leaves what is above the diagonal. Else that gets
  /// zeros.
  bool keeps_upper = false;
  /// A singular matrix is then no failure.
  bool finds_determinant = false;
  /// For QR.
  double rcond = 0;
};

struct Problem {
  DType dtype;
  Task task;
  Systems systems;
};

/// Where each array is among a part's inputs or outputs; -1 if the task has none.
struct Roles {
  int b = -1;
  int given_pivots = -1;
  int orders = -1;
  int x = -1;
  int factors = -1;
  int pivots = -1;
  int sign = -1;
  int logarithm = -1;
  int info = -1;
};

/// Describes a part whose first input is the matrices.
Problem describe(const runtime::Part& part, const Task& task, const Roles& roles);

/// Whether an operand's matrices lie back to back and row-major.
bool is_packed(const Systems& systems, const Operand& operand, Int64 rows, Int64 columns);

void run_on_cpu(cpu::Context& context, const Problem& problem);
void run_on_cuda(cuda::Context& context, const Problem& problem);

}  // namespace numkiln::linalg
