#include "neighbors/reference.hpp"

#include <algorithm>
#include <cmath>
#include <span>

namespace numkiln::testing {
namespace {

using Row = std::span<const double>;

template <class T>
std::vector<T> prepared(const Scene& scene, Row row) {
  std::vector<T> x(row.begin(), row.end());
  if (scene.metric == Metric::kCosine) {
    T largest = 0;
    for (const T value : x) largest = std::max(largest, std::abs(value));
    T sum = 0;
    for (T& value : x) {
      value /= largest;
      sum = std::fma(value, value, sum);
    }
    for (T& value : x) value /= std::sqrt(sum);
  }
  for (std::size_t axis = 0; axis < scene.box.size(); ++axis) {
    const auto edge = static_cast<T>(scene.box[axis]);
    x[axis] = std::remainder(x[axis], edge);
  }
  return x;
}

template <class T>
struct ByDefinition {
  using Real = T;
  static std::vector<T> prepare(const Scene& scene, Row row) { return prepared<T>(scene, row); }

  static T key(const Scene& scene, const std::vector<T>& a, const std::vector<T>& b) {
    T key = 0;
    for (std::size_t axis = 0; axis < a.size(); ++axis) {
      T gap = std::abs(a[axis] - b[axis]);
      if (!scene.box.empty()) {
        const T half = static_cast<T>(scene.box[axis]) / 2;
        gap = std::min(gap, (half - std::abs(a[axis])) + (half - std::abs(b[axis])));
      }
      if (scene.metric == Metric::kManhattan) {
        key += gap;
      } else {
        key = scene.metric == Metric::kChebyshev ? std::max(key, gap) : std::fma(gap, gap, key);
      }
    }
    return key;
  }

  static T distance(const Scene& scene, T key) {
    if (scene.metric == Metric::kCosine) return key / 2;
    return scene.metric == Metric::kEuclidean ? std::sqrt(key) : key;
  }
};

struct Precisely {
  using Real = long double;
  static std::vector<Real> prepare(const Scene& scene, Row row) {
    std::vector<Real> x;
    for (const double value : row)
      x.push_back(scene.dtype == DType::kFloat32 ? static_cast<float>(value) : value);
    return x;
  }

  static Real key(const Scene& scene, const std::vector<Real>& a, const std::vector<Real>& b) {
    Real squares = 0;
    Real sum = 0;
    Real largest = 0;
    Real ab = 0;
    Real aa = 0;
    Real bb = 0;
    for (std::size_t axis = 0; axis < a.size(); ++axis) {
      Real gap = a[axis] - b[axis];
      if (!scene.box.empty()) gap = std::remainder(gap, static_cast<Real>(scene.box[axis]));
      squares += gap * gap;
      sum += std::abs(gap);
      largest = std::max(largest, std::abs(gap));
      ab += a[axis] * b[axis];
      aa += a[axis] * a[axis];
      bb += b[axis] * b[axis];
    }
    if (scene.metric == Metric::kCosine) return 1 - ab / std::sqrt(aa * bb);
    if (scene.metric == Metric::kEuclidean) return std::sqrt(squares);
    return scene.metric == Metric::kManhattan ? sum : largest;
  }

