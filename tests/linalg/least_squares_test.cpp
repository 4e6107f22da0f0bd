#include <cmath>

#include "core/dtypes.hpp"
#include "core/views.hpp"
#include "linalg/reference.hpp"
#include "runtime/context.hpp"
#include "support/targets.hpp"

namespace numkiln::testing {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::Truly;
using workloads::LinearSystems;

/// Well conditioned, with columns of different lengths, so that they must be exchanged.
Array tall_matrices(DType dtype, std::int64_t batch, std::int64_t rows, std::int64_t order) {
  std::vector<Exact> values = values_of(random_matrices(dtype, batch, rows, order));
  for (std::int64_t system = 0; system < batch; ++system) {
    for (std::int64_t k = 0; k < order; ++k) {
      values[(system * rows + (k + system) % rows) * order + k] +=
          std::sqrt(rows) * static_cast<double>(3 + (5 * k + system) % 3);
    }
  }
  return make_array(dtype, {batch, rows, order}, values);
}

NUMKILN_ON_AND_WITH(LeastSquares, cpu_and_cuda_targets, kSolverTypes);

TEST_P(LeastSquares, SolveTheNormalEquations) {
  const std::vector<std::pair<int, int>> shapes{
      {1, 1},     {2, 2},   {3, 1},   {4, 4},   {7, 3},     {8, 8},    {13, 13},  {16, 5},
      {32, 32},   {33, 17}, {64, 9},  {65, 65}, {200, 6},   {90, 40},  {3000, 3}, {20001, 2},
      {260, 130}, {24, 12}, {64, 32}, {127, 1}, {250, 129}, {257, 256}};
  for_each_order(orders_up_to(2 * static_cast<int>(shapes.size())), [&](int number) {
    const auto [rows, order] = shapes[(number - 1) / 2];
    const int columns = std::array{1, 2, 1, 11}[number % 4];
    SCOPED_TRACE(concat(rows, " x ", order, ", ", columns, " right-hand sides"));
    const Array a = tall_matrices(dtype(), batch_for(rows), rows, order);
    const Array b = random_matrices(dtype(), batch_for(rows), rows, columns);
    const Solution solution =
        lstsq_ex(asarray(a, device()), asarray(b, device()), {.execution = poisoning()});
    EXPECT_THAT(integers_of(solution.info), Each(0));
    EXPECT_TRUE(close(values_of(solution.x), exact_fits(a, b), forward_tolerance(dtype())));
  });
}

TEST_P(LeastSquares, ManyThatExceedSharedMemoryAreSolvedAsOneIs) {
  const std::int64_t rows = 8000 / size_of(dtype());
  const std::int64_t copies = device() == Device::cpu() ? 2 : 150;
  const Array a = tall_matrices(dtype(), 2, rows, 32);
  const Array b = random_matrices(dtype(), 2, rows, 1);
  const std::vector<Exact> pair = exact_fits(a, b);
  std::vector<Exact> expected;
  for (std::int64_t copy = 0; copy < copies; ++copy)
    expected.insert(expected.end(), pair.begin(), pair.end());

  const Array shared = asarray(a, device());
  const Array own = poisoned(dtype(), {copies, 2, rows, 32}, device());
  runtime::open_context(device(), nullptr)->copy(broadcast_to(shared, own.shape()), own);
  const Array many = broadcast_to(asarray(b, device()), {copies, 2, rows, 1});
  for (const Array& matrices : {own, shared}) {
    EXPECT_TRUE(close(values_of(lstsq(matrices, many, {.execution = poisoning()})), expected,
                      forward_tolerance(dtype())));
  }
}

TEST_P(LeastSquares, AreBackwardStableWhereTheNormalEquationsFail) {
  for_each_order({4, 13, 65}, [&](int order) {
    const LinearSystems systems =
        workloads::make_systems({dtype(), 5, order, 1, workloads::MatrixKind::kIllConditioned});
    const Array x = lstsq(asarray(systems.a, device()), asarray(systems.b, device()), {.rcond = 0});
    EXPECT_LT(largest_residual(systems, asarray(x, Device::cpu())),
              workloads::residual_limit(dtype()));
  });
}

TEST_P(LeastSquares, TheRankOfDependentColumnsIsReported) {
  for_each_order({3, 9, 40}, [&](int order) {
    const std::int64_t rows = 2 * std::int64_t{order} + 1;
    const Array regular = tall_matrices(dtype(), 4, rows, order);
    std::vector<Exact> values = values_of(regular);
    for (std::int64_t row = 0; row < rows; ++row) {
      Exact* const sum = &values[(rows + row) * order];
      sum[0] = 0.3L * sum[1] + 0.7L * sum[2];
      Exact* const repeats = sum + rows * order;
      std::fill_n(repeats + 1, order - 1, repeats[0]);
      std::fill_n(repeats + rows * order, order, 0);
    }
    const Array a = make_array(dtype(), regular.shape(), values, device());
    const Array b = asarray(random_matrices(dtype(), 4, rows, 1), device());
    const Solution solution = lstsq_ex(a, b);
    EXPECT_THAT(integers_of(solution.info), ElementsAre(0, order, 2, 1));
    EXPECT_THAT(values_of(slice(solution.x, 0, 1, 4)), Each(Truly(is_nan)));
    EXPECT_THAT([&] { lstsq(a, b); }, fails_with<LinAlgError>(concat(
                                          "system 1 is rank deficient: its rank is ", order - 1)));
    // A matrix that the systems share is factored apart from them.
    EXPECT_THAT(integers_of(lstsq_ex(slice(a, 0, 1, 2), b).info), Each(order));
  });
}

// The first step leaves less of each squared norm than its rounding error, so norms that were only
// reduced would choose a dependent column too soon.
TEST_P(LeastSquares, NearlyParallelColumnsCountTowardsTheRank) {
  const long double apart = component_size(dtype()) == 4 ? 1e-4L : 1e-10L;
  for_each_order({12, 45, 70}, [&](int order) {
    const std::int64_t rows = 2 * std::int64_t{order};
    std::vector<Exact> values = values_of(tall_matrices(dtype(), 3, rows, order));
    for (Exact* row = values.data(); row != values.data() + values.size(); row += order) {
      for (int j = 1; j < order; ++j)
        row[j] = row[0] * (1.0L - j / 197.0L) + (j % 2 * apart) * row[j];
    }
    const Solution solution = lstsq_ex(make_array(dtype(), {3, rows, order}, values, device()),
                                       asarray(random_matrices(dtype(), 3, rows, 1), device()));
    const int rank = 1 + order / 2;
    EXPECT_THAT(integers_of(solution.info), Each(rank + 1));
  });
}

TEST_P(LeastSquares, RcondSaysWhatCountsAsDependent) {
  const Array a = make_array(dtype(), {3, 2}, {0, 1, 1e-3, 0, 0, 0}, device());
  const Array b = make_array(dtype(), {3}, {2, 3e-3, 5}, device());
  EXPECT_TRUE(close(values_of(lstsq(a, b, {.rcond = 0.9e-3})), {3, 2}, forward_tolerance(dtype())));
  EXPECT_THAT(integers_of(lstsq_ex(a, b, {.rcond = 1.1e-3}).info), ElementsAre(2));
  for (const double rcond : {-1.0, 1.0, static_cast<double>(NAN)}) {
    EXPECT_THAT([&] { lstsq(a, b, {.rcond = rcond}); }, fails_with<ArgumentError>("rcond must"));
  }
  EXPECT_THAT([&] { lstsq(slice(a, 0, 0, 1), slice(b, 0, 0, 1)); },
              fails_with<ArgumentError>("no more columns than rows"));
}

TEST_P(LeastSquares, SubnormalAndHugeMatricesNeedNoScaling) {
  const int most = component_size(dtype()) == 4 ? 128 : 1024;
  for_each_order({2, 18, 70}, [&](int order) {
    for (const int exponent : {-most - 2, most - 4}) {
      const LinearSystems systems = copies_of_m(dtype(), order, exponent);
      const Array x = lstsq(asarray(systems.a, device()), asarray(systems.b, device()));
      EXPECT_TRUE(close(values_of(x), exact_solutions(systems), forward_tolerance(dtype())));
    }
  });
}

TEST_P(LeastSquares, EachRightHandSideMayHaveAnySize) {
  const int most = component_size(dtype()) == 4 ? 127 : 1023;
  for_each_order({2, 18, 70}, [&](int order) {
    // The identity twice, one above the other, over 2^shrink.
    const auto fit = [&](int shrink, const std::vector<int>& exponents) {
      const std::int64_t columns = std::ssize(exponents);
      std::vector<Exact> a;
      std::vector<Exact> b;
      for (int row = 0; row < 2 * order; ++row) {
        for (int j = 0; j < order; ++j)
          a.emplace_back(std::ldexp(row % order == j ? 1.0L : 0, -shrink));
        for (const int exponent : exponents) b.emplace_back(std::ldexp(1.5L, exponent));
      }
      const std::int64_t rows = 2 * std::int64_t{order};
      const std::vector<Exact> x =
          values_of(lstsq(make_array(dtype(), {rows, order}, a, device()),
                          make_array(dtype(), {rows, columns}, b, device())));
      for (std::size_t at = 0; at < x.size(); ++at) {
        const Exact expected = b[at] * std::ldexp(1.0L, shrink);
        ASSERT_LT(std::abs(x[at] / expected - 1.0L), forward_tolerance(dtype())) << expected;
      }
    };
    fit(0, {most});
    fit(0, {most, 1 - most});
    fit(most, {-most - 8});
    fit(-most, {most, 10});
  });
}

TEST_P(LeastSquares, AHugeResidualDoesNotSpoilATinyMatrix) {
  const Exact tiny = std::ldexp(1.0L, component_size(dtype()) == 4 ? -100 : -1000);
  const Array x = lstsq(make_array(dtype(), {2, 1}, {tiny, 0}, device()),
                        make_array(dtype(), {2}, {tiny, 1e10}, device()));
  EXPECT_TRUE(close(values_of(x), {1}, forward_tolerance(dtype())));
}

TEST_P(LeastSquares, AnInfinityOrANanGivesNanAndNoFalseRank) {
  for_each_order({2, 18, 70}, [&](int order) {
    const std::int64_t rows = 2 * std::int64_t{order};
    const int own = order / 2;
    std::vector<Exact> values = values_of(tall_matrices(dtype(), 3, rows, order));
    values[0] = INFINITY;
    values[rows * order] = NAN;
    const Array a = make_array(dtype(), {3, rows, order}, values, device());
    const Array b = random_matrices(dtype(), 3, rows, 1);
    const Solution solution = lstsq_ex(
        a, asarray(b, device()), {.orders = make_array(DType::kInt32, {}, {Exact(own)}, device())});
    EXPECT_THAT(integers_of(solution.info), Each(0));
    const Array x = slice(solution.x, 1, 0, own);
    EXPECT_THAT(values_of(slice(x, 0, 0, 2)), Each(Truly(is_nan)));
    EXPECT_TRUE(close(values_of(slice(x, 0, 2, 3)),
                      exact_fits(slice(slice(a, 0, 2, 3), 2, 0, own), slice(b, 0, 2, 3)),
                      forward_tolerance(dtype())));
  });
}

}  // namespace
}  // namespace numkiln::testing
