// Which of the CPU's kernels runs depends on the batch and the layout, and the bits must not.

#include <cmath>

#include "core/dtypes.hpp"
#include "core/views.hpp"
#include "linalg/operations.hpp"
#include "linalg/reference.hpp"
#include "support/targets.hpp"

namespace numkiln::testing {
namespace {

using ::testing::Each;
using workloads::LinearSystems;

Array column_major(const Array& a) {
  const Array transposed = swap_axes(a, 1, 2);
  return swap_axes(make_array(a.dtype(), transposed.shape(), values_of(transposed)), 1, 2);
}

NUMKILN_ON_AND_WITH(CpuKernels, cpu_targets, kSolverTypes);

// At order 32, the systems of a group lie in one set of the cache, and are stored differently.
TEST_P(CpuKernels, ALargeBatchGivesTheBitsOfOneSystem) {
  for_each_operation({2, 3, 4, 8, 13, 32, 50}, [&](const Operation& operation, int order) {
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

// Only a batch that fills the registers reaches the kernel that rescales least often.
TEST_P(CpuKernels, ExtremeDeterminantsOfALargeBatchAreRightAndHaveTheBitsOfOneSystem) {
  constexpr std::int64_t kBatch = 128;
  const bool is_single = component_size(dtype()) == 4;
  const long double least = std::ldexp(1.0L, is_single ? -149 : -1074);
  const long double huge = std::ldexp(1.5L, is_single ? 127 : 1023);
  const auto nearly_real = [&](long double real, int exponent) {
    return Exact(real, is_complex(dtype()) ? std::ldexp(1.0L, exponent) : 0);
  };
  // The first entry of a diagonal matrix, and the others.
  const std::vector<std::pair<Exact, Exact>> diagonals{
      {least, least},
      {-huge, huge},
      {huge, least},
      {0, huge},
      {nearly_real(1, is_single ? -83 : -900), least},
      {nearly_real(0.625, is_single ? -126 : -1022), 0.6L}};
  for (const std::int64_t order : {2, 3, 4}) {
    for (const auto& [first, other] : diagonals) {
      SCOPED_TRACE(::testing::Message() << "order " << order << ": " << first << ", " << other);
      std::vector<Exact> values(kBatch * order * order);
      for (std::int64_t row = 0; row < kBatch * order; ++row)
        values[row * order + row % order] = row % order == 0 ? first : other;
      const Array a = make_array(dtype(), {kBatch, order, order}, values);
      const LogDeterminant all = slogdet(a, {.execution = poisoning()});
      const LogDeterminant alone = slogdet(slice(a, 0, 0, 1));
      EXPECT_THAT(values_of(all.sign), Each(values_of(alone.sign)[0]));
      EXPECT_THAT(values_of(all.logabsdet), Each(values_of(alone.logabsdet)[0]));
      const Exact determinant = first * std::pow(other.real(), order - 1);
      const long double size = std::abs(determinant);
      if (size == 0) {
        EXPECT_EQ(values_of(alone.sign)[0], Exact(0));
        EXPECT_EQ(values_of(alone.logabsdet)[0], Exact(-INFINITY));
      } else {
        EXPECT_TRUE(close(values_of(alone.sign), {determinant / size}, forward_tolerance(dtype())));
        EXPECT_TRUE(
            close(values_of(alone.logabsdet), {std::log(size)}, forward_tolerance(dtype())));
      }
    }
  }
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
