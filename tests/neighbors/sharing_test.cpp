// However a search is shared out, it gives exactly the neighbours of the definition.

#include "support/sharing.hpp"
#include "core/arithmetic.hpp"
#include "core/shapes.hpp"
#include "core/views.hpp"
#include "neighbors/division.hpp"
#include "neighbors/scenes.hpp"
#include "runtime/memory_limit.hpp"

namespace numkiln::testing {
namespace {

using workloads::Random;

NUMKILN_IN_EACH_WAY(SharedNeighbors);
NUMKILN_ON_RANKS(NeighborsOnRanks);

struct Case {
  Scene scene;
  NeighborMethod method;
  std::int64_t k;
  Ranking ranking;
  double radius;
};

/// The round picks the spread. A GPU compiles kernels for each type, dimension, metric and k.
Case make_case(int round, std::int64_t most_points, bool has_clouds, Random& random) {
  constexpr std::array kMetrics{Metric::kEuclidean, Metric::kManhattan, Metric::kChebyshev,
                                Metric::kCosine, Metric::kEuclidean};
  const int kind = round % 5;
  const std::int64_t points = round % 11 == 10 ? random.below(6) : 1 + random.below(most_points);
  const std::int64_t queries =
      round % 4 == 3 ? 0 : 1 + random.below(round % 4 == 0 ? most_points : 60);
  Scene scene = make_scene(kind == 1 ? DType::kFloat64 : DType::kFloat32, kind == 2 ? 2 : 3, points,
                           queries, static_cast<Spread>(round % kSpreadCount), random);
  scene.metric = kMetrics.at(kind);
  if (kind == 4) scene.box = {0.7, kInf, 3};
  if (has_clouds) {
    scene.batch = make_batch(points, 7, random);
    if (queries > 0) scene.query_batch = make_batch(queries, 9, random);
  }
  const std::int64_t k = kind == 0 ? 1 : 7;
  Ranking ranking = rank_by_definition(scene, k);
  const bool has_radius = round % 7 == 0 && !ranking.empty() && !ranking[0].empty();
  const double radius = has_radius ? ranking[0].back().distance : kInf;
  return {std::move(scene), kMethods[round / 4 % 2], k, std::move(ranking), radius};
}

TEST_P(SharedNeighbors, AreThoseOfTheDefinition) {
  limit_memory(accelerator() == Device::cpu() ? 64 * kKiB : kMiB);
  Random random(1);
  for (int round = 0; round < 45 * test_scale(); ++round) {
    const auto [scene, method, k, ranking, radius] =
        make_case(round, accelerator() == Device::cpu() ? 1200 : 6000,
                  round % 3 == 1 && round % 11 != 10, random);
    ASSERT_TRUE(
        agrees(scene.knn(Device::cpu(), method, k, radius, GetParam().devices), ranking, radius))
        << round;
  }
}

TEST_P(SharedNeighbors, CloudsOnLeadingAxesEachCountFromZero) {
  Random random(2);
  const Array points = workloads::uniform_array(DType::kFloat32, {3, 5, 1501, 3}, 0, 1, random);
  const Array queries = workloads::uniform_array(DType::kFloat32, {5, 70, 3}, 0, 1, random);
  const std::array expected{knn(points, {.k = 7}), knn(points, queries, {.k = 7})};
  limit_memory(accelerator() == Device::cpu() ? 64 * kKiB : 2 * kMiB);
  const KnnOptions options{.k = 7, .execution = execution()};
  const std::array found{knn(points, options), knn(points, queries, options)};
  for (std::size_t at = 0; at < found.size(); ++at) {
    EXPECT_TRUE(identical(found.at(at).indices, expected.at(at).indices));
    EXPECT_TRUE(identical(found.at(at).distances, expected.at(at).distances));
  }
}

TEST_P(SharedNeighbors, ManySmallCloudsFitTheLimitInATree) {
  Random random(7);
  const Array points = workloads::uniform_array(DType::kFloat32, {20'000, 4, 3}, 0, 1, random);
  const Neighbors expected = knn(points);
  limit_memory(8 * kMiB);
  EXPECT_TRUE(
      identical(knn(points, {.method = NeighborMethod::kTree, .execution = execution()}).indices,
                expected.indices));
}

TEST_P(SharedNeighbors, KeysThatRoundToOneDistanceKeepTheirOrder) {
  // The squares are 1 + 2^-23 and 1, and both roots are 1.
  Scene scene{.dimension = 2, .points = {1, 0x1.6ap-12, 5, 5, 6, 6, 1, 0}, .queries = {{0, 0}}};
  limit_memory(accelerator() == Device::cpu() ? 512 : 2 * kMiB);
  const Neighbors found =
      scene.knn(Device::cpu(), NeighborMethod::kScan, 2, kInf, GetParam().devices);
  EXPECT_THAT(distances_of(found.distances), ::testing::ElementsAre(1, 1));
  EXPECT_THAT(indices_of(found.indices), ::testing::ElementsAre(3, 0));
}

TEST_P(SharedNeighbors, TakeArraysOnADeviceAndEmptyOnes) {
  Random random(3);
  const Scene scene = make_scene(DType::kFloat32, 3, 500, 90, Spread::kGrid, random);
  const Neighbors found =
      scene.knn(accelerator(), NeighborMethod::kAuto, 7, kInf, GetParam().devices);
  EXPECT_EQ(found.indices.device(), accelerator());
  EXPECT_TRUE(agrees(found, rank_by_definition(scene, 7)));
  const Array points = scene.rows(scene.points, Device::cpu());
  const Array none = slice(points, 0, 0, 0);
  const Array queries = slice(points, 0, 0, 9);
  EXPECT_EQ(knn(points, none, {.execution = execution()}).indices.shape(), (Shape{0, 1}));
  EXPECT_EQ(knn(points, {.k = 0, .execution = execution()}).indices.shape(), (Shape{500, 0}));
  EXPECT_EQ(knn(points, queries, {.k = 0, .execution = execution()}).indices.shape(),
            (Shape{9, 0}));
  EXPECT_THAT(indices_of(knn(none, queries, {.execution = execution()}).indices),
              ::testing::Each(-1));
}

// On a GPU, the shards are large enough for the filter.
TEST_P(SharedNeighbors, BoundsFromEarlierShardsLoseNoNeighbor) {
  constexpr std::int64_t kDimension = 32;
  const bool is_small = accelerator() == Device::cpu();
  const std::int64_t count = is_small ? 3000 : 200'000;
  Random random(5);
  const Array queries =
      workloads::uniform_array(DType::kFloat32, {is_small ? 40 : 1500, kDimension}, -1, 1, random);
  // The first half comes nearer and nearer, so that it beats its bounds; the second repeats itself.
  const Array points =
      workloads::uniform_array(DType::kFloat32, {count, kDimension}, -1, 1, random);
  auto* const values = points.mutable_data<float>();
  const std::int64_t half = points.size() / 2;
  for (std::int64_t at = 0; at < half; ++at) {
    values[at] *= 1 + 0.2F * static_cast<float>(half - at) / static_cast<float>(half);
    values[half + at] = values[half + at % (half / 3 / kDimension * kDimension)];
  }
  for (const auto& [k, metric] :
       {std::pair{7, Metric::kEuclidean}, {100, Metric::kCosine}, {1000, Metric::kEuclidean}}) {
    KnnOptions options{.k = k, .metric = metric, .method = NeighborMethod::kScan};
    runtime::set_memory_limit(0);
    const Neighbors expected = knn(points, queries, options);
    limit_memory(is_small ? 512 * kKiB : 32 * kMiB);
    options.execution = execution();
    const Neighbors found = knn(points, queries, options);
    EXPECT_TRUE(identical(found.indices, expected.indices)) << k;
    EXPECT_TRUE(identical(found.distances, expected.distances)) << k;
    options.execution.progress = [](double) { return false; };
    EXPECT_THROW(knn(points, queries, options), CancelledError);
  }
}

TEST_P(SharedNeighbors, QueriesStreamThroughAnIndex) {
  Random random(4);
  for (const Shape& clouds : {Shape{}, Shape{3}}) {
    const Array points =
        workloads::uniform_array(DType::kFloat32, join(clouds, {2000, 3}), 0, 1, random);
    const Array queries =
        workloads::uniform_array(DType::kFloat32, join(clouds, {30'000, 3}), 0, 1, random);
    runtime::set_memory_limit(0);
    const std::array expected{knn(points, {.k = 7}), knn(points, queries, {.k = 7})};
    limit_memory(2 * kMiB);
    const NeighborIndex index(points, {.execution = {.device = accelerator()}});
    EXPECT_TRUE(identical(index.query({.k = 7}).indices, expected[0].indices));
    const Neighbors found = index.query(queries, {.k = 7, .execution = poisoning()});
    EXPECT_TRUE(identical(found.indices, expected[1].indices));
    EXPECT_TRUE(identical(found.distances, expected[1].distances));
  }
}

TEST(NeighborDivision, GivesFewerQueriesToTheMemberWithTheLargeCloud) {
  std::vector<Exact> numbers(3000, 0);
  for (std::size_t row = 1500; row < numbers.size(); ++row) numbers[row] = row - row % 10;
  const neighbors::Partition clouds("test", "batch", make_array(DType::kInt64, {3000}, numbers),
                                    3000, nullptr);
  const neighbors::Space space{DType::kFloat32, 64};
  const Array points = Array::empty(DType::kFloat32, {3000, 64});
  const KnnOptions options{.method = NeighborMethod::kScan};
  const neighbors::Division division =
      neighbors::divide({"test", options.execution, {Device::cpu(), Device::cpu()}},
                        {space, points, clouds, nullptr, options});
  EXPECT_LT(division.pieces[0].back().queries.end, 1000);
  EXPECT_EQ(division.pieces[1].back().queries.end, 3000);
}

TEST_P(NeighborsOnRanks, AreThoseOfTheDefinition) {
  Random random(5);
  for (int round = 0; round < 90 * test_scale(); ++round) {
    const Case test = make_case(round, 700, false, random);
    const Scene& scene = test.scene;
    const Array points = scene.rows(scene.points, Device::cpu());
    const Array queries = scene.rows(scene.queries.value_or(scene.points), Device::cpu());
    std::vector<Neighbors> found(rank_count());
    run([&](const mpi::Communicator& world) {
      const KnnOptions options{test.k,      scene.metric, scene.box, test.method,
                               test.radius, {},           {},        execution()};
      const Array own = uneven_share(world, points);
      found[world.rank()] = scene.queries
                                ? mpi::knn(world, own, uneven_share(world, queries), options)
                                : mpi::knn(world, own, options);
    });
    auto next = test.ranking.begin();
    for (const Neighbors& share : found) {
      const auto first = std::exchange(next, next + share.indices.shape()[0]);
      ASSERT_TRUE(agrees(share, {first, next}, test.radius)) << round;
    }
    EXPECT_EQ(next, test.ranking.end());
  }
}

Array even_share(const mpi::Communicator& world, const Array& whole) {
  const std::int64_t each = whole.shape()[0] / world.size();
  return slice(whole, 0, each * world.rank(), each * (world.rank() + 1));
}

TEST_P(NeighborsOnRanks, EvenSharesOfAScanStartAtHome) {
  Random random(6);
  const Scene scene = make_scene(DType::kFloat32, 3, 630, 0, Spread::kGrid, random);
  const Array points = scene.rows(scene.points, Device::cpu());
  for (const std::int64_t k : {0, 7, 400}) {
    for (const std::int64_t queries : {42, 0}) {
      KnnOptions options{.k = k, .method = NeighborMethod::kScan};
      const Array asked = slice(points, 0, 100, 142);
      const Neighbors expected = queries > 0 ? knn(points, asked, options) : knn(points, options);
      options.execution = execution();
      run([&](const mpi::Communicator& world) {
        const auto own = [&](const Array& whole) { return even_share(world, whole); };
        const Neighbors found = queries > 0 ? mpi::knn(world, own(points), own(asked), options)
                                            : mpi::knn(world, own(points), options);
        EXPECT_TRUE(identical(found.indices, own(expected.indices))) << k;
        EXPECT_TRUE(identical(found.distances, own(expected.distances))) << k;
      });
    }
  }
}

/// Of the two, the first needs several rounds, and the second is large enough for a GPU's filter.
TEST_P(NeighborsOnRanks, LargeScansTakeTheirBoundsAlong) {
  Random random(6);
  for (const auto [count, queries, dimension, k] :
       {std::array<std::int64_t, 4>{210, 45'024, 3, 100}, {21'000, 420, 32, 5}}) {
    const Array points =
        workloads::uniform_array(DType::kFloat32, {count, dimension}, 0, 1, random);
    const Array asked =
        workloads::uniform_array(DType::kFloat32, {queries, dimension}, 0, 1, random);
    KnnOptions options{.k = k, .method = NeighborMethod::kScan};
    const Neighbors expected = knn(points, asked, options);
    options.execution = execution();
    run([&](const mpi::Communicator& world) {
      const Neighbors found =
          mpi::knn(world, even_share(world, points), even_share(world, asked), options);
      EXPECT_TRUE(identical(found.indices, even_share(world, expected.indices)));
      EXPECT_TRUE(identical(found.distances, even_share(world, expected.distances)));
    });
  }
}

TEST_P(NeighborsOnRanks, ManyOnADeviceComeBackToIt) {
  Random random(6);
  const Array points = workloads::uniform_array(DType::kFloat32, {150'000, 3}, 0, 1, random);
  const Neighbors expected = knn(points, {.k = 7});
  run([&](const mpi::Communicator& world) {
    const Neighbors found =
        mpi::knn(world, asarray(uneven_share(world, points), device()), {.k = 7});
    EXPECT_EQ(found.indices.device(), device());
    EXPECT_TRUE(identical(found.indices, uneven_share(world, expected.indices)));
  });
}

TEST(NeighborsOnThreeRanks, BadInputOnOneIsTheErrorOfAll) {
  on_ranks(3, [](const mpi::Communicator& world) {
    const bool is_odd = world.rank() == 1;
    const auto search = [&](DType dtype, const Shape& shape, const KnnOptions& options) {
      return [=] {
        const Array points =
            poisoned(is_odd ? dtype : DType::kFloat32, is_odd ? shape : Shape{4, 3}, Device::cpu());
        mpi::knn(world, points, is_odd ? options : KnnOptions{});
      };
    };
    EXPECT_THAT(search(DType::kComplex64, {4, 3}, {}),
                fails_with<DTypeError>("complex64 (on rank 1)"));
    EXPECT_THAT(search(DType::kFloat32, {4, 2}, {}),
                fails_with<ArgumentError>("the dimension must be the same"));
    EXPECT_THAT(search(DType::kFloat32, {2, 2, 3}, {}), fails_with<ArgumentError>("shape (n, d)"));
    EXPECT_THAT(search(DType::kFloat32, {4, 3}, {.k = 2}),
                fails_with<ArgumentError>("k must be the same"));
    EXPECT_THAT(search(DType::kFloat32, {4, 3}, {.box = {1}}),
                fails_with<ArgumentError>("box must be the same"));
    EXPECT_THAT(search(DType::kFloat32, {4, 3}, {.batch = Array()}),
                fails_with<ArgumentError>("no batch"));
    EXPECT_THAT(search(DType::kFloat32, {4, 3}, {.execution = {.device = "cuda:99"}}),
                fails_with<DeviceError>("(on rank 1)"));
    EXPECT_THAT(
        search(DType::kFloat32, {4, 3}, {.execution = {.progress = [](double) { return false; }}}),
        fails_with<CancelledError>("knn: cancelled (on rank 1)"));
  });
}

}  // namespace
}  // namespace numkiln::testing