  static Real distance(const Scene& /*scene*/, Real key) { return key; }
};

template <class Rule>
Ranking rank(const Scene& scene, std::int64_t most) {
  using Real = typename Rule::Real;
  // An invalid row becomes an empty one.
  const auto prepare_all = [&](Row all) {
    std::vector<std::vector<Real>> rows;
    for (std::size_t at = 0; at < all.size(); at += scene.dimension) {
      auto& row = rows.emplace_back(Rule::prepare(scene, all.subspan(at, scene.dimension)));
      if (!std::ranges::all_of(row, [](Real value) { return std::isfinite(value); })) row.clear();
    }
    return rows;
  };
  const auto points = prepare_all(scene.points);
  const auto queries = scene.queries ? prepare_all(*scene.queries) : points;
  const auto& query_batch = scene.queries ? scene.query_batch : scene.batch;

  Ranking ranking(queries.size());
  for (std::size_t query = 0; query < queries.size(); ++query) {
    std::vector<std::pair<Real, std::int64_t>> keys;
    for (std::size_t point = 0; point < points.size() && !queries[query].empty(); ++point) {
      if (points[point].empty() || (!scene.queries && point == query)) continue;
      if (!scene.batch.empty() && scene.batch[point] != query_batch[query]) continue;
      keys.emplace_back(Rule::key(scene, queries[query], points[point]), point);
    }
    const auto end = keys.begin() + std::min(most, std::ssize(keys));
    std::partial_sort(keys.begin(), end, keys.end());
    for (const auto& [key, index] : std::span(keys.begin(), end)) {
      ranking[query].push_back({index, static_cast<double>(Rule::distance(scene, key))});
    }
  }
  return ranking;
}

std::optional<Array> numbers(const Scene& scene, const std::vector<std::int64_t>& batch,
                             Device device) {
  if (scene.batch.empty()) return std::nullopt;
  return asarray(Array::borrow(batch.data(), {std::ssize(batch)}), device);
}

/// `pads`: whether a row longer than its neighbours is filled up with missing ones.
::testing::AssertionResult agrees(const Array& distance_array, const Array& index_array,
                                  const std::vector<std::int64_t>& offsets, const Ranking& expected,
                                  double radius, bool pads) {
  const std::vector<double> distances = distances_of(distance_array);
  const std::vector<std::int64_t> indices = indices_of(index_array);
  if (offsets.size() != expected.size() + 1 || offsets.front() != 0 ||
      offsets.back() != std::ssize(indices) || distances.size() != indices.size()) {
    return ::testing::AssertionFailure() << "the results have the wrong size";
  }
  if (distance_array.dtype() == DType::kFloat32) radius = static_cast<float>(radius);
  for (std::size_t query = 0; query < expected.size(); ++query) {
    std::vector<Neighbor> row = expected[query];
    std::erase_if(row, [&](const Neighbor& neighbor) { return neighbor.distance > radius; });
    const std::int64_t length = offsets[query + 1] - offsets[query];
    if (pads) row.resize(length, {-1, kInf});
    if (length != std::ssize(row)) {
      return ::testing::AssertionFailure()
             << "query " << query << " has " << length << " neighbours, not " << row.size();
    }
    for (std::int64_t at = offsets[query]; const Neighbor& right : row) {
      if (indices[at] != right.index || distances[at] != right.distance) {
        return ::testing::AssertionFailure()
               << "query " << query << " has " << indices[at] << " at " << distances[at]
               << " in place " << at - offsets[query] << ", not " << right.index << " at "
               << right.distance;
      }
      ++at;
    }
  }
  return ::testing::AssertionSuccess();
}

}  // namespace

Array Scene::rows(const std::vector<double>& coordinates, Device device) const {
  return make_array(dtype, {std::ssize(coordinates) / dimension, dimension},
                    {coordinates.begin(), coordinates.end()}, device);
}

Neighbors Scene::knn(Device device, NeighborMethod method, std::int64_t k, double max_distance,
                     const DeviceChoice& workers) const {
  KnnOptions options{
      k, metric, box, method, max_distance, numbers(*this, batch, device), {}, poisoning(workers)};
  if (!queries) return numkiln::knn(rows(points, device), options);
  options.query_batch = numbers(*this, query_batch, device);
  return numkiln::knn(rows(points, device), rows(*queries, device), options);
}

NeighborLists Scene::within(Device device, NeighborMethod method, double radius,
                            std::optional<std::int64_t> limit) const {
  const NeighborIndex index(rows(points, device),
                            {metric, box, method, numbers(*this, batch, device)});
  if (!queries) return index.within({radius, limit, {}, poisoning()});
  return index.within(rows(*queries, device),
                      {radius, limit, numbers(*this, query_batch, device), poisoning()});
}

Ranking rank_by_definition(const Scene& scene, std::int64_t most) {
  return scene.dtype == DType::kFloat32 ? rank<ByDefinition<float>>(scene, most)
                                        : rank<ByDefinition<double>>(scene, most);
}

Ranking rank_precisely(const Scene& scene, std::int64_t most) {
  return rank<Precisely>(scene, most);
}

::testing::AssertionResult agrees(const Neighbors& found, const Ranking& expected, double radius) {
  const std::int64_t k = found.indices.shape()[found.indices.rank() - 1];
  std::vector<std::int64_t> offsets;
  for (std::int64_t query = 0; query <= std::ssize(expected); ++query) offsets.push_back(query * k);
  return agrees(found.distances, found.indices, offsets, expected, radius, true);
}

::testing::AssertionResult agrees(const NeighborLists& found, const Ranking& expected,
                                  double radius) {
  return agrees(found.distances, found.indices, indices_of(found.offsets), expected, radius, false);
}

std::vector<std::int64_t> indices_of(const Array& array) {
  const std::vector<double> values = distances_of(array);
  return {values.begin(), values.end()};
}

std::vector<double> distances_of(const Array& array) {
  std::vector<double> values;
  for (const Exact value : values_of(array)) values.push_back(static_cast<double>(value.real()));
  return values;
}

}  // namespace numkiln::testing
