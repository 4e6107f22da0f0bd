#include <cmath>
#include <functional>
#include <numeric>
#include <set>

#include "core/shapes.hpp"
#include "core/views.hpp"
#include "support/arrays.hpp"
#include "support/targets.hpp"

namespace numkiln::testing {
namespace {

constexpr DType kFloats[] = {DType::kFloat16, DType::kFloat32, DType::kFloat64};

TEST(Decay, EntriesFollowTheFormulas) {
  for (const DType dtype : kFloats) {
    EXPECT_TRUE(identical(exponential_decay({2, 3}, {.c = 3, .v = 0.5, .dtype = dtype}),
                          make_array(dtype, {2, 3}, {3, 1.5, 0.75, 1.5, 3, 1.5})));
    EXPECT_TRUE(identical(algebraic_decay({3, 2}, {.v = 2, .dtype = dtype}),
                          make_array(dtype, {3, 2}, {1, 0.5, 0.5, 1, 0.2, 0.5})));
  }
  EXPECT_EQ(exponential_decay({0, 1LL << 50}, {.v = 0.5}).size(), 0);
}

TEST(Decay, MistakesAreNamed) {
  EXPECT_THAT([] { exponential_decay({2, 2}, {}); },
              fails_with<ArgumentError>("exponential_decay: c and v must be given and finite"));
  EXPECT_THAT([] { algebraic_decay({2}, {.v = 1}); },
              fails_with<ArgumentError>("algebraic_decay: the shape must be"));
  EXPECT_THAT([] { algebraic_decay({2, 2}, {.v = 1, .dtype = DType::kInt32}); },
              fails_with<DTypeError>("but is int32"));
  EXPECT_THROW(algebraic_decay({1LL << 40, 1LL << 40}, {.v = 1}), OutOfMemoryError);
}

NUMKILN_ON(Truncate, every_target);

TEST_P(Truncate, TheThresholdIsNotRounded) {
  const double nan = std::nan("");
  for (const DType dtype : kFloats) {
    const Array host = make_array(
        dtype, {2, 5}, {0, 0.1, -0.1, 0x1p-24, -0x1p-149, 0x1p-1074, 65504, nan, -nan, -HUGE_VALL});
    std::set<double> thresholds{1e300};
    for (const Exact value : values_of(host)) {
      const auto size = static_cast<double>(std::abs(value));
      if (std::isnan(size)) continue;
      thresholds.insert({std::nextafter(size, 0), size, std::nextafter(size, HUGE_VAL)});
    }
    for (const double threshold : thresholds) {
      std::vector<Exact> kept = values_of(host);
      std::ranges::replace_if(kept, [&](Exact value) { return std::abs(value) < threshold; }, 0);
      EXPECT_TRUE(identical(
          truncate(asarray(host, device()), {.threshold = threshold, .execution = poisoning()}),
          make_array(dtype, host.shape(), kept)))
          << name_of(dtype) << " at " << threshold;
    }
  }
}

TEST_P(Truncate, WorksInPlaceAndAwayFromHome) {
  workloads::Random random(1);
  for (const DType dtype : kFloats) {
    const Array host = make_array(dtype, {2, 3}, {1, -2, 3, -4, 0.5, 2.5});
    const Array expected = make_array(dtype, {2, 3}, {0, 0, 3, -4, 0, 2.5});
    EXPECT_TRUE(identical(truncate(misaligned(host, Device::cpu()),
                                   {.threshold = 2.5, .execution = {.device = device()}}),
                          expected));
    const Array view = scramble(host, device(), random).view;
    truncate(view, {.threshold = 2.5, .out = view});
    EXPECT_TRUE(identical(view, expected));
    EXPECT_TRUE(identical(truncate(make_array(dtype, {}, {-1}, device()), {.threshold = 2}),
                          make_array(dtype, {}, {0})));
  }
}

TEST(TruncateCall, MistakesAreNamed) {
  const Array a = make_array(DType::kFloat32, {3}, {1, 2, 3});
  const auto refuses = [](const Array& array, const TruncateOptions& options, const char* why) {
    EXPECT_THAT([&] { truncate(array, options); },
                fails_with<Error>(std::string("truncate: ") + why));
  };
  refuses(a, {}, "threshold must be given");
  refuses(a, {.threshold = -1}, "threshold must be given, and be 0 or more, but is -1");
  refuses(Array::empty(DType::kInt32, {3}), {.threshold = 1}, "a must hold float16");
  refuses(a, {.threshold = 1, .out = Array::empty(DType::kInt32, {3})}, "out must hold float32");
  refuses(slice(a, 0, 0, 2), {.threshold = 1, .out = slice(a, 0, 1, 3)}, "out must be an input");
  refuses(a, {.threshold = 1, .execution = {.progress = [](double) { return false; }}},
          "cancelled");
  EXPECT_TRUE(identical(truncate(a, {.threshold = -0.0}), a));
}

using Placing = std::function<double(std::int64_t)>;

/// The sites of a lattice, as their indices, in the order that they get from row-major order.
std::vector<Shape> ordered_lattice(const Shape& sides, const Placing& place,
                                   const std::vector<Exact>& outliers = {}) {
  std::vector<Exact> values;
  for (std::int64_t site = 0; site < product(sides); ++site) {
    for (const std::int64_t index : unravel(site, sides)) values.emplace_back(place(index));
  }
  values.insert(values.end(), outliers.begin(), outliers.end());
  const Shape shape{std::ssize(values) / sides.size(), sides.size()};
  std::vector<Shape> sites;
  for (const int site : integers_of(spatial_order(make_array(DType::kFloat64, shape, values)))) {
    if (site < product(sides)) sites.push_back(unravel(site, sides));
  }
  EXPECT_EQ(std::ssize(sites), product(sides));
  return sites;
}

double plainly(std::int64_t index) { return static_cast<double>(index); }

/// The most blocks of side `block`, aligned to the lattice, that a run of 32 sites touches.
std::size_t most_blocks_in_a_tile(const std::vector<Shape>& sites, int block) {
  std::size_t most = 0;
  std::set<std::vector<std::int64_t>> blocks;
  for (std::size_t at = 0; at < sites.size(); ++at) {
    if (at % 32 == 0) blocks.clear();
    std::vector<std::int64_t> key;
    for (const std::int64_t index : sites[at]) key.push_back(index / block);
    blocks.insert(key);
    most = std::max(most, blocks.size());
  }
  return most;
}

TEST(SpatialOrder, OnALatticeEachStepIsToANeighbour) {
  for (const Shape& sides : {Shape{100}, {32, 32}, {16, 16, 16}, {16, 1, 16}, {32, 32, 16}}) {
    const std::vector<Shape> sites = ordered_lattice(sides, plainly);
    for (std::size_t at = 1; at < sites.size(); ++at) {
      const std::int64_t steps = std::transform_reduce(
          sites[at].begin(), sites[at].end(), sites[at - 1].begin(), std::int64_t{0}, std::plus(),
          [](std::int64_t a, std::int64_t b) { return std::abs(a - b); });
      ASSERT_EQ(steps, 1) << to_string(sides) << " at " << at;
    }
  }
}

TEST(SpatialOrder, ATileOfALatticeLiesInOneAlignedBlock) {
  for (const Shape& sides : {Shape{32, 32, 16}, {24, 24, 12}, {20, 12, 8}, {4, 400, 4}}) {
    EXPECT_EQ(most_blocks_in_a_tile(ordered_lattice(sides, plainly), 4), 1) << to_string(sides);
  }
  EXPECT_EQ(most_blocks_in_a_tile(ordered_lattice({64, 1, 128}, plainly), 8), 1);
}

TEST(SpatialOrder, ScaleOffsetAndAnOutlierChangeNothing) {
  const Shape sides{16, 16, 8};
  const std::vector<Shape> expected = ordered_lattice(sides, plainly);
  for (const Placing& place :
       {Placing([](std::int64_t index) { return 1e12 + 0.37 * plainly(index); }),
        Placing([](std::int64_t index) { return 1e-300 * plainly(index); }),
        Placing([](std::int64_t index) { return 2e307 * (plainly(index) - 8); })}) {
    EXPECT_TRUE(ordered_lattice(sides, place) == expected);
  }
  // It takes one row, so a tile may reach into a second block.
  for (const double far : {1e300, -1e300}) {
    EXPECT_LE(most_blocks_in_a_tile(ordered_lattice(sides, plainly, {far, 0, 0}), 4), 4);
  }
}

TEST(SpatialOrder, ASmallSiteFillsATileThatALargeOneWouldStraddle) {
  const Array sites = make_array(DType::kInt8, {4, 1}, {0, 1, 2, 3});
  const Array sizes = make_array(DType::kInt8, {4}, {31, 4, 1, 28});
  const std::vector<int> order = integers_of(spatial_order(sites, {.sizes = sizes}));
  EXPECT_THAT(std::span(order).subspan(30, 3), ::testing::ElementsAre(30, 35, 31));
}

NUMKILN_ON(SpatialOrderFrom, every_target);

TEST_P(SpatialOrderFrom, RowsStayWithTheirSitesAndTiesGoByIndex) {
  const Array sites = make_array(DType::kFloat16, {5, 1}, {7, 2, 7, -1, 2}, device());
  const Array order = spatial_order(sites, {.execution = poisoning()});
  EXPECT_EQ(order.device(), device());
  EXPECT_TRUE(identical(order, make_array(DType::kInt64, {5}, {3, 1, 4, 0, 2})));
  for (const Device home : {device(), Device::cpu()}) {
    const Array sizes = make_array(DType::kUInt8, {5}, {2, 0, 1, 3, 1}, home);
    EXPECT_THAT(integers_of(spatial_order(sites, {.sizes = sizes})),
                ::testing::ElementsAre(3, 4, 5, 6, 0, 1, 2));
  }
  EXPECT_EQ(spatial_order(make_array(DType::kInt32, {0, 3}, {}, device())).shape(), Shape{0});
}

TEST(SpatialOrder, ProgressRisesToOneAndCanCancel) {
  workloads::Random random(1);
  const Array sites = uniform_array(DType::kFloat32, {60'000, 3}, 0, 1, random);
  std::vector<double> shares;
  spatial_order(sites, {.execution = {.progress = [&](double share) {
                          shares.push_back(share);
                          return true;
                        }}});
  ASSERT_GT(shares.size(), 2);
  EXPECT_TRUE(std::ranges::is_sorted(shares));
  EXPECT_EQ(shares.back(), 1);
  const SpatialOrderOptions stopping{
      .execution = {.progress = [](double share) { return share == 1; }}};
  EXPECT_THROW(spatial_order(sites, stopping), CancelledError);
}

TEST(SpatialOrder, MistakesAreNamed) {
  const auto refuses = [](const Array& sites, const SpatialOrderOptions& options, const char* why) {
    EXPECT_THAT([&] { spatial_order(sites, options); },
                fails_with<Error>(std::string("spatial_order: ") + why));
  };
  const Array two = make_array(DType::kFloat32, {2, 1}, {0, 1});
  const auto sizes = [](DType dtype, const std::vector<Exact>& values) {
    return SpatialOrderOptions{.sizes = make_array(dtype, {std::ssize(values)}, values)};
  };
  for (const Shape& shape : {Shape{3}, {2, 0}, {2, 4}}) {
    refuses(Array::empty(DType::kFloat32, shape), {}, "coordinates must have shape (n, d)");
  }
  refuses(Array::empty(DType::kComplex64, {2, 1}), {}, "coordinates must be real");
  refuses(make_array(DType::kFloat32, {2, 1}, {0, HUGE_VAL}), {},
          "coordinates must be finite, but site 1 has inf");
  refuses(two, sizes(DType::kInt64, {1}), "sizes must have shape (2,)");
  refuses(two, sizes(DType::kFloat64, {1, 1}), "sizes must hold integers");
  refuses(two, sizes(DType::kInt8, {1, -1}), "sizes must not be negative");
  refuses(two, sizes(DType::kUInt64, {0x1p63, 0x1p63}), "sizes add up to more");
  refuses(two, {.execution = {.device = "cuda"}}, "this operation does not run on cuda:0");
}

}  // namespace
}  // namespace numkiln::testing
