// The choice of kernel and grid, which needs no GPU.

#include "linalg/cuda/layout.hpp"
#include "linalg/plans.hpp"
#include "support/targets.hpp"

namespace numkiln::testing {
namespace {

using linalg::Layout;
using linalg::Plan;
using linalg::plan_launch;

std::int64_t systems_per_block(const Plan& plan) {
  if (plan.kernel.spec.entry == "block_per_system") return 1;
  if (plan.kernel.spec.entry == "team_per_system") return constant_of(plan, "kTeams");
  return std::int64_t{plan.grid.threads} / constant_of(plan, "kLanes") *
         constant_of(plan, "kTilesPerWarp");
}

TEST(Plan, TheGridCoversTheBatchWithNoSpareBlock) {
  for (const DType dtype : kSolverTypes) {
    for (int order = 1; order <= 70; ++order) {
      for (const int count : {1, 33, 65537, 1 << 30}) {
        for (const auto method : {linalg::Method::kLu, linalg::Method::kQr}) {
          const Plan plan = plan_launch(packed_problem(dtype, count, order, 1, {method}), kHopper);
          EXPECT_EQ(plan.grid.blocks, ceil_div(count, systems_per_block(plan)));
          EXPECT_EQ(plan.scratch_bytes, 0);
        }
      }
    }
  }
}

TEST(Plan, LargeOrdersUseSharedMemoryWhileItLastsAndThenBoundedScratch) {
  const auto plan = [](int count, int order, const cuda::Properties& gpu) {
    return plan_launch(packed_problem(DType::kComplex64, count, order, 1), gpu);
  };
  EXPECT_EQ(plan(1000, 100, kHopper).scratch_bytes, 0);
  EXPECT_GT(plan(1000, 100, kTuring).scratch_bytes, 0);
  for (const cuda::Properties& gpu : {kHopper, kTuring}) {
    for (const int order : {100, 128, 256, 400, 500, 1500, 2000}) {
      EXPECT_LT(plan(1000, order, gpu).grid.shared_bytes, gpu.shared_bytes_per_block);
      EXPECT_LE(plan(1 << 30, order, gpu).scratch_bytes, gpu.memory_bytes / 64);
    }
  }
  EXPECT_EQ(constant_of(plan(1000, 256, kTuring), "kSlab"), 16);
  EXPECT_EQ(constant_of(plan(1000, 2000, kHopper), "kSlab"), 0);
  EXPECT_EQ(plan(1000, 500, kHopper).scratch_bytes, plan(1 << 30, 500, kHopper).scratch_bytes);
  EXPECT_EQ(plan(1000, 10000, kHopper).grid.blocks, 1);
}

TEST(Plan, ThinAndEmptyMatricesStayInSharedMemory) {
  for (const auto& [rows, order] : {std::pair{300, 4}, {300, 0}, {0, 300}, {1 << 20, 0}}) {
    linalg::Problem problem =
        packed_problem(DType::kFloat64, 2, order, 0, {.writes_factors = true});
    problem.systems.rows = rows;
    EXPECT_EQ(plan_launch(problem, kHopper).scratch_bytes, 0) << rows << " x " << order;
  }
}

TEST(Plan, NarrowFitsNeedNoScratch) {
  for (const int rows : {32, 33, 128, 129}) {
    linalg::Problem problem = packed_problem(DType::kFloat32, 100000, 1, 8, {linalg::Method::kQr});
    problem.systems.rows = rows;
    EXPECT_EQ(plan_launch(problem, kTuring).scratch_bytes, 0) << rows;
  }
}

TEST(Plan, LargeFitsKeepTheirLastColumnsInSharedMemory) {
  const Plan plan =
      plan_launch(packed_problem(DType::kFloat32, 1000, 256, 1, {linalg::Method::kQr}), kHopper);
  EXPECT_EQ(plan.grid.shared_bytes, kHopper.shared_bytes_per_block);
  EXPECT_GT(plan.scratch_bytes, 0);
  EXPECT_LT(plan.scratch_bytes / plan.grid.blocks, 256 * 256 * 4 / 4);
}

TEST(Plan, WideLoadsAreOnlyForPackedAndAlignedSystems) {
  const auto layout_after = [](const auto& change) {
    linalg::Problem problem = packed_problem(DType::kFloat32, 100, 4, 1);
    change(problem.systems.a);
    return static_cast<Layout>(constant_of(plan_launch(problem, kHopper), "kMatrixLayout"));
  };
  using linalg::Operand;
  EXPECT_EQ(layout_after([](Operand&) {}), Layout::kPacked);
  EXPECT_EQ(layout_after([](Operand& a) { a.data = static_cast<char*>(a.data) + 1; }),
            Layout::kByRows);
  EXPECT_EQ(layout_after([](Operand& a) { a.batch_strides[0] = 0; }), Layout::kByRows);
  EXPECT_EQ(layout_after([](Operand& a) { a.is_pointer_array = true; }), Layout::kByRows);
  EXPECT_EQ(layout_after([](Operand& a) { std::swap(a.row_stride, a.column_stride); }),
            Layout::kByColumns);
}

}  // namespace
}  // namespace numkiln::testing
