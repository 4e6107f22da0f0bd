// Which of the CPU's kernels runs depends on the batch and the layout, and the bits must not.

#include "core/views.hpp"
#include "linalg/operations.hpp"
#include "linalg/reference.hpp"
#include "support/targets.hpp"

namespace numkiln::testing {
namespace {

using workloads::LinearSystems;

Array column_major(const Array& a) {
  const Array transposed = swap_axes(a, 1, 2);
  return swap_axes(make_array(a.dtype(), transposed.shape(), values_of(transposed)), 1, 2);
}

NUMKILN_ON_AND_WITH(CpuKernels, cpu_targets, kSolverTypes);

// At order 32, the systems of a group lie in one set of the cache, and are stored differently.
TEST_P(CpuKernels, ALargeBatchGivesTheBitsOfOneSystem) {
  for_each_operation({8, 13, 32, 50}, [&](const Operation& operation, int order) {
    const bool pivots =
        !operation.name.starts_with("cholesky") && !operation.name.ends_with("positive");
    const workloads::SystemsSpec spec{dtype(), operation.name == "lstsq" ? 19 : 259, order};
    const auto [a, b] = pivots ? workloads::make_systems(spec) : positive_definite_systems(spec);
    const std::vector<Array> all = operation.run({a, b});
    for (const std::int64_t system : {std::int64_t{5}, a.shape()[0] - 1}) {
      const auto own = [&](const Array& batch) { return slice(batch, 0, system, system + 1); };
      const std::vector<Array> alone = operation.run({own(a), own(b)});
      for (std::size_t result = 0; result < all.size(); ++result) {
        EXPECT_TRUE(identical(own(all[result]), alone[result])) << "result " << result;
      }
    }
  });
}

TEST_P(CpuKernels, OneColumnGivesTheBitsOfSeveralInEveryLayoutOfTheFactors) {
  for_each_order({17, 49, 64, 79}, [&](int order) {
    workloads::Random random(order);
    const LinearSystems systems = positive_definite_systems({dtype(), 2, order, 2});
    const Array one = slice(systems.b, 2, 0, 1);
    const auto check = [&](const Array& factors, const auto& solve_with) {
      const Array expected = slice(solve_with(factors, systems.b), 2, 0, 1);
      for (const Array& given :
           {factors, column_major(factors), scramble(factors, device(), random).view}) {
        EXPECT_TRUE(identical(solve_with(given, one), expected));
      }
    };
    check(cholesky(systems.a), [](const Array& l, const Array& b) {
      return cholesky_solve(l, b, {.execution = poisoning()});
    });
    const LuFactors factors = lu_factor(random_matrices(dtype(), 2, order, order));
    for (const Transpose trans :
         {Transpose::kNone, Transpose::kTranspose, Transpose::kConjugateTranspose}) {
      check(factors.lu, [&](const Array& lu, const Array& b) {
        return lu_solve(lu, factors.pivots, b, {.trans = trans, .execution = poisoning()});
      });
    }
  });
}

}  // namespace
}  // namespace numkiln::testing
