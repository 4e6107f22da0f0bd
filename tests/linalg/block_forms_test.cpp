// A GPU's block keeps its matrix in shared memory, or a slab of it, or none. The last is otherwise
// reached only by orders too large to check.

#include "linalg/plans.hpp"
#include "linalg/reference.hpp"
#include "runtime/cuda/context.hpp"
#include "support/targets.hpp"

namespace numkiln::testing {
namespace {

using linalg::Method;
using linalg::Task;

constexpr int kBatch = 3;
constexpr int kOrder = 75;

std::vector<Target> gpu_target() { return {cpu_and_cuda_targets().back()}; }

/// The solutions, the factors and the pivots.
std::vector<Array> solve_in(const linalg::BlockTuning& tuning, int shared_bytes, Method method,
                            const workloads::LinearSystems& systems) {
  const Device gpu = Device::cuda();
  const DType dtype = systems.a.dtype();
  runtime::Part part;
  part.items = {kBatch};
  part.inputs = {asarray(systems.a, gpu), asarray(systems.b, gpu)};
  part.outputs = {poisoned(dtype, systems.b.shape(), gpu), poisoned(dtype, systems.a.shape(), gpu),
                  poisoned(DType::kInt32, {kBatch, kOrder}, gpu)};
  const linalg::Problem problem = describe(part, Task{.method = method, .writes_factors = true},
                                           {.b = 1, .x = 0, .factors = 1, .pivots = 2});
  const auto opened = runtime::open_context(gpu, nullptr);
  auto& context = static_cast<cuda::Context&>(*opened);
  cuda::Properties card = context.properties();
  // One block in scratch then takes all the systems.
  card.multiprocessors = 1;
  card.shared_bytes_per_block = std::min(card.shared_bytes_per_block, shared_bytes);
  run_on_cuda(context, problem, plan_launch(problem, card, tuning));
  context.wait();
  return part.outputs;
}

NUMKILN_ON_AND_WITH(BlockForms, gpu_target, kSolverTypes);

TEST_P(BlockForms, GiveTheSameFactorsAndRightSolutions) {
  constexpr int kAmple = 1 << 20;
  for_each_order({1, 9, 2, 10}, [&](int columns) {
    const Method method = columns % 2 == 1 ? Method::kLu : Method::kCholesky;
    const workloads::SystemsSpec spec{dtype(), kBatch, kOrder, columns};
    const auto systems =
        method == Method::kLu ? well_conditioned_systems(spec) : positive_definite_systems(spec);
    const std::vector<Exact> exact = exact_solutions(systems);
    const std::vector<Array> whole = solve_in({.warps = 2}, kAmple, method, systems);
    EXPECT_TRUE(close(values_of(whole[0]), exact, forward_tolerance(dtype())));
    const int slab = dtype() == DType::kFloat32 ? 32 : 16;
    for (const int shared_bytes : {kAmple, 4096}) {
      const std::vector<Array> other =
          solve_in({.warps = 2, .most_columns = 8, .prefers_shared_memory = false, .slab = slab},
                   shared_bytes, method, systems);
      EXPECT_TRUE(close(values_of(other[0]), exact, forward_tolerance(dtype())));
      EXPECT_TRUE(identical(other[1], whole[1])) << shared_bytes;
      EXPECT_TRUE(identical(other[2], whole[2])) << shared_bytes;
    }
  });
}

}  // namespace
}  // namespace numkiln::testing
