// Strides, alignment, broadcasting, mixed types and arrays of pointers change no result.

#include "core/buffer.hpp"
#include "core/dtypes.hpp"
#include "core/shapes.hpp"
#include "core/views.hpp"
#include "linalg/problem.hpp"
#include "linalg/reference.hpp"
#include "runtime/cpu/context.hpp"
#include "runtime/cuda/context.hpp"
#include "support/targets.hpp"

namespace numkiln::testing {
namespace {

using ::testing::Each;
using workloads::LinearSystems;

const std::vector<int> kOrderOfEachKernel{2, 5, 14, 34};

Array reshape(const Array& contiguous, const Shape& shape) {
  return detail::ArrayAccess::view(contiguous, shape, row_major_strides(shape), 0);
}

/// A row-major copy of `array` repeated to `shape`, with one batch axis.
Array flat_batch(const Array& array, const Shape& shape) {
  const int batch_rank = shape.size() - 2;
  return make_array(array.dtype(),
                    join({product(leading(shape, batch_rank))}, trailing(shape, batch_rank)),
                    values_of(broadcast_to(array, shape)));
}

NUMKILN_ON_AND_WITH(Layouts, cpu_and_cuda_targets, kSolverTypes);

TEST_P(Layouts, AnyStridesAreReadAndWrittenInPlace) {
  for_each_order(kOrderOfEachKernel, [&](int order) {
    workloads::Random random(order);
    for (const std::int64_t columns : {1, 1, 1, 1, 6, 6, 6, 6}) {
      const LinearSystems systems = well_conditioned_systems({dtype(), 35, order, columns});
      const Array a = reshape(systems.a, {5, 7, order, order});
      const Array b = reshape(systems.b, {5, 7, order, columns});
      const Scrambled given = scramble(a, device(), random);
      const Scrambled out = scramble(poisoned(dtype(), b.shape(), Device::cpu()), device(), random);

      const Array x = solve(given.view, scramble(b, device(), random).view, {.out = out.view});

      EXPECT_EQ(x.data(), out.view.data());
      EXPECT_TRUE(close(values_of(x), exact_solutions(systems), forward_tolerance(dtype())));
      EXPECT_EQ(out.whole.size() - std::ranges::count_if(values_of(out.whole), is_nan), x.size());
      EXPECT_TRUE(identical(given.view, a));
    }
  });
}

TEST_P(Layouts, FactorsAndPivotsMayHaveAnyStrides) {
  for_each_order(kOrderOfEachKernel, [&](int order) {
    workloads::Random random(order);
    const LinearSystems systems = well_conditioned_systems({dtype(), 35, order});
    const std::vector<Exact> expected = exact_solutions(systems);
    const auto scrambled = [&](DType type, const Shape& shape, Device place) {
      return scramble(poisoned(type, shape, Device::cpu()), place, random).view;
    };
    for (int round = 0; round < 4; ++round) {
      const LuFactorsWithInfo factors = lu_factor_ex(scramble(systems.a, device(), random).view,
                                                     {.execution = {.allocate = scrambled}});
      EXPECT_THAT(integers_of(factors.info), Each(0));
      const Array x = lu_solve(factors.lu, factors.pivots, asarray(systems.b, device()));
      EXPECT_TRUE(close(values_of(x), expected, forward_tolerance(dtype())));
    }
  });
}

TEST_P(Layouts, MisalignedArraysWork) {
  const LinearSystems systems = well_conditioned_systems({dtype(), 35, 5});
  const Array out = misaligned(poisoned(dtype(), systems.b.shape(), Device::cpu()), device());
  solve(misaligned(systems.a, device()), misaligned(systems.b, device()), {.out = out});
  EXPECT_TRUE(close(values_of(out), exact_solutions(systems), forward_tolerance(dtype())));
}

TEST_P(Layouts, BatchAxesBroadcast) {
  const std::vector<std::array<Shape, 3>> cases{{{{}, {40}, {40}}},
                                                {{{40}, {}, {40}}},
                                                {{{3, 1}, {13}, {3, 13}}},
                                                {{{2, 1, 3, 1}, {1, 4, 1, 2}, {2, 4, 3, 2}}},
                                                {{{1}, {0}, {0}}}};
  for_each_order({5, 14}, [&](int order) {
    for (const auto& [a_batch, b_batch, batch] : cases) {
      const Array a = reshape(well_conditioned_systems({dtype(), product(a_batch), order}).a,
                              join(a_batch, {order, order}));
      const Array b = reshape(workloads::make_systems({dtype(), product(b_batch), order}).b,
                              join(b_batch, {order, 1}));
      const Solution solution =
          solve_ex(asarray(a, device()), asarray(b, device()), {.execution = poisoning()});
      EXPECT_EQ(solution.info.shape(), batch);
      EXPECT_EQ(solution.x.shape(), join(batch, {order, 1}));
      const LinearSystems flat{flat_batch(a, join(batch, {order, order})),
                               flat_batch(b, solution.x.shape())};
      EXPECT_TRUE(close(values_of(solution.x), exact_solutions(flat), forward_tolerance(dtype())));
    }
  });
}

/// Gives an operand as pointers to its systems, last first.
Array point_to_systems(linalg::Operand& operand, const Array& array) {
  const std::int64_t count = array.shape()[0];
  const Array table = Array::empty(DType::kUInt64, {count});
  for (std::int64_t system = 0; system < count; ++system) {
    table.mutable_data<std::uint64_t>()[count - 1 - system] =
        reinterpret_cast<std::uintptr_t>(slice(array, 0, system, system + 1).data());
  }
  Array placed = asarray(table, array.device());
  operand.data = placed.mutable_data();
  operand.batch_strides[0] = 1;
  operand.is_pointer_array = true;
  return placed;
}

// The contract of MAGMA's gesv: column-major, factors over A, and solutions over B.
TEST_P(Layouts, ArraysOfPointersAreFactoredAndSolvedInPlace) {
  for_each_order(kOrderOfEachKernel, [&](int order) {
    for (const std::int64_t columns : {1, 5}) {
      const LinearSystems systems = well_conditioned_systems({dtype(), 35, order, columns});
      const auto column_major = [&](const Array& array) {
        const Array swapped = swap_axes(array, 1, 2);
        return swap_axes(make_array(dtype(), swapped.shape(), values_of(swapped), device()), 1, 2);
      };
      const Array a = column_major(systems.a);
      const Array b = column_major(systems.b);
      const Array pivots = poisoned(DType::kInt32, {35, order}, device());
      const Array info = poisoned(DType::kInt32, {35}, device());
      linalg::Problem problem =
          linalg::describe({{35}, {a, b}, {b, a, pivots, info}, {}}, {.writes_factors = true},
                           {.b = 1, .x = 0, .factors = 1, .pivots = 2, .info = 3});
      linalg::Systems& batch = problem.systems;
      const std::array tables{point_to_systems(batch.a, a), point_to_systems(batch.b, b),
                              point_to_systems(batch.pivots, pivots)};
      batch.factors = batch.a;
      batch.x = batch.b;

      const auto context = runtime::open_context(device(), nullptr);
      if (device() == Device::cpu()) {
        linalg::run_on_cpu(static_cast<cpu::Context&>(*context), problem);
      } else {
        linalg::run_on_cuda(static_cast<cuda::Context&>(*context), problem);
      }

      const LuFactors expected = lu_factor(asarray(systems.a, device()));
      EXPECT_TRUE(identical(a, expected.lu));
      EXPECT_TRUE(identical(pivots, expected.pivots));
      EXPECT_THAT(integers_of(info), Each(0));
      EXPECT_TRUE(close(values_of(b), exact_solutions(systems), forward_tolerance(dtype())));
    }
  });
}

NUMKILN_ON(Arguments, cpu_and_cuda_targets);

TEST_P(Arguments, MixedTypesArePromotedAsInNumPy) {
  const std::vector<std::array<DType, 3>> cases{
      {DType::kFloat32, DType::kFloat64, DType::kFloat64},
      {DType::kComplex64, DType::kFloat32, DType::kComplex64},
      {DType::kFloat64, DType::kComplex64, DType::kComplex128},
      {DType::kInt8, DType::kFloat32, DType::kFloat64},
      {DType::kUInt64, DType::kInt16, DType::kFloat64},
      {DType::kComplex64, DType::kInt32, DType::kComplex128}};
  for (const auto& [a_type, b_type, x_type] : cases) {
    const Array x = solve(make_array(a_type, {2, 2}, {2, 1, 1, 3}, device()),
                          make_array(b_type, {2}, {4, 7}, device()), {.execution = poisoning()});
    EXPECT_EQ(x.dtype(), x_type);
    EXPECT_TRUE(close(values_of(x), {1, 2}, forward_tolerance(x_type)));
  }
  const Array swap = make_array(DType::kBool, {2, 2}, {0, 1, 1, 0}, device());
  EXPECT_TRUE(identical(solve(swap, swap), make_array(DType::kFloat64, {2, 2}, {1, 0, 0, 1})));
}

TEST_P(Arguments, ASquareBIsAMatrixUnlessItIsSaidToBeVectors) {
  const Array a = make_array(DType::kFloat64, {2, 2, 2}, {1, 0, 0, 1, 2, 0, 0, 2}, device());
  const Array b = make_array(DType::kFloat64, {2, 2}, {2, 4, 6, 8}, device());
  EXPECT_TRUE(
      identical(solve(a, b), make_array(DType::kFloat64, {2, 2, 2}, {2, 4, 6, 8, 1, 2, 3, 4})));
  EXPECT_TRUE(
      identical(solve(a, b, {.vector = true}), make_array(DType::kFloat64, {2, 2}, {2, 4, 3, 4})));
}

}  // namespace
}  // namespace numkiln::testing
