// Inputs that other libraries have got wrong. M = [[2, 1], [1, 3]] and b = [4, 7] give x = [1, 2].

#include <cfenv>
#include <cmath>

#if defined(__x86_64__)
#include <xmmintrin.h>
#endif

#include "core/dtypes.hpp"
#include "core/views.hpp"
#include "linalg/reference.hpp"
#include "support/targets.hpp"

namespace numkiln::testing {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::Truly;

constexpr DType kSingle = DType::kFloat32;
constexpr double kTolerance = 1e-6;

NUMKILN_ON(HardCases, cpu_and_cuda_targets);

TEST_P(HardCases, TheBatchMayExceedAGridDimension) {
  constexpr std::int64_t kBatch = 65537;
  std::vector<Exact> a;
  std::vector<Exact> b;
  for (std::int64_t k = 0; k < kBatch; ++k) {
    a.insert(a.end(), {2, 1, 1, 3});
    b.insert(b.end(), {4.0L * k, 7.0L * k});
  }
  const std::vector<Exact> x = values_of(solve(make_array(kSingle, {kBatch, 2, 2}, a, device()),
                                               make_array(kSingle, {kBatch, 2, 1}, b, device()),
                                               {.execution = poisoning()}));
  for (std::int64_t k = 0; k < kBatch; ++k) {
    ASSERT_TRUE(close({x[2 * k], x[2 * k + 1]}, {1.0L * k, 2.0L * k}, kTolerance)) << k;
  }
}

TEST_P(HardCases, ASingularSystemIsNamedAndLeavesTheOthersAlone) {
  const Array a = make_array(kSingle, {3, 2, 2}, {2, 1, 1, 3, 1, 2, 2, 4, 2, 1, 1, 3}, device());
  const Array b = make_array(kSingle, {2}, {4, 7}, device());
  const Solution solution =
      solve_ex(a, b, {.out = make_array(kSingle, {3, 2}, {0, 0, 0, 0, 0, 0}, device())});
  EXPECT_THAT(integers_of(solution.info), ElementsAre(0, 2, 0));
  const std::vector<Exact> x = values_of(solution.x);
  EXPECT_TRUE(close({x[0], x[1], x[4], x[5]}, {1, 2, 1, 2}, kTolerance));
  EXPECT_TRUE(is_nan(x[2]) && is_nan(x[3]));
  EXPECT_THAT([&] { solve(a, b); },
              fails_with<LinAlgError>("solve: system 1 is singular: pivot 2 is zero"));
  EXPECT_THAT([&] { lu_factor(a); }, fails_with<LinAlgError>("lu_factor: system 1 is singular"));
}

TEST_P(HardCases, TheFirstOfManyFailuresIsTheOneReported) {
  constexpr std::int64_t kBatch = 3'000'000;
  const Array a = Array::empty(kSingle, {3, kBatch / 3, 1, 1});
  std::fill_n(a.mutable_data<float>(), kBatch, 1.0F);
  for (std::int64_t system = 2'000'003; system < kBatch; system += 1001)
    a.mutable_data<float>()[system] = 0;
  // A b in double precision makes the call convert a, and so run in several parts.
  for (const DType b_type : {kSingle, DType::kFloat64}) {
    try {
      solve(asarray(a, device()), make_array(b_type, {1}, {1}, device()));
      FAIL() << "nothing was thrown";
    } catch (const LinAlgError& error) {
      EXPECT_EQ(error.system(), 2'000'003);
      EXPECT_EQ(error.info(), 1);
      EXPECT_THAT(error.what(), ::testing::HasSubstr("at index (2, 3)"));
    }
  }
}

TEST_P(HardCases, TheCallersFloatingPointModeChangesNothing) {
  const long double tiny = std::ldexp(1.0L, -130);
  const Array a = make_array(kSingle, {2, 2}, {2 * tiny, tiny, tiny, 3 * tiny}, device());
  const Array b = make_array(kSingle, {2}, {5 * tiny, 7 * tiny}, device());
  const Array expected = solve(a, b);
  std::fenv_t saved{};
  std::fegetenv(&saved);
  std::fesetround(FE_DOWNWARD);
#if defined(__x86_64__)
  constexpr unsigned kFlushSubnormals = 0x8040;
  _mm_setcsr(_mm_getcsr() | kFlushSubnormals);
#endif
  const Solution solution = solve_ex(a, b);
  const int rounding = std::fegetround();
  std::fesetenv(&saved);
  EXPECT_EQ(rounding, FE_DOWNWARD);
  EXPECT_TRUE(identical(solution.x, expected));
}

NUMKILN_ON_AND_WITH(SpecialValues, cpu_and_cuda_targets, kSolverTypes);

TEST_P(SpecialValues, ASubnormalPivotDoesNotOverflow) {
  for_each_order({2, 14, 34, 70}, [&](int order) {
    const auto systems = copies_of_m(dtype(), order, component_size(dtype()) == 4 ? -130 : -1026);
    const std::vector<Exact> x = exact_solutions(systems);
    const Array matrix = asarray(systems.a, device());
    const Array rhs = asarray(systems.b, device());
    EXPECT_TRUE(close(values_of(solve(matrix, rhs)), x, kTolerance));
    const LuFactors factors = lu_factor(matrix);
    EXPECT_TRUE(close(values_of(lu_solve(factors.lu, factors.pivots, rhs)), x, kTolerance));
  });
}

TEST_P(SpecialValues, ARepeatedRowIsAlwaysFoundSingular) {
  for_each_order({2, 5, 14, 32, 34, 70, 200}, [&](int order) {
    const auto systems = workloads::make_systems({dtype(), 60, order});
    std::vector<Exact> values = values_of(systems.a);
    workloads::Random random(order);
    for (std::int64_t system = 0; system < 60; ++system) {
      const std::int64_t row = random.below(order);
      const std::int64_t other = (row + 1 + random.below(order - 1)) % order;
      const long double factor = std::array{1.0L, -1.0L, 4.0L}[system % 3];
      for (std::int64_t j = 0; j < order; ++j) {
        values[(system * order + other) * order + j] =
            factor * values[(system * order + row) * order + j];
      }
    }
    const Array a = make_array(dtype(), systems.a.shape(), values, device());
    EXPECT_THAT(integers_of(solve_ex(a, asarray(systems.b, device())).info), Each(order));
    EXPECT_THAT(integers_of(lu_factor_ex(a).info), Each(order));
  });
}

TEST_P(SpecialValues, TheIdentityChangesNoNumberHoweverLargeOrSmall) {
  visit_inexact(dtype(), [&]<class T>(T) {
    using Limits = std::numeric_limits<RealOf<T>>;
    const Array b = make_array(dtype(), {2}, {Limits::denorm_min(), Limits::max()}, device());
    EXPECT_TRUE(identical(solve(make_array(dtype(), {2, 2}, {1, 0, 0, 1}, device()), b), b));
  });
}

TEST_P(SpecialValues, ASolutionNearTheLargestNumberDoesNotOverflow) {
  const Exact huge = std::ldexp(1.5L, component_size(dtype()) == 4 ? 127 : 1023);
  const Array a = make_array(dtype(), {1, 1}, {0.875}, device());
  const Array b = make_array(dtype(), {1}, {huge}, device());
  EXPECT_TRUE(close(values_of(solve(a, b)), {huge / 0.875L}, forward_tolerance(dtype())));
}

TEST_P(SpecialValues, NotANumberStaysInItsOwnSystem) {
  for_each_order({2, 5, 14, 32, 34, 70, 200}, [&](int order) {
    const auto systems = well_conditioned_systems({dtype(), 5, order});
    const std::int64_t square = std::int64_t{order} * order;
    std::vector<Exact> values = values_of(systems.a);
    std::fill_n(values.begin() + square, square, Exact(NAN, -NAN));
    values[2 * square + square / 2] = NAN;
    std::fill_n(values.begin() + 3 * square, square, Exact(INFINITY, 0));
    const Array a = make_array(dtype(), systems.a.shape(), values, device());
    const Array b = asarray(systems.b, device());

    const Array x = solve_ex(a, b).x;
    const Array clean = solve(asarray(systems.a, device()), b);
    EXPECT_TRUE(identical(slice(x, 0, 0, 1), slice(clean, 0, 0, 1)));
    EXPECT_TRUE(identical(slice(x, 0, 4, 5), slice(clean, 0, 4, 5)));
    EXPECT_THAT(values_of(slice(x, 0, 1, 4)), Each(Truly(is_nan)));

    const std::vector<int> pivots = integers_of(lu_factor_ex(a, {.execution = poisoning()}).pivots);
    for (int at = 0; at < std::ssize(pivots); ++at) {
      EXPECT_TRUE(pivots[at] > at % order && pivots[at] <= order) << pivots[at] << " at " << at;
    }
  });
}

}  // namespace
}  // namespace numkiln::testing
