// Spares a search with few queries the tree of all its points.
//
// The neighbours in a sample of the points bound how far each query's true neighbours can be. Only
// the points within such a bound, usually a tenth, are then searched.

#include <algorithm>
#include <cmath>

#include "core/buffer.hpp"
#include "neighbors/costs.hpp"
#include "neighbors/cpu/cull.hpp"
#include "runtime/cpu/context.hpp"

namespace numkiln::neighbors {
namespace {

Array gather(cpu::Context& context, const Array& rows, Int64 dimension,
             const std::vector<Int64>& indices) {
  Array gathered = context.allocate(rows.dtype(), {std::ssize(indices), dimension});
  visit_real(rows.dtype(), [&]<class T>(T) {
    const T* const from = rows.data<T>();
    T* const to = gathered.mutable_data<T>();
    context.parallel_for(std::ssize(indices), 16384, [&](Int64 begin, Int64 end) {
      for (Int64 at = begin; at < end; ++at) {
        for (Int64 axis = 0; axis < dimension; ++axis)
          to[at * dimension + axis] = from[indices[at] * dimension + axis];
      }
    });
  });
  return gathered;
}

}  // namespace

std::optional<Subset> narrow(cpu::Context& context, const Space& space, const Array& rows,
                             const Array& queries, Int64 k) {
  const Int64 dimension = space.dimension;
  const Int64 count = rows.size() / dimension;
  const Int64 query_count = queries.size() / dimension;
  const Workload work{space, 1, static_cast<double>(count), static_cast<double>(query_count),
                      static_cast<double>(k)};
  if (!narrowing_pays(work)) return std::nullopt;
  // This makes the sample about as large as what survives. An odd step seldom meets a pattern.
  const auto step =
      static_cast<Int64>(std::min(std::sqrt(work.points / (2 * work.queries * work.k)), 64.0)) | 1;
  const Array sample =
      detail::ArrayAccess::view(rows, {count / step, dimension}, {step * dimension, 1}, 0);
  const Array bounds = knn(sample, queries, {.k = k, .metric = space.metric}).distances;

  std::optional<std::vector<Int64>> survivors = cull(context, space, rows, queries, bounds);
  if (!survivors || 4 * std::ssize(*survivors) > 3 * count) return std::nullopt;
  return Subset{gather(context, rows, dimension, *survivors), *std::move(survivors)};
}

}  // namespace numkiln::neighbors
