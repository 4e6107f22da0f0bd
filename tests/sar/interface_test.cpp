#include "core/views.hpp"
#include "runtime/cpu/thread_pool.hpp"
#include "sar/scenes.hpp"
#include "support/arrays.hpp"
#include "support/targets.hpp"

namespace numkiln::testing {
namespace {

Collection part_of(const Collection& whole, std::int64_t begin, std::int64_t end) {
  return {slice(whole.phase_history, 0, begin, end), whole.frequencies,
          slice(whole.positions, 0, begin, end), slice(whole.reference_ranges, 0, begin, end)};
}

Array with_nan(const Array& array, std::int64_t at) {
  std::vector<Exact> values = values_of(array);
  values[at] = NAN;
  return make_array(array.dtype(), array.shape(), values);
}

NUMKILN_ON(SarCall, cpu_and_cuda_targets);

TEST_P(SarCall, AddsPulsesToAnImageOfAnyLayout) {
  workloads::Random random(1);
  const Collection whole = noisy({.pulses = 70});
  const Grid grid = even_grid(21, 35, 0.2);
  for (const DType dtype : kComplexTypes) {
    const Array first = image_of(part_of(whole, 0, 30), grid, Device::cpu());
    const Array image =
        scramble(make_array(dtype, first.shape(), values_of(first)), device(), random).view;
    // The pulses stay on the host, and the image on the device.
    EXPECT_EQ(image_of(part_of(whole, 30, 70), grid, Device::cpu(), {.add_to = image}).data(),
              image.data());
    EXPECT_GE(Reference(whole, grid).decibels_of(image), 60);
  }
}

TEST_P(SarCall, StreamsManyBlocksFromTheHostAndReportsThem) {
  Collection collection = noisy({.pulses = 5500, .samples = 4});
  collection.frequencies = tabulate({5500, 4}, [](std::int64_t at) {
    return 9e9 + 1e8 * static_cast<double>(at % 4) + static_cast<double>(at);
  });
  const Grid grid = even_grid(9, 17, 0.2);
  std::vector<double> shares;
  const auto record = [&](double share) {
    shares.push_back(share);
    return true;
  };
  const Array image = image_of(collection, grid, Device::cpu(),
                               {.execution = {.device = device(), .progress = record}});
  EXPECT_EQ(image.device(), Device::cpu());
  EXPECT_GE(Reference(collection, grid).decibels_of(image), 60);
  ASSERT_GT(shares.size(), 4);
  EXPECT_TRUE(std::ranges::is_sorted(shares));
  EXPECT_EQ(shares.back(), 1);
  EXPECT_TRUE(identical(image_of(collection, grid, device()), image));
}

TEST_P(SarCall, TakesEveryArrayInAnyLayoutOnTheDevice) {
  workloads::Random random(2);
  Collection collection = noisy({}, DType::kComplex128);
  collection.receivers = workloads::fly({.azimuth = 1}).positions;
  Grid grid = even_grid(21, 35, 0.2);
  const Array heights = uniform_array(DType::kFloat64, {21, 35}, 0, 1, random);
  const Array weights = uniform_array(DType::kFloat64, {32, 48}, 0, 1, random);
  grid.z = heights;
  const Array expected = image_of(collection, grid, device(), {.window = weights});
  EXPECT_EQ(expected.dtype(), DType::kComplex128);
  const auto moved = [&](const Array& array) { return scramble(array, device(), random).view; };
  const Array out = moved(poisoned(DType::kComplex128, {21, 35}, Device::cpu()));
  backproject(misaligned(collection.phase_history, device()), moved(collection.frequencies),
              moved(collection.positions), moved(collection.reference_ranges),
              Grid{moved(grid.x), moved(grid.y), moved(heights)},
              {.receivers = moved(*collection.receivers), .window = moved(weights), .out = out});
  EXPECT_TRUE(identical(out, expected));
}

TEST_P(SarCall, WeighsTheSamples) {
  workloads::Random random(3);
  const Collection collection = noisy({.pulses = 300, .samples = 8});
  const Grid grid = even_grid(9, 17, 0.2);
  for (const Shape& shape : {Shape{8}, {300, 1}, {300, 8}}) {
    const Array weights = uniform_array(DType::kFloat32, shape, -1, 2, random);
    Collection weighed = collection;
    weighed.phase_history = evaluate("s * w", {{"s", collection.phase_history}, {"w", weights}});
    EXPECT_GE(Reference(weighed, grid)
                  .decibels_of(image_of(collection, grid, device(), {.window = weights})),
              60);
  }
}

TEST_P(SarCall, GivesZerosWithoutSamplesAndNothingWithoutPixels) {
  const Array zeros = make_array(DType::kComplex64, {2, 3}, std::vector<Exact>(6));
  EXPECT_TRUE(identical(image_of(noisy({.pulses = 0}), even_grid(2, 3, 1), device()), zeros));
  EXPECT_TRUE(identical(image_of(noisy({.samples = 0}), even_grid(2, 3, 1), device()), zeros));
  Collection silent = noisy({.pulses = 2, .samples = 3});
  silent.phase_history = zeros;
  EXPECT_TRUE(identical(image_of(silent, even_grid(2, 3, 1), device()), zeros));
  EXPECT_EQ(image_of(noisy({}), even_grid(0, 3, 1), device()).shape(), (Shape{0, 3}));
}

TEST_P(SarCall, NamesTheArrayAndThePulseThatIsNotFinite) {
  const Collection good = noisy({.pulses = 300, .samples = 4});
  const Grid grid = even_grid(21, 35, 0.2);
  const Array image = image_of(good, grid, device());
  const Array before = make_array(image.dtype(), image.shape(), values_of(image));
  const auto expect_refusal = [&](const std::string& text, const auto& spoil) {
    Collection collection = good;
    Pixels pixels = grid;
    spoil(collection, pixels);
    EXPECT_THAT([&] { image_of(collection, pixels, device(), {.add_to = image}); },
                fails_with<ArgumentError>(text));
    EXPECT_TRUE(identical(image, before));
  };
  expect_refusal("positions must be finite, but has nan for pulse 7",
                 [](auto& c, auto&) { c.positions = with_nan(c.positions, 23); });
  expect_refusal("receivers must be finite, but has nan for pulse 8",
                 [](auto& c, auto&) { c.receivers = with_nan(c.positions, 24); });
  expect_refusal("reference_ranges must be finite, but has nan for pulse 299",
                 [](auto& c, auto&) { c.reference_ranges = with_nan(c.reference_ranges, 299); });
  expect_refusal("frequencies must be finite",
                 [](auto& c, auto&) { c.frequencies = with_nan(c.frequencies, 3); });
  expect_refusal("frequencies must be finite, but those of pulse 5", [](auto& c, auto&) {
    c.frequencies = with_nan(broadcast_to(c.frequencies, {300, 4}), 21);
  });
  expect_refusal("phase_history must be finite, but is not in pulse 280",
                 [](auto& c, auto&) { c.phase_history = with_nan(c.phase_history, 1121); });
  expect_refusal("the grid's y must be finite, but has nan for row 2",
                 [&](auto&, auto& p) { p = Grid{grid.x, with_nan(grid.y, 2)}; });
  expect_refusal("the grid's z must be finite, but is not for pixel (20, 1)", [&](auto&, auto& p) {
    p = Grid{grid.x, grid.y, with_nan(broadcast_to(grid.x, {21, 35}), 701)};
  });
  expect_refusal("pixels must be finite, but is not for pixel (1, 0)", [&](auto&, auto& p) {
    p = with_nan(broadcast_to(slice(grid.x, 0, 0, 3), {21, 35, 3}), 107);
  });
  expect_refusal("float64 cannot give 60 dB",
                 [&](auto&, auto& p) { p = Grid{grid.x, grid.y, 1e300}; });
}

TEST_P(SarCall, LeavesTheImageAloneWhenCancelled) {
  const Collection collection = noisy({.pulses = 1500, .samples = 4});
  const Array image = make_array(DType::kComplex64, {1, 2}, {1, 2}, device());
  const BackprojectOptions options{
      .add_to = image, .execution = {.progress = [](double share) { return share < 1; }}};
  EXPECT_THROW(image_of(collection, even_grid(1, 2, 1), device(), options), CancelledError);
  EXPECT_EQ(values_of(image), (std::vector<Exact>{1, 2}));
}

TEST(SarArguments, GiveTheSameBitsAtAnyThreadCount) {
  const Grid grid = even_grid(90, 130, 0.2);
  // Longer pulses take more turns than 7 threads, and leave most of 60 idle.
  for (const Collection& collection :
       {noisy({.pulses = 300}), noisy({.pulses = 301, .samples = 1500})}) {
    cpu::set_thread_count(1);
    const Array first = image_of(collection, grid, Device::cpu());
    for (const int threads : {7, 60}) {
      cpu::set_thread_count(threads);
      EXPECT_TRUE(identical(image_of(collection, grid, Device::cpu()), first)) << threads;
    }
  }
  cpu::set_thread_count(0);
}

TEST(SarArguments, MustFitEachOther) {
  const Collection good = noisy({});
  const Collection other = noisy({.pulses = 31, .samples = 47});
  const Grid grid = even_grid(2, 3, 1);
  const auto refusal = [&](const Collection& collection, const Pixels& pixels,
                           const BackprojectOptions& options = {}) {
    return [=] { image_of(collection, pixels, Device::cpu(), options); };
  };
  const auto& [s, f, a, r, receivers] = good;
  EXPECT_THAT(refusal({s, f, other.positions, r}, grid),
              fails_with<ArgumentError>("backproject: positions must have shape (32, 3) to go with "
                                        "the 32 pulses of phase_history, but has (31, 3)"));
  EXPECT_THAT(refusal({s, f, a, other.reference_ranges}, grid),
              fails_with<ArgumentError>("reference_ranges must have shape (32,)"));
  EXPECT_THAT(refusal({s, f, a, r, other.positions}, grid),
              fails_with<ArgumentError>("receivers must have shape (32, 3)"));
  EXPECT_THAT(refusal({s, other.frequencies, a, r}, grid),
              fails_with<ArgumentError>("frequencies must have shape (48,) or (32, 48)"));
  EXPECT_THAT(refusal({f, f, a, r}, grid),
              fails_with<ArgumentError>("phase_history must have shape (pulses, samples)"));
  EXPECT_THAT(refusal({s, s, a, r}, grid), fails_with<DTypeError>("frequencies must be real"));
  EXPECT_THAT(refusal(good, f),
              fails_with<ArgumentError>("pixels must be a Grid or have shape (..., 3)"));
  EXPECT_THAT(refusal(good, Grid{a, f}), fails_with<ArgumentError>("must each have one axis"));
  EXPECT_THAT(refusal(good, Grid{grid.x, grid.y, grid.y}),
              fails_with<ArgumentError>("z must broadcast to the image's shape (2, 3)"));
  EXPECT_THAT(refusal(good, grid, {.window = r}),
              fails_with<ArgumentError>("window must broadcast"));
  for (const double decibels : {19.9, 100.1, double{NAN}})
    EXPECT_THAT(refusal(good, grid, {.accuracy_db = decibels}),
                fails_with<ArgumentError>("accuracy_db must be from 20 to 100"));
  const Array image = image_of(good, grid, Device::cpu());
  EXPECT_THAT(refusal(good, grid, {.add_to = s}),
              fails_with<ArgumentError>("add_to must have shape (2, 3)"));
  EXPECT_THAT(refusal(good, grid, {.add_to = a}), fails_with<DTypeError>("add_to must be complex"));
  EXPECT_THAT(refusal(good, grid, {.add_to = image, .out = image}),
              fails_with<ArgumentError>("out must be left out"));
  EXPECT_THAT(refusal(good, grid, {.window = Window::kHann, .add_to = image}),
              fails_with<ArgumentError>("only the pulses of this call"));
  EXPECT_THAT(refusal(good, even_grid(32, 48, 1), {.out = s}),
              fails_with<ArgumentError>("may share memory with phase_history"));
}

}  // namespace
}  // namespace numkiln::testing
