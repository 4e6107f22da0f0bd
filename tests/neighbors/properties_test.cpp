// Every method on every target gives exactly the indices and distances of the definitions.

#include <cmath>

#include "core/text.hpp"
#include "neighbors/scenes.hpp"
#include "runtime/cpu/thread_pool.hpp"
#include "support/targets.hpp"

namespace numkiln::testing {
namespace {

NUMKILN_ON_AND_WITH(NeighborProperties, cpu_and_cuda_targets, kRealTypes);

/// Checks `knn` and `within`, with a radius that some pair meets exactly.
void check(const Scene& scene, Device device, std::int64_t k) {
  const Ranking nearest = rank_by_definition(scene, k);
  const auto& middle = nearest.empty() ? std::vector<Neighbor>() : nearest[nearest.size() / 2];
  const double radius = middle.empty() ? 1 : middle[middle.size() / 2].distance;
  for (const NeighborMethod method : kMethods) {
    SCOPED_TRACE(
        concat(method == NeighborMethod::kTree ? "tree" : "scan", ", k ", k, ", radius ", radius));
    ASSERT_TRUE(agrees(scene.knn(device, method, k), nearest));
    ASSERT_TRUE(agrees(scene.knn(device, method, k, radius), nearest, radius));
    ASSERT_TRUE(agrees(scene.within(device, method, radius, k), nearest, radius));
  }
}

/// Calls `body(spread, random)` for each spread, as often as the scale asks.
template <class Body>
void for_each_spread(std::uint64_t seed, const Body& body) {
  for (int round = 0; round < kSpreadCount * test_scale() && !::testing::Test::HasFailure();
       ++round) {
    SCOPED_TRACE(concat("spread ", round % kSpreadCount, ", round ", round));
    workloads::Random random(1000 * seed + round);
    body(static_cast<Spread>(round % kSpreadCount), random);
  }
}

TEST_P(NeighborProperties, SmallCloudsOfEverySizeAroundALeaf) {
  workloads::Random random(1);
  for (const std::int64_t points : {1, 2, 15, 31, 32, 33, 64, 65, 513, 1024, 1025}) {
    SCOPED_TRACE(points);
    check(make_scene(dtype(), 3, points, 13, Spread::kUniform, random), device(), 5);
    check(make_scene(dtype(), 3, std::min<std::int64_t>(points, 513), 0, Spread::kGrid, random),
          device(), 2);
  }
}

TEST_P(NeighborProperties, HardPointsInThreeDimensions) {
  for_each_spread(2, [&](Spread spread, workloads::Random& random) {
    check(make_scene(dtype(), 3, 2800 + random.below(3000), 1 + random.below(70), spread, random),
          device(), 1 + random.below(2));
    check(make_scene(dtype(), 3, 200 + random.below(300), 0, spread, random), device(),
          1 + random.below(32));
  });
}

TEST_P(NeighborProperties, EveryKindOfList) {
  workloads::Random random(3);
  for (const Spread spread : {Spread::kUniform, Spread::kGrid, Spread::kOutliers}) {
    const Scene scene = make_scene(dtype(), 3, 9000, 7, spread, random);
    for (const std::int64_t k : {15, 16, 17, 32, 33, 64, 130, 700, 9001}) check(scene, device(), k);
  }
}

TEST_P(NeighborProperties, LongListsOfHardKeys) {
  for_each_spread(13, [&](Spread spread, workloads::Random& random) {
    check(make_scene(dtype(), 3, 2000 + random.below(999), 13, spread, random), device(),
          65 + random.below(500));
  });
}

TEST_P(NeighborProperties, Embeddings) {
  workloads::Random random(14);
  for (const Spread spread : {Spread::kUniform, Spread::kOutliers}) {
    Scene scene = make_scene(dtype(), 1024, 403, 13, spread, random);
    check(scene, device(), 3);
    scene.metric = Metric::kCosine;
    check(scene, device(), 3);
  }
}

TEST_P(NeighborProperties, AnyDimension) {
  workloads::Random random(4);
  for (const std::int64_t dimension : {1, 2, 5, 16, 17, 130}) {
    SCOPED_TRACE(dimension);
    check(make_scene(dtype(), dimension, 300 + 9000 / dimension, 37, Spread::kUniform, random),
          device(), 2);
    check(make_scene(dtype(), dimension, 300 + 9000 / dimension, 5, Spread::kOutliers, random),
          device(), 9);
    // One to three queries take paths of their own.
    for_each_spread(dimension, [&](Spread spread, workloads::Random& own) {
      check(make_scene(dtype(), dimension, 300 + 9000 / dimension, 1 + own.below(3), spread, own),
            device(), 3);
    });
  }
}

TEST_P(NeighborProperties, EveryMetric) {
  for (const Metric metric : {Metric::kManhattan, Metric::kChebyshev, Metric::kCosine}) {
    for_each_spread(5, [&](Spread spread, workloads::Random& random) {
      Scene scene =
          make_scene(dtype(), 4, 2100 + random.below(500), 1 + random.below(20), spread, random);
      scene.metric = metric;
      check(scene, device(), 1 + random.below(12));
    });
  }
}

TEST_P(NeighborProperties, PeriodicBoxes) {
  for (const Metric metric : {Metric::kEuclidean, Metric::kManhattan, Metric::kChebyshev}) {
    for_each_spread(6, [&](Spread spread, workloads::Random& random) {
      Scene scene =
          make_scene(dtype(), 3, 2800 + random.below(500), 1 + random.below(20), spread, random);
      scene.metric = metric;
      scene.box = {spread == Spread::kGrid ? 4 : 0.7, random.below(2) == 0 ? kInf : 2, 3};
      check(scene, device(), 1 + random.below(12));
    });
  }
}

TEST_P(NeighborProperties, UnequalClouds) {
  for_each_spread(7, [&](Spread spread, workloads::Random& random) {
    const std::int64_t clouds = 2 + random.below(40);
    Scene scene = make_scene(dtype(), 3, 7000, 40 + random.below(40), spread, random);
    scene.batch = make_batch(7000, clouds, random);
    scene.query_batch =
        make_batch(std::ssize(scene.queries.value_or(scene.points)) / 3, 2 * clouds, random);
    check(scene, device(), 1 + random.below(12));

    Scene alone = make_scene(dtype(), 3, 400, 0, spread, random);
    alone.batch = make_batch(400, 10 * clouds, random);
    check(alone, device(), 1 + random.below(12));
  });
}

TEST_P(NeighborProperties, WithinHasNoCap) {
  for_each_spread(8, [&](Spread spread, workloads::Random& random) {
    const Scene scene = make_scene(dtype(), 3, 3000, 14, spread, random);
    const Ranking all = rank_by_definition(scene, 3000);
    const double some = all[0].size() > 100 ? all[0][random.below(100)].distance : 1;
    for (const NeighborMethod method : kMethods) {
      for (const double radius : {0.0, some, kInf}) {
        ASSERT_TRUE(agrees(scene.within(device(), method, radius), all, radius)) << radius;
      }
    }
  });
}

/// An index for scanning always rounds its points for the filter of a GPU, if they are not few.
TEST_P(NeighborProperties, FiltersNeverLoseANeighbour) {
  for (const std::int64_t dimension : {3, 16, 40, 130}) {
    for_each_spread(9, [&](Spread spread, workloads::Random& random) {
      const bool on_gpu = device() != Device::cpu();
      const Scene scene = make_scene(dtype(), dimension, (on_gpu ? 4000 : 200) + 24000 / dimension,
                                     (on_gpu ? 140 : 12) + random.below(8), spread, random);
      const NeighborIndex index(scene.rows(scene.points, device()),
                                {.method = NeighborMethod::kScan});
      const Array queries = scene.rows(scene.queries.value_or(scene.points), device());
      const Ranking nearest = rank_by_definition(scene, 40);
      for (const std::int64_t k : {1, 2, 10, 40}) {
        ASSERT_TRUE(agrees(index.query(queries, {.k = k, .execution = poisoning()}), nearest))
            << "dimension " << dimension << ", k " << k;
      }
    });
  }
}

TEST_P(NeighborProperties, DistancesAreThoseOfTheTextbook) {
  workloads::Random random(10);
  const double tolerance = dtype() == DType::kFloat32 ? 1e-6 : 2e-15;
  for (int kind = 0; kind < 7; ++kind) {
    Scene scene = make_scene(dtype(), kind == 3 ? 4 : 3, 500, 10, Spread::kUniform, random);
    scene.metric = static_cast<Metric>(kind % 4);
    if (kind > 3) scene.box = {0.75, kInf, 1.5};
    const Ranking precise = rank_precisely(scene, 6);
    for (const NeighborMethod method : kMethods) {
      const Neighbors found = scene.knn(device(), method, 6);
      const std::vector<double> distances = distances_of(found.distances);
      const std::vector<std::int64_t> indices = indices_of(found.indices);
      for (std::size_t at = 0; at < indices.size(); ++at) {
        ASSERT_EQ(indices[at], precise[at / 6][at % 6].index) << "kind " << kind;
        ASSERT_NEAR(distances[at], precise[at / 6][at % 6].distance, tolerance) << "kind " << kind;
      }
    }
  }
}

/// On the CPU, these leave out most points, or the lowest splits of the tree.
TEST_P(NeighborProperties, FewQueriesAmongManyPoints) {
  for_each_spread(12, [&](Spread spread, workloads::Random& random) {
    Scene scene = make_scene(dtype(), 1 + random.below(3), 33'000 + random.below(999),
                             1 + random.below(30), spread, random);
    scene.metric = static_cast<Metric>(random.below(3));
    const std::int64_t k = 1 + random.below(4);
    ASSERT_TRUE(
        agrees(scene.knn(device(), NeighborMethod::kTree, k), rank_by_definition(scene, k)));
  });
}

/// Deep enough for several sorts on a GPU, and for threads to share the build and the points.
TEST_P(NeighborProperties, LargeCloudsAtAnyThreadCount) {
  workloads::Random random(11);
  for (const Spread spread : {Spread::kDuplicates, Spread::kOutliers}) {
    const Scene scene = make_scene(dtype(), 3, 100'000, 14, spread, random);
    for (const int threads : {1, 5}) {
      cpu::set_thread_count(threads);
      check(scene, device(), threads == 1 ? 20 : 3);
      cpu::set_thread_count(0);
    }
  }
}

}  // namespace
}  // namespace numkiln::testing
