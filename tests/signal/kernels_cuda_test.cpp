#include "runtime/cpu/thread_pool.hpp"
#include "signal/cuda/kernels.hpp"
#include "signal/cuda/split_columns.hpp"
#include "signal/factors.hpp"
#include "support/kernels.hpp"
#include "support/targets.hpp"

namespace numkiln::testing {
namespace {

using namespace signal;

RowArguments rows_of(std::int64_t length, bool is_last_axis) {
  RowArguments rows{};
  rows.length = rows.given = length;
  rows.shift = length / 2;
  rows.count = 1000;
  rows.axes = 1;
  rows.extents[0] = rows.count;
  rows.from = rows.to = is_last_axis ? RowPlaces{1, {length}} : RowPlaces{1000, {1}};
  return rows;
}

int constant_of(const cuda::KernelSpec& spec, std::string_view name) {
  return std::ranges::find(spec.constants, name, &cuda::Constant::name)->value;
}

TEST(FftKernels, CompileCleanly) {
  std::vector<std::pair<cuda::KernelSpec, cuda::Properties>> builds;
  for (const DType dtype : kComplexTypes) {
    for (const bool is_last_axis : {false, true})
      builds.emplace_back(plan_move(dtype, rows_of(17, is_last_axis)).kernel.spec, kTuring);
    for (const int length : {1, 13, 31, 256, 19 * 17, 1155, 2048})
      builds.emplace_back(
          plan_fused(dtype, rows_of(length, length < 2000), kTuring).value().kernel.spec, kTuring);
    builds.emplace_back(
        plan_fused(dtype, rows_of(128 * kKiB / size_of(dtype), true), kHopper).value().kernel.spec,
        kHopper);
    const RowArguments columns = rows_of(10000, false);
    const Strands strands = plan_strands(dtype, columns, kTuring).value();
    for (const Launch& launch :
         plan_two_passes(dtype, strands, split_columns(columns, strands.count, nullptr), kTuring))
      builds.emplace_back(launch.kernel.spec, kTuring);
    for (const int length : {17, 4099 * 8 / static_cast<int>(size_of(dtype))}) {
      const ChirpPlan plan = plan_chirp(dtype, rows_of(length, length > 17), kHopper).value();
      for (const Launch& launch : {plan.make_tables, plan.transform_filter, plan.convolve})
        builds.emplace_back(launch.kernel.spec, kHopper);
    }
  }
  RowArguments scattered = rows_of(60, true);
  scattered.axes = 2;
  scattered.to = {2, {2000, 200}};
  for (const auto& [dtype, rows] : {std::pair{DType::kComplex64, rows_of(47 * 46, true)},
                                    {DType::kComplex128, rows_of(37 * 37, true)},
                                    {DType::kComplex64, rows_of(47, true)},
                                    {DType::kComplex128, scattered}})
    builds.emplace_back(plan_fused(dtype, rows, kHopper).value().kernel.spec, kHopper);
  cpu::run_tasks(std::ssize(builds),
                 [&](std::int64_t at) { expect_clean(builds[at].first, builds[at].second); });
}

void expect_fit(const Launch& launch, int length, const cuda::Properties& gpu) {
  const cuda::KernelSpec& spec = launch.kernel.spec;
  int product = 1;
  for (const char* radix : {"kRadix0", "kRadix1", "kRadix2", "kRadix3", "kRadix4"})
    product *= constant_of(spec, radix);
  EXPECT_EQ(product, length);
  EXPECT_LE(launch.grid.threads * constant_of(spec, "kResident"), 1024) << length;
  EXPECT_LE(launch.grid.shared_bytes, gpu.shared_bytes_per_block) << length;
  EXPECT_GE(launch.grid.blocks * constant_of(spec, "kRows"), 1000) << length;
}

TEST(FftKernels, FitTheCardAtEveryLength) {
  for (const cuda::Properties& gpu : {kTuring, kHopper}) {
    for (const DType dtype : kComplexTypes) {
      for (int length = 1; length <= 17000; ++length) {
        const auto launch = plan_fused(dtype, rows_of(length, length % 3 == 0), gpu);
        EXPECT_TRUE(launch || length > 2048 || !is_smooth(length, 7)) << length;
        if (launch) expect_fit(*launch, length, gpu);
      }
    }
  }
}

TEST(FftKernels, TakePrimesWhoseButterfliesFitTheRegisters) {
  for (const int prime : {17, 19, 23, 29, 31, 37, 41, 43, 47, 53}) {
    for (const int rest : {1, 64}) {
      const RowArguments rows = rows_of(Int64{prime} * rest, true);
      EXPECT_EQ(plan_fused(DType::kComplex64, rows, kHopper).has_value(), prime <= 47) << prime;
      EXPECT_EQ(plan_fused(DType::kComplex128, rows, kHopper).has_value(), prime <= 37) << prime;
    }
  }
}

TEST(FftKernels, BothPassesOfLongColumnsFitTheCard) {
  for (const DType dtype : kComplexTypes) {
    for (int length = 2; length <= 70000; length += 2) {
      const RowArguments columns = rows_of(length, false);
      const std::optional<Strands> strands = plan_strands(dtype, columns, kTuring);
      ASSERT_TRUE(strands || length < 100 || !is_smooth(length, 13)) << length;
      if (!strands) continue;
      const auto passes = split_columns(columns, strands->count, nullptr);
      EXPECT_EQ(passes[1].shift * passes[0].length, columns.shift);
      const auto [first, second] = plan_two_passes(dtype, *strands, passes, kTuring);
      expect_fit(first, length / strands->count, kTuring);
      expect_fit(second, strands->count, kTuring);
    }
  }
  for (int length = 2; length <= 2048; ++length) {
    const bool is_fused =
        plan_fused(DType::kComplex128, rows_of(length, false), kTuring).has_value();
    EXPECT_TRUE(is_fused ? is_smooth(length, 47) : !is_smooth(length, 13)) << length;
  }
}

TEST(FftKernels, ConvolutionsAreLongEnoughAndFitTheCard) {
  for (const cuda::Properties& gpu : {kTuring, kHopper}) {
    for (const DType dtype : kComplexTypes) {
      for (int length = 17; length <= 17000; length += 3) {
        RowArguments rows = rows_of(length, length % 2 == 0);
        if (length % 5 == 0) rows.given = length / 20;
        const auto plan = plan_chirp(dtype, rows, gpu);
        EXPECT_TRUE(plan || length > 1500) << length;
        if (!plan) continue;
        EXPECT_GE(plan->size, std::max<std::int64_t>(rows.given + length - 1, length));
        expect_fit(plan->convolve, plan->size, gpu);
      }
    }
  }
}

}  // namespace
}  // namespace numkiln::testing
