// Every kernel compiles without a warning at its boundary shapes, for the oldest GPU and for
// Hopper.

#include <gtest/gtest.h>

#include "linalg/plans.hpp"
#include "runtime/cpu/thread_pool.hpp"
#include "runtime/cuda/compiler.hpp"
#include "runtime/cuda/copy.hpp"
#include "support/targets.hpp"

namespace numkiln::testing {
namespace {

using linalg::Method;
using linalg::Problem;
using linalg::Task;

/// The lanes of a warp that share a system, or 0 if a block does.
int lanes_for(DType dtype, int order) {
  const linalg::Tuning tuning = linalg::tuning_for(packed_problem(dtype, 1000, order, 1));
  const auto* const of_warp = std::get_if<linalg::WarpTuning>(&tuning);
  return of_warp != nullptr ? of_warp->lanes : 0;
}

/// The last order of each division of a warp, and the forms of block_per_system.
std::vector<int> boundary_orders(DType dtype) {
  std::vector<int> orders{1};
  int order = 2;
  for (; lanes_for(dtype, order) > 0; ++order) {
    if (lanes_for(dtype, order) != lanes_for(dtype, order + 1)) orders.push_back(order);
  }
  orders.insert(orders.end(), {order, 250, 4000});
  return orders;
}

class Builds {
 public:
  explicit Builds(DType dtype) : dtype_(dtype) {}

  Problem& add(const cuda::Properties& gpu, int order, int columns, const Task& task) {
    return builds_.emplace_back(packed_problem(dtype_, 1000, order, columns, task), gpu).first;
  }

  void expect_all_clean() const {
    cpu::run_tasks(std::ssize(builds_), [&](std::int64_t index) {
      const auto& [problem, gpu] = builds_[index];
      expect_clean(linalg::plan_launch(problem, gpu).kernel.spec, gpu);
    });
  }

 private:
  DType dtype_;
  std::vector<std::pair<Problem, cuda::Properties>> builds_;
};

void give_orders(Problem& problem) { problem.systems.orders = problem.systems.b; }

using SolveKernels = ::testing::TestWithParam<DType>;
INSTANTIATE_TEST_SUITE_P(, SolveKernels, ::testing::ValuesIn(kSolverTypes),
                         [](const auto& test) { return std::string(name_of(test.param)); });

TEST_P(SolveKernels, CompileCleanlyForLu) {
  Builds builds(GetParam());
  for (const int order : boundary_orders(GetParam())) {
    builds.add(kHopper, order, 1, {});
    // This one needs the most shared memory.
    builds.add(kTuring, order, order <= 26 ? 5 : 4, {.writes_factors = true})
        .systems.a.is_pointer_array = true;
    Problem& adjoint =
        builds.add(kHopper, order, 2, {.factors = false, .trans = Transpose::kConjugateTranspose});
    std::swap(adjoint.systems.a.row_stride, adjoint.systems.a.column_stride);
    give_orders(adjoint);
  }
  builds.expect_all_clean();
}

TEST_P(SolveKernels, CompileCleanlyForTheOtherTasks) {
  Builds builds(GetParam());
  for (const int order : {5, 17, 100}) {
    give_orders(builds.add(kHopper, order, order, {.inverts = true}));
    builds.add(kTuring, order, 0, {.finds_determinant = true});
    builds.add(kHopper, order, 0, {.writes_factors = true}).systems.order = 3;
    builds.add(kTuring, order, 0, {.writes_factors = true}).systems.rows = 3;
    builds.add(kTuring, order, 1,
               {.method = Method::kCholesky, .writes_factors = true, .keeps_upper = true});
    builds.add(kHopper, order, 6, {.method = Method::kCholesky, .factors = false});
    give_orders(builds.add(kTuring, order, 1, {.method = Method::kQr}));
    builds.add(kHopper, order, 1, {.method = Method::kQr, .writes_factors = true});
    give_orders(builds.add(kTuring, order, 9, {.method = Method::kQr, .factors = false}));
  }
  builds.add(kHopper, 250, 250, {.inverts = true});
  builds.add({"A100", 80, 108, 163 * 1024, 40000 * kMiB}, 250, 1, {.method = Method::kCholesky});
  builds.expect_all_clean();
}

TEST_P(SolveKernels, CompileCleanlyForTheTallestFits) {
  Builds builds(GetParam());
  const auto words = static_cast<int>(size_of(GetParam()) / 4);
  // The last for a thread, for held columns and for a fixed shape; one without columns; one that
  // is partly in scratch; and one whose columns are too long for registers.
  for (const auto& [rows, order] :
       {std::pair{90 / words, 1}, {128 / words, 32}, {64, 33}, {5, 0}, {256, 128}, {5000, 4}}) {
    builds.add(kTuring, order, 1, {.method = Method::kQr}).systems.rows = rows;
  }
  builds.expect_all_clean();
}

TEST(CopyKernel, CompilesCleanly) {
  expect_clean(cuda::copy_kernel(DType::kBool, DType::kComplex128, true).spec, kTuring);
  expect_clean(cuda::copy_kernel(DType::kUInt64, DType::kInt32, true).spec, kHopper);
  expect_clean(cuda::copy_kernel(DType::kFloat16, DType::kFloat16, false).spec, kHopper);
  expect_clean(cuda::copy_kernel(DType::kComplex64, DType::kComplex128, false).spec, kTuring);
  for (const DType other : {DType::kBool, DType::kUInt16, DType::kFloat32, DType::kFloat64}) {
    expect_clean(cuda::copy_kernel(other, DType::kFloat16, true).spec, kTuring);
  }
  for (const DType other : {DType::kFloat32, DType::kFloat64, DType::kComplex64}) {
    expect_clean(cuda::copy_kernel(DType::kFloat16, other, false).spec, kHopper);
  }
}

}  // namespace
}  // namespace numkiln::testing
