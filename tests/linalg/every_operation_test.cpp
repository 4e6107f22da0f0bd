// The rules that hold for every operation. M is [[2, 1], [1, 3]], and b is [4, 7].

#include <cmath>
#include <cstring>

#include "core/buffer.hpp"
#include "core/views.hpp"
#include "linalg/operations.hpp"
#include "linalg/reference.hpp"
#include "runtime/context.hpp"
#include "support/targets.hpp"

namespace numkiln::testing {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::Truly;
using workloads::LinearSystems;

constexpr DType kSingle = DType::kFloat32;

Array system_of(const Array& batch, std::int64_t system) {
  return slice(batch, 0, system, system + 1);
}

void expect_same_system(const std::vector<Array>& actual, std::int64_t system,
                        const std::vector<Array>& expected, std::int64_t other) {
  for (std::size_t result = 0; result < actual.size(); ++result) {
    EXPECT_TRUE(identical(system_of(actual[result], system), system_of(expected[result], other)))
        << "result " << result << " of system " << system;
  }
}

Call batch_of_m(std::int64_t count, Device device) {
  const auto copies = [&](const Shape& shape, const std::vector<Exact>& values) {
    return make_array(
        kSingle, shape,
        values_of(broadcast_to(make_array(kSingle, {1, shape[1], shape[2]}, values), shape)),
        device);
  };
  return {copies({count, 2, 2}, {2, 1, 1, 3}), copies({count, 2, 1}, {4, 7})};
}

NUMKILN_ON(EveryOperation, cpu_and_cuda_targets);

TEST_P(EveryOperation, TheBatchMayExceedAGridDimension) {
  constexpr std::int64_t kBatch = 65537;
  const Call many = batch_of_m(kBatch, device());
  for_each_operation({2}, [&](const Operation& operation, int) {
    const std::vector<Array> one = operation.run(batch_of_m(1, device()));
    const std::vector<Array> all = operation.run(many);
    for (std::size_t result = 0; result < all.size(); ++result) {
      EXPECT_TRUE(identical(all[result], broadcast_to(one[result], all[result].shape())));
    }
  });
}

TEST_P(EveryOperation, OffsetsHaveSixtyFourBits) {
  constexpr std::int64_t kFar = std::int64_t{1} << 31;
  constexpr std::int64_t kRoom = 2048;
  Array inputs;
  Array outputs;
  try {
    inputs = untouched_memory(2 * kFar + 2 * kRoom, device());
    outputs = untouched_memory(2 * kFar + kRoom, device());
  } catch (const OutOfMemoryError& error) {
    GTEST_SKIP() << error.what();
  }
  const auto place = [&](const Array& memory, const Array& values, std::int64_t offset) {
    Array view =
        detail::ArrayAccess::view(memory, values.shape(), {kFar, values.shape()[2], 1}, offset);
    runtime::open_context(device(), nullptr)->copy(values, view);
    return view;
  };
  for (const std::int64_t order : {2, 16, 34}) {
    const LinearSystems systems = positive_definite_systems({kSingle, 3, order});
    const Call near{asarray(systems.a, device()), asarray(systems.b, device())};
    for (const Operation& operation : all_operations()) {
      SCOPED_TRACE(concat(operation.name, ", order ", order));
      const Array expected = operation.run(near)[0];
      Call far{place(inputs, near.a, 0), place(inputs, near.b, kRoom)};
      if (operation.takes_out) {
        far.out = place(outputs, poisoned(kSingle, expected.shape(), device()), 0);
      }
      EXPECT_TRUE(identical(operation.run(far)[0], expected));
    }
  }
}

TEST_P(EveryOperation, AFailureIsNamedAndLeavesTheOthersAlone) {
  const Call good = batch_of_m(3, device());
  const Call bad{make_array(kSingle, {3, 2, 2}, {2, 1, 1, 3, 1, 2, 2, 4, 2, 1, 1, 3}, device()),
                 good.b};
  for_each_operation({2}, [&](const Operation& operation, int) {
    const std::vector<Array> results = operation.run(bad);
    for (const int system : {0, 2}) expect_same_system(results, system, operation.run(good), 0);
    if (!operation.run_or_throw) return;
    EXPECT_THAT(integers_of(results.back()), ElementsAre(0, 2, 0));
    EXPECT_THAT([&] { operation.run_or_throw(bad); }, fails_with<LinAlgError>(": system 1 "));
    if (operation.yields == Yields::kSolutions || operation.name == "inv") {
      EXPECT_THAT(values_of(system_of(results[0], 1)), Each(Truly(is_nan)));
    }
  });
}

TEST_P(EveryOperation, EmptyBatchesAndMatricesGiveEmptyResults) {
  for_each_operation({0, 2}, [&](const Operation& operation, int order) {
    const std::int64_t count = order == 0 ? 3 : 0;
    const std::vector<Array> results =
        operation.run({make_array(kSingle, {count, order, order}, {}, device()),
                       make_array(kSingle, {count, order, 2}, {}, device())});
    if (operation.yields == Yields::kNumbers) {
      EXPECT_EQ(values_of(results[0]), std::vector<Exact>(count, 0));
      EXPECT_EQ(values_of(results[1]), std::vector<Exact>(count, 1));
    } else {
      EXPECT_EQ(results[0].size(), 0);
      EXPECT_EQ(integers_of(results.back()), std::vector<int>(count, 0));
    }
  });
}

NUMKILN_ON_AND_WITH(EveryOperationAndType, cpu_and_cuda_targets, kSolverTypes);

TEST_P(EveryOperationAndType, NotANumberStaysInItsOwnSystem) {
  for_each_operation({2, 16, 70}, [&](const Operation& operation, int order) {
    const LinearSystems systems = positive_definite_systems({dtype(), 3, order});
    const std::int64_t square = std::int64_t{order} * order;
    std::vector<Exact> values = values_of(systems.a);
    std::fill_n(values.begin() + square, square, Exact(NAN, NAN));
    const Array b = asarray(systems.b, device());
    const std::vector<Array> results =
        operation.run({make_array(dtype(), systems.a.shape(), values, device()), b});
    const std::vector<Array> clean = operation.run({asarray(systems.a, device()), b});
    for (const int system : {0, 2}) expect_same_system(results, system, clean, system);
    EXPECT_TRUE(is_nan(values_of(system_of(results[0], 1)).back()));
  });
}

// On the CPU, the batch starts in registers, makes a detour at the failure, and comes back.
TEST_P(EveryOperationAndType, ATinySystemGivesTheSameBitsAloneAndInABatch) {
  constexpr int kCount = 1203;
  constexpr int kFailing = 74;
  for_each_operation({1, 2, 3, 4}, [&](const Operation& operation, int order) {
    const bool pivots =
        !operation.name.starts_with("cholesky") && !operation.name.ends_with("positive");
    const LinearSystems systems = pivots ? workloads::make_systems({dtype(), kCount, order})
                                         : positive_definite_systems({dtype(), kCount, order});
    std::memset(system_of(systems.a, kFailing).mutable_data(), 0, size_of(dtype()) * order * order);
    const std::vector<Array> all =
        operation.run({asarray(systems.a, device()), asarray(systems.b, device())});
    for (int system = 0; system < kCount; system += kFailing / 2) {
      const Call alone{asarray(system_of(systems.a, system), device()),
                       asarray(system_of(systems.b, system), device())};
      expect_same_system(all, system, operation.run(alone), 0);
    }
  });
}

TEST_P(EveryOperationAndType, AnyStridesGiveTheSameBits) {
  const auto sizes = and_one_in_scratch({2, 16, 70}, device(), dtype());
  for_each_operation(sizes, [&](const Operation& operation, int order) {
    workloads::Random random(order);
    const LinearSystems systems =
        positive_definite_systems({dtype(), order <= 16 ? 35 : 3, order, 3});
    const Array expected =
        operation.run({asarray(systems.a, device()), asarray(systems.b, device())})[0];
    Call call{scramble(systems.a, device(), random).view,
              scramble(systems.b, device(), random).view};
    if (!operation.takes_out) {
      EXPECT_TRUE(identical(operation.run(call)[0], expected));
      return;
    }
    const Scrambled out =
        scramble(poisoned(dtype(), expected.shape(), Device::cpu()), device(), random);
    call.out = out.view;
    operation.run(call);
    EXPECT_TRUE(identical(out.view, expected));
    EXPECT_EQ(std::ranges::count_if(values_of(out.whole), is_nan),
              out.whole.size() - expected.size());
  });
}

TEST_P(EveryOperationAndType, ASharedMatrixSolvesEverySystem) {
  for_each_operation({2, 16, 70}, [&](const Operation& operation, int order) {
    if (operation.yields != Yields::kSolutions) return;
    const Array a = positive_definite_systems({dtype(), 1, order}).a;
    // Many systems, and then so many columns that they are spread over several.
    for (const auto& [count, columns] : {std::pair{5, 1}, std::pair{1, 9 * order + 150}}) {
      const Array b = workloads::make_systems({dtype(), count, order, columns}).b;
      const std::vector<Array> results =
          operation.run({asarray(a, device()), asarray(b, device())});
      EXPECT_THAT(integers_of(results.back()), Each(0));
      const LinearSystems systems{broadcast_to(a, {count, order, order}), b};
      EXPECT_LT(largest_residual(systems, asarray(results[0], Device::cpu())),
                workloads::residual_limit(dtype()));
    }
  });
}

}  // namespace
}  // namespace numkiln::testing
