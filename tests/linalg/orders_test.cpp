// Systems of different orders in one call.

#include <cmath>

#include "core/views.hpp"
#include "linalg/operations.hpp"
#include "linalg/reference.hpp"
#include "support/targets.hpp"

namespace numkiln::testing {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::Truly;
using workloads::LinearSystems;

Array orders_on(Device device, const std::vector<int>& orders) {
  return make_array(DType::kInt64, {std::ssize(orders)}, {orders.begin(), orders.end()}, device);
}

/// Replaces what lies beyond each system's order. Of right-hand sides, only rows do.
Array padded(const Array& batch, const std::vector<int>& orders, bool is_square, Exact diagonal,
             Exact other, Device device) {
  std::vector<Exact> values = values_of(batch);
  auto value = values.begin();
  for (const int order : orders) {
    for (int row = 0; row < batch.shape()[1]; ++row) {
      for (int column = 0; column < batch.shape()[2]; ++column, ++value) {
        if (row >= order || (is_square && column >= order))
          *value = row == column ? diagonal : other;
      }
    }
  }
  return make_array(batch.dtype(), batch.shape(), values, device);
}

NUMKILN_ON_AND_WITH(Orders, cpu_and_cuda_targets, kSolverTypes);

TEST_P(Orders, ThePaddingCountsAsTheIdentityWhateverItHolds) {
  const auto sizes = and_one_in_scratch({5, 18, 70}, device(), dtype());
  for_each_operation(sizes, [&](const Operation& operation, int order) {
    const std::vector<int> orders{order, 0, 1, order / 2, order - 1, 3, order};
    for (const std::int64_t columns : {1, 6}) {
      if (columns > 1 && operation.yields != Yields::kSolutions) return;
      const LinearSystems systems =
          positive_definite_systems({dtype(), std::ssize(orders), order, columns});
      const std::vector<Array> results = operation.run(
          {padded(systems.a, orders, true, NAN, NAN, device()),
           padded(systems.b, orders, false, NAN, NAN, device()), orders_on(device(), orders)});
      const std::vector<Array> expected =
          operation.run({padded(systems.a, orders, true, 1, 0, Device::cpu()),
                         padded(systems.b, orders, false, 0, 0, Device::cpu())});
      for (std::size_t result = 0; result < results.size(); ++result) {
        EXPECT_TRUE(close(values_of(results[result]), values_of(expected[result]),
                          2 * forward_tolerance(dtype())))
            << "result " << result << ", " << columns << " columns";
      }
    }
  });
}

TEST_P(Orders, ExchangesStayWithinEachOrder) {
  for_each_order({5, 18, 70}, [&](int order) {
    const std::vector<int> orders{order - 1, 3, order / 2, 2};
    const LinearSystems systems = workloads::make_systems({dtype(), 4, order});
    std::vector<Exact> values = values_of(systems.a);
    values[std::size_t{3} * order * order + 1] = INFINITY;
    values[std::size_t{3} * order * order] = 2;
    const Array a = make_array(dtype(), systems.a.shape(), values, device());
    const Array own = orders_on(device(), orders);
    const LuFactorsWithInfo factors = lu_factor_ex(a, {.orders = own, .execution = poisoning()});
    const std::vector<int> pivots = integers_of(factors.pivots);
    for (int at = 0; at < std::ssize(pivots); ++at) {
      const int step = at % order;
      EXPECT_GT(pivots[at], step);
      EXPECT_LE(pivots[at], std::max(orders[at / order], step + 1));
    }

    const Array x =
        lu_solve_ex(factors.lu, factors.pivots, asarray(systems.b, device()), {.orders = own}).x;
    const LinearSystems same{padded(systems.a, orders, true, 1, 0, Device::cpu()),
                             padded(systems.b, orders, false, 0, 0, Device::cpu())};
    for (int system = 0; system < 3; ++system) {
      EXPECT_LT(residual(same, asarray(x, Device::cpu()), system),
                workloads::residual_limit(dtype()));
    }
  });
}

TEST_P(Orders, AnImpossibleOrderFailsOnlyItsOwnSystem) {
  const auto sizes = and_one_in_scratch({5, 18, 70}, device(), dtype());
  for_each_operation(sizes, [&](const Operation& operation, int order) {
    const LinearSystems systems = positive_definite_systems({dtype(), 4, order});
    const Call call{asarray(systems.a, device()), asarray(systems.b, device()),
                    orders_on(device(), {order, -1, order + 1, 2})};
    const auto refusal = fails_with<ArgumentError>("but system 1 breaks");
    if (!operation.run_or_throw) {
      EXPECT_THAT([&] { operation.run(call); }, refusal);
      return;
    }
    EXPECT_THAT([&] { operation.run_or_throw(call); }, refusal);
    const std::vector<Array> results = operation.run(call);
    EXPECT_THAT(integers_of(results.back()), ElementsAre(0, -1, -1, 0));
    if (operation.yields == Yields::kSolutions) {
      EXPECT_THAT(values_of(slice(results[0], 0, 1, 3)), Each(Truly(is_nan)));
    }
  });
}

TEST_P(Orders, OfATallMatrixCountItsColumns) {
  // The mean of b, and then the line through it.
  const Array tall = make_array(dtype(), {4, 3}, {1, 0, NAN, 1, 1, NAN, 1, 2, NAN, 1, 3, NAN});
  const Array x = lstsq(asarray(tall, device()), make_array(dtype(), {4}, {1, 3, 5, 7}, device()),
                        {.orders = orders_on(device(), {1, 2}), .execution = poisoning()});
  EXPECT_TRUE(close(values_of(x), {4, 0, 0, 1, 2, 0}, forward_tolerance(dtype())));
}

}  // namespace
}  // namespace numkiln::testing
