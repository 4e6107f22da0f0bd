// Every kernel compiles without a warning, and those for other cards also run on this one.

#include "runtime/cpu/thread_pool.hpp"
#include "spamm/cuda/kernels.hpp"
#include "spamm/product.hpp"
#include "spamm/reference.hpp"
#include "support/kernels.hpp"
#include "support/targets.hpp"
#include "workloads/decay.hpp"

namespace numkiln::testing {
namespace {

using namespace tiled;

const cuda::Properties kAmpere{"A100", 80, 108, 163 * 1024, 40000 * kMiB};
const cuda::Properties kAda{"L4", 89, 58, 99 * 1024, 24000 * kMiB};

TEST(SpammKernels, CompileCleanly) {
  std::vector<std::pair<cuda::KernelSpec, cuda::Properties>> builds{
      {survey_kernel().spec, kTuring},
      {totalling_kernel().spec, kHopper},
      {listing_kernel().spec, kTuring},
      {choose_split_tiles_kernel().spec, kHopper},
      {split_tiles_kernel().spec, kHopper},
      {warpgroups_kernel(DType::kFloat16).spec, kHopper},
      {squares_kernel().spec, kHopper},
      {panels_kernel().spec, kHopper},
      {warpgroups_kernel(DType::kFloat32).spec, kHopper}};
  for (const DType dtype : kTileTypes) {
    builds.emplace_back(combine_kernel(dtype, true, false).spec, kHopper);
    builds.emplace_back(combine_kernel(dtype, false, true).spec, kTuring);
    builds.emplace_back(discs_kernel(dtype).spec, kTuring);
    for (const cuda::Properties& gpu : {kTuring, kAmpere, kAda, kHopper}) {
      for (const bool shares_outputs : {false, true}) {
        const WarpsKernel chosen = warps_kernel(gpu, dtype, shares_outputs);
        EXPECT_LE(chosen.shared_bytes, gpu.shared_bytes_per_block);
        builds.emplace_back(chosen.kernel.spec, gpu);
      }
    }
  }
  cpu::run_tasks(std::ssize(builds),
                 [&](std::int64_t at) { expect_clean(builds[at].first, builds[at].second); });
}

TEST(SpammKernels, Float32IsSplitOnlyWhereThatIsExact) {
  const auto splits = [](const cuda::Properties& gpu, const Traits& a) {
    return method_for(gpu, {{}, DType::kFloat32, a, {1, 1, 1}, 0}) == Method::kWarpgroups;
  };
  EXPECT_TRUE(splits(kHopper, {1, 1, 1}));
  EXPECT_FALSE(splits(kAmpere, {1, 1, 1}));
  EXPECT_FALSE(splits(kHopper, {1, 1, 1, false}));
  EXPECT_FALSE(splits(kHopper, {1, 1, 1e-35}));
  EXPECT_FALSE(splits(kHopper, {1, 1, 3e38}));
}

TEST(SpammKernels, FewOutputsAreSharedUntilTheCardIsFull) {
  EXPECT_EQ(halvings_for(kHopper, 1), kMostHalvings);
  EXPECT_EQ(halvings_for(kHopper, kHopper.multiprocessors / 4), 2);
  EXPECT_EQ(halvings_for(kHopper, kHopper.multiprocessors / 2), 1);
  EXPECT_EQ(halvings_for(kHopper, kHopper.multiprocessors / 2 + 1), 0);
}

using SpammGpu = OnGpu;

TEST_F(SpammGpu, KernelsForOlderCardsComputeWhatPassed) {
  const Execution execution;
  const runtime::Errand errand("test", execution, Device::cuda(), Device::cuda());
  auto& context = static_cast<cuda::Context&>(errand.worker());
  workloads::Random random(1);
  for (const DType dtype : kTileTypes) {
    const auto make = [&](const Shape& shape) {
      return decaying_matrix(dtype, shape, workloads::Decay::kScattered, 3, random);
    };
    const Array left = make({160, 2400});
    const Array right = make({2400, 150});
    const Matrix a = measure_dense(errand, errand.bring(left, dtype), true).finish(errand);
    const Matrix b = measure_dense(errand, errand.bring(right, dtype), true).finish(errand);
    Plan plan = survey_outputs(errand, a.index(), b.index(),
                               {errand, all_outputs(Region::all_of(160, 150)).outputs}, 0,
                               {Rule::Kind::kThreshold, 10}, extent_of(a, b));
    list_steps(errand, a.index(), b.index(), plan);
    const Plain expected = product_of_passed(Plain(left), Plain(right), 10);
    const double rounding = dense_product(Plain(left), Plain(right), dtype).allowed_rounding;
    for (const cuda::Properties& gpu : {kTuring, kAmpere, kAda, kHopper}) {
      if (gpu.capability > context.properties().capability ||
          warps_kernel(gpu, dtype, false).shared_bytes >
              context.properties().shared_bytes_per_block) {
        continue;
      }
      const auto multiply = [&](int halvings) {
        const WarpsKernel chosen = warps_kernel(gpu, dtype, halvings > 0);
        Array c = poisoned(dtype, {160, 150}, Device::cuda());
        context.launch(chosen.kernel,
                       {plan.outputs.count() << halvings, kThreads, chosen.shared_bytes},
                       {a.operand(), b.operand(), tiles_in(c, c.shape()), plan.outputs.data(),
                        plan.outputs.count(), plan.steps.data(), halvings});
        return c;
      };
      SCOPED_TRACE(concat(gpu.name, ", ", dtype));
      const Array c = multiply(0);
      EXPECT_LE((Plain(c) - expected).norm(), rounding);
      for (int halvings = 1; halvings <= kMostHalvings; ++halvings)
        EXPECT_TRUE(identical(multiply(halvings), c)) << halvings;
    }
  }
}

}  // namespace
}  // namespace numkiln::testing
