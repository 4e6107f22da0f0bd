#pragma once

// Two references that share no code with the kernels: textbook elimination in long double, and
// reference LAPACK in the precision under test.

#include <functional>
#include <vector>

#include "support/arrays.hpp"
#include "workloads/linear_systems.hpp"

namespace numkiln::testing {

/// The solutions of A X = B, A^T X = B or A^H X = B, in row-major order.
std::vector<Exact> exact_solutions(const workloads::LinearSystems& systems,
                                   Transpose trans = Transpose::kNone);

/// False if the build found no reference LAPACK.
bool has_lapack();

/// getrf on every matrix of a row-major (batch, n, n) array.
LuFactorsWithInfo lapack_factor(const Array& a);

/// gesv on every system. Its failed solutions are NaN.
Array lapack_solve(const workloads::LinearSystems& systems);

/// Random systems whose condition numbers are below 10, but whose rows must still be exchanged.
workloads::LinearSystems well_conditioned_systems(const workloads::SystemsSpec& spec);

/// The relative error that such systems allow.
double forward_tolerance(DType dtype);

/// Runs `check` for each order on all cores, since on a GPU each order compiles kernels.
void for_each_order(const std::vector<int>& orders, const std::function<void(int)>& check);

std::vector<int> orders_up_to(int last);

}  // namespace numkiln::testing
