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

std::vector<Exact> exact_determinants(const Array& a);

/// The least-squares solutions by the normal equations, so only for well conditioned matrices.
std::vector<Exact> exact_fits(const Array& a, const Array& b);

/// False if the build found no reference LAPACK.
bool has_lapack();

/// getrf on every matrix of a row-major (batch, n, n) array.
LuFactorsWithInfo lapack_factor(const Array& a);

/// gesv on every system. Its failed solutions are NaN.
Array lapack_solve(const workloads::LinearSystems& systems);

/// Random systems whose condition numbers are below 10, but whose rows must still be exchanged.
workloads::LinearSystems well_conditioned_systems(const workloads::SystemsSpec& spec);

/// The same, but Hermitian and positive definite.
workloads::LinearSystems positive_definite_systems(const workloads::SystemsSpec& spec);

/// Real and imaginary parts uniform in (-1, 1).
Array random_matrices(DType dtype, std::int64_t batch, std::int64_t rows, std::int64_t columns);

/// One system of even order: M = [[2, 1], [1, 3]] along the diagonal and b = [4, 7, 4, ...], both
/// times 2^exponent. Its x is [1, 2, 1, ...].
workloads::LinearSystems copies_of_m(DType dtype, std::int64_t order, int exponent);

/// float32 memory of which only the pages that are written exist.
Array untouched_memory(std::int64_t floats, Device device);

/// The relative error that well conditioned systems allow.
double forward_tolerance(DType dtype);

/// Runs `check` for each order on all cores, since on a GPU each order compiles kernels.
void for_each_order(const std::vector<int>& orders, const std::function<void(int)>& check);

std::vector<int> orders_up_to(int last);

/// On both sides of the places where one kernel hands over to another.
std::vector<int> orders_of_every_kernel();

/// For a GPU, adds an order at which it works in scratch. Two types reach all of that code.
std::vector<int> and_one_in_scratch(std::vector<int> orders, Device device, DType dtype);

/// More systems than a warp or a vector holds, or for a large order a few.
std::int64_t batch_for(int order);

}  // namespace numkiln::testing
