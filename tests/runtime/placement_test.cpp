#include "runtime/placement.hpp"

#include "core/shapes.hpp"
#include "core/views.hpp"
#include "linalg/reference.hpp"
#include "runtime/cost_model.hpp"
#include "runtime/parts.hpp"
#include "support/targets.hpp"

namespace numkiln::testing {
namespace {

using workloads::LinearSystems;

Array counting(const Shape& shape, DType dtype = DType::kInt32) {
  std::vector<Exact> values(static_cast<std::size_t>(product(shape)));
  for (std::size_t at = 0; at < values.size(); ++at) values[at] = at;
  return make_array(dtype, shape, values);
}

TEST(Parts, CoverEveryItemOnceAndInOrder) {
  workloads::Random random(1);
  for (int round = 0; round < 300; ++round) {
    Shape items;
    for (std::int64_t axes = random.below(4); axes > 0; --axes) items.push_back(random.below(8));
    const std::int64_t limit = 1 + random.below(60);
    const Array array = counting(items);
    const runtime::Parts parts(items, limit);
    std::vector<int> seen;
    for (std::int64_t part = 0; part < parts.count(); ++part) {
      const std::vector<int> values = integers_of(parts.of(array, part));
      ASSERT_EQ(parts.first_item(part), std::ssize(seen));
      ASSERT_TRUE(!values.empty() && std::ssize(values) <= limit);
      seen.insert(seen.end(), values.begin(), values.end());
    }
    EXPECT_EQ(parts.first_item(parts.count()), array.size());
    EXPECT_EQ(seen, integers_of(array));
  }
}

TEST(CostModel, OnlyHeavyArithmeticIsWorthTheTripToAGpu) {
  EXPECT_FALSE(runtime::gpu_is_faster({2, 800, 400}, 16));
  EXPECT_FALSE(runtime::gpu_is_faster({1e8, 800, 400}, 16));
  EXPECT_TRUE(runtime::gpu_is_faster({1e5, 4e7, 5e5}, 16));
  EXPECT_TRUE(runtime::gpu_is_faster({1e6, 9e4, 9e3}, 2));
}

TEST(CostModel, PartsHoldAtLeastOneItemAndFitThirtyTwoBits) {
  EXPECT_EQ(runtime::items_per_part({10, 1e12, 1e10}, true, true), 1);
  EXPECT_EQ(runtime::items_per_part({1e12, 0, 0}, false, false), runtime::kMaxItemsPerPart);
}

TEST(Placement, ConversionTakesBoundedScratchAndNoneIsTakenWithoutNeed) {
  const Array row = counting({1000}, DType::kFloat32);
  const Array rows = poisoned(DType::kFloat32, {5000, 1000}, Device::cpu());
  for (const DType dtype : {DType::kFloat32, DType::kFloat64}) {
    std::int64_t largest = 0;
    std::int64_t total = 0;
    Array shared;
    runtime::Job job{"test",
                     {5000},
                     {{"row", broadcast_to(row, rows.shape()), dtype}, {"rows", rows, dtype}},
                     {}};
    job.backends.cpu = [&](cpu::Context&, const runtime::Part& part) {
      EXPECT_EQ(part.inputs[1].dtype(), dtype);
      EXPECT_EQ(part.inputs[0].strides()[0], 0);
      EXPECT_EQ(part.inputs[0].data() == row.data(), dtype == row.dtype());
      // What all parts share is converted once.
      if (total == 0) shared = part.inputs[0];
      EXPECT_EQ(part.inputs[0].data(), shared.data());
      largest = std::max(largest, part.items[0]);
      total += part.items[0];
    };
    runtime::run(job, {});
    EXPECT_EQ(total, 5000);
    EXPECT_EQ(largest * 8000 <= runtime::staged_part_bytes(), dtype != row.dtype());
  }
}

TEST(Placement, ADeviceThatLacksTheOperationIsAnError) {
  const runtime::Job job{"test", {}, {{"input", counting({}), DType::kInt32}}, {}};
  EXPECT_THAT([&] { runtime::run(job, {}); },
              fails_with<DeviceError>("test: this operation does not run on cpu"));
}

NUMKILN_ON(Progress, cpu_and_cuda_targets);

TEST_P(Progress, RisesToOneAndCanCancel) {
  const LinearSystems one = well_conditioned_systems({DType::kFloat32, 1, 2});
  // Converting b cuts the call into parts.
  const Array b = broadcast_to(make_array(DType::kInt8, {2, 1}, {1, 2}), {5'000'000, 2, 1});
  std::vector<double> shares;
  std::size_t allowed = 100;
  const auto progress = [&](double share) {
    shares.push_back(share);
    return shares.size() < allowed;
  };
  const SolveOptions options{.execution = {.device = device(), .progress = progress}};
  solve(one.a, b, options);
  EXPECT_GT(shares.size(), 2);
  EXPECT_TRUE(std::ranges::is_sorted(shares));
  EXPECT_EQ(shares.back(), 1);

  shares.clear();
  allowed = 1;
  EXPECT_THAT([&] { solve(one.a, b, options); }, fails_with<CancelledError>("solve: cancelled"));
  EXPECT_EQ(shares.size(), 1);
}

using GpuPlacement = OnGpu;

TEST_F(GpuPlacement, HostArraysGoThroughTheGpuInPartsAndComeBack) {
  const LinearSystems systems = workloads::make_systems({DType::kComplex64, 300'001, 6});
  const Solution staged = solve_ex(systems.a, systems.b, {.execution = poisoning("cuda")});
  const Solution resident =
      solve_ex(asarray(systems.a, Device::cuda()), asarray(systems.b, Device::cuda()));
  EXPECT_EQ(staged.x.device(), Device::cpu());
  EXPECT_EQ(resident.x.device(), Device::cuda());
  EXPECT_LT(workloads::largest_residual(systems, staged.x), 1e-6);
  EXPECT_TRUE(identical(staged.x, resident.x));
  EXPECT_TRUE(identical(staged.info, resident.info));
}

TEST_F(GpuPlacement, AnyLayoutTravelsInBothDirections) {
  const LinearSystems systems = well_conditioned_systems({DType::kFloat64, 50, 5, 2});
  workloads::Random random(1);
  for (int round = 0; round < 8; ++round) {
    const Device home = round % 2 == 0 ? Device::cpu() : Device::cuda();
    const Device worker = round % 2 == 0 ? Device::cuda() : Device::cpu();
    const Array out =
        scramble(poisoned(DType::kFloat64, systems.b.shape(), Device::cpu()), home, random).view;
    solve(scramble(systems.a, home, random).view, misaligned(systems.b, home),
          {.out = out, .execution = {.device = worker}});
    EXPECT_TRUE(
        close(values_of(out), exact_solutions(systems), forward_tolerance(DType::kFloat64)));
  }
}

TEST_F(GpuPlacement, TheFirstFailureIsFoundAcrossPartsInFlight) {
  const LinearSystems systems = workloads::make_systems({DType::kFloat64, 5'000'000, 1});
  systems.a.mutable_data<double>()[3'100'000] = systems.a.mutable_data<double>()[4'999'999] = 0;
  EXPECT_THAT([&] { solve(systems.a, systems.b, {.execution = {.device = "cuda"}}); },
              fails_with<LinAlgError>("system 3100000 is singular"));
}

TEST_F(GpuPlacement, AsarrayMovesEveryTypeAndLayout) {
  workloads::Random random(2);
  for (const DType dtype :
       {DType::kUInt8, DType::kInt16, DType::kFloat32, DType::kInt64, DType::kComplex128}) {
    const Array host = counting({3, 4, 5}, dtype);
    EXPECT_TRUE(
        identical(asarray(scramble(host, Device::cpu(), random).view, Device::cuda()), host));
    EXPECT_TRUE(
        identical(asarray(scramble(host, Device::cuda(), random).view, Device::cpu()), host));
  }
}

}  // namespace
}  // namespace numkiln::testing
