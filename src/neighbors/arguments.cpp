#include "neighbors/arguments.hpp"

#include <algorithm>

#include "core/text.hpp"
#include "numkiln/error.hpp"
#include "runtime/cpu/thread_pool.hpp"
#include "runtime/placement.hpp"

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

Device choose_device(const Workload& work, NeighborMethod method, const DeviceChoice& choice,
                     Device home) {
  return runtime::choose_device(
      choice, home, [&] { return runtime::gpu_ends_sooner(estimate(work, method), work.cores); });
}

}  // namespace numkiln::neighbors
