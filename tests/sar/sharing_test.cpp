#include <cmath>
#include <complex>

#include "core/arithmetic.hpp"
#include "core/views.hpp"
#include "sar/scenes.hpp"
#include "support/arrays.hpp"
#include "support/sharing.hpp"

namespace numkiln::testing {
namespace {

NUMKILN_IN_EACH_WAY(SharedImages);
NUMKILN_ON_RANKS(ImagesOnRanks);

/// Two images that each have 60 dB.
constexpr double kBetweenImages = 4e-3;

Grid hilly_grid(std::int64_t rows, std::int64_t columns) {
  Grid grid = even_grid(rows, columns, 0.03);
  grid.z =
      tabulate({rows, 1}, [](std::int64_t row) { return std::sin(static_cast<double>(row) / 30); });
  return grid;
}

Array weights_for(const Collection& collection) {
  return tabulate(collection.phase_history.shape(),
                  [](std::int64_t at) { return 1 + static_cast<double>(at % 7); });
}

TEST_P(SharedImages, MeetTheAccuracy) {
  limit_memory(2 * kMiB);
  const Array points = tabulate(
      {1, 30'001, 3}, [](std::int64_t at) { return 4 * std::sin(static_cast<double>(at)); });
  for (const std::int64_t pulses : {1, 2, 301}) {
    const Collection collection = noisy({.pulses = pulses});
    for (const Pixels& pixels :
         {Pixels(hilly_grid(211, 190)), Pixels(even_grid(3, 5, 1)), Pixels(points)}) {
      const Array image = image_of(collection, pixels, Device::cpu(), {.execution = execution()});
      EXPECT_GE(Reference(collection, pixels).decibels_of(image), 60) << pulses;
    }
  }
}

TEST_P(SharedImages, WindowsSpanAllThePulses) {
  const Collection collection = noisy({.pulses = 101});
  const Grid grid = even_grid(20, 30, 0.2);
  for (const auto& window :
       std::array<std::variant<Window, Array>, 2>{Window::kHann, weights_for(collection)}) {
    const Array expected = image_of(collection, grid, Device::cpu(), {.window = window});
    const Array image =
        image_of(collection, grid, accelerator(), {.window = window, .execution = execution()});
    EXPECT_EQ(image.device(), accelerator());
    EXPECT_TRUE(close(values_of(image), values_of(expected), kBetweenImages));
  }
}

TEST_P(SharedImages, MessagesCountInTheWhole) {
  limit_memory(2 * kMiB);
  const Collection collection = noisy({.pulses = 101});
  const Array points = tabulate(
      {300, 200, 3}, [](std::int64_t at) { return at == 3 * (290 * 200 + 7) ? NAN : 0.0; });
  const auto form = [&](const Pixels& pixels) {
    return [&] { image_of(collection, pixels, Device::cpu(), {.execution = execution()}); };
  };
  EXPECT_THAT(form(points), fails_with<ArgumentError>("pixel (290, 7)"));
  collection.phase_history.mutable_data<std::complex<float>>()[97 * 48 + 5] = NAN;
  EXPECT_THAT(form(even_grid(4, 4, 1)), fails_with<ArgumentError>("in pulse 97"));
}

Array form_on(const mpi::Communicator& world, mpi::Split split, const Collection& whole,
              const Pixels& pixels, const BackprojectOptions& options) {
  return mpi::backproject(world, split, uneven_share(world, whole.phase_history), whole.frequencies,
                          uneven_share(world, whole.positions),
                          uneven_share(world, whole.reference_ranges), pixels, options);
}

TEST_P(ImagesOnRanks, MeetTheAccuracyWithEitherSplit) {
  const Grid grid = even_grid(41, 37, 0.2);
  for (const std::int64_t pulses : {2, 120}) {
    const Collection collection = noisy({.pulses = pulses});
    const Reference reference(collection, grid);
    std::vector<Array> images(rank_count());
    const Array joined = poisoned(DType::kComplex64, {41, 37}, Device::cpu());
    run([&](const mpi::Communicator& world) {
      images[world.rank()] =
          form_on(world, mpi::Split::kPulses, collection, grid, {.execution = execution()});
      form_on(world, mpi::Split::kPixels, collection, Grid{grid.x, uneven_share(world, grid.y)},
              {.out = uneven_share(world, joined), .execution = execution()});
    });
    EXPECT_GE(reference.decibels_of(images[0]), 60);
    EXPECT_TRUE(identical(images.back(), images[0]));
    EXPECT_GE(reference.decibels_of(joined), 60);
    EXPECT_TRUE(close(values_of(joined), values_of(images[0]), kBetweenImages));
  }
}

TEST_P(ImagesOnRanks, WindowsSpanThePulsesOfAll) {
  const Collection collection = noisy({.pulses = 101});
  const Grid grid = even_grid(20, 30, 0.2);
  const Array weights = weights_for(collection);
  const Array tapered = image_of(collection, grid, Device::cpu(), {.window = Window::kTaylor});
  const Array weighted = image_of(collection, grid, Device::cpu(), {.window = weights});
  run([&](const mpi::Communicator& world) {
    for (const mpi::Split split : {mpi::Split::kPulses, mpi::Split::kPixels}) {
      const auto with = [&](const auto& window) {
        return values_of(
            form_on(world, split, collection, grid, {.window = window, .execution = execution()}));
      };
      EXPECT_TRUE(close(with(Window::kTaylor), values_of(tapered), kBetweenImages));
      EXPECT_TRUE(close(with(uneven_share(world, weights)), values_of(weighted), kBetweenImages));
    }
  });
}

TEST(ImagesOnThreeRanks, ByPixelsGatherMorePulsesThanOneGroupHolds) {
  const Collection collection = noisy({.pulses = 2300, .samples = 4096});
  const Grid grid = even_grid(7, 9, 0.2);
  const Array joined = poisoned(DType::kComplex64, {7, 9}, Device::cpu());
  on_ranks(3, [&](const mpi::Communicator& world) {
    // The first rank's fill a group.
    constexpr std::array kCuts{0, 2100, 2200, 2300};
    const auto own = [&](const Array& whole) {
      return slice(whole, 0, kCuts[world.rank()], kCuts[world.rank() + 1]);
    };
    mpi::backproject(world, mpi::Split::kPixels, own(collection.phase_history),
                     collection.frequencies, own(collection.positions),
                     own(collection.reference_ranges), Grid{grid.x, uneven_share(world, grid.y)},
                     {.out = uneven_share(world, joined)});
  });
  EXPECT_TRUE(close(values_of(joined), values_of(image_of(collection, grid, Device::cpu())),
                    kBetweenImages));
}

TEST(ImagesOnThreeRanks, BadInputOnOneIsTheErrorOfAllAndChangesNoImage) {
  const Collection collection = noisy({.pulses = 90});
  collection.phase_history.mutable_data<std::complex<float>>()[80 * 48] = NAN;
  on_ranks(3, [&](const mpi::Communicator& world) {
    const std::vector<Exact> before(6, 2);
    const Array sum = make_array(DType::kComplex64, {2, 3}, before);
    const auto form = [&](mpi::Split split, double spacing) {
      return [=] { form_on(world, split, collection, even_grid(2, 3, spacing), {.add_to = sum}); };
    };
    EXPECT_THAT(form(mpi::Split::kPulses, 1), fails_with<ArgumentError>("in pulse 80 (on rank 2)"));
    EXPECT_THAT(form(mpi::Split::kPixels, 1), fails_with<ArgumentError>("in pulse 80"));
    EXPECT_THAT(form(mpi::Split::kPulses, 1 + world.rank()),
                fails_with<ArgumentError>("the pixels' checksum must be the same"));
    EXPECT_THAT(form(static_cast<mpi::Split>(world.rank() % 2), 1),
                fails_with<ArgumentError>("split must be the same"));
    EXPECT_EQ(values_of(sum), before);
  });
}

}  // namespace
}  // namespace numkiln::testing
