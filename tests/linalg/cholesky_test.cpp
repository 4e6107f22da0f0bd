// cholesky, cholesky_solve, and solve for matrices that are assumed positive definite.

#include <cmath>

#include "core/dtypes.hpp"
#include "core/views.hpp"
#include "linalg/reference.hpp"
#include "support/targets.hpp"

namespace numkiln::testing {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;
using workloads::LinearSystems;

/// NaN above the diagonal, where nothing may be read.
Array lower_only(const Array& a, Device device) {
  const std::int64_t order = a.shape()[1];
  std::vector<Exact> values = values_of(a);
  for (std::int64_t at = 0; at < std::ssize(values); ++at) {
    if (at % order > at / order % order) values[at] = {NAN, NAN};
  }
  return make_array(a.dtype(), a.shape(), values, device);
}

/// By the textbook's formula, in long double.
std::vector<Exact> exact_factors(const Array& a) {
  const std::int64_t order = a.shape()[1];
  std::vector<Exact> l = values_of(a);
  for (std::int64_t row = 0; row < a.shape()[0] * order; ++row) {
    const std::int64_t i = row % order;
    Exact* const own = &l[row * order];
    for (std::int64_t j = 0; j <= i; ++j) {
      const Exact* const top = own - (i - j) * order;
      for (std::int64_t k = 0; k < j; ++k) own[j] -= own[k] * std::conj(top[k]);
      own[j] = j == i ? std::sqrt(own[j].real()) : own[j] / top[j];
    }
    std::fill(own + i + 1, own + order, 0);
  }
  return l;
}

NUMKILN_ON_AND_WITH(Cholesky, cpu_and_cuda_targets, kSolverTypes);

TEST_P(Cholesky, TheFactorIsTheTextbooks) {
  for_each_order(orders_of_every_kernel(), [&](int order) {
    const Array a = positive_definite_systems({dtype(), batch_for(order), order}).a;
    const auto [l, info] = cholesky_ex(lower_only(a, device()), {.execution = poisoning()});
    EXPECT_THAT(integers_of(info), Each(0));
    EXPECT_TRUE(close(values_of(l), exact_factors(a), forward_tolerance(dtype())));
  });
}

TEST_P(Cholesky, SolvesWithTheMatrixOrItsFactor) {
  for_each_order(orders_of_every_kernel(), [&](int order) {
    const std::int64_t columns = std::array{1, 3, 37}[order % 3];
    const LinearSystems systems =
        positive_definite_systems({dtype(), batch_for(order), order, columns});
    const Array a = lower_only(systems.a, device());
    const Array b = asarray(systems.b, device());
    for (const Array& x :
         {solve(a, b, {.assume = Assume::kPositive, .execution = poisoning()}),
          cholesky_solve(lower_only(cholesky(a), device()), b, {.execution = poisoning()})}) {
      EXPECT_LT(largest_residual(systems, asarray(x, Device::cpu())),
                workloads::residual_limit(dtype()));
    }
  });
}

TEST_P(Cholesky, AGivenFactorMayHaveAnyDiagonal) {
  for_each_order(and_one_in_scratch({2, 18, 70}, device(), dtype()), [&](int order) {
    for (const std::int64_t columns : {1, 6}) {
      const LinearSystems systems = positive_definite_systems({dtype(), 3, order, columns});
      // Turning a column of L changes nothing in L L^H.
      std::vector<Exact> l = exact_factors(systems.a);
      for (std::size_t at = 0; at < l.size(); ++at) {
        if (at % order % 2 == 0) l[at] *= is_complex(dtype()) ? Exact(0, 1) : -1;
      }
      const Array x = cholesky_solve(make_array(dtype(), systems.a.shape(), l, device()),
                                     asarray(systems.b, device()));
      EXPECT_TRUE(close(values_of(x), exact_solutions(systems), forward_tolerance(dtype())));
    }
  });
}

TEST_P(Cholesky, TheFailingMinorIsNamed) {
  for_each_order(and_one_in_scratch({3, 18, 70}, device(), dtype()), [&](int order) {
    const LinearSystems systems = positive_definite_systems({dtype(), 4, order});
    std::vector<Exact> values = values_of(systems.a);
    const auto diagonal = [&](std::int64_t system, std::int64_t minor) -> Exact& {
      return values[system * order * order + (minor - 1) * (order + 1)];
    };
    const int middle = order / 2 + 1;
    diagonal(1, middle) = -1;
    diagonal(2, 1) = 0;
    diagonal(3, order) = NAN;
    const Array a = make_array(dtype(), systems.a.shape(), values, device());
    const Array b = asarray(systems.b, device());

    const auto [l, info] = cholesky_ex(a, {.execution = poisoning()});
    EXPECT_THAT(integers_of(info), ElementsAre(0, middle, 1, order));
    EXPECT_TRUE(identical(solve_ex(a, b, {.assume = Assume::kPositive}).info, info));
    EXPECT_TRUE(identical(cholesky_solve_ex(l, b).info, info));
    const std::vector<Exact> failed = values_of(slice(l, 0, 1, 2));
    for (int at = 0; at < order * order; ++at) {
      const int column = at % order;
      ASSERT_EQ(is_nan(failed[at]), column + 1 >= middle && column <= at / order) << at;
    }
    EXPECT_THAT([&] { cholesky(a); },
                fails_with<LinAlgError>(
                    concat("system 1 is not positive definite: leading minor ", middle, " ")));
  });
}

TEST_P(Cholesky, SubnormalAndHugeMatricesNeedNoScaling) {
  const int most = component_size(dtype()) == 4 ? 128 : 1024;
  for_each_order({2, 18, 70}, [&](int order) {
    for (const int exponent : {-most - 2, most - 4}) {
      const LinearSystems systems = copies_of_m(dtype(), order, exponent);
      const Array x = solve(asarray(systems.a, device()), asarray(systems.b, device()),
                            {.assume = Assume::kPositive});
      EXPECT_TRUE(close(values_of(x), exact_solutions(systems), forward_tolerance(dtype())));
    }
  });
}

}  // namespace
}  // namespace numkiln::testing
