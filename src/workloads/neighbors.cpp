#include "workloads/neighbors.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>
#include <vector>

#include "core/dtypes.hpp"

namespace numkiln::workloads {
namespace {

constexpr double kWrong = std::numeric_limits<double>::infinity();

template <class T>
std::vector<long double> distances_from(const T* query, const Array& points) {
  const std::int64_t dimension = points.shape()[1];
  std::vector<long double> distances(points.shape()[0]);
  for (const T* point = points.data<T>(); long double& distance : distances) {
    for (std::int64_t axis = 0; axis < dimension; ++axis, ++point) {
      const long double apart = static_cast<long double>(*point) - query[axis];
      distance += apart * apart;
    }
    distance = std::sqrt(distance);
  }
  return distances;
}

double excess_of(std::span<const std::int64_t> found, std::vector<long double> distances) {
  std::vector<long double> best(found.size());
  std::ranges::partial_sort_copy(distances, best);
  double excess = 0;
  for (std::size_t rank = 0; rank < found.size(); ++rank) {
    if (found[rank] < 0 || found[rank] >= std::ssize(distances)) return kWrong;
    const long double distance = std::exchange(distances[found[rank]], kWrong);
    if (distance > best[rank])
      excess = std::max(excess, static_cast<double>(distance / best[rank] - 1));
  }
  return excess;
}

}  // namespace

double largest_excess(const Array& points, const Array& queries, const Array& indices,
                      std::int64_t checked) {
  const std::int64_t count = queries.shape()[0];
  const std::int64_t k = indices.shape()[1];
  double excess = 0;
  for (std::int64_t query = 0; query < count; query += std::max<std::int64_t>(count / checked, 1)) {
    const auto distances = visit_real(points.dtype(), [&]<class T>(T) {
      return distances_from(queries.data<T>() + query * points.shape()[1], points);
    });
    excess = std::max(excess,
                      excess_of(std::span(indices.data<std::int64_t>() + query * k, k), distances));
  }
  return excess;
}

double excess_limit(const Array& points) {
  return visit_real(points.dtype(), [&]<class T>(T) {
    return static_cast<double>(points.shape()[1] + 2) * std::numeric_limits<T>::epsilon();
  });
}

}  // namespace numkiln::workloads
