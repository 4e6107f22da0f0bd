#include "neighbors/arguments.hpp"

#include <algorithm>

#include "core/text.hpp"
#include "numkiln/error.hpp"
#include "runtime/cpu/thread_pool.hpp"

namespace numkiln::neighbors {

void require_real(std::string_view function, std::string_view name, const Array& array) {
  if (!is_complex(array.dtype()) && array.dtype() != DType::kFloat16) return;
  throw DTypeError(concat(function, ": ", name,
                          " must hold float32, float64 or integers, but holds ", array.dtype()));
}

void require_count(std::string_view function, std::string_view name, std::int64_t count) {
  if (count >= 0) return;
  throw ArgumentError(concat(function, ": ", name, " must not be negative, but is ", count));
}

void require_distance(std::string_view function, std::string_view name, double distance) {
  if (distance >= 0) return;
  throw ArgumentError(concat(function, ": ", name, " must be 0 or more, but is ", distance));
}

void require_method(std::string_view function, NeighborMethod method) {
  if (method <= NeighborMethod::kTree) return;
  throw ArgumentError(concat(function, ": there is no such method"));
}

void require_no_query_batch(std::string_view function, const std::optional<Array>& query_batch) {
  if (query_batch) throw ArgumentError(concat(function, ": query_batch needs queries"));
}

Space check_options(std::string_view function, const KnnOptions& options, DType dtype,
                    Int64 dimension) {
  require_count(function, "k", options.k);
  require_distance(function, "max_distance", options.max_distance);
  require_method(function, options.method);
  return make_space(function, dtype, dimension, options.metric, options.box);
}

Workload workload_of(const Space& space, const Partition& clouds, double queries, std::int64_t k) {
  const auto count = static_cast<double>(std::max<Int64>(clouds.ranges().count, 1));
  const double points = static_cast<double>(clouds.ranges().rows()) / count;
  return {space,
          count,
          points,
          queries / count,
          std::min(static_cast<double>(k), points),
          cpu::thread_count()};
}

bool prefers_gpu(const Workload& work, NeighborMethod method) {
  return runtime::gpu_ends_sooner(estimate(work, method), work.cores);
}

}  // namespace numkiln::neighbors
