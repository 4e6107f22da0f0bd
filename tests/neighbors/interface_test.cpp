// Shapes, types, devices and errors.

#include <thread>

#include "core/views.hpp"
#include "neighbors/costs.hpp"
#include "neighbors/scenes.hpp"
#include "support/targets.hpp"

namespace numkiln::testing {
namespace {

using ::testing::ElementsAre;

NUMKILN_ON(NeighborInterface, cpu_and_cuda_targets);

Array uniform(const Shape& shape, DType dtype = DType::kFloat32) {
  workloads::Random random(shape.empty() ? 0 : shape[0]);
  return workloads::uniform_array(dtype, shape, 0, 1, random);
}

Array integers(const std::vector<Exact>& values) {
  return make_array(DType::kInt32, {std::ssize(values)}, values);
}

void expect_same(const Neighbors& found, const Neighbors& expected) {
  EXPECT_TRUE(identical(found.indices, expected.indices));
  EXPECT_TRUE(identical(found.distances, expected.distances));
}

TEST_P(NeighborInterface, LeadingAxesAreCloudsWithIndicesOfTheirOwn) {
  for (const std::int64_t size : {50, 1024, 3000}) {
    const Array points = uniform({3, size, 3});
    const Array queries = uniform({3, 140, 3}, DType::kFloat32);
    const Array resident = asarray(points, device());
    for (const NeighborMethod method : kMethods) {
      const KnnOptions options{.k = 4, .method = method, .execution = poisoning()};
      const Neighbors paired = knn(resident, asarray(queries, device()), options);
      const Neighbors alone = knn(resident, options);
      ASSERT_EQ(paired.indices.shape(), (Shape{3, 140, 4}));
      for (std::int64_t cloud = 0; cloud < 3; ++cloud) {
        const auto one = [&](const Array& array) { return slice(array, 0, cloud, cloud + 1); };
        expect_same({one(paired.distances), one(paired.indices)},
                    knn(one(points), one(queries), {.k = 4}));
        expect_same({one(alone.distances), one(alone.indices)}, knn(one(points), {.k = 4}));
      }
    }
  }
}

TEST_P(NeighborInterface, ResultsHaveTheShapeOfTheQueries) {
  const auto shape_for = [&](const Shape& points, const Shape& queries, std::int64_t k = 2) {
    return knn(asarray(uniform(points), device()), asarray(uniform(queries), device()), {.k = k})
        .indices.shape();
  };
  EXPECT_EQ(shape_for({9, 3}, {3}, 1), (Shape{1}));
  EXPECT_EQ(shape_for({9, 3}, {4, 5, 3}), (Shape{4, 5, 2}));
  EXPECT_EQ(shape_for({1, 9, 3}, {4, 5, 3}), (Shape{4, 5, 2}));
  EXPECT_EQ(shape_for({4, 9, 3}, {5, 3}), (Shape{4, 5, 2}));
  EXPECT_EQ(shape_for({4, 9, 3}, {3}), (Shape{4, 2}));
  EXPECT_EQ(shape_for({9, 3}, {0, 3}), (Shape{0, 2}));
  EXPECT_EQ(shape_for({0, 9, 3}, {0, 5, 3}), (Shape{0, 5, 2}));
  EXPECT_EQ(shape_for({9, 3}, {5, 3}, 0), (Shape{5, 0}));
}

TEST_P(NeighborInterface, AnyLayoutAndEitherPlacement) {
  workloads::Random random(1);
  const Array points = uniform({2300, 4});
  const Array queries = uniform({70, 4});
  const Neighbors expected = knn(points, queries, {.k = 3});
  const Array resident = asarray(points, device());
  for (const NeighborMethod method : kMethods) {
    KnnOptions options{.k = 3, .method = method, .execution = poisoning()};
    expect_same(
        knn(scramble(points, device(), random).view, misaligned(queries, device()), options),
        expected);
    options.execution = poisoning(device());
    expect_same(knn(scramble(points, Device::cpu(), random).view, queries, options), expected);
    options.execution = poisoning(Device::cpu());
    const Neighbors back = knn(resident, asarray(queries, device()), options);
    EXPECT_EQ(back.indices.device(), device());
    expect_same(back, expected);
    options.execution = {.allocate = [&](DType dtype, const Shape& shape, Device where) {
      return scramble(poisoned(dtype, shape, Device::cpu()), where, random).view;
    }};
    expect_same(knn(resident, asarray(queries, device()), options), expected);
  }
}

TEST_P(NeighborInterface, AnIndexOwnsItsPointsAndStaysOnItsDevice) {
  const Array queries = uniform({20, 3});
  for (const NeighborMethod method : kMethods) {
    const Array points = uniform({300, 3});
    const Neighbors paired = knn(points, queries, {.k = 3});
    const Neighbors alone = knn(points, {.k = 3});
    const NeighborIndex index(points, {.method = method, .execution = {device()}});
    std::fill_n(points.mutable_data<float>(), points.size(), 0.0F);
    EXPECT_EQ(index.device(), device());
    EXPECT_EQ(index.method(), method);
    EXPECT_EQ(index.query(queries).indices.device(), Device::cpu());
    EXPECT_EQ(index.query(asarray(queries, device())).indices.device(), device());
    std::vector<std::jthread> threads(4);
    for (std::jthread& thread : threads) {
      thread = std::jthread([&] {
        expect_same(index.query(queries, {.k = 3}), paired);
        expect_same(index.query({.k = 3}), alone);
      });
    }
  }
}

TEST_P(NeighborInterface, WiderQueriesAreNeverNarrowed) {
  const Array points = make_array(DType::kFloat32, {2, 1}, {4000000, 4000000.25}, device());
  const Array query = make_array(DType::kFloat64, {1}, {4000000.125001L}, device());
  for (const NeighborMethod method : kMethods) {
    const Neighbors found = NeighborIndex(points, {.method = method}).query(query);
    EXPECT_THAT(indices_of(found.indices), ElementsAre(1));
    EXPECT_EQ(found.distances.dtype(), DType::kFloat64);
    expect_same(knn(points, query, {.method = method}), found);
  }
  const Array bytes = make_array(DType::kUInt8, {2, 1}, {0, 255}, device());
  EXPECT_THAT(distances_of(knn(bytes).distances), ElementsAre(255, 255));
  EXPECT_EQ(knn(bytes).distances.dtype(), DType::kFloat64);
  const Array& floats = points;
  EXPECT_EQ(knn(bytes, floats).distances.dtype(), DType::kFloat32);
  expect_same(NeighborIndex(bytes).query(floats), knn(bytes, floats));
}

TEST_P(NeighborInterface, ProgressEndsAtOneAndCanCancel) {
  const Array points = asarray(uniform({500, 3}), device());
  std::vector<double> shares;
  const Execution watching{.progress = [&](double share) {
    shares.push_back(share);
    return true;
  }};
  expect_same(knn(points, {.k = 2, .execution = watching}), knn(points, {.k = 2}));
  EXPECT_THAT(shares, ElementsAre(1));
  const NeighborIndex index(points);
  EXPECT_EQ(index.within({.radius = 0.1, .execution = watching}).offsets.size(), 501);
  EXPECT_THAT(shares, ElementsAre(1, 0.5, 1));
  EXPECT_THROW(knn(points, {.execution = {.progress = [](double) { return false; }}}),
               CancelledError);
}

TEST(NeighborErrors, NameTheRuleAndWhatCame) {
  const Array points = uniform({4, 3});
  const auto expect_error = [&](const KnnOptions& options, const std::string& text) {
    EXPECT_THAT([&] { knn(points, options); }, fails_with<ArgumentError>(text));
  };
  expect_error({.k = -1}, "knn: k must not be negative, but is -1");
  expect_error({.max_distance = -0.5}, "max_distance must be 0 or more, but is -0.5");
  expect_error({.box = {1, 2}}, "one for each of the 3 axes, but has 2");
  expect_error({.box = {1, 0, 1}},
               "must be above 0 in float32, or inf for an open axis, but one is 0");
  expect_error({.box = {kNan}}, "but one is nan");
  expect_error({.metric = Metric::kCosine, .box = {1}}, "the cosine metric takes no box");
  expect_error({.batch = integers({0, 2, 1, 2})},
               "sorted and not negative, but has 1 at 2, after 2");
  expect_error({.batch = integers({-1, 0, 0, 0})}, "but has -1 at 0");
  expect_error({.batch = integers({0, 0})}, "for each of the 4 rows, but has shape (2,)");
  expect_error({.query_batch = integers({0})}, "query_batch needs queries");

  EXPECT_THAT([&] { knn(points, uniform({5, 2})); },
              fails_with<ArgumentError>("same dimension, in their last axes, but the queries have "
                                        "shape (5, 2) and the points (4, 3)"));
  EXPECT_THAT([&] { knn(uniform({4})); }, fails_with<ArgumentError>("must have shape (n, d)"));
  EXPECT_THAT([&] { knn(uniform({4, 0})); }, fails_with<ArgumentError>("coordinates, but has 0"));
  EXPECT_THAT([&] { knn(uniform({2, 4, 3}), uniform({3, 4, 3})); },
              fails_with<ArgumentError>("must broadcast"));
  EXPECT_THAT([&] { knn(points, points, {.batch = integers({0, 0, 0, 0})}); },
              fails_with<ArgumentError>("both batch and query_batch"));
  EXPECT_THAT([&] { knn(points, {.batch = uniform({4})}); },
              fails_with<DTypeError>("must hold integers"));
  EXPECT_THAT([&] { knn(uniform({4, 3}, DType::kComplex64)); },
              fails_with<DTypeError>("but holds complex64"));
  EXPECT_THAT([&] { knn(points, {.execution = {"opencl"}}); },
              fails_with<DeviceError>("does not run on opencl:0"));
  EXPECT_THAT([&] { knn(points, {.k = std::int64_t{1} << 62}); },
              fails_with<OutOfMemoryError>("larger than any memory"));
  EXPECT_THAT([&] { knn(broadcast_to(uniform({3}), {std::int64_t{1} << 31, 3})); },
              fails_with<ArgumentError>("fewer than 2147483647 points"));

  const NeighborIndex index(points);
  EXPECT_THAT([&] { return index.within({.radius = -1}); },
              fails_with<ArgumentError>("within: radius must be 0 or more, but is -1"));
  EXPECT_THAT([&] { return index.within({}); },
              fails_with<ArgumentError>("radius must be 0 or more"));
  EXPECT_THAT([&] { return index.within({.radius = 1, .limit = -2}); },
              fails_with<ArgumentError>("limit must not be negative"));
  EXPECT_THAT([&] { return index.query({.execution = {"cuda"}}); },
              fails_with<DeviceError>("the index stays on cpu"));
}

TEST(NeighborCosts, ChooseWellForTheShape) {
  using enum NeighborMethod;
  const neighbors::Space low{DType::kFloat32, 3};
  const neighbors::Space high{DType::kFloat32, 128};
  for (const DeviceKind kind : {DeviceKind::kCpu, DeviceKind::kCuda}) {
    EXPECT_EQ(neighbors::choose_method({low, 1, 1e6, 1e6, 16}, kAuto, kind), kTree);
    EXPECT_EQ(neighbors::choose_method({low, 1, 1e6, 1, 1}, kAuto, kind), kScan);
    EXPECT_EQ(neighbors::choose_method({high, 1, 1e6, 1e6, 10}, kAuto, kind), kScan);
  }
  EXPECT_TRUE(runtime::gpu_ends_sooner(neighbors::estimate({high, 1, 1e5, 1e3, 1, 16}, kAuto), 16));
  EXPECT_FALSE(runtime::gpu_ends_sooner(neighbors::estimate({high, 1, 1e5, 1, 1, 16}, kAuto), 16));
  EXPECT_FALSE(runtime::gpu_ends_sooner(neighbors::estimate({low, 1, 100, 100, 1}, kAuto), 1));
}

}  // namespace
}  // namespace numkiln::testing
