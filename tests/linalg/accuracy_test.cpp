// Are the solutions right, at every order and for every size of batch?

#include <cmath>
#include <cstring>

#include "core/dtypes.hpp"
#include "core/views.hpp"
#include "linalg/reference.hpp"
#include "runtime/cpu/thread_pool.hpp"
#include "support/files.hpp"
#include "support/targets.hpp"

namespace numkiln::testing {
namespace {

using ::testing::Each;
using workloads::LinearSystems;
using workloads::MatrixKind;

/// Fills whole vectors and warps, and leaves one of each ragged.
constexpr std::int64_t kRaggedBatch = 37;

Solution solve_on(Device device, const LinearSystems& systems) {
  const Solution solution =
      solve_ex(asarray(systems.a, device), asarray(systems.b, device), {.execution = poisoning()});
  return {asarray(solution.x, Device::cpu()), asarray(solution.info, Device::cpu())};
}

void expect_exact_solutions(Device device, const workloads::SystemsSpec& spec) {
  const LinearSystems systems = well_conditioned_systems(spec);
  const Solution solution = solve_on(device, systems);
  EXPECT_EQ(solution.x.shape(), systems.b.shape());
  EXPECT_EQ(integers_of(solution.info), std::vector<int>(spec.batch, 0));
  EXPECT_TRUE(
      close(values_of(solution.x), exact_solutions(systems), forward_tolerance(spec.dtype)));
}

/// Checks every system on which LAPACK stays under the limit, and returns their number.
int expect_residuals_like_lapack(const LinearSystems& systems, const Array& x) {
  const double limit = workloads::residual_limit(x.dtype());
  const Array reference = lapack_solve(systems);
  int compared = 0;
  for (std::int64_t system = 0; system < x.shape()[0]; ++system) {
    if (!(workloads::residual(systems, reference, system) < limit)) continue;
    EXPECT_LT(workloads::residual(systems, x, system), limit) << "system " << system;
    ++compared;
  }
  return compared;
}

NUMKILN_ON_AND_WITH(Accuracy, cpu_and_cuda_targets, kSolverTypes);

TEST_P(Accuracy, BackwardErrorIsSmallWhereverThatOfLapackIs) {
  if (!has_lapack()) GTEST_SKIP() << "reference LAPACK is not installed";
  for_each_order(orders_up_to(40), [&](int order) {
    for (const MatrixKind kind :
         {MatrixKind::kUniform, MatrixKind::kIllConditioned, MatrixKind::kUpperTriangular}) {
      const LinearSystems systems =
          workloads::make_systems({dtype(), kRaggedBatch, order, 1, kind});
      EXPECT_GT(expect_residuals_like_lapack(systems, solve_on(device(), systems).x),
                kRaggedBatch / 2);
    }
  });
}

TEST_P(Accuracy, EveryOrderMatchesLongDouble) {
  std::vector<int> orders{257, 130, 97, 65, 64, 57, 48};
  for (const int order : orders_up_to(40)) orders.push_back(order);
  for_each_order(orders, [&](int order) {
    expect_exact_solutions(device(), {dtype(), order <= 40 ? 19 : 400 / order, order});
  });
}

TEST_P(Accuracy, AnyBatchSize) {
  for_each_order({1, 2, 5, 12, 17, 33}, [&](int order) {
    for (const std::int64_t batch : {0, 1, 2, 3, 15, 16, 31, 32, 33, 129}) {
      SCOPED_TRACE(concat("batch ", batch));
      expect_exact_solutions(device(), {dtype(), batch, order});
    }
    if (order <= 5) expect_exact_solutions(device(), {dtype(), 4099, order});
  });
}

TEST_P(Accuracy, AnyNumberOfRightHandSides) {
  for_each_order({1, 3, 8, 13, 26, 67}, [&](int order) {
    for (const std::int64_t columns : {0, 2, 3, 4, 5, 16, 17, 35}) {
      SCOPED_TRACE(concat(columns, " right-hand sides"));
      expect_exact_solutions(device(), {dtype(), order > 30 ? 5 : kRaggedBatch, order, columns});
    }
  });
}

TEST_P(Accuracy, FewSystemsWithManyRightHandSides) {
  for_each_order({3, 13, 35}, [&](int order) {
    const LinearSystems systems =
        well_conditioned_systems({dtype(), 3, order, 30000 / order / order + 300});
    const std::vector<Exact> expected = exact_solutions(systems);
    const Array b = asarray(systems.b, device());
    const LuFactors factors = lu_factor(asarray(systems.a, device()));
    const Array x = lu_solve(factors.lu, factors.pivots, b, {.execution = poisoning()});
    EXPECT_TRUE(close(values_of(x), expected, forward_tolerance(dtype())));
    EXPECT_TRUE(
        close(values_of(solve_on(device(), systems).x), expected, forward_tolerance(dtype())));

    std::memset(slice(systems.a, 0, 1, 2).mutable_data(), 0, order * size_of(dtype()));
    const Solution solution = solve_on(device(), systems);
    EXPECT_EQ(integers_of(solution.info), (std::vector{0, order, 0}));
    EXPECT_THAT(values_of(slice(solution.x, 0, 1, 2)), Each(::testing::Truly(is_nan)));
    EXPECT_THAT([&] { solve(asarray(systems.a, device()), b); },
                fails_with<LinAlgError>("system 1 is"));
  });
}

TEST_P(Accuracy, SystemsOfOrderZeroAreSolved) {
  expect_exact_solutions(device(), {dtype(), 3, 0, 2});
}

TEST_P(Accuracy, EntriesNearOverflowAndUnderflowLoseNothing) {
  const int range = component_size(dtype()) == 4 ? 128 : 1024;
  for_each_order({1, 4, 19, 34, 65}, [&](int order) {
    const LinearSystems systems = well_conditioned_systems({dtype(), 5, order});
    for (const int exponent : {range - 8, range / 2 + 2, -range / 2 - 20, 8 - range}) {
      const auto scaled = [&](const Array& array) {
        std::vector<Exact> values = values_of(array);
        for (Exact& value : values) value *= std::ldexp(1.0L, exponent);
        return make_array(dtype(), array.shape(), values);
      };
      const LinearSystems extreme{scaled(systems.a), scaled(systems.b)};
      EXPECT_TRUE(close(values_of(solve_on(device(), extreme).x), exact_solutions(extreme),
                        forward_tolerance(dtype())))
          << "times 2^" << exponent;
    }
  });
}

TEST_P(Accuracy, ASystemGivesTheSameBitsAloneInABatchAndAtAnyThreadCount) {
  for (const int order : {6, 21}) {
    const LinearSystems systems = workloads::make_systems({dtype(), 20000 / order, order});
    cpu::set_thread_count(1);
    const Array alone =
        solve_on(device(), {slice(systems.a, 0, 7, 8), slice(systems.b, 0, 7, 8)}).x;
    const Array serial = solve_on(device(), systems).x;
    cpu::set_thread_count(5);
    const Array parallel = solve_on(device(), systems).x;
    cpu::set_thread_count(0);
    EXPECT_TRUE(identical(parallel, serial));
    EXPECT_TRUE(identical(alone, slice(serial, 0, 7, 8)));
  }
}

NUMKILN_ON(RadarData, cpu_and_cuda_targets);

TEST_P(RadarData, EverySystemIsWithinTheToleranceOfItsReference) {
  const std::filesystem::path folder = data_folder("systems");
  if (!exists(folder)) GTEST_SKIP() << folder << " is absent";
  const Array expected = read(folder / "x.npy");
  const Solution solution = solve_on(device(), {read(folder / "a.npy"), read(folder / "b.npy")});
  ASSERT_EQ(solution.x.shape(), (Shape{1876, 6, 1}));
  EXPECT_THAT(integers_of(solution.info), Each(0));
  for (std::int64_t system = 0; system < 1876; ++system) {
    ASSERT_TRUE(close(values_of(slice(solution.x, 0, system, system + 1)),
                      values_of(slice(expected, 0, system, system + 1)), 1e-5));
  }
}

}  // namespace
}  // namespace numkiln::testing
