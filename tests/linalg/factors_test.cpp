// lu_factor and lu_solve.

#include "core/dtypes.hpp"
#include "core/views.hpp"
#include "linalg/reference.hpp"
#include "support/targets.hpp"

namespace numkiln::testing {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;
using workloads::LinearSystems;

LuFactorsWithInfo factor_on(Device device, const Array& a) {
  return lu_factor_ex(asarray(a, device), {.execution = poisoning()});
}

/// P L U for every matrix, in long double.
std::vector<Exact> multiply_out(const LuFactorsWithInfo& factors) {
  const std::int64_t rows = factors.lu.shape()[1];
  const std::int64_t order = factors.lu.shape()[2];
  const std::int64_t steps = std::min(rows, order);
  const std::vector<Exact> lu = values_of(factors.lu);
  const std::vector<int> pivots = integers_of(factors.pivots);
  std::vector<Exact> product(lu.size());
  for (std::int64_t system = 0; system < factors.lu.shape()[0]; ++system) {
    const std::int64_t top = system * rows;
    for (std::int64_t i = rows - 1; i >= 0; --i) {
      const auto row = product.begin() + (top + i) * order;
      for (std::int64_t k = 0; k < std::min(i + 1, steps); ++k) {
        const Exact lower = k == i ? 1 : lu[(top + i) * order + k];
        for (std::int64_t j = k; j < order; ++j) row[j] += lower * lu[(top + k) * order + j];
      }
      if (i >= steps) continue;
      const auto other = std::clamp<std::int64_t>(pivots[system * steps + i] - 1, i, rows - 1);
      if (other != i) std::swap_ranges(row, row + order, product.begin() + (top + other) * order);
    }
  }
  return product;
}

/// Each row is one stretch of ones. Such matrices stay in {-1, 0, 1} under elimination, so rounding
/// plays no part, almost every pivot is a tie, and many of them are singular.
Array interval_matrices(DType dtype, std::int64_t batch, std::int64_t order) {
  workloads::Random random(order);
  std::vector<Exact> values;
  for (std::int64_t row = 0; row < batch * order; ++row) {
    const std::int64_t one = random.below(order);
    const std::int64_t other = random.below(order);
    for (std::int64_t j = 0; j < order; ++j) {
      values.emplace_back(std::min(one, other) <= j && j <= std::max(one, other) ? 1 : 0);
    }
  }
  return make_array(dtype, {batch, order, order}, values);
}

/// The last ones give a GPU's block panels that one warp holds, and taller ones.
std::vector<int> small_and_tall_orders() {
  std::vector<int> orders = orders_up_to(40);
  orders.insert(orders.begin(), {140, 70, 57});
  return orders;
}

NUMKILN_ON_AND_WITH(Factors, cpu_and_cuda_targets, kSolverTypes);

TEST_P(Factors, MultiplyBackToTheMatrix) {
  for_each_order(small_and_tall_orders(), [&](int order) {
    const Array a = workloads::make_systems({dtype(), order <= 16 ? 35 : 7, order}).a;
    const LuFactorsWithInfo factors = factor_on(device(), a);
    EXPECT_THAT(integers_of(factors.info), Each(0));
    EXPECT_TRUE(close(multiply_out(factors), values_of(a), 2 * forward_tolerance(dtype())));
  });
}

TEST_P(Factors, OfTallAndWideMatricesMultiplyBackToo) {
  const std::vector<std::pair<int, int>> sides{{1, 5},   {3, 7},  {2, 16},  {12, 20},  {9, 32},
                                               {17, 31}, {8, 40}, {35, 70}, {19, 1100}};
  for_each_order(orders_up_to(2 * static_cast<int>(sides.size())), [&](int number) {
    auto [rows, order] = sides[(number - 1) / 2];
    if (number % 2 == 0) std::swap(rows, order);
    SCOPED_TRACE(concat(rows, " x ", order));
    const Array a = random_matrices(dtype(), batch_for(std::max(rows, order)), rows, order);
    const LuFactorsWithInfo factors = factor_on(device(), a);
    EXPECT_THAT(integers_of(factors.info), Each(0));
    EXPECT_TRUE(close(multiply_out(factors), values_of(a), 2 * forward_tolerance(dtype())));
    // The pivots are the largest of their columns, by |re| + |im|.
    const std::vector<Exact> lu = values_of(factors.lu);
    for (int at = 0; at < std::ssize(lu); ++at) {
      if (at / order % rows > at % order) {
        ASSERT_LE(std::abs(lu[at]), is_complex(dtype()) ? 1.42 : 1) << at;
      }
    }
  });
}

TEST_P(Factors, PivotsAreThoseOfLapack) {
  if (!has_lapack()) GTEST_SKIP() << "reference LAPACK is not installed";
  for_each_order(orders_up_to(40), [&](int order) {
    const Array a = workloads::make_systems({dtype(), 5, order}).a;
    EXPECT_TRUE(identical(factor_on(device(), a).pivots, lapack_factor(a).pivots));
  });
}

TEST_P(Factors, TiesAndSingularMatricesGoAsInLapack) {
  if (!has_lapack()) GTEST_SKIP() << "reference LAPACK is not installed";
  for_each_order(small_and_tall_orders(), [&](int order) {
    const Array a = interval_matrices(dtype(), order <= 40 ? 35 : 3, order);
    const LuFactorsWithInfo factors = factor_on(device(), a);
    const LuFactorsWithInfo expected = lapack_factor(a);
    EXPECT_TRUE(identical(factors.pivots, expected.pivots));
    EXPECT_TRUE(identical(factors.lu, expected.lu));
    EXPECT_TRUE(identical(factors.info, expected.info));

    const LinearSystems systems{a, slice(a, 2, 0, 1)};
    const Solution solution =
        solve_ex(asarray(a, device()), asarray(systems.b, device()), {.execution = poisoning()});
    EXPECT_TRUE(identical(solution.info, expected.info));
  });
}

TEST_P(Factors, SolveThePlainTransposedAndConjugatedSystems) {
  const auto sizes = and_one_in_scratch({1, 2, 3, 6, 9, 12, 16, 23, 32, 33, 66}, device(), dtype());
  for_each_order(sizes, [&](int order) {
    for (const std::int64_t columns : {1, 18}) {
      const LinearSystems systems =
          well_conditioned_systems({dtype(), order <= 16 ? 35 : 5, order, columns});
      const LuFactors factors = lu_factor(asarray(systems.a, device()));
      for (const Transpose trans :
           {Transpose::kNone, Transpose::kTranspose, Transpose::kConjugateTranspose}) {
        const Solution solution =
            lu_solve_ex(factors.lu, factors.pivots, asarray(systems.b, device()),
                        {.trans = trans, .execution = poisoning()});
        EXPECT_THAT(integers_of(solution.info), Each(0));
        EXPECT_TRUE(close(values_of(solution.x), exact_solutions(systems, trans),
                          forward_tolerance(dtype())))
            << columns << " columns, trans " << static_cast<int>(trans);
      }
    }
  });
}

TEST_P(Factors, BadPivotsAndAZeroDiagonalFailOnlyTheirOwnSystem) {
  for_each_order(and_one_in_scratch({3, 16, 33}, device(), dtype()), [&](int order) {
    const LinearSystems systems = well_conditioned_systems({dtype(), 6, order});
    const LuFactors good = lu_factor(systems.a);
    std::vector<Exact> lu = values_of(good.lu);
    std::vector<Exact> pivots = values_of(good.pivots);
    const std::int64_t n = order;
    pivots[1 * n] = -2147483648.0L;
    pivots[2 * n + 1] = 4294967296.0L + 2;                        // valid, if it wrapped round
    for (std::int64_t k = 0; k < n; ++k) pivots[3 * n + k] -= 1;  // as SciPy counts
    lu[4 * n * n + n + 1] = 0;
    const Array bad_lu = make_array(dtype(), good.lu.shape(), lu, device());
    const Array bad_pivots = make_array(DType::kInt64, good.pivots.shape(), pivots, device());
    const Array b = asarray(systems.b, device());

    for (const Transpose trans : {Transpose::kNone, Transpose::kTranspose}) {
      const Array zeros = make_array(dtype(), b.shape(), std::vector<Exact>(b.size()), device());
      const Solution solution = lu_solve_ex(bad_lu, bad_pivots, b, {.trans = trans, .out = zeros});
      EXPECT_THAT(integers_of(solution.info), ElementsAre(0, -2, -2, -2, 2, 0));
      EXPECT_THAT(values_of(slice(solution.x, 0, 1, 5)), Each(::testing::Truly(is_nan)));
      const LinearSystems last{slice(systems.a, 0, 5, 6), slice(systems.b, 0, 5, 6)};
      EXPECT_TRUE(close(values_of(slice(solution.x, 0, 5, 6)), exact_solutions(last, trans),
                        forward_tolerance(dtype())));
    }
    EXPECT_THAT([&] { lu_solve(bad_lu, bad_pivots, b); },
                fails_with<ArgumentError>("system 1 breaks"));
    EXPECT_THAT([&] { lu_solve(bad_lu, asarray(good.pivots, device()), b); },
                fails_with<LinAlgError>("lu_solve: system 4 is singular: pivot 2"));
  });
}

}  // namespace
}  // namespace numkiln::testing
